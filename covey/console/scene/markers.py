"""What is drawn over the map for one snapshot."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np

from covey.console.scene.palette import DOUBTFUL, FOUND, OVERLAP, QUIET, REJECTED, Colour, Palette
from covey.console.scene.shapes import Label, Lines, Puck, Shape, Tiles
from covey.core.arrays import Floats
from covey.core.geometry import Box, Point2
from covey.team.snapshot import GoalState, ObjectState, RobotState, Snapshot

Layer = Literal["map", "trails", "paths", "frontiers", "places", "objects", "names"]
Marker = Shape | Label
_Keyed = Iterator[tuple[str, Marker]]

_LIFT_M = 0.16  # above the floor's voxels
_PIN_M = 1.8  # above the walls, as they are cut
_MAX_TRAIL_POINTS = 1500
_SCORED_FRONTIERS = 3
_NAMES_ACROSS = 7  # of the largest objects, so that names do not hide the map
_MAX_NAMES = 300
_OBJECT: Colour = (170, 180, 196)

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_EDGES = _CORNERS[[(one, one | bit) for one in range(8) for bit in (1, 2, 4) if not one & bit], :]


def markers(snapshot: Snapshot, layers: Collection[Layer], palette: Palette) -> dict[str, Marker]:
    shapes: dict[str, Marker] = {}
    for robot in snapshot.robots:
        colour = palette.of(robot.name)
        parts = [*_body(robot, colour)]
        if "trails" in layers:
            parts += _trail(robot, colour)
        if "paths" in layers and robot.is_live:
            parts += _intent(robot, colour)
        if "frontiers" in layers and robot.is_live:
            parts += _frontiers(robot, colour)
        shapes |= {f"robot {part} {robot.name}": shape for part, shape in parts}
    ground_m = min((robot.ground_m for robot in snapshot.robots if robot.pose), default=0.0)
    for goal in snapshot.goals:
        parts = [*_claims(goal), *(_heat(goal, ground_m) if "places" in layers else ())]
        shapes |= {f"goal {part} {goal.id}": shape for part, shape in parts}
    if "objects" in layers and snapshot.objects:
        shapes["objects"] = Lines(_boxes([each.box for each in snapshot.objects]), _OBJECT, 1)
        shapes |= dict(_names(snapshot.objects, of_all="names" in layers))
    return shapes


def _body(robot: RobotState, colour: Colour) -> _Keyed:
    if robot.pose is None:
        return
    (x, y, yaw), ground_m = robot.pose, robot.ground_m
    radius_m, height_m = max(robot.radius_m, 0.18), max(robot.height_m, 0.3)
    doing = (robot.paused or robot.state) if robot.is_live else "silent"
    colour, top = colour if robot.is_live else QUIET, (x, y, ground_m + _PIN_M)
    yield "body", Puck((x, y, ground_m), yaw, radius_m, height_m, colour)
    yield "mast", Lines(np.array([[(x, y, ground_m + height_m), top]]), colour, 2)
    yield "name", Label(f"{robot.name} · {doing}" if doing else robot.name, top, colour)


def _trail(robot: RobotState, colour: Colour) -> _Keyed:
    points = robot.trail[:: math.ceil(len(robot.trail) / _MAX_TRAIL_POINTS) or 1]
    if points and robot.pose:
        yield "trail", Lines(_joined([*points, robot.pose.xy], robot.ground_m), colour, 3)


def _intent(robot: RobotState, colour: Colour) -> _Keyed:
    red, green, blue = ((each + 2 * 255) // 3 for each in colour)
    if robot.path and robot.pose:
        path = _joined([robot.pose.xy, *robot.path], robot.ground_m + 0.02)
        yield "path", Lines(_dashed(path), (red, green, blue), 4)
    if robot.target:
        rings = [_ring(robot.target, radius_m, robot.ground_m) for radius_m in (0.1, 0.4)]
        yield "target", Lines(np.concatenate(rings), (red, green, blue), 3)


def _frontiers(robot: RobotState, colour: Colour) -> _Keyed:
    """Diamonds that grow with the score. Only the best have theirs in figures."""
    best_first = sorted(robot.frontiers, key=lambda each: -each.score)
    diamonds = [_ring(f.at, 0.1 + 0.2 * f.score, robot.ground_m, sides=4) for f in best_first]
    if diamonds:
        yield "frontiers", Lines(np.concatenate(diamonds), colour, 2.5)
    for rank, frontier in enumerate(best_first[:_SCORED_FRONTIERS]):
        at = *frontier.at, robot.ground_m + 2 * _LIFT_M
        if round(frontier.score, 2):
            yield f"score{rank}", Label(f"{frontier.score:.2f}", at, colour, is_minor=True)


def _claims(goal: GoalState) -> _Keyed:
    if goal.status == "cancelled":
        return
    if rejected := [claim.box for claim in goal.rejected if claim.box]:
        yield "rejected", Lines(_boxes(rejected), REJECTED, 2.5)
    if goal.claim and (box := goal.claim.box):
        (x, y, z), is_found = box.center, goal.status == "found"
        lid_m = z + box.size[2] / 2
        top = x, y, max(lid_m + 0.4, _PIN_M + 0.4)
        lines = np.concatenate([_boxes([box]), [[(x, y, lid_m), top]]])
        colour = FOUND if is_found else DOUBTFUL
        yield "claim", Lines(lines, colour, 4)
        name = f"{goal.text} ({goal.shortfall})" if goal.shortfall else goal.text
        yield "name", Label(f"{'✓' if is_found else '?'} {name}", top, colour)


def _heat(goal: GoalState, ground_m: float) -> _Keyed:
    """On the floor, with a ring round the peak. Once the place is claimed, the claim names it."""
    if goal.status == "cancelled" or not (belief := goal.distribution) or not belief.cells:
        return
    x, y, z = belief.peak
    top = x, y, max(z, ground_m + _PIN_M + 0.4) if goal.claim is None else z
    lines = [_ring((x, y), 0.12, ground_m), np.array([[(x, y, ground_m + _LIFT_M), top]])]
    yield "heat", Tiles(belief.cells, belief.cell_m, ground_m + _LIFT_M - 0.02)
    yield "peak", Lines(np.concatenate(lines), OVERLAP, 2.5)
    if goal.claim is None:
        yield "name", Label(goal.text, top, OVERLAP)


def _names(objects: Sequence[ObjectState], of_all: bool) -> _Keyed:
    """Unless all are asked for, only a few are named, well apart."""
    largest_first = sorted(objects, key=lambda each: -math.prod(each.box.size))[:_MAX_NAMES]
    places = np.array([each.box.center[:2] for each in largest_first])
    apart_m = max(np.ptp(places, axis=0).max() / _NAMES_ACROSS, 1.5)
    is_crowded = np.zeros(len(places), bool)
    for number, each in enumerate(largest_first):
        (x, y, z), height_m = each.box.center, each.box.size[2]
        if of_all or not is_crowded[number]:
            is_crowded |= np.hypot(*(places - (x, y)).T) < apart_m
            top = x, y, z + height_m / 2
            yield f"object {each.id}", Label(each.label, top, _OBJECT, is_minor=True)


def _joined(points: Sequence[Point2] | Floats, ground_m: float) -> Floats:
    lifted = np.column_stack([points, np.full(len(points), ground_m + _LIFT_M)])
    return np.stack([lifted[:-1], lifted[1:]], axis=1)


def _dashed(segments: Floats) -> Floats:
    starts, ends = segments[:, 0], segments[:, 1]
    return np.stack([starts, starts + 0.55 * (ends - starts)], axis=1)


def _ring(at: Point2, radius_m: float, ground_m: float, sides: int = 24) -> Floats:
    angles = np.linspace(0, math.tau, sides + 1)
    return _joined(np.column_stack([np.cos(angles), np.sin(angles)]) * radius_m + at, ground_m)


def _boxes(boxes: Sequence[Box]) -> Floats:
    centers, sizes = np.array([b.center for b in boxes]), np.array([b.size for b in boxes])
    segments: Floats = centers[:, None, None] + sizes[:, None, None] * _EDGES
    return segments.reshape(-1, 2, 3)
