"""Carrying a tile from one frame into another. Frames share a floor, so columns move whole."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from covey.core.arrays import Ints, compiled
from covey.core.geometry import IDENTITY, Pose
from covey.mapping.blocks import TILE, TILE_SHAPE, VOXEL_M, Codes, TileKey, block_at, voxel_at

_TILE_M = TILE * VOXEL_M


def resampled(
    key: TileKey, blocks: Ints, codes: Codes, new_from_old: Pose
) -> Iterator[tuple[TileKey, Ints, Codes]]:
    """The tiles of the new frame that these blocks fall in, each with its known blocks."""
    if new_from_old == IDENTITY:
        yield key, blocks, codes
        return
    old = np.zeros(TILE_SHAPE, np.uint16)
    old[blocks] = codes
    new_from_tile = new_from_old @ Pose(key[0] * _TILE_M, key[1] * _TILE_M, 0.0)
    corners = [new_from_tile.place((x, y)) for x in (0.0, _TILE_M) for y in (0.0, _TILE_M)]
    xs, ys = (
        range(math.floor(min(along) / _TILE_M), math.floor(max(along) / _TILE_M) + 1)
        for along in zip(*corners, strict=True)
    )
    for x, y in itertools.product(xs, ys):
        new = _sample(old, *(new_from_tile.inverse() @ Pose(x * _TILE_M, y * _TILE_M, 0.0)))
        if len(known := np.flatnonzero(new.max(axis=1))):
            yield (x, y, key[2]), known, new[known]


@compiled
def _sample(old: Codes, x_m: float, y_m: float, yaw: float) -> Codes:
    """The tile whose corner has this pose in `old`. Each column is the one under its centre."""
    new = np.zeros_like(old)
    cos, sin = math.cos(yaw), math.sin(yaw)
    for i, j in np.ndindex(TILE, TILE):
        x = math.floor(x_m / VOXEL_M + cos * (i + 0.5) - sin * (j + 0.5))
        y = math.floor(y_m / VOXEL_M + sin * (i + 0.5) + cos * (j + 0.5))
        if 0 <= x < TILE and 0 <= y < TILE:
            for z in range(TILE):
                new[block_at(i, j, z), voxel_at(i, j, z)] = old[
                    block_at(x, y, z), voxel_at(x, y, z)
                ]
    return new
