"""Furniture that is mapped, but that no keyframe shows closely enough to rule out a goal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell, FloorGrid
from covey.perception.cameras import Cameras

_RANGE_IN_SIZES = 7.0  # the models know a thing from up to this many times its size away
_NEAREST_M = 1.3
_FARTHEST_M = 3.5
_CENTRAL_SHARE = 0.7  # of the image's width, outside which a thing is likely to be cut off
_BEST_HIT = 0.7  # the chance that one near view is enough
_BAND_M = 10.0  # a building is taken in bands, each with only the views that are near it
_NO_USE_M = 8.0  # from here a view adds nothing, even of a large thing at the side of the image
_STRIDE_CELLS = 4
_LOWEST_TOP_M = 0.25
_ABOVE_TOP_M = 0.1
_SPOT_M = 1.2
_FLOOR_PER_TOP = 1.8  # goals are furniture or lie on it, so its area counts this many times
_LEAST_M2 = 0.3


class Spots(NamedTuple):
    points: Floats  # (n, 3)
    areas_m2: Floats  # of unseen floor that would be as likely to hold a goal


def recognition_range_m(size_m: float) -> float:
    """From how far a thing of this size is recognised."""
    return min(max(_RANGE_IN_SIZES * size_m, _NEAREST_M), _FARTHEST_M)


def unsearched_spots(
    floor: FloorGrid,
    at_eye_level: Ints,
    keyframes: Cameras,
    ranges_m: Sequence[float],
    shares: Sequence[float],
) -> Spots:
    """Each goal has the range from which it is recognised, and its share of the team's doubt."""
    tops = _tops(floor.tops, at_eye_level)
    places = floor.centres(tops)
    heights_m = floor.ground_under(places) + floor.tops[tuple(tops.T)] * VOXEL_M + _ABOVE_TOP_M
    points = np.column_stack([places, heights_m])
    distinct_m, which = np.unique(ranges_m, return_inverse=True)
    missed = _chances_of_a_miss(points, keyframes, distinct_m) @ np.bincount(which, shares)
    points, missed = points[missed > 0], missed[missed > 0]

    squares = np.floor(points[:, :2] / _SPOT_M).astype(np.int64) @ (2**32, 1)
    _, spot_of = np.unique(squares, return_inverse=True)
    totals = np.bincount(spot_of, missed)
    middles = (
        np.array([np.bincount(spot_of, missed * axis) for axis in points.T]).T / totals[:, None]
    )
    areas_m2 = totals * (_STRIDE_CELLS * VOXEL_M) ** 2 * _FLOOR_PER_TOP
    return Spots(middles[areas_m2 >= _LEAST_M2], areas_m2[areas_m2 >= _LEAST_M2])


@compiled
def _tops(heights: Ints, at_eye_level: Ints) -> Ints:
    """One cell from each square that has any, since only its edge may have been seen from afar."""
    width, height = heights.shape
    across = height // _STRIDE_CELLS + 1
    tops, count = np.empty(((width // _STRIDE_CELLS + 1) * across, 2), np.int64), 0
    firsts = np.empty((across, 2), np.int64)
    for start in range(0, width, _STRIDE_CELLS):
        firsts[:] = -1
        for x in range(start, min(start + _STRIDE_CELLS, width)):
            for y in range(height):
                is_top = (
                    heights[x, y] * VOXEL_M >= _LOWEST_TOP_M
                    and at_eye_level[x, y] != Cell.BLOCKED.value
                )
                if is_top and firsts[y // _STRIDE_CELLS, 0] < 0:
                    firsts[y // _STRIDE_CELLS, 0], firsts[y // _STRIDE_CELLS, 1] = x, y
        for square in range(across):
            tops[count, 0], tops[count, 1] = firsts[square, 0], firsts[square, 1]
            count += firsts[square, 0] >= 0
    return tops[:count]


def _chances_of_a_miss(points: Floats, keyframes: Cameras, ranges_m: Floats) -> Floats:
    """Of shape (points, ranges). Only the two nearest views count, since more are much alike."""
    nearest_m, bands = np.empty((2, len(points))), np.floor(points[:, 1] / _BAND_M)
    for band in np.unique(bands):
        off_m = np.abs(keyframes.positions[:, 1] - (band + 0.5) * _BAND_M) - _BAND_M / 2
        within, among = bands == band, off_m < _NO_USE_M
        nearest_m[:, within] = keyframes.two_nearest_seen_m(points[within], _CENTRAL_SHARE, among)
    hits = _BEST_HIT * (1.5 - nearest_m[..., None] / ranges_m).clip(0, 1)
    return np.asarray((1 - hits).prod(axis=0) - (1 - _BEST_HIT) ** 2)
