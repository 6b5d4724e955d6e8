"""Where the walls, things and pads of an episode are, and where its robots start.

The four rooms are the arena's quarters, numbered anticlockwise from the south-west. Door k leads
from room k - 1 to room k, and switch k opens it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from covey.core.arrays import Floats
from covey.language.learned.missions import FLAGS, ROOMS
from covey.models.arena.senses import HALF_SIDE_M, THINGS

MAX_ROBOTS = 8
DOORS = 3
MOST_THEFTS = 2

_DOOR_M = 1.2
_QUARTERS = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)])
_SPOKES = np.array([(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)])  # the walls between rooms
_THINGS_APART_M = 1.2  # so that a robot can pass between two
_PADS_APART_M = 0.65
_CLEAR_M = 0.7  # of things, where a robot is put down
_ROBOTS_APART_M = 0.45
_FLAG_FROM_HOME_M = 2.5
_TRIES = 48

_Distances = Sequence[tuple[Floats | Sequence[Floats], float]]


class _NoRoomError(Exception):
    """What was placed first has left no room for the rest."""


@dataclass(frozen=True)
class Layout:
    walls: Floats  # rows of x0, y0, x1, y1. Any doors come last.
    things: Floats
    goals: Floats
    hideouts: Floats  # where a thief leaves the flag, each time


def draw_layout(task: str, robots: int, rng: np.random.Generator) -> Layout:
    draw = _rooms if task == ROOMS else _flags if task == FLAGS else _stolen_flag
    while True:
        try:
            return draw(robots, rng)
        except _NoRoomError:
            continue


def draw_poses(
    count: int, things: Floats, others: Floats, rooms: Sequence[int], rng: np.random.Generator
) -> Floats:
    """Clear of the things and of `others`, in any of `rooms`, or anywhere if there are none."""
    places: list[Floats] = []
    misses = 0
    while len(places) < count:
        room = int(rng.choice(rooms)) if rooms else None
        apart: _Distances = [(things, _CLEAR_M), ([*others, *places], _ROBOTS_APART_M)]
        try:
            places.append(_place(room, 0.25, apart, rng))
        except _NoRoomError:
            misses += 1
            if misses % _TRIES == 0:
                places.clear()
    return np.column_stack([places, rng.uniform(-np.pi, np.pi, count)])


def _rooms(robots: int, rng: np.random.Generator) -> Layout:
    """A later switch may lie in an earlier room, so the walls alone do not keep the order."""
    walls, doors = [*_border(), np.append((0, 0), HALF_SIDE_M * _SPOKES[-1])], []
    for spoke in _SPOKES[:DOORS]:
        near_m = rng.uniform(0.4, HALF_SIDE_M - _DOOR_M - 0.4)
        stops = np.outer([0, near_m, near_m + _DOOR_M, HALF_SIDE_M], spoke)
        inner, door, outer = (np.append(*ends) for ends in pairwise(stops))
        walls += [inner, outer]
        doors.append(door)
    doorways = [(door[:2] + door[2:]) / 2 for door in doors]
    switches: list[Floats] = []
    for number in range(DOORS):
        room = max(number - (rng.random() < 0.4), 0)
        switches.append(_place(room, 0.5, [([*doorways, *switches], _THINGS_APART_M)], rng))
    goals = _pads(robots, DOORS, [(doorways[-1:], 1.0)], rng)
    return Layout(np.array([*walls, *doors]), np.array([*switches, *doorways]), goals, goals[:0])


def _flags(robots: int, rng: np.random.Generator) -> Layout:
    things: list[Floats] = []
    for _ in THINGS[FLAGS]:
        things.append(_place(None, 0.5, [(things, _THINGS_APART_M)], rng))
    goals = _pads(robots, None, [(things, 0.9)], rng)
    return Layout(_border(), np.array(things), goals, goals[:0])


def _stolen_flag(robots: int, rng: np.random.Generator) -> Layout:
    home = _place(None, 0.5, [], rng)
    spots: list[Floats] = []
    for _ in range(1 + rng.integers(1, MOST_THEFTS + 1)):
        spots.append(_place(None, 0.5, [([home], _FLAG_FROM_HOME_M), (spots[-1:], 2.0)], rng))
    goals = _pads(robots, None, [([home], 1.2)], rng)
    return Layout(_border(), np.array([spots[0], home]), goals, np.array(spots[1:]))


def _border() -> Floats:
    corners = HALF_SIDE_M * _QUARTERS
    return np.hstack([corners, np.roll(corners, -1, axis=0)])


def _pads(count: int, room: int | None, apart: _Distances, rng: np.random.Generator) -> Floats:
    pads: list[Floats] = []
    for _ in range(count):
        pads.append(_place(room, 0.45, [*apart, (pads, _PADS_APART_M)], rng))
    return np.array(pads)


def _place(room: int | None, off_m: float, apart: _Distances, rng: np.random.Generator) -> Floats:
    """A point `off_m` from the walls, and as far from each group of points as `apart` says."""
    half_m = HALF_SIDE_M if room is None else HALF_SIDE_M / 2
    centre = 0.0 if room is None else half_m * _QUARTERS[room]
    points = centre + rng.uniform(off_m - half_m, half_m - off_m, (_TRIES, 2))
    for group, apart_m in apart:
        if len(group):
            gaps_m2 = ((points[:, None] - np.asarray(group)) ** 2).sum(-1)
            points = points[gaps_m2.min(-1, initial=np.inf) >= apart_m**2]
    if not len(points):
        raise _NoRoomError
    return np.asarray(points[0])
