"""How near the robot can get to a place, and whether unseen floor may lead nearer."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Box, Point2
from covey.mapping.blocks import VOXEL_M
from covey.mapping.cells import OBSTACLE_MARGIN_M
from covey.mapping.floor import Cell
from covey.navigation.routes import Routes
from covey.navigation.sides import far_side

_ROOM_TO_SPARE_M = 0.06
_TIGHT_COST = 2.0  # for each metre that a stand lacks of that
_PATH_COST = 0.02  # for each metre of the way there. It settles ties, as round a ring
_NEARER_M = 0.25  # a gain that is worth looking for
_DETOUR_M = 5.0  # how much farther off than the best stand it looks for a way round
_WALLS_WITHIN_M = 8.0  # of the anchor. Beyond that, everything counts as behind one
_AT_FRONTIER_M = 0.3


class Nearness:
    """`misses_m` tells how far points are from the place, which is measured from `anchor`.

    A stand counts as `wall_m` farther off if one of the blocked `cells` parts it from the anchor.
    """

    def __init__(
        self,
        routes: Routes,
        cells: Ints,
        misses_m: Callable[[Floats], Floats],
        anchor: Box,
        wall_m: float,
    ) -> None:
        self._routes, self._floor = routes, routes.floor
        self._misses_m, self._anchor = misses_m, anchor
        self._xy = self._floor.centres(np.moveaxis(np.indices(cells.shape), 0, -1))
        self._is_stand = np.isfinite(routes.cost_m) & (routes.slack_m >= 0)
        plain_m, is_far = misses_m(self._xy), np.ones(cells.shape, np.bool_)
        near, _ = self._floor.around(anchor.xy, _WALLS_WITHIN_M)
        nearest = self._least_of(plain_m)
        is_far[near] = far_side(cells[near] == Cell.BLOCKED, self._xy[near], anchor, nearest)
        self._offs_m = plain_m + wall_m * is_far
        self._least_m = float(self._offs_m[self._is_stand].min(initial=math.inf))

    def best_stand(self) -> Point2 | None:
        if math.isinf(self._least_m):
            return None
        tightness_m = (_ROOM_TO_SPARE_M - self._routes.slack_m).clip(min=0)
        costs_m = self._offs_m + _TIGHT_COST * tightness_m + _PATH_COST * self._routes.cost_m
        return self._least_of(costs_m)

    def can_stand_at(self, point: Point2) -> bool:
        is_reached = math.isfinite(self._routes.cost_to(point))
        return is_reached and bool(self._is_stand[self._floor.cell_of(point)])

    def gain_m(self, point: Point2) -> float:
        """How much nearer than from there the robot can get."""
        return float(self._floor.sample(self._offs_m, np.array([point]))[0]) - self._least_m

    @property
    def may_improve(self) -> bool:
        return self._least_m > _NEARER_M and bool(self._unknown_ways.any())

    def leads_nearer(self, frontier: Point2) -> bool:
        if self._misses_m(np.array(frontier)) > self._least_m + _DETOUR_M:
            return False
        window, _ = self._floor.around(frontier, _AT_FRONTIER_M)
        return bool(self._unknown_ways[window].any())

    def _least_of(self, costs_m: Floats) -> Point2:
        best = np.where(self._is_stand, costs_m, np.inf).argmin()
        return self._floor.centre_of(*divmod(int(best), costs_m.shape[1]))

    @cached_property
    def _unknown_ways(self) -> Mask:
        """The floor that it has no way onto yet, but that may lead to a notably nearer stand."""
        is_open = self._floor.cells_to_explore() != Cell.BLOCKED
        room_m = ndimage.distance_transform_edt(is_open) * VOXEL_M - OBSTACLE_MARGIN_M
        may_fit = (room_m >= self._floor.chassis.radius_m) & ~self._is_stand
        is_inside = (np.abs(self._xy - self._anchor.xy) < np.divide(self._anchor.size[:2], 2)).all(
            -1
        )
        may_fit &= ~(is_inside & (self._floor.cells == Cell.UNSEEN))
        parts, _ = ndimage.label(may_fit)
        return np.isin(parts, parts[may_fit & (self._offs_m < self._least_m - _NEARER_M)])
