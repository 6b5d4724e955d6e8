"""Where the benchmark's robot can stand in a scene, and how far it is between two such places."""

import math
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Ints, Mask
from covey.core.errors import InputError
from covey.core.geometry import Point2
from covey.core.robot import Chassis
from covey.sim.scene import Scene

ROBOT = Chassis()
_CELL_M = 0.05
_MEASURED_CLEARANCE_M = 0.4
# 32 headings overstate a straight line by 1.3% at worst, where the usual 8 do by 8%. The longest
# step is half of a robot's width, so none can hop a wall.
_STEPS = [
    step for step in product(range(4), range(-3, 4)) if math.gcd(*step) == 1 and step > (0, 0)
]


class Geodesics:
    """The connected places at the scene's entry, or else the largest set, on a 5 cm lattice.

    A place is an index into `xy`.
    """

    def __init__(self, scene: Scene) -> None:
        low, high = np.reshape(scene.plan.floor.bounds, (2, 2)) / _CELL_M
        shape = np.ceil(high - np.floor(low)).astype(int) + 1
        lattice = np.moveaxis(np.indices(tuple(shape)), 0, -1) + np.floor(low).astype(int)
        clearance_m = scene.clearances_m(
            lattice.reshape(-1, 2) * _CELL_M, ROBOT.height_m, _MEASURED_CLEARANCE_M
        ).reshape(shape)
        islands, count = ndimage.label(clearance_m >= ROBOT.radius_m, np.ones((3, 3)))
        if count == 0:
            raise InputError(
                f"The plan {scene.plan.name} has no room for a robot. Give a larger one."
            )
        members = islands[islands > 0]
        if scene.entry is not None:
            off_m = np.linalg.norm(lattice[islands > 0] * _CELL_M - scene.entry, axis=1)
            members = members[off_m <= off_m.min() + ROBOT.radius_m]
        is_place = islands == np.bincount(members).argmax()

        self._lattice = lattice[is_place]
        self.xy: Floats = self._lattice * _CELL_M
        self.clearance_m: Floats = clearance_m[is_place]
        self._graph = _graph(is_place)
        self._tree = KDTree(self.xy)

    def every(self, spacing_m: float) -> Ints:
        """The places on a coarser lattice."""
        return np.flatnonzero((self._lattice % round(spacing_m / _CELL_M) == 0).all(axis=1))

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


_known: WeakKeyDictionary[Scene, Geodesics] = WeakKeyDictionary()


def geodesics_of(scene: Scene) -> Geodesics:
    """Built once, for as long as the scene lives."""
    if scene not in _known:
        _known[scene] = Geodesics(scene)
    return _known[scene]


def _graph(is_place: Mask) -> sparse.csr_array:
    padded = np.pad(is_place, 3)
    count = int(padded.sum())
    number = np.full(padded.shape, -1, np.int32)
    number[padded] = np.arange(count)
    i, j = np.nonzero(padded)
    ends = np.array([number[i + di, j + dj] for di, dj in _STEPS])
    step, start = np.nonzero(ends >= 0)
    lengths_m = np.linalg.norm(_STEPS, axis=1) * _CELL_M
    one_way = sparse.csr_array(
        (lengths_m[step], (start.astype(np.int32), ends[step, start])), shape=(count, count)
    )
    return one_way + one_way.T
