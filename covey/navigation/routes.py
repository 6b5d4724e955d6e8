"""The cheapest way from the robot to every cell of the floor."""

import heapq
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
        return int(np.isfinite(self.cost_m).sum()) * VOXEL_M**2 < _HEMMED_IN_M2

    def cost_to(self, point: Point2) -> float:
        x, y = self.floor.cell_of(point)
        inside = 0 <= x < self.cost_m.shape[0] and 0 <= y < self.cost_m.shape[1]
        return float(self.cost_m[x, y]) if inside else math.inf

    def path_to(self, point: Point2) -> Floats:
        """Cell centres from the robot to `point`, of shape (n, 2). Empty if there is no way."""
        cells = []
        if math.isfinite(self.cost_to(point)):
            index = int(np.ravel_multi_index(self.floor.cell_of(point), self.cost_m.shape))
            while index >= 0:
                cells.append(divmod(index, self.cost_m.shape[1]))
                index = int(self.previous.flat[index])
        return self.floor.centres(np.array(cells[::-1], np.int64).reshape(-1, 2))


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
    weights = (
        1
        + _TIGHT_COST * (1 - comfort_m / COMFORTABLE_M).clip(0, 1)
        + np.float32(_GLIMPSED_COST) * (floor.cells == Cell.GLIMPSED)
        + np.float32(_ESCAPE_COST) * (slack_m < 0)
        + np.float32(_THROUGH_TEAMMATE_COST) * (comfort_m < 0)
    )
    return Routes(floor, slack_m, comfort_m, *_dijkstra(slack_m, weights, *floor.cell_of(start)))


def _keeping_clear_of(discs: Sequence[Disc], slack_m: Floats, floor: FloorGrid) -> Floats:
    slack_m = slack_m.copy()
    for centre, radius_m in discs:
        window, distance_m = floor.around(centre, radius_m + MAX_SLACK_M)
        slack_m[window] = np.minimum(slack_m[window], distance_m - radius_m)
    return slack_m


@compiled
def _dijkstra(slack_m: Floats, weights: Floats, start_x: int, start_y: int) -> tuple[Floats, Ints]:
    width, height = slack_m.shape
    cost_m = np.full((width, height), np.inf)
    previous = np.full((width, height), -1, np.int32)
    cost_m[start_x, start_y] = 0.0
    queue = [(0.0, start_x * height + start_y)]
    while queue:
        cost, index = heapq.heappop(queue)
        x, y = index // height, index % height
        if cost > cost_m[x, y]:
            continue
        for i in range(max(x - 1, 0), min(x + 2, width)):
            for j in range(max(y - 1, 0), min(y + 2, height)):
                # A robot that finds itself inside a safety margin may only move outward.
                if slack_m[i, j] < 0 and slack_m[i, j] <= slack_m[x, y]:
                    continue
                step_m = VOXEL_M * (math.sqrt(2) if i != x and j != y else 1.0)
                total = cost + step_m * weights[i, j]
                if total < cost_m[i, j]:
                    cost_m[i, j], previous[i, j] = total, index
                    heapq.heappush(queue, (total, i * height + j))
    return cost_m, previous
