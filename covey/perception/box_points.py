"""The points that a part of a depth image shows, as an array with a column for each point."""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled

X, Y, Z, DEPTH, CENTRALITY, ROW, COLUMN = range(7)  # the array's rows

# Depths, the range, the slope of each row and of each column, and world from camera.
DepthImage = tuple[Floats, float, Floats, Floats, Floats]


@compiled
def sample(image: DepthImage, left: int, top: int, right: int, bottom: int, stride: int) -> Floats:
    """The surfaces in range at every `stride`-th pixel of a window."""
    depth_m, range_m, downs, rights, pose = image
    rows = range(max(top, 0), min(bottom, len(downs)), stride)
    columns = range(max(left, 0), min(right, len(rights)), stride)
    count = 0
    for v in rows:
        for u in columns:
            count += 0 < depth_m[v, u] <= range_m
    points, n = np.empty((COLUMN + 1, count)), 0
    middling_down, middling_across = _bell(len(rows)), _bell(len(columns))
    for row, v in enumerate(rows):
        for column, u in enumerate(columns):
            depth = depth_m[v, u]
            if 0 < depth <= range_m:
                for axis in range(3):
                    ray = pose[axis, 0] * rights[u] + pose[axis, 1] * downs[v] + pose[axis, 2]
                    points[axis, n] = pose[axis, 3] + depth * ray
                points[DEPTH, n] = depth
                points[CENTRALITY, n] = middling_down[row] * middling_across[column]
                points[ROW, n], points[COLUMN, n] = row, column
                n += 1
    return points


@compiled
def sample_around(
    image: DepthImage, left: int, top: int, right: int, bottom: int, stride: int
) -> tuple[Floats, Floats, Floats]:
    """Strips that lie above a window, just below it, and further below it."""
    gap = max(2 * stride, (bottom - top) // 12)
    return (
        sample(image, left, top - gap - 2 * stride, right, top - gap, stride),
        sample(image, left, bottom + stride, right, bottom + 3 * stride, stride),
        sample(image, left, bottom + gap, right, bottom + gap + 2 * stride, stride),
    )


@compiled
def only(points: Floats, kept: Mask) -> Floats:
    return taken(points, kept_of(np.arange(len(kept)), kept))


@compiled
def kept_of(numbers: Ints, kept: Mask) -> Ints:
    chosen, count = np.empty(len(numbers), np.int64), 0
    for number in numbers:
        chosen[count] = number
        count += kept[number]
    return chosen[:count]


@compiled
def taken(points: Floats, numbers: Ints) -> Floats:
    taken = np.empty((len(points), len(numbers)))
    for n in range(len(numbers)):
        for row in range(COLUMN + 1):
            taken[row, n] = points[row, numbers[n]]
    return taken


@compiled
def bounds(values: Floats) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


@compiled
def least_but(values: Floats, outliers: int) -> float:
    """`np.sort(values)[outliers]`, when those are few."""
    least = np.full(outliers + 1, np.inf)
    for value in values:
        if value < least[outliers]:
            place = outliers
            while place and value < least[place - 1]:
                least[place] = least[place - 1]
                place -= 1
            least[place] = value
    return float(least[outliers])


@compiled
def _bell(count: int) -> Floats:
    """A Hann window without its zeros."""
    bell = np.empty(count)
    for n in range(count):
        bell[n] = math.sin(math.pi * (n + 1) / (count + 1)) ** 2
    return bell
