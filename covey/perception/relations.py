"""How well two boxes fit "beside", "on", "above" and "under"."""

import numpy as np

from covey.core.arrays import Floats
from covey.perception.association import Extents, overlaps
from covey.perception.phrases import Relation

# Gaps at which a relation surely holds, and surely does not. They are generous, because a box
# covers only the sides that were seen.
_NEAR_M = 0.7, 1.6
_IN_LINE_M = 0.35, 1.0
_RESTING_M = 0.3, 0.8
_WRONG_WAY_UP = 0.2
_SAME_OBJECT_IOU = 0.5


def gaps_m(ours: Extents, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The level and the upright distance between boxes: (ours, others)."""
    x, y, z = (
        np.maximum(ours.low[:, axis, None] - high[:, axis], low[:, axis] - ours.high[:, axis, None])
        for axis in range(3)
    )
    return np.hypot(np.maximum(x, 0), np.maximum(y, 0)), np.maximum(z, 0)


def fit(relation: Relation, subjects: Extents, anchors: Extents) -> Floats:
    """From 0 to 1: (subjects, anchors). Nothing is its own neighbour."""
    level_m, upright_m = gaps_m(subjects, anchors.low, anchors.high)
    if relation == "near":
        fits = np.interp(np.hypot(level_m, upright_m), _NEAR_M, (1, 0))
    else:
        is_higher = (subjects.low + subjects.high)[:, 2:] > (anchors.low + anchors.high)[:, 2]
        fits = np.interp(level_m, _IN_LINE_M, (1, 0))
        fits *= np.where(is_higher != (relation == "under"), 1, _WRONG_WAY_UP)
        if relation == "on":
            fits *= np.interp(upright_m, _RESTING_M, (1, 0))
    _, of_union = overlaps(subjects.low[:, None], subjects.high[:, None], anchors)
    return np.asarray(fits * (of_union < _SAME_OBJECT_IOU))
