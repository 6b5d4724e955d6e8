"""Routes for a rectangular body, which fits some places only at some headings."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.geometry import Point2, Pose, Twist
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import MAX_SLACK_M, FloorGrid
from covey.navigation import lattice
from covey.navigation.footprint import HEADING_RAD, HEADINGS, Footprint
from covey.navigation.routes import Disc, Routes, Way, bounds_m, keeping_clear_of, ranked, weigh
from covey.navigation.wavefront import WEIGHT_UNIT

_TIGHT_STAND_COST_M = 1.0  # it cannot look about from there
_OTHER_CELL_COST_M = 0.5
_LEAD_IN_STEPS = 24
_ESCAPE_CURVES_PER_M = 0.15, -0.15, 0.5, -0.5, 1.5, -1.5
_CURVE_COST = 1.5


class _Seed(NamedTuple):
    """A way from the robot's own pose, which is between headings, to a node of the lattice."""

    lead_in: Floats  # poses
    heading: int
    cost_m: float


class _AllCosts(NamedTuple):
    """The lattice is searched to its end at once."""

    cost_m: Floats

    def within(self, most_m: float) -> Floats:
        return self.cost_m

    def ends_within(self, most_m: float) -> bool:
        return not (np.isfinite(self.cost_m) & (self.cost_m > most_m)).any()

    def at(self, x: int, y: int) -> float:
        return float(self.cost_m[x, y])


@dataclass(frozen=True, eq=False)
class TightRoutes(Routes):
    """`slack_m` is at the best heading. Teammates, people and zones are kept from its corners."""

    pose: Pose
    footprint: Footprint
    table: Ints
    nodes: lattice.Nodes
    seeds: list[_Seed]

    def cost_facing(self, point: Point2) -> Floats:
        cost_m, cells = self.cost_m.copy(), self._tight_cells
        dx, dy = (point - self.floor.centres(cells)).T
        headings = np.rint(np.arctan2(dy, dx) / HEADING_RAD).astype(int) % HEADINGS
        facing_m = self.nodes.cost_m[self.nodes.first[tuple(cells.T)] + headings]
        cost_m[tuple(cells.T)] = facing_m + _TIGHT_STAND_COST_M
        return cost_m

    def way_to(self, point: Point2, facing: Point2 | None = None) -> Way:
        """If it cannot stand there facing that way, it ends at whichever heading is cheapest."""
        node = self._node_at(point, facing)
        node = self._node_at(point, None) if node is None else node
        if node is None:
            return Way()
        nodes, poses = self.nodes, list[Pose]()
        while node >= 0:
            x, y = nodes.place[node].tolist()
            cell = int(x), int(y)
            yaw = (node - nodes.first[cell]) * HEADING_RAD if nodes.per_cell[cell] > 1 else math.nan
            pose = Pose(*self.floor.centre_of(x - 0.5, y - 0.5), yaw)
            if poses and math.isnan(poses[-1].yaw) and not math.isnan(yaw):
                # It may not turn toward a roomy cell's centre until it has driven level with that.
                poses.append(pose @ Pose(pose.inverse().place(poses[-1].xy)[0], 0.0, 0.0))
            poses.append(pose)
            node = int(nodes.before[node])
        path = np.vstack([self.seeds[-1 - node].lead_in, poses[::-1]])
        return Way(path[:, :2], path[:, 2])

    def avoiding(self, bodies: Sequence[Disc]) -> Routes:
        others_m = keeping_clear_of(bodies, np.full_like(self.slack_m, MAX_SLACK_M), self.floor)
        limits_m = *self.limits_m[1:], others_m
        return _search(self.floor, self.pose, self.footprint, self.table, limits_m, ())

    @functools.cached_property
    def _tight_cells(self) -> Ints:
        return np.argwhere((self.nodes.per_cell > 1) & np.isfinite(self.cost_m))

    def _node_at(self, point: Point2, facing: Point2 | None) -> int | None:
        """On the cell or beside it, since the search does not land on every cell each time."""
        nodes, (x, y) = self.nodes, self.floor.cell_of(point)
        if not (0 < x < nodes.per_cell.shape[0] - 1 and 0 < y < nodes.per_cell.shape[1] - 1):
            return None
        best, least_m = None, math.inf
        for cell in itertools.product(range(x - 1, x + 2), range(y - 1, y + 2)):
            choices = range(nodes.first[cell], nodes.first[cell] + nodes.per_cell[cell])
            if facing and len(choices) > 1:
                heading = lattice.heading_toward(*np.subtract(facing, self.floor.centre_of(*cell)))
                choices = choices[heading : heading + 1]
            for node in choices:
                cost_m = nodes.cost_m[node] + _OTHER_CELL_COST_M * (cell != (x, y))
                best, least_m = (node, cost_m) if cost_m < least_m else (best, least_m)
        return best


