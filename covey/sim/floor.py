"""Floor plans: from the polygons that an architect draws to the floor that a robot can cross.

Drawn plans are not watertight, so nothing here trusts their walls to enclose anything. The floor
is worked out first, and everything that is not floor is wall.
"""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from covey.core.arrays import Floats, Mask
from covey.core.errors import InputError
from covey.core.geometry import Point2, Pose
from covey.sim.terrain import Terrain

RoomKind = Literal[
    "bathroom",
    "bedroom",
    "corridor",
    "kitchen",
    "living_dining",
    "living_room",
    "room",
    "storeroom",
]

CEILING_M = 2.5
DOOR_HEIGHT_M = 2.05
FARTHEST_M = 1000.0  # from the origin; the renderer's float32 loses millimetres beyond this
_ROUNDING_M = 0.04  # gaps and slivers up to twice this wide are errors of the drawing
_DOOR_OVERSHOOTS_M = (0.03, 0.08, 0.15, 0.3)
_DRAWN_WALL_M = 0.12
_GRID_M = 1e-7
_WIDTHS_M = (1.0, 300.0)
# The referee lays a 5 cm lattice over the box, and takes 0.4 MB for each m² of floor.
_LARGEST_BOX_M2, _LARGEST_FLOOR_M2 = 25_000, 8000

_log = logging.getLogger(__name__)


class Room(NamedTuple):
    kind: RoomKind
    outline: Polygon


class Span(NamedTuple):
    """A straight stretch of wall, with the floor on its left."""

    start: Point2
    end: Point2

    @property
    def length_m(self) -> float:
        return math.dist(self.start, self.end)

    def at(self, along_m: float, out_m: float = 0.0) -> Pose:
        """The pose `along_m` from the start and `out_m` into the room, its back to the wall."""
        (x, y), (end_x, end_y) = self
        cos, sin = (end_x - x) / self.length_m, (end_y - y) / self.length_m
        return Pose(
            x + along_m * cos - out_m * sin, y + along_m * sin + out_m * cos, math.atan2(cos, -sin)
        )

    def strip(self, depth_m: float) -> Polygon:
        """The floor in front of this stretch."""
        far_end, far_start = self.at(self.length_m, depth_m), self.at(0, depth_m)
        return Polygon([self.start, self.end, far_end.xy, far_start.xy])


@dataclass(frozen=True, eq=False)
class Plan:
    """One storey. `floor` is all of it that is connected, the open `doorways` included."""

    name: str
    floor: Polygon
    rooms: tuple[Room, ...]
    doorways: tuple[Polygon, ...] = ()
    shut_doors: tuple[Span, ...] = ()
    windows: tuple[Span, ...] = ()
    terrain: Terrain = field(default_factory=Terrain)

    @cached_property
    def wall_faces(self) -> tuple[Span, ...]:
        return tuple(_faces(self.floor))

    @cached_property
    def walls(self) -> Geometry:
        """The walls as shapely polygons, with holes, for drawing."""
        return self.floor.buffer(_DRAWN_WALL_M, join_style="mitre").difference(self.floor)

    @cached_property
    def outlines(self) -> list[Floats]:
        """The edge of the floor as closed rings of shape (n, 2), for drawing."""
        return [np.array(ring.coords) for ring in shapely.get_rings(self.floor)]

    def room_at(self, point: Point2) -> Room:
        """The room that holds `point`, or else the nearest."""
        distances = shapely.distance([room.outline for room in self.rooms], shapely.Point(point))
        return self.rooms[int(distances.argmin())]


def single_room(width_m: float, depth_m: float, kind: RoomKind = "room") -> Plan:
    """A bare rectangle with a corner at the origin."""
    return assemble_plan("single room", [Room(kind, shapely.box(0, 0, width_m, depth_m))])


def assemble_plan(
    name: str,
    rooms: Sequence[Room],
    walls: Sequence[Polygon] = (),
    doors: Sequence[Polygon] = (),
    windows: Sequence[Polygon] = (),
) -> Plan:
    """Join rooms that touch or share a door. Doors with floor on one side only stay shut."""
    joined = _offset(_surely(shapely.union_all, [room.outline for room in rooms]), _ROUNDING_M)
    solid = _surely(shapely.union_all, walls)
    indoors = _without_slivers(_surely(shapely.difference, joined, solid))
    cuts = [_doorway(door, indoors) for door in doors]
    pieces = polygons(_surely(shapely.union_all, [indoors, *filter(None, cuts)]))
    if not pieces:
        raise InputError(
            f"The plan {name} has no floor outside its walls. Check that it is in metres, and that "
            "each wall is the outline of one wall."
        )
    floor = shapely.orient_polygons(max(pieces, key=shapely.area).simplify(0.002))
    shapely.prepare(floor)
    shut = [door for door, cut in zip(doors, cuts, strict=True) if cut is None]
    return Plan(
        name,
        floor,
        tuple(_connected(name, rooms, floor)),
        tuple(cut for cut in cuts if cut and cut.intersects(floor)),
        tuple(span for door in shut for span in _seen_from_inside(door, floor)),
        tuple(span for window in windows for span in _seen_from_inside(window, floor)),
    )


