"""Putting a task on the storey where it starts, or saying why covey's robots cannot play it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Point2, Point3, Pose
from covey.sim.buildings import Building, Mark, Up, likely_up, storey_at, upright
from covey.sim.geodesics import ROBOT, geodesics_of
from covey.sim.habitat.tasks import Task, Wish
from covey.sim.meshes import Mesh

# Habitat's navigation mesh floats up to a cell of 0.2 m over the floor.
_HOVER_M = 0.1
_HOVER_LEEWAY_M = 0.25
_START_LEEWAY_M = 0.3
_APART_M = 2 * ROBOT.radius_m + 0.1  # Habitat's robots pass through each other, and ours do not
_VIEWPOINT_LEEWAY = 0.25  # of the distance that counts as success
_STOREY_M = (-0.3, 3.0)


class Skip(StrEnum):
    NO_BUILDING = "their building is not under --scenes"
    NO_TEXT = "they lack goals, or a description's text"
    NO_FLOOR = "a start has no floor with room for a robot"
    STARTS_APART = "their starts are not on one level floor"
    OTHER_LEVEL = "a goal is on another level"
    CUT_OFF = "a goal is behind a step or a narrow gap"


@dataclass(frozen=True, eq=False)
class Fitted:
    """A task, where it lies on a storey that `storey_at` gives again from `up` and `entry`."""

    task: Task
    up: Up
    entry: Point3
    starts: tuple[Pose, ...]
    viewpoints: tuple[dict[Mark, tuple[Point2, ...]], ...]  # of each wish's targets on the storey
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class _Floor:
    up: Up
    entry: Point3
    building: Building

    def is_level_with(self, points: Floats) -> Mask:
        above_m = self.building.storey.flattened(points)[..., 2]
        return np.asarray(np.abs(above_m - _HOVER_M) <= _HOVER_LEEWAY_M)

    def holds(self, point: Point3) -> bool:
        off_m = geodesics_of(self.building).nearest(point[:2])[1]
        return bool(self.is_level_with(np.array(point))) and off_m <= _START_LEEWAY_M


class Fitter:
    """Fits the tasks of one building. Tasks that start on the same floor share its survey."""

    def __init__(self, name: str, mesh: Mesh) -> None:
        self._name, self._mesh = name, mesh
        self._ups: tuple[Up, ...] = ("z", "y") if likely_up(mesh) == "z" else ("y", "z")
        self._floors: list[_Floor] = []

    def fit(self, task: Task) -> Fitted | Skip:
        if not task.wishes or not all(wish.text for wish in task.wishes):
            return Skip.NO_TEXT
        if not (floor := self._floor_under(task.starts[0].position)):
            return Skip.NO_FLOOR
        if not all(floor.holds(start.position) for start in task.starts):
            return Skip.STARTS_APART
        for wish in task.wishes:
            if not any(floor.is_level_with(target.viewpoints).any() for target in wish.targets):
                return Skip.OTHER_LEVEL
        leeway_m = _VIEWPOINT_LEEWAY * task.success_m
        viewpoints = tuple(_viewpoints(floor, wish, leeway_m) for wish in task.wishes)
        if not all(any(each.values()) for each in viewpoints):
            return Skip.CUT_OFF
        self._ups = (floor.up,)  # a start can be over a wall by chance, but not a whole task
        distractors = (m for wish in task.wishes for m in wish.distractors if _is_on(floor, m))
        marks = dict.fromkeys([*(mark for each in viewpoints for mark in each), *distractors])
        return Fitted(task, floor.up, floor.entry, _starts(floor, task), viewpoints, tuple(marks))

    def _floor_under(self, start: Point3) -> _Floor | None:
        if known := next((floor for floor in self._floors if floor.holds(start)), None):
            return known
        entry = (start[0], start[1], start[2] - _HOVER_M)
        for up in self._ups:
            building = storey_at(self._name, upright(self._mesh, up), entry)
            if building and (floor := _Floor(up, entry, building)).holds(start):
                self._floors.append(floor)
                return floor
        return None


def _starts(floor: _Floor, task: Task) -> tuple[Pose, ...]:
    """Each moves to the nearest place that is clear of obstacles and of the robots before it."""
    free = geodesics_of(floor.building).xy
    poses = []
    for position, yaw in task.starts:
        x, y = free[np.linalg.norm(free - position[:2], axis=1).argmin()].tolist()
        poses.append(Pose(x, y, yaw))
        if (is_clear := np.linalg.norm(free - (x, y), axis=1) >= _APART_M).any():
            free = free[is_clear]
    return tuple(poses)


def _viewpoints(floor: _Floor, wish: Wish, leeway_m: float) -> dict[Mark, tuple[Point2, ...]]:
    places, found = geodesics_of(floor.building), {}
    for target in wish.targets:
        level = target.viewpoints[floor.is_level_with(target.viewpoints)]
        reached = places.xy[places.near(level[:, :2], leeway_m)]
        if len(reached) or _is_on(floor, target.mark):
            found[target.mark] = tuple(dict.fromkeys((x, y) for x, y in reached.tolist()))
    return found


def _is_on(floor: _Floor, mark: Mark) -> bool:
    height_m = floor.building.storey.flattened(np.array(mark.position))[2]
    return bool(_STOREY_M[0] <= height_m <= _STOREY_M[1])
