"""Dijkstra's search over the floor's cells, taken only as far as it is asked.

Most steps need only the way to one place nearby, and a building has half a million cells.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.mapping.blocks import VOXEL_M

WEIGHT_UNIT = 0.1  # a weight takes a byte, which keeps a building's in the cache
_BUCKETS = 64  # more than the dearest step costs, in cell widths
_NEIGHBOURS = (-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)
_NOWHERE = 0  # a cell of the rim, which no way reaches


class _Queue(NamedTuple):
    """A ring of buckets in place of a heap.

    A bucket is a linked list of entries, and a cell gets an entry each time that its cost falls.
    Spent entries are used again, which keeps them few enough to stay in the cache.
    """

    last_entry: Ints  # of each bucket
    entry_cell: Ints
    entry_before: Ints
    is_spread: Mask  # by cell
    counters: Ints  # entries made, entries waiting, the bucket in hand, and the last spent entry


class Wavefront:
    """The least cost of a way from `start` to each cell, given a metre's weight in each.

    A way may enter a cell of negative `rank_m` only from one that is lower still.
    """

    def __init__(self, rank_m: Floats, weights: Ints, start: tuple[int, int]) -> None:
        self.weights = weights
        self._rank_m = rank_m
        self._cost_m = np.full(rank_m.shape, np.inf, np.float32)
        self._queue = _queue_of(self._cost_m, *start)

    def within(self, most_m: float) -> Floats:
        """Only the costs up to `most_m` are final. They are infinite where there is no way."""
        self._spread(_NOWHERE, most_m)
        return self._cost_m

    def ends_within(self, most_m: float) -> bool:
        """Whether no cell that can be reached costs more."""
        self._spread(_NOWHERE, most_m)
        _, waiting, bucket, _ = self._queue.counters.tolist()
        return bool(not waiting and (bucket + 1) * VOXEL_M <= most_m)

    def at(self, x: int, y: int) -> float:
        self._spread(x * self._rank_m.shape[1] + y, math.inf)
        return float(self._cost_m[x, y])

    def cells_to(self, x: int, y: int) -> Ints:
        """From the start to a cell whose cost `at` has found to be finite."""
        return _trace_back(self._cost_m, self._rank_m, self.weights, x, y)

    def _spread(self, to_cell: int, most_m: float) -> None:
        if self._queue.counters[1]:
            _spread(self._rank_m, self.weights, self._cost_m, self._queue, to_cell, most_m)


def _queue_of(cost_m: Floats, x: int, y: int) -> _Queue:
    width, height = cost_m.shape
    queue = _Queue(
        np.full(_BUCKETS, -1, np.int32),
        _room_for(len(_NEIGHBOURS) * cost_m.size),
        _room_for(len(_NEIGHBOURS) * cost_m.size),
        np.zeros(cost_m.size, np.bool_),
        np.array([0, 0, 0, -1]),
    )
    if 0 < x < width - 1 and 0 < y < height - 1:
        queue.entry_cell[0], queue.entry_before[0], queue.last_entry[0] = x * height + y, -1, 0
        cost_m[x, y], queue.counters[:2] = 0.0, 1
    return queue


@compiled
def _room_for(entries: int) -> Ints:
    """Few are ever touched. Numpy's own arrays would take huge pages for those."""
    return np.empty(entries, np.int32)


@compiled
def _step_cost_m(i: int, j: int, weight: int, from_rank_m: float, to_rank_m: float) -> np.float32:
    allowed = (to_rank_m >= 0) | (to_rank_m > from_rank_m)
    unit_m = np.float32(WEIGHT_UNIT * VOXEL_M * (math.sqrt(2) if i and j else 1.0))
    return unit_m * np.float32(weight) if allowed else np.float32(np.inf)


@compiled
def _spread(
    rank_m: Floats, weights: Ints, costs_m: Floats, queue: _Queue, to_cell: int, most_m: float
) -> None:
    """Go on until the cost of `to_cell` is final, or all those up to `most_m` are.

    No step costs less than a bucket is wide, so the cells of one bucket cannot improve each other,
    and may be taken in any order. No way leads through the rim of unseen cells at the grid's edge.
    """
    height, (last_entry, entry_cell, entry_before, is_spread, counters) = rank_m.shape[1], queue
    cost_m, ranks_m, weight = costs_m.ravel(), rank_m.ravel(), weights.ravel()
    count, waiting, bucket, spent = counters
    improved = np.empty(len(_NEIGHBOURS) + 1, np.uint32)
    while waiting:
        entry = last_entry[bucket % _BUCKETS]
        if entry < 0:
            if bucket * VOXEL_M > min(cost_m[to_cell], most_m):
                break
            bucket += 1
            continue
        cell, last_entry[bucket % _BUCKETS] = np.uint32(entry_cell[entry]), entry_before[entry]
        entry_before[entry], spent, waiting = spent, entry, waiting - 1
        if is_spread[cell] or not height < cell < len(cost_m) - height - 1:
            continue
        cost, rank, found, is_spread[cell] = cost_m[cell], ranks_m[cell], 0, True
        for i, j in _NEIGHBOURS:  # without branches, which would be unpredictable
            beside = np.uint32(cell + i * height + j)
            total = cost + _step_cost_m(i, j, weight[beside], rank, ranks_m[beside])
            improved[found] = beside
            found += total < cost_m[beside]
            cost_m[beside] = min(total, cost_m[beside])
        for n in range(found):
            due = max(int(cost_m[improved[n]] * (1 / VOXEL_M)), bucket) % _BUCKETS
            if spent < 0:
                entry_before[count], spent, count = -1, count, count + 1
            entry, spent = spent, entry_before[spent]
            entry_cell[entry], entry_before[entry] = improved[n], last_entry[due]
            last_entry[due], is_spread[improved[n]] = entry, False
        waiting += found
    counters[0], counters[1], counters[2], counters[3] = count, waiting, bucket, spent


@compiled
def _trace_back(cost_m: Floats, rank_m: Floats, weights: Ints, x: int, y: int) -> Ints:
    """The cells from the start to (x, y). In a tie, the step from nearer the start wins."""
    cells = [(x, y)]
    while cost_m[x, y] > 0:
        best = np.float32(np.inf), np.float32(np.inf), x, y
        for i, j in _NEIGHBOURS:
            step_m = _step_cost_m(i, j, weights[x, y], rank_m[x + i, y + j], rank_m[x, y])
            way = cost_m[x + i, y + j] + step_m, cost_m[x + i, y + j], x + i, y + j
            best = way if way < best else best
        x, y = best[2:]
        cells.append((x, y))
    return np.array(cells[::-1])