def check_extent(what: str, sides_m: Floats, remedy: str) -> None:
    """`sides_m` are those of the box around a floor."""
    (least_m, most_m), width_m = _WIDTHS_M, max(sides_m)
    if not least_m <= width_m <= most_m:
        raise InputError(
            f"{what} is {width_m:g} m across, outside {least_m:g} to {most_m:g} m. {remedy}"
        )
    if math.prod(sides_m) > _LARGEST_BOX_M2:
        raise InputError(
            f"{what} spans {sides_m[0]:.0f} by {sides_m[1]:.0f} m, which is over "
            f"{_LARGEST_BOX_M2:,} m². {remedy}"
        )


def check_area(what: str, floor_m2: float) -> None:
    if floor_m2 > _LARGEST_FLOOR_M2:
        raise InputError(
            f"{what} has {floor_m2:,.0f} m² of floor, which is over {_LARGEST_FLOOR_M2:,} m². "
            "Check its units, or give a part of it."
        )


def drawn_origin(name: str, bounds: Floats) -> Floats:
    """The point of a drawing that becomes (0, 0). It moves only for one on a national grid."""
    if np.abs(bounds).max() <= FARTHEST_M:
        return np.zeros(2)
    x, y = origin = np.floor(bounds[:2])
    _log.warning(
        f"The plan {name} lies far from its origin, so results are measured from its point "
        f"({x:.0f}, {y:.0f})."
    )
    return origin


def polygons(shape: Geometry) -> list[Polygon]:
    """The parts of `shape` that have an area."""
    return [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.area > 0]


def traced(cells: Mask) -> Geometry:
    """The cells, indexed [x, y], as polygons in units of one cell."""
    edges = np.diff(np.pad(cells, ((0, 0), (1, 1))).astype(np.int8))
    (x, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    return shapely.union_all(shapely.box(x, starts, x + 1, ends)).simplify(0)


def _surely(overlay: Callable[..., Geometry], *shapes: Geometry | Sequence[Geometry]) -> Geometry:
    """Where slanted edges nearly coincide, GEOS may lose a whole room, though not on a grid.

    A grid moves every corner, so it is only the fallback.
    """
    exact, snapped = overlay(*shapes), overlay(*shapes, grid_size=_GRID_M)
    return exact if abs(exact.area - snapped.area) < _ROUNDING_M**2 else snapped


def _offset(shape: Geometry, there_and_back_m: float) -> Geometry:
    there = shape.buffer(there_and_back_m, join_style="mitre")
    return there.buffer(-there_and_back_m, join_style="mitre")


def _without_slivers(shape: Geometry) -> Geometry:
    return _offset(shape, -_ROUNDING_M)


def _faces(floor: Polygon) -> Iterator[Span]:
    for ring in shapely.get_rings(floor):
        yield from (Span(start, end) for start, end in pairwise(ring.coords) if start != end)


def _half_axes(shape: Polygon) -> tuple[Floats, Floats, Floats]:
    """The centre of the tightest rectangle around `shape`, half its length and half its width."""
    a, b, c = np.array(shapely.oriented_envelope(shape).exterior.coords[:3])
    short, long = sorted([(b - a) / 2, (c - b) / 2], key=lambda side: math.hypot(*side))
    return (a + c) / 2, long, short


def _doorway(door: Polygon, indoors: Geometry) -> Polygon | None:
    """The door stretched through its wall until it meets floor on both sides, if it ever does."""
    centre, long, short = _half_axes(door)
    # A door in a very thick wall is deeper than it is wide.
    for along, across in ((long, short), (short, long)):
        if math.hypot(*along) < 0.2:
            continue
        for overshoot_m in _DOOR_OVERSHOOTS_M:
            reach = across * (1 + overshoot_m / math.hypot(*across))
            sills = [LineString([centre + s - along, centre + s + along]) for s in (reach, -reach)]
            if all(sill.intersection(indoors).length > 0.7 * sill.length for sill in sills):
                return shapely.union_all(sills).convex_hull
    return None


def _connected(name: str, rooms: Sequence[Room], floor: Polygon) -> Iterator[Room]:
    for room in rooms:
        if parts := polygons(_without_slivers(_surely(shapely.intersection, room.outline, floor))):
            yield Room(room.kind, max(parts, key=shapely.area))
        else:
            x, y = room.outline.centroid.coords[0]
            _log.warning(
                f"The plan {name} has no way into the {room.kind} at ({x:.1f}, {y:.1f}), so it is "
                "left out. Draw a door through one of its walls."
            )


def _seen_from_inside(opening: Polygon, floor: Polygon) -> Iterator[Span]:
    """The stretches of wall face behind which a window or a shut door sits."""
    centre, long, short = _half_axes(opening)
    for face in _faces(floor):
        start = np.array(face.start)
        along = (face.end - start) / face.length_m
        behind_m = (centre - start) @ (along[1], -along[0])
        is_parallel = abs(along @ long) > 0.95 * math.hypot(*long)
        if is_parallel and -_ROUNDING_M < behind_m < math.hypot(*short) + 0.35:
            ends_m = sorted((centre + side - start) @ along for side in (long, -long))
            first_m, last_m = np.clip(ends_m, 0, face.length_m).tolist()
            if last_m - first_m > 0.3:
                yield Span(face.at(first_m).xy, face.at(last_m).xy)
