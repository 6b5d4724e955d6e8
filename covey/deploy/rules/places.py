"""The places on a 5 cm lattice where a body can stand, and how far it is between two of them."""

import math
from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Point2

CELL_M = 0.05
SLIMMEST_M = 0.1  # a radius
# 32 headings overstate a straight line by 1.3% at worst, where the usual 8 do by 8%. The longest
# step is half of a robot's width, so none can hop a wall.
_REACH = 3  # in cells
_STEPS = np.array([s for s in product(range(-_REACH, _REACH + 1), repeat=2) if math.gcd(*s) == 1])
_PLACES_AT_ONCE = 4096


class Places:
    """A place is an index into `xy`. The cell [0, 0] lies at `first` cells."""

    def __init__(self, is_place: Mask, first: Ints) -> None:
        self._lattice = np.argwhere(is_place) + first
        self.xy: Floats = self._lattice * CELL_M
        self._graph = _graph(is_place)
        self._tree = KDTree(self.xy)

    def every(self, spacing_m: float) -> Ints:
        """The places on a coarser lattice."""
        return np.flatnonzero((self._lattice % round(spacing_m / CELL_M) == 0).all(axis=1))

    def nearest(self, point: Point2) -> tuple[int, float]:
        """The nearest place, and the straight distance to it."""
        distance_m, place = self._tree.query(point)
        return int(place), float(distance_m)

    def near(self, points: Floats, within_m: float) -> Ints:
        """The nearest place to each of `points` (n, 2) that has one `within_m`."""
        distances_m, places = self._tree.query(points, distance_upper_bound=within_m)
        return np.asarray(places[np.isfinite(distances_m)])

    def distances_m(self, place: int, up_to_m: float = np.inf) -> Floats:
        """The length of the shortest path from `place` to every place, inf beyond `up_to_m`."""
        return np.asarray(dijkstra(self._graph, indices=place, limit=up_to_m))

    def path(self, start: int, end: int) -> list[int]:
        _, toward_end = dijkstra(self._graph, indices=end, return_predecessors=True)
        places = [start]
        while places[-1] != end:
            places.append(int(toward_end[places[-1]]))
        return places

    def holds(self, points: Floats) -> Mask:
        """Whether each of these points of the lattice is a place."""
        off_m, _ = self._tree.query(points, distance_upper_bound=CELL_M / 4)
        return np.asarray(np.isfinite(off_m))


def _graph(is_place: Mask) -> sparse.csr_array:
    """Filled in place, a few rows at a time, since that of a large floor takes a gigabyte."""
    padded = np.pad(is_place, _REACH)
    cells, hops = np.flatnonzero(padded), _STEPS @ (padded.shape[1], 1)
    count, steps_m = len(cells), np.linalg.norm(_STEPS, axis=1) * CELL_M
    number = np.full(padded.size, -1, np.int32)
    number[cells] = np.arange(count)
    # Room for every step. What walls leave unused is never touched, and so takes no memory.
    ends, lengths_m = np.empty(count * len(hops), np.int32), np.empty(count * len(hops))
    starts = np.zeros(count + 1, np.int32)
    for first in range(0, count, _PLACES_AT_ONCE):
        reached = number[cells[first : first + _PLACES_AT_ONCE, None] + hops]
        is_step, last = reached >= 0, first + len(reached)
        starts[first + 1 : last + 1] = starts[first] + is_step.sum(axis=1).cumsum()
        rows = slice(starts[first], starts[last])
        ends[rows] = reached[is_step]
        lengths_m[rows] = np.broadcast_to(steps_m, is_step.shape)[is_step]
    used = slice(starts[-1])
    return sparse.csr_array((lengths_m[used], ends[used], starts), shape=(count, count))
