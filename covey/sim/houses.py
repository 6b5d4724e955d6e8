"""Flats generated from a seed: a living end, and a corridor with rooms along it."""

from dataclasses import dataclass, field

import numpy as np
from shapely import Polygon, affinity, box

from covey.sim.floor import Plan, Room, RoomKind, assemble_plan

_AREA_M2 = (60.0, 110.0)
_WALL_M = 0.12
_FRONTAGES_M: dict[RoomKind, tuple[float, float]] = {
    "bathroom": (1.8, 2.5),
    "bedroom": (3.0, 4.0),
    "kitchen": (2.4, 3.2),
    "room": (2.7, 3.6),
    "storeroom": (1.4, 1.9),
}


@dataclass
class _Sketch:
    """The corridor runs from the origin along +x, and the living end lies at negative x."""

    rooms: list[Room] = field(default_factory=list)
    doors: list[Polygon] = field(default_factory=list)
    windows: list[Polygon] = field(default_factory=list)


def generate_house(seed: int) -> Plan:
    rng = np.random.default_rng([seed, *b"house"])
    while True:
        plan = _turned(f"house {seed}", _sketch(rng), rng)
        if _AREA_M2[0] <= plan.floor.area <= _AREA_M2[1]:
            return plan


def _sketch(rng: np.random.Generator) -> _Sketch:
    sketch = _Sketch()
    has_open_kitchen = rng.random() < 0.55
    kinds: list[RoomKind] = ["bedroom", "bathroom"]
    chances: dict[RoomKind, float] = {
        "bedroom": 0.5,
        "room": 0.75,
        "bathroom": 0.45,
        "storeroom": 0.35,
        "kitchen": 0.0 if has_open_kitchen else 1.0,
    }
    kinds += [kind for kind, chance in chances.items() if rng.random() < chance]
    kinds = [kinds[index] for index in rng.permutation(len(kinds))]

    half_width_m = rng.uniform(0.58, 0.95)
    on_left = len(kinds) // 2 + int(rng.integers(2))
    length_m = max(
        _add_row(sketch, kinds[:on_left], 1, half_width_m, rng),
        _add_row(sketch, kinds[on_left:], -1, half_width_m, rng),
    )
    sketch.rooms.append(Room("corridor", box(-_WALL_M, -half_width_m, length_m, half_width_m)))
    sketch.doors.append(box(length_m, -0.47, length_m + _WALL_M, 0.47))
    _add_living_end(sketch, has_open_kitchen, half_width_m, rng)
    return sketch


def _add_row(
    sketch: _Sketch, kinds: list[RoomKind], side: int, half_width_m: float, rng: np.random.Generator
) -> float:
    """Line one side of the corridor with rooms, and return how far they reach along it."""
    row_depth_m = rng.uniform(3.3, 4.5)
    corridor_y, near_y = side * half_width_m, side * (half_width_m + _WALL_M)
    x = 0.0
    for kind in kinds:
        width_m = rng.uniform(*_FRONTAGES_M[kind])
        is_small = kind in ("bathroom", "storeroom")
        far_y = near_y + side * (rng.uniform(2.0, 3.0) if is_small else row_depth_m)
        sketch.rooms.append(Room(kind, box(x, near_y, x + width_m, far_y)))
        door_m = rng.uniform(0.7, 0.92)
        door_x = x + rng.choice([0.12, width_m - door_m - 0.12])
        sketch.doors.append(box(door_x, corridor_y, door_x + door_m, near_y))
        if not is_small:
            left_x, right_x = x + width_m * rng.uniform(0.2, 0.35), x + width_m * 0.75
            sketch.windows.append(box(left_x, far_y, right_x, far_y + side * _WALL_M))
        x += width_m + _WALL_M
    return x - _WALL_M


def _add_living_end(
    sketch: _Sketch, has_open_kitchen: bool, half_width_m: float, rng: np.random.Generator
) -> None:
    far_x = -rng.uniform(3.9, 5.6)
    low_y, high_y = -half_width_m - rng.uniform(0.4, 3.4), half_width_m + rng.uniform(2.0, 3.6)
    living = box(far_x, low_y, -_WALL_M, high_y)
    if has_open_kitchen:
        kitchen = box(
            -rng.uniform(2.8, 3.8), high_y - 1.2, -_WALL_M, high_y + rng.uniform(0.8, 1.6)
        )
        sketch.rooms.append(Room("kitchen", kitchen))
        living = living.difference(kitchen)
    sketch.rooms.append(Room("living_dining", living))
    middle_y = (low_y + high_y) / 2
    sketch.windows.append(box(far_x - _WALL_M, middle_y - 1.1, far_x, middle_y + 1.1))


def _turned(name: str, sketch: _Sketch, rng: np.random.Generator) -> Plan:
    """The sketch mirrored and turned at random, sometimes off the axes as real buildings are."""
    mirror = rng.choice([-1, 1])
    turn_deg = 90 * int(rng.integers(4)) + (rng.uniform(-20, 20) if rng.random() < 0.2 else 0)

    def move(shape: Polygon) -> Polygon:
        mirrored = affinity.scale(shape, 1, mirror, origin=(0, 0))
        return affinity.rotate(mirrored, turn_deg, origin=(0, 0))

    return assemble_plan(
        name,
        [Room(room.kind, move(room.outline)) for room in sketch.rooms],
        doors=[move(door) for door in sketch.doors],
        windows=[move(window) for window in sketch.windows],
    )
