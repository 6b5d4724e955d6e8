"""Where in the map a box on the panorama is.

One ray would be fooled by a nearer thing that it clips, or by a gap in the thing itself. So many
are cast, through the box and round it, and are grouped by range into layers. A detector's box fits
its thing: that layer spans the box, and does not go on outside it as a wall or a nearer table does.
The rays that leave the map are a layer too.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box, Point2
from covey.language.programs.images.panorama import PX_PER_RAD, Panorama
from covey.language.programs.images.patches import Choice
from covey.mapping.casting import cast
from covey.mapping.voxel_map import VoxelMap

RANGE_M = 30.0

_RAYS, _MARGIN = 30, 5  # each way, and how many of those are outside the box on each side
_INSIDE = np.pad(np.ones((_RAYS - 2 * _MARGIN,) * 2, bool), _MARGIN)
_LAYERS_M = 0.25, 0.7  # how deep they are
_FLOOR_M = 0.08
_ALL_FLOOR = 0.8  # of the box, as for a rug
_GOES_ON = 0.2  # what is left of a layer's merit if it is as common outside the box as inside
_SIZE_SPREAD, _ODD_SIZE = 0.5, 0.1  # in the log of the size, and the least merit for any size
_LEAST_SIDE_M, _INWARD_M = 0.2, 0.05


class Edge(NamedTuple):
    """The thing is beyond what is known, which ends here on the way to it."""

    point: Point2
    range_m: float


def place(
    panorama: Panorama, choice: Choice, voxels: VoxelMap, ground_m: float, trusted_m: float
) -> Box | Edge:
    """The frame's own depth counts too, up to `trusted_m`, since the map leaves people out."""
    rect, view = choice.rect, panorama.view_of(choice.rect)
    eye = panorama.frames[view].world_from_camera[:3, 3].astype(float)
    rays = panorama.rays(*rect.grid(_RAYS, _RAYS / (_RAYS - 2 * _MARGIN)))
    cast_m, sensed_m = cast(voxels, eye, rays, RANGE_M, ground_m), panorama.ranges_m(view, rays)
    ranges_m = np.where(cast_m < 0, np.inf, cast_m)
    ranges_m = np.where(sensed_m <= trusted_m, np.minimum(ranges_m, sensed_m), ranges_m)
    is_beyond = np.isinf(ranges_m)
    points = eye + rays * np.where(is_beyond, 0, ranges_m + _INWARD_M)[..., None]
    is_floor = ~is_beyond & (points[..., 2] < ground_m + _FLOOR_M)
    if is_floor[_INSIDE].mean() >= _ALL_FLOOR:
        return _box_round(points[is_floor & _INSIDE])

    expected_m = choice.size_m and math.sqrt(math.prod(choice.size_m) / rect.area) * PX_PER_RAD
    standing = ~is_beyond & ~is_floor
    layers = [
        (standing & (ranges_m >= front_m) & (ranges_m < front_m + depth_m), front_m)
        for front_m in np.unique(np.floor(ranges_m[standing & _INSIDE] * 20) / 20).tolist()
        for depth_m in _LAYERS_M
    ]
    edge_m = RANGE_M
    if (is_beyond & _INSIDE).any():
        edge_m = float(np.median(np.abs(cast_m[is_beyond & _INSIDE]).clip(max=RANGE_M)))
        layers.append((is_beyond, max(edge_m, expected_m or 0)))

    def merit(layer: tuple[Mask, float]) -> float:
        members, range_m = layer
        return _fit(members, standing & (ranges_m < range_m)) * _size_fit(range_m, expected_m)

    best, _ = max(layers, key=merit)
    if best is not is_beyond:
        return _box_round(points[best & _INSIDE])
    x, y, _ = (eye + edge_m * panorama.rays(*np.array(rect.centre))).tolist()
    return Edge((x, y), edge_m)


def _fit(members: Mask, nearer: Mask) -> float:
    """What something nearer hides may be the thing too, so it counts half towards spanning."""
    inside, outside = float(members[_INSIDE].mean()), float(members[~_INSIDE].mean())
    if not inside:
        return 0.0
    span = (_span(members) + _span(members | nearer)) / 2
    return math.sqrt(inside) * span**2 * (1 - (1 - _GOES_ON) * min(outside / inside, 1))


def _span(members: Mask) -> float:
    rows, columns = np.nonzero(members & _INSIDE)
    return float((np.ptp(rows) + 1) * (np.ptp(columns) + 1) / _INSIDE.sum())


def _size_fit(range_m: float, expected_m: float | None) -> float:
    if not expected_m:
        return 1.0
    misfit = math.log(max(range_m, 0.05) / expected_m) / _SIZE_SPREAD
    return max(math.exp(-(misfit**2) / 2), _ODD_SIZE)


def _box_round(points: Floats) -> Box:
    low, high = np.percentile(points, (3, 97), axis=0)
    sides_m = (high - low).clip(_LEAST_SIDE_M, RANGE_M)
    return Box(tuple(((low + high) / 2).tolist()), tuple(sides_m.tolist()))
