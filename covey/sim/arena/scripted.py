"""A scripted policy that sees everything: the learned one's teacher, and its yardstick.

Every robot makes for the awaited thing, through the doors, and keeps clear of walls, teammates and
things whose turn may be still to come.
It looks along a fan of bearings, and takes the one that brings it nearest.
"""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled, inlined
from covey.language.learned.missions import COLOURS, EVENTS, FLAGS, ROOMS
from covey.models.arena.senses import PERIOD_S, TURNS_RADPS
from covey.sim.arena.layouts import DOORS
from covey.sim.arena.physics import RADIUS_M, ray_to_circle_m, ray_to_wall_m, to_wall_m
from covey.sim.arena.world import HOME, TOUCH_M, Arena

_BEARINGS = 48
_LOOK_M = 1.0
_OFF_WALLS_M = RADIUS_M + 0.1
_OFF_ROBOTS_M = 2 * RADIUS_M + 0.1
_OFF_THINGS_M = TOUCH_M + 0.22
_PARKED_M = TOUCH_M / 2
_TURNING_M_PER_RAD = 0.08  # so that it keeps to the side that it has chosen
_OPENNESS = 1.0  # what a metre of free way is worth, so that it backs out of a pocket
_FULL, _HALF, _STILL = 2, 1, 0  # of SPEEDS_MPS
_TURNS = len(TURNS_RADPS)


def truly_awaited(arena: Arena) -> Mask:
    """By world, robot and event, as the referees have it."""
    rows = [
        [event in mission.automaton.moves[referee.state] for event in EVENTS]
        for mission, referee in zip(arena.missions, arena.referees, strict=True)
    ]
    return np.repeat(np.array(rows)[:, None], arena.robots, axis=1)


def aims(arena: Arena, awaited: Mask) -> tuple[Floats, Mask]:
    """Where each robot should go, and which things it should keep off.

    With no thing to make for, or while a teammate carries the flag, it goes to its own pad.
    """
    slots = [slot for slot, name in enumerate(arena.names) if name in EVENTS]
    is_wanted = awaited[..., [EVENTS.index(arena.names[slot]) for slot in slots]]
    if arena.task == ROOMS:
        is_shunned = (is_wanted.cumsum(-1) > 0) & ~is_wanted
    elif arena.task == FLAGS:  # the state does not say which flags are still to come
        is_shunned = is_wanted[..., : len(COLOURS)].any(-1, keepdims=True) & ~is_wanted
    else:
        is_wanted[..., HOME] &= arena.carriers[:, None] == np.arange(arena.robots)
        is_shunned = (np.array(slots) == HOME) & ~is_wanted
    things = np.take_along_axis(arena.things, is_wanted.argmax(-1)[..., None], axis=1)
    return np.where(is_wanted.any(-1, keepdims=True), things, arena.goals), is_shunned


def distances_m(arena: Arena, targets: Floats) -> Floats:
    """From each robot to its target, through the doors."""
    return _distances_m(arena.poses, targets, _doorways(arena))


def scripted_choices(arena: Arena, awaited: Mask) -> Ints:
    """A row of TWISTS for each robot."""
    targets, is_shunned = aims(arena, awaited)
    scene = arena.things, arena.walls, arena.is_solid, _doorways(arena)
    return _choices(arena.poses, targets, is_shunned, *scene)


def _doorways(arena: Arena) -> Floats:
    return arena.things[:, DOORS:].copy() if arena.task == ROOMS else np.empty((arena.worlds, 0, 2))


@inlined
def _room(x: float, y: float) -> int:
    return (0 if x < 0 else 1) if y < 0 else (3 if x < 0 else 2)


@inlined
def _way_m(x: float, y: float, to_x: float, to_y: float, doorways: Floats) -> float:
    length_m, room = 0.0, _room(x, y)
    while len(doorways) and room != _room(to_x, to_y):
        onward = 1 if room < _room(to_x, to_y) else -1
        door = min(room, room + onward)
        length_m += math.sqrt((doorways[door, 0] - x) ** 2 + (doorways[door, 1] - y) ** 2)
        x, y, room = doorways[door, 0], doorways[door, 1], room + onward
    return length_m + math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2)


