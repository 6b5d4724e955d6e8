"""When two sets of evidence are of one object."""

from typing import NamedTuple

import numpy as np
import shapely

from covey.core.arrays import Floats, Ints

# Depth shows only the near face of a thing, so a box is thinner than what it stands for.
_PADDING_M = 0.06
_MIN_OVERLAP = 0.3


class Extents(NamedTuple):
    """Boxes and their detector embeddings, a row each."""

    low: Floats
    high: Floats
    embeddings: Floats

    def rows(self, which: Ints) -> "Extents":
        return Extents(self.low[which], self.high[which], self.embeddings[which])


def overlaps(low: Floats, high: Floats, others: Extents) -> tuple[Floats, Floats]:
    """The shared volume, as a share of the smaller box and of the union. Rows broadcast."""

    def volume(sides_m: Floats) -> Floats:
        return np.asarray(np.maximum(sides_m + 2 * _PADDING_M, 0).prod(axis=-1))

    shared = volume(np.minimum(high, others.high) - np.maximum(low, others.low))
    ours, theirs = volume(high - low), volume(others.high - others.low)
    return shared / np.minimum(ours, theirs), shared / (ours + theirs - shared)


def affinity(ours: Extents, theirs: Extents) -> Floats:
    """Positive where two are one object, and the more so the better they agree. Rows broadcast.

    The more alike two look, the less they need to overlap: a cup is inside a table's box, but only
    a table's own half looks like the table.
    """
    of_smaller, of_union = overlaps(ours.low, ours.high, theirs)
    cosines = np.einsum("...d,...d", ours.embeddings, theirs.embeddings)
    agreement = cosines + 0.25 * of_smaller + 0.5 * of_union - 0.95
    return np.where(of_smaller > _MIN_OVERLAP, agreement, -1.0)


def group(extents: Extents) -> Ints:
    """Each row's leader: the first like it that follows no other, so that links do not chain."""
    low, high, _ = extents
    leaders = np.arange(len(low))
    footprints = shapely.box(*(low[:, :2] - _PADDING_M).T, *(high[:, :2] + _PADDING_M).T)
    pairs = shapely.STRtree(footprints).query(footprints)
    first, second = pairs[:, pairs[0] < pairs[1]]
    others = Extents(low[second], high[second], np.empty(0))
    near = overlaps(low[first], high[first], others)[0] > _MIN_OVERLAP
    first, second = first[near], second[near]
    alike = affinity(extents.rows(first), extents.rows(second)) > 0
    for leader, follower in sorted(zip(first[alike].tolist(), second[alike].tolist(), strict=True)):
        if leaders[leader] == leader and leaders[follower] == follower:
            leaders[follower] = leader
    return leaders
