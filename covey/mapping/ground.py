"""The ground: how high it lies under each cell, and where a body cannot follow it.

It is traced outward from under the robot, so a surface is ground only if small enough steps lead
to it, which a table top's do not. Heights are layers of voxels, numbered as in `columns`.
"""

import math
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.robot import Chassis
from covey.mapping.blocks import VOXEL_M
from covey.mapping.columns import between, highest, lowest
from covey.mapping.grids import within

STEEPEST_RAD = 0.3  # whatever the body could climb: any steeper, and stairs would pass for a ramp
_STAIR_CELLS = 16  # within which a flight has three risers
_RAMP_LAYERS = 1.2, 1.7  # by which voxels exaggerate a ramp's rise, over two cells and over more
_BRIDGE_CELLS = 6
_SHADOW_CELLS = 6  # beyond an edge, which hides what lies just below it
_BRINK_CELLS = 3
_LEDGE_LAYERS = 3
_FAR_CELLS = 30  # from seen floor
_SIDES = (1, 0), (0, 1), (-1, 0), (0, -1)
_AXES = (1, 0), (0, 1), (1, 1), (1, -1)


class Footing(IntEnum):
    UNSEEN = 0
    SEEN = 1
    COVERED = 2  # by an obstacle
    STEEP = 3
    HOLLOW = 4  # lower than the floor before it, and yet a ramp may lead down to it
    DROP = 5


class Legs(NamedTuple):
    """What a body can cross, in layers."""

    height: int
    step: float
    slope: float
    is_level: bool  # whether the ground is taken to be everywhere as high as under the robot

    @classmethod
    def of(cls, chassis: Chassis, must_see_floor: bool) -> Self:
        is_level = not (must_see_floor or chassis.slope_rad or chassis.step_m >= VOXEL_M)
        # Ground that is not at z = 0 may lie at the top of its voxel.
        height = math.ceil(chassis.height_m / VOXEL_M) + (not is_level)
        slope = math.tan(min(chassis.slope_rad, STEEPEST_RAD))
        return cls(height, chassis.step_m / VOXEL_M + 1e-6, slope, is_level)


def survey(known: Ints, occupied: Ints, legs: Legs, seeds: Ints, level: int) -> tuple[Ints, Ints]:
    """Each cell's level and footing. `seeds` has the x, y, level and footing of known ones.

    `level` is that under the robot.
    """
    trace = _on_the_level if legs.is_level else _trace
    levels, footing = trace(known, occupied, legs, seeds, level)
    _forget_specks(footing)
    _bridge(known, levels, footing)
    if not legs.is_level:
        footing = _mark_climbs(known, occupied, levels, footing, legs)
    if footing.max() >= Footing.HOLLOW:
        is_bare = (known != 0) & (footing != Footing.COVERED)
        is_shaded = is_bare & ((footing == Footing.UNSEEN) | (footing == Footing.HOLLOW))
        is_lip = (footing == Footing.HOLLOW) & within(footing == Footing.DROP, _SHADOW_CELLS)
        footing[is_lip] = Footing.DROP
        for kind in (Footing.HOLLOW, Footing.DROP):
            footing[is_shaded & within(footing == kind, _SHADOW_CELLS)] = kind
        footing[is_bare & within(footing == Footing.DROP, _BRINK_CELLS)] = Footing.DROP
    return levels, footing


@compiled
def is_hollow(known: int, occupied: int, level: int) -> bool:
    """Whether something shows well below `level`, and no floor at it."""
    return (between(known, 0, level - 2) != 0) & (between(occupied, level - 1, level) == 0)


