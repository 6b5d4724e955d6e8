"""Putting candidates in order: by side, by size, and by distance."""

import numpy as np

from covey.core.arrays import Floats
from covey.language.grounding.boxes import Boxes, Layout

# From a word for a size to its measures, and where along the candidates' range it lies. The first
# measure in which they differ counts: of two like shelves, the low one is the one lower down.
SIZE_WORDS: dict[str, tuple[tuple[str, ...], float]] = {
    "large": (("size", "length"), 1.0),
    "medium": (("size",), 0.5),
    "small": (("size", "length"), 0.0),
    "tall": (("height", "elevation"), 1.0),
    "short": (("height", "elevation", "length"), 0.0),
    "long": (("length",), 1.0),
    "narrow": (("footprint", "length"), 0.0),
}

_LEAST_RATIO = 1.06  # things more alike than this are of one size
_WIDEST_VIEW_RAD = 2.4
_COMPACT_M = 2.0  # the distance to anything longer is not to its centre alone


def measured(by: str, boxes: Boxes) -> Floats:
    """In metres. A size is the side of a cube as large, and a footprint that of a square."""
    sizes_m = np.maximum(boxes.sizes, 0.01)
    measures = {
        "size": np.cbrt(sizes_m.prod(axis=1)),
        "height": sizes_m[:, 2],
        "length": sizes_m[:, :2].max(axis=1),
        "footprint": np.sqrt(sizes_m[:, 0] * sizes_m[:, 1]),
        "elevation": boxes.centers[:, 2],
    }
    return np.asarray(measures[by])


def size_fits(word: str, boxes: Boxes) -> Floats:
    """How well each is "large" or "short" among them. NaN if they are all alike."""
    measures, wanted = SIZE_WORDS[word]
    for by in measures:
        logs = np.log(np.maximum(measured(by, boxes), 0.01))
        if np.ptp(logs) >= np.log(_LEAST_RATIO):
            off = np.abs((logs - logs.min()) / np.ptp(logs) - wanted) / max(wanted, 1 - wanted)
            if off.min() < 0.9:  # of two, neither is the medium one
                return np.asarray(1 - off)
    return np.full(len(boxes), np.nan)


def rightwards(boxes: Boxes, layout: Layout) -> Floats:
    """Grows from left to right, as the robot sees them when it turns to face them.

    It cannot face things that are all round it, and then its own left and right count.
    """
    bearings = layout.bearings_rad(boxes)
    turns = np.angle(np.exp(1j * bearings) / np.exp(1j * bearings[0]))
    if np.ptp(turns) < _WIDEST_VIEW_RAD:
        return np.asarray(-turns)
    return np.asarray(layout.ranges_m(boxes) * np.sin(layout.robot.yaw - bearings))


def along_row(boxes: Boxes, layout: Layout) -> Floats:
    """Their order along a row, even one that is seen end on. Else from left to right."""
    offsets = boxes.xy - boxes.xy.mean(axis=0)
    spreads, axes = np.linalg.eigh(offsets.T @ offsets)
    if spreads[1] < 0.01:  # a stack
        return boxes.centers[:, 2]
    if spreads[1] > 9 * spreads[0]:
        return np.asarray(offsets @ axes[:, 1])
    return rightwards(boxes, layout)


def distances_m(subjects: Boxes, anchors: Boxes) -> Floats:
    """Between centres, except that all of a long anchor's middle counts: (subjects, anchors)."""
    middles_m = np.maximum(anchors.sizes - _COMPACT_M, 0) / 2
    squares = sum(
        np.maximum(np.abs(subjects.centers[:, axis, None] - anchors.centers[:, axis]) - middle, 0)
        ** 2
        for axis, middle in enumerate(middles_m.T)
    )
    return np.asarray(np.sqrt(squares))
