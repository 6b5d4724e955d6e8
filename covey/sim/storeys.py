"""Where a robot can drive in a mesh that has z up, worked out from its triangles alone.

Scanned floors sag, tilt and have holes, and a mesh's triangles may face either way. So a floor is
whatever is nearly level, has room above it, and can be followed without meeting a step.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Point3
from covey.core.robot import Chassis
from covey.sim.meshes import face_normals
from covey.sim.relief import DRIVEN_OVER_M, surface_points

UNEVEN_M = 0.35  # how far a storey's floor may stray, up or down, from its height at the entry

_ROBOT = Chassis()
_FINE_CELL_M = 0.025
_COARSE_CELL_M = 0.1
_MOST_CELLS = 2_000_000
_LEVEL_COSINE = 0.95
_ROUGH_COSINE = 0.7  # the small triangles of a scanned floor lean far more than the floor does
_STEP_WITHIN_M = 0.1  # a scan rounds the edge of a step over about this much
_SMOOTHING_M = 0.25
_DRAWN_FLAT_M = 0.003
_LARGEST_HOLE_M2 = 1.0  # a stairwell is larger
_TALLEST_ROBOT_M = 2.5
_HIGHEST_CEILING_M = 8.0
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Grid:
    """Square cells over the ground, indexed [x, y]."""

    origin: Floats  # the low corner of the first cell
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def under(cls, corners: Floats, finest_m: float) -> Self:
        x, y = corners[..., 0], corners[..., 1]
        low = np.array([x.min(), y.min()], float)
        extent_m = np.array([x.max(), y.max()]) - low
        cell_m = max(finest_m, math.sqrt(extent_m.prod() / _MOST_CELLS))
        columns, rows = (extent_m / cell_m).astype(int) + 4
        return cls(low - 1.5 * cell_m, cell_m, (int(columns), int(rows)))

    def cells(self, points: Floats) -> tuple[Ints, Ints]:
        """The cell of each point of shape (..., 2 or 3), or the nearest for one outside."""
        i, j = (
            ((points[..., axis] - self.origin[axis]) / self.cell_m).astype(np.int32).clip(0, n - 1)
            for axis, n in enumerate(self.shape)
        )
        return i, j

    def centres(self, cells: Mask) -> Floats:
        centres: Floats = self.origin + (np.argwhere(cells) + 0.5) * self.cell_m
        return centres

    def sampled(self, corners: Floats) -> Floats:
        return surface_points(corners, 0.7 * self.cell_m)

    def highest_m(self, points: Floats) -> Floats:
        """The greatest z in each cell, or -inf."""
        heights_m = np.full(self.shape, -np.inf, np.float32)
        np.maximum.at(
            heights_m.ravel(), np.ravel_multi_index(self.cells(points), self.shape), points[:, 2]
        )
        return heights_m

    def headroom_m(self, points: Floats, ground_m: Floats) -> Floats:
        """How far above the ground each cell's lowest obstacle is, or inf."""
        flipped = points.copy()
        flipped[:, 2] = ground_m[self.cells(points)] - points[:, 2]
        return -self.highest_m(flipped[flipped[:, 2] < -DRIVEN_OVER_M])


@dataclass(frozen=True, eq=False)
class Storey:
    grid: Grid
    ground_m: Floats  # the floor's height, smoothed, and carried on past its edges
    is_floor: Mask  # whether there is floor to stand on, whatever stands on it already
    headroom_m: Floats

    def standing_room(self) -> Mask:
        """Where the benchmark's robot fits, with a little to spare."""
        is_free = self.is_floor & (self.headroom_m > _ROBOT.height_m)
        clearance_m = (ndimage.distance_transform_edt(is_free) - 1) * self.grid.cell_m
        return np.asarray(clearance_m > _ROBOT.radius_m)

    def flattened(self, points: Floats) -> Floats:
        """Points (..., 3) with z measured from the floor below, as a robot that rides it would."""
        moved = points.copy()
        moved[..., 2] -= self.ground_m[self.grid.cells(points)]
        return moved


def level_area_m2(corners: Floats, axis: int) -> float:
    """How much surface would be level if `axis` were up."""
    return float(np.abs(face_normals(_level(corners, _LEVEL_COSINE, axis))[:, axis]).sum() / 2)


def survey(corners: Floats, entry: Point3) -> Storey | None:
    """The storey whose floor is near `entry`, or None if nothing there is level."""
    near = _between(corners, entry[2] - UNEVEN_M, entry[2] + UNEVEN_M + _TALLEST_ROBOT_M)
    level = _between(_level(near, _ROUGH_COSINE), entry[2] - UNEVEN_M, entry[2] + UNEVEN_M)
    if not len(level):
        return None
    grid = Grid.under(level, _FINE_CELL_M)
    treads = grid.sampled(level)
    top_m = _top_m(grid, treads, entry[2])
    terraces, _ = ndimage.label(~_steps(grid, top_m))
    terraces[np.isinf(top_m)] = 0
    if not terraces.any():
        return None
    own = terraces == _nearest(terraces, terraces > 0)[grid.cells(np.array(entry))]
    ground_m = _ground_m(grid, top_m, own)

    underfoot = np.abs(treads[:, 2] - ground_m[grid.cells(treads)]) <= DRIVEN_OVER_M
    is_floor = np.isfinite(grid.highest_m(treads[underfoot]))
    headroom_m = grid.headroom_m(grid.sampled(near), ground_m)
    is_gap = ~is_floor & (headroom_m > _ROBOT.height_m)
    is_gap[[0, -1]] = is_gap[:, [0, -1]] = True
    gaps, _ = ndimage.label(is_gap)
    is_hole = np.bincount(gaps.ravel()) * grid.cell_m**2 <= _LARGEST_HOLE_M2
    is_hole[0] = True  # under furniture, where a scanner cannot see
    is_hole[gaps[0, 0]] = False  # outside
    return Storey(grid, ground_m, is_floor | is_hole[gaps], headroom_m)


