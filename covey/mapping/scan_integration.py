"""The compiled loops that write what a lidar's sweep shows into a tile of voxels.

Unknown space is free if the rings on both sides of it went beyond. Erasing an obstacle takes far
more, since rings pass over and under thin things, and skim along floors and table tops.
"""

import math

import numpy as np

from covey.core.arrays import compiled
from covey.core.geometry import Point3
from covey.mapping.blocks import (
    BLOCK,
    BLOCK_CORNERS,
    FREE,
    LAST_CODE,
    OCCUPIED,
    TILE,
    UNKNOWN,
    VOXEL_M,
    BlockSet,
    Codes,
    TileKey,
    only,
    voxel_at,
)
from covey.mapping.integration import TIMES_SEEN_THROUGH, all_free, write_voxel
from covey.mapping.panorama import NONE, ROWS, Panorama, column_of, row_of
from covey.mapping.scan_hits import HIT, IMPLIED, ScanHits
from covey.mapping.view import Counts

_HALF_M = VOXEL_M / 2
_SHORT_OF_M = 0.07  # of a return, free space ends
_BEYOND_M = 0.1  # half a voxel's diagonal, and three standard deviations of a lidar's range
_SKIMS_M = 0.05
_ON_THE_GROUND_M = 0.04
# The distance between rings, or between a ring's returns, up to which an obstacle is erased.
_GAP_IF_MISSED_M, _GAP_IF_HIT_M, _GAP_ALONG_RING_M = 0.12, 0.2, 0.07
_SCANS_TO_CLEAR, _GAP_M_PER_SCAN = 2, 0.03


