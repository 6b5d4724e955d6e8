"""Where a robot must stand to have reached a place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from covey.core.arrays import Floats, Ints
from covey.core.geometry import Point2, Point3
from covey.deploy.rules.places import CELL_M, Places
from covey.deploy.rules.scores import ARRIVED_M, nearest_places
from covey.language.grounding import is_room
from covey.language.places import Aim
from covey.language.query import Place, Thing
from covey.navigation.sides import far_side
from covey.sim.floor import Plan, Room

_KINDS = {
    "living": ("living_room", "living_dining"),
    "lounge": ("living_room", "living_dining"),
    "dining": ("living_dining",),
    "hall": ("corridor",),
    "hallway": ("corridor",),
}


@dataclass(frozen=True)
class TruePlace:
    """Any of the `aims` is right, and so is anywhere in any of the `rooms`."""

    aims: tuple[Aim, ...] = ()
    rooms: tuple[Room, ...] = ()

    @classmethod
    def at(cls, point: Point2 | Point3) -> Self:
        x, y, z = (*point, 0.0)[:3]
        return cls((Aim.at((x, y, z)),))

    @property
    def success_m(self) -> float:
        return CELL_M if self.rooms else ARRIVED_M

    def points_near(self, xy: Point2) -> list[Point3]:
        """One for each aim or room."""
        middles = [room.outline.representative_point() for room in self.rooms]
        return [aim.point_near(xy) for aim in self.aims] + [(p.x, p.y, 0.0) for p in middles]

    def stands(self, places: Places, plan: Plan) -> list[Ints]:
        """For each aim the reachable places that are nearest to it, and for each room all."""
        inside = [shapely.contains_xy(room.outline, places.xy) for room in self.rooms]
        nearest = [nearest_places(_offs_m(aim, places.xy, plan)) for aim in self.aims]
        return [*nearest, *map(np.flatnonzero, inside)]


def rooms_called(target: Thing | Place, plan: Plan, point: Point3 | None) -> tuple[Room, ...]:
    """If it is a room: those of that kind, or else the one whose things tell of it, at `point`."""
    if isinstance(target, Place):
        clause, *others = target.clauses
        is_plain = not others and clause.link in ("near", "on") and clause.distance_m is None
        if not (is_plain and len(clause.anchors) == 1 and clause.anchors[0]):
            return ()
        target = clause.anchors[0]
    if not (target.room and is_room(target)):
        return ()
    name = target.room.removesuffix(" room")
    rooms = tuple(room for room in plan.rooms if room.kind in _KINDS.get(name, (name,)))
    return rooms or ((plan.room_at(point[:2]),) if point else ())


def _offs_m(aim: Aim, xy: Floats, plan: Plan) -> Floats:
    """How far each point is from it. One behind a wall from its anchor counts as farther."""
    low, high = np.round(np.reshape(plan.floor.bounds, (2, 2)) / CELL_M).astype(int)
    lattice = (np.moveaxis(np.indices(tuple(high - low + 1)), 0, -1) + low) * CELL_M
    is_floor = shapely.contains_xy(plan.floor, lattice[..., 0], lattice[..., 1])
    misses_m = aim.misses_m(xy)
    x, y = xy[misses_m.argmin()].tolist()
    is_far = far_side(~is_floor, lattice, aim.anchor, (x, y))
    cells = np.round(xy / CELL_M).astype(int) - low
    return np.asarray(misses_m + aim.wall_m * is_far[tuple(cells.T)])
