"""The floor as one robot can use it: the voxels at its own height, flattened to a grid."""

import itertools
import math
from collections import defaultdict
from enum import IntEnum

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Point2
from covey.core.robot import Chassis
from covey.mapping.blocks import BLOCK, UNKNOWN, VOXEL_M, Codes, voxel_of
from covey.mapping.voxel_map import VoxelMap

PATCH = 32  # cells along the side of a patch, the unit in which the grid is brought up to date
MAX_SLACK_M = 0.3
_OBSTACLE_MARGIN_M = 0.045  # an obstacle lies anywhere in its cell, up to 0.035 from the centre
_GLIMPSE_HEIGHT_M = 0.3
_BLIND_SPOT_M = 2.0
_PATCH_M = PATCH * VOXEL_M
_HORIZON_M = 100.0  # a teammate's far-off map waits until this robot comes near

Patch = tuple[int, int]


class Cell(IntEnum):
    UNSEEN = 0
    OVERLOOKED = 1  # seen across, but too high up to rule out low furniture
    GLIMPSED = 2  # free to knee height: a level camera sees no lower than that nearby
    CLEAR = 3  # free down to the floor
    BLOCKED = 4


class FloorGrid:
    """Arrays indexed by [x, y] that grow with the map, always keeping a rim of unseen cells.

    `slack_m` is the gap between the robot's edge, were it centred on a cell, and the nearest
    obstacle or unseen floor. The robot fits where it is at least 0.
    """

    def __init__(self, chassis: Chassis) -> None:
        self._chassis = chassis
        self._first = np.zeros(2, np.int64)  # the voxel index of cell [0, 0]
        self._stale: set[Patch] = set()
        self._blind_spots: dict[Point2, tuple[float, float]] = {}
        self.cells = np.zeros((0, 0), np.uint8)
        self.top_m = np.zeros((0, 0), np.float32)  # of what blocks a cell, up to the robot's height
        self.slack_m = np.zeros((0, 0), np.float32)
        self.ever_fitted = np.zeros((0, 0), np.bool_)

    def cell_of(self, point: Point2) -> tuple[int, int]:
        x, y = voxel_of(np.array(point)) - self._first
        return int(x), int(y)

    def cells_of(self, points: Floats) -> Ints:
        cells: Ints = voxel_of(points) - self._first
        return cells

    def centres(self, cells: Ints) -> Floats:
        centres: Floats = (cells + self._first + 0.5) * VOXEL_M
        return centres

    def sample(self, grid: Floats, points: Floats) -> Floats:
        """Interpolate an array of this grid's shape at points of shape (n, 2)."""
        cells = points / VOXEL_M - 0.5 - self._first
        values: Floats = ndimage.map_coordinates(grid, cells.T, order=1, mode="nearest")
        return values

    def around(self, point: Point2, radius_m: float) -> tuple[tuple[slice, slice], Floats]:
        """The cells within a square about `point`, and the distance to each."""
        (x, y), reach = self.cell_of(point), math.ceil(radius_m / VOXEL_M)
        window = self._clip(np.array([x, y]) - reach, np.array([x, y]) + reach + 1)
        cells = np.moveaxis(np.mgrid[window], 0, -1)
        return window, np.linalg.norm(self.centres(cells) - point, axis=-1)

    def window_of(self, patch: Patch, rim: int = 0) -> tuple[slice, slice]:
        low = np.array(patch) * PATCH - self._first
        return self._clip(low - rim, low + PATCH + rim)

    def trust_blind_spot(self, centre: Point2, camera_height_m: float, slope: float) -> None:
        """Assume that nothing hides under the camera's view from here, whose edge falls by `slope`.

        A robot could never leave its start otherwise, since it cannot see the floor around it.
        """
        if centre not in self._blind_spots:
            self._blind_spots[centre] = camera_height_m, slope
            low, high = (
                voxel_of(np.add(centre, side)) // PATCH for side in (-_BLIND_SPOT_M, _BLIND_SPOT_M)
            )
            self._stale.update(
                itertools.product(range(low[0], high[0] + 1), range(low[1], high[1] + 1))
            )

    def update(self, voxels: VoxelMap, robot: Point2) -> set[Patch]:
        """Read what changed in the voxel map. Returns the patches in which a cell changed."""
        top = math.ceil(self._chassis.height_m / VOXEL_M)
        self._stale |= {
            (x * BLOCK // PATCH, y * BLOCK // PATCH)
            for x, y, z in voxels.take_changed_blocks()
            if 0 <= z * BLOCK < top
        }
        near = {p for p in self._stale if math.dist(np.multiply(p, _PATCH_M), robot) < _HORIZON_M}
        self._stale -= near
        self._cover(np.array([robot, *((np.array(patch) + 0.5) * _PATCH_M for patch in near)]))
        changed = {patch for patch in near if self._read_patch(voxels, patch, top)}
        for low, high in _rectangles(changed):
            self._update_slack(low * PATCH - self._first, high * PATCH - self._first)
        return changed

    def _read_patch(self, voxels: VoxelMap, patch: Patch, top: int) -> bool:
        x, y = patch[0] * PATCH, patch[1] * PATCH
        columns = voxels.codes(np.array([x, y, 0]), np.array([x + PATCH, y + PATCH, top]))
        window = self.window_of(patch)
        cells, self.top_m[window] = _classify(columns, self._low_enough_m(window))
        changed = not np.array_equal(cells, self.cells[window])
        self.cells[window] = cells
        return changed

    def _low_enough_m(self, window: tuple[slice, slice]) -> Floats:
        """How far down each cell must be seen to be free before the robot will drive on it."""
        centres = self.centres(np.moveaxis(np.mgrid[window], 0, -1))
        heights_m = np.full(centres.shape[:2], _GLIMPSE_HEIGHT_M)
        for centre, (camera_height_m, slope) in self._blind_spots.items():
            if math.dist(centre, centres[PATCH // 2, PATCH // 2]) < _BLIND_SPOT_M + _PATCH_M:
                distance_m = np.linalg.norm(centres - centre, axis=-1)
                lowest_seen_m = camera_height_m - slope * distance_m + 2 * VOXEL_M
                heights_m = np.maximum(heights_m, lowest_seen_m * (distance_m < _BLIND_SPOT_M))
        return heights_m

    def _update_slack(self, low: Ints, high: Ints) -> None:
        radius_m = self._chassis.radius_m
        reach = math.ceil((radius_m + _OBSTACLE_MARGIN_M + MAX_SLACK_M) / VOXEL_M)
        affected, context = (self._clip(low - n * reach, high + n * reach) for n in (1, 2))
        cells = self.cells[context]
        slack_m = np.full(cells.shape, MAX_SLACK_M)
        for barrier, margin_m in (
            (cells == Cell.BLOCKED, _OBSTACLE_MARGIN_M),
            (cells < Cell.GLIMPSED, 0.0),
        ):
            if barrier.any():
                distance_m = ndimage.distance_transform_edt(~barrier, VOXEL_M)
                slack_m = np.minimum(slack_m, distance_m - radius_m - margin_m)
        inner = tuple(
            slice(part.start - whole.start, part.stop - whole.start)
            for part, whole in zip(affected, context, strict=True)
        )
        self.slack_m[affected] = slack_m[inner]
        self.ever_fitted[affected] |= slack_m[inner] >= 0

    def _cover(self, points: Floats) -> None:
        """Grow to hold the patches of these points, and one more patch on every side."""
        patches = voxel_of(points) // PATCH
        low, high = (patches.min(axis=0) - 1) * PATCH, (patches.max(axis=0) + 2) * PATCH
        if self.cells.size == 0:
            self._first = low
        before = (self._first - low).clip(min=0)
        after = (high - self._first - self.cells.shape).clip(min=0)
        if before.any() or after.any():
            padding = list(zip(before, after, strict=True))
            self._first = self._first - before
            self.cells = np.pad(self.cells, padding)
            self.top_m = np.pad(self.top_m, padding)
            self.slack_m = np.pad(self.slack_m, padding, constant_values=-self._chassis.radius_m)
            self.ever_fitted = np.pad(self.ever_fitted, padding)

    def _clip(self, low: Ints, high: Ints) -> tuple[slice, slice]:
        low, high = low.clip(0, self.cells.shape), high.clip(0, self.cells.shape)
        return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))


@compiled
def _classify(columns: Codes, low_enough_m: Floats) -> tuple[Ints, Floats]:
    cells = np.full(columns.shape[:2], Cell.UNSEEN.value, np.uint8)
    top_m = np.zeros(columns.shape[:2], np.float32)
    for x, y in np.ndindex(cells.shape):
        # From the top down, and not into layer 0, which holds the floor itself and its rugs.
        for layer in range(columns.shape[2] - 1, 0, -1):
            if columns[x, y, layer] == UNKNOWN:
                continue
            if columns[x, y, layer] & 1 == 0:
                cells[x, y], top_m[x, y] = Cell.BLOCKED.value, (layer + 1) * VOXEL_M
                break
            if layer == 1:
                cells[x, y] = Cell.CLEAR.value
            elif (layer + 0.5) * VOXEL_M <= low_enough_m[x, y]:
                cells[x, y] = Cell.GLIMPSED.value
            else:
                cells[x, y] = Cell.OVERLOOKED.value
    return cells, top_m


def _rectangles(patches: set[Patch]) -> list[tuple[Ints, Ints]]:
    """Rectangles that cover the patches, one for each neighbourhood, as first and end corners."""
    groups = defaultdict(list)
    for x, y in patches:
        groups[x // 8, y // 8].append((x, y))
    return [(np.min(group, axis=0), np.max(group, axis=0) + 1) for group in groups.values()]
