"""Getting as near as may be to a point, which may be in furniture or on floor yet to be seen."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Ints
from covey.core.geometry import Point2, Pose
from covey.navigation.routes import COMFORTABLE_M, Routes
from covey.navigation.viewpoints import Eyes, Viewpoint

_THERE_M = 0.2  # a robot stops a little short
_BESIDE_M = 0.6  # from the robot's edge, to a point on which it cannot stand
_TIGHT_COST = 2.0  # for each metre that a place lacks of comfortable room
_DETOUR_M = 3.0  # how much farther off than the nearest place it looks for a way round
_NEARBY_M = 3.0
_FRONTIERS_WEIGHED = 12
_LOOK_S = 30.0  # after which a look that it has not got to is given up
_RETHINK_S = 1.9


class Plan(NamedTuple):
    viewpoint: Viewpoint | None
    is_over: bool = False  # it can do no more for now
    is_near_enough: bool = False


class Approach:
    def __init__(self, eyes: Eyes) -> None:
        self._eyes = eyes
        self._look: Viewpoint | None = None  # beyond a frontier, for a way
        self._chose_s = -math.inf
        self._tried: list[Point2] = []  # where it has stood to look

    def plan(
        self, point: Point2, pose: Pose, routes: Routes, frontiers: Sequence[Point2], now_s: float
    ) -> Plan:
        if (stand := _nearest_stand(point, routes)) is None:
            return Plan(None, is_over=True)
        short_m = math.dist(stand, point)
        beside_m = routes.floor.chassis.radius_m + _BESIDE_M
        is_near_enough = short_m < (_THERE_M if _is_cut_off(point, routes) else beside_m)
        if not is_near_enough:
            near = [each for each in frontiers if math.dist(each, point) < short_m + _DETOUR_M]
            if look := self._look_for_a_way(point, pose, routes, near, now_s):
                return Plan(look)
        return Plan(Viewpoint(stand, point), math.dist(pose.xy, stand) < _THERE_M, is_near_enough)

    def _look_for_a_way(
        self, point: Point2, pose: Pose, routes: Routes, frontiers: list[Point2], now_s: float
    ) -> Viewpoint | None:
        since_s = abs(now_s - self._chose_s)
        if look := self._look:
            is_open = math.isfinite(routes.cost_to(look.stand))
            if look.is_reached(pose) or since_s > _LOOK_S or not is_open:
                self._tried.append(look.stand)
            elif look.look_at in frontiers:
                return look
        elif since_s < _RETHINK_S:
            return None

        def cost_m(view: Viewpoint) -> float:
            return routes.cost_to(view.stand) + 2 * math.dist(view.look_at, point)

        frontiers.sort(key=lambda frontier: math.dist(frontier, point))
        openings = (self._eyes.opening(routes, each, self._tried) for each in frontiers)
        views = (each.viewpoint for each in openings if each)
        self._look = min(itertools.islice(views, _FRONTIERS_WEIGHED), key=cost_m, default=None)
        self._chose_s = now_s
        return self._look


def _nearest_stand(point: Point2, routes: Routes) -> Point2 | None:
    """It looks nearby first. What it finds there is the nearest if it is well inside."""
    xs, ys = routes.floor.window(point, _NEARBY_M)
    nearby = np.argwhere(np.isfinite(routes.cost_m[xs, ys])) + np.array([xs.start, ys.start])
    stand, off_m = _nearest_of(nearby, point, routes)
    if off_m >= _NEARBY_M:
        stand, _ = _nearest_of(np.argwhere(np.isfinite(routes.cost_m)), point, routes)
    return stand


def _nearest_of(cells: Ints, point: Point2, routes: Routes) -> tuple[Point2 | None, float]:
    if not len(cells):
        return None, math.inf
    places = routes.floor.centres(cells)
    tightness_m = (COMFORTABLE_M - routes.slack_m[tuple(cells.T)]).clip(min=0)
    offs_m = np.hypot(*(places - point).T) + _TIGHT_COST * tightness_m
    x, y = places[offs_m.argmin()].tolist()
    return (x, y), float(offs_m.min())


def _is_cut_off(point: Point2, routes: Routes) -> bool:
    """Whether the robot would fit there, but knows no way, as behind a thin wall."""
    xs, ys = routes.floor.window(point, 0.0)
    return bool((routes.slack_m[xs, ys] >= 0).any()) and math.isinf(routes.cost_to(point))
