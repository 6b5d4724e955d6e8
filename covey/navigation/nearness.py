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
from covey.mapping.grids import Window, interpolate
from covey.navigation.routes import Routes
from covey.navigation.sides import far_side

_ROOM_TO_SPARE_M = 0.06
_TIGHT_COST = 2.0  # for each metre that a stand lacks of that
_PATH_COST = 0.02  # for each metre of the way there. It settles ties, as round a ring
_NEARER_M = 0.25  # a gain that is worth looking for
_DETOUR_M = 5.0  # how much farther off than the best stand it looks for a way round
_WALLS_WITHIN_M = 8.0  # of the anchor. Beyond that, everything counts as behind one
_AT_FRONTIER_M = 0.3
_HEEDED_M = 2 * _DETOUR_M  # beyond the best stand. The rest of a building has no bearing
_ROUGH_CELLS = 8


class Nearness:
    """`misses_m` tells how far points are from the place, which is measured from `anchor`.

    A stand counts as `wall_m` farther off if one of the blocked `cells` parts it from the anchor.
    Its arrays cover only a window of the floor, about the place.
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
        near = self._floor.window(anchor.xy, _WALLS_WITHIN_M)
        self._window = window = self._window_with(near, wall_m)
        self._xy = self._centres(window)
        self._is_stand = self._stands_in(window)
        plain_m, is_far = misses_m(self._xy), np.ones(self._is_stand.shape, np.bool_)
        is_wall, nearest = cells[near] == Cell.BLOCKED, self._least_of(plain_m)
        is_far[self._part(near)] = far_side(is_wall, self._xy[self._part(near)], anchor, nearest)
        self._offs_m = plain_m + wall_m * is_far
        self._least_m = float(self._offs_m[self._is_stand].min(initial=math.inf))

    def best_stand(self) -> Point2 | None:
        if math.isinf(self._least_m):
            return None
        tightness_m = (_ROOM_TO_SPARE_M - self._routes.slack_m[self._window]).clip(min=0)
        paths_m = self._routes.cost_m[self._window]
        return self._least_of(self._offs_m + _TIGHT_COST * tightness_m + _PATH_COST * paths_m)

    def can_stand_at(self, point: Point2) -> bool:
        is_reached = math.isfinite(self._routes.cost_to(point))
        return is_reached and bool(self._routes.slack_m[self._floor.cell_of(point)] >= 0)

    def gain_m(self, point: Point2) -> float:
        """How much nearer than from there the robot can get, at least."""
        (x, y), (xs, ys) = self._floor.first, self._window
        offs_m = interpolate(self._offs_m, (x + xs.start, y + ys.start), np.array([point], float))
        return float(offs_m[0]) - self._least_m

    @property
    def may_improve(self) -> bool:
        return self._least_m > _NEARER_M and bool(self._unknown_ways.any())

    def leads_nearer(self, frontier: Point2) -> bool:
        if self._misses_m(np.array(frontier)) > self._least_m + _DETOUR_M:
            return False
        window = self._floor.window(frontier, _AT_FRONTIER_M)
        return bool(self._unknown_ways[self._part(window)].any())

    def _window_with(self, near: Window, wall_m: float) -> Window:
        """`near`, and all that a rough lattice shows to be not far worse than its best stand."""
        shape = self._floor.cells.shape
        lattice = slice(0, shape[0], _ROUGH_CELLS), slice(0, shape[1], _ROUGH_CELLS)
        misses_m = self._misses_m(self._centres(lattice))
        best_m = misses_m[self._stands_in(lattice)].min(initial=math.inf) + wall_m
        heeded = np.argwhere(misses_m <= best_m + _HEEDED_M) * _ROUGH_CELLS
        low = np.minimum(heeded.min(axis=0) - _ROUGH_CELLS, [each.start for each in near])
        high = np.maximum(heeded.max(axis=0) + _ROUGH_CELLS, [each.stop for each in near])
        xs, ys = map(slice, low.clip(min=0).tolist(), high.clip(max=shape).tolist())
        return xs, ys

    def _part(self, of_floor: Window) -> Window:
        """The same cells, as far as they lie in the window."""
        xs, ys = (
            slice(max(part.start - whole.start, 0), max(part.stop - whole.start, 0))
            for part, whole in zip(of_floor, self._window, strict=True)
        )
        return xs, ys

    def _centres(self, window: Window) -> Floats:
        return self._floor.centres(np.moveaxis(np.mgrid[window], 0, -1))

    def _stands_in(self, window: Window) -> Mask:
        return np.isfinite(self._routes.cost_m[window]) & (self._routes.slack_m[window] >= 0)

    def _least_of(self, costs_m: Floats) -> Point2:
        best = np.where(self._is_stand, costs_m, np.inf).argmin()
        x, y = self._xy[divmod(int(best), costs_m.shape[1])].tolist()
        return x, y

    @cached_property
    def _unknown_ways(self) -> Mask:
        """The floor that it has no way onto yet, but that may lead to a notably nearer stand."""
        is_open = self._floor.cells_to_explore()[self._window] != Cell.BLOCKED
        room_m = ndimage.distance_transform_edt(is_open) * VOXEL_M - OBSTACLE_MARGIN_M
        may_fit = (room_m >= self._floor.chassis.radius_m) & ~self._is_stand
        is_inside = (np.abs(self._xy - self._anchor.xy) < np.divide(self._anchor.size[:2], 2)).all(
            -1
        )
        may_fit &= ~(is_inside & (self._floor.cells[self._window] == Cell.UNSEEN))
        parts, _ = ndimage.label(may_fit)
        return np.isin(parts, parts[may_fit & (self._offs_m < self._least_m - _NEARER_M)])
