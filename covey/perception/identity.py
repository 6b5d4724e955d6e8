"""Whether two boxes, drawn at different times or by different robots, are of one object.

As views gather, an object's box shifts and grows, and its parts come and go as things of their own.
So a box is followed to the thing that now fits it best, and looks tell a part from a neighbour.
"""

import math

import numpy as np

from covey.core.geometry import Box
from covey.perception.association import Extents, best_fit, overlaps
from covey.perception.things import Things

_MOSTLY = 0.5  # of the smaller box
_LEAST_FIT_IOU = 0.15
_SAME_PLACE_IOU = 0.35
_ALIKE_COSINE = 0.7
_FACE, _NUDGE = 0.25, 0.35  # of a thing's width: how deep a face is, and how far it may stand out


def is_one_object(things: Things, one: Box, other: Box) -> bool:
    of_smaller, of_union = _overlaps(one, other)
    if of_union > _SAME_PLACE_IOU:
        return True
    row, other_row = row_at(things, one), row_at(things, other)
    if row is None or other_row is None:
        return of_smaller > _MOSTLY
    if row == other_row:
        return True
    if max(of_smaller, _share_in_reach(things.box(row), things.box(other_row))) <= _MOSTLY:
        return False
    is_alike = things.cosines(np.array([row]), np.array([other_row]))[0] > _ALIKE_COSINE
    return bool(is_alike or things.leader(row).label == things.leader(other_row).label)


def row_at(things: Things, box: Box) -> int | None:
    row, of_union = best_fit(box.low, box.high, things.extents)
    return row if of_union > _LEAST_FIT_IOU else None


def _share_in_reach(one: Box, other: Box) -> float:
    """Of the smaller. A thing that was nudged toward the camera shows a face outside its box."""
    smaller, larger = sorted((one, other), key=lambda box: math.prod(box.size))
    x, y, z = larger.size
    is_face = min(smaller.size[:2]) < _FACE * min(x, y)
    margin_m = 2 * _NUDGE * min(x, y) * is_face
    return _overlaps(smaller, Box(larger.center, (x + margin_m, y + margin_m, z)))[0]


def _overlaps(one: Box, other: Box) -> tuple[float, float]:
    of_smaller, of_union = overlaps(one.low, one.high, Extents(other.low, other.high, np.empty(0)))
    return float(of_smaller), float(of_union)
