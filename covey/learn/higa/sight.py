"""Looking across a flat's grid, and finding the edges of what has been seen."""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.learn.higa.flats import CELL_M

_RAYS = 160
_RANGE_M = 4.5
_SHADOW_M = 0.6  # of floor behind furniture
_GAIN_RAYS = 24
_GAIN_RANGE_M = 2.4
_FRONTIER_CELLS = 5  # between two
_LEAST_GAIN_M2 = 0.3


@compiled
def look(is_wall: Mask, is_floor: Mask, x: int, y: int, heading: float, half_rad: float) -> Mask:
    """The cells in view, with the walls and furniture that end the view."""
    shows = np.zeros_like(is_wall)
    rays = max(int(_RAYS * half_rad / math.pi), 1)
    for ray in range(rays + 1):
        angle = heading + half_rad * (2 * ray / rays - 1)
        cos, sin, hidden_until = math.cos(angle), math.sin(angle), -1.0
        for step in range(int(2 * _RANGE_M / CELL_M)):
            i, j = round(x + cos * step / 2), round(y + sin * step / 2)
            if not is_floor[i, j]:
                shows[i, j], hidden_until = True, step + 2 * _SHADOW_M / CELL_M
            elif step > hidden_until:
                shows[i, j] = True
            if is_wall[i, j]:
                break
    return shows


@compiled
def frontiers_of(is_known: Mask, is_floor: Mask) -> tuple[Ints, Floats]:
    """Known floor cells beside unknown ones, spaced out, with the unknown area beyond each."""
    cells, gains_m2, count = np.empty((is_known.size, 2), np.int64), np.empty(is_known.size), 0
    for x, y in np.ndindex(is_known.shape):
        if not (is_known[x, y] and is_floor[x, y]) or (
            is_known[x - 1, y] and is_known[x + 1, y] and is_known[x, y - 1] and is_known[x, y + 1]
        ):
            continue
        for other in range(count):
            if math.hypot(cells[other, 0] - x, cells[other, 1] - y) < _FRONTIER_CELLS:
                break
        else:
            cells[count, 0], cells[count, 1] = x, y
            gains_m2[count] = _gain_m2(is_known, is_floor, x, y)
            count += gains_m2[count] >= _LEAST_GAIN_M2
    return cells[:count].copy(), gains_m2[:count].copy()


@compiled
def _gain_m2(is_known: Mask, is_floor: Mask, x: int, y: int) -> float:
    gain_m2 = 0.0
    for ray in range(_GAIN_RAYS):
        cos, sin = math.cos(ray * math.tau / _GAIN_RAYS), math.sin(ray * math.tau / _GAIN_RAYS)
        for step in range(1, int(_GAIN_RANGE_M / CELL_M)):
            i, j = round(x + cos * step), round(y + sin * step)
            if not is_known[i, j]:
                gain_m2 += step * CELL_M**2 * math.tau / _GAIN_RAYS
            elif step > 1 or not is_floor[i, j]:
                break
    return gain_m2


@compiled
def way_to(field_m: Floats, x: int, y: int) -> Ints:
    """The cells from this one down to the origin of a field of path lengths."""
    way, count = np.empty((int(field_m[x, y] / CELL_M) + 2, 2), np.int64), 1
    way[0, 0], way[0, 1] = x, y
    while field_m[x, y] > 0:
        from_x, from_y = x, y
        for i in range(from_x - 1, from_x + 2):
            for j in range(from_y - 1, from_y + 2):
                if field_m[i, j] < field_m[x, y]:
                    x, y = i, j
        way[count, 0], way[count, 1] = x, y
        count += 1
    return way[:count]


@compiled
def stands_for(field_m: Floats, is_wall: Mask, targets: Ints, off_m: float) -> Ints:
    """For each target, the first cell on the way that is this near to it, and in sight of it."""
    stands = targets.copy()
    for row in range(len(targets)):
        x, y = targets[row, 0], targets[row, 1]
        way = way_to(field_m, x, y)
        for step in range(1, len(way)):
            across, along = way[step, 0] - x, way[step, 1] - y
            is_hidden = math.hypot(across, along) * CELL_M > off_m
            for part in range(1, 2 * step):
                share = part / (2 * step)
                is_hidden |= is_wall[round(x + across * share), round(y + along * share)]
            if is_hidden:
                break
            stands[row] = way[step]
    return stands
