"""Where a lidar's sweep falls among the voxels: those that it hits, and the blocks in sight."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints, compiled
from covey.mapping.blocks import (
    BLOCK,
    TILE_BLOCKS,
    VOXEL_M,
    BlockSet,
    TileKey,
    block_at,
    only,
    voxel_at,
)
from covey.mapping.panorama import NONE, ROWS, Panorama, are_upright, column_of, row_of
from covey.mapping.view import Counts, Triple

IMPLIED, HIT = 1, 2  # a surface between two rings, and a return itself
_BLOCK_M = BLOCK * VOXEL_M
_CORNER_M = _BLOCK_M / math.sqrt(2)  # from a block's upright axis
_DEEPER_M = 0.015  # noise would otherwise thicken walls, and so narrow doors
_TALLEST_GAP_M = 0.6
_WIDEST_FLOOR_GAP_M = 0.6
_ON_THE_GROUND_M = 0.025


class ScanHits(NamedTuple):
    """For each block from `first_block` its row of `marks`. Row 0 stands for those with none."""

    first_block: Triple
    rows: Ints
    marks: Counts


@compiled
def hits_of(sweep: Panorama, range_m: float, ground_m: float) -> ScanHits:
    low, high = np.array(sweep.origin), np.array(sweep.origin)
    for n, reach_m in enumerate(sweep.ranges_m):
        for axis in range(3 * (reach_m > 0)):
            end_m = _along_ray(sweep, n, axis, min(reach_m, range_m) + 2 * _DEEPER_M)
            low[axis], high[axis] = min(low[axis], end_m), max(high[axis], end_m)
    first = np.floor((low - VOXEL_M) / _BLOCK_M).astype(np.int64)
    shape = np.floor((high + VOXEL_M) / _BLOCK_M).astype(np.int64) + 1 - first
    rows = np.zeros((shape[0], shape[1], shape[2]), np.int32)
    marks = np.empty((rows.size + 1, BLOCK**3), np.uint8)  # of which few are ever touched
    marks[0] = 0
    hits, used = ScanHits((first[0], first[1], first[2]), rows, marks), 1

    for n, reach_m in enumerate(sweep.ranges_m):
        if reach_m <= range_m and not sweep.masked[n]:
            used = _mark(hits, used, _between(sweep, n, n, 0.0), HIT)
    for column, row in np.ndindex(sweep.nearest.shape):
        if sweep.nearest[column, row] != NONE and sweep.below[column, row] != NONE:
            returns = sweep.nearest[column]
            pair = int(returns[sweep.below[column, row]]), int(returns[row])
            steps = int(_span_m(sweep, *pair, range_m, ground_m) / (0.7 * VOXEL_M))
            for step in range(1, steps + 1):
                used = _mark(hits, used, _between(sweep, *pair, step / (steps + 1)), IMPLIED)
    return hits


def tiles_swept(sweep: Panorama, hits: ScanHits, range_m: float) -> list[tuple[TileKey, BlockSet]]:
    """The blocks in which a ray ends, or through which one may pass."""
    found = _blocks_swept(sweep, hits, range_m)
    keys = np.argwhere(found) + np.floor_divide(hits.first_block, TILE_BLOCKS)
    return list(zip(map(tuple, keys.tolist()), found[found > 0], strict=True))


@compiled
def _along_ray(sweep: Panorama, n: int, axis: int, range_m: float) -> float:
    start_m = sweep.origin[axis]
    return float(start_m + (sweep.points[n, axis] - start_m) * range_m / sweep.ranges_m[n])


@compiled
def _between(sweep: Panorama, one: int, other: int, share: float) -> Triple:
    """The voxel this far along the way from one return to another."""
    one_m, other_m = sweep.ranges_m[one] + _DEEPER_M, sweep.ranges_m[other] + _DEEPER_M
    x = (1 - share) * _along_ray(sweep, one, 0, one_m) + share * _along_ray(
        sweep, other, 0, other_m
    )
    y = (1 - share) * _along_ray(sweep, one, 1, one_m) + share * _along_ray(
        sweep, other, 1, other_m
    )
    z = (1 - share) * _along_ray(sweep, one, 2, one_m) + share * _along_ray(
        sweep, other, 2, other_m
    )
    return math.floor(x / VOXEL_M), math.floor(y / VOXEL_M), math.floor(z / VOXEL_M)


@compiled
def _span_m(sweep: Panorama, lower: int, upper: int, range_m: float, ground_m: float) -> float:
    """The length of the wall or level floor that joins two rings' returns, or 0."""
    points, ranges_m = sweep.points, sweep.ranges_m
    if (
        sweep.masked[lower]
        or sweep.masked[upper]
        or max(ranges_m[lower], ranges_m[upper]) > range_m
    ):
        return 0.0
    if are_upright(points, sweep.origin, lower, upper):
        rise_m = float(points[upper, 2] - points[lower, 2])
        return rise_m if rise_m < _TALLEST_GAP_M else 0.0
    run_m = float(ranges_m[upper] - ranges_m[lower])
    off_m = max(abs(points[lower, 2] - ground_m), abs(points[upper, 2] - ground_m))
    return run_m if off_m < _ON_THE_GROUND_M and 0 < run_m < _WIDEST_FLOOR_GAP_M else 0.0


