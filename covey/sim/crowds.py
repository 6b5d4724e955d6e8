"""People with routes drawn from a seed, and what it takes to have found one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from covey.core.errors import InputError
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.query import Thing
from covey.sim.episodes import EpisodeGoal
from covey.sim.geodesics import Geodesics, geodesics_of
from covey.sim.library import Model
from covey.sim.naming import objects_meant
from covey.sim.people import PERSON, Person
from covey.sim.props import prop_person
from covey.sim.robots import Robot
from covey.sim.scene import Scene, SceneObject

_ERRANDS = 8
_SPEEDS_MPS = 0.7, 0.9
_PAUSES_S = 2.0, 12.0
_ROOM_TO_STAND_M = 0.35
_APART_M = 1.0  # at the start, from a robot's edge and from each other
_CORNER_CUT_M = 0.02
_VIEWED_FROM_M = 1.0  # beyond a person's edge, as for an object


def draw_people(
    scene: Scene, count: int, seed: int, robots: Sequence[Robot], models: Sequence[Model] = ()
) -> list[Person]:
    """Each walks from place to place by the shortest way, and stands a while at each."""
    if not count:
        return []
    rng, places = np.random.default_rng([seed, *b"people"]), geodesics_of(scene, PERSON)
    models = models or [prop_person(look) for look in ("blue", "red", "green")]
    roomy = np.flatnonzero(places.clearance_m >= _ROOM_TO_STAND_M)
    taken = [(robot.pose.xy, robot.chassis.radius_m) for robot in robots]
    people = []
    for number in range(count):
        is_free = np.ones(len(roomy), bool)
        for point, radius_m in taken:
            is_free &= np.linalg.norm(places.xy[roomy] - point, axis=1) >= radius_m + _APART_M
        if not is_free.any():
            raise InputError(
                f"The plan {scene.plan.name} has room for only {number} people beside the robots. "
                "Give fewer with --people, or a larger plan."
            )
        stops = [int(rng.choice(roomy[is_free])), *rng.choice(roomy, _ERRANDS).tolist()]
        route, pauses_s = _route(places, stops, rng)
        model = models[number % len(models)]
        people.append(Person(route, rng.uniform(*_SPEEDS_MPS), pauses_s, model))
        taken.append((route[0], 0.0))
    return people


def with_people(
    wanted: EpisodeGoal, people: Sequence[SceneObject], places: Geodesics
) -> EpisodeGoal:
    """If the goal means people, its targets are those who stood so at one time."""
    is_thing = wanted.goal.kind not in ("photo", "place")
    if not (is_thing and (meant := objects_meant(_phrase_of(wanted.goal), people))):
        return wanted

    def around(person: SceneObject) -> tuple[Point2, ...]:
        place, off_lattice_m = places.nearest(person.box.xy)
        reach_m = max(PERSON.radius_m + _VIEWED_FROM_M - off_lattice_m, 0.0)
        near = np.flatnonzero(np.isfinite(places.distances_m(place, reach_m)))
        # A coarser lattice keeps the search for the best routes short.
        kept = np.union1d(np.intersect1d(near, places.every(0.25)), [place])
        return tuple((x, y) for x, y in places.xy[kept].tolist())

    return replace(wanted, targets=meant, viewpoints=tuple(map(around, meant)), is_ranked=False)


def _phrase_of(goal: Goal) -> str:
    """A command's noun and looks, if it says no more of its thing than that."""
    command = command_of(goal)
    thing = command.readings[0].target if command and command.readings else None
    if not isinstance(thing, Thing) or thing.relations or thing.pick or not thing.name:
        return goal.text
    words = (f"{'not ' * look.negated}{look.word}" for look in thing.looks)
    return " ".join((*words, thing.name))


def _route(
    places: Geodesics, stops: Sequence[int], rng: np.random.Generator
) -> tuple[list[Point2], dict[int, float]]:
    x, y = places.xy[stops[0]].tolist()
    route, pauses_s = [(x, y)], {}
    for start, end in pairwise(stops):
        if start != end:
            way = shapely.LineString(places.xy[places.path(start, end)]).simplify(_CORNER_CUT_M)
            route += way.coords[1:]
            pauses_s[len(route) - 1] = rng.uniform(*_PAUSES_S)
    return route, pauses_s
