"""Surveying the ground of a large building a district at a time, since all of it takes 0.1 s.

A district's survey begins from what the last one found on its rim. Each update has the
robot's own district and one other, so teammates' news waits a few steps for its turn.
"""

import math
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Ints, Mask
from covey.mapping.blocks import TILE
from covey.mapping.grids import Patch, Window
from covey.mapping.ground import Footing

MOST_AT_ONCE_CELLS = 400_000  # any flat is surveyed whole
_REACH_PATCHES = 4  # as far as a depth camera maps
_EFFECT_CELLS = 24  # how far a change can tell on other cells' footing, but for being a way to them


def next_districts(stale: Collection[Patch], robot: Patch) -> list[list[Patch]]:
    """The stale patches about the robot, and those about the first of the others."""

    def is_near(patch: Patch, middle: Patch) -> bool:
        return math.dist(patch, middle) <= _REACH_PATCHES + 0.5

    others = [patch for patch in stale if not is_near(patch, robot)]
    own = [patch for patch in stale if is_near(patch, robot)]
    other = [patch for patch in others if is_near(patch, others[0])]
    return [district for district in (own, other) if district]


class District(NamedTuple):
    surveyed: Window  # of the grid
    kept: Window  # of that: the part that its rim has no effect on

    @classmethod
    def about(cls, corners: Collection[tuple[int, int]], shape: tuple[int, ...]) -> Self:
        """`corners` are the first cells of its patches."""
        surveyed, kept = [], []
        for firsts, size in zip(zip(*corners, strict=True), shape, strict=True):
            low, high = min(firsts) - _EFFECT_CELLS, max(firsts) + TILE + _EFFECT_CELLS
            start = max(low - _EFFECT_CELLS, 0)
            surveyed.append(slice(start, min(high + _EFFECT_CELLS, size)))
            kept.append(slice(max(low, 0) - start, min(high, size) - start))
        return cls((surveyed[0], surveyed[1]), (kept[0], kept[1]))

    def seeds(self, levels: Ints, footing: Ints, robot: tuple[int, int, int]) -> Ints:
        """For `survey`: the cells of the rim, and the robot's if it is inside."""
        (xs, ys), (x, y, level) = self.surveyed, robot
        rim = on_rim(np.ones(levels[xs, ys].shape, np.bool_))
        seeds = np.column_stack([*rim.nonzero(), levels[xs, ys][rim], footing[xs, ys][rim]])
        if xs.start < x < xs.stop - 1 and ys.start < y < ys.stop - 1:
            return np.vstack([(x - xs.start, y - ys.start, level, Footing.SEEN.value), seeds])
        return seeds

    def patches_of(self, is_marked: Mask) -> set[Patch]:
        """Those with a marked cell of the kept part, counted from the grid's first patch."""
        first = [whole.start + part.start for whole, part in zip(*self, strict=True)]
        patches = (np.argwhere(is_marked) + first) // TILE
        return {(int(each.real), int(each.imag)) for each in np.unique(patches @ (1, 1j))}


def on_rim(mask: Mask) -> Mask:
    rim = mask.copy()
    rim[1:-1, 1:-1] = False
    return rim
