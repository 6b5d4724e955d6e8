"""Rough path lengths between many places, on a grid that is coarse enough to search from each."""

import math
from collections.abc import Sequence

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.geometry import Point2
from covey.mapping.blocks import VOXEL_M
from covey.navigation.routes import Routes

_STRIDE = 4  # less than the width of a wall with a robot on each side, so none is hopped
STEP_M = _STRIDE * VOXEL_M
_STEPS = tuple((i, j, STEP_M * math.hypot(i, j)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)


def paths_m(routes: Routes, origins: Sequence[Point2], ends: Sequence[Point2]) -> Floats:
    """Of shape (origins, ends), and infinite for a place that the robot cannot reach."""
    starts, finishes = (
        routes.floor.cells_of(np.reshape(places, (-1, 2))) // _STRIDE for places in (origins, ends)
    )
    return _paths_m(_coarsened(routes.cost_m), starts, finishes)


@compiled
def _coarsened(cost_m: Floats) -> Mask:
    passable = np.zeros((cost_m.shape[0] // _STRIDE + 1, cost_m.shape[1] // _STRIDE + 1), np.bool_)
    for x in range(cost_m.shape[0]):
        row_m, squares = cost_m[x], passable[x // _STRIDE]
        for y in range(len(row_m)):
            if row_m[y] < np.inf:
                squares[y // _STRIDE] = True
    return passable


@compiled
def _paths_m(passable: Mask, starts: Ints, finishes: Ints) -> Floats:
    width, height = passable.shape
    lengths_m = np.full((len(starts), len(finishes)), np.inf)
    is_finish = np.zeros_like(passable)
    for i, j in finishes:
        if 0 <= i < width and 0 <= j < height:
            is_finish[i, j] = passable[i, j]
    for row, (x, y) in enumerate(starts):
        if 0 <= x < width and 0 <= y < height:
            field_m = _spread_m(passable, x, y, is_finish)
            for column, (i, j) in enumerate(finishes):
                if 0 <= i < width and 0 <= j < height:
                    lengths_m[row, column] = field_m[i, j]
    return lengths_m


def spread_m(passable: Mask, start_x: int, start_y: int) -> Floats:
    return _spread_m(passable, start_x, start_y, passable)


@compiled
def _spread_m(passable: Mask, start_x: int, start_y: int, is_finish: Mask) -> Floats:
    """Breadth first, which is nearly exact when steps differ only as sides do from diagonals.

    It stops once it has passed every finish.
    """
    width, height = passable.shape
    field_m = np.full(width * height, np.inf)
    is_open, is_end, queue = (
        passable.ravel(),
        is_finish.ravel(),
        np.empty(len(field_m) + 1, np.uint32),
    )
    queue[0] = start_x * height + start_y
    field_m[queue[0]] = 0.0
    first, last, left = 0, 1, np.count_nonzero(is_finish)
    while first < last and left:
        cell = queue[first]
        x, y = divmod(cell, np.uint32(height))
        is_inside = 0 < x < width - 1 and 0 < y < height - 1
        first, left, here_m = first + 1, left - is_end[cell], field_m[cell]
        for i, j, step_m in _STEPS:
            if is_inside or (0 <= x + i < width and 0 <= y + j < height):
                beside = np.uint32(cell + i * height + j)
                if is_open[beside]:
                    queue[last] = beside
                    last += field_m[beside] == np.inf
                    field_m[beside] = min(field_m[beside], here_m + step_m)
    return field_m.reshape(width, height)
