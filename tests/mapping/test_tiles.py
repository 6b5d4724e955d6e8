"""The bytes of a map tile."""

import numpy as np
import pytest

from covey.mapping.blocks import BLOCK_CORNERS, TILE, TILE_SHAPE, VOXEL_OFFSETS
from covey.mapping.tiles import decode_tile, encode_tile


def random_tile(planes):
    rng = np.random.default_rng(planes)
    tile = rng.integers(0, 2**planes, TILE_SHAPE, np.uint16)
    tile[rng.random(len(tile)) < 0.5] = 0
    tile.reshape(-1, 64)[rng.random(512) < 0.5] = 0
    return tile


@pytest.mark.parametrize("planes", [1, 2, 9, 16])
def test_a_tile_is_sent_as_bit_planes_of_gray_codes_by_z_x_and_y(planes):
    tile, codes = random_tile(planes), np.zeros((TILE,) * 3, np.uint16)
    x, y, z = np.moveaxis(BLOCK_CORNERS[:, None] + VOXEL_OFFSETS, -1, 0)
    codes[z, x, y] = tile
    bits = [(codes ^ codes >> 1) >> bit & 1 for bit in range(planes)]
    assert encode_tile(tile) == np.packbits(bits).tobytes()


@pytest.mark.parametrize("planes", [1, 2, 9, 16])
def test_a_tile_s_known_blocks_come_back(planes):
    tile = random_tile(planes)
    blocks, codes = decode_tile(encode_tile(tile))
    assert np.array_equal(blocks, np.flatnonzero(tile.any(axis=1)))
    assert np.array_equal(codes, tile[blocks])


def test_a_plane_of_zeros_has_no_known_block():
    blocks, codes = decode_tile(bytes(TILE**3 // 8))
    assert (blocks.shape, codes.shape) == ((0,), (0, TILE_SHAPE[1]))
