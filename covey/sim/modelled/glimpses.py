"""How a frame shows each object, worked out from the truth behind its pixels."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Ints
from covey.core.camera import Intrinsics
from covey.core.geometry import Box

SIDES = 8
REAL_PX = 640, 480  # sizes are in the real camera's pixels, whatever the stand-in's has

_LEAST_AREA_PX = 48
_AMPLE_SIZE_PX = 120
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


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
        left, top, right, bottom = (round(edge) for edge in box * ((width, height) * 2))
        left, top = min(left, width - 1), min(top, height - 1)
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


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
    return _conditions(size_px(box), 1.0, bool(box.min() < 0.01 or box.max() > 0.99), 0.0)


def size_px(box: Floats) -> float:
    """The root of a box's area."""
    return max(math.sqrt(((box[2:] - box[:2]) * REAL_PX).prod()), 1.0)


def overlaps(box: Floats, others: Floats) -> Floats:
    """Intersection over union."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = sides.clip(min=0).prod(axis=1)
    areas = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1)
    return np.asarray(shared / np.maximum(areas - shared, 1e-12))


def object_share(box: Floats, shot: Shot) -> float:
    """How much of a box is on objects rather than on the building."""
    return float((shot.object_index[shot.window(box)] >= 0).mean())


def glimpses(shot: Shot, objects: Sequence[Placed]) -> list[Glimpse]:
    height, width = shot.object_index.shape
    zoom = REAL_PX[0] / width
    eye, found = shot.world_from_camera[:3, 3], []
    for index, window in enumerate(ndimage.find_objects(shot.object_index + 1)):
        if window is None:
            continue
        own, depth_m = shot.object_index[window] == index, shot.depth_m[window]
        if (pixels := np.count_nonzero(own)) * zoom**2 < _LEAST_AREA_PX:
            continue
        thing, (rows, columns) = objects[index], window
        in_front = np.count_nonzero(~own & (depth_m < depth_m[own].sum() / pixels))
        box = np.array([columns.start, rows.start, columns.stop, rows.stop]) / ((width, height) * 2)
        away = eye - thing.box.center
        found.append(
            Glimpse(
                index,
                box,
                size_px=math.sqrt(own.size) * zoom,
                shown=min((own.size - in_front) / _whole_area_px(thing.box, shot), 1.0),
                cut_off=bool(box.min() == 0 or box.max() == 1),
                bearing_rad=math.atan2(away[1], away[0]) - thing.yaw,
            )
        )
    return found


def _whole_area_px(box: Box, shot: Shot) -> float:
    """Of the rectangle that the box would take up on an image with no edges."""
    rotation, eye = shot.world_from_camera[:3, :3], shot.world_from_camera[:3, 3]
    local = (_CORNERS * box.size + (box.center - eye)) @ rotation
    slopes = local[:, :2] / np.maximum(local[:, 2:], 0.2)
    across, down = slopes.max(axis=0) - slopes.min(axis=0)
    return max(float(across * shot.lens.fx * down * shot.lens.fy), 1.0)


def _conditions(size_px: float, shown: float, cut_off: bool, bearing_rad: float) -> Floats:
    """What the fitted rates are linear in. All but the first are 0 for an ideal view."""
    octaves = math.log2(size_px / _AMPLE_SIZE_PX)
    small, hidden = max(-octaves, 0), 1 - shown
    behind = (1 - math.cos(bearing_rad)) / 2
    return np.array([1, small, small**2, max(octaves, 0), hidden, hidden**2, cut_off, behind])


def frame_of(thing: Placed) -> Floats:
    """Takes offsets from a thing's centre, as shares of its depth, width and height, to metres."""
    cos, sin = math.cos(thing.yaw), math.sin(thing.yaw)
    axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return np.asarray(axes * np.maximum(thing.box.size @ abs(axes), 0.01))
