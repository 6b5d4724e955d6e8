"""What a cell of the floor is to a robot, and the compiled loops that keep a grid of them."""

import math
from enum import IntEnum

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.mapping.blocks import BLOCK, TILE, VOXEL_M
from covey.mapping.columns import between, highest, lowest
from covey.mapping.grids import Span, squared_distances
from covey.mapping.ground import Footing, Legs, is_hollow

MAX_SLACK_M = 0.3
OBSTACLE_MARGIN_M = 0.045  # an obstacle lies anywhere in its cell, up to 0.035 from the centre


class Cell(IntEnum):
    UNSEEN = 0
    OVERLOOKED = 1  # seen across, but too high up to rule out low furniture
    GLIMPSED = 2  # free to knee height: a level camera sees no lower than that nearby
    CLEAR = 3  # free down to the floor
    BLOCKED = 4  # by an obstacle, or by ground that this body cannot cross


@compiled
def is_unknown(cell: int) -> bool:
    """Whether too little of a cell has been seen to drive on it, or to know that it is blocked."""
    return cell < Cell.GLIMPSED.value


@compiled
def has_hollows(known: Ints, occupied: Ints, corner: tuple[int, int]) -> bool:
    """For level ground, which lies one block up the band."""
    found = False
    for x in range(corner[0], corner[0] + TILE):
        for y in range(np.uint32(corner[1]), np.uint32(corner[1] + TILE)):
            found |= is_hollow(known[x, y], occupied[x, y], BLOCK)
    return found


@compiled
def classify(
    columns: tuple[Ints, Ints, Ints, Ints],
    legs: Legs,
    must_see_floor: bool,
    low_enough_m: Floats,
    corner: tuple[int, int],
    cells: Ints,
    tops: Ints,
) -> tuple[bool, Span]:
    """Rewrite a patch's cells.

    Returns whether any changed, and the span of those that became or ceased to be a barrier.
    """
    changed, moved = False, (cells.shape[0], cells.shape[1], 0, 0)
    for i, j in np.ndindex(TILE, TILE):
        x, y = corner[0] + i, corner[1] + j
        level, footing = columns[2][x, y], columns[3][x, y]
        # Not the ground's own layer, which holds its rugs too.
        known = between(columns[0][x, y] >> level, 1, legs.height - 1)
        occupied = between(columns[1][x, y] >> level, 1, legs.height - 1)
        if footing == Footing.SEEN.value and occupied < 1 << int(legs.step):
            occupied = 0  # it steps over that
        if occupied or footing == Footing.DROP.value or footing == Footing.STEEP.value:
            cell = Cell.BLOCKED.value
        elif not known:
            cell = Cell.GLIMPSED.value if low_enough_m[i, j] == np.inf else Cell.UNSEEN.value
        elif footing == Footing.HOLLOW.value:
            cell = Cell.OVERLOOKED.value
        elif (known & 2 and not must_see_floor) or (
            footing == Footing.SEEN.value and not legs.is_level
        ):
            cell = Cell.CLEAR.value
        elif (lowest(known) + 0.5) * VOXEL_M <= low_enough_m[i, j]:
            cell = Cell.GLIMPSED.value
        else:
            cell = Cell.OVERLOOKED.value
        before, cells[x, y] = cells[x, y], cell
        tops[x, y] = highest(occupied) + 1 if occupied else 0
        changed |= cell != before
        is_blocked, was_blocked = cell == Cell.BLOCKED.value, before == Cell.BLOCKED.value
        if is_unknown(cell) != is_unknown(before) or is_blocked != was_blocked:
            moved = min(moved[0], x), min(moved[1], y), max(moved[2], x + 1), max(moved[3], y + 1)
    return changed, moved


@compiled
def update_slack(
    cells: Ints, moved: Span, radius_m: float, slack_m: Floats, ever_fitted: Mask
) -> None:
    """Measure again wherever a barrier within the span `moved` could matter."""
    if moved[0] >= moved[2]:
        return
    reach = math.ceil((radius_m + OBSTACLE_MARGIN_M + MAX_SLACK_M) / VOXEL_M)
    x0, x1 = max(moved[0] - reach, 0), min(moved[2] + reach, cells.shape[0])
    y0, y1 = max(moved[1] - reach, 0), min(moved[3] + reach, cells.shape[1])
    span = x0, y0, x1, y1
    to_blocked = squared_distances(cells, Cell.BLOCKED.value, Cell.BLOCKED.value, span, reach)
    to_unknown = squared_distances(cells, Cell.UNSEEN.value, Cell.OVERLOOKED.value, span, reach)
    distances_m = np.sqrt(np.arange(reach**2 + 1)) * VOXEL_M - radius_m
    for x in range(x0, x1):
        slacks_m, fitted = slack_m[x, y0:y1], ever_fitted[x, y0:y1]
        for j in range(y1 - y0):
            blocked_m = distances_m[to_blocked[x - x0, j]] - OBSTACLE_MARGIN_M
            slacks_m[j] = min(blocked_m, distances_m[to_unknown[x - x0, j]], MAX_SLACK_M)
            fitted[j] |= slacks_m[j] >= 0
