"""How a frame shows each object, worked out from the truth behind its pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.camera import Intrinsics
from covey.core.geometry import Box
from covey.sim.modelled.projecting import slopes_spanned

SIDES = 8
REAL_PX = 640, 480  # sizes are in the real camera's pixels, whatever the stand-in's has

_LEAST_AREA_PX = 48
_AMPLE_SIZE_PX = 120


class Named(Protocol):
    """What the stand-in may know of a thing in a photo."""

    @property
    def category(self) -> str: ...
    @property
    def look(self) -> str: ...
    @property
    def model_id(self) -> str: ...


class Placed(Named, Protocol):
    """And of a thing in the scene."""

    @property
    def box(self) -> Box: ...
    @property
    def yaw(self) -> float: ...


class Shot(NamedTuple):
    """The truth behind a frame."""

    lens: Intrinsics
    world_from_camera: Floats
    depth_m: Floats
    object_index: Ints  # or -1
    people: Sequence[Placed] = ()  # numbered after the scene's objects
    furniture: Sequence[Placed] = ()  # the scene's objects as they now stand, if any may be moved

    def window(self, box: Floats) -> tuple[slice, slice]:
        """The rows and columns of a box, and at least one of each."""
        height, width = self.object_index.shape
        left, top, right, bottom = box.tolist()
        column, row = min(round(left * width), width - 1), min(round(top * height), height - 1)
        rows = slice(row, max(round(bottom * height), row + 1))
        return rows, slice(column, max(round(right * width), column + 1))


class Glimpse(NamedTuple):
    """One object on one frame."""

    object_index: int
    box: Floats  # around what shows: left, top, right, bottom, as shares of the image
    size_px: float
    shown: float  # the share of the object's own box that is in frame and not hidden
    cut_off: bool
    bearing_rad: float  # of the camera from the object, 0 being straight ahead of it

    @property
    def conditions(self) -> Floats:
        return _conditions(self.size_px, self.shown, self.cut_off, self.bearing_rad)

    @property
    def side(self) -> int:
        return round(self.bearing_rad / math.tau * SIDES) % SIDES


def conditions_of(box: Floats) -> Floats:
    """For a box that is around no object in particular."""
    edges = box.tolist()
    return _conditions(size_px(box), 1.0, min(edges) < 0.01 or max(edges) > 0.99, 0.0)


def size_px(box: Floats) -> float:
    """The root of a box's area."""
    left, top, right, bottom = box.tolist()
    return max(math.sqrt((right - left) * REAL_PX[0] * ((bottom - top) * REAL_PX[1])), 1.0)


def overlaps(box: Floats, others: Floats) -> Floats:
    """Intersection over union."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = sides.clip(min=0).prod(axis=1)
    areas = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1)
    return np.asarray(shared / np.maximum(areas - shared, 1e-12))


def object_share(box: Floats, shot: Shot) -> float:
    """How much of a box is on objects rather than on the building."""
    owners = shot.object_index[shot.window(box)]
    return int(np.count_nonzero(owners >= 0)) / owners.size


def glimpses(shot: Shot, objects: Sequence[Placed]) -> list[Glimpse]:
    height, width = shot.object_index.shape
    zoom = REAL_PX[0] / width
    (eye_x, eye_y), found = shot.world_from_camera[:2, 3].tolist(), []
    for index, extent in enumerate(_extents(shot.object_index, len(objects)).tolist()):
        left, top, right, bottom, pixels = extent
        if pixels * zoom**2 < _LEAST_AREA_PX:
            continue
        thing, window = objects[index], np.s_[top:bottom, left:right]
        own, depth_m = shot.object_index[window] == index, shot.depth_m[window]
        mean_m = np.float64(depth_m[own].sum()) / pixels
        in_front = int(np.count_nonzero(~own & (depth_m < mean_m)))
        x, y = thing.box.xy
        found.append(
            Glimpse(
                index,
                np.array([left / width, top / height, right / width, bottom / height]),
                size_px=math.sqrt(own.size) * zoom,
                shown=min((own.size - in_front) / _whole_area_px(thing.box, shot), 1.0),
                cut_off=left == 0 or top == 0 or right == width or bottom == height,
                bearing_rad=math.atan2(eye_y - y, eye_x - x) - thing.yaw,
            )
        )
    return found


@compiled
def _extents(object_index: Ints, count: int) -> Ints:
    """For each object: the left, top, right and bottom of its pixels, and how many they are."""
    height, width = object_index.shape
    extents = np.zeros((count, 5), np.int64)
    for row in range(height):
        for column in range(width):
            n = object_index[row, column]
            if n < 0 or n >= count:
                continue
            if not extents[n, 4]:
                extents[n, 0], extents[n, 1] = column, row
            extents[n, 0] = min(extents[n, 0], column)
            extents[n, 2], extents[n, 3] = max(extents[n, 2], column + 1), row + 1
            extents[n, 4] += 1
    return extents


def _whole_area_px(box: Box, shot: Shot) -> float:
    """Of the rectangle that the box would take up on an image with no edges."""
    across, down = slopes_spanned(box.center, box.size, shot.world_from_camera)
    return max(across * shot.lens.fx * down * shot.lens.fy, 1.0)


def _conditions(size_px: float, shown: float, cut_off: bool, bearing_rad: float) -> Floats:
    """What the fitted rates are linear in. All but the first are 0 for an ideal view."""
    octaves = math.log2(size_px / _AMPLE_SIZE_PX)
    small, hidden = max(-octaves, 0), 1 - shown
    behind = (1 - math.cos(bearing_rad)) / 2
    return np.array([1, small, small**2, max(octaves, 0), hidden, hidden**2, cut_off, behind])


def frame_of(thing: Placed) -> Floats:
    """Takes offsets from a thing's centre, as shares of its depth, width and height, to metres."""
    cos, sin = math.cos(thing.yaw), math.sin(thing.yaw)
    x, y, z = thing.box.size
    along, across = x * abs(cos) + y * abs(sin), x * abs(sin) + y * abs(cos)
    depth, width, height = max(along, 0.01), max(across, 0.01), max(z, 0.01)
    return np.array([[cos * depth, -sin * width, 0], [sin * depth, cos * width, 0], [0, 0, height]])
