"""The compiled loops that turn a depth image into voxels.

Hits are counted at the ends of rays. Free space is carved the other way round, by projecting each
voxel of each visible block into the image, which visits a voxel once where rays would many times.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.camera import Frame
from covey.core.geometry import Point3, transform
from covey.mapping.blocks import BLOCK, FREE, LAST_CODE, OCCUPIED, UNKNOWN, VOXEL_M, BlockKey, Codes

_BLOCK_M = BLOCK * VOXEL_M
_BLOCK_RADIUS_M = _BLOCK_M * math.sqrt(3) / 2
_PATCH_PX = 16
_NEAREST_M = 0.05
_NOISE_PER_M2 = 0.003  # two standard deviations of a Kinect's depth, over the depth squared
_FRAMES_TO_CLEAR = 2  # an obstacle is given up only after it is seen through this often in a row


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
    first_block: BlockKey
    block_counts: BlockKey


def view_of(frame: Frame, range_m: float) -> View:
    lens = frame.intrinsics
    corners = [
        ((u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, 1.0)
        for u in (0, lens.width)
        for v in (0, lens.height)
    ]
    frustum = transform(frame.world_from_camera, np.array([(0, 0, 0), *corners]) * range_m)
    first = np.floor((frustum.min(axis=0) - VOXEL_M) / _BLOCK_M).astype(np.int64)
    last = np.floor((frustum.max(axis=0) + VOXEL_M) / _BLOCK_M).astype(np.int64)
    return View(
        float(lens.fx),
        float(lens.fy),
        float(lens.cx),
        float(lens.cy),
        float(range_m),
        tuple(map(tuple, frame.world_from_camera[:3, :3].astype(float).tolist())),
        tuple((frame.world_from_camera[:3, 3] - first * _BLOCK_M).tolist()),
        tuple(first.tolist()),
        tuple((last + 1 - first).tolist()),
    )


@compiled
def count_hits(view: View, depth_m: Floats, hits: NDArray[np.uint8]) -> Ints:
    """Count the rays that end in each voxel, and list the blocks that the frame may change."""
    rows, columns = depth_m.shape
    touched = np.zeros(hits.shape[:3], np.bool_)
    farthest_m = np.zeros((rows // _PATCH_PX + 1, columns // _PATCH_PX + 1), np.float32)
    turn, origin = np.array(view.rotation) / VOXEL_M, np.array(view.origin) / VOXEL_M
    rights = (np.arange(columns) - view.cx) / view.fx
    for v in range(rows):
        down = (v - view.cy) / view.fy
        for u in range(columns):
            depth = depth_m[v, u]
            if depth > farthest_m[v // _PATCH_PX, u // _PATCH_PX]:
                farthest_m[v // _PATCH_PX, u // _PATCH_PX] = depth
            if not 0 < depth <= view.range_m:
                continue
            right = rights[u]
            x = int(origin[0] + depth * (turn[0, 0] * right + turn[0, 1] * down + turn[0, 2]))
            y = int(origin[1] + depth * (turn[1, 0] * right + turn[1, 1] * down + turn[1, 2]))
            z = int(origin[2] + depth * (turn[2, 0] * right + turn[2, 1] * down + turn[2, 2]))
            voxel = (x // BLOCK, y // BLOCK, z // BLOCK, x % BLOCK, y % BLOCK, z % BLOCK)
            hits[voxel] = min(hits[voxel] + 1, 255)
            touched[voxel[:3]] = True
    for block in np.ndindex(touched.shape):
        touched[block] = touched[block] or _may_be_seen_through(view, farthest_m, block)
    return np.argwhere(touched)


@compiled
def update_voxels(
    view: View,
    depth_m: Floats,
    hits: NDArray[np.uint8],
    blocks: Ints,
    fused: tuple[Codes, Ints],
    own: tuple[Codes, Ints],
    doubts: tuple[NDArray[np.uint8], Ints],
    sparse: bool,
) -> tuple[Mask, Mask]:
    """Write what the frame shows. Returns which blocks changed in the fused and the own layer."""
    fused_changed = np.zeros(len(blocks), np.bool_)
    own_changed = np.zeros(len(blocks), np.bool_)
    for n in range(len(blocks)):
        bx, by, bz = blocks[n, 0], blocks[n, 1], blocks[n, 2]
        counts, team, mine = hits[bx, by, bz], fused[0][fused[1][n]], own[0][own[1][n]]
        doubt = doubts[0][doubts[1][n]]
        for voxel in np.ndindex(BLOCK, BLOCK, BLOCK):
            code = team[voxel]
            if counts[voxel] == 0 and code & 1 and mine[voxel] & 1:
                continue  # free already, and it takes a hit to change that
            right, down, ahead = _in_camera(
                view,
                (bx * BLOCK + voxel[0] + 0.5) * VOXEL_M,
                (by * BLOCK + voxel[1] + 0.5) * VOXEL_M,
                (bz * BLOCK + voxel[2] + 0.5) * VOXEL_M,
            )
            if counts[voxel] > 0:
                doubt[voxel] = 0
                if not sparse and counts[voxel] < _hits_needed(view, ahead):
                    continue
                seen = OCCUPIED
            elif code == UNKNOWN or code & 1:
                if not _sees_through(view, depth_m, right, down, ahead, 0.0):
                    continue
                seen = FREE
            else:
                if code == LAST_CODE or not _sees_through(
                    view, depth_m, right, down, ahead, VOXEL_M
                ):
                    continue
                doubt[voxel] += 1
                if doubt[voxel] < _FRAMES_TO_CLEAR:
                    continue
                doubt[voxel] = 0
                seen = FREE
            if code == UNKNOWN or code & 1 != seen & 1:
                team[voxel] = mine[voxel] = seen if code == UNKNOWN else code + 1
                fused_changed[n] = own_changed[n] = True
            elif mine[voxel] == UNKNOWN or mine[voxel] & 1 != seen & 1:
                mine[voxel] = code
                own_changed[n] = True
    return fused_changed, own_changed


@compiled
def _in_camera(view: View, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - view.origin[0], y - view.origin[1], z - view.origin[2]
    turn = view.rotation
    return (
        turn[0][0] * x + turn[1][0] * y + turn[2][0] * z,
        turn[0][1] * x + turn[1][1] * y + turn[2][1] * z,
        turn[0][2] * x + turn[1][2] * y + turn[2][2] * z,
    )


@compiled
def _may_be_seen_through(view: View, farthest_m: Floats, block: tuple[int, ...]) -> bool:
    right, down, ahead = _in_camera(
        view, (block[0] + 0.5) * _BLOCK_M, (block[1] + 0.5) * _BLOCK_M, (block[2] + 0.5) * _BLOCK_M
    )
    near, far = ahead - _BLOCK_RADIUS_M, ahead + _BLOCK_RADIUS_M
    if far < _NEAREST_M or near > view.range_m:
        return False
    near = max(near, _NEAREST_M)
    left, last_column = _patches(right, near, far, view.fx, view.cx, farthest_m.shape[1])
    top, last_row = _patches(down, near, far, view.fy, view.cy, farthest_m.shape[0])
    for row in range(top, last_row + 1):
        for column in range(left, last_column + 1):
            if farthest_m[row, column] > near:
                return True
    return False


@compiled
def _patches(
    offset_m: float, near_m: float, far_m: float, focal: float, centre: float, count: int
) -> tuple[int, int]:
    """The first and last patch, along one axis of the image, that a block can cover."""
    low, high = offset_m - _BLOCK_RADIUS_M, offset_m + _BLOCK_RADIUS_M
    first = (centre + focal * min(low / near_m, low / far_m)) / _PATCH_PX
    last = (centre + focal * max(high / near_m, high / far_m)) / _PATCH_PX
    return max(math.floor(first), 0), min(math.floor(last), count - 1)


@compiled
def _hits_needed(view: View, depth_m: float) -> int:
    """Far surfaces scatter a few readings into the voxels in front, which would narrow doors."""
    pixels = (view.fx * VOXEL_M / max(depth_m, _NEAREST_M)) ** 2
    return 1 + int(min(0.15 * depth_m**2, 0.3 * pixels))


@compiled
def _sees_through(
    view: View, depth_m: Floats, right: float, down: float, ahead: float, width_m: float
) -> bool:
    """Whether the readings over a square of `width_m` at this point all lie beyond it.

    The centre is enough to call an unknown voxel free. To erase an obstacle it is not: a ray
    through the centre may have passed beside a table's edge or a chair's leg.
    """
    if not _NEAREST_M < ahead < view.range_m:
        return False
    u, v = view.cx + view.fx * right / ahead + 0.5, view.cy + view.fy * down / ahead + 0.5
    half_u, half_v = view.fx * width_m / 2 / ahead, view.fy * width_m / 2 / ahead
    rows, columns = depth_m.shape
    if u < half_u or v < half_v or u + half_u >= columns or v + half_v >= rows:
        return False
    beyond_m = ahead + width_m / 2 + _NOISE_PER_M2 * ahead**2
    readings = pixels = 0
    for row in range(int(v - half_v), int(v + half_v) + 1):
        for column in range(int(u - half_u), int(u + half_u) + 1):
            if depth_m[row, column] <= beyond_m:
                return False
            readings += depth_m[row, column] > beyond_m  # NaN is neither
            pixels += 1
    return readings > 0.8 * pixels
