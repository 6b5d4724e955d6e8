"""covey's own strategy: plan routes for the whole team, and drive the first leg of one's own.

Every robot plans from its own copy of the records, and nobody is told what to do. Plans mostly
agree. Where they give one place to two robots, the bids settle it. Where each gives it to the
other, the one that tires of waiting first plans without its teammate.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import distance

from covey.coordination.strategies.tours import Problem, plan_tours
from covey.coordination.strategy import Outlook, Peer, Prospect
from covey.core.arrays import Floats

_MAX_STOPS = 24
_MAX_PEERS = 5
_PATIENCE_S = 2.0

# A goal may also be somewhere that was searched, or nowhere. That weighs as much as this area.
_ELSEWHERE_M2 = 15.0
_FIND_WORTH_M = 150.0  # of the longest route: a chance of 1% is worth 1.5 m
_ALWAYS_WORTH_M2 = 2.0  # a room, which "not found" must never leave unseen
_HALF_MATURE_M2 = 4.0
_LEAST_MATURITY = 0.25
_LONG_SHOT_SHARE = 0.6  # of its promise, since a right candidate may still not convince
_MUST_M = 1e4
_SAME_AREA_M = 1.5
_BEYOND_M_PER_M2 = 0.4  # the driving that a frontier is likely to lead to
_BEYOND_PEERS_M = 1.5  # likewise, for a place that a teammate is making for
_MAX_HEAD_START_M = 8.0  # or a robot that joined late would do all the work
_LOYALTY_M = 1.0  # in favour of the stop in hand
_DETOUR_SHARE = 0.1  # of the pilot's own cost, which knows of tight places and turning


class Touring:
    def __init__(self) -> None:
        self._awaited_since_s: dict[str, float] = {}

    def choose(self, outlook: Outlook) -> Prospect | None:
        stops, chances = _stops(outlook)
        if not stops:
            return None
        peers = self._helpers(outlook)
        own, *theirs = plan_tours(_problem(outlook, peers, stops, chances))
        for peer, tour in zip(peers, theirs, strict=True):
            if tour and not peer.busy:
                self._awaited_since_s.setdefault(peer.name, outlook.now_s)
            else:
                self._awaited_since_s.pop(peer.name, None)
        return stops[own[0]] if own else None

    def _helpers(self, outlook: Outlook) -> list[Peer]:
        """The nearest teammates, less those that stay idle although there is work for them."""

        def is_willing(peer: Peer) -> bool:
            since_s = self._awaited_since_s.get(peer.name, outlook.now_s)
            return peer.busy or outlook.now_s - since_s < _PATIENCE_S

        willing = filter(is_willing, outlook.peers)
        return sorted(willing, key=lambda peer: math.dist(peer.at, outlook.at))[:_MAX_PEERS]


def _stops(outlook: Outlook) -> tuple[list[Prospect], Floats]:
    """The prospects to plan for, each with the number of goals that it can be expected to yield."""
    stops = [*outlook.sightings, *outlook.long_shots]
    chances = [stop.promise for stop in outlook.sightings]
    chances += [_LONG_SHOT_SHARE * _maturity(outlook) * stop.promise for stop in outlook.long_shots]
    if outlook.doubt > 0:
        places = [*outlook.frontiers, *outlook.unsearched]
        weights_m2 = np.concatenate(
            [_own_areas_m2(outlook.frontiers), [each.area_m2 for each in outlook.unsearched]]
        ) * [4 ** (place.promise - 0.5) for place in places]
        stops += places
        chances += list(outlook.doubt * weights_m2 / (weights_m2.sum() + _ELSEWHERE_M2))
    free = [row for row, stop in enumerate(stops) if outlook.is_free(stop)]
    free.sort(key=lambda row: -chances[row] / (stops[row].cost_m + 1))
    return [stops[row] for row in free[:_MAX_STOPS]], np.take(chances, free[:_MAX_STOPS])


def _maturity(outlook: Outlook) -> float:
    """1 once no room is left unseen. Until then, the goals are likelier there than in any nook."""
    areas_m2 = _own_areas_m2(outlook.frontiers)
    is_room = [frontier.area_m2 >= _ALWAYS_WORTH_M2 for frontier in outlook.frontiers]
    return max(1 / (1 + float(areas_m2 @ is_room) / _HALF_MATURE_M2), _LEAST_MATURITY)


def _own_areas_m2(frontiers: Sequence[Prospect]) -> Floats:
    """Neighbouring frontiers look onto the same floor, so they share it."""
    targets = np.reshape([frontier.target for frontier in frontiers], (-1, 2))
    sharing = np.exp(-((distance.cdist(targets, targets) / _SAME_AREA_M) ** 2)).sum(axis=1)
    return np.asarray([frontier.area_m2 for frontier in frontiers] / sharing)


def _problem(
    outlook: Outlook, peers: Sequence[Peer], stops: Sequence[Prospect], chances: Floats
) -> Problem:
    # A teammate's route begins where its announced work ends.
    starts = [outlook.at, *(peer.doing.stand if peer.doing else peer.at for peer in peers)]
    places = [*starts, *(stop.stand for stop in stops)]
    between_m = outlook.paths_m(places, places).clip(max=_MUST_M**2)
    between_m[0, len(starts) :] += [_first_leg_extra_m(outlook, stop) for stop in stops]

    driven_m = np.array([outlook.driven_m, *(peer.driven_m for peer in peers)])
    odometers_m = (driven_m - driven_m.max() + _MAX_HEAD_START_M).clip(min=0)
    odometers_m[1:] += [_announced_m(peer) for peer in peers]
    frontiers = set(outlook.frontiers)
    beyond_m = _BEYOND_M_PER_M2 * _own_areas_m2(stops) * [stop in frontiers for stop in stops]

    is_must = [
        stop in outlook.sightings or (stop in frontiers and _is_a_must(stop, outlook))
        for stop in stops
    ]
    # Claiming a sure thing teaches nothing, so it can wait for the robot that passes by.
    news = np.where([stop.goal_id is None for stop in stops], chances, chances * (1 - chances))
    worth_m = _FIND_WORTH_M * _maturity(outlook)
    none = np.zeros(len(starts))
    return Problem(
        robots=len(starts),
        between_m=between_m,
        extra_m=np.concatenate([odometers_m, beyond_m]),
        urgency=np.concatenate([none, news / max(news.sum(), outlook.doubt, 0.5)]),
        price_m=np.concatenate([none, np.where(is_must, _MUST_M, worth_m * chances)]),
    )


def _is_a_must(frontier: Prospect, outlook: Outlook) -> bool:
    return frontier.area_m2 >= _ALWAYS_WORTH_M2 and outlook.doubt >= 1


def _first_leg_extra_m(outlook: Outlook, stop: Prospect) -> float:
    doing = outlook.doing
    goes_on = (
        doing is not None
        and doing.goal_id == stop.goal_id
        and math.dist(doing.target, stop.target) < _SAME_AREA_M / 2
    )
    return _DETOUR_SHARE * stop.cost_m - _LOYALTY_M * goes_on


def _announced_m(peer: Peer) -> float:
    if peer.doing is None:
        return 0.0
    return peer.doing.cost_m + (_BEYOND_PEERS_M if peer.doing.goal_id is None else 0.0)
