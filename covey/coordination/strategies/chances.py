"""The chance of finding each goal at each prospect. docs/strategies.md says how it was fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import distance

from covey.coordination.strategy import Outlook, Prospect
from covey.core.arrays import Floats

SAME_AREA_M = 1.5

# A goal may also be somewhere that was searched, or nowhere. That weighs as much as this area.
_ELSEWHERE_M2 = 15.0
_AREA_POWER = 2 / 3  # small places hold more than their share
# What stands near a frontier says less of what lies beyond it than of what lies on furniture.
_FRONTIER_ODDS_POWER, _FURNITURE_ODDS_POWER = 1.5, 3.0
_LEAST_ODDS = 0.25  # since a thing may be out of its place
_PROMISE_ODDS = 4.0  # of the most promising frontier against the least
LONG_SHOT_SHARE = 0.4  # of its promise, since a right candidate may still not convince
ONLY_MAPPING = {"": 1.0}  # with no goals, a robot searches as if for one that could be anywhere


class Chances(NamedTuple):
    prospects: list[Prospect]
    finds: Floats  # (prospect, goal), for the goals that keep the search going
    yields: Floats  # how many goals each is likely to add, counting doubtful claims put right


def chances_in(outlook: Outlook) -> Chances:
    leads = [*outlook.sightings, *outlook.long_shots]
    places = [*outlook.frontiers, *outlook.unsearched] if outlook.doubt > 0 else []
    promises = np.array([lead.promise for lead in leads])
    promises[len(outlook.sightings) :] *= LONG_SHOT_SHARE
    doubts = outlook.doubts or ONLY_MAPPING
    shares = shares_in(outlook) if places else np.zeros((len(doubts), 0))
    yields = np.append(promises, list(doubts.values()) @ shares)
    if not outlook.is_searching:  # no find would spare the team the rest of its work
        return Chances([*leads, *places], np.zeros((len(yields), 1)), yields)

    finds = []
    for (goal_id, doubt), share in zip(doubts.items(), shares, strict=True):
        is_its = np.array([lead.goal_id == goal_id for lead in leads], bool)
        if doubt >= 1:  # it is at its lead, or else at one of the places
            finds.append(np.append(is_its * promises, (1 - is_its @ promises) * share))
        elif is_its[: len(outlook.sightings)].any():  # it has only to be claimed
            finds.append(np.append(is_its, np.zeros(len(places))))
    return Chances([*leads, *places], np.transpose(finds), yields)


def shares_in(outlook: Outlook) -> Floats:
    """For each goal, the chance that it is at each frontier and unsearched spot."""
    weights = _weights(outlook)
    return np.asarray(weights / (weights.sum(axis=1, keepdims=True) + 1))


def own_areas_m2(places: Sequence[Prospect]) -> Floats:
    """Neighbouring frontiers look onto the same floor, so they share it."""
    targets = np.reshape([place.target for place in places], (-1, 2))
    sharing = np.exp(-((distance.cdist(targets, targets) / SAME_AREA_M) ** 2)).sum(axis=1)
    return np.asarray([place.area_m2 for place in places] / sharing)


def _weights(outlook: Outlook) -> Floats:
    """For each goal, the odds of each frontier and unsearched spot against anywhere else."""
    frontiers, spots = outlook.frontiers, outlook.unsearched
    places = [*frontiers, *spots]
    areas_m2 = np.append(own_areas_m2(frontiers), [spot.area_m2 for spot in spots])
    powers = [_FRONTIER_ODDS_POWER] * len(frontiers) + [_FURNITURE_ODDS_POWER] * len(spots)
    promises = np.array([place.promise for place in places])
    weights = (areas_m2 / _ELSEWHERE_M2) ** _AREA_POWER * _PROMISE_ODDS ** (promises - 0.5)
    if not outlook.doubts:
        return np.asarray(weights[None])
    odds = outlook.odds([place.target for place in places]) ** powers
    return np.asarray(weights * np.maximum(odds, _LEAST_ODDS))
