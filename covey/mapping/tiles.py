"""A map tile on the wire, where it is the unit of sharing: a cube of 1.6 m from one layer."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Ints, compiled
from covey.mapping.blocks import BLOCK, BLOCK_CORNERS, TILE, TILE_SHAPE, Codes, TileKey

_NAME = re.compile(r"(-?\d{1,9}),(-?\d{1,9}),(-?\d{1,9})")
_PLANE_BYTES = TILE**3 // 8
_MAX_PLANES = 16

# A slice is the 64 voxels of a block that share an x. In a plane it has a byte for each z, with a
# bit for each y. Those bytes are gathered in one word, so that the loops compile to SIMD.
_SLICES_SHAPE = len(BLOCK_CORNERS), BLOCK, BLOCK**2
_BIT_IN_WORD = np.array([8 * z + 7 - y for y, z in np.ndindex(BLOCK, BLOCK)], np.uint64)
_BYTES_PER_X, _BYTES_PER_Z = TILE // 8, TILE**2 // 8
_FIRST_BYTE = BLOCK_CORNERS @ [TILE, 1, TILE**2] // 8  # of each block, in a plane

_Planes = NDArray[np.uint8]


def name_of(key: TileKey) -> str:
    return ",".join(map(str, key))


@lru_cache(maxsize=4096)
def key_of(name: str) -> TileKey:
    if not (match := _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} does not name a map tile")
    return int(match[1]), int(match[2]), int(match[3])


def encode_tile(tile: Codes) -> bytes:
    """Bit planes of the Gray codes, lowest first, each by z, x and y. That compresses best."""
    planes = np.zeros((int(tile.max()).bit_length(), _PLANE_BYTES), np.uint8)
    _fill_planes(np.ascontiguousarray(tile ^ (tile >> 1), np.uint16).reshape(_SLICES_SHAPE), planes)
    return planes.tobytes()


def decode_tile(payload: bytes) -> tuple[Ints, Codes]:
    """The tile's known blocks and their codes. Raises ValueError if it is malformed."""
    if len(payload) % _PLANE_BYTES or not 0 < len(payload) <= _MAX_PLANES * _PLANE_BYTES:
        raise ValueError(f"a map tile cannot have {len(payload)} bytes")
    blocks = np.empty(len(BLOCK_CORNERS), np.int64)
    slices = np.zeros(_SLICES_SHAPE, np.uint16)
    planes = np.frombuffer(payload, np.uint8).reshape(-1, _PLANE_BYTES)
    known = _fill_blocks(planes, blocks, slices)
    return blocks[:known], slices.reshape(TILE_SHAPE)[:known]


@compiled
def _fill_planes(gray: Codes, planes: _Planes) -> None:
    for bit in range(len(planes)):
        for block in range(len(_FIRST_BYTE)):
            for x in range(BLOCK):
                word, first = np.uint64(0), _FIRST_BYTE[block] + x * _BYTES_PER_X
                for voxel in range(gray.shape[2]):
                    word |= np.uint64(gray[block, x, voxel] >> bit & 1) << _BIT_IN_WORD[voxel]
                for z in range(BLOCK):
                    planes[bit, first + z * _BYTES_PER_Z] = np.uint8(word >> np.uint64(8 * z))


@compiled
def _fill_blocks(planes: _Planes, blocks: Ints, slices: Codes) -> int:
    """List the known blocks and their codes, from the start of each array, and count them."""
    known = 0
    for block in range(len(_FIRST_BYTE)):
        is_known = False
        for x in range(BLOCK):
            word, first = np.uint64(0), _FIRST_BYTE[block] + x * _BYTES_PER_X
            # A bit of a code is the XOR of the Gray code's bits from the highest down to it.
            for bit in range(len(planes) - 1, -1, -1):
                for z in range(BLOCK):
                    word ^= np.uint64(planes[bit, first + z * _BYTES_PER_Z]) << np.uint64(8 * z)
                if word:
                    is_known = True
                    for voxel in range(slices.shape[2]):
                        is_set = word >> _BIT_IN_WORD[voxel] & np.uint64(1)
                        slices[known, x, voxel] |= np.uint16(is_set << np.uint64(bit))
        blocks[known] = block
        known += is_known
    return known
