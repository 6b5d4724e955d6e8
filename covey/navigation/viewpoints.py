"""Where to stand in order to see the floor: unseen floor, or a blockage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.camera import Intrinsics
from covey.core.geometry import Point2, Pose
from covey.core.robot import Camera
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell
from covey.navigation.routes import Routes

_NEAR_M = 0.12
_FACING_RAD = math.radians(12)

_DIRECTIONS = 48
_COS, _SIN = (f(np.arange(_DIRECTIONS) * math.tau / _DIRECTIONS) for f in (np.cos, np.sin))
_GAIN_RANGE_M = 2.5
_OVERLOOKED_WORTH = 0.15  # anything tall there has been seen already
_MIN_UNSEEN_M2 = 0.3
_MIN_DEPTH_M = 0.25  # of unseen floor behind a frontier; a shadow seen edge-on has none
_STAND_OFF_M = 1.1  # how much farther than the nearest useful distance the robot may stand
_NEAREST_M = 0.4
_NOOK_M2 = 0.6
_TRIED_M = 0.6
_THRESHOLD_M = 0.8
_CUT_OFF_CELLS = 12
_ROOM_M2 = 2.5  # what a way through is reckoned to open up


@dataclass(frozen=True)
class Viewpoint:
    stand: Point2
    look_at: Point2

    def is_near(self, pose: Pose) -> bool:
        return math.dist(pose.xy, self.stand) < _NEAR_M

    def is_reached(self, pose: Pose) -> bool:
        return self.is_near(pose) and abs(pose.bearing_to(self.look_at)) < _FACING_RAD


@dataclass(frozen=True)
class Opening:
    """A frontier with the best place from which to look beyond it."""

    viewpoint: Viewpoint
    unseen_m2: float
    gain_m2: float  # the unseen area, discounting what has been seen from above


class Eyes:
    """Chooses viewpoints for one camera."""

    def __init__(self, camera: Camera, lens: Intrinsics) -> None:
        self._camera = camera
        self.lower_edge_slope = math.tan(min(camera.pitch_rad + lens.vertical_fov_rad / 2, 1.5))

    def opening(self, routes: Routes, frontier: Point2, tried: Sequence[Point2]) -> Opening | None:
        """None if little lies beyond it, or no place in reach but those `tried` looks there."""
        cell = routes.floor.cell_of(frontier)
        depths_m, unseen_m2, gain_m2 = _unseen_around(routes.floor.cells, *cell)
        least_depth_m = _MIN_DEPTH_M
        if _is_threshold(routes, frontier):
            unseen_m2, gain_m2, least_depth_m = unseen_m2 + _ROOM_M2, gain_m2 + _ROOM_M2, VOXEL_M
        if unseen_m2 < _MIN_UNSEEN_M2:
            return None
        # To see along a direction, stand on the opposite side.
        depths_m = np.roll(depths_m, _DIRECTIONS // 2)
        bonus_m = np.where(depths_m >= least_depth_m, 0.5 * np.minimum(depths_m, 1.5), -np.inf)
        stand = self._stand(routes, frontier, self._distance_to_see(0.25), bonus_m, tried)
        if stand is None and unseen_m2 > _NOOK_M2:  # the room is too small to stand back in
            stand = self._stand(routes, frontier, _NEAREST_M, bonus_m, tried)
        return Opening(Viewpoint(stand, frontier), unseen_m2, gain_m2) if stand else None

    def view_of_floor(self, routes: Routes, point: Point2) -> Viewpoint | None:
        """A place from which the floor at `point` shows, or failing that as much as can be seen."""
        for nearest_m in (
            self._distance_to_see(0.0) + 0.2,
            self._distance_to_see(0.25),
            _NEAREST_M,
        ):
            if stand := self._stand(routes, point, nearest_m, np.zeros(_DIRECTIONS), ()):
                return Viewpoint(stand, point)
        return None

    def _distance_to_see(self, height_m: float) -> float:
        """The nearest distance at which the camera sees down to `height_m`."""
        drop_m = self._camera.height_m - height_m
        return min(
            max(drop_m / max(self.lower_edge_slope, 0.05), _NEAREST_M), self._camera.range_m / 2
        )

    def _stand(
        self,
        routes: Routes,
        point: Point2,
        nearest_m: float,
        bonus_m: Floats,
        tried: Sequence[Point2],
    ) -> Point2 | None:
        """The cheapest place in sight of `point`, less a bonus for each direction from it."""
        floor = routes.floor
        cells, direction = _in_sight(
            floor.cells, *floor.cell_of(point), nearest_m, nearest_m + _STAND_OFF_M
        )
        index, stands = tuple(cells.T), floor.centres(cells)
        costs_m = routes.cost_m[index] - bonus_m[direction]
        costs_m[routes.slack_m[index] < 0] = np.inf
        for place in tried:
            costs_m[np.linalg.norm(stands - place, axis=1) < _TRIED_M] = np.inf
        if not np.isfinite(costs_m).any():
            return None
        x, y = stands[costs_m.argmin()]
        return float(x), float(y)


def _is_threshold(routes: Routes, frontier: Point2) -> bool:
    """Whether floor that the robot fits on lies just beyond, with only this unseen spot between."""
    floor = routes.floor
    cells, _ = _in_sight(floor.cells, *floor.cell_of(frontier), 0.0, _THRESHOLD_M)
    index = tuple(cells.T)
    fits, reached = routes.slack_m[index] >= 0, np.isfinite(routes.cost_m[index])
    return bool(reached.any() and (fits & ~reached).sum() >= _CUT_OFF_CELLS)


@compiled
def _along(cells: Ints, x: int, y: int, direction: int, steps: int) -> tuple[int, int, bool]:
    """The cell this many steps away, and whether a line of sight can go on through it."""
    i, j = x + round(steps * _COS[direction]), y + round(steps * _SIN[direction])
    if not (0 < i < cells.shape[0] - 1 and 0 < j < cells.shape[1] - 1):
        return i, j, False
    # A slanted wall is a staircase of cells, which a line could slip through at a corner.
    back_i, back_j = i - int(np.sign(i - x)), j - int(np.sign(j - y))
    squeezed = cells[back_i, j] == Cell.BLOCKED.value and cells[i, back_j] == Cell.BLOCKED.value
    return i, j, cells[i, j] != Cell.BLOCKED.value and not squeezed


@compiled
def _unseen_around(cells: Ints, x: int, y: int) -> tuple[Floats, float, float]:
    """The depth of unseen floor in each direction, its area, and what that area is worth."""
    depths_m = np.zeros(_DIRECTIONS)
    unseen_m2 = gain_m2 = 0.0
    for direction in range(_DIRECTIONS):
        for steps in range(1, int(_GAIN_RANGE_M / VOXEL_M)):
            i, j, is_open = _along(cells, x, y, direction, steps)
            if not is_open or (cells[i, j] >= Cell.GLIMPSED.value and steps > 3):
                break
            if cells[i, j] < Cell.GLIMPSED.value:
                area_m2 = steps * VOXEL_M**2 * math.tau / _DIRECTIONS
                depths_m[direction] += VOXEL_M
                unseen_m2 += area_m2
                gain_m2 += area_m2 * (1 if cells[i, j] == Cell.UNSEEN.value else _OVERLOOKED_WORTH)
    return depths_m, unseen_m2, gain_m2


@compiled
def _in_sight(
    cells: Ints, x: int, y: int, nearest_m: float, farthest_m: float
) -> tuple[Ints, Ints]:
    """The cells in a ring that have a line of sight to its centre, and the direction of each."""
    last = int(farthest_m / VOXEL_M)
    found = np.empty((_DIRECTIONS * last, 3), np.int64)
    count = 0
    for direction in range(_DIRECTIONS):
        for steps in range(1, last + 1):
            i, j, is_open = _along(cells, x, y, direction, steps)
            if not is_open or (cells[i, j] == Cell.UNSEEN.value and steps > 2):
                break
            if steps * VOXEL_M >= nearest_m:
                found[count] = i, j, direction
                count += 1
    return found[:count, :2], found[:count, 2]
