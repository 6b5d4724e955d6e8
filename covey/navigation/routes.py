"""The cheapest way from the robot to every cell of the floor."""

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.geometry import Point2
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import MAX_SLACK_M, Cell, FloorGrid
from covey.mapping.grids import Window, within
from covey.navigation.wavefront import WEIGHT_UNIT, Wavefront

COMFORTABLE_M = 0.15  # closer than this to anything, a path costs more
_HEMMED_IN_M2 = 0.1
_NEARBY_M = 3.0
_INTRUDING_M = 0.02  # more than a robot strays from its path
_WALLS_GROW_M = 0.12  # at most, as unseen cells turn out to be wall and noise adds a voxel
_BESIDE_CELLS = 6

# Each adds this many metres of cost to a metre of path. All together must fit a weight's byte.
_TIGHT_COST = 1.5
_GLIMPSED_COST = 1.0
_ESCAPE_COST = 10.0
_THROUGH_TEAMMATE_COST = 12.0


class Disc(NamedTuple):
    """A circle that the robot's centre should stay out of."""

    centre: Point2
    radius_m: float


@dataclass(frozen=True, eq=False)
class Way:
    """A path, with the heading at each point for a body that is not round."""

    points: Floats = field(default_factory=lambda: np.empty((0, 2)))
    yaws: Floats = field(default_factory=lambda: np.empty(0))  # NaN where any will do

    def __len__(self) -> int:
        return len(self.points)


class Costs(Protocol):
    """Those of the ways to the floor's cells, as a `Wavefront` has them."""

    def within(self, most_m: float) -> Floats: ...

    def ends_within(self, most_m: float) -> bool: ...

    def at(self, x: int, y: int) -> float: ...


@dataclass(frozen=True, eq=False)
class Routes(ABC):
    """Arrays in the shape of `floor`, which hold until it is next updated."""

    floor: FloorGrid
    start: Point2
    limits_m: tuple[Floats, ...]  # the slack to each kind of thing that it must keep clear of
    slack_m: Floats  # the least of those
    comfort_m: Floats  # to teammates as well, which may yet move aside
    costs: Costs

    @property
    def cost_m(self) -> Floats:
        """To every cell, and infinite where there is no way."""
        return self.costs.within(math.inf)

    @property
    def hemmed_in(self) -> bool:
        """Whether the robot can go next to nowhere, or has yet to leave a forbidden place."""
        areas_m2 = (np.isfinite(cost_m).sum() * VOXEL_M**2 for _, cost_m in self.ever_farther())
        return all(each < _HEMMED_IN_M2 for each in areas_m2) or self.is_intruding

    @property
    def is_intruding(self) -> bool:
        """Whether the robot is in a forbidden zone, or too near a person."""
        here = np.array([self.start])
        return any(self.floor.sample(each, here)[0] < -_INTRUDING_M for each in self.limits_m[1:])

    def obstructed(self) -> Mask:
        """Where it once fitted and something has come to stand, unlike a wall now better known."""
        floor, chassis = self.floor, self.floor.chassis
        lost_m = min(_WALLS_GROW_M, chassis.half_width_m)
        is_taken = floor.slack_m < chassis.half_width_m - chassis.radius_m - lost_m
        is_taken |= self.slack_m < -lost_m
        return floor.ever_fitted & within(floor.ever_fitted & is_taken, _BESIDE_CELLS)

    def cost_to(self, point: Point2) -> float:
        x, y = self.floor.cell_of(point)
        inside = 0 <= x < self.slack_m.shape[0] and 0 <= y < self.slack_m.shape[1]
        return self.costs.at(x, y) if inside else math.inf

    def ever_farther(self) -> Iterator[tuple[Window, Floats]]:
        """The costs in wider and wider windows, with those beyond each one's reach infinite.

        What is sought is nearly always close by, and a building has too many cells to weigh.
        """
        for reach_m in (_NEARBY_M * 3**n for n in itertools.count()):
            window = self.floor.window(self.start, reach_m)
            cost_m = self.costs.within(reach_m)[window]
            yield window, np.where(cost_m <= reach_m, cost_m, np.inf)
            if self.costs.ends_within(reach_m):
                return

    def cost_facing(self, point: Point2) -> Floats:
        """The cost of standing on each cell, turned toward `point`."""
        return self.cost_m

    def path_to(self, point: Point2) -> Floats:
        """Places from the robot to `point`, of shape (n, 2). Empty if there is no way."""
        return self.way_to(point).points

    @abstractmethod
    def way_to(self, point: Point2, facing: Point2 | None = None) -> Way: ...

    def way_out(self) -> Way:
        """To the nearest place that is well clear, or failing that to the clearest."""
        for window, cost_m in self.ever_farther():
            solid_m, *others_m = (limit_m[window] for limit_m in self.limits_m)
            clear_m = np.minimum.reduce(others_m).clip(max=COMFORTABLE_M)
            clear_m[np.isinf(cost_m) | (solid_m < 0)] = -np.inf
            if (most_m := clear_m.max(initial=-np.inf)) == np.float32(COMFORTABLE_M):
                break
        if np.isinf(most_m):
            return Way()
        x, y = divmod(int(np.where(clear_m == most_m, cost_m, np.inf).argmin()), clear_m.shape[1])
        return self.way_to(self.floor.centre_of(window[0].start + x, window[1].start + y))

    @abstractmethod
    def avoiding(self, bodies: Sequence[Disc]) -> "Routes":
        """The routes if these could not move aside."""


