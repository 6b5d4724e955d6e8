"""A map tile on the wire, where it is the unit of sharing: a cube of 1.6 m from one layer."""

import re
from functools import lru_cache

import numpy as np

from covey.core.arrays import Ints
from covey.mapping.blocks import BLOCK, TILE, TILE_BLOCKS, TILE_SHAPE, Codes, TileKey

_NAME = re.compile(r"(-?\d{1,9}),(-?\d{1,9}),(-?\d{1,9})")
_PLANE_BYTES = TILE**3 // 8
_MAX_PLANES = 16
_AS_HELD = (TILE_BLOCKS,) * 3 + (BLOCK,) * 3
_AS_SENT = (TILE_BLOCKS, BLOCK) * 3
_HELD_TO_SENT = 2, 5, 0, 3, 1, 4


def name_of(key: TileKey) -> str:
    return ",".join(map(str, key))


@lru_cache(maxsize=4096)
def key_of(name: str) -> TileKey:
    if not (match := _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} does not name a map tile")
    return int(match[1]), int(match[2]), int(match[3])


def encode_tile(tile: Codes) -> bytes:
    """Bit planes of the Gray codes, lowest first, each by z, x and y. That compresses best."""
    gray = (tile ^ (tile >> 1)).reshape(_AS_HELD).transpose(_HELD_TO_SENT)
    bits = range(int(gray.max()).bit_length())
    return b"".join(np.packbits(gray & (1 << bit) != 0).tobytes() for bit in bits)


def decode_tile(payload: bytes) -> tuple[Ints, Codes]:
    """The tile's known blocks and their codes. Raises ValueError if it is malformed."""
    if len(payload) % _PLANE_BYTES or not 0 < len(payload) <= _MAX_PLANES * _PLANE_BYTES:
        raise ValueError(f"a map tile cannot have {len(payload)} bytes")
    codes: Codes = np.zeros(TILE**3, np.uint16)
    for plane in np.frombuffer(payload, np.uint8).reshape(-1, _PLANE_BYTES)[::-1]:
        codes = np.asarray(codes * 2 | (codes & 1 ^ np.unpackbits(plane)), np.uint16)
    tile = codes.reshape(_AS_SENT).transpose(np.argsort(_HELD_TO_SENT)).reshape(TILE_SHAPE)
    blocks = np.flatnonzero(tile.max(axis=1))
    return blocks, tile[blocks]
