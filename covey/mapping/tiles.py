"""A map tile, the unit in which voxels are shared: a cube of 1.6 m from one author's layer."""

import itertools
import re

import msgpack
import numpy as np

from covey.mapping.blocks import BLOCK, LAST_CODE, BlockKey, Blocks, Codes

_TILE_BLOCKS = 4
_OFFSETS = list(itertools.product(range(_TILE_BLOCKS), repeat=3))
_KEY = re.compile(r"(-?\d{1,9}),(-?\d{1,9}),(-?\d{1,9})")
_WIDTHS = {1: "u1", 2: "<u2"}


def tile_of(block: BlockKey) -> str:
    return ",".join(str(index // _TILE_BLOCKS) for index in block)


def encode_tile(layer: Blocks, tile: str) -> bytes:
    """A bit for each block that is known, then their codes, a byte each where that is enough."""
    codes = layer.values[layer.find(_blocks_of(tile))]
    known = codes.any(axis=(1, 2, 3))
    width = 1 if codes.max() <= 255 else 2
    content = [np.packbits(known).tobytes(), width, codes[known].astype(_WIDTHS[width]).tobytes()]
    return bytes(msgpack.packb(content))


def decode_tile(tile: str, payload: bytes) -> tuple[list[BlockKey], Codes]:
    """The tile's known blocks and their codes. Raises ValueError if it is malformed."""
    try:
        bits, width, raw = msgpack.unpackb(payload)
        known = np.unpackbits(np.frombuffer(bits, np.uint8))
        keys = [key for key, bit in zip(_blocks_of(tile), known, strict=True) if bit]
        codes = np.frombuffer(raw, _WIDTHS[width]).reshape(len(keys), BLOCK, BLOCK, BLOCK)
    except (TypeError, KeyError, msgpack.UnpackException) as error:
        raise ValueError(f"not a map tile: {error!r}") from error
    return keys, np.minimum(codes.astype(np.uint16), LAST_CODE)


def _blocks_of(tile: str) -> list[BlockKey]:
    if not (match := _KEY.fullmatch(tile)):
        raise ValueError(f"{tile!r} does not name a map tile")
    x, y, z = (int(index) * _TILE_BLOCKS for index in match.groups())
    return [(x + i, y + j, z + k) for i, j, k in _OFFSETS]
