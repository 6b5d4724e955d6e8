"""Clearing the space that a body fills, or once filled.

A robot's own ghost is its body, as mapped by a teammate that did not know where it was. That
happens before two frames are aligned, and while a robot is frozen or unheard. A camera cannot see
through the low parts of a ghost from nearby, so they would block doors for good.

Each function takes one tile of the fused and of the own layer, and a body whose place is relative
to that tile. It returns the blocks concerned.
"""

import math

import numpy as np

from covey.core.arrays import compiled
from covey.mapping.blocks import (
    LAST_CODE,
    TILE,
    UNKNOWN,
    VOXEL_M,
    BlockSet,
    Codes,
    block_at,
    only,
    voxel_at,
)
from covey.mapping.bodies import Body, outside_m

GHOST_MARGIN_M = 0.15  # for depth noise, and the error of an alignment


@compiled
def vacate_tile(team: Codes, mine: Codes, body: Body) -> BlockSet:
    """Free what a body fills, but for any step or slope that it may be standing on."""
    changed = np.uint64(0)
    x0, y0, across, along = _columns_near(body)
    for i, j in np.ndindex(across, along):
        x, y = x0 + i, y0 + j
        inside_m, slope_m = _column(body, x, y)
        for z in range(TILE * (inside_m > 0)):
            at, up_m = (block_at(x, y, z), voxel_at(x, y, z)), (z + 0.5) * VOXEL_M - body.ground_m
            code = team[at]
            if code & 1 or code == LAST_CODE or not VOXEL_M + slope_m < up_m < body.height_m:
                continue
            # A voxel at the body's edge may also hold part of a real obstacle, which must stay.
            if code == UNKNOWN or (inside_m > VOXEL_M and _is_over_a_step(body, up_m - slope_m)):
                team[at] = mine[at] = code + 1
                changed |= only(at[0])
    return changed


@compiled
def hearsay(team: Codes, mine: Codes, body: Body, erase: bool) -> BlockSet:
    """Find, or erase, the obstacles within a body that only teammates have seen."""
    found = np.uint64(0)
    x0, y0, across, along = _columns_near(body)
    for i, j in np.ndindex(across, along):
        x, y = x0 + i, y0 + j
        inside_m, slope_m = _column(body, x, y)
        for z in range(TILE * (inside_m > 0)):
            at, up_m = (block_at(x, y, z), voxel_at(x, y, z)), (z + 0.5) * VOXEL_M - body.ground_m
            if not _is_occupied(team[at]) or _is_occupied(mine[at]) or up_m >= body.height_m:
                continue
            # What proves a ghost cannot be ground. Once it is proven, its feet go too.
            is_level = abs(body.ground_m) < VOXEL_M / 2
            is_foot = erase and up_m > VOXEL_M + (0.0 if is_level else slope_m)
            if is_foot or _is_over_a_step(body, up_m - slope_m):
                found |= only(at[0])
                if erase and team[at] < LAST_CODE:
                    team[at] = mine[at] = team[at] + 1
    return found


@compiled
def evict_tile(team: Codes, mine: Codes, body: Body) -> BlockSet:
    """Erase every obstacle within a body that is known to have left, whoever saw it."""
    changed = np.uint64(0)
    x0, y0, across, along = _columns_near(body)
    for i, j in np.ndindex(across, along):
        x, y = x0 + i, y0 + j
        for z in range(TILE * (_column(body, x, y)[0] > 0)):
            at, up_m = (block_at(x, y, z), voxel_at(x, y, z)), (z + 0.5) * VOXEL_M - body.ground_m
            if _is_occupied(team[at]) and team[at] < LAST_CODE and VOXEL_M < up_m < body.height_m:
                team[at] = mine[at] = team[at] + 1
                changed |= only(at[0])
    return changed


@compiled
def _columns_near(body: Body) -> tuple[int, int, int, int]:
    """Of the tile's columns that may be within the body: the first, and how many in x and y."""
    reach_m = body.radius_m + math.hypot(body.half_length_m, body.half_width_m)
    x0 = max(math.floor((body.x - reach_m) / VOXEL_M), 0)
    y0 = max(math.floor((body.y - reach_m) / VOXEL_M), 0)
    x1 = min(math.ceil((body.x + reach_m) / VOXEL_M), TILE)
    y1 = min(math.ceil((body.y + reach_m) / VOXEL_M), TILE)
    return x0, y0, max(x1 - x0, 0), max(y1 - y0, 0)


@compiled
def _column(body: Body, x: int, y: int) -> tuple[float, float]:
    """How far within the body a column is, and how far the ground may have risen there."""
    x_m, y_m = (x + 0.5) * VOXEL_M, (y + 0.5) * VOXEL_M
    slope_m = body.rise * math.sqrt((x_m - body.x) ** 2 + (y_m - body.y) ** 2)
    return -outside_m(body, x_m, y_m), slope_m


@compiled
def _is_over_a_step(body: Body, up_m: float) -> bool:
    return up_m > max(VOXEL_M, body.step_m + VOXEL_M / 2)


@compiled
def _is_occupied(code: int) -> bool:
    return code != UNKNOWN and code & 1 == 0