@compiled
def _footing(known: int, occupied: int, legs: Legs, level: int, gap: int) -> tuple[int, int]:
    """A cell's footing and level, `gap` cells from the nearest seen floor, which is at `level`."""
    step, ramp = max(int(legs.step), 1), int(gap * legs.slope)
    top = level + (0 if legs.is_level else step + ramp * (gap <= _BRIDGE_CELLS))
    if between(occupied, top + 1, level + legs.height - 1):
        return Footing.COVERED.value, level
    # What hangs over free space is not ground.
    free = between(known & ~occupied, level + 1, top)
    surface = between(occupied, level - step - ramp, lowest(free) if free else top)
    if surface:
        found = level if legs.is_level else highest(surface)
        is_tall = found > level + 1 or not between(~occupied, found - 3, found)
        if is_tall and not between(known & ~occupied, found + 1, found + 2):
            return Footing.COVERED.value, level  # the foot of a wall whose top is yet to be seen
        return Footing.SEEN.value, found
    if not is_hollow(known, occupied, level):
        return Footing.UNSEEN.value, level
    is_sheer = lowest(known) < level - step - ramp
    return Footing.DROP.value if is_sheer else Footing.HOLLOW.value, level


@compiled
def _on_the_level(
    known: Ints, occupied: Ints, legs: Legs, seeds: Ints, level: int
) -> tuple[Ints, Ints]:
    """Level ground needs no tracing, since no cell's footing depends on the way to it."""
    footing = np.zeros(known.shape, np.uint8)
    for x in range(known.shape[0]):
        for y in range(known.shape[1]):
            if known[x, y]:
                footing[x, y] = _footing(known[x, y], occupied[x, y], legs, level, 0)[0]
    for x, y, _, kind in seeds:
        footing[x, y] = kind
    return np.full(known.shape, level, np.int8), footing


@compiled
def _trace(known: Ints, occupied: Ints, legs: Legs, seeds: Ints, level: int) -> tuple[Ints, Ints]:
    """Breadth first over seen floor. Only when that runs out, one cell farther from it."""
    width, height = known.shape
    levels, footing = np.full(known.shape, level, np.int8), np.zeros(known.shape, np.uint8)
    gaps = np.full(known.shape, -1, np.int8)
    seen, others = np.empty((2, known.size + 1, 2), np.int32)
    seen_taken = seen_count = others_taken = others_count = 0
    for x, y, found, kind in seeds:
        levels[x, y], footing[x, y] = found, kind
        if kind == Footing.SEEN.value:
            seen[seen_count], gaps[x, y], seen_count = (x, y), 0, seen_count + 1
        else:  # from a slope or a brink, no more than a step is trusted
            gaps[x, y] = 1 if kind >= Footing.STEEP.value else _FAR_CELLS
            others[others_count], others_count = (x, y), others_count + 1
    while seen_taken < seen_count or others_taken < others_count:
        if seen_taken < seen_count:
            x, y, seen_taken = seen[seen_taken, 0], seen[seen_taken, 1], seen_taken + 1
        else:
            x, y, others_taken = others[others_taken, 0], others[others_taken, 1], others_taken + 1
            if footing[x, y] == Footing.SEEN.value:
                continue
        for dx, dy in _SIDES:
            i, j = x + dx, y + dy
            if not (0 <= i < width and 0 <= j < height) or footing[i, j] == Footing.SEEN.value:
                continue
            # Floor that was out of reach from one side, as beside stairs, may be met from another.
            if gaps[i, j] >= 0 and gaps[x, y] > 0:
                continue
            kind, found = _footing(known[i, j], occupied[i, j], legs, levels[x, y], gaps[x, y])
            if kind == Footing.SEEN.value:
                levels[i, j], footing[i, j], gaps[i, j] = found, kind, 0
                seen[seen_count, 0], seen[seen_count, 1], seen_count = i, j, seen_count + 1
            elif gaps[i, j] < 0:
                gap = _FAR_CELLS if kind == Footing.COVERED.value else gaps[x, y] + 1
                levels[i, j], footing[i, j], gaps[i, j] = found, kind, min(gap, _FAR_CELLS)
                others[others_count, 0], others[others_count, 1] = i, j
                others_count += 1
    return levels, footing


@compiled
def _forget_specks(footing: Ints) -> None:
    """One stray reading from below the floor is not a hole."""
    is_low = footing >= Footing.HOLLOW.value
    for x in range(1, footing.shape[0] - 1):
        for y in range(1, footing.shape[1] - 1):
            if is_low[x, y] and is_low[x - 1 : x + 2, y - 1 : y + 2].sum() < 4:
                footing[x, y] = Footing.UNSEEN.value


