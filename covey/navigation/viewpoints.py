"""Where to stand in order to see something: unseen floor, a blockage, or an object."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.geometry import Box, Point2, Pose
from covey.core.robot import Camera
from covey.mapping.blocks import VOXEL_M, is_occupied, voxel_of
from covey.mapping.floor import Cell
from covey.mapping.voxel_map import VoxelMap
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
_TRIED_M = 0.6

_OBJECT_RANGE_M = 1.5
_OBJECT_RAY_COLUMNS = 24
_GLANCE_RAD = math.radians(30)
_OUT_OF_VIEW_WORTH = 0.3
_NEARLY_BEST = 0.9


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
        rays = lens.rays(max(lens.width // _OBJECT_RAY_COLUMNS, 1)).reshape(-1, 3)
        self._rays = [
            rays @ base_from_camera(0.0, pitch_rad)[:3, :3].T
            for pitch_rad in (camera.pitch_rad, _GLANCE_RAD, -_GLANCE_RAD)
        ]
        self.lower_edge_slope = math.tan(min(camera.pitch_rad + lens.vertical_fov_rad / 2, 1.5))

    def opening(self, routes: Routes, frontier: Point2, tried: Sequence[Point2]) -> Opening | None:
        """None if little lies beyond it, or no place in reach but those `tried` looks there."""
        cell = routes.floor.cell_of(frontier)
        depths_m, unseen_m2, gain_m2 = _unseen_around(routes.floor.cells, *cell)
        if unseen_m2 < _MIN_UNSEEN_M2:
            return None
        # To see along a direction, stand on the opposite side.
        depths_m = np.roll(depths_m, _DIRECTIONS // 2)
        bonus_m = np.where(depths_m >= _MIN_DEPTH_M, 0.5 * np.minimum(depths_m, 1.5), -np.inf)
        stand = self._stand(routes, frontier, self._distance_to_see(0.25), bonus_m, tried)
        return Opening(Viewpoint(stand, frontier), unseen_m2, gain_m2) if stand else None

    def view_of_floor(self, routes: Routes, point: Point2) -> Viewpoint | None:
        """A place from which the floor at `point` shows, or failing that as much as can be seen."""
        for nearest_m in (self._distance_to_see(0.0) + 0.2, self._distance_to_see(0.25), 0.3):
            if stand := self._stand(routes, point, nearest_m, np.zeros(_DIRECTIONS), ()):
                return Viewpoint(stand, point)
        return None

    def view_of_object(self, routes: Routes, voxels: VoxelMap, box: Box) -> Viewpoint | None:
        """The cheapest of the places from which the object looks largest and least hidden.

        Glances up and down count too, or the best view of a low thing would be from far off.
        """
        reach_m = _OBJECT_RANGE_M + max(box.size[:2]) / 2
        window, _ = routes.floor.around(box.xy, reach_m)
        usable = np.isfinite(routes.cost_m[window]) & (routes.slack_m[window] >= 0)
        cells = 3 * np.argwhere(usable[::3, ::3]) + (window[0].start, window[1].start)
        if len(cells) == 0:
            return None
        stands = routes.floor.centres(cells)
        low = voxel_of(np.array([*np.subtract(box.xy, reach_m + VOXEL_M), 0.0]))
        top_m = max(box.high[2], self._camera.height_m) + 2 * VOXEL_M
        high = voxel_of(np.array([*np.add(box.xy, reach_m + 2 * VOXEL_M), min(top_m, 4.0)]))
        corner = low * VOXEL_M
        target = box.grown(VOXEL_M)
        occupied = is_occupied(voxels.codes(low, high))
        eyes = np.column_stack([stands, np.full(len(stands), self._camera.height_m)]) - corner
        in_view, *glances = (
            _rays_on_target(occupied, eyes, rays, target.low - corner, target.high - corner)
            for rays in self._rays
        )
        shown = (in_view + sum(glances)) * np.where(in_view > 0, 1.0, _OUT_OF_VIEW_WORTH)
        if shown.max() == 0:
            return None
        costs_m = routes.cost_m[tuple(cells.T)]
        x, y = stands[np.where(shown >= _NEARLY_BEST * shown.max(), costs_m, np.inf).argmin()]
        return Viewpoint((float(x), float(y)), box.xy)

    def _distance_to_see(self, height_m: float) -> float:
        """The nearest distance at which the camera sees down to `height_m`."""
        drop_m = self._camera.height_m - height_m
        return min(max(drop_m / max(self.lower_edge_slope, 0.05), 0.4), self._camera.range_m / 2)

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


@compiled
def _rays_on_target(occupied: Mask, eyes: Floats, rays: Floats, low: Floats, high: Floats) -> Ints:
    """From each eye, turned toward the box, how many rays first meet a voxel inside it."""
    counts = np.zeros(len(eyes), np.int64)
    ray = np.empty(3)
    for n, eye in enumerate(eyes):
        yaw = math.atan2((low[1] + high[1]) / 2 - eye[1], (low[0] + high[0]) / 2 - eye[0])
        cos, sin = math.cos(yaw), math.sin(yaw)
        for ahead, left, up in rays:
            ray[0], ray[1], ray[2] = cos * ahead - sin * left, sin * ahead + cos * left, up
            enters, leaves = 0.0, np.inf
            for axis in range(3):
                per_step = 1 / (ray[axis] + 1e-12)
                a, b = (low[axis] - eye[axis]) * per_step, (high[axis] - eye[axis]) * per_step
                enters, leaves = max(enters, min(a, b)), min(leaves, max(a, b))
            depth = 0.1
            while enters < leaves and depth < leaves:
                i = int((eye[0] + depth * ray[0]) / VOXEL_M)
                j = int((eye[1] + depth * ray[1]) / VOXEL_M)
                k = int((eye[2] + depth * ray[2]) / VOXEL_M)
                if not (
                    0 <= i < occupied.shape[0]
                    and 0 <= j < occupied.shape[1]
                    and k < occupied.shape[2]
                ):
                    break
                if k <= 0 or occupied[i, j, k]:
                    counts[n] += depth >= enters
                    break
                depth += 0.7 * VOXEL_M
    return counts