@compiled
def _mark(hits: ScanHits, used: int, voxel: Triple, mark: int) -> int:
    """Returns how many rows of marks are now in use."""
    (x, y, z), (x0, y0, z0) = voxel, hits.first_block
    block = x // BLOCK - x0, y // BLOCK - y0, z // BLOCK - z0
    if hits.rows[block] == 0:
        hits.rows[block], hits.marks[used] = used, 0
        used += 1
    at = hits.rows[block], voxel_at(x, y, z)
    hits.marks[at] = max(hits.marks[at], mark)
    return used


@compiled
def _blocks_swept(sweep: Panorama, hits: ScanHits, range_m: float) -> NDArray[np.uint64]:
    """A BlockSet for each tile, from the one that holds the first block."""
    farthest_m, lowest, highest = _extent(sweep)
    (x0, y0, z0), (nx, ny, nz), side = hits.first_block, hits.rows.shape, TILE_BLOCKS
    found = np.zeros((nx // side + 2, ny // side + 2, nz // side + 2), np.uint64)
    columns = len(farthest_m)
    for i, j in np.ndindex(nx, ny):
        dx = (x0 + i + 0.5) * _BLOCK_M - sweep.origin[0]
        dy = (y0 + j + 0.5) * _BLOCK_M - sweep.origin[1]
        out_m = math.sqrt(dx * dx + dy * dy)
        in_sight = out_m <= _CORNER_M
        if _CORNER_M < out_m < range_m + _CORNER_M:
            middle = column_of(dx, dy, columns) + columns
            half = math.asin(_CORNER_M / out_m) / math.tau * columns
            for column in range(int(middle - half), int(middle + half) + 1):
                in_sight |= farthest_m[column % columns] > out_m - _CORNER_M
        for k in range(nz):
            first, last = _rows_of_block(out_m, (z0 + k) * _BLOCK_M - sweep.origin[2])
            if (in_sight and first <= highest and lowest <= last) or hits.rows[i, j, k] > 0:
                x, y, z = x0 % side + i, y0 % side + j, z0 % side + k
                block = block_at(x * BLOCK, y * BLOCK, z * BLOCK)
                found[x // side, y // side, z // side] |= only(block)
    return found


@compiled
def _rows_of_block(out_m: float, bottom_m: float) -> tuple[int, int]:
    """The first and last row that a block can cover, whose centre is this far from the axis."""
    near_m, far_m, top_m = max(out_m - _CORNER_M, 1e-9), out_m + _CORNER_M, bottom_m + _BLOCK_M
    to_bottom_m = math.sqrt((far_m if bottom_m > 0 else near_m) ** 2 + bottom_m**2)
    to_top_m = math.sqrt((near_m if top_m > 0 else far_m) ** 2 + top_m**2)
    return row_of(bottom_m, to_bottom_m), row_of(top_m, to_top_m)


@compiled
def _extent(sweep: Panorama) -> tuple[Floats, int, int]:
    """The farthest return in each column, and the lowest and highest row that has any."""
    farthest_m, lowest, highest = np.zeros(len(sweep.nearest)), ROWS, NONE
    for column, row in np.ndindex(sweep.nearest.shape):
        if sweep.nearest[column, row] != NONE:
            farthest_m[column] = max(farthest_m[column], sweep.ranges_m[sweep.nearest[column, row]])
            lowest, highest = min(lowest, row), max(highest, row)
    return farthest_m, lowest, highest