@compiled
def _bridge(known: Ints, levels: Ints, footing: Ints) -> None:
    """Take a short gap between seen floor, or floor and an obstacle, to be floor too."""
    before, (width, height) = footing.copy(), footing.shape
    for x, y in np.ndindex(width, height):
        if before[x, y] != Footing.SEEN.value:
            continue
        if 0 < x < width - 1 and 0 < y < height - 1:
            sides = before[x - 1, y], before[x + 1, y], before[x, y - 1], before[x, y + 1]
            if min(sides) == max(sides) == Footing.SEEN.value:
                continue  # as most are, with no gap beside them
        for dx, dy in _SIDES:
            for cells in range(1, _BRIDGE_CELLS + 2):
                i, j = x + cells * dx, y + cells * dy
                if not (0 <= i < width and 0 <= j < height):
                    break
                if before[i, j] == Footing.SEEN.value or before[i, j] == Footing.COVERED.value:
                    level = int(min(levels[x, y], levels[i, j]))
                    for n in range(1, cells):
                        at = x + n * dx, y + n * dy
                        if not between(known[at], 0, level - 2):
                            levels[at], footing[at] = level, Footing.SEEN.value
                    break


@compiled
def _mark_climbs(known: Ints, occupied: Ints, levels: Ints, footing: Ints, legs: Legs) -> Ints:
    """Mark where the ground rises by more than one step, and more steeply than a ramp may."""
    marked, (width, height) = footing.copy(), footing.shape
    tops = np.full(footing.shape, np.nan, np.float32)
    middles = tops.copy()  # a surface that shows in two layers lies between them
    for x, y in np.ndindex(width, height):
        level, solid = int(levels[x, y]), int(occupied[x, y])
        if footing[x, y] == Footing.SEEN.value and between(solid, level, level):
            tops[x, y] = level
            middles[x, y] = level - 0.5 * (between(solid, level - 1, level - 1) != 0)
        elif footing[x, y] == Footing.DROP.value:
            tops[x, y] = middles[x, y] = lowest(int(known[x, y]))
    for x, y in np.argwhere(footing[2:-2, 2:-2] == Footing.SEEN.value) + 2:
        for dx, dy in _AXES:
            for way in (1, -1):
                i, j = x, y
                if np.isnan(tops[x, y]) or tops[x + way * dx, y + way * dy] == tops[x, y]:
                    continue  # the steepest stretch begins at an edge
                for cells in range(1, _STAIR_CELLS + 1):
                    i, j = i + way * dx, j + way * dy
                    is_inside = 0 <= i < width and 0 <= j < height
                    if not (is_inside and known[i, j]) or footing[i, j] == Footing.COVERED.value:
                        break
                    run = cells * math.hypot(dx, dy)
                    most = max(legs.step, _RAMP_LAYERS[int(cells > 2)] + legs.slope * run)
                    if tops[x, y] - middles[i, j] > most:
                        _mark_risers(tops, footing, marked, (x, y), (way * dx, way * dy), cells)
                        break
    return marked


@compiled
def _mark_risers(
    tops: Floats,
    footing: Ints,
    marked: Ints,
    start: tuple[int, int],
    way: tuple[int, int],
    cells: int,
) -> None:
    """On a line that falls too far: its sheer falls if it has any, or else every fall."""
    (x, y), (dx, dy) = start, way
    for least in (2, 1):
        last, is_found = 0, False
        for n in range(1, cells + 1):
            i, j, low = x + last * dx, y + last * dy, (x + n * dx, y + n * dy)
            fall = tops[i, j] - tops[low]
            if fall >= least:
                # The rough face of a far wall is not a ledge to fall from.
                is_ledge = fall >= _LEDGE_LAYERS and tops[i - 2 * dx, j - 2 * dy] >= tops[i, j] - 1
                is_drop = is_ledge or footing[low] == Footing.DROP.value
                kind, is_found = Footing.DROP.value if is_drop else Footing.STEEP.value, True
                for m in range(last, n):
                    marked[x + m * dx, y + m * dy] = max(marked[x + m * dx, y + m * dy], kind)
            last = last if np.isnan(fall) else n
        if is_found:
            return
