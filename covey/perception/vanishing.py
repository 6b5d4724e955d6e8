"""Whether a thing is still in its place, going by depth.

An instance keeps a few points of its surface. A frame that sees past them shows that it has gone,
and one that is blocked short of them, or has no reading there, shows nothing. The detector, which
overlooks much, can only speak for a thing: it has the last word on one that seems to have gone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled, inlined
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
    lens, (low, high, _) = frame.intrinsics, things.extents
    within_m = _legible_within_m(high - low, float(lens.fx), float(min(range_m, _FARTHEST_M)))
    in_view, there, passed, cleared = _count_points(
        *things.surfaces,
        within_m,
        np.ascontiguousarray(frame.depth_m),
        np.ascontiguousarray(frame.world_from_camera, float),
        (float(lens.fx), float(lens.fy), float(lens.cx), float(lens.cy)),
    )
    is_there = there >= np.maximum(passed, _LEAST_POINTS)
    needed = np.maximum(_LEAST_PASSED * in_view, _PASSED_FOR_EACH_THERE * there)
    is_passed = cleared >= np.maximum(needed, _LEAST_POINTS)
    return Presence(is_there.nonzero()[0], is_passed.nonzero()[0])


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


@compiled
def _legible_within_m(sides_m: Floats, focal_px: float, farthest_m: float) -> Floats:
    """From how far each box is wide enough on the image, going by its middle side."""
    within_m = np.empty(len(sides_m))
    for row in range(len(sides_m)):
        x, y, z = sides_m[row, 0], sides_m[row, 1], sides_m[row, 2]
        width_m = max(min(x, y), min(max(x, y), z))
        within_m[row] = min(max(focal_px * width_m / _LEAST_WIDTH_PX, _NEAR_M), farthest_m)
    return within_m


@compiled
def _count_points(
    rows: Ints,
    points: Floats,
    within_m: Floats,
    readings_m: Floats,
    pose: Floats,
    lens: tuple[float, float, float, float],
) -> Ints:
    """Each thing's points that are in view, there, seen past, and clearly so: (4, things)."""
    counts = np.zeros((4, len(within_m)), np.int64)
    in_view, there, passed, cleared = counts[0], counts[1], counts[2], counts[3]
    (fx, fy, cx, cy), (height, width) = lens, readings_m.shape
    for member, row in enumerate(rows):
        for n in range(points.shape[1]):
            x = points[member, n, 0] - pose[0, 3]
            y = points[member, n, 1] - pose[1, 3]
            z = points[member, n, 2] - pose[2, 3]
            ahead_m = x * pose[0, 2] + y * pose[1, 2] + z * pose[2, 2]
            depth_m = max(ahead_m, 1e-3)
            if not (ahead_m > 0 and depth_m < within_m[row]):
                continue
            across = np.rint((x * pose[0, 0] + y * pose[1, 0] + z * pose[2, 0]) / depth_m * fx + cx)
            down = np.rint((x * pose[0, 1] + y * pose[1, 1] + z * pose[2, 1]) / depth_m * fy + cy)
            if not (0 <= across < width and 0 <= down < height):
                continue
            slack_m = _SLACK_M + _SLACK_PER_M * depth_m
            beyond_m = readings_m[int(down), int(across)] - depth_m
            in_view[row] += 1
            there[row] += abs(beyond_m) <= slack_m
            if beyond_m > slack_m:
                passed[row] += 1
                pixel, reach_px = (int(down), int(across)), round(fx * slack_m / depth_m)
                cleared[row] += _is_clear(readings_m, pixel, reach_px, depth_m + slack_m)
    return counts


@inlined
def _is_clear(readings_m: Floats, pixel: tuple[int, int], reach_px: int, up_to_m: float) -> bool:
    """Whether all around a pixel is farther off, so that no small error in the pose explains it."""
    (down, across), (height, width) = pixel, readings_m.shape
    pixels = read = 0
    for row in range(max(down - reach_px, 0), min(down + reach_px + 1, height)):
        for column in range(max(across - reach_px, 0), min(across + reach_px + 1, width)):
            if 0 < readings_m[row, column] <= up_to_m:
                return False
            pixels += 1
            read += readings_m[row, column] > 0
    return read / pixels >= _LEAST_READINGS
