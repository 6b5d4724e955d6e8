"""A robot's own ghost: its body, as mapped by a teammate that did not know where it was.

That happens before two frames are aligned, and while a robot is frozen or unheard. A camera
cannot see through the low parts of a ghost from nearby, so they would block doors for good.
"""

import math

import numpy as np

from covey.core.arrays import compiled
from covey.core.geometry import Point3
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

GHOST_MARGIN_M = 0.15  # for depth noise, and the error of an alignment


@compiled
def hearsay(
    team: Codes, mine: Codes, foot: Point3, radius_m: float, height_m: float, erase: bool
) -> BlockSet:
    """The blocks in which a cylinder holds obstacles that only teammates have seen."""
    found = np.uint64(0)
    for x, y in np.ndindex(TILE, TILE):
        if math.hypot((x + 0.5) * VOXEL_M - foot[0], (y + 0.5) * VOXEL_M - foot[1]) >= radius_m:
            continue
        for z in range(TILE):
            at = block_at(x, y, z), voxel_at(x, y, z)
            is_hearsay = _is_occupied(team[at]) and not _is_occupied(mine[at])
            if is_hearsay and VOXEL_M < (z + 0.5) * VOXEL_M - foot[2] < height_m:
                found |= only(at[0])
                if erase and team[at] < LAST_CODE:
                    team[at] = mine[at] = team[at] + 1
    return found


@compiled
def _is_occupied(code: int) -> bool:
    return code != UNKNOWN and code & 1 == 0
