"""A layer's tiles. Those in use lie in one array, where compiled code can reach any of them.

A robot works on a few tiles at a time, however large the building. So the array has a set size, and
to make room in it the tile that has lain idle longest is compressed, to a few percent of its size.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

import numpy as np
import zstandard
from numpy.typing import NDArray

from covey.mapping.blocks import TILE_SHAPE, TileKey

_Value = TypeVar("_Value", bound=np.generic)


class _Zstandard(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_zstandard = _Zstandard()  # a new context for each tile would take half as long again


class Pool(Mapping[TileKey, NDArray[_Value]], Generic[_Value]):
    """Slot 0 stays blank, and stands for every tile that is absent.

    Slots, and the `array` that goes with them, hold until slots are next taken for writing. The
    array grows only if they outnumber its `capacity`. Indexing gives a tile to be read at once.
    """

    def __init__(
        self, dtype: type[_Value], capacity: int, shape: tuple[int, int] = TILE_SHAPE
    ) -> None:
        # A slot takes up no memory until it is written.
        self.array: NDArray[_Value] = np.zeros((capacity + 1, *shape), dtype)
        self._tiles: dict[TileKey, bytes] = {}  # compressed, or empty for one that has a slot
        self._slots: OrderedDict[TileKey, int] = OrderedDict()  # from the longest idle
        self._in_use: set[TileKey] = set()

    @property
    def size_bytes(self) -> int:
        return len(self._slots) * int(self.array[0].nbytes) + sum(map(len, self._tiles.values()))

    def slots_to_write(self, keys: Iterable[TileKey]) -> list[int]:
        """Adds the tiles that are absent."""
        self._in_use.clear()
        return [self._slot_for(key) for key in keys]

    def slots_to_read(self, keys: Iterable[TileKey]) -> list[int]:
        return [self._slot_for(key) if key in self._tiles else 0 for key in keys]

    def tile_to_write(self, key: TileKey) -> NDArray[_Value]:
        (slot,) = self.slots_to_write([key])
        tile: NDArray[_Value] = self.array[slot]
        return tile

    def tile_or_blank(self, key: TileKey) -> NDArray[_Value]:
        """It takes no slot, so a pass over the whole layer displaces nothing."""
        tile: NDArray[_Value] = self.array[self._slots.get(key, 0)]
        if compressed := self._tiles.get(key):
            # Writable, or numba would compile each function that reads it a second time.
            unpacked = bytearray(_zstandard.decompress(compressed))
            return np.frombuffer(unpacked, tile.dtype).reshape(tile.shape)
        return tile

    def __getitem__(self, key: TileKey) -> NDArray[_Value]:
        if key not in self._tiles:
            raise KeyError(key)
        return self.tile_or_blank(key)

    def __contains__(self, key: object) -> bool:
        return key in self._tiles

    def __iter__(self) -> Iterator[TileKey]:
        return iter(self._tiles)

    def __len__(self) -> int:
        return len(self._tiles)

    def _slot_for(self, key: TileKey) -> int:
        self._in_use.add(key)
        if key in self._slots:
            self._slots.move_to_end(key)
            return self._slots[key]
        slot = self._vacant_slot()
        # Even over zeros: a fresh page that is read before it is written faults twice.
        self.array[slot] = self.tile_or_blank(key)
        self._tiles[key], self._slots[key] = b"", slot
        return slot

    def _vacant_slot(self) -> int:
        if (slot := len(self._slots) + 1) < len(self.array):
            return slot
        if (idlest := next(iter(self._slots))) in self._in_use:
            full = self.array
            self.array = np.zeros((2 * slot - 1, *full.shape[1:]), full.dtype)
            self.array[:slot] = full
            return slot
        slot = self._slots.pop(idlest)
        # Copied, since zstandard's result holds on to as much memory as its input took.
        self._tiles[idlest] = bytes(memoryview(_zstandard.compress(self.array[slot].data)))
        return slot
