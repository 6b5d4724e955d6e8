"""Lines of sight across the floor grid, fanned out from one cell."""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell

DIRECTIONS = 48
ANGLES_RAD = np.arange(DIRECTIONS) * math.tau / DIRECTIONS
_COS, _SIN = np.cos(ANGLES_RAD), np.sin(ANGLES_RAD)
_WEDGE_M2 = VOXEL_M**2 * math.tau / DIRECTIONS  # times the steps out, the area of a step

_GAIN_RANGE_M = 2.5
_GLANCE_RANGE_M = 4.0
# Floor that was seen across holds nothing tall. And what lies far beyond a gap too narrow for a
# door is mostly behind a wall that furniture hides.
_LESSER_WORTH = 0.15
_FURNITURE_CELLS = 18
_HALF_GAP_CELLS = 4
_TRIED_CELLS = 12
_OWN_CELLS = 2  # at each end of a line, which may lie on what is there

# What ends a line besides an obstacle: the first and last kind of cell, beyond how many steps.
_Ending = tuple[int, int, int]
_AT_UNSEEN = Cell.UNSEEN.value, Cell.UNSEEN.value, _OWN_CELLS
_AT_SEEN = Cell.GLIMPSED.value, Cell.CLEAR.value, 3
_AT_OBSTACLE = Cell.BLOCKED.value, Cell.BLOCKED.value, 0


@compiled
def _along(x: int, y: int, direction: int, steps: int) -> tuple[int, int]:
    return x + round(steps * _COS[direction]), y + round(steps * _SIN[direction])


@compiled
def _open_steps(cells: Ints, x: int, y: int, direction: int, most: int, ending: _Ending) -> int:
    """How many cells a line of sight goes on through."""
    first, last, own = ending
    for steps in range(1, most + 1):
        i, j = _along(x, y, direction, steps)
        if not (0 < i < cells.shape[0] - 1 and 0 < j < cells.shape[1] - 1):
            return steps - 1
        if cells[i, j] == Cell.BLOCKED.value or (first <= cells[i, j] <= last and steps > own):
            return steps - 1
        # A slanted wall is a staircase of cells, which a line could slip through at a corner.
        back_i, back_j = i - (i > x) + (i < x), j - (j > y) + (j < y)
        if cells[back_i, j] == Cell.BLOCKED.value and cells[i, back_j] == Cell.BLOCKED.value:
            return steps - 1
    return most


@compiled
def unseen_around(cells: Ints, x: int, y: int) -> tuple[Floats, float, float]:
    """The depth of the unseen floor that adjoins a cell in each direction, its area and worth."""
    depths_m, most = np.zeros(DIRECTIONS), int(_GAIN_RANGE_M / VOXEL_M) - 1
    unseen_m2 = gain_m2 = 0.0
    for direction in range(DIRECTIONS):
        depth_m, count = 0.0, _open_steps(cells, x, y, direction, most, _AT_SEEN)
        sure = _steps_before_doubt(cells, x, y, direction, count)
        for steps in range(1, count + 1):
            kind = cells[_along(x, y, direction, steps)]
            if kind < Cell.GLIMPSED.value:
                area_m2 = steps * _WEDGE_M2
                depth_m += VOXEL_M
                unseen_m2 += area_m2
                is_new = kind == Cell.UNSEEN.value and steps <= sure
                gain_m2 += area_m2 * (1 if is_new else _LESSER_WORTH)
        depths_m[direction] = depth_m
    return depths_m, unseen_m2, gain_m2


@compiled
def _steps_before_doubt(cells: Ints, x: int, y: int, direction: int, count: int) -> int:
    """Of `count` open steps, how many are not far off and beyond a narrow gap."""
    if count <= _FURNITURE_CELLS:
        return count
    for steps in range(_HALF_GAP_CELLS + 1, count + 1):
        i, j = _along(x, y, direction, steps)
        is_squeezed = False
        for offset in range(-_HALF_GAP_CELLS, _HALF_GAP_CELLS + 1):
            beside_i = min(max(i + offset, 0), cells.shape[0] - 1)
            beside_j = min(max(j + offset, 0), cells.shape[1] - 1)
            is_squeezed |= max(cells[beside_i, j], cells[i, beside_j]) == Cell.BLOCKED.value
        if is_squeezed:
            return max(steps - 1, _FURNITURE_CELLS)
    return count


