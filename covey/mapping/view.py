"""Where a depth image falls among the voxels: those that its rays end in, and the blocks in sight.

Inner loops do one plain thing to a whole row, without branches, so that they compile to SIMD.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints, compiled, inlined
from covey.core.camera import Frame
from covey.core.geometry import Point3
from covey.mapping.blocks import (
    BLOCK,
    BLOCK_BITS,
    TILE_BLOCKS,
    VOXEL_M,
    block_at,
    only,
    voxel_at,
)

NEAREST_M = 0.05
_VOXELS = BLOCK**3
_BLOCK_M = BLOCK * VOXEL_M
_PATCHES_ACROSS = 40  # blocks are ruled out by the farthest reading in each patch of the image

Counts = NDArray[np.uint8]
BlockSets = NDArray[np.uint64]
Triple = tuple[int, int, int]


class View(NamedTuple):
    """A camera as plain numbers, which compiled code passes around at no cost.

    Positions are relative to the corner of `first_block`, which keeps them small and positive.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    range_m: float
    rotation: tuple[Point3, ...]
    origin: Point3
    first_block: Triple
    block_counts: Triple


# For each block of a view its row, and in that row the rays that end in each of its voxels.
# Row 0 is all zeros, and stands for every block in which no ray ends.
Hits = tuple[Ints, Counts]


def view_of(frame: Frame, range_m: float) -> View:
    lens = frame.intrinsics
    rights = -lens.cx / lens.fx, (lens.width - lens.cx) / lens.fx
    downs = -lens.cy / lens.fy, (lens.height - lens.cy) / lens.fy
    rotation, origin, first_block, block_counts = [], [], [], []
    for a, b, c, at_m in frame.world_from_camera[:3].astype(float).tolist():
        corners_m = [range_m * (a * right + b * down + c) for right in rights for down in downs]
        first = math.floor((at_m + min(0, *corners_m) - VOXEL_M) / _BLOCK_M)
        last = math.floor((at_m + max(0, *corners_m) + VOXEL_M) / _BLOCK_M)
        rotation.append((a, b, c))
        origin.append(at_m - first * _BLOCK_M)
        first_block.append(first)
        block_counts.append(last + 1 - first)
    return View._make(
        (
            *map(float, (lens.fx, lens.fy, lens.cx, lens.cy, range_m)),
            *map(tuple, (rotation, origin, first_block, block_counts)),
        )
    )


@compiled
def in_camera(view: View, x: float, y: float, z: float) -> Point3:
    x, y, z = x - view.origin[0], y - view.origin[1], z - view.origin[2]
    turn = view.rotation
    return (
        turn[0][0] * x + turn[1][0] * y + turn[2][0] * z,
        turn[0][1] * x + turn[1][1] * y + turn[2][1] * z,
        turn[0][2] * x + turn[1][2] * y + turn[2][2] * z,
    )


@compiled
def count_hits(view: View, depth_m: Floats) -> Hits:
    height, width = depth_m.shape
    nx, ny, nz = view.block_counts
    rows = np.zeros(nx * ny * nz, np.uint32)
    counts = np.empty((len(rows) + 1, _VOXELS), np.uint8)  # of which few are ever touched
    counts[0], used = 0, 1
    (xr, xd, xa), (yr, yd, ya), (zr, zd, za) = view.rotation
    x0, y0, z0 = view.origin
    rights = (np.arange(width) - view.cx) / view.fx
    ends, run_starts = np.empty(width, np.int64), np.empty(width + 1, np.uint32)
    for v in range(height):
        down = (v - view.cy) / view.fy
        for u in range(width):
            is_hit = (depth_m[v, u] > 0) & (depth_m[v, u] <= view.range_m)
            depth, right = depth_m[v, u] if is_hit else 0.0, rights[u]
            x = np.int32((x0 + depth * (xr * right + xd * down + xa)) * (1 / VOXEL_M))
            y = np.int32((y0 + depth * (yr * right + yd * down + ya)) * (1 / VOXEL_M))
            z = np.int32((z0 + depth * (zr * right + zd * down + za)) * (1 / VOXEL_M))
            block = ((x >> BLOCK_BITS) * ny + (y >> BLOCK_BITS)) * nz + (z >> BLOCK_BITS)
            ends[u] = block * _VOXELS + voxel_at(int(x), int(y), int(z)) if is_hit else -1
        # Rays side by side mostly end in one voxel, so they are counted a run at a time.
        runs, last = np.uint64(0), np.int64(-2)
        for u in range(width):
            run_starts[runs] = u
            runs, last = runs + np.uint64(ends[u] != last), ends[u]
        run_starts[runs] = width
        for run in range(int(runs)):
            end = ends[run_starts[run]]
            if end < 0:
                continue
            block, voxel = end >> 3 * BLOCK_BITS, end & _VOXELS - 1
            if rows[block] == 0:
                rows[block] = used
                counts[used] = 0
                used += 1
            rays = run_starts[run + 1] - run_starts[run]
            counts[rows[block], voxel] = min(counts[rows[block], voxel] + rays, 255)
    return rows.reshape(nx, ny, nz), counts


