"""How well boxes fit "on", "next to", "left of" and the rest.

Each function gives a fit from 0 to 1, of shape (subjects, anchors). From `HOLDS` up the relation
holds, and a higher fit is a better example of it. From `WILL_DO` up it holds loosely.
"""

import numpy as np

from covey.core.arrays import Floats
from covey.language.grounding.boxes import Boxes, Layout

HOLDS = 0.5
WILL_DO = 0.15

_RAISED_M = 0.08  # from this much higher than another's foot, a thing is not on the same floor
_TALLEST_TABLE_M = 1.15
_RESTING_GAP_M = 0.08, 0.4  # surely resting on it, and surely not
_NEXT_TO_M = 0.45, 1.1  # the gap at which it stops holding, for small things and for furniture
_ASIDE_M = 0.3
_LOOSELY_ASIDE = 0.26  # so that it will do at any distance
_PAIRED_ANCHORS = 8  # only a subject's nearest anchors are tried in pairs


def on(subjects: Boxes, anchors: Boxes) -> Floats:
    """Resting on its top, or lower within its box, as on a shelf or a sofa, or fixed to a wall."""
    foot_m, top_m = subjects.low[:, 2:], anchors.high[:, 2]
    # What stands low in a table's box is under it, but in a taller box it is on the bottom shelf.
    rise_m = np.where(anchors.sizes[:, 2] > _TALLEST_TABLE_M, 0.02, _RAISED_M)
    is_raised = foot_m > anchors.low[:, 2] + np.minimum(rise_m, anchors.sizes[:, 2] - 0.05)
    is_raised &= subjects.centers[:, 2:] > np.minimum(
        anchors.centers[:, 2], anchors.low[:, 2] + 0.1
    )
    is_smaller = _areas_m2(subjects)[:, None] < _areas_m2(anchors)
    resting = 1 - _ramp(np.abs(foot_m - top_m), *_RESTING_GAP_M)
    upright = np.maximum(resting, 0.85 * ((foot_m < top_m) & is_smaller))
    fits = upright * _ramp(_footprint_shares(subjects, anchors), 0.15, 0.6)
    is_wall = (anchors.sizes[:, :2].min(axis=1) < 0.3) & (anchors.sizes[:, 2] > 1.9)
    if is_wall.any():
        is_fixed = is_wall & is_smaller & (gaps_m(subjects, anchors) < 0.1)
        fits = np.maximum(fits, 0.6 * is_fixed)
    return np.asarray(fits * is_raised)


def inside(subjects: Boxes, anchors: Boxes) -> Floats:
    """What stands in a vase or a sink sticks out of it, so being on it counts too."""
    heights_m = np.maximum(subjects.sizes[:, 2:], 1e-3)
    within = _ramp((_overlaps_m(subjects, anchors, 2) + 1e-3) / heights_m, 0.1, 0.9)
    within *= _ramp(_footprint_shares(subjects, anchors), 0.4, 0.9)
    within *= _areas_m2(subjects)[:, None] < _areas_m2(anchors)
    return np.asarray(np.maximum(within, 0.3 * on(subjects, anchors)))


def under(subjects: Boxes, anchors: Boxes) -> Floats:
    """Between its legs, or lower than something that stands or hangs over it."""
    is_lower = subjects.high[:, 2:] < anchors.high[:, 2] - 0.01
    is_raised = anchors.low[:, 2] > subjects.low[:, 2:] + _RAISED_M
    is_lower &= subjects.low[:, 2:] < anchors.low[:, 2] + 2 * _RAISED_M
    covered = _ramp(_footprint_shares(subjects, anchors), 0.2, 0.8)
    # A picture or a window is on the wall behind what stands under it.
    is_overhead = is_raised & (anchors.low[:, 2] > subjects.centers[:, 2:])
    in_line = 0.7 * (1 - _ramp(_level_gaps_m(subjects, anchors), 0.1, 0.6))
    in_line *= np.where(anchors.sizes[:, :2].min(axis=1) < 0.2, 1.0, 0.5) * is_overhead
    # A chair that is tucked under a desk is taller than the desk.
    is_tucked = ~is_raised & (subjects.low[:, 2:] < anchors.low[:, 2] + _RAISED_M) & (covered > 0)
    is_tucked &= (_areas_m2(subjects)[:, None] < _areas_m2(anchors)) & (anchors.sizes[:, 2] > 0.5)
    fits = np.maximum(covered, in_line) * (is_lower | is_overhead)
    return np.asarray(np.maximum(fits, 0.3 * is_tucked))


def above(subjects: Boxes, anchors: Boxes) -> Floats:
    """What hangs over it is a better example than what rests on it."""
    return np.asarray(under(anchors, subjects).T * (1 - 0.3 * on(subjects, anchors)))


def near(subjects: Boxes, anchors: Boxes) -> Floats:
    """By the gap between the boxes. What is beside it is a better example than what is on it."""
    spans_m = (subjects.sizes.max(axis=1)[:, None] + anchors.sizes.max(axis=1)) / 2
    reaches_m = np.clip(0.3 + 0.8 * spans_m, *_NEXT_TO_M)
    fits = 1 / (1 + (gaps_m(subjects, anchors) / reaches_m) ** 2)
    return np.asarray(fits * (1 - 0.4 * _ramp(_footprint_shares(subjects, anchors), 0.7, 1.0)))


def within(subjects: Boxes, anchors: Boxes, distance_m: float) -> Floats:
    """From the anchor's centre. It holds loosely if only the boxes are that close."""
    apart_m = subjects.distances_m(anchors.xy)
    loosely = 0.3 * (gaps_m(subjects, anchors) <= distance_m) * (apart_m < 1.25 * distance_m)
    return np.where(apart_m <= distance_m + 1e-6, 1.0, loosely)


