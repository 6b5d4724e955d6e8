"""Frontiers: stretches where floor that the robot can use meets floor that it has not seen."""

import itertools

import numpy as np
from scipy import ndimage

from covey.core.geometry import Point2
from covey.mapping.floor import Cell, FloorGrid, Patch

_MIN_CELLS = 3
_SIDES = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


class Frontiers:
    """One point on each stretch in each patch, so a long frontier or a ring gives several."""

    def __init__(self) -> None:
        self._by_patch: dict[Patch, list[Point2]] = {}

    @property
    def points(self) -> list[Point2]:
        return [point for _, points in sorted(self._by_patch.items()) for point in points]

    def update(self, floor: FloorGrid, changed: set[Patch]) -> None:
        bordering = {(x + i, y + j) for (x, y), (i, j) in itertools.product(changed, _SIDES)}
        for patch in bordering:
            if points := _find(floor, patch):
                self._by_patch[patch] = points
            else:
                self._by_patch.pop(patch, None)


def _find(floor: FloorGrid, patch: Patch) -> list[Point2]:
    window = floor.window_of(patch, rim=1)
    cells = floor.cells[window]
    unknown = cells < Cell.GLIMPSED
    edge = (~unknown & (cells != Cell.BLOCKED))[1:-1, 1:-1] & (
        unknown[:-2, 1:-1] | unknown[2:, 1:-1] | unknown[1:-1, :-2] | unknown[1:-1, 2:]
    )
    if not edge.any():
        return []
    labels, count = ndimage.label(edge, np.ones((3, 3)))
    points = []
    for label in range(1, count + 1):
        stretch = np.argwhere(labels == label)
        if len(stretch) >= _MIN_CELLS:
            # The mean of a curved stretch is not on it.
            middle = stretch[np.square(stretch - stretch.mean(axis=0)).sum(axis=1).argmin()]
            x, y = floor.centres(middle + np.array([window[0].start + 1, window[1].start + 1]))
            points.append((float(x), float(y)))
    return points