@compiled
def unseen_in_view(cells: Ints, x: int, y: int) -> Floats:
    """In each direction, the area that nobody has seen and that may show from a cell."""
    areas_m2, most = np.zeros(DIRECTIONS), int(_GLANCE_RANGE_M / VOXEL_M) - 1
    for direction in range(DIRECTIONS):
        for steps in range(1, _open_steps(cells, x, y, direction, most, _AT_OBSTACLE) + 1):
            if cells[_along(x, y, direction, steps)] == Cell.UNSEEN.value:
                areas_m2[direction] += steps * _WEDGE_M2
    return areas_m2


@compiled
def in_sight(cells: Ints, places: Ints, things: Ints, radii: Floats) -> Mask:
    """Which things are near with nothing between, of shape (places, things). Units are cells."""
    is_seen = np.zeros((len(places), len(things)), np.bool_)
    for place, thing in np.ndindex(is_seen.shape):
        x, y = places[place, 0], places[place, 1]
        across, along = things[thing, 0] - x, things[thing, 1] - y
        if float(across) ** 2 + float(along) ** 2 > (_GLANCE_RANGE_M / VOXEL_M) ** 2:
            continue
        length = math.hypot(across, along)
        for steps in range(_OWN_CELLS, int(length - radii[thing]) - _OWN_CELLS):
            i, j = x + round(across * steps / length), y + round(along * steps / length)
            is_inside = 0 <= i < cells.shape[0] and 0 <= j < cells.shape[1]
            if not is_inside or cells[i, j] == Cell.BLOCKED.value:
                break
        else:
            is_seen[place, thing] = True
    return is_seen


@compiled
def cheapest_in_sight(
    cells: Ints,
    cost_m: Floats,
    slack_m: Floats,
    centre: tuple[int, int],
    ring_m: tuple[float, float],
    bonus_m: Floats,
    tried: Ints,
) -> tuple[int, int]:
    """The cheapest cell of a ring that sees its centre, less a bonus by direction, or (-1, -1).

    The robot must fit there, away from the cells that were `tried`.
    """
    (x, y), most = centre, int(ring_m[1] / VOXEL_M)
    best, least_m = (-1, -1), np.inf
    for direction in range(DIRECTIONS):
        if bonus_m[direction] == -np.inf:
            continue
        count = _open_steps(cells, x, y, direction, most, _AT_UNSEEN)
        for steps in range(max(int(ring_m[0] / VOXEL_M), 1), count + 1):
            i, j = _along(x, y, direction, steps)
            net_m = cost_m[i, j] - bonus_m[direction]
            if net_m < least_m and steps * VOXEL_M >= ring_m[0] and slack_m[i, j] >= 0:
                for n in range(len(tried)):
                    if math.hypot(tried[n, 0] - i, tried[n, 1] - j) < _TRIED_CELLS:
                        break
                else:
                    best, least_m = (i, j), net_m
    return best


@compiled
def reach_in_sight(
    cells: Ints, cost_m: Floats, slack_m: Floats, centre: tuple[int, int], radius_m: float
) -> tuple[int, int]:
    """Of the cells in sight, how many the robot can reach, and how many it fits on but cannot."""
    (x, y), most = centre, int(radius_m / VOXEL_M)
    reached = cut_off = 0
    for direction in range(DIRECTIONS):
        for steps in range(1, _open_steps(cells, x, y, direction, most, _AT_UNSEEN) + 1):
            i, j = _along(x, y, direction, steps)
            reached += cost_m[i, j] < np.inf
            cut_off += cost_m[i, j] == np.inf and slack_m[i, j] >= 0
    return reached, cut_off
