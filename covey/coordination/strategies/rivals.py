"""The published strategies that covey is measured against. docs/strategies.md has their sources."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from scipy.spatial import distance

from covey.coordination.briefing import Briefed
from covey.coordination.strategy import Outlook, Prospect
from covey.core.arrays import Floats
from covey.core.geometry import Point2

_FAR_M = 1000.0
_SAME_FRONTIER_M = 1.5  # a frontier recedes as the robot comes near


class Rival(ABC):
    """Goes to the nearest sighting, or else to a frontier."""

    def __init__(self) -> None:
        self.scores: Mapping[Prospect, float] = {}

    @abstractmethod
    def frontier(self, outlook: Outlook) -> Prospect:
        """One of the outlook's, which has some."""

    def choose(self, outlook: Outlook) -> Prospect | None:
        self.scores = {}
        if outlook.sightings or not outlook.is_searching:  # as published, a claim ends the search
            return _nearest(outlook.sightings)
        if not outlook.frontiers:
            return _nearest(outlook.long_shots)
        return self.frontier(outlook)


class FrontierScorer(Rival):
    """Takes the frontier with the highest score."""

    # The frontier in hand scores this many times more, or a robot would dither between two.
    loyalty: ClassVar[float]

    @abstractmethod
    def score(self, outlook: Outlook) -> Floats:
        """A positive number for each frontier."""

    def frontier(self, outlook: Outlook) -> Prospect:
        scores = self.score(outlook)
        if (held := _in_hand(outlook)) is not None:
            scores[held] *= self.loyalty
        self.scores = dict(zip(outlook.frontiers, scores.tolist(), strict=True))
        return outlook.frontiers[int(scores.argmax())]


class Random(FrontierScorer):
    """Draws a frontier, and keeps to it for as long as it lasts."""

    loyalty = math.inf

    def score(self, outlook: Outlook) -> Floats:
        return 1 + outlook.rng.random(len(outlook.frontiers))


class Vlfm(FrontierScorer):
    """The frontier whose views most resemble a goal, with a bonus for nearness."""

    loyalty = 1.15
    value_span = 0.1  # `promise` runs from 0 to 1, where VLFM's cosines vary by far less

    def score(self, outlook: Outlook) -> Floats:
        values = np.array([frontier.promise for frontier in outlook.frontiers])
        return np.asarray(self.value_span * values + 0.3 * np.exp(-_costs_m(outlook) / 5))


class EgoSwarm(FrontierScorer):
    """Large, near frontiers that are far from every teammate."""

    loyalty = 1.3

    def score(self, outlook: Outlook) -> Floats:
        sizes = np.array([frontier.area_m2 for frontier in outlook.frontiers])
        scores: Floats = sizes / sizes.max() * np.exp(-_costs_m(outlook) / 5)
        if outlook.peers:
            targets = [frontier.target for frontier in outlook.frontiers]
            apart_m = distance.cdist([peer.at for peer in outlook.peers], targets).min(axis=0)
            scores += 0.6 * np.tanh(apart_m / 4)
        return scores


class Dm3Nav(FrontierScorer):
    """The frontier that is nearest to this robot, relative to the nearest teammate."""

    loyalty = 1.3
    epsilon_m = 1.0

    def score(self, outlook: Outlook) -> Floats:
        stands = [frontier.stand for frontier in outlook.frontiers]
        own_m, *peers_m = outlook.paths_m([outlook.at, *(p.at for p in outlook.peers)], stands)
        nearest_peer_m = np.min(peers_m, axis=0) if peers_m else np.full(len(stands), np.inf)
        if np.isinf(nearest_peer_m).all():  # alone, as far as its map shows
            return np.asarray(1 / (own_m + 1))
        return np.asarray(
            (nearest_peer_m.clip(max=_FAR_M) + self.epsilon_m) / (own_m + self.epsilon_m)
        )


class Lavira(Dm3Nav, Briefed):
    """What `lavira-m3` falls back to. While its VLM is of use, `agent.lavira` steers instead."""

    needs_vlm = True


def _nearest(prospects: Sequence[Prospect]) -> Prospect | None:
    return min(prospects, key=lambda prospect: prospect.cost_m, default=None)


def _costs_m(outlook: Outlook) -> Floats:
    return np.array([frontier.cost_m for frontier in outlook.frontiers])


def _in_hand(outlook: Outlook) -> int | None:
    """Which frontier continues the one that the robot was making for."""
    if outlook.doing is None or outlook.doing.goal_id is not None:
        return None
    held = continuation(outlook.doing.target, outlook.frontiers)
    return outlook.frontiers.index(held) if held else None


def continuation(target: Point2, frontiers: Sequence[Prospect]) -> Prospect | None:
    """What has become of the frontier that was at `target`, if it is among these."""
    nearest = min(frontiers, key=lambda each: math.dist(each.target, target), default=None)
    return nearest if nearest and math.dist(nearest.target, target) < _SAME_FRONTIER_M else None
