"""The fast simulator: robots that are points on a grid, and share one map of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.coordination.strategy import Prospect
from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Point2
from covey.learn.higa.flats import CELL_M, Flat, draw_flat
from covey.learn.higa.hunts import Hunt
from covey.learn.higa.sight import look, way_to
from covey.navigation.distances import spread_m
from covey.sim.starts import SPACINGS_M

_STRIDE_M = 0.9  # between two choices
_HALF_VIEW_RAD = math.radians(40)
_GLANCE_M2 = 1.0
_FIRST_VIEWS = 6
_ROUND_A_FRONTIER_CELLS, _ROUND_A_LEAD_CELLS = 2, 5
_FAR_M = 100.0


@dataclass(frozen=True, kw_only=True)
class Errand(Prospect):
    """A prospect, with the thing that it is for, unless it is a frontier."""

    thing: int | None = None


@dataclass
class Robot:
    name: str
    at: Point2
    driven_m: float = 0.0
    doing: Errand | None = None  # as announced
    has_arrived: bool = False


def cell_of(point: Point2) -> tuple[int, int]:
    return round(point[0] / CELL_M), round(point[1] / CELL_M)


def points_of(cells: Ints) -> list[Point2]:
    return [(x, y) for x, y in (cells * CELL_M).tolist()]


class Paths:
    """Path lengths over some cells."""

    def __init__(self, passable: Mask) -> None:
        self._passable = passable
        self._fields_m: dict[tuple[int, int], Floats] = {}

    def field_m(self, origin: Point2) -> Floats:
        if (cell := cell_of(origin)) not in self._fields_m:
            self._fields_m[cell] = spread_m(self._passable, *cell)
        return self._fields_m[cell]

    def between_m(self, origins: Any, ends: Any) -> Floats:
        x, y = np.rint(np.reshape(ends, (-1, 2)) / CELL_M).astype(int).T
        return np.reshape([self.field_m(each)[x, y] for each in origins], (len(origins), len(x)))


class World:
    def __init__(self, robots: int, goals: int, rng: np.random.Generator) -> None:
        self.flat = flat = draw_flat(rng)
        self.true_paths = Paths(flat.is_floor)
        self.is_known = np.zeros_like(flat.is_floor)
        self.known_paths = Paths(self.is_known)
        self.nearest_views_m = np.full((2, len(flat.words)), _FAR_M)
        self.is_looked_at = np.zeros(len(flat.words), bool)
        self.beside = flat.nearest_floor[tuple(flat.cells.T)]  # the floor cell at each thing
        words = rng.permutation(np.unique(flat.words))[:goals]
        self.hunts = [
            Hunt.drawn(f"g{number}", flat, int(rng.choice(np.flatnonzero(flat.words == word))), rng)
            for number, word in enumerate(words)
        ]
        starts = _starts(flat, self.true_paths, robots, rng)
        self.robots = [Robot(f"r{number}", start) for number, start in enumerate(starts)]
        for robot in self.robots:
            for heading in np.linspace(0, math.tau, _FIRST_VIEWS, endpoint=False):
                self._look(robot.at, heading)

    def drive(self, robot: Robot) -> None:
        """Go some way towards what it is doing, and do it if that is far enough."""
        if (errand := robot.doing) is None:
            return
        field_m = self.known_paths.field_m(robot.at)
        way = way_to(field_m, *cell_of(errand.stand))
        ahead = way[field_m[tuple(way.T)] <= _STRIDE_M]
        before, (robot.at,) = robot.at, points_of(ahead[:1])
        robot.driven_m += float(field_m[cell_of(robot.at)])
        robot.has_arrived = len(ahead) == len(way)
        if robot.at != before:
            self._glance(robot.at, _bearing(before, robot.at))
        if robot.has_arrived:
            self._look(robot.at, _bearing(robot.at, errand.target))
            self._conclude(errand)

    def _conclude(self, errand: Errand) -> None:
        if errand.thing is None:  # so that no frontier outlives a look at it
            self._map_around(cell_of(errand.target), _ROUND_A_FRONTIER_CELLS)
        elif errand.goal_id is None:
            self.is_looked_at[errand.thing] = True
        for hunt in self.hunts:
            if hunt.id == errand.goal_id and errand.thing in hunt.leads:
                hunt.visit(errand.thing)

    def _glance(self, at: Point2, heading: float) -> None:
        """Look ahead, and turn aside too if that shows enough."""
        self._look(at, heading)
        for aside in (heading - math.pi / 2, heading + math.pi / 2):
            shows = look(self.flat.is_wall, self.flat.is_floor, *cell_of(at), aside, _HALF_VIEW_RAD)
            if np.count_nonzero(shows & ~self.is_known) * CELL_M**2 >= _GLANCE_M2:
                self._look(at, aside)

    def _look(self, at: Point2, heading: float) -> None:
        flat = self.flat
        shows = look(flat.is_wall, flat.is_floor, *cell_of(at), heading, _HALF_VIEW_RAD)
        self.is_known |= shows
        self.known_paths = Paths(self.is_known & flat.is_floor)
        things = np.flatnonzero(shows[tuple(flat.cells.T)])
        distances_m = np.linalg.norm(flat.cells[things] * CELL_M - at, axis=1)
        views_m = np.vstack([self.nearest_views_m[:, things], distances_m])
        self.nearest_views_m[:, things] = np.sort(views_m, axis=0)[:2]
        distance_m_of = dict(zip(things.tolist(), distances_m.tolist(), strict=True))
        for hunt in self.hunts:
            for thing in hunt.notice(distance_m_of):
                self._map_around(flat.cells[thing], _ROUND_A_LEAD_CELLS)

    def _map_around(self, cell: Ints | tuple[int, int], cells: int) -> None:
        x, y = cell
        self.is_known[x - cells : x + cells + 1, y - cells : y + cells + 1] = True
        self.known_paths = Paths(self.is_known & self.flat.is_floor)


def _starts(flat: Flat, paths: Paths, robots: int, rng: np.random.Generator) -> list[Point2]:
    """At one of the protocol's spacings, as far as there is room."""
    least_m, most_m = SPACINGS_M[rng.integers(len(SPACINGS_M))]
    allowed, starts = flat.is_floor, []
    for _ in range(robots):
        starts += points_of(rng.choice(np.argwhere(allowed if allowed.any() else flat.is_floor), 1))
        field_m = paths.field_m(starts[-1])
        allowed = allowed & (field_m >= max(least_m, 0.5)) & (field_m <= most_m)
    return starts


def _bearing(origin: Point2, target: Point2) -> float:
    return math.atan2(target[1] - origin[1], target[0] - origin[0])
