"""covey's own strategy: plan routes for the whole team, and drive the first leg of one's own.

Every robot plans from its own copy of the records, and nobody is told what to do. Plans mostly
agree. Where they give one place to two robots, the bids settle it. Where each gives it to the
other, the one that tires of waiting first plans without its teammate.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from covey.coordination.strategies.chances import SAME_AREA_M, Chances, chances_in, own_areas_m2
from covey.coordination.strategies.tours import Problem, plan_tours
from covey.coordination.strategy import Outlook, Peer, Prospect
from covey.core.arrays import Floats, Mask

_MAX_STOPS = 24
_NEAR_M = 3.0  # within which nearness is no great merit
_MAX_PEERS = 5
_PATIENCE_S = 2.0

_MISSION_WORTH_M = 80.0  # of the longest route, shared among the goals
_LEAST_FIND_WORTH_M = 16.0
_ALWAYS_WORTH_M2 = 2.0  # a room, which "not found" must never leave unseen
_MUST_M = 1e4
_BEYOND_M_PER_M2 = 0.4  # the driving that a frontier is likely to lead to
_BEYOND_PEERS_M = 1.5  # likewise, for a place that a teammate is making for
_MAX_HEAD_START_M = 8.0  # or a robot that joined late would do all the work
_LOYALTY_M = 2.0  # in favour of the stop in hand
_DETOUR_SHARE = 0.1  # of the pilot's own cost, which knows of tight places and turning


class Touring:
    def __init__(self) -> None:
        self._awaited_since_s: dict[str, float] = {}
        self.scores: Mapping[Prospect, float] = {}

    def choose(self, outlook: Outlook) -> Prospect | None:
        chances = chances_in(outlook)
        values = chances.yields / np.array([each.cost_m + _NEAR_M for each in chances.prospects])
        self.scores = dict(zip(chances.prospects, values.tolist(), strict=True))
        is_free = [outlook.is_free(prospect) for prospect in chances.prospects]
        is_must = _musts(outlook, chances.prospects)
        if not (rows := _shortlist(is_free, is_must, values)):
            return None
        peers = self._helpers(outlook)
        own, *theirs = plan_tours(_problem(outlook, peers, chances, rows, is_free, is_must))
        for peer, tour in zip(peers, theirs, strict=True):
            if tour and not peer.busy:
                self._awaited_since_s.setdefault(peer.name, outlook.now_s)
            else:
                self._awaited_since_s.pop(peer.name, None)
        return chances.prospects[rows[own[0]]] if own else None

    def _helpers(self, outlook: Outlook) -> list[Peer]:
        """The nearest teammates, less those that stay idle although there is work for them."""

        def is_willing(peer: Peer) -> bool:
            since_s = self._awaited_since_s.get(peer.name, outlook.now_s)
            return peer.busy or abs(outlook.now_s - since_s) < _PATIENCE_S

        willing = filter(is_willing, outlook.peers)
        return sorted(willing, key=lambda peer: math.dist(peer.at, outlook.at))[:_MAX_PEERS]


def _shortlist(is_free: list[bool], is_must: Mask, values: Floats) -> list[int]:
    """The prospects to plan for: those that must not be left out, and then the best value."""
    return [row for row in np.lexsort((-values, ~is_must)).tolist() if is_free[row]][:_MAX_STOPS]


def _problem(
    outlook: Outlook,
    peers: Sequence[Peer],
    chances: Chances,
    rows: list[int],
    is_free: list[bool],
    is_must: Mask,
) -> Problem:
    stops = [chances.prospects[row] for row in rows]
    # A teammate's route begins where its announced work ends.
    starts = [outlook.at, *(peer.doing.stand if peer.doing else peer.at for peer in peers)]
    stands = [stop.stand for stop in stops]
    to_stops_m = outlook.paths_m([*starts, *stands], stands).clip(max=_MUST_M**2)
    between_m = np.pad(to_stops_m, [(0, 0), (len(starts), 0)])  # no route leads to a start
    between_m[0, len(starts) :] += [_first_leg_extra_m(outlook, stop) for stop in stops]

    driven_m = np.array([outlook.driven_m, *(peer.driven_m for peer in peers)])
    odometers_m = (driven_m - driven_m.max() + _MAX_HEAD_START_M).clip(min=0)
    odometers_m[1:] += [_announced_m(peer) for peer in peers]
    frontiers = set(outlook.frontiers)
    beyond_m = _BEYOND_M_PER_M2 * own_areas_m2(stops) * [stop in frontiers for stop in stops]

    find_worth_m = max(_MISSION_WORTH_M / max(outlook.goal_count, 1), _LEAST_FIND_WORTH_M)
    prices_m = np.where(is_must[rows], _MUST_M, find_worth_m * chances.yields[rows])

    # What teammates are about to look at counts from the start, whoever it is put down to.
    in_hand = np.zeros((len(starts), chances.finds.shape[1]))
    in_hand[0] = np.logical_not(is_free) @ chances.finds
    return Problem(
        robots=len(starts),
        between_m=between_m,
        extra_m=np.append(odometers_m, beyond_m),
        price_m=np.append(np.zeros(len(starts)), prices_m),
        finds=np.vstack([in_hand, chances.finds[rows]]),
    )


def _musts(outlook: Outlook, prospects: Sequence[Prospect]) -> Mask:
    """Which are sightings, or rooms while a goal has yet to be seen."""
    frontiers = outlook.frontiers if outlook.is_searching else []
    musts = {*outlook.sightings, *(each for each in frontiers if each.area_m2 >= _ALWAYS_WORTH_M2)}
    return np.array([prospect in musts for prospect in prospects], bool)


def _first_leg_extra_m(outlook: Outlook, stop: Prospect) -> float:
    doing = outlook.doing
    goes_on = (
        doing is not None
        and doing.goal_id == stop.goal_id
        and math.dist(doing.target, stop.target) < SAME_AREA_M / 2
    )
    return _DETOUR_SHARE * stop.cost_m - _LOYALTY_M * goes_on


def _announced_m(peer: Peer) -> float:
    if peer.doing is None:
        return 0.0
    return peer.doing.cost_m + (_BEYOND_PEERS_M if peer.doing.goal_id is None else 0.0)