@compiled
def _distances_m(poses: Floats, targets: Floats, doorways: Floats) -> Floats:
    found_m = np.empty(poses.shape[:2])
    for world, robot in np.ndindex(found_m.shape):
        (x, y, _), (to_x, to_y) = poses[world, robot], targets[world, robot]
        found_m[world, robot] = _way_m(x, y, to_x, to_y, doorways[world])
    return found_m


@compiled
def _choices(
    poses: Floats,
    targets: Floats,
    is_shunned: Mask,
    things: Floats,
    walls: Floats,
    is_solid: Mask,
    doorways: Floats,
) -> Ints:
    choices = np.full(poses.shape[:2], _STILL * _TURNS + _TURNS // 2)
    offsets = (np.arange(_BEARINGS) - _BEARINGS // 2) * (2 * np.pi / _BEARINGS)
    for world, robot in np.ndindex(choices.shape):
        (x, y, yaw), (to_x, to_y) = poses[world, robot], targets[world, robot]
        doors = doorways[world]
        way_m = _way_m(x, y, to_x, to_y, doors)
        if way_m < _PARKED_M:
            continue
        cos, sin = np.cos(yaw + offsets), np.sin(yaw + offsets)
        free_m = np.full(_BEARINGS, min(_LOOK_M, way_m))
        for other, (other_x, other_y, _) in enumerate(poses[world]):
            if other != robot:
                _stop_at_circle(free_m, cos, sin, other_x - x, other_y - y, _OFF_ROBOTS_M)
        for slot in np.flatnonzero(is_shunned[world, robot]):
            east, north = things[world, slot, 0] - x, things[world, slot, 1] - y
            _stop_at_circle(free_m, cos, sin, east, north, _OFF_THINGS_M)
        for wall in np.flatnonzero(is_solid[world]):
            x0, y0, x1, y1 = walls[world, wall]
            _stop_at_wall(free_m, cos, sin, x0 - x, y0 - y, x1 - x, y1 - y)
        costs_m = _TURNING_M_PER_RAD * np.abs(offsets) - _OPENNESS * free_m
        for b in range(_BEARINGS):
            costs_m[b] += _way_m(x + free_m[b] * cos[b], y + free_m[b] * sin[b], to_x, to_y, doors)
        choices[world, robot] = _steered(offsets[costs_m.argmin()], free_m[_BEARINGS // 2])
    return choices


@compiled
def _stop_at_circle(
    free_m: Floats, cos: Floats, sin: Floats, east: float, north: float, radius_m: float
) -> None:
    if east * east + north * north < (_LOOK_M + radius_m) ** 2:
        for b in range(_BEARINGS):
            free_m[b] = min(free_m[b], ray_to_circle_m(east, north, cos[b], sin[b], radius_m))


@compiled
def _stop_at_wall(
    free_m: Floats, cos: Floats, sin: Floats, x0: float, y0: float, x1: float, y1: float
) -> None:
    """The wall is thickened: a circle at each end, and a line along the robot's side."""
    range_m = to_wall_m(0.0, 0.0, x0, y0, x1, y1)
    if range_m > _LOOK_M + _OFF_WALLS_M:
        return
    _stop_at_circle(free_m, cos, sin, x0, y0, _OFF_WALLS_M)
    _stop_at_circle(free_m, cos, sin, x1, y1, _OFF_WALLS_M)
    across_m = x0 if x0 == x1 else y0
    shift_m = math.copysign(min(_OFF_WALLS_M, 0.99 * abs(across_m)), across_m)
    east, north = (shift_m, 0.0) if x0 == x1 else (0.0, shift_m)
    for b in range(_BEARINGS):
        hit_m = ray_to_wall_m(x0 - east, y0 - north, x1 - east, y1 - north, cos[b], sin[b])
        free_m[b] = min(free_m[b], hit_m)


@compiled
def _steered(error_rad: float, ahead_m: float) -> int:
    turn = np.abs(np.array(TURNS_RADPS) - error_rad / PERIOD_S).argmin()
    speed = _STILL
    if abs(error_rad) < 0.5 and ahead_m > 0.25:
        speed = _FULL
    elif abs(error_rad) < 1.0 and ahead_m > 0.08:
        speed = _HALF
    return int(speed * _TURNS + turn)