@compiled
def sweep_tile(
    sweep: Panorama,
    hits: ScanHits,
    range_m: float,
    ground_m: float,
    key: TileKey,
    blocks: BlockSet,
    held: tuple[Codes, Codes, Counts],
) -> tuple[BlockSet, BlockSet]:
    """Write the sweep into these blocks of the fused layer, the own layer and the doubts.

    Returns the blocks that changed in each of the two layers.
    """
    fused_changed = own_changed = np.uint64(0)
    (x0, y0, z0), clear_m, columns = hits.first_block, sweep.clear_m, len(sweep.clear_m)
    nearest, above, ranges_m = sweep.nearest, sweep.above, sweep.ranges_m
    erases_within_m = min(range_m, _GAP_ALONG_RING_M * columns / math.tau)
    bearings = np.full((TILE, TILE), NONE, np.int16)  # of the tile's columns, once they are needed
    for block in range(len(BLOCK_CORNERS)):
        if not blocks & only(block):
            continue
        x, y = key[0] * TILE + BLOCK_CORNERS[block, 0], key[1] * TILE + BLOCK_CORNERS[block, 1]
        z = key[2] * TILE + BLOCK_CORNERS[block, 2]
        row = hits.rows[x // BLOCK - x0, y // BLOCK - y0, z // BLOCK - z0]
        marks, team, mine, doubt = hits.marks[row], held[0][block], held[1][block], held[2][block]
        if row == 0 and all_free(team, mine):
            continue  # it takes a hit to change that
        for i, j in np.ndindex(BLOCK, BLOCK):
            dx = (x + i + 0.5) * VOXEL_M - sweep.origin[0]
            dy = (y + j + 0.5) * VOXEL_M - sweep.origin[1]
            place = (x + i) & (TILE - 1), (y + j) & (TILE - 1)
            column = int(bearings[place])
            for k in range(BLOCK):
                voxel = voxel_at(i, j, k)
                code = team[voxel]
                if marks[voxel] == HIT or (
                    marks[voxel] == IMPLIED and (code == FREE or not code & 1)
                ):
                    doubt[voxel], seen = 0, OCCUPIED
                elif marks[voxel] or code & mine[voxel] & 1 or code == LAST_CODE:
                    continue
                else:
                    dz = (z + k + 0.5) * VOXEL_M - sweep.origin[2]
                    away_m, seen = math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-9, FREE
                    if column == NONE:
                        column = bearings[place] = int(column_of(dx, dy, columns)) % columns
                    ring = row_of(dz, away_m)
                    if code == UNKNOWN or code & 1:
                        if away_m > min(clear_m[column, ring] - _SHORT_OF_M, range_m):
                            continue
                    else:
                        ring = above[column, ring] if nearest[column, ring] == NONE else ring
                        if away_m > erases_within_m or ring == NONE:
                            continue
                        if ranges_m[nearest[column, ring]] <= away_m + _BEYOND_M:
                            continue  # as most are, which spares the full test
                        gap_m, is_on_a_ray = _gap_around(sweep, (dx, dy, dz), away_m, ground_m)
                        needed = _scans_to_clear(gap_m, is_on_a_ray and not _is_slab(team, i, j, k))
                        doubt[voxel] += needed > 0
                        if needed == 0 or doubt[voxel] & TIMES_SEEN_THROUGH < needed:
                            continue
                        doubt[voxel] = 0
                is_news, is_new_to_me = write_voxel(team, mine, voxel, seen)
                fused_changed |= only(block) * np.uint64(is_news)
                own_changed |= only(block) * np.uint64(is_new_to_me)
    return fused_changed, own_changed


@compiled
def _is_slab(block: Codes, i: int, j: int, k: int) -> bool:
    """Whether nothing was ever just above or below a voxel, so that a ray through it may miss."""
    below = k > 0 and block[voxel_at(i, j, k - 1)] >= OCCUPIED
    return not (below or (k < BLOCK - 1 and block[voxel_at(i, j, k + 1)] >= OCCUPIED))


@compiled
def _scans_to_clear(gap_m: float, would_be_hit: bool) -> int:
    """How many sweeps in a row prove an obstacle gone, or 0 if no number would."""
    if gap_m > (_GAP_IF_HIT_M if would_be_hit else _GAP_IF_MISSED_M):
        return 0
    return _SCANS_TO_CLEAR + int(gap_m / _GAP_M_PER_SCAN) * (1 if would_be_hit else 3)


@compiled
def _gap_around(
    sweep: Panorama, offset: Point3, away_m: float, ground_m: float
) -> tuple[float, bool]:
    """The distance between the rings at a voxel, and whether one passes through it.

    It is infinite if a return across the voxel's width, or of the next ring, shows an obstacle.
    """
    (dx, dy, dz), columns = offset, len(sweep.nearest)
    out_m, z = math.sqrt(dx * dx + dy * dy), sweep.origin[2] + dz
    lowest = row_of(dz - _HALF_M, math.hypot(out_m, dz - _HALF_M))
    highest = row_of(dz + _HALF_M, math.hypot(out_m, dz + _HALF_M))
    middle = column_of(dx, dy, columns) + columns
    half = min(_HALF_M / out_m / math.tau, 0.25) * columns
    least_rows, is_on_a_ray = np.inf, False
    for around in range(int(middle - half), int(middle + half) + 1):
        column = around % columns
        first, last = sweep.below[column, lowest], sweep.above[column, highest]
        first, last = lowest if first == NONE else first, highest if last == NONE else last
        previous, gap_rows = NONE, 0
        for row in range(first, last + 1):
            n = sweep.nearest[column, row]
            if n == NONE:
                continue
            end_z = sweep.points[n, 2]
            if sweep.ranges_m[n] > away_m + _BEYOND_M:
                if abs(end_z - z) < _SKIMS_M and not sweep.is_upright[n]:
                    return np.inf, False
                is_on_a_ray |= lowest <= row <= highest
            elif end_z > min(z - _SKIMS_M, ground_m + _ON_THE_GROUND_M):
                return np.inf, False
            gap_rows, previous = max(gap_rows, row - previous if previous != NONE else 0), row
        least_rows = min(least_rows, gap_rows) if gap_rows else least_rows
    return least_rows * 2 / ROWS * away_m, is_on_a_ray
