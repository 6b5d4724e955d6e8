"""The voxels over each cell of the floor, as a bit for each layer near the robot's own level."""

import math

import numpy as np

from covey.core.arrays import Ints, compiled
from covey.mapping.blocks import (
    BLOCK,
    BLOCK_CORNERS,
    TILE,
    TILE_BLOCKS,
    UNKNOWN,
    BlockSet,
    Codes,
    only,
    packed,
)
from covey.mapping.voxel_map import VoxelMap

LAYERS = 62  # so that the bits, and the next one up, fit a signed integer
_STACK = 2**TILE_BLOCKS - 1  # the first block of a tile, and those above it


class Band:
    """The `count` layers from `base`, which is at the bottom of a block."""

    def __init__(self, base: int, count: int) -> None:
        self.base, self._count = base, count
        storeys = range(base // TILE, math.ceil((base + count) / TILE))
        self.blocks = {  # for each storey of tiles, its blocks that the band passes through
            z: sum(
                1 << n
                for n, up in enumerate(BLOCK_CORNERS[:, 2])
                if base <= z * TILE + up < base + count
            )
            for z in storeys
        }

    def read(
        self,
        voxels: VoxelMap,
        patch: tuple[int, int],
        stale: BlockSet,
        known: Ints,
        occupied: Ints,
        corner: tuple[int, int],
    ) -> None:
        """Rewrite the bits of the cells under the stale blocks of one stack of tiles."""
        for z in self.blocks:
            tile, bottom = voxels.tile((*patch, z)), z * TILE - self.base
            _read(tile, np.uint64(stale), bottom, self._count, known, occupied, corner)


@compiled
def between(bits: int, low: int, high: int) -> int:
    """Only the bits from `low` to `high`."""
    low, high = min(max(low, 0), LAYERS), min(max(high + 1, 0), LAYERS)
    return bits >> low << low & ((1 << high) - 1)


@compiled
def highest(bits: int) -> int:
    """The number of the highest bit that is set."""
    found = 0
    for width in (32, 16, 8, 4, 2, 1):
        found += width * (bits >> (found + width) != 0)
    return found


@compiled
def lowest(bits: int) -> int:
    return highest(bits & -bits)


@compiled
def _read(
    tile: Codes,
    stale: BlockSet,
    bottom: int,
    count: int,
    known: Ints,
    occupied: Ints,
    corner: tuple[int, int],
) -> None:
    is_known, is_solid = np.empty(BLOCK**3, np.uint8), np.empty(BLOCK**3, np.uint8)
    known_columns, solid_columns = is_known.view(np.uint64), is_solid.view(np.uint64)
    for block in range(len(BLOCK_CORNERS)):
        stack = only(block - block % TILE_BLOCKS) * np.uint64(_STACK)
        shift = bottom + BLOCK_CORNERS[block, 2]
        if not (stale & stack and 0 <= shift < count):
            continue
        for voxel in range(len(is_known)):
            code = tile[block, voxel]
            is_known[voxel], is_solid[voxel] = code != UNKNOWN, (code != UNKNOWN) & (code & 1 == 0)
        x0, y0 = corner[0] + BLOCK_CORNERS[block, 0], corner[1] + BLOCK_CORNERS[block, 1]
        others = ~((2**BLOCK - 1) << shift)
        for i in range(BLOCK):
            for j in range(BLOCK):
                at, column = (x0 + i, y0 + j), i * BLOCK + j
                known[at] = known[at] & others | packed(known_columns[column]) << shift
                occupied[at] = occupied[at] & others | packed(solid_columns[column]) << shift
