"""Finding the upright figures in a reading that the map does not account for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Mask, compiled
from covey.core.camera import Frame
from covey.core.geometry import Point2
from covey.core.sensors import Camera, Lidar, Scan
from covey.mapping.blocks import VOXEL_M
from covey.mapping.region import Region, code_at, is_solid
from covey.mapping.voxel_map import VoxelMap

HEIGHTS_M = 0.25, 2.1  # above the ground
NARROWEST_M, WIDEST_M = 0.2, 0.9
SHORTEST_M = 1.1
_LEAST_SHOWN_M = 0.25  # of its height
_LEAST_POINTS = 4
_APPEARED_SHARE = 0.3  # someone who steps out from behind a wall is mostly in unseen space
_STEEPEST_RAD = 1.5
_CELL_M = 0.12  # readings that fall in touching cells are of one thing
_APART_VOXELS = 2  # from what is mapped, for depth noise and a little drift
TOUCHING = np.ones((3, 3), bool)
_COLUMNS = 64  # of a depth image


class Cloud(NamedTuple):
    """One sensor's reading, as points in the world."""

    points: Floats
    open_to: Floats  # the ends of the rays that met nothing in range
    origin: Floats
    top_slope: float  # of the upper edge of its view
    taken_s: float

    @classmethod
    def of_frame(cls, frame: Frame, camera: Camera) -> Self:
        k, pose = frame.intrinsics, np.ascontiguousarray(frame.world_from_camera, float)
        depth_m, lens = np.ascontiguousarray(frame.depth_m, np.float32), (k.fx, k.fy, k.cx, k.cy)
        ends = _ray_ends(depth_m, np.array(lens, float), pose, float(camera.range_m))
        top_rad = min(k.vertical_fov_rad / 2 - camera.pitch_rad, _STEEPEST_RAD)
        return cls(*ends, pose[:3, 3].copy(), math.tan(top_rad), frame.taken_s)

    @classmethod
    def of_scan(cls, scan: Scan, lidar: Lidar) -> Self:
        is_near = np.einsum("ij,ij->i", scan.points, scan.points) < lidar.range_m**2
        is_kept = is_near if scan.masked is None else is_near & ~scan.masked
        points = scan.in_world().compress(is_kept, axis=0).astype(np.float32, copy=False)
        top_rad = min(lidar.highest_rad - abs(lidar.pitch_rad), _STEEPEST_RAD)
        origin = scan.world_from_lidar[:3, 3].astype(float)
        return cls(points, points[:0], origin, math.tan(top_rad), scan.taken_s)


@dataclass(frozen=True, eq=False)
class Figure:
    """A clump of readings that the map does not account for."""

    points: Floats
    in_free: Mask  # which lie where the map was seen to be free; the rest is unknown
    is_tall: bool  # or cut off by the top of the view

    @cached_property
    def xy(self) -> Point2:
        x, y = self.points[:, :2].mean(axis=0).tolist()
        return x, y

    @cached_property
    def width_m(self) -> float:
        xs, ys = self.points[:, 0], self.points[:, 1]
        return float(np.hypot(xs.max() - xs.min(), ys.max() - ys.min()))

    @cached_property
    def has_appeared(self) -> bool:
        return bool(np.count_nonzero(self.in_free) / len(self.in_free) > _APPEARED_SHARE)

    def part(self, which: Mask) -> "Figure":
        return Figure(self.points[which], self.in_free[which], self.is_tall)


def figures_in(cloud: Cloud, voxels: VoxelMap, ground_m: float) -> list[Figure]:
    points, low_m, high_m = _between(cloud.points, ground_m + HEIGHTS_M[0], ground_m + HEIGHTS_M[1])
    if len(points) < _LEAST_POINTS:
        return []
    points, in_free = _unmapped(voxels.region(low_m, high_m), points)
    if len(points) < _LEAST_POINTS:
        return []
    xs, ys = (((points[:, axis] - low_m[axis]) / _CELL_M).astype(int) for axis in (0, 1))
    grid = np.zeros((xs.max() + 1, ys.max() + 1), bool)
    grid[xs, ys] = True
    clumps = ndimage.label(grid, TOUCHING)[0][xs, ys]
    members = (clumps == n for n in np.flatnonzero(np.bincount(clumps) >= _LEAST_POINTS))
    parts = ((points.compress(each, axis=0), in_free[each]) for each in members)
    return [Figure(part, is_free, _is_tall(part, cloud, ground_m)) for part, is_free in parts]


