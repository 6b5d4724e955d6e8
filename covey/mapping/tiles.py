"""A map tile on the wire, where it is the unit of sharing: a cube of 1.6 m from one layer."""

import re
from functools import lru_cache

import msgpack
import numpy as np

from covey.core.arrays import Ints
from covey.mapping.blocks import TILE_SHAPE, Codes, TileKey

_NAME = re.compile(r"(-?\d{1,9}),(-?\d{1,9}),(-?\d{1,9})")
_WIDTHS = {1: "u1", 2: "<u2"}


def name_of(key: TileKey) -> str:
    return ",".join(map(str, key))


@lru_cache(maxsize=4096)
def key_of(name: str) -> TileKey:
    if not (match := _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} does not name a map tile")
    return int(match[1]), int(match[2]), int(match[3])


def encode_tile(tile: Codes) -> bytes:
    """A bit for each block that is known, then their codes, a byte each where that is enough."""
    highest = tile.max(axis=1)
    known = highest > 0
    width = 1 if highest.max() <= 255 else 2
    content = [np.packbits(known).tobytes(), width, tile[known].astype(_WIDTHS[width]).tobytes()]
    return bytes(msgpack.packb(content))


def decode_tile(payload: bytes) -> tuple[Ints, Codes]:
    """The tile's known blocks and their codes. Raises ValueError if it is malformed."""
    try:
        bits, width, raw = msgpack.unpackb(payload)
        (blocks,) = np.unpackbits(np.frombuffer(bits, np.uint8)).reshape(TILE_SHAPE[0]).nonzero()
        return blocks, np.frombuffer(raw, _WIDTHS[width]).reshape(len(blocks), TILE_SHAPE[1])
    except (TypeError, KeyError, msgpack.UnpackException) as error:
        raise ValueError(f"not a map tile: {error!r}") from error
