"""The cheapest way from the robot to every cell of the floor."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Point2
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import MAX_SLACK_M, Cell, FloorGrid

COMFORTABLE_M = 0.15  # closer than this to anything, a path costs more
_HEMMED_IN_M2 = 0.1
_INTRUDING_M = 0.02  # more than a robot strays from its path

# Each adds this many metres of cost to a metre of path.
_TIGHT_COST = 1.5
_GLIMPSED_COST = 1.0
_ESCAPE_COST = 10.0
_THROUGH_TEAMMATE_COST = 12.0

_BUCKETS = 64  # more than the dearest step costs, in cell widths
_NEIGHBOURS = (-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)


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


@dataclass(frozen=True, eq=False)
class Routes:
    """Arrays in the shape of `floor`, which hold until it is next updated."""

    floor: FloorGrid
    start: Point2
    limits_m: tuple[Floats, ...]  # the slack to each kind of thing that it must keep clear of
    slack_m: Floats  # the least of those
    comfort_m: Floats  # to teammates as well, which may yet move aside
    cost_m: Floats  # infinite where there is no way
    weights: Floats  # the cost of a metre of path through each cell

    @property
    def hemmed_in(self) -> bool:
        """Whether the robot can go next to nowhere, or has yet to leave a forbidden place."""
        area_m2 = int(np.count_nonzero(np.isfinite(self.cost_m))) * VOXEL_M**2
        return area_m2 < _HEMMED_IN_M2 or self.is_intruding

    @property
    def is_intruding(self) -> bool:
        """Whether the robot is in a forbidden zone, or too near a person."""
        here = np.array([self.start])
        return any(self.floor.sample(each, here)[0] < -_INTRUDING_M for each in self.limits_m[1:])

    def cost_to(self, point: Point2) -> float:
        x, y = self.floor.cell_of(point)
        inside = 0 <= x < self.cost_m.shape[0] and 0 <= y < self.cost_m.shape[1]
        return float(self.cost_m[x, y]) if inside else math.inf

    def cost_facing(self, point: Point2) -> Floats:
        """The cost of standing on each cell, turned toward `point`."""
        return self.cost_m

    def path_to(self, point: Point2) -> Floats:
        """Places from the robot to `point`, of shape (n, 2). Empty if there is no way."""
        return self.way_to(point).points

    def way_to(self, point: Point2, facing: Point2 | None = None) -> Way:
        if math.isinf(self.cost_to(point)):
            return Way()
        rank_m = ranked(self.limits_m, self.floor.cell_of(self.start))
        cells = _trace_back(self.cost_m, rank_m, self.weights, *self.floor.cell_of(point))
        return Way(self.floor.centres(cells))

    def way_out(self) -> Way:
        """To the nearest place that is well clear, or failing that to the clearest."""
        clear_m = np.minimum.reduce(self.limits_m[1:]).clip(max=COMFORTABLE_M)
        clear_m[np.isinf(self.cost_m) | (self.limits_m[0] < 0)] = -np.inf
        if np.isinf(clear_m.max()):
            return Way()
        best = np.where(clear_m == clear_m.max(), self.cost_m, np.inf).argmin()
        return self.way_to(self.floor.centre_of(*divmod(int(best), clear_m.shape[1])))

    def avoiding(self, bodies: Sequence[Disc]) -> "Routes":
        """The routes if these could not move aside."""
        solid_m = keeping_clear_of(bodies, self.limits_m[0], self.floor)
        return _search(self.floor, self.start, (solid_m, *self.limits_m[1:]), ())


def find_routes(
    floor: FloorGrid,
    start: Point2,
    obstacles: Sequence[Disc] = (),
    teammates: Sequence[Disc] = (),
    people: Sequence[Disc] = (),
    reopened: bool = False,
) -> Routes:
    """Routes pass through a teammate only where there is no reasonable way round.

    With `reopened`, they also pass wherever the robot once fitted, whatever stands there now.
    """
    solid_m = keeping_clear_of(obstacles, floor.slack_m, floor)
    if reopened:
        solid_m = np.where(floor.ever_fitted, np.maximum(solid_m, 0), solid_m)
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
        rank_m += np.where(limit_m < min(float(limit_m[x, y]), 0.0), -np.inf, limit_m.clip(max=0))
    return rank_m


def _search(
    floor: FloorGrid, start: Point2, limits_m: tuple[Floats, ...], teammates: Sequence[Disc]
) -> Routes:
    slack_m, cell = functools.reduce(np.minimum, limits_m), floor.cell_of(start)
    comfort_m = keeping_clear_of(teammates, slack_m, floor)
    weights = weigh(floor.cells, slack_m, comfort_m)
    cost_m = _dijkstra(ranked(limits_m, cell), weights, *cell)
    return Routes(floor, start, limits_m, slack_m, comfort_m, cost_m, weights)


@compiled
def weigh(cells: Ints, slack_m: Floats, comfort_m: Floats) -> Floats:
    one, weights = np.float32(1), np.empty(cells.shape, np.float32)
    for x in range(cells.shape[0]):
        for y in range(cells.shape[1]):
            tightness = one - comfort_m[x, y] / np.float32(COMFORTABLE_M)
            weights[x, y] = (
                one
                + np.float32(_TIGHT_COST) * min(max(tightness, np.float32(0)), one)
                + np.float32(_GLIMPSED_COST) * np.float32(cells[x, y] == Cell.GLIMPSED.value)
                + np.float32(_ESCAPE_COST) * np.float32(slack_m[x, y] < 0)
                + np.float32(_THROUGH_TEAMMATE_COST) * np.float32(comfort_m[x, y] < 0)
            )
    return weights


@compiled
def _step_cost_m(i: int, j: int, weight: float, from_slack_m: float, to_slack_m: float) -> float:
    # A robot that finds itself inside a safety margin may only move outward.
    allowed = (to_slack_m >= 0) | (to_slack_m > from_slack_m)
    return VOXEL_M * (math.sqrt(2) if i and j else 1.0) * weight if allowed else np.inf


@compiled
def _dijkstra(slack_m: Floats, weights: Floats, start_x: int, start_y: int) -> Floats:
    """Dijkstra's search, with a ring of buckets in place of a heap.

    No step costs less than a bucket is wide, so the cells of one bucket cannot improve each other,
    and may be taken in any order. No way leads through the rim of unseen cells at the grid's edge.
    """
    width, height = slack_m.shape
    cost_m, slacks_m, weight = np.full(width * height, np.inf), slack_m.ravel(), weights.ravel()
    # A bucket is a linked list of entries, and a cell gets an entry each time that its cost falls.
    # Spent entries are used again, which keeps them few enough to stay in the cache.
    last_entry = np.full(_BUCKETS, -1, np.int32)
    entry_cell, entry_before = np.empty((2, len(_NEIGHBOURS) * len(cost_m)), np.int32)
    count, waiting, bucket, spent = 0, 0, 0, -1
    if 0 < start_x < width - 1 and 0 < start_y < height - 1:
        entry_cell[0], entry_before[0], last_entry[0] = start_x * height + start_y, -1, 0
        cost_m[entry_cell[0]], count, waiting = 0.0, 1, 1
    improved, is_spread = np.empty(len(_NEIGHBOURS) + 1, np.uint32), np.zeros(len(cost_m), np.bool_)
    while waiting:
        entry = last_entry[bucket % _BUCKETS]
        if entry < 0:
            bucket += 1
            continue
        cell, last_entry[bucket % _BUCKETS] = np.uint32(entry_cell[entry]), entry_before[entry]
        entry_before[entry], spent, waiting = spent, entry, waiting - 1
        if is_spread[cell] or not height < cell < len(cost_m) - height - 1:
            continue
        cost, slack, found, is_spread[cell] = cost_m[cell], slacks_m[cell], 0, True
        for i, j in _NEIGHBOURS:  # without branches, which would be unpredictable
            beside = np.uint32(cell + i * height + j)
            total = cost + _step_cost_m(i, j, weight[beside], slack, slacks_m[beside])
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
    return cost_m.reshape(width, height)


@compiled
def _trace_back(cost_m: Floats, slack_m: Floats, weights: Floats, x: int, y: int) -> Ints:
    """The cells from the start to (x, y). In a tie, the step from nearer the start wins."""
    cells = [(x, y)]
    while cost_m[x, y] > 0:
        best = np.inf, np.inf, x, y
        for i, j in _NEIGHBOURS:
            step_m = _step_cost_m(i, j, weights[x, y], slack_m[x + i, y + j], slack_m[x, y])
            way = cost_m[x + i, y + j] + step_m, cost_m[x + i, y + j], x + i, y + j
            best = way if way < best else best
        x, y = best[2:]
        cells.append((x, y))
    return np.array(cells[::-1])