def _is_tall(points: Floats, cloud: Cloud, ground_m: float) -> bool:
    low_m, high_m = float(points[:, 2].min()), float(points[:, 2].max())
    away_m = math.dist(points[0, :2], cloud.origin[:2])
    in_view_m = cloud.origin[2] + cloud.top_slope * away_m - 2 * VOXEL_M
    return high_m - low_m > _LEAST_SHOWN_M and high_m > min(ground_m + SHORTEST_M, in_view_m)


@compiled
def _ray_ends(depth_m: Floats, lens: Floats, pose: Floats, range_m: float) -> tuple[Floats, Floats]:
    """Of some of the pixels: the surfaces in range, and where the other rays leave the range."""
    (fx, fy, cx, cy), stride = lens, max(depth_m.shape[1] // _COLUMNS, 1)
    sampled_m = depth_m[::stride, ::stride]
    across = np.empty((sampled_m.shape[1], 3))
    for u, axis in np.ndindex(across.shape):
        across[u, axis] = pose[axis, 0] * (u * stride - cx) / fx
    ends, down = np.empty((2, sampled_m.size, 3), np.float32), np.empty(3)
    surfaces = others = 0
    for v in range(len(sampled_m)):
        for axis in range(3):
            down[axis] = pose[axis, 1] * (v * stride - cy) / fy
        for u in range(len(across)):
            if sampled_m[v, u] > 0:
                kind, depth = int(sampled_m[v, u] > range_m), min(sampled_m[v, u], range_m)
                row = others if kind else surfaces
                for axis in range(3):
                    ray = across[u, axis] + down[axis] + pose[axis, 2]
                    ends[kind, row, axis] = pose[axis, 3] + depth * ray
                surfaces, others = surfaces + 1 - kind, others + kind
    return ends[0, :surfaces], ends[1, :others]


@compiled
def _between(points: Floats, lowest_m: float, highest_m: float) -> tuple[Floats, Floats, Floats]:
    """The points between two heights, and the corners of the space around them."""
    kept, count = np.empty_like(points), 0
    low_m, high_m = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        if lowest_m < z < highest_m:
            kept[count, 0], kept[count, 1], kept[count, 2] = x, y, z
            low_m = min(low_m[0], x), min(low_m[1], y), min(low_m[2], z)
            high_m = max(high_m[0], x), max(high_m[1], y), max(high_m[2], z)
            count += 1
    apart_m = _APART_VOXELS * VOXEL_M
    return kept[:count], np.array(low_m) - apart_m, np.array(high_m) + apart_m


@compiled
def _unmapped(region: Region, points: Floats) -> tuple[Floats, Mask]:
    """The points that have no obstacle beside them, and which of those are in free space."""
    kept, in_free, count = np.empty_like(points), np.empty(len(points), np.bool_), 0
    last, is_new, is_free = (0, 0, 0), False, False
    for n in range(len(points)):
        x, y = math.floor(points[n, 0] / VOXEL_M), math.floor(points[n, 1] / VOXEL_M)
        z = math.floor(points[n, 2] / VOXEL_M)
        if n == 0 or (x, y, z) != last:  # readings side by side often share a voxel
            is_new = not is_solid(region, x, y, z) and _is_apart(region, x, y, z)
            last, is_free = (x, y, z), is_new and _is_in_the_open(region, x, y, z)
        if is_new:
            for axis in range(3):
                kept[count, axis] = points[n, axis]
            in_free[count] = is_free
            count += 1
    return kept[:count], in_free[:count]


@compiled
def _is_in_the_open(region: Region, x: int, y: int, z: int) -> bool:
    """A wall that was seen edge-on may lie in voxels that are free, but not those behind it."""
    far = _APART_VOXELS
    for i, j in ((0, 0), (far, 0), (-far, 0), (0, far), (0, -far)):
        if not code_at(region, x + i, y + j, z) & 1:
            return False
    return True


@compiled
def _is_apart(region: Region, x: int, y: int, z: int) -> bool:
    for k in (z, z - 1, z + 1):
        for i in range(x - _APART_VOXELS, x + _APART_VOXELS + 1):
            for j in range(y - _APART_VOXELS, y + _APART_VOXELS + 1):
                if is_solid(region, i, j, k):
                    return False
    return True
