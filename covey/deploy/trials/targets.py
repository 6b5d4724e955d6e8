"""The truth file's rows as boxes in the run's frame, for each goal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.core.errors import InputError, suggest
from covey.core.geometry import IDENTITY, Box, Pose
from covey.core.goals import Goal
from covey.core.names import PRIVATE_MARK
from covey.core.text import file_stem, tidied
from covey.deploy.trials.account import CANCELLED, Account
from covey.deploy.trials.truth import ABSENT, Row

_SMALL_M = 0.3  # the size of a thing of which only the place is known
_TALL_M = 1.2  # and how high up it may then be
_SAME_THING_M = 0.3
_OFF_THE_MAP_M = 50.0


@dataclass
class Targets:
    boxes: dict[str, list[Box]] = field(default_factory=dict)  # by goal id. None, if it is absent
    assumed: list[str] = field(default_factory=list)


def targets_of(rows: Sequence[Row], account: Account, frame: str | None) -> Targets:
    """`frame` is that of the rows which name none. Every goal must have a row."""
    targets, goals, absent = Targets(), account.goals, set[str]()
    for row in rows:
        named = _goals_named(row, goals)
        is_place = all(goal.kind == "place" for goal in named)
        box = (
            _box(row, _pose_of(row, frame, account), account, targets, is_place) if row.at else None
        )
        for goal in named:
            boxes = targets.boxes.setdefault(goal.id, [])
            boxes += [box] if box else []
            absent |= set() if box else {goal.id}
            if boxes and goal.id in absent:
                raise InputError(
                    f"{row.where}: {row.goal!r} is given both as {ABSENT} and with a place. Remove "
                    "one of its rows."
                )
    unlisted = [g for g in goals if g.id not in targets.boxes and account.status(g) != CANCELLED]
    if unlisted:
        raise InputError(
            f"The truth file has no row for {', '.join(repr(goal.text) for goal in unlisted)}. Add "
            f"one for each, with {ABSENT} for x if there was no such thing."
        )
    return targets


def _goals_named(row: Row, goals: Sequence[Goal]) -> list[Goal]:
    by_id = [goal for goal in goals if row.goal in (goal.id, file_stem(goal.id))]
    named = by_id or [goal for goal in goals if tidied(goal.text).casefold() == row.goal.casefold()]
    if not named:
        names = [goal.text for goal in goals]
        raise InputError(
            f"{row.where}: the run has no goal {row.goal!r}. {suggest(row.goal, names)}"
        )
    if len({goal.photo for goal in named}) > 1:
        raise InputError(
            f"{row.where}: several photos are called {row.goal!r}. Give the goal's id: "
            f"{', '.join(goal.id for goal in named)}."
        )
    return named


def _pose_of(row: Row, frame: str | None, account: Account) -> Pose:
    """Of the frame that a row was measured in. A robot's name stands for where it began."""
    name, placements = row.frame or frame, account.knowledge.placements
    robots = [robot for robot in account.journeys if account.start(robot)]
    if name is None and PRIVATE_MARK in account.frame:
        raise InputError(
            f"{row.where}: the robots shared no named frame, so say what you measured from. With "
            f"--frame {next(iter(robots), 'ROBOT')}, x is ahead of where that robot began and y is "
            "to its left."
        )
    if name is None:
        return IDENTITY
    pose = account.start(name) if name in robots else placements.get(name)
    if pose is None:
        is_known = name in (*account.journeys, *account.knowledge.other_frames)
        cause = "is not aligned with the map" if is_known else "is no robot or frame of this run"
        raise InputError(
            f"{row.where if row.frame else '--frame'}: {name!r} {cause}. "
            f"{suggest(name, {*robots, *placements})}"
        )
    return pose


def _box(row: Row, run_from_given: Pose, account: Account, targets: Targets, is_place: bool) -> Box:
    """What the row leaves out is taken from the thing that the team mapped there, if any."""
    assert row.at
    at, trodden = run_from_given.place(row.at), account.trodden()
    gaps_m = np.linalg.norm(trodden[:, :2] - at, axis=1)
    if gaps_m.min() > _OFF_THE_MAP_M:
        raise InputError(
            f"{row.where}: {row.goal!r} would be {gaps_m.min():.0f} m from wherever a robot went. "
            "Check the frame, and that lengths are in metres."
        )
    floor_m = float(trodden[gaps_m.argmin(), 2])
    if is_place:  # a point, or with a size an area such as a room
        size = (*(row.footprint_m or (0.0, 0.0)), 0.0)
        return Box((*row.at, floor_m + (row.z_m or 0.0)), size).moved(run_from_given)
    like = _mapped_at(at, row.z_m and floor_m + row.z_m, account)
    if not row.footprint_m:
        guess = "that of what the team mapped there" if like else f"{_SMALL_M:g} m"
        targets.assumed.append(f"{row.where}: the size of {row.goal!r} is taken to be {guess}.")

    if row.height_m:  # with no z, it stands on the floor
        z_m, height_m = floor_m + (row.height_m / 2 if row.z_m is None else row.z_m), row.height_m
    elif row.z_m is not None:
        z_m, height_m = floor_m + row.z_m, like.size[2] if like else _SMALL_M
    else:
        z_m, height_m = (like.center[2], like.size[2]) if like else (floor_m + _TALL_M / 2, _TALL_M)
    if row.footprint_m:
        return Box((*row.at, z_m), (*row.footprint_m, height_m)).moved(run_from_given)
    return Box((*at, z_m), (*(like.size[:2] if like else (_SMALL_M, _SMALL_M)), height_m))


def _mapped_at(at: tuple[float, float], z_m: float | None, account: Account) -> Box | None:
    def gap_m(box: Box) -> float:
        return math.dist(box.center, (*at, box.center[2] if z_m is None else z_m))

    boxes = (each.box for each in account.knowledge.perceiver.objects())
    return min((box for box in boxes if gap_m(box) <= _SAME_THING_M), key=gap_m, default=None)
