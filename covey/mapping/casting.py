"""Depth for a camera that has none, found by casting its rays into the voxel map."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covey.core.arrays import Floats, compiled
from covey.core.camera import Frame
from covey.core.geometry import Point3
from covey.mapping.blocks import UNKNOWN, VOXEL_M
from covey.mapping.bodies import Body
from covey.mapping.region import Region, code_at, is_solid
from covey.mapping.voxel_map import VoxelMap

_COLUMNS = 106
_STEP_M = 0.8 * VOXEL_M
_BELOW_M, _ABOVE_M = 0.5, 3.0  # the ground
# A lidar leaves a cone above and below itself unseen, and a wedge over the floor between rings.
_BLIND_WITHIN_M, _BLIND_BELOW_M = 1.5, 0.3
_MOST_UNKNOWN_M = 0.6  # along a ray, beyond which anything may be in the way
_GRAZING_STEPS = 5  # beyond free space, within which its surface lies
_RING_GAP_VOXELS = 2


def with_cast_depth(
    frame: Frame,
    voxels: VoxelMap,
    range_m: float,
    ground_m: float,
    shown: Sequence[Body] = (),
    hidden: Sequence[Body] = (),
) -> Frame:
    """Round bodies are not in the map. Those `shown` are given depth, and those `hidden` none."""
    lens, pose = frame.intrinsics, frame.world_from_camera
    stride = max(round(lens.width / _COLUMNS), 1)
    coarse = lens.resized((-(-lens.width // stride), -(-lens.height // stride)))
    rays, eye = coarse.rays() @ pose[:3, :3].T, pose[:3, 3].astype(float)
    depth_m = cast(voxels, eye, rays, range_m, ground_m)
    depth_m[depth_m < 0] = np.nan
    for body in shown:
        depth_m = np.fmin(depth_m, _depths_of(body, eye, rays))
    for body in hidden:
        depth_m[_depths_of(body, eye, rays) < depth_m] = np.nan
    rows = np.arange(lens.height) * coarse.height // lens.height
    columns = np.arange(lens.width) * coarse.width // lens.width
    return replace(frame, depth_m=depth_m.astype(np.float32).take(columns, axis=1)[rows])


def cast(voxels: VoxelMap, eye: Floats, rays: Floats, range_m: float, ground_m: float) -> Floats:
    """How many times its own length each ray of (rows, columns, 3) goes to meet a surface.

    It is infinite if there is none in range, and negative where the ray gave up in unknown space.
    """
    ends = np.vstack([eye, eye + range_m * rays.min((0, 1)), eye + range_m * rays.max((0, 1))])
    ends[:, 2] = ends[:, 2].clip(ground_m - _BELOW_M, ground_m + _ABOVE_M)
    region = voxels.region(ends.min(axis=0), ends.max(axis=0))
    return _cast(region, (eye[0], eye[1], eye[2]), rays, float(range_m), float(ground_m))


def _depths_of(body: Body, eye: Floats, rays: Floats) -> Floats:
    """Where each ray meets the side of an upright cylinder, or NaN."""
    flat, towards = rays[..., :2], np.subtract(body.xy, eye[:2])
    square, along = (flat**2).sum(axis=-1), flat @ towards
    with np.errstate(invalid="ignore", divide="ignore"):
        half_chord = np.sqrt(along**2 - square * (towards @ towards - body.radius_m**2))
        depth_m = (along - half_chord) / square
    up_m = eye[2] + depth_m * rays[..., 2] - body.ground_m
    return np.where((depth_m > 0) & (up_m > 0) & (up_m < body.height_m), depth_m, np.nan)


@compiled
def _cast(region: Region, eye: Point3, rays: Floats, range_m: float, ground_m: float) -> Floats:
    depth_m = np.empty(rays.shape[:2])
    for v, u in np.ndindex(depth_m.shape):
        ray = rays[v, u, 0], rays[v, u, 1], rays[v, u, 2]
        depth_m[v, u] = _first_surface_m(region, eye, ray, range_m, ground_m)
    return depth_m


@compiled
def _first_surface_m(
    region: Region, eye: Point3, ray: Point3, range_m: float, ground_m: float
) -> float:
    step_m = _STEP_M / math.sqrt(ray[0] ** 2 + ray[1] ** 2 + ray[2] ** 2)
    floor_m = (ground_m - eye[2]) / ray[2] if ray[2] < 0 else np.inf
    unknown_m, unseen_steps, grazed_m = 0.0, _GRAZING_STEPS, np.nan
    for step in range(2, int(range_m / step_m)):
        depth_m = step * step_m
        up_m = eye[2] + depth_m * ray[2] - ground_m
        x = math.floor((eye[0] + depth_m * ray[0]) / VOXEL_M)
        y = math.floor((eye[1] + depth_m * ray[1]) / VOXEL_M)
        z = math.floor((ground_m + up_m) / VOXEL_M)
        code = code_at(region, x, y, z)
        if code & 1:
            unseen_steps, grazed_m = 0, np.nan
            continue
        if -VOXEL_M < up_m < VOXEL_M and floor_m < range_m:
            if code != UNKNOWN or up_m < 0:
                return floor_m  # which is known more finely than voxels tell it
        elif code != UNKNOWN:
            return depth_m
        elif unseen_steps < _GRAZING_STEPS and _is_beside_surface(region, x, y, z):
            grazed_m = depth_m if np.isnan(grazed_m) else grazed_m
        unseen_steps += 1
        unknown_m += _STEP_M * (depth_m > _BLIND_WITHIN_M and not 0 < up_m < _BLIND_BELOW_M)
        if unknown_m > _MOST_UNKNOWN_M:
            # It slipped between the returns of a surface, or else nothing is known.
            return -depth_m if np.isnan(grazed_m) else grazed_m
    return np.inf


@compiled
def _is_beside_surface(region: Region, x: int, y: int, z: int) -> bool:
    for i, j in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
        for k in range(-_RING_GAP_VOXELS, _RING_GAP_VOXELS + 1):
            if is_solid(region, x + i, y + j, z + k):
                return True
    return False
