"""The lowest 1.6 m of a voxel map as grids of columns, with a bit for each voxel.

That leaves out ceilings, which would agree anywhere, and makes a comparison in 3D one look-up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Ints, Mask
from covey.mapping.alignment.survey import Points
from covey.mapping.blocks import BLOCK, TILE, TILE_BLOCKS, VOXEL_M, Layer, is_free, is_occupied

Bits = NDArray[np.uint32]  # the lowest voxel of a column is the least significant

RIM = 4  # unknown cells on every side, so that no look at a neighbour falls off the grid
ABOVE_FLOOR = np.uint32(0xFFFF_FFFC)  # the floor itself, its rugs and its noise are left out
BANDS = TILE_BLOCKS  # of height, each a byte of a column
_FARTHEST_TILES = 40  # from the middle of the map, which bounds the grids

_BIT_COUNTS = np.array([byte.bit_count() for byte in range(256)], np.uint8)


@dataclass(frozen=True, eq=False)
class Columns:
    """Grids indexed by [x, y], whose first cell has its corner at `corner`."""

    corner: complex
    solid: Bits
    free: Bits

    @classmethod
    def of(cls, voxels: Layer) -> Self:
        keys = np.array([key[:2] for key in voxels.tiles if key[2] == 0] or [(0, 0)])
        middle = keys[np.abs(keys - np.median(keys, axis=0)).sum(axis=1).argmin()]
        keys = keys[np.abs(keys - middle).max(axis=1) <= _FARTHEST_TILES]
        low = keys.min(axis=0)
        shape = (keys.max(axis=0) - low + 1) * TILE + 2 * RIM
        solid, free = np.zeros((2, *shape), np.uint32)
        for x, y in keys.tolist():
            if (tile := voxels.tiles.get((x, y, 0))) is not None:
                i, j = (np.array((x, y)) - low) * TILE + RIM
                solid[i : i + TILE, j : j + TILE] = _packed(is_occupied(tile)) & ABOVE_FLOOR
                free[i : i + TILE, j : j + TILE] = _packed(is_free(tile))
        return cls(complex(*(low * TILE - RIM) * VOXEL_M), solid, free)

    def mirrored(self) -> Self:
        """With y negated."""
        corner = self.corner.conjugate() - 1j * self.solid.shape[1] * VOXEL_M
        return type(self)(corner, self.solid[:, ::-1], self.free[:, ::-1])

    def centres(self, x: Ints, y: Ints) -> Points:
        return np.asarray(self.corner + (x + 0.5 + 1j * (y + 0.5)) * VOXEL_M)

    def cells(self, points: Points) -> tuple[Ints, Ints]:
        """A point off the grid gets a cell of the rim."""
        within, (width, depth) = (points - self.corner) / VOXEL_M, self.solid.shape
        return within.real.clip(0, width - 1).astype(int), within.imag.clip(0, depth - 1).astype(
            int
        )


def grown(grid: Bits, cells: int) -> Bits:
    """By this many cells sideways, and one up and down."""
    grid = np.asarray(grid | grid << 1 | grid >> 1, np.uint32)
    for _ in range(cells):
        grid[1:-1] |= grid[2:] | grid[:-2]
        grid[:, 1:-1] |= grid[:, 2:] | grid[:, :-2]
    return grid


def count_by_band(columns: Bits) -> Ints:
    """The bits that are set in each band, along a new last axis."""
    return _BIT_COUNTS[np.ascontiguousarray(columns, "<u4")[..., None].view(np.uint8)]


def count(columns: Bits) -> Ints:
    return np.asarray(count_by_band(columns) @ np.ones(BANDS, np.uint8))


def _packed(voxels: Mask) -> Bits:
    by_block = np.packbits(voxels, bitorder="little").reshape(*[TILE_BLOCKS] * 3, BLOCK, BLOCK)
    return np.ascontiguousarray(by_block.transpose(0, 3, 1, 4, 2)).view("<u4").reshape(TILE, TILE)
