"""Between places in the scene and the image, in loops: a frame has many, and each is tiny."""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.camera import Intrinsics
from covey.core.geometry import Point3

_WHOLE_IMAGE = np.array([0.0, 0.0, 1.0, 1.0])
_NEAREST_SPOT_M = 0.15
_NEAREST_CORNER_M = 0.2
_WALL_STRIDE_PX = 8
_WALL_HEIGHTS_M = 0.1, 2.2


class Spots(NamedTuple):
    """Upright rectangles as an image shows them, in shares of it."""

    boxes: Floats  # cut to the image
    is_in_frame: Mask  # more than half of its width, and of its height
    is_near: Mask  # its centre is outside the window by less than a quarter of its own sides


def spots_of(
    places: Floats,
    sizes_m: Floats,
    lens: Intrinsics,
    world_from_camera: Floats,
    window: Floats = _WHOLE_IMAGE,
) -> Spots:
    focal = lens.fx / lens.width, lens.fy / lens.height
    return Spots(*_spots(places, sizes_m, focal, world_from_camera, window))


@compiled
def slopes_spanned(centre: Point3, size: Point3, world_from_camera: Floats) -> tuple[float, float]:
    """The width and height of the rectangle around a box, on an endless image at a depth of 1."""
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for corner in range(8):
        across, down, ahead = _from_camera(
            centre[0] + ((corner & 1) - 0.5) * size[0],
            centre[1] + ((corner >> 1 & 1) - 0.5) * size[1],
            centre[2] + ((corner >> 2) - 0.5) * size[2],
            world_from_camera,
        )
        ahead = max(ahead, _NEAREST_CORNER_M)
        left, right = min(left, across / ahead), max(right, across / ahead)
        top, bottom = min(top, down / ahead), max(bottom, down / ahead)
    return right - left, bottom - top


def walls_shown(
    depth_m: Floats, object_index: Ints, lens: Intrinsics, world_from_camera: Floats
) -> list[tuple[complex, float, float]]:
    """The square metres of the plan where wall shows, in order, and the middle of what shows."""
    pinhole = float(lens.fx), float(lens.fy), float(lens.cx), float(lens.cy)
    squares = _wall_sums(depth_m, object_index, pinhole, world_from_camera).tolist()
    return [(complex(i, j), x / count, y / count) for i, j, x, y, count in sorted(squares)]


@compiled
def _wall_sums(
    depth_m: Floats,
    object_index: Ints,
    pinhole: tuple[float, float, float, float],
    world_from_camera: Floats,
) -> Floats:
    """For each square: its corner, the sums of its points' x and y, and their count."""
    (fx, fy, cx, cy), (height, width), m = pinhole, depth_m.shape, world_from_camera
    squares = np.zeros(((height // _WALL_STRIDE_PX + 1) * (width // _WALL_STRIDE_PX + 1), 5))
    used = 0
    for row in range(0, height, _WALL_STRIDE_PX):
        for column in range(0, width, _WALL_STRIDE_PX):
            ahead = depth_m[row, column]
            if object_index[row, column] >= 0 or not math.isfinite(ahead):
                continue
            across, down = (column - cx) / fx * ahead, (row - cy) / fy * ahead
            x = m[0, 0] * across + m[0, 1] * down + m[0, 2] * ahead + m[0, 3]
            y = m[1, 0] * across + m[1, 1] * down + m[1, 2] * ahead + m[1, 3]
            z = m[2, 0] * across + m[2, 1] * down + m[2, 2] * ahead + m[2, 3]
            if not _WALL_HEIGHTS_M[0] < z < _WALL_HEIGHTS_M[1]:
                continue
            i, j, n = math.floor(x), math.floor(y), 0
            while n < used and (squares[n, 0] != i or squares[n, 1] != j):
                n += 1
            used = max(used, n + 1)
            squares[n, 0], squares[n, 1] = i, j
            squares[n, 2] += x
            squares[n, 3] += y
            squares[n, 4] += 1
    return squares[:used]


@compiled
def _spots(
    places: Floats,
    sizes_m: Floats,
    focal: tuple[float, float],
    world_from_camera: Floats,
    window: Floats,
) -> tuple[Floats, Mask, Mask]:
    boxes = np.empty((len(places), 4))
    is_in_frame, is_near = np.empty(len(places), np.bool_), np.empty(len(places), np.bool_)
    for n in range(len(places)):
        local = _from_camera(places[n, 0], places[n, 1], places[n, 2], world_from_camera)
        is_in_frame[n] = is_near[n] = True
        for axis in range(2):
            per_m = focal[axis] / max(local[2], _NEAREST_SPOT_M)
            centre, side = local[axis] * per_m + 0.5, sizes_m[n, axis] * per_m
            boxes[n, axis] = low = min(max(centre - side / 2, 0.0), 1.0)
            boxes[n, axis + 2] = high = min(max(centre + side / 2, 0.0), 1.0)
            is_in_frame[n] &= high - low > side / 2
            is_near[n] &= max(window[axis] - centre, centre - window[axis + 2], 0.0) < side / 4
    return boxes, is_in_frame, is_near


@compiled
def _from_camera(x: float, y: float, z: float, world_from_camera: Floats) -> Point3:
    m = world_from_camera
    x, y, z = x - m[0, 3], y - m[1, 3], z - m[2, 3]
    return (
        x * m[0, 0] + y * m[1, 0] + z * m[2, 0],
        x * m[0, 1] + y * m[1, 1] + z * m[2, 1],
        x * m[0, 2] + y * m[1, 2] + z * m[2, 2],
    )
