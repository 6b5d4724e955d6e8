"""From a box on the image to a box in the world.

An image box also holds what the object stands on, the wall behind it and whatever is further
off. The first two are told by the fact that they go on outside the box.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.camera import Frame
from covey.perception.records import SURFACE_POINTS

# The height of a level floor, or a function that gives it under points of shape (n, 2).
Ground = float | Callable[[Floats], Floats]

_GRID_COLUMNS = 213
_INSET = 0.04  # of each side, since a detector's boxes are loose
_MAX_POINTS = 1000  # a larger box is sampled more thinly
_MAX_MASKED_POINTS = 4000  # a mask may hold little of its box
_FLOOR_SLACK_M = 0.04
_MAPPED_GROUND_SLACK_M = 0.04  # away from z = 0, the map knows the ground only to a voxel
_OFF_FLOOR_M = 0.1
_MIN_POINTS = 6
_MIN_SPAN = 0.2
_FRINGE_CENTRALITY = 0.15
_DEPTH_GAP_M = 0.15
_OUTLIER_SHARE = 0.005
_EVENLY = (np.arange(SURFACE_POINTS) + 0.5) / SURFACE_POINTS

# Points are an array with a column for each point, and these rows.
_X, _Y, _Z, _DEPTH, _CENTRALITY, _ROW, _COLUMN = range(7)


class Solid(NamedTuple):
    corners: Floats  # low and high
    surface: Floats  # a few of its points, from the nearest to the farthest: (n, 3)


class Surfaces:
    """A frame's points, sampled on a grid where they are asked for."""

    def __init__(self, frame: Frame, range_m: float, ground: Ground | None) -> None:
        lens = frame.intrinsics
        self._stride = max(1, round(lens.width / _GRID_COLUMNS))
        self._ground = ground
        self._range_m = float(range_m)
        self._depth_m = np.ascontiguousarray(frame.depth_m, np.float32)
        self._pose = np.array(frame.world_from_camera, float)
        self._rights = (np.arange(lens.width) - lens.cx) / lens.fx
        self._downs = (np.arange(lens.height) - lens.cy) / lens.fy
        self._pixel_rad = 1 / lens.fx

    def lift(
        self, box_px: tuple[float, float, float, float], mask: Mask | None = None
    ) -> Floats | None:
        """The low and high corners of the thing in the box, if it has enough depth."""
        solid = self.solid(box_px, mask)
        return solid.corners if solid else None

    def solid(
        self, box_px: tuple[float, float, float, float], mask: Mask | None = None
    ) -> Solid | None:
        points = None if mask is None else self._lift_mask(box_px, mask)
        if points is None and (points := self._lift_box(box_px)) is None:
            return None
        spread = (_EVENLY * points.shape[1]).astype(int)
        return Solid(_corners(points), points[: _Z + 1, spread].T)

    def _lift_mask(self, box_px: tuple[float, float, float, float], mask: Mask) -> Floats | None:
        """A mask leaves out the background, except for what bleeds in along its outline."""
        left, top, right, bottom = (max(round(edge), 0) for edge in box_px)
        width, height = max(right - left, 0), max(bottom - top, 0)
        stride = max(self._stride, math.ceil(math.sqrt(width * height / _MAX_MASKED_POINTS)))
        points = self._sample(left, top, right, bottom, stride)
        down, across = np.divide(mask.shape, self._depth_m.shape)
        rows = ((top + 0.5 + stride * points[_ROW]) * down).astype(int)
        columns = ((left + 0.5 + stride * points[_COLUMN]) * across).astype(int)
        points = _only(points, mask[rows, columns])
        points[_CENTRALITY] = 1.0
        kept = np.ones(points.shape[1], bool)
        _drop(kept, self._heights_m(points) < _FLOOR_SLACK_M, points)
        return _body(points, kept, max(width, height) * self._pixel_rad)

    def _lift_box(self, box_px: tuple[float, float, float, float]) -> Floats | None:
        left, top, right, bottom = _inset(*box_px)
        width, height, fine = max(right - left, 0), max(bottom - top, 0), self._stride
        stride = max(fine, math.ceil(math.sqrt(width * height / _MAX_POINTS)))
        cells = math.ceil(width / stride) * math.ceil(height / stride)
        points = self._sample(left, top, right, bottom, stride)
        if points.shape[1] < max(_MIN_POINTS, 0.15 * cells):
            return None

        gap = max(2 * fine, height // 12)
        above = self._sample(left, top - gap - 2 * fine, right, top - gap, fine)
        below = self._sample(left, bottom + fine, right, bottom + 3 * fine, fine)
        further_below = self._sample(left, bottom + gap, right, bottom + gap + 2 * fine, fine)
        further_below = _only(further_below, self._heights_m(further_below) > _OFF_FLOOR_M)
        on_floor = self._heights_m(points) < _FLOOR_SLACK_M
        kept = _off_background(points, on_floor, _on_support(points, below), above, further_below)
        if (body := _body(points, kept, max(width, height) * self._pixel_rad)) is None:
            return None
        points = _without_fringe(body, stride * self._pixel_rad)

        # What is left must span the box, or else it is some other thing that the box takes in.
        return points if _cells_spanned(points) >= _MIN_SPAN * cells else None

    def _heights_m(self, points: Floats) -> Floats:
        if self._ground is None:
            return np.full(points.shape[1], np.inf)
        return heights_over(self._ground, points[: _Z + 1].T)

    def _sample(self, left: int, top: int, right: int, bottom: int, stride: int) -> Floats:
        window = max(left, 0), max(top, 0), right, bottom, stride
        return _points(self._depth_m, self._range_m, self._downs, self._rights, self._pose, *window)


def heights_over(ground: Ground, points: Floats) -> Floats:
    """Of points of shape (n, 3)."""
    if not callable(ground):
        return np.asarray(points[:, 2] - ground)
    mapped_m = ground(points[:, :2])
    return np.asarray(points[:, 2] - mapped_m - _MAPPED_GROUND_SLACK_M * (mapped_m != 0))


def _body(points: Floats, kept: Mask, side_rad: float) -> Floats | None:
    if np.count_nonzero(kept) < _MIN_POINTS:
        return None
    order = np.argsort(points[_DEPTH])
    points = points.take(order[kept[order]], axis=1)
    start, end = _main_body(points, side_rad)
    return points[:, start:end].copy() if end - start >= _MIN_POINTS else None


def _corners(points: Floats) -> Floats:
    ordered = np.sort(points[: _Z + 1])
    outliers = round(_OUTLIER_SHARE * (points.shape[1] - 1))
    return np.array([ordered[:, outliers], ordered[:, -1 - outliers]])


def _inset(left: float, top: float, right: float, bottom: float) -> list[int]:
    across, down = _INSET * (right - left), _INSET * (bottom - top)
    edges = left + across, top + down, right - across, bottom - down
    return [max(math.ceil(edge), 0) for edge in edges]


@compiled
def _points(
    depth_m: Floats,
    range_m: float,
    downs: Floats,
    rights: Floats,
    pose: Floats,
    left: int,
    top: int,
    right: int,
    bottom: int,
    stride: int,
) -> Floats:
    """The surfaces in range at every `stride`-th pixel of a window."""
    rows = np.arange(top, min(bottom, len(downs)), stride)
    columns = np.arange(left, min(right, len(rights)), stride)
    points, count = np.empty((_COLUMN + 1, len(rows) * len(columns))), 0
    middling_down, middling_across = _bell(len(rows)), _bell(len(columns))
    for row, v in enumerate(rows):
        for column, u in enumerate(columns):
            depth = depth_m[v, u]
            if 0 < depth <= range_m:
                for axis in range(3):
                    ray = pose[axis, 0] * rights[u] + pose[axis, 1] * downs[v] + pose[axis, 2]
                    points[axis, count] = pose[axis, 3] + depth * ray
                points[_DEPTH, count] = depth
                points[_CENTRALITY, count] = middling_down[row] * middling_across[column]
                points[_ROW, count], points[_COLUMN, count] = row, column
                count += 1
    return points[:, :count].copy()


@compiled
def _bell(count: int) -> Floats:
    """A Hann window without its zeros."""
    bell = np.empty(count)
    for n in range(count):
        bell[n] = math.sin(math.pi * (n + 1) / (count + 1)) ** 2
    return bell


@compiled
def _off_background(
    points: Floats, on_floor: Mask, on_support: Mask, above: Floats, below: Floats
) -> Mask:
    """Points that are not on the floor, on a support, or on a wall that goes on outside the box."""
    kept = np.ones(points.shape[1], np.bool_)
    _drop(kept, on_floor, points)
    _drop(kept, on_support, points)
    _drop(kept, _on_backdrop(points, above), points)
    _drop(kept, _on_backdrop(points, below), points)
    return kept


@compiled
def _only(points: Floats, kept: Mask) -> Floats:
    return np.ascontiguousarray(points[:, kept])


@compiled
def _drop(kept: Mask, background: Mask, points: Floats) -> None:
    """Keep the background if there is little else: a rug is all floor, and a picture all wall."""
    before = after = 0.0
    for n in range(len(kept)):
        before += points[_CENTRALITY, n] * kept[n]
        after += points[_CENTRALITY, n] * (kept[n] and not background[n])
    if after > 0.12 * before:
        for n in range(len(kept)):
            kept[n] &= not background[n]


def _on_support(points: Floats, below: Floats) -> Mask:
    """Points on a level surface that goes on below the box."""
    heights_m, count = points[_Z], below.shape[1]
    if count >= _MIN_POINTS:
        lower, level, upper = np.sort(below[_Z])[[count // 4, count // 2, -1 - count // 4]]
        beneath = np.count_nonzero(heights_m < level - 0.05)
        if upper - lower < 0.02 and beneath < 0.1 * len(heights_m):
            return np.asarray(heights_m < level + 0.015)
    return np.zeros(len(heights_m), bool)


@compiled
def _on_backdrop(points: Floats, outside: Floats) -> Mask:
    """Points on an upright surface that goes on above or below the box, to the points `outside`."""
    on_backdrop = np.zeros(points.shape[1], np.bool_)
    if outside.shape[1] >= _MIN_POINTS:
        for n in range(points.shape[1]):
            x, y, slack_m = points[_X, n], points[_Y, n], _slack_m(points[_DEPTH, n])
            near = 0
            for m in range(outside.shape[1]):
                near += (outside[_X, m] - x) ** 2 + (outside[_Y, m] - y) ** 2 < slack_m**2
            on_backdrop[n] = near > 0
    return on_backdrop


@compiled
def _slack_m(depth_m: float) -> float:
    """How far apart neighbouring readings of one surface may lie."""
    return 0.02 + 0.012 * depth_m


@compiled
def _main_body(points: Floats, side_rad: float) -> tuple[int, int]:
    """Of points in order of depth, the unbroken run that holds most of the box's middle."""
    depth_m, centrality = points[_DEPTH], points[_CENTRALITY]
    # A step over several points, since depth cameras scatter a few across every edge.
    step = max(1, len(depth_m) // 100)
    start = end = run_start = 0
    weight = most = 0.0
    for n in range(len(depth_m)):
        if n >= step and depth_m[n] - depth_m[n - step] > _DEPTH_GAP_M:
            run_start, weight = n, 0.0
        # Things are seen against what is behind them, so the nearer of two like runs wins.
        weight += centrality[n] / depth_m[n] ** 2
        if weight > most:
            start, end, most = run_start, n + 1, weight

    middle, to_go = start, centrality[start:end].sum() / 2
    while to_go > centrality[middle]:
        to_go -= centrality[middle]
        middle += 1
    reach_m = 0.05 + 0.8 * side_rad * depth_m[middle]
    while depth_m[start] <= depth_m[middle] - reach_m:
        start += 1
    while depth_m[end - 1] >= depth_m[middle] + reach_m:
        end -= 1
    return start, end


@compiled
def _without_fringe(points: Floats, spacing_rad: float) -> Floats:
    """Drop clumps that stand apart and lie along the box's edges: scraps of neighbours."""
    offsets_m = np.empty((3, points.shape[1]))
    for axis in range(3):
        np.subtract(points[axis], points[axis].min(), offsets_m[axis])
    depth_m = points[_DEPTH].mean()
    # Three samples wide, or a side that is seen at a slant would fall into scraps.
    cell_m = max(_slack_m(depth_m), 3 * spacing_rad * depth_m, offsets_m.max() / 40)
    cells = (offsets_m / cell_m).astype(np.int64)
    clumps = _clumps(cells, cells.max() + 1)
    weights = np.bincount(clumps, points[_CENTRALITY])
    stays = (weights >= _FRINGE_CENTRALITY * np.bincount(clumps)) | (weights == weights.max())
    return points if stays.all() else _only(points, stays[clumps])


@compiled
def _cells_spanned(points: Floats) -> float:
    return float(np.ptp(points[_ROW]) * np.ptp(points[_COLUMN]))


@compiled
def _clumps(cells: Ints, side: int) -> Ints:
    """Number the clumps of touching cells, (3, n). `ndimage.label` would visit every empty one."""
    empty, waiting = -2, -1
    grid = np.full((side + 2, side + 2, side + 2), empty, np.int16)
    for n in range(cells.shape[1]):
        grid[cells[0, n] + 1, cells[1, n] + 1, cells[2, n] + 1] = waiting
    clumps, count = np.empty(cells.shape[1], np.int64), 0
    for n in range(cells.shape[1]):
        start = cells[0, n] + 1, cells[1, n] + 1, cells[2, n] + 1
        if grid[start] == waiting:
            grid[start], stack = count, [start]
            while stack:
                x, y, z = stack.pop()
                for dx, dy, dz in np.ndindex(3, 3, 3):
                    neighbour = x + dx - 1, y + dy - 1, z + dz - 1
                    if grid[neighbour] == waiting:
                        grid[neighbour] = count
                        stack.append(neighbour)
            count += 1
        clumps[n] = grid[start]
    return clumps
