"""A part of the fused map, in a form that compiled code can read at any voxel."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.mapping.blocks import (
    TILE,
    TILE_BITS,
    UNKNOWN,
    VOXEL_M,
    Codes,
    TileKey,
    block_at,
    voxel_at,
)
from covey.mapping.pool import Pool


class Region(NamedTuple):
    first: TileKey
    slots: Ints  # for each tile from the first, its place in `tiles`
    tiles: Codes  # the map's own, of which the first is unknown


def region_of(pool: Pool[np.uint16], low_m: Floats, high_m: Floats) -> Region:
    xs, ys, zs = (
        range(math.floor(low / VOXEL_M) // TILE, math.floor(high / VOXEL_M) // TILE + 1)
        for low, high in zip(low_m.tolist(), high_m.tolist(), strict=True)
    )
    slots = np.array(pool.slots_to_read(itertools.product(xs, ys, zs)), np.uint32)
    return Region((xs[0], ys[0], zs[0]), slots.reshape(len(xs), len(ys), len(zs)), pool.array)


@compiled
def code_at(region: Region, x: int, y: int, z: int) -> int:
    (x0, y0, z0), (nx, ny, nz) = region.first, region.slots.shape
    i, j, k = (x >> TILE_BITS) - x0, (y >> TILE_BITS) - y0, (z >> TILE_BITS) - z0
    # Without a branch, or else numba would count references to the arrays at every voxel.
    inside = (i >= 0) & (i < nx) & (j >= 0) & (j < ny) & (k >= 0) & (k < nz)
    slot = region.slots[np.uint32(i * inside), np.uint32(j * inside), np.uint32(k * inside)]
    return int(region.tiles[slot * inside, block_at(x, y, z), voxel_at(x, y, z)])


@compiled
def is_solid(region: Region, x: int, y: int, z: int) -> bool:
    code = code_at(region, x, y, z)
    return (code != UNKNOWN) & (code & 1 == 0)
