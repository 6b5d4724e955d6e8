"""Tiles in one array, so that compiled code can reach any of them without a copy."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from covey.mapping.blocks import TILE_SHAPE, TileKey

_FIRST_CAPACITY = 256  # a slot takes up no memory until it is written

_Value = TypeVar("_Value", bound=np.generic)


class Pool(Mapping[TileKey, NDArray[_Value]], Generic[_Value]):
    """Slot 0 stays blank, and stands for every tile that is absent.

    Adding a tile may move `array`, so neither it nor a tile of it is to be kept meanwhile.
    """

    def __init__(self, dtype: type[_Value]) -> None:
        self.array: NDArray[_Value] = np.zeros((_FIRST_CAPACITY, *TILE_SHAPE), dtype)
        self.slots: dict[TileKey, int] = {}

    def slot_for(self, key: TileKey) -> int:
        """Adds the tile if it is absent."""
        slot = self.slots.setdefault(key, len(self.slots) + 1)
        if slot == len(self.array):
            full, self.array = self.array, np.zeros((2 * slot, *TILE_SHAPE), self.array.dtype)
            self.array[:slot] = full
        return slot

    def tile_for(self, key: TileKey) -> NDArray[_Value]:
        """Adds the tile if it is absent."""
        slot = self.slot_for(key)
        tile: NDArray[_Value] = self.array[slot]
        return tile

    def __getitem__(self, key: TileKey) -> NDArray[_Value]:
        tile: NDArray[_Value] = self.array[self.slots[key]]
        return tile

    def __contains__(self, key: object) -> bool:
        return key in self.slots

    def __iter__(self) -> Iterator[TileKey]:
        return iter(self.slots)

    def __len__(self) -> int:
        return len(self.slots)
