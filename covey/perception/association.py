"""When two sets of evidence are of one object."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled, inlined

# Depth shows only the near face of a thing, so a box is thinner than what it stands for.
_PADDING_M = 0.06
_REACH_M = 2 * _PADDING_M
_MIN_OVERLAP = 0.3
# Embeddings of different detectors mean nothing to each other, so labels stand in for the cosine.
SAME_KIND_COSINE, OTHER_KIND_COSINE = 0.75, 0.45


class Extents(NamedTuple):
    """Boxes and their unit detector embeddings, in float32, a row each."""

    low: Floats
    high: Floats
    embeddings: Floats

    def rows(self, which: Ints) -> "Extents":
        return Extents(*(column.take(which, axis=0) for column in self))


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


def best_fit(low: Floats, high: Floats, others: Extents) -> tuple[int, float]:
    """The row of `others` that shares most of its union with a box, and that share."""
    return _best_fit(np.asarray(low, float), np.asarray(high, float), others.low, others.high)


@compiled
def group(
    low: Floats, high: Floats, embeddings: Floats, which: Ints, detectors: Ints, kinds: Ints
) -> tuple[Ints, Ints]:
    """Each box joins the first leader that it is like, or else leads, so links do not chain.

    Box n looks like `embeddings[which[n]]` to `detectors[n]`, which is 0 if that is not known.
    Returns each group's leader and each box's group.
    """
    leaders, groups, count = np.empty(len(low), np.int64), np.full(len(low), -1), 0
    pairs, pair = touching(low, high), 0
    for a in range(len(low)):
        first = pair
        while pair < len(pairs) and pairs[pair, 0] == a:
            pair += 1
        if groups[a] >= 0:
            continue
        leaders[count], groups[a] = a, count
        for b in pairs[first:pair, 1]:
            needed = _cosine_needed(low[a], high[a], low[b], high[b]) if groups[b] < 0 else np.inf
            if needed == np.inf:
                continue
            cosine = SAME_KIND_COSINE if kinds[a] == kinds[b] else OTHER_KIND_COSINE
            if detectors[a] == detectors[b] != 0:
                cosine = np.dot(embeddings[which[a]], embeddings[which[b]])
            if cosine > needed:
                groups[b] = count
        count += 1
    return leaders[:count], groups


@compiled
def touching(low: Floats, high: Floats) -> Ints:
    """The pairs of boxes that may overlap, of shape (n, 2). The lower row is first, and rises."""
    by_x = np.argsort(low[:, 0])  # so that each is held against only one strip of a building
    lows, highs = low[by_x].T.copy(), high[by_x].T.copy()
    widest_m = (highs[0] - lows[0]).max() if len(low) else 0.0
    firsts = np.searchsorted(lows[0], low[:, 0] - widest_m - _REACH_M)
    ends = np.searchsorted(lows[0], high[:, 0] + _REACH_M, side="right")
    near, pairs = np.empty(len(low), np.bool_), []
    for a in range(len(low)):
        _mark_near(low[a], high[a], lows, highs, firsts[a], near[: ends[a] - firsts[a]])
        for n in range(ends[a] - firsts[a]):
            if near[n] and by_x[firsts[a] + n] > a:
                pairs.append(a)
                pairs.append(by_x[firsts[a] + n])
    return np.array(pairs, np.int64).reshape(-1, 2)


@compiled
def _best_match(
    low: Floats, high: Floats, embedding: Floats, lows: Floats, highs: Floats, embeddings: Floats
) -> int:
    near = np.empty(len(lows), np.bool_)
    _mark_near(low, high, lows.T.copy(), highs.T.copy(), 0, near)
    best, most = -1, 0.0
    for row in range(len(lows)):
        needed = _cosine_needed(low, high, lows[row], highs[row]) if near[row] else np.inf
        if needed < np.inf:
            affinity = np.dot(embedding, embeddings[row]) - needed
            if affinity > most:
                best, most = row, affinity
    return best


@compiled
def _best_fit(low: Floats, high: Floats, lows: Floats, highs: Floats) -> tuple[int, float]:
    best, most = 0, 0.0
    for row in range(len(lows)):
        _, of_union = _overlap(low, high, lows[row], highs[row])
        if of_union > most:
            best, most = row, of_union
    return best, most


@compiled
def _mark_near(
    low: Floats, high: Floats, lows: Floats, highs: Floats, first: int, near: Mask
) -> None:
    """Which boxes, (3, n), from `first` on, touch this one. It has no branch, for SIMD's sake."""
    x0, y0, z0 = low[0] - _REACH_M, low[1] - _REACH_M, low[2] - _REACH_M
    x1, y1, z1 = high[0] + _REACH_M, high[1] + _REACH_M, high[2] + _REACH_M
    for n in range(len(near)):
        b = np.uint64(first + n)
        starts_before = (lows[0, b] < x1) & (lows[1, b] < y1) & (lows[2, b] < z1)
        near[n] = starts_before & (highs[0, b] > x0) & (highs[1, b] > y0) & (highs[2, b] > z0)


@compiled
def _cosine_needed(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> float:
    """How alike two boxes must look to be one object.

    The more alike two look, the less they need to overlap: a cup is inside a table's box, but only
    a table's own half looks like the table.
    """
    of_smaller, of_union = _overlap(low, high, other_low, other_high)
    if of_smaller <= _MIN_OVERLAP:
        return np.inf
    return 0.95 - 0.25 * of_smaller - 0.5 * of_union


@inlined
def _overlap(
    low: Floats, high: Floats, other_low: Floats, other_high: Floats
) -> tuple[float, float]:
    """`overlaps`, for two boxes."""
    ours = theirs = shared = 1.0
    for axis in range(3):
        ours *= high[axis] - low[axis] + 2 * _PADDING_M
        theirs *= other_high[axis] - other_low[axis] + 2 * _PADDING_M
        common_m = min(high[axis], other_high[axis]) - max(low[axis], other_low[axis])
        shared *= max(common_m + 2 * _PADDING_M, 0.0)
    return shared / min(ours, theirs), shared / (ours + theirs - shared)
