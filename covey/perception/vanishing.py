"""Whether a thing is still in its place, going by depth.

An instance keeps a few points of its surface. A frame that sees past them shows that it has gone,
and one that is blocked short of them, or has no reading there, shows nothing. The detector, which
overlooks much, can only speak for a thing: it has the last word on one that seems to have gone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Ints, Mask
from covey.core.camera import Frame
from covey.perception.association import Extents, best_match, overlaps
from covey.perception.instances import Sighting
from covey.perception.things import Things

_NEAR_M, _FARTHEST_M = 1.5, 3.5
_LEAST_WIDTH_PX = 7  # or its thin parts fall between the pixels
_SLACK_M, _SLACK_PER_M = 0.03, 0.01  # for noise in the depth and in the pose
_LEAST_POINTS = 4
_LEAST_PASSED = 0.5  # of the points in view
_PASSED_FOR_EACH_THERE = 3
_LEAST_READINGS = 0.7  # of the pixels around a point
_DRIFT_M = 0.1
_SAME_PLACE_IOU = 0.3


class Presence(NamedTuple):
    """Rows of the things that a frame shows to be in place, and of those that it sees past."""

    there: Ints
    passed: Ints


def presence(things: Things, frame: Frame, range_m: float) -> Presence:
    (rows, points), lens, pose = things.surfaces, frame.intrinsics, frame.world_from_camera
    local = (points - pose[:3, 3]) @ pose[:3, :3]
    depth_m = np.maximum(local[:, 2], 1e-3)
    pixels = np.rint(local[:, 1::-1] / depth_m[:, None] * (lens.fy, lens.fx) + (lens.cy, lens.cx))
    widths_m = np.median(things.extents.high - things.extents.low, axis=1)
    within_m = (lens.fx * widths_m / _LEAST_WIDTH_PX).clip(_NEAR_M, min(range_m, _FARTHEST_M))
    shown = (local[:, 2] > 0) & (depth_m < within_m[rows])
    shown &= ((pixels >= 0) & (pixels < frame.depth_m.shape)).all(axis=1)
    rows, depth_m, pixels = rows[shown], depth_m[shown], pixels[shown].astype(int)
    slack_m = _SLACK_M + _SLACK_PER_M * depth_m
    beyond_m = frame.depth_m[tuple(pixels.T)] - depth_m

    def count(which: Mask) -> Ints:
        return np.bincount(rows[which], minlength=len(things))

    there, in_view = count(abs(beyond_m) <= slack_m), count(np.ones(len(rows), bool))
    needed = np.maximum(_LEAST_PASSED * in_view, _PASSED_FOR_EACH_THERE * there)
    needed = needed.clip(min=_LEAST_POINTS)
    passed = beyond_m > slack_m
    is_there = there >= np.maximum(count(passed), _LEAST_POINTS)
    passed &= (count(passed) >= needed)[rows]  # few are left for the dearer test
    for n in np.flatnonzero(passed):
        reach_px = round(lens.fx * slack_m[n] / depth_m[n])
        passed[n] = _is_clear(frame, pixels[n], reach_px, depth_m[n] + slack_m[n])
    return Presence(np.flatnonzero(is_there), np.flatnonzero(count(passed) >= needed))


def is_sighted(things: Things, row: int, sightings: Sequence[Sighting]) -> bool:
    """Whether the detector has the thing after all, perhaps a little off, as after some drift."""
    low, high, embeddings = things.extents.rows(np.array([row]))
    around, label = Extents(low - _DRIFT_M, high + _DRIFT_M, embeddings), things.leader(row).label
    for each in sightings:
        corners, detection = (each.low - _DRIFT_M, each.high + _DRIFT_M), each.detection
        if best_match(*corners, detection.embedding.astype(np.float32), around) is not None:
            return True
        if detection.label == label and overlaps(*corners, around)[1][0] > _SAME_PLACE_IOU:
            return True
    return False


def _is_clear(frame: Frame, pixel: Ints, reach_px: int, up_to_m: float) -> bool:
    """Whether all around a pixel is farther off, so that no small error in the pose explains it."""
    (top, left), (bottom, right) = (pixel - reach_px).clip(min=0), pixel + reach_px + 1
    readings_m = frame.depth_m[top:bottom, left:right]
    is_read = readings_m > 0
    return bool(is_read.mean() >= _LEAST_READINGS and readings_m[is_read].min() > up_to_m)
