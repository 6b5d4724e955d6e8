"""Compiled measurements on grids of cells, for windows too small to repay a call to scipy."""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.mapping.blocks import TILE, VOXEL_M

Span = tuple[int, int, int, int]  # the first x and y of a rectangle of cells, and then the ends
Window = tuple[slice, slice]  # the same, as an index
Patch = tuple[int, int]  # the cells under one stack of tiles


def patch_of(x_m: float, y_m: float) -> Patch:
    return math.floor(x_m / VOXEL_M) // TILE, math.floor(y_m / VOXEL_M) // TILE


def within(mask: Mask, cells: int) -> Mask:
    """Where a cell of `mask` is no more than this many away."""
    width, height = mask.shape
    squared = squared_distances(mask.view(np.uint8), 1, 1, (0, 0, width, height), cells + 1)
    return squared[:, :height] <= cells**2


@compiled
def squared_distances(cells: Ints, low: int, high: int, span: Span, reach: int) -> Ints:
    """In cells, from each of `span` to the nearest valued `low` to `high`, or else `reach`."""
    x0, y0, x1, y1 = span
    # Along x first, by one sweep each way, in a rim of `reach` that may hang over the grid's edge.
    along_x = np.full((x1 - x0 + 2 * reach + 1, y1 - y0 + 2 * reach), reach, np.uint16)
    left, right = max(y0 - reach, 0), min(y1 + reach, cells.shape[1])
    for x in range(max(x0 - reach + 1, 0), min(x1 + reach, cells.shape[0])):
        row, i, j = cells[x, left:right], x - x0 + reach, left - y0 + reach
        before, here = along_x[i - 1, j:], along_x[i, j:]
        for n in range(len(row)):
            here[n] = 0 if (row[n] >= low) & (row[n] <= high) else min(before[n] + 1, reach)
    for i in range(len(along_x) - 2, reach - 1, -1):
        after, here = along_x[i + 1], along_x[i]
        for n in range(len(here)):
            here[n] = min(here[n], np.uint16(after[n] + 1))
    # Then along y, over all rows as one, in which the rim keeps each from the next.
    flat = along_x[reach : reach + x1 - x0 + 1].reshape(-1)
    squared = np.full((x1 - x0, along_x.shape[1]), reach**2, np.uint16)
    nearest = squared.reshape(-1)
    for dy in range(-reach, reach + 1):
        shifted = flat[reach + dy :]
        for n in range(len(nearest)):
            nearest[n] = min(nearest[n], np.uint16(shifted[n] * shifted[n] + dy * dy))
    return squared


@compiled
def distances_from_origin_m(x_m: float, y_m: float, shape: tuple[int, int]) -> Floats:
    """From the origin to each of a rectangle of cells, whose first is centred on (x_m, y_m)."""
    distances_m = np.empty(shape)
    for i, j in np.ndindex(shape):
        distances_m[i, j] = math.sqrt((x_m + i * VOXEL_M) ** 2 + (y_m + j * VOXEL_M) ** 2)
    return distances_m


@compiled
def interpolate(grid: Floats | Ints, first: tuple[int, int], points: Floats) -> Floats:
    """Bilinearly, at points in metres. `first` is the voxel index of the grid's first cell."""
    values = np.empty(len(points), np.float32)
    for n in range(len(points)):
        x = min(max(points[n, 0] / VOXEL_M - 0.5 - first[0], 0.0), grid.shape[0] - 1.0)
        y = min(max(points[n, 1] / VOXEL_M - 0.5 - first[1], 0.0), grid.shape[1] - 1.0)
        i, j = min(int(x), grid.shape[0] - 2), min(int(y), grid.shape[1] - 2)
        low = grid[i, j] * (j + 1 - y) + grid[i, j + 1] * (y - j)
        high = grid[i + 1, j] * (j + 1 - y) + grid[i + 1, j + 1] * (y - j)
        values[n] = low * (i + 1 - x) + high * (x - i)
    return values
