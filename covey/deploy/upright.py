"""Which way is up in a recording, whose world is often just its first camera's frame.

Indoors, nearly every surface is level or vertical, so up is the direction that most normals lie
along or across. In a box-shaped room three directions tie, and the way that the camera was held
decides between them. Walls alone are enough, so the floor need not be in view.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter

from covey.core.arrays import Floats
from covey.core.camera import Frame

_Z = np.array([0.0, 0.0, 1.0])
_GRID_COLUMNS = 160
_SPAN_CELLS = 3  # a normal is measured this far to each side, to rise above depth noise
_RANGE_M = 5.0
_MAX_NORMALS = 4000
_MIN_NORMALS = 50
_CANDIDATES = 400
_USUAL_PITCH_RAD = math.radians(20)  # cameras are aimed down far more often than up
_ALIGNED_RAD = math.radians(2.5)
_LEVEL_M = 0.05
_DESK_M = 1.2
_OVER_A_DESK_M = 0.9


def estimate_upright(frames: Sequence[Frame]) -> Floats:
    """The 4x4 upright_from_world: z up, the floor at z = 0, and the walls along x and y.

    Whichever of those already holds, to within the error of the estimate, is left exactly as it is.
    """
    cameras = np.array([frame.world_from_camera for frame in frames])
    points, normals = map(np.concatenate, zip(*map(_surfaces, frames), strict=True))
    some = normals[np.random.default_rng(0).permutation(len(normals))[:_MAX_NORMALS]]
    up = _up(some, _up_as_held(cameras))
    is_aligned = up[2] > math.cos(_ALIGNED_RAD)
    if is_aligned:
        up = _Z
    along = _along_walls(some, up)

    upright_from_world = np.eye(4)
    upright_from_world[:3, :3] = along, np.cross(up, along), up
    camera_m = float(np.median(cameras[:, :3, 3] @ up))
    upright_from_world[2, 3] -= _floor_m(points @ up, normals @ up, camera_m, is_aligned)
    return upright_from_world


def _surfaces(frame: Frame) -> tuple[Floats, Floats]:
    """Points where the surface is flat, and their normals, which face the camera."""
    stride, span = max(1, frame.intrinsics.width // _GRID_COLUMNS), _SPAN_CELLS
    grid = frame.points(stride)
    valid = frame.depth_m[::stride, ::stride] < _RANGE_M
    valid &= np.isfinite(grid).all(axis=-1)
    grid = uniform_filter(np.where(valid[..., None], grid, 0.0), (3, 3, 1))
    grid[uniform_filter(valid.astype(float), 3) < 0.99] = np.nan

    middle = grid[span:-span, span:-span]
    left, right = grid[span:-span, : -2 * span], grid[span:-span, 2 * span :]
    above, below = grid[: -2 * span, span:-span], grid[2 * span :, span:-span]
    normals = _unit(np.cross(below - above, right - left))
    is_flat = (_unit(middle - left) * _unit(right - middle)).sum(axis=-1) > 0.9
    is_flat &= (_unit(middle - above) * _unit(below - middle)).sum(axis=-1) > 0.9
    return middle[is_flat], normals[is_flat]


def _up_as_held(cameras: Floats) -> Floats:
    in_camera = (0, -math.cos(_USUAL_PITCH_RAD), -math.sin(_USUAL_PITCH_RAD))
    ups = cameras[:, :3, :3] @ in_camera
    return _unit(ups.mean(axis=0) + 1e-6 * ups[0])


def _up(normals: Floats, as_held: Floats) -> Floats:
    if len(normals) < _MIN_NORMALS:
        return as_held
    # Up is a floor's normal, or the line where two walls meet, or lies somewhere along one wall.
    some = normals[:_CANDIDATES]
    along_a_wall = as_held - some * (some @ as_held)[:, None]
    candidates = _unit(np.vstack([_Z, some, np.cross(some, some[::-1]), along_a_wall]))
    cosines = abs(candidates @ normals.T)
    support = ((cosines > math.cos(0.15)) | (cosines < math.sin(0.15))).mean(axis=1)
    nearness = abs(candidates @ as_held)
    up: Floats = candidates[(support * (1 + nearness) * nearness).argmax()]
    if support[0] > 0.95 * support.max() and as_held[2] > 0.5:
        up = _Z  # A camera aimed steeply down cannot tell floor from wall, but the world may know.

    for slack_rad in (0.25, 0.2, 0.15, 0.1, 0.1, 0.1):
        cosines = abs(normals @ up)
        flat, walls = normals[cosines > math.cos(slack_rad)], normals[cosines < math.sin(slack_rad)]
        # The least-squares fit. The camera has a small say, which matters before a lone wall.
        pull = flat.T @ flat - walls.T @ walls + 0.002 * len(normals) * np.outer(as_held, as_held)
        up = np.linalg.eigh(pull).eigenvectors[:, -1]
    return up if up @ as_held > 0 else -up


def _along_walls(normals: Floats, up: Floats) -> Floats:
    """The level direction along the walls that is nearest the world's x, or y if x points up."""
    reference = np.eye(3)[int(abs(up[0]) > 0.9)]
    first = _unit(reference - up * (reference @ up))
    second = np.cross(up, first)
    walls = normals[abs(normals @ up) < math.sin(0.2)]
    if len(walls) < _MIN_NORMALS:
        return first
    # Four times the angle is the same for all four walls of a room.
    turns = np.exp(4j * np.arctan2(walls @ second, walls @ first))
    typical = turns.mean()
    for _ in range(5):
        typical = turns @ np.exp(4 * np.cos(np.angle(turns) - np.angle(typical)))
    yaw = float(np.angle(typical)) / 4
    return first if abs(yaw) < _ALIGNED_RAD else math.cos(yaw) * first + math.sin(yaw) * second


def _floor_m(heights_m: Floats, upness: Floats, camera_m: float, is_aligned: bool) -> float:
    """The lowest surface that faces up, unless things reach below it: then it is a table."""
    if len(heights_m) < _MIN_NORMALS:
        return 0.0 if is_aligned else camera_m - _DESK_M
    bottom_m = float(np.quantile(heights_m, 0.005))
    lowest = heights_m[(upness > 0.95) & (heights_m < bottom_m + 3 * _LEVEL_M)]
    is_seen = len(lowest) > 0.003 * len(heights_m)
    floor_m = float(np.median(lowest)) if is_seen else min(bottom_m - _LEVEL_M, camera_m)
    if is_aligned:
        # Motion capture and odometry put z = 0 on the floor, even where the camera never sees it.
        may_be_higher = not is_seen or camera_m - floor_m < _OVER_A_DESK_M
        if -_LEVEL_M < floor_m < (_DESK_M if may_be_higher else _LEVEL_M):
            return 0.0
    return floor_m


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return units
