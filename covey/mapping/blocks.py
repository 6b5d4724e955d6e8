"""Sparse, unbounded storage for voxels, and what a voxel's code means.

A code packs a state and a revision so that the larger code wins:

    0 unknown,  1 free and 2 occupied at revision 0,  3 free and 4 occupied at revision 1,  ...

A robot that sees the opposite of the team's state writes the next code up. So newer beats older
without a clock, a tie between revisions goes to occupied, and fusing layers is a maximum.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from covey.core.arrays import Floats, Ints, Mask

VOXEL_M = 0.05
BLOCK = 8  # voxels along a block's side

UNKNOWN, FREE, OCCUPIED = 0, 1, 2
LAST_CODE = 65534  # even, so a voxel that runs out of revisions stays occupied

Codes = NDArray[np.uint16]
BlockKey = tuple[int, int, int]


def is_free(codes: Codes) -> Mask:
    return np.asarray(codes & 1 == 1)


def is_occupied(codes: Codes) -> Mask:
    return np.asarray((codes & 1 == 0) & (codes != UNKNOWN))


def voxel_of(points: Floats) -> Ints:
    return np.asarray(np.floor(points / VOXEL_M), np.int64)


class Blocks:
    """Blocks of voxels in one array, so that compiled code can reach them by slot.

    Slot 0 is never written, and stands for every block that is absent.
    """

    def __init__(self, dtype: DTypeLike = np.uint16) -> None:
        self.values: NDArray[Any] = np.zeros((64, BLOCK, BLOCK, BLOCK), dtype)
        self._slots: dict[BlockKey, int] = {}

    def find(self, keys: Iterable[BlockKey]) -> Ints:
        return np.array([self._slots.get(key, 0) for key in keys], np.int64)

    def allocate(self, keys: Iterable[BlockKey]) -> Ints:
        """Like `find`, adding the blocks that are absent. It may replace `values`."""
        slots = [self._slots.setdefault(key, len(self._slots) + 1) for key in keys]
        if len(self._slots) >= len(self.values):
            grown = np.zeros((2 * len(self._slots), BLOCK, BLOCK, BLOCK), self.values.dtype)
            grown[: len(self.values)] = self.values
            self.values = grown
        return np.array(slots, np.int64)

    def raise_to(self, keys: list[BlockKey], codes: Codes) -> Mask:
        """Take the maximum with these blocks, and say which of them changed."""
        slots = self.allocate(keys)
        changed = (codes > self.values[slots]).any(axis=(1, 2, 3))
        self.values[slots] = np.maximum(self.values[slots], codes)
        return np.asarray(changed)

    def dense(self, low: Ints, high: Ints) -> Codes:
        """A copy of the voxels from index `low` up to, but not including, `high`."""
        first = low // BLOCK
        counts = (high - 1) // BLOCK + 1 - first
        keys = as_keys(np.indices(tuple(counts)).reshape(3, -1).T + first)
        blocks = self.values[self.find(keys)].reshape(*counts, BLOCK, BLOCK, BLOCK)
        voxels = blocks.transpose(0, 3, 1, 4, 2, 5).reshape(counts * BLOCK)
        wanted = tuple(map(slice, low - first * BLOCK, high - first * BLOCK))
        return np.ascontiguousarray(voxels[wanted])

    def occupied_voxels(self) -> Ints:
        corners = np.array(list(self._slots), np.int64).reshape(-1, 3) * BLOCK
        found = np.argwhere(is_occupied(self.values[1 : len(self._slots) + 1]))
        voxels: Ints = corners[found[:, 0]] + found[:, 1:]
        return voxels


def as_keys(indices: Ints) -> list[BlockKey]:
    return list(map(tuple, indices.tolist()))