def main_entry(corners: Floats) -> Point3 | None:
    """The roomiest point of the largest floor with a ceiling, or failing that of any floor."""
    level = _level(corners, _LEVEL_COSINE)
    if not len(level):
        return None
    found = filter(None, (_largest_floor(corners, level, z) for z in _likely_levels_m(level)))
    return max(found, default=(0, None))[1]


def _likely_levels_m(level: Floats) -> list[float]:
    heights_m = level[..., 2].mean(axis=1)
    bins = np.rint((heights_m - heights_m.min()) / _COARSE_CELL_M).astype(int)
    areas = np.bincount(bins, np.abs(face_normals(level)[:, 2]))
    is_peak = (areas == ndimage.maximum_filter1d(areas, 5)) & (areas > 0)
    peaks = sorted(np.flatnonzero(is_peak), key=lambda peak: -areas[peak])[:_MOST_LEVELS]
    return [float(heights_m.min() + peak * _COARSE_CELL_M) for peak in peaks]


def _largest_floor(corners: Floats, level: Floats, z: float) -> tuple[float, Point3] | None:
    """How good a floor there is near the height `z`, and its roomiest point."""
    slab = _between(level, z - UNEVEN_M, z + UNEVEN_M)
    grid = Grid.under(slab, _COARSE_CELL_M)
    top_m = _top_m(grid, grid.sampled(slab), z)
    ground_m = _nearest(top_m, np.isfinite(top_m))
    near = _between(corners, z - UNEVEN_M, z + UNEVEN_M + _ROBOT.height_m)
    is_free = np.isfinite(top_m) & ~_steps(grid, top_m)
    is_free &= grid.headroom_m(grid.sampled(near), ground_m) > _ROBOT.height_m
    clearance_m = ndimage.distance_transform_edt(is_free) * grid.cell_m
    floors, count = ndimage.label(clearance_m >= _ROBOT.radius_m)
    if count == 0:
        return None
    # Roofs, lofts and gardens are level too, but have no level ceiling.
    ceilings = _between(level, z + _ROBOT.height_m, z + _HIGHEST_CEILING_M)
    worth = np.isfinite(grid.highest_m(grid.sampled(ceilings))) + 0.01
    worths_m2 = np.bincount(floors.ravel(), worth.ravel())[1:] * grid.cell_m**2
    is_best = floors == 1 + worths_m2.argmax()
    is_roomiest = is_best & (clearance_m == clearance_m[is_best].max())
    x, y = grid.centres(is_roomiest)[0].tolist()
    return float(worths_m2.max()), (x, y, float(top_m[is_roomiest][0]))


def _top_m(grid: Grid, treads: Floats, z: float) -> Floats:
    """The highest, since a slab has an underside."""
    return grid.highest_m(treads[np.abs(treads[:, 2] - z) <= UNEVEN_M])


def _ground_m(grid: Grid, top_m: Floats, is_own: Mask) -> Floats:
    usual_m = np.median(top_m[is_own])
    # A drawn floor is a few huge triangles, which would not bend with the rugs that lie on it.
    if np.median(np.abs(top_m[is_own] - usual_m)) < _DRAWN_FLAT_M:
        return np.full(grid.shape, usual_m)
    blur = _SMOOTHING_M / grid.cell_m
    return np.asarray(ndimage.gaussian_filter(_nearest(top_m, is_own), blur, truncate=2))


def _steps(grid: Grid, top_m: Floats) -> Mask:
    filled_m = _nearest(top_m, np.isfinite(top_m))
    window = max(2, round(_STEP_WITHIN_M / grid.cell_m))
    return np.asarray(ndimage.morphological_gradient(filled_m, (window, window)) > DRIVEN_OVER_M)


def _nearest(values: Floats, is_known: Mask) -> Floats:
    """`values`, with each unknown one taken from the nearest that is known."""
    i, j = ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True)
    return np.asarray(values[i, j])


def _level(corners: Floats, least_cosine: float, axis: int = 2) -> Floats:
    normals = face_normals(corners)
    is_level = np.abs(normals[:, axis]) > least_cosine * np.linalg.norm(normals, axis=1)
    return np.asarray(corners[is_level])


def _between(corners: Floats, low_m: float, high_m: float) -> Floats:
    a, b, c = corners[..., 2].T
    reaches = (np.maximum(np.maximum(a, b), c) >= low_m) & (
        np.minimum(np.minimum(a, b), c) <= high_m
    )
    return np.asarray(corners[reaches])
