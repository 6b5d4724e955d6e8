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
_FURNITURE_DEPTH_M = 0.9
_HALF_GAP_CELLS = 4
_TRIED_CELLS = 12
_OWN_CELLS = 2  # at each end of a line, which may lie on what is there


@compiled
def _along(cells: Ints, x: int, y: int, direction: int, steps: int) -> tuple[int, int, bool]:
    """The cell this many steps away, and whether a line of sight can go on through it."""
    i, j = x + round(steps * _COS[direction]), y + round(steps * _SIN[direction])
    if not (0 < i < cells.shape[0] - 1 and 0 < j < cells.shape[1] - 1):
        return i, j, False
    # A slanted wall is a staircase of cells, which a line could slip through at a corner.
    back_i, back_j = i - int(np.sign(i - x)), j - int(np.sign(j - y))
    squeezed = cells[back_i, j] == Cell.BLOCKED.value and cells[i, back_j] == Cell.BLOCKED.value
    return i, j, cells[i, j] != Cell.BLOCKED.value and not squeezed


@compiled
def _is_near_obstacle(cells: Ints, x: int, y: int) -> bool:
    for offset in range(-_HALF_GAP_CELLS, _HALF_GAP_CELLS + 1):
        i = min(max(x + offset, 0), cells.shape[0] - 1)
        j = min(max(y + offset, 0), cells.shape[1] - 1)
        if cells[i, y] == Cell.BLOCKED.value or cells[x, j] == Cell.BLOCKED.value:
            return True
    return False


@compiled
def unseen_around(cells: Ints, x: int, y: int) -> tuple[Floats, float, float]:
    """The depth of the unseen floor that adjoins a cell in each direction, its area and worth."""
    depths_m = np.zeros(DIRECTIONS)
    unseen_m2 = gain_m2 = 0.0
    for direction in range(DIRECTIONS):
        is_squeezed = False
        for steps in range(1, int(_GAIN_RANGE_M / VOXEL_M)):
            i, j, is_open = _along(cells, x, y, direction, steps)
            if not is_open or (cells[i, j] >= Cell.GLIMPSED.value and steps > 3):
                break
            if cells[i, j] < Cell.GLIMPSED.value:
                area_m2 = steps * _WEDGE_M2
                depths_m[direction] += VOXEL_M
                unseen_m2 += area_m2
                if steps > _HALF_GAP_CELLS and not is_squeezed:
                    is_squeezed = _is_near_obstacle(cells, i, j)
                is_doubtful = is_squeezed and steps * VOXEL_M > _FURNITURE_DEPTH_M
                is_new = cells[i, j] == Cell.UNSEEN.value and not is_doubtful
                gain_m2 += area_m2 * (1 if is_new else _LESSER_WORTH)
    return depths_m, unseen_m2, gain_m2


@compiled
def unseen_in_view(cells: Ints, x: int, y: int) -> Floats:
    """In each direction, the area that nobody has seen and that may show from a cell."""
    areas_m2 = np.zeros(DIRECTIONS)
    for direction in range(DIRECTIONS):
        for steps in range(1, int(_GLANCE_RANGE_M / VOXEL_M)):
            i, j, is_open = _along(cells, x, y, direction, steps)
            if not is_open:
                break
            areas_m2[direction] += steps * _WEDGE_M2 * (cells[i, j] == Cell.UNSEEN.value)
    return areas_m2


@compiled
def in_sight(cells: Ints, places: Ints, things: Ints, radii: Floats) -> Mask:
    """Which things are near with nothing between, of shape (places, things). Units are cells."""
    is_seen = np.zeros((len(places), len(things)), np.bool_)
    for place, thing in np.ndindex(is_seen.shape):
        x, y = places[place, 0], places[place, 1]
        across, along = things[thing, 0] - x, things[thing, 1] - y
        length = math.hypot(across, along)
        if length * VOXEL_M > _GLANCE_RANGE_M:
            continue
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
    best, least_m = (-1, -1), np.inf
    for direction in range(DIRECTIONS):
        for steps in range(1, int(ring_m[1] / VOXEL_M) + 1):
            i, j, is_open = _along(cells, centre[0], centre[1], direction, steps)
            if not is_open or (cells[i, j] == Cell.UNSEEN.value and steps > 2):
                break
            net_m = cost_m[i, j] - bonus_m[direction]
            if steps * VOXEL_M >= ring_m[0] and slack_m[i, j] >= 0 and net_m < least_m:
                for tried_i, tried_j in tried:
                    if math.hypot(tried_i - i, tried_j - j) < _TRIED_CELLS:
                        break
                else:
                    best, least_m = (i, j), net_m
    return best


@compiled
def reach_in_sight(
    cells: Ints, cost_m: Floats, slack_m: Floats, centre: tuple[int, int], radius_m: float
) -> tuple[int, int]:
    """Of the cells in sight, how many the robot can reach, and how many it fits on but cannot."""
    reached = cut_off = 0
    for direction in range(DIRECTIONS):
        for steps in range(1, int(radius_m / VOXEL_M) + 1):
            i, j, is_open = _along(cells, centre[0], centre[1], direction, steps)
            if not is_open or (cells[i, j] == Cell.UNSEEN.value and steps > 2):
                break
            reached += cost_m[i, j] < np.inf
            cut_off += cost_m[i, j] == np.inf and slack_m[i, j] >= 0
    return reached, cut_off
