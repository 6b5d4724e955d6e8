"""Someone moves a thing to another room, or takes it away, with whatever stands on it.

Every object keeps its id and its number in the scene, so what is taken away is put out of doors.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from covey.core.geometry import Box, Point2, Pose, wrap_angle
from covey.sim.episodes import EpisodeGoal
from covey.sim.geodesics import geodesics_of
from covey.sim.layout import Spot, rectangle
from covey.sim.scene import Scene, SceneObject
from covey.sim.spots import level_places

_OUT_OF_DOORS_M = 30.0
_LEAST_MOVE_M = 2.0
_GAP_M = 0.02
_STEP_M = 0.2
_RESTS_M = 0.03  # from a surface
_OFF_THE_FLOOR_M = 0.2
_FROM_BODIES_M = 0.8
_FROM_DOORS_M = 0.7
_IN_REACH_M = 1.0  # of a place where a robot can stand
_SHADOW_M = 0.6  # around a thing, where it may cost the robots standing room
_SPOTS_A_TOP = 10
_MOST_TRIES = 8


def taken_away(scene: Scene, thing: SceneObject) -> Scene:
    _, bottom, right, _ = scene.plan.floor.bounds
    return _carried(scene, thing, Spot(Pose(right + _OUT_OF_DOORS_M, bottom, thing.yaw)))


def moved(
    scene: Scene, thing: SceneObject, bodies: Sequence[Point2], rng: np.random.Generator
) -> Scene | None:
    """It goes on other furniture or against a wall, clear of `bodies`. None if it fits nowhere."""
    shape = thing.mesh.placed(_pose_of(thing).inverse()).box
    is_raised = thing.box.low[2] - thing.floor_m > _OFF_THE_FLOOR_M
    spots = [*(_on_tops(scene, shape, rng) if is_raised else ()), *_along_walls(scene, shape, rng)]
    room = scene.plan.room_at(thing.box.xy)
    spots.sort(key=lambda spot: room.outline.contains(shapely.Point(spot.pose.xy)))
    fitting = (
        spot
        for spot in spots
        if math.dist(spot.pose.xy, thing.box.xy) >= _LEAST_MOVE_M
        and _is_vacant(scene, shape, spot, bodies)
    )
    for spot in itertools.islice(fitting, _MOST_TRIES):
        after = _carried(scene, thing, spot)
        if _leaves_ways_open(scene, after, _outline(shape, spot)):
            return after
    return None


def where_now(things: Sequence[SceneObject], scene: Scene) -> tuple[SceneObject, ...]:
    """The same things as they now stand, less those that have been taken away."""
    by_id = {thing.id: thing for thing in scene.objects}
    beyond_m = scene.plan.floor.bounds[2] + _OUT_OF_DOORS_M / 2
    now = (by_id.get(thing.id, thing) for thing in things)
    return tuple(thing for thing in now if thing.box.center[0] < beyond_m)


def as_it_stands(wanted: EpisodeGoal, scene: Scene) -> EpisodeGoal:
    return replace(wanted, targets=where_now(wanted.targets, scene))


def _pose_of(thing: SceneObject) -> Pose:
    return Pose(*thing.box.xy, thing.yaw)


def _carried(scene: Scene, thing: SceneObject, spot: Spot) -> Scene:
    new_from_old = spot.pose @ _pose_of(thing).inverse()
    rise_m = spot.elevation_m - (thing.box.low[2] - thing.floor_m)

    def carry(each: SceneObject) -> SceneObject:
        mesh, yaw = each.mesh.placed(new_from_old, rise_m), wrap_angle(each.yaw + new_from_old.yaw)
        return replace(each, mesh=mesh, box=mesh.box, yaw=yaw)

    load = [each for each in scene.objects if each is thing or _rests_on(each, thing)]
    return Scene(scene.plan, (carry(each) if each in load else each for each in scene.objects))


def _rests_on(thing: SceneObject, host: SceneObject) -> bool:
    foot = np.array([*thing.box.xy, thing.box.low[2]])
    is_raised = foot[2] - host.box.low[2] > _OFF_THE_FLOOR_M
    return bool(is_raised and host.box.grown(_RESTS_M).contains(foot))


def _on_tops(scene: Scene, shape: Box, rng: np.random.Generator) -> Iterator[Spot]:
    for index in rng.permutation(len(scene.objects)):
        host = scene.objects[index]
        if host.box.low[2] - host.floor_m < _OFF_THE_FLOOR_M and where_now([host], scene):
            centres, heights_m = level_places(host.relief, max(shape.size[:2]))
            for row in rng.permutation(len(centres))[:_SPOTS_A_TOP]:
                x, y = centres[row].tolist()
                yield Spot(Pose(x, y, host.yaw), float(heights_m[row]))


def _along_walls(scene: Scene, shape: Box, rng: np.random.Generator) -> list[Spot]:
    spots = [
        Spot(face.at(along_m, _GAP_M - float(shape.low[0])))
        for face in scene.plan.wall_faces
        for along_m in np.arange(0, face.length_m, _STEP_M).tolist()
    ]
    return [spots[index] for index in rng.permutation(len(spots))]


def _outline(shape: Box, spot: Spot) -> shapely.Polygon:
    return rectangle(spot.pose, shape.low[0], shape.high[0], shape.size[1])


def _is_vacant(scene: Scene, shape: Box, spot: Spot, bodies: Sequence[Point2]) -> bool:
    outline, plan = _outline(shape, spot), scene.plan
    low_m = scene.terrain.height_m(spot.pose.xy) + spot.elevation_m
    level_with = [
        shapely.box(*other.box.low[:2], *other.box.high[:2])
        for other in scene.objects
        if low_m + _RESTS_M < other.box.high[2] and other.box.low[2] < low_m + shape.size[2]
    ]
    return bool(
        plan.floor.contains(outline)
        and not shapely.intersects(outline, level_with).any()
        and not shapely.dwithin(outline, [*plan.doorways], _FROM_DOORS_M).any()
        and not shapely.dwithin(outline, [*map(shapely.Point, bodies)], _FROM_BODIES_M).any()
    )


def _leaves_ways_open(before: Scene, after: Scene, outline: shapely.Polygon) -> bool:
    """Whether robots can get to it, and to all that they could before."""
    was, now = geodesics_of(before), geodesics_of(after)
    lost = shapely.multipoints(was.xy[~now.holds(was.xy)])
    if not (lost.is_empty or outline.buffer(_SHADOW_M).contains(lost)):
        return False
    room = after.plan.room_at(outline.centroid.coords[0])
    near = outline.buffer(_IN_REACH_M).intersection(room.outline)
    return bool(shapely.contains_xy(near, now.xy).any())
