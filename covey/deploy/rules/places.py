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
_STEPS = [
    step for step in product(range(4), range(-3, 4)) if math.gcd(*step) == 1 and step > (0, 0)
]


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
    padded = np.pad(is_place, 3)
    count = int(padded.sum())
    number = np.full(padded.shape, -1, np.int32)
    number[padded] = np.arange(count)
    i, j = np.nonzero(padded)
    ends = np.array([number[i + di, j + dj] for di, dj in _STEPS])
    step, start = np.nonzero(ends >= 0)
    lengths_m = np.linalg.norm(_STEPS, axis=1) * CELL_M
    one_way = sparse.csr_array(
        (lengths_m[step], (start.astype(np.int32), ends[step, start])), shape=(count, count)
    )
    return one_way + one_way.T
