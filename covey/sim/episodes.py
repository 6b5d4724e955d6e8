"""Episodes of the HM3D-M3 task: where the robots start, and what they must find."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from covey.core.errors import InputError
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal, GoalKind, encode_jpeg, kind_of_text
from covey.core.robot import Chassis
from covey.deploy.rules.scores import SUCCESS_M
from covey.sim.descriptions import distractors, neighbour_description, unique_description
from covey.sim.geodesics import ROBOT, ablest
from covey.sim.naming import objects_meant
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject
from covey.sim.starts import SPACINGS_M, draw_starts
from covey.sim.true_places import TruePlace
from covey.sim.viewpoints import Views

KINDS: tuple[GoalKind, ...] = ("category", "photo", "description")


class Pictured(NamedTuple):
    """A thing from another flat."""

    category: str
    look: str
    model_id: str


@dataclass(frozen=True)
class EpisodeGoal:
    """Finding any of `targets` counts. There are none if the thing is not in the scene."""

    goal: Goal
    targets: tuple[SceneObject, ...]
    viewpoints: tuple[tuple[Point2, ...], ...] | None = None  # of each target, if a file gives them
    pictured: Pictured | None = None  # what an absent goal was drawn from
    success_m: float = SUCCESS_M
    is_ranked: bool = True  # the best route visits a target's first viewpoint, and not just any
    place: TruePlace | None = None  # instead of targets
    unjudged: str | None = None  # why the referee cannot tell what it means


@dataclass(frozen=True)
class Episode:
    starts: tuple[Pose, ...]
    goals: tuple[EpisodeGoal, ...]
    in_sequence: bool = False  # each goal is given only once the one before has ended


def draw_episode(
    scene: Scene,
    renderer: Renderer,
    seed: int,
    robots: int,
    given: Sequence[Goal] = (),
    bodies: Sequence[Chassis] = (ROBOT,),
    kinds: Sequence[GoalKind] = KINDS,
) -> Episode:
    """An episode with the `given` goals, or else with one of each of `kinds`."""
    # Separate streams, so that a seed has the same goals whatever the size of the team.
    for_starts, for_goals = np.random.default_rng([seed, *b"episode"]).spawn(2)
    spacing_m = SPACINGS_M[seed % len(SPACINGS_M)]
    starts = draw_starts(scene, renderer, robots, spacing_m, for_starts, bodies=bodies)
    if given:
        return Episode(starts, tuple(_resolve(goal, scene) for goal in given))
    return Episode(starts, draw_goals(scene, renderer, kinds, for_goals, body=ablest(bodies)))


def draw_goals(
    scene: Scene,
    renderer: Renderer,
    kinds: Sequence[GoalKind],
    rng: np.random.Generator,
    *,
    body: Chassis = ROBOT,
    neighbour_share: float = 0.0,
    seek_distractors: bool = False,
    allowed: Callable[[Goal, SceneObject], bool] = lambda goal, thing: True,
) -> tuple[EpisodeGoal, ...]:
    """A goal of each of `kinds`, no two of which one object could satisfy.

    `neighbour_share` of the descriptions name a neighbour. With `seek_distractors`, a photo or a
    description is of a thing that shares its category with others, while the scene has one left.
    """
    views = Views(scene, renderer, body)
    goals: dict[int, EpisodeGoal] = {}
    taken: set[SceneObject] = set()
    # The kinds that fewest objects allow choose first.
    for index, kind in sorted(enumerate(kinds), key=lambda each: -KINDS.index(each[1])):
        things = _shuffled_by_category(scene.objects, rng)
        if seek_distractors and kind != "category":
            things.sort(key=lambda thing: not distractors(thing, scene.objects))
        by_neighbour = neighbour_share > 0 and rng.random() < neighbour_share
        for text, thing in _wordings(kind, by_neighbour, things, scene):
            goal = Goal(f"g{index}", kind, text)
            same_name = objects_meant(thing.category, scene.objects)
            is_free = taken.isdisjoint(same_name) and allowed(goal, thing)
            if is_free and views.is_visible(thing) and (made := _made(goal, thing, scene, views)):
                goals[index] = made
                taken.update(same_name)
                break
        else:
            raise InputError(
                f"The plan {scene.plan.name} holds too few things in view to draw a "
                f"{kind} goal. Use a larger plan, fewer goals, or in `covey sim` a --goal."
            )
    return tuple(goals[index] for index in range(len(kinds)))


def _resolve(goal: Goal, scene: Scene) -> EpisodeGoal:
    """A user's own photo shows nothing that the scene is known to hold."""
    return EpisodeGoal(
        goal, () if goal.kind == "photo" else objects_meant(goal.text, scene.objects)
    )


def _shuffled_by_category(
    objects: Sequence[SceneObject], rng: np.random.Generator
) -> list[SceneObject]:
    """In the protocol's order of chances: a category first, and then one of its instances."""
    rank = {category: rng.random() for category in sorted({thing.category for thing in objects})}
    return sorted(objects, key=lambda thing: (rank[thing.category], rng.random()))


def _wordings(
    kind: GoalKind, by_neighbour: bool, things: Sequence[SceneObject], scene: Scene
) -> Iterator[tuple[str, SceneObject]]:
    """The text of a goal for each thing that can have one. Looks follow when neighbours run out."""
    if kind == "category":
        yield from ((thing.category, thing) for thing in things)
    elif kind == "photo":
        # Identical twins, such as the chairs of a set, cannot be told apart by a photo of one.
        copies = Counter(thing.model_id for thing in things)
        yield from (("photo", thing) for thing in things if copies[thing.model_id] == 1)
    else:
        described = chain(
            ((neighbour_description(thing, scene), thing) for thing in things if by_neighbour),
            ((unique_description(thing, scene.objects), thing) for thing in things),
        )
        yield from ((text, o) for text, o in described if text and kind_of_text(text) == kind)


def _made(goal: Goal, thing: SceneObject, scene: Scene, views: Views) -> EpisodeGoal | None:
    if goal.kind == "category":
        return _resolve(goal, scene)
    if goal.kind == "description":
        return EpisodeGoal(goal, (thing,))
    if (photo := views.photograph(thing)) is None:
        return None
    return EpisodeGoal(replace(goal, photo=encode_jpeg(photo, len(photo))), (thing,))