def beside(link: str, subjects: Boxes, anchors: Boxes, layout: Layout) -> Floats:
    """Left, right, in front or behind: best when squarely so, and close.

    Whatever is clearly to one side is loosely so, however far ahead it is.
    """
    along_x, along_y = layout.directions(link, anchors).T
    x, y = (subjects.xy[:, axis, None] - anchors.xy[:, axis] for axis in range(2))
    ahead_m, aside_m = x * along_x + y * along_y, np.abs(y * along_x - x * along_y)
    flank_m = (anchors.sizes[:, 0] * np.abs(along_y) + anchors.sizes[:, 1] * np.abs(along_x)) / 2
    off_rad = np.arctan2(np.maximum(aside_m - flank_m / 2, aside_m / 2), ahead_m)
    squarely = np.interp(np.degrees(off_rad), (0, 40, 60, 85), (1, 0.9, 0.5, 0))
    if link in ("left of", "right of"):
        squarely = np.maximum(squarely, _LOOSELY_ASIDE * (ahead_m > _ASIDE_M))
    close = 0.6 + 0.4 / (1 + _level_gaps_m(subjects, anchors) / 1.5)
    clear_of_it = 1 - 0.6 * _ramp(_footprint_shares(subjects, anchors), 0.7, 1.0)
    return np.asarray(squarely * close * clear_of_it * (ahead_m > 0.01))


def facing(subjects: Boxes, anchors: Boxes) -> Floats:
    """With no yaw it cannot be checked, and holds loosely."""
    x, y = (anchors.xy[:, axis] - subjects.xy[:, axis, None] for axis in range(2))
    yaws, apart_m = subjects.yaws[:, None], np.maximum(np.hypot(x, y), 1e-6)
    squarely = _ramp((x * np.cos(yaws) + y * np.sin(yaws)) / apart_m, 0.3, 1.0)
    return np.asarray(np.nan_to_num(squarely, nan=0.4) * (0.7 + 0.3 / (1 + apart_m / 3)))


def between(
    subjects: Boxes, firsts: Boxes, seconds: Boxes, weights: tuple[Floats, Floats]
) -> Floats:
    """The fit of each subject to its best pair, by the angle that the pair makes at it.

    Each of `weights` is (subjects, anchors), and is 0 for an anchor that is the subject itself.
    """
    offsets, widths_m, kept = [], [], []
    for anchors, weight in zip((firsts, seconds), weights, strict=True):
        apart_m = np.where(weight > 0, subjects.distances_m(anchors.xy), np.inf)
        nearest = np.argsort(apart_m, axis=1)[:, :_PAIRED_ANCHORS]
        offsets.append((anchors.xy[nearest] - subjects.xy[:, None]) @ (1, 1j))
        widths_m.append(anchors.widths_m[nearest])
        kept.append(np.take_along_axis(weight, nearest, axis=1))
    # From here on, arrays are (subjects, firsts, seconds), and points are complex numbers.
    span = offsets[1][:, None] - offsets[0][..., None]
    span_m = np.maximum(np.abs(span), 1e-6)
    local = -offsets[0][..., None] * span.conj() / span_m
    along_m, aside_m = local.real, np.abs(local.imag)
    # Wide anchors leave a wide lane: a nightstand at the wall is between a bed and a wardrobe.
    lane_m = np.minimum((widths_m[0][..., None] + widths_m[1][:, None]) / 6, 0.6)
    aside_m = np.maximum(aside_m - lane_m, aside_m / 3)
    angles_rad = np.arctan2(along_m, aside_m) + np.arctan2(span_m - along_m, aside_m)
    squarely = np.interp(np.degrees(angles_rad), (100, 135, 165, 180), (0, 0.6, 0.95, 1))
    close = 0.6 + 0.4 / (1 + span_m / 5)
    return np.asarray((squarely * close * kept[0][..., None] * kept[1][:, None]).max(axis=(1, 2)))


def gaps_m(subjects: Boxes, anchors: Boxes) -> Floats:
    squares = sum(np.minimum(_overlaps_m(subjects, anchors, axis), 0) ** 2 for axis in range(3))
    return np.asarray(np.sqrt(squares))


def _level_gaps_m(subjects: Boxes, anchors: Boxes) -> Floats:
    x, y = (np.minimum(_overlaps_m(subjects, anchors, axis), 0) for axis in range(2))
    return np.asarray(np.sqrt(x * x + y * y))


def _overlaps_m(subjects: Boxes, anchors: Boxes, axis: int) -> Floats:
    """Negative where there is a gap."""
    high = np.minimum(subjects.high[:, axis, None], anchors.high[:, axis])
    return np.asarray(high - np.maximum(subjects.low[:, axis, None], anchors.low[:, axis]))


def _footprint_shares(subjects: Boxes, anchors: Boxes) -> Floats:
    """How much of the smaller footprint lies in the other. A flat box is given a little depth."""
    x, y = (
        np.maximum(_overlaps_m(subjects, anchors, axis) + 0.01, 0)
        / (np.minimum(subjects.sizes[:, axis, None], anchors.sizes[:, axis]) + 0.01)
        for axis in range(2)
    )
    return np.asarray(x * y)


def _areas_m2(boxes: Boxes) -> Floats:
    return np.asarray(boxes.sizes[:, 0] * boxes.sizes[:, 1])


def _ramp(values: Floats, zero_at: float, one_at: float) -> Floats:
    return np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
