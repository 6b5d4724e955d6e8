"""Which frames are worth inference."""

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, Mask
from covey.core.camera import Frame
from covey.core.geometry import Box, transform
from covey.perception.cameras import Cameras, sample_cells

# The share of a frame that must be detailed and new. It sets how many keyframes a flat takes.
MIN_NOVELTY = 0.010

_NEAR_ENOUGH_M = 1.6  # a nearer view shows no more, and cuts things off
_PLAIN_CONTRAST, _DETAILED_CONTRAST = 10.0, 30.0  # in 8-bit levels across a cell
_FLAT_DETAIL = 0.25  # a pattern on a wall is more often tiles than a picture
_LEAST_BEND_PER_M = 0.015  # ten times a Kinect's noise in inverse depth
_FLOOR_SLACK_M = 0.06
_HIGHEST_THING_M = 2.2

_MARKEDLY_BETTER = 1.35
_POOREST_USEFUL_VIEW = 0.05

_FAR_M = 2.5
_MIN_FAR_SHARE = 0.2
_SAME_PLACE_M = 2.0
_SAME_WAY_COSINE = 0.7


def novelty(frame: Frame, earlier: Cameras, range_m: float, floor_z: float | None) -> float:
    """The share of the frame that shows detail from nearer than any earlier view did."""
    points, depth_m, detail = _details(frame, range_m, floor_z)
    in_reach = np.linalg.norm(earlier.positions - frame.world_from_camera[:3, 3], axis=1)
    before_m = earlier.only(in_reach < 2 * range_m).seen_at_m(points).min(axis=0, initial=np.inf)
    nearer = 1 - np.maximum(depth_m, _NEAR_ENOUGH_M) / np.maximum(before_m, _NEAR_ENOUGH_M)
    # A surface at arm's length fills the frame without being much of the room.
    extent = np.minimum(depth_m / _NEAR_ENOUGH_M, 1.0) ** 2
    return float((detail * extent * nearer.clip(min=0)).sum())


def shows_better(camera: Cameras, earlier: Cameras, box: Box) -> bool:
    """Whether one camera shows the box markedly better than all of the earlier ones."""
    now, before = (
        cameras.showing(box.low[None], box.high[None]).quality.max(initial=0)
        for cameras in (camera, earlier)
    )
    return bool(now > _MARKEDLY_BETTER * before + _POOREST_USEFUL_VIEW)


def is_new_vista(camera: Cameras, scored: Cameras) -> bool:
    """Whether one camera looks far, and in a way that no scored view does."""
    if (camera.depths_m[0].max(axis=0) > _FAR_M).mean() < _MIN_FAR_SHARE:
        return False
    same_place = np.linalg.norm(scored.positions - camera.positions, axis=1) < _SAME_PLACE_M
    same_way = scored.rotations[:, :, 2] @ camera.rotations[0, :, 2] > _SAME_WAY_COSINE
    return not (same_place & same_way).any()


def _details(frame: Frame, range_m: float, floor_z: float | None) -> tuple[Floats, Floats, Floats]:
    """The place, depth and share of the frame of each cell that is not bare wall or floor."""
    rows, columns = np.broadcast_arrays(*sample_cells(frame))
    contrast = np.ptp(frame.rgb[rows, columns], axis=2).max(axis=-1)
    detail = np.interp(contrast, (_PLAIN_CONTRAST, _DETAILED_CONTRAST), (0, 1)) / contrast.size

    depths_m = frame.depth_m[rows, columns]
    depths_m = np.where(depths_m > 0, depths_m, np.inf)
    detail *= np.where(_has_relief(depths_m), 1.0, _FLAT_DETAIL)
    usable = (detail > 0) & (depths_m.min(axis=-1) < range_m)
    nearest = (*np.nonzero(usable), depths_m[usable].argmin(axis=-1))
    lens, depth_m = frame.intrinsics, depths_m[nearest]
    right, down = (columns[nearest] - lens.cx) / lens.fx, (rows[nearest] - lens.cy) / lens.fy
    local = np.stack([right * depth_m, down * depth_m, depth_m], axis=-1)
    points, detail = transform(frame.world_from_camera, local), detail[usable]
    if floor_z is None:
        return points, depth_m, detail
    height_m = points[:, 2] - floor_z
    off_floor = (height_m > _FLOOR_SLACK_M) & (height_m < _HIGHEST_THING_M)
    return points[off_floor], depth_m[off_floor], detail[off_floor]


def _has_relief(depths_m: Floats) -> Mask:
    """Inverse depth is linear across the image of a plane, so it bends only where planes end."""
    inverse = np.median(1 / depths_m, axis=-1)
    bends = (abs(ndimage.correlate1d(inverse, [1, -2, 1], axis)) for axis in (0, 1))
    relief: Mask = np.maximum(*bends) > _LEAST_BEND_PER_M
    relief[[0, -1]] = relief[:, [0, -1]] = False  # the rim has no neighbour to compare with
    return relief
