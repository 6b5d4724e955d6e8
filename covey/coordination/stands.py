"""Where to stand for a candidate. Choosing casts many rays, so it is kept until things change."""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Point2
from covey.navigation.framing import Framing, places_near
from covey.navigation.routes import Routes
from covey.navigation.viewpoints import Viewpoint
from covey.perception.perceiver import Candidate

_SAME_BOX_M = 0.15
_LIFE_S = 30.0
_MORE_ROOM = 1.2


class _Framed(NamedTuple):
    box: Box
    tried: list[Point2] | None
    is_brief: bool
    stands: Floats
    room: int  # how many places there were to choose from
    until_s: float


class Stands:
    """With no `framing`, as for a robot with no camera, there are none."""

    def __init__(self, framing: Framing | None) -> None:
        self._framing = framing
        self._framed: list[_Framed] = []

    def of(
        self,
        candidate: Candidate,
        tried: list[Point2] | None,
        walks: bool,
        is_brief: bool,
        routes: Routes,
        now_s: float,
    ) -> Floats:
        """`tried` is where it was examined from, or None if it is to be claimed."""
        if self._framing is None:
            return np.empty((0, 2))
        box, room = candidate.box, len(places_near(routes, candidate.box))
        self._framed = [each for each in self._framed if each.until_s > now_s]
        for each in reversed(self._framed):
            moved_m = math.dist(each.box.center + each.box.size, box.center + box.size)
            if (each.tried, each.is_brief) == (tried, is_brief) and moved_m < _SAME_BOX_M:
                if each.room / _MORE_ROOM <= room <= each.room * _MORE_ROOM:
                    return each.stands
                break
        if tried is None:
            stands = self._framing.close_up(routes, box, candidate.seen_from, walks, is_brief)
        else:
            stands = self._framing.portrait(
                routes, box, candidate.seen_from, tried, walks, is_brief
            )
        self._framed.append(_Framed(box, tried, is_brief, stands, room, now_s + _LIFE_S))
        return stands


def cheapest_stand(stands: Floats, box: Box, routes: Routes) -> Viewpoint | None:
    cells = tuple(routes.floor.cells_of(stands).T)
    costs_m = routes.cost_facing(box.xy)[cells]
    costs_m[routes.slack_m[cells] < 0] = np.inf
    if not np.isfinite(costs_m).any():
        return None
    x, y = stands[costs_m.argmin()].tolist()
    return Viewpoint((x, y), box.xy)
