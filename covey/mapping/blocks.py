"""Sparse, unbounded storage for voxels, and what a voxel's code means.

A code packs a state and a revision so that the larger code wins:

    0 unknown,  1 free and 2 occupied at revision 0,  3 free and 4 occupied at revision 1,  ...

A robot that sees the opposite of the team's state writes the next code up. So newer beats older
without a clock, a tie between revisions goes to occupied, and fusing layers is a maximum.

Voxels are held in tiles of 4x4x4 blocks of 8x8x8, as arrays indexed by [block, voxel], where both
numbers count z fastest. Python deals in tiles, which are few, and compiled code in blocks.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints, Mask, compiled

VOXEL_M = 0.05
BLOCK = 8  # voxels along a block's side
TILE_BLOCKS = 4  # blocks along a tile's side
TILE = TILE_BLOCKS * BLOCK
TILE_SHAPE = TILE_BLOCKS**3, BLOCK**3
# Hot loops shift and mask, since numba compiles `//` and `%` with branches for negative numbers.
BLOCK_BITS, TILE_BITS = BLOCK.bit_length() - 1, TILE.bit_length() - 1

# Where each numbered block lies in its tile, and each numbered voxel in its block, in voxels.
BLOCK_CORNERS = np.argwhere(np.ones((TILE_BLOCKS,) * 3)) * BLOCK
VOXEL_OFFSETS = np.argwhere(np.ones((BLOCK,) * 3))

UNKNOWN, FREE, OCCUPIED = 0, 1, 2
LAST_CODE = 65534  # even, so a voxel that runs out of revisions stays occupied

Codes = NDArray[np.uint16]
TileKey = tuple[int, int, int]
BlockSet = int | np.uint64  # some of a tile's blocks, as a bit for each
ALL_BLOCKS = 2 ** len(BLOCK_CORNERS) - 1


def is_free(codes: Codes) -> Mask:
    return np.asarray(codes & 1 == 1)


def is_occupied(codes: Codes) -> Mask:
    return np.asarray((codes & 1 == 0) & (codes != UNKNOWN))


def voxel_of(points: Floats) -> Ints:
    return np.asarray(np.floor(points / VOXEL_M), np.int64)


class Layer:
    """The tiles of which anything is known. Indexing `tiles` adds one that is absent."""

    def __init__(self) -> None:
        self.tiles: defaultdict[TileKey, Codes] = defaultdict(_blank_tile)

    def dense(self, low: Ints, high: Ints) -> Codes:
        return dense(self.tiles, low, high)

    def occupied_voxels(self) -> Ints:
        return occupied_voxels(self.tiles)


def dense(tiles: Mapping[TileKey, Codes], low: Ints, high: Ints) -> Codes:
    """A copy of the voxels from index `low` up to, but not including, `high`."""
    voxels, (x0, y0, z0) = np.zeros(high - low, np.uint16), low.tolist()
    spans = map(range, (low // TILE).tolist(), ((high - 1) // TILE + 1).tolist())
    for x, y, z in itertools.product(*spans):
        if (x, y, z) in tiles:
            _copy_out(tiles[x, y, z], (x * TILE - x0, y * TILE - y0, z * TILE - z0), voxels)
    return voxels


def occupied_voxels(tiles: Mapping[TileKey, Codes]) -> Ints:
    found = [np.empty((0, 3), np.int64)]
    for key, tile in tiles.items():
        blocks, voxels = np.divmod(np.flatnonzero(is_occupied(tile)), BLOCK**3)
        found.append(np.multiply(key, TILE) + BLOCK_CORNERS[blocks] + VOXEL_OFFSETS[voxels])
    return np.concatenate(found)


def _blank_tile() -> Codes:
    return np.zeros(TILE_SHAPE, np.uint16)


@compiled
def block_at(x: int, y: int, z: int) -> int:
    """The number, within its tile, of the block that holds this voxel."""
    last = TILE_BLOCKS - 1
    i, j, k = x >> BLOCK_BITS & last, y >> BLOCK_BITS & last, z >> BLOCK_BITS & last
    return (i * TILE_BLOCKS + j) * TILE_BLOCKS + k


@compiled
def voxel_at(x: int, y: int, z: int) -> int:
    """The number of this voxel within its block."""
    last = BLOCK - 1
    return ((x & last) * BLOCK + (y & last)) * BLOCK + (z & last)


@compiled
def only(block: int) -> np.uint64:
    """The BlockSet of one block."""
    return np.uint64(1) << np.uint64(block)


@compiled
def packed(flags: np.uint64) -> int:
    """Eight bytes that are each 0 or 1, as eight bits with the first lowest."""
    return int(np.uint8(flags * np.uint64(0x0102040810204080) >> np.uint64(56)))


@compiled
def mark_occupied(bits: NDArray[np.uint8], blocks: Ints, codes: Codes) -> None:
    """In a tile of `packed` bits, set those of the occupied voxels of these blocks."""
    flags = np.empty(BLOCK**3, np.uint8)
    columns = flags.view(np.uint64)
    for n in range(len(blocks)):
        block = blocks[n]
        for voxel in range(len(flags)):
            flags[voxel] = (codes[n, voxel] != UNKNOWN) & (codes[n, voxel] & 1 == 0)
        for column in range(len(columns)):
            bits[block, column] |= packed(columns[column])


@compiled
def raise_to(tile: Codes, blocks: Ints, codes: Codes) -> BlockSet:
    """Take the maximum with the codes of these blocks, and return those that changed."""
    changed = np.uint64(0)
    for n, block in enumerate(blocks):
        held, offered, rises = tile[block], codes[n], False
        for voxel in range(len(held)):
            rises |= offered[voxel] > held[voxel]
        if rises:
            changed |= only(block)
            for voxel in range(len(held)):
                held[voxel] = max(held[voxel], min(offered[voxel], LAST_CODE))
    return changed


@compiled
def _copy_out(tile: Codes, corner: tuple[int, int, int], voxels: Codes) -> None:
    """Copy what falls within `voxels` of a tile whose first voxel is at `corner` there."""
    for x in range(max(-corner[0], 0), min(voxels.shape[0] - corner[0], TILE)):
        for y in range(max(-corner[1], 0), min(voxels.shape[1] - corner[1], TILE)):
            for z in range(max(-corner[2], 0), min(voxels.shape[2] - corner[2], TILE)):
                code = tile[block_at(x, y, z), voxel_at(x, y, z)]
                voxels[corner[0] + x, corner[1] + y, corner[2] + z] = code
