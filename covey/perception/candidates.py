"""The things that may satisfy a goal, and those that the checker should see to settle it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Point2
from covey.core.goals import Goal
from covey.perception.jobs import Query
from covey.perception.matching import Match, gather, weigh
from covey.perception.suspects import Glance
from covey.perception.things import Roll, Things

_SHORTLIST = 6  # by probability, and as many by hope
_ALWAYS_LISTED = 0.3  # or a claim on one chair of many would lose its evidence
_LEAST_HOPE = 0.01
_WORTH_CHECKING = 0.008
_RIVAL_SHARE = 0.1  # of the leader's probability, under which a thing is not worth checking
_WORTH_AN_ANCHOR = 0.15  # the hope at which a candidate's neighbours are checked too
_WELL_SUPPORTED = 0.7  # by one neighbour, so that the others need no check
_ANCHOR_WORTH_CHECKING = 0.03


@dataclass(frozen=True)
class Candidate:
    box: Box
    probability: float
    hope: float  # what the probability might become with a good view
    checked: bool
    label: str
    seen_from: Point2
    at_most: float = 0.0  # the probability, were what other detectors saw all in its favour

    @property
    def best_case(self) -> float:
        """A teammate's claim is refuted only if even this is low."""
        return max(self.probability, self.at_most)

    def scaled(self, share: float) -> "Candidate":
        now, hope, at_most = (share * each for each in (self.probability, self.hope, self.at_most))
        return replace(self, probability=now, hope=hope, at_most=at_most)


class Lead(NamedTuple):
    """A thing that is worth a check."""

    hope: float
    probability: float
    row: int


class Ranking:
    """One goal's standing. Its rows are those of `things`, as they were when it was made."""

    def __init__(self, things: Things, query: Query, glance: Glance) -> None:
        self.things = things.roll
        self.match = weigh(gather(things, query, glance))
        self._at_most: Floats = np.zeros(len(glance.suspects))
        if (glance.looks.share < 1).any():
            self._at_most = weigh(gather(things, query, glance, at_best=True)).now

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The likeliest first."""
        now, hoped = self.match.now, self.match.hoped
        likeliest = (-now).argsort(kind="stable")
        listed = now >= _ALWAYS_LISTED
        listed[likeliest[:_SHORTLIST]] = listed[(-hoped).argsort()[:_SHORTLIST]] = True
        listed &= hoped >= _LEAST_HOPE
        return [self._candidate(index) for index in likeliest[listed[likeliest]].tolist()]

    @cached_property
    def suspects(self) -> list[Candidate]:
        """All that were weighed, however hopeless, the likeliest first."""
        return list(map(self._candidate, np.argsort(-self.match.now, kind="stable").tolist()))

    @cached_property
    def also_rans(self) -> list[Candidate]:
        return [each for each in self.suspects if each not in self.candidates]

    @cached_property
    def leads(self) -> list[Lead]:
        return leads(self.match)

    def _candidate(self, index: int) -> Candidate:
        row = int(self.match.evidence.rows[index])
        leader = self.things.leader(row)
        return Candidate(
            box=self.things.box(row),
            probability=float(self.match.now[index]),
            hope=float(self.match.hoped[index]),
            checked=bool(self.things.check_quality[row]),
            label=leader.label,
            seen_from=leader.seen_from,
            at_most=float(self._at_most[index]),
        )


class Rankings:
    """Most news is about other things, so a ranking is kept until it bears on its own goal."""

    def __init__(self) -> None:
        self._kept: dict[Goal, tuple[Roll, object, Ranking]] = {}
        self.resting: Collection[Goal] = ()  # theirs are kept whatever the news

    def of(self, query: Query, things: Things) -> Ranking:
        kept = self._kept.get(query.goal)
        if kept and (kept[0] is things.roll or query.goal in self.resting):
            return kept[2]
        glance = Glance.at(things, query)
        digest = glance.digest(things)
        ranking = kept[2] if kept and kept[1] == digest else Ranking(things, query, glance)
        self._kept[query.goal] = things.roll, digest, ranking
        return ranking

    def forget(self, goal: Goal) -> None:
        self._kept.pop(goal, None)


def leads(match: Match) -> list[Lead]:
    """The most hopeful first. A hopeful candidate's possible neighbours are among them."""
    least = max(_WORTH_CHECKING, _RIVAL_SHARE * match.now.max(initial=0))
    found = _leads(match, match.hoped, least)
    for anchor, fits in match.anchors:
        confirmed = fits * anchor.now * (anchor.evidence.check_quality > 0)
        is_wanting = (match.hoped >= max(least, _WORTH_AN_ANCHOR)) & (
            confirmed.max(axis=1, initial=0) < _WELL_SUPPORTED
        )
        near = fits[is_wanting].max(axis=0, initial=0)
        found += _leads(anchor, near * anchor.hoped, _ANCHOR_WORTH_CHECKING)
    return sorted(found, reverse=True)


def _leads(among: Match, hopes: Floats, least: float) -> list[Lead]:
    is_lead = hopes >= least
    columns = (each[is_lead].tolist() for each in (hopes, among.now, among.evidence.rows))
    return list(map(Lead, *columns))
