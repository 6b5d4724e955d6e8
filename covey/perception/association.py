"""When two sets of evidence are of one object."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats

# Depth shows only the near face of a thing, so a box is thinner than what it stands for.
_PADDING_M = 0.06


class Extents(NamedTuple):
    """Boxes and their detector embeddings, a row each."""

    low: Floats
    high: Floats
    embeddings: Floats


def overlaps(ours: Extents, theirs: Extents) -> tuple[Floats, Floats]:
    """The shared volume of each pair, as a share of the smaller box and of their union."""
    shared = np.ones((len(ours.low), len(theirs.low)))
    for axis in range(3):
        high = np.minimum.outer(ours.high[:, axis], theirs.high[:, axis])
        low = np.maximum.outer(ours.low[:, axis], theirs.low[:, axis])
        shared *= np.maximum(high - low + 2 * _PADDING_M, 0)
    our, their = ((side.high - side.low + 2 * _PADDING_M).prod(axis=1) for side in (ours, theirs))
    return shared / np.minimum.outer(our, their), shared / (np.add.outer(our, their) - shared)


def affinity(ours: Extents, theirs: Extents) -> Floats:
    """Positive for each pair that is one object, and the more so the better they agree.

    The more alike two look, the less they need to overlap: a cup is inside a table's box, but only
    a table's own half looks like the table.
    """
    of_smaller, of_union = overlaps(ours, theirs)
    cosines = ours.embeddings @ theirs.embeddings.T
    agreement = cosines + 0.25 * of_smaller + 0.5 * of_union - 0.95
    return np.where(of_smaller > 0.3, agreement, -1.0)
