"""The cheapest way from the robot to every cell of the floor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Point2
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import MAX_SLACK_M, Cell, FloorGrid

COMFORTABLE_M = 0.15  # closer than this to anything, a path costs more
_HEMMED_IN_M2 = 0.1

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
class Routes:
    """Arrays in the shape of `floor`, which hold until it is next updated."""

    floor: FloorGrid
    slack_m: Floats  # to everything that the robot must not touch
    comfort_m: Floats  # to teammates as well, which may yet move aside
    cost_m: Floats  # infinite where there is no way
    previous: Ints

    @property
    def hemmed_in(self) -> bool:
        """Whether the robot can go next to nowhere."""
        return int(np.count_nonzero(self.previous >= 0) + 1) * VOXEL_M**2 < _HEMMED_IN_M2

    def cost_to(self, point: Point2) -> float:
        x, y = self.floor.cell_of(point)
        inside = 0 <= x < self.cost_m.shape[0] and 0 <= y < self.cost_m.shape[1]
        return float(self.cost_m[x, y]) if inside else math.inf

    def path_to(self, point: Point2) -> Floats:
        """Cell centres from the robot to `point`, of shape (n, 2). Empty if there is no way."""
        if math.isinf(self.cost_to(point)):
            return np.empty((0, 2))
        return self.floor.centres(_trace_back(self.previous, *self.floor.cell_of(point)))


def find_routes(
    floor: FloorGrid,
    start: Point2,
    obstacles: Sequence[Disc] = (),
    teammates: Sequence[Disc] = (),
    reopened: bool = False,
) -> Routes:
    """Routes pass through a teammate only where there is no reasonable way round.

    With `reopened`, they also pass wherever the robot once fitted, whatever stands there now.
    """
    slack_m = _keeping_clear_of(obstacles, floor.slack_m, floor)
    if reopened:
        slack_m = np.where(floor.ever_fitted, np.maximum(slack_m, 0), slack_m)
    comfort_m = _keeping_clear_of(teammates, slack_m, floor)
    weights = _weights(floor.cells, slack_m, comfort_m)
    return Routes(floor, slack_m, comfort_m, *_dijkstra(slack_m, weights, *floor.cell_of(start)))


def _keeping_clear_of(discs: Sequence[Disc], slack_m: Floats, floor: FloorGrid) -> Floats:
    slack_m = slack_m.copy() if discs else slack_m
    for centre, radius_m in discs:
        window, distance_m = floor.around(centre, radius_m + MAX_SLACK_M)
        slack_m[window] = np.minimum(slack_m[window], distance_m - radius_m)
    return slack_m


@compiled
def _weights(cells: Ints, slack_m: Floats, comfort_m: Floats) -> Floats:
    """The cost of a metre of path through each cell."""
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
def _dijkstra(slack_m: Floats, weights: Floats, start_x: int, start_y: int) -> tuple[Floats, Ints]:
    """Dijkstra's search, with a ring of buckets in place of a heap.

    No step costs less than a bucket is wide, so the cells of one bucket cannot improve each other,
    and may be taken in any order. No way leads into the rim of unseen cells at the grid's edge.
    """
    width, height = slack_m.shape
    cost_m, previous = np.full(width * height, np.inf), np.full(width * height, -1, np.int32)
    slacks_m, weight = slack_m.reshape(-1), weights.reshape(-1)
    # Each bucket is a linked list of entries. A cell gets one each time that its cost falls.
    last_entry = np.full(_BUCKETS, -1, np.int32)
    entries = np.empty((8 * width * height + 1, 2), np.int32)  # a cell, and the entry before
    count = taken = bucket = 0
    if 0 <= start_x < width and 0 <= start_y < height:
        cost_m[start_x * height + start_y] = 0.0
        entries[0, 0], entries[0, 1], last_entry[0], count = start_x * height + start_y, -1, 0, 1
    while taken < count:
        entry = last_entry[bucket % _BUCKETS]
        if entry < 0:
            bucket += 1
            continue
        cell, last_entry[bucket % _BUCKETS] = entries[entry, 0], entries[entry, 1]
        taken += 1
        cost, slack = cost_m[cell], slacks_m[cell]
        if int(cost * (1 / VOXEL_M)) < bucket - 1 or not height < cell < len(cost_m) - height - 1:
            continue
        for i, j in _NEIGHBOURS:
            beside = np.uint32(cell + i * height + j)
            total = cost + VOXEL_M * (math.sqrt(2) if i and j else 1.0) * weight[beside]
            # A robot that finds itself inside a safety margin may only move outward.
            if total > cost_m[beside] or (slacks_m[beside] < 0 and slacks_m[beside] <= slack):
                continue
            if total == cost_m[beside]:
                if (cost, cell) < (cost_m[previous[beside]], previous[beside]):
                    previous[beside] = cell
                continue
            cost_m[beside], previous[beside] = total, cell
            due = max(int(total * (1 / VOXEL_M)), bucket) % _BUCKETS
            entries[count, 0], entries[count, 1] = beside, last_entry[due]
            last_entry[due] = count
            count += 1
    return cost_m.reshape(width, height), previous.reshape(width, height)


@compiled
def _trace_back(previous: Ints, x: int, y: int) -> Ints:
    cells = [(x, y)]
    while previous[x, y] >= 0:
        x, y = divmod(int(previous[x, y]), previous.shape[1])
        cells.append((x, y))
    return np.array(cells[::-1])