def find_tight_routes(
    floor: FloorGrid,
    pose: Pose,
    obstacles: Sequence[Disc] = (),
    teammates: Sequence[Disc] = (),
    people: Sequence[Disc] = (),
) -> TightRoutes:
    """`obstacles` are their own size. The other discs are what the centre stays out of."""
    footprint = Footprint.on(floor, pose, obstacles)
    limits_m = tuple(bounds_m(floor, people))
    routes = _search(floor, pose, footprint, footprint.table(), limits_m, teammates)
    floor.ever_fitted |= np.isfinite(routes.cost_m) & (routes.slack_m >= lattice.ROOMY_M)
    return routes


def _search(
    floor: FloorGrid,
    pose: Pose,
    footprint: Footprint,
    table: Ints,
    limits_m: tuple[Floats, ...],
    teammates: Sequence[Disc],
) -> TightRoutes:
    # The table holds only the edges of what is solid, and so knows nothing of the inside.
    count, best_m, worst_m = lattice.lay_out(
        table, floor.slack_m > VOXEL_M - floor.chassis.radius_m
    )
    rank_m = ranked((np.zeros_like(best_m), *limits_m), floor.cell_of(pose.xy))
    bound_m = functools.reduce(np.minimum, limits_m, np.full_like(best_m, MAX_SLACK_M))
    others_m = keeping_clear_of(teammates, bound_m, floor)
    tightest_m = np.minimum(others_m, worst_m.clip(min=0))
    weights = np.float32(WEIGHT_UNIT) * weigh(floor.cells, bound_m, tightest_m)
    seeds = list(_seeds(floor, pose, footprint, count, rank_m, weights))
    origin = np.multiply(floor.first, VOXEL_M)
    rows = [(*(seed.lead_in[-1, :2] - origin) / VOXEL_M, *seed[1:]) for seed in seeds]
    nodes = lattice.search(table, count, rank_m, weights, np.reshape(rows, (-1, 4)))
    slack_m, comfort_m = np.minimum(best_m, bound_m), np.minimum(best_m, others_m)
    grids = (best_m, *limits_m), slack_m, comfort_m, _AllCosts(lattice.least_costs_m(nodes))
    return TightRoutes(floor, pose.xy, *grids, pose, footprint, table, nodes, seeds)


def _seeds(
    floor: FloorGrid, pose: Pose, footprint: Footprint, count: Ints, rank_m: Floats, weights: Floats
) -> Iterator[_Seed]:
    """Straight on or straight back, and out of a margin also along gentle curves."""
    x, y = floor.cell_of(pose.xy)
    if not (0 <= x < count.shape[0] and 0 <= y < count.shape[1]):
        return
    if count[x, y] == 1:
        yield _Seed(np.array([(*pose.xy, math.nan)]), 0, 0.0)
        return
    curves = (0.0, *_ESCAPE_CURVES_PER_M) if footprint.gap_m < 0 else (0.0,)
    for gear, curve in itertools.product((1, -1), curves):
        step = Twist(gear * VOXEL_M, curve * VOXEL_M)
        poses = np.array([pose.after(step, n) for n in range(_LEAD_IN_STEPS)])
        rate = (1.0 if gear > 0 else lattice.REVERSE_COST) * (_CURVE_COST if curve else 1.0)
        cost_m, last = 0.0, (x, y)
        for n in range(footprint.clear_count(poses)):
            here = Pose(*poses[n].tolist())
            cell = floor.cell_of(here.xy)
            if rank_m[cell] < min(rank_m[last], 0):
                break
            # Dearer than the lattice's own steps, which are to be preferred.
            cost_m += (n > 0) * VOXEL_M * rate * (weights[cell] + lattice.TIGHT_COST)
            last, below = cell, math.floor(here.yaw / HEADING_RAD)
            for heading in (below, below + 1):
                angle_rad = heading * HEADING_RAD - here.yaw
                if count[cell] == 1 or (count[cell] and footprint.can_turn(here, angle_rad)):
                    turn_m = lattice.TURN_COST_M * abs(angle_rad) / HEADING_RAD
                    yield _Seed(poses[: n + 1], heading % HEADINGS, cost_m + turn_m)
