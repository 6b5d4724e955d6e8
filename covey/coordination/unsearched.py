"""Furniture that is mapped, but that no keyframe shows closely enough to spot a small goal on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell, FloorGrid
from covey.perception.cameras import Cameras

_RANGE_IN_SIZES = 7.0  # the models know a thing from up to this many times its size away
_NEAREST_M = 1.3
_STRIDE_CELLS = 3
_LOWEST_TOP_M = 0.25
_ABOVE_TOP_M = 0.1
_SPOT_M = 1.2
_FLOOR_PER_TOP = 5.0  # small things gather on furniture, so its area counts this many times
_LEAST_M2 = 0.3


class Spots(NamedTuple):
    points: Floats  # (n, 3)
    areas_m2: Floats  # of unseen floor that would be as likely to hold a goal


def recognition_range_m(size_m: float | None, range_m: float) -> float:
    """From how far a thing of this size is recognised."""
    return min(max(_RANGE_IN_SIZES * (size_m or 0.0), _NEAREST_M), range_m)


def unsearched_spots(
    floor: FloorGrid,
    at_eye_level: Ints,
    keyframes: Cameras,
    ranges_m: Sequence[float],
    shares: Sequence[float],
) -> Spots:
    """Each goal has the range from which it is recognised, and its share of the team's doubt."""
    lattice = np.s_[::_STRIDE_CELLS, ::_STRIDE_CELLS]
    tops_m = floor.top_m[lattice]
    is_top = (tops_m >= _LOWEST_TOP_M) & (at_eye_level[lattice] != Cell.BLOCKED.value)
    points = np.column_stack(
        [floor.centres(np.argwhere(is_top) * _STRIDE_CELLS), tops_m[is_top] + _ABOVE_TOP_M]
    )
    seen_at_m = keyframes.nearest_seen_m(points)
    missed = (seen_at_m[:, None] / ranges_m - 1).clip(0, 1) @ np.array(shares)
    points, missed = points[missed > 0], missed[missed > 0]

    squares = np.floor(points[:, :2] / _SPOT_M) @ (1, 1j)
    _, spot_of = np.unique(squares, return_inverse=True)
    totals = np.bincount(spot_of, missed)
    middles = (
        np.array([np.bincount(spot_of, missed * axis) for axis in points.T]).T / totals[:, None]
    )
    areas_m2 = totals * (_STRIDE_CELLS * VOXEL_M) ** 2 * _FLOOR_PER_TOP
    return Spots(middles[areas_m2 >= _LEAST_M2], areas_m2[areas_m2 >= _LEAST_M2])
