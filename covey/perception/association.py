"""When two sets of evidence are of one object."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled

# Depth shows only the near face of a thing, so a box is thinner than what it stands for.
_PADDING_M = 0.06
_MIN_OVERLAP = 0.3


class Extents(NamedTuple):
    """Boxes and their unit detector embeddings, in float32, a row each."""

    low: Floats
    high: Floats
    embeddings: Floats


def overlaps(low: Floats, high: Floats, others: Extents) -> tuple[Floats, Floats]:
    """The shared volume, as a share of the smaller box and of the union. Rows broadcast."""

    def volume(sides_m: Floats) -> Floats:
        return np.asarray(np.maximum(sides_m + 2 * _PADDING_M, 0).prod(axis=-1))

    shared = volume(np.minimum(high, others.high) - np.maximum(low, others.low))
    ours, theirs = volume(high - low), volume(others.high - others.low)
    return shared / np.minimum(ours, theirs), shared / (ours + theirs - shared)


def best_match(low: Floats, high: Floats, embedding: Floats, others: Extents) -> int | None:
    """The row of `others` that is most surely the same object, if any is."""
    row = _best_match(low, high, embedding, *others)
    return row if row >= 0 else None


def group(extents: Extents) -> Ints:
    """Each row's leader: the first like it that follows no other, so that links do not chain."""
    return _group(*extents)


@compiled
def _best_match(
    low: Floats, high: Floats, embedding: Floats, lows: Floats, highs: Floats, embeddings: Floats
) -> int:
    best, most = -1, 0.0
    for row in range(len(lows)):
        if _are_near(low[0], high[0], lows[row, 0], highs[row, 0]):
            affinity = _affinity(low, high, embedding, lows[row], highs[row], embeddings[row])
            if affinity > most:
                best, most = row, affinity
    return best


@compiled
def _group(low: Floats, high: Floats, embeddings: Floats) -> Ints:
    leaders = np.arange(len(low))
    for a in range(len(low)):
        if leaders[a] != a:
            continue
        for b in range(a + 1, len(low)):
            if (
                _are_near(low[a, 0], high[a, 0], low[b, 0], high[b, 0])
                & _are_near(low[a, 1], high[a, 1], low[b, 1], high[b, 1])
                and leaders[b] == b
                and _affinity(low[a], high[a], embeddings[a], low[b], high[b], embeddings[b]) > 0
            ):
                leaders[b] = a
    return leaders


@compiled
def _are_near(low: float, high: float, other_low: float, other_high: float) -> bool:
    """Along one axis. It rules out most pairs cheaply."""
    return min(high, other_high) - max(low, other_low) > -2 * _PADDING_M


@compiled
def _affinity(
    low: Floats,
    high: Floats,
    embedding: Floats,
    other_low: Floats,
    other_high: Floats,
    other_embedding: Floats,
) -> float:
    """Positive where two are one object, and the more so the better they agree.

    The more alike two look, the less they need to overlap: a cup is inside a table's box, but only
    a table's own half looks like the table.
    """
    ours = theirs = shared = 1.0
    for axis in range(3):
        ours *= high[axis] - low[axis] + 2 * _PADDING_M
        theirs *= other_high[axis] - other_low[axis] + 2 * _PADDING_M
        common_m = min(high[axis], other_high[axis]) - max(low[axis], other_low[axis])
        shared *= max(common_m + 2 * _PADDING_M, 0.0)
    of_smaller, of_union = shared / min(ours, theirs), shared / (ours + theirs - shared)
    if of_smaller <= _MIN_OVERLAP:
        return -1.0
    return float(np.dot(embedding, other_embedding) + 0.25 * of_smaller + 0.5 * of_union - 0.95)