@dataclass(frozen=True, eq=False)
class RoundRoutes(Routes):
    """For a round body, which fits a place at every heading or at none."""

    costs: Wavefront

    def way_to(self, point: Point2, facing: Point2 | None = None) -> Way:
        if math.isinf(self.cost_to(point)):
            return Way()
        return Way(self.floor.centres(self.costs.cells_to(*self.floor.cell_of(point))))

    def avoiding(self, bodies: Sequence[Disc]) -> Routes:
        solid_m = keeping_clear_of(bodies, self.limits_m[0], self.floor)
        return _search(self.floor, self.start, (solid_m, *self.limits_m[1:]), ())


def find_routes(
    floor: FloorGrid,
    start: Point2,
    obstacles: Sequence[Disc] = (),
    teammates: Sequence[Disc] = (),
    people: Sequence[Disc] = (),
    reopened: Mask | None = None,
) -> RoundRoutes:
    """Routes pass through a teammate only where there is no reasonable way round.

    They pass over the cells that are `reopened`, whatever stands there.
    """
    solid_m = keeping_clear_of(obstacles, floor.slack_m, floor)
    if reopened is not None:
        solid_m = np.maximum(solid_m, 0, out=solid_m.copy(), where=reopened)
    return _search(floor, start, (solid_m, *bounds_m(floor, people)), teammates)


def bounds_m(floor: FloorGrid, people: Sequence[Disc]) -> Iterator[Floats]:
    """The slack to zones and to people, for those of the two that there are."""
    if floor.zone_slack_m is not None:
        yield floor.zone_slack_m
    if people:
        yield keeping_clear_of(people, np.full_like(floor.slack_m, MAX_SLACK_M), floor)


def keeping_clear_of(discs: Sequence[Disc], slack_m: Floats, floor: FloorGrid) -> Floats:
    slack_m = slack_m.copy() if discs else slack_m
    for centre, radius_m in discs:
        window, distance_m = floor.around(centre, radius_m + MAX_SLACK_M)
        slack_m[window] = np.minimum(slack_m[window], distance_m - radius_m)
    return slack_m


def ranked(limits_m: Sequence[Floats], start: tuple[int, int]) -> Floats:
    """One array that a robot must climb while it is negative.

    The least of the limits would not do: deep in a forbidden zone, a wall would seem a way out.
    """
    if len(limits_m) == 1:
        return limits_m[0]
    rank_m = np.zeros_like(limits_m[0])
    x, y = np.clip(start, 0, np.subtract(rank_m.shape, 1))
    for limit_m in limits_m:
        _lower(rank_m.ravel(), limit_m.ravel(), min(float(limit_m[x, y]), 0.0))
    return rank_m


@compiled
def _lower(rank_m: Floats, limit_m: Floats, least_m: float) -> None:
    for n in range(len(rank_m)):
        rank_m[n] += np.float32(-np.inf) if limit_m[n] < least_m else min(limit_m[n], np.float32(0))


def _search(
    floor: FloorGrid, start: Point2, limits_m: tuple[Floats, ...], teammates: Sequence[Disc]
) -> RoundRoutes:
    slack_m, cell = functools.reduce(np.minimum, limits_m), floor.cell_of(start)
    comfort_m = keeping_clear_of(teammates, slack_m, floor)
    weights = weigh(floor.cells, slack_m, comfort_m)
    costs = Wavefront(ranked(limits_m, cell), weights, cell)
    return RoundRoutes(floor, start, limits_m, slack_m, comfort_m, costs)


@compiled
def weigh(cells: Ints, slack_m: Floats, comfort_m: Floats) -> Ints:
    """The cost of a metre of path through each cell, in `WEIGHT_UNIT`s."""
    one, weights = np.float32(1), np.empty(cells.shape, np.uint8)
    for x in range(cells.shape[0]):
        for y in range(cells.shape[1]):
            tightness = one - comfort_m[x, y] / np.float32(COMFORTABLE_M)
            cost = (
                one
                + np.float32(_TIGHT_COST) * min(max(tightness, np.float32(0)), one)
                + np.float32(_GLIMPSED_COST) * np.float32(cells[x, y] == Cell.GLIMPSED.value)
                + np.float32(_ESCAPE_COST) * np.float32(slack_m[x, y] < 0)
                + np.float32(_THROUGH_TEAMMATE_COST) * np.float32(comfort_m[x, y] < 0)
            )
            weights[x, y] = np.int32(cost * np.float32(1 / WEIGHT_UNIT) + np.float32(0.5))
    return weights