def tiles_in_sight(view: View, depth_m: Floats, hits: Hits) -> tuple[Ints, BlockSets]:
    """The keys of the tiles, and the blocks of each in which a ray ends or may pass through."""
    found = _blocks_in_sight(view, depth_m, hits[0])
    places = found.nonzero()
    first = [block // TILE_BLOCKS for block in view.first_block]
    return np.add(np.transpose(places), first, order="C"), found[places]


@compiled
def _blocks_in_sight(view: View, depth_m: Floats, rows: Ints) -> BlockSets:
    """A BlockSet for each tile, from the one that holds the view's first block."""
    height, width = depth_m.shape
    patch_px = max(width // _PATCHES_ACROSS, 1)
    farthest_m = _farthest_in_patches(depth_m, patch_px)
    seen_to_m = min(farthest_m.max(), view.range_m)
    # How far a block reaches from its centre, along each of the camera's axes.
    (xr, xd, xa), (yr, yd, ya), (zr, zd, za) = view.rotation
    wide_m = (abs(xr) + abs(yr) + abs(zr)) * _BLOCK_M / 2
    tall_m = (abs(xd) + abs(yd) + abs(zd)) * _BLOCK_M / 2
    deep_m = (abs(xa) + abs(ya) + abs(za)) * _BLOCK_M / 2
    aside = (max(view.cx, width - view.cx) + 1) / view.fx  # a slope just outside the view
    above = (max(view.cy, height - view.cy) + 1) / view.fy
    (x0, y0, z0), (nx, ny, nz), side = view.first_block, rows.shape, TILE_BLOCKS
    found = np.zeros((nx // side + 2, ny // side + 2, nz // side + 2), np.uint64)
    for i in range(nx):
        for j in range(ny):
            for k in range(nz):
                right, down, ahead = in_camera(
                    view, (i + 0.5) * _BLOCK_M, (j + 0.5) * _BLOCK_M, (k + 0.5) * _BLOCK_M
                )
                near, far = max(ahead - deep_m, NEAREST_M), ahead + deep_m
                may_show = (abs(right) - wide_m < aside * far) & (abs(down) - tall_m < above * far)
                in_sight = rows[i, j, k] > 0
                if not in_sight and may_show and near < min(far, seen_to_m):
                    us = _pixels(right - wide_m, right + wide_m, near, far, view.fx, view.cx, width)
                    vs = _pixels(down - tall_m, down + tall_m, near, far, view.fy, view.cy, height)
                    in_sight = _reads_beyond(farthest_m, patch_px, us, vs, near)
                if in_sight:
                    x, y, z = x0 % side + i, y0 % side + j, z0 % side + k
                    block = block_at(x * BLOCK, y * BLOCK, z * BLOCK)
                    found[x // side, y // side, z // side] |= only(block)
    return found


@inlined
def _reads_beyond(
    farthest_m: Floats, patch_px: int, us: tuple[int, int], vs: tuple[int, int], depth_m: float
) -> bool:
    """Whether any patch does, of those from the first to the last of these pixels."""
    is_beyond = False
    if us[0] <= us[1] and vs[0] <= vs[1]:
        first, last = us[0] // patch_px, us[1] // patch_px
        for row in range(vs[0] // patch_px, vs[1] // patch_px + 1):
            for column in range(first, last + 1):
                is_beyond |= farthest_m[row, np.uint32(column)] > depth_m
            if is_beyond:
                break
    return is_beyond


@compiled
def _farthest_in_patches(depth_m: Floats, patch_px: int) -> Floats:
    height, width = depth_m.shape
    strips_m = np.zeros((height // patch_px + 1, width), np.float32)
    for v in range(height):
        strip = v // patch_px
        for u in range(width):
            reading_m, most_m = depth_m[v, u], strips_m[strip, u]
            strips_m[strip, u] = reading_m if reading_m > most_m else most_m  # NaN is passed over
    farthest_m = np.zeros((len(strips_m), width // patch_px + 1), np.float32)
    for u in range(width):
        column = u // patch_px
        for row in range(len(strips_m)):
            farthest_m[row, column] = max(farthest_m[row, column], strips_m[row, u])
    return farthest_m


@compiled
def _pixels(
    low_m: float, high_m: float, near_m: float, far_m: float, focal: float, centre: float, size: int
) -> tuple[int, int]:
    """The first and last pixel, along one axis of the image, that a box can cover."""
    first = centre + 0.5 + focal * low_m / (near_m if low_m < 0 else far_m)
    last = centre + 0.5 + focal * high_m / (far_m if high_m < 0 else near_m)
    return max(math.floor(first), 0), min(math.floor(last), size - 1)
