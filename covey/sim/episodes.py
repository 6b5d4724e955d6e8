"""Episodes of the HM3D-M3 task: where the robots start, and what they must find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from covey.core.errors import InputError
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal, GoalKind, encode_jpeg, kind_of_text
from covey.sim.descriptions import distractors, neighbour_description, unique_description
from covey.sim.naming import objects_meant
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject
from covey.sim.starts import SPACINGS_M, draw_starts
from covey.sim.viewpoints import Views

KINDS: tuple[GoalKind, ...] = ("category", "photo", "description")


@dataclass(frozen=True)
class EpisodeGoal:
    """Finding any of `targets` counts. There are none if the thing is not in the scene."""

    goal: Goal
    targets: tuple[SceneObject, ...]
    viewpoints: tuple[tuple[Point2, ...], ...] | None = None  # of each target, if a file gives them


@dataclass(frozen=True)
class Episode:
    starts: tuple[Pose, ...]
    goals: tuple[EpisodeGoal, ...]
    in_sequence: bool = False  # each goal is given only once the one before has ended


def draw_episode(
    scene: Scene, renderer: Renderer, seed: int, robots: int, given: Sequence[Goal] = ()
) -> Episode:
    """An episode with the `given` goals, or else with one of each kind."""
    # Separate streams, so that a seed has the same goals whatever the size of the team.
    for_starts, for_goals = np.random.default_rng([seed, *b"episode"]).spawn(2)
    starts = draw_starts(scene, renderer, robots, SPACINGS_M[seed % len(SPACINGS_M)], for_starts)
    if given:
        return Episode(starts, tuple(_resolve(goal, scene) for goal in given))
    return Episode(starts, draw_goals(scene, renderer, KINDS, for_goals))


def draw_goals(
    scene: Scene,
    renderer: Renderer,
    kinds: Sequence[GoalKind],
    rng: np.random.Generator,
    *,
    neighbour_share: float = 0.0,
    seek_distractors: bool = False,
) -> tuple[EpisodeGoal, ...]:
    """A goal of each of `kinds`, no two of which one object could satisfy.

    `neighbour_share` of the descriptions name a neighbour. With `seek_distractors`, a photo or a
    description is of a thing that shares its category with others, while the scene has one left.
    """
    views = Views(scene, renderer)
    goals: dict[int, EpisodeGoal] = {}
    taken: set[SceneObject] = set()

    def offers(index: int, kind: GoalKind) -> Iterator[EpisodeGoal]:
        things = _shuffled_by_category(scene.objects, rng)
        if seek_distractors and kind != "category":
            things.sort(key=lambda thing: not distractors(thing, scene.objects))
        wants_neighbour = bool(neighbour_share and rng.random() < neighbour_share)
        for by_neighbour in (
            (True, False) if wants_neighbour and kind == "description" else (False,)
        ):
            for thing in things:
                is_free = taken.isdisjoint(objects_meant(thing.category, scene.objects))
                if is_free and (
                    goal := _goal(f"g{index}", kind, by_neighbour, thing, scene, views)
                ):
                    taken.update(objects_meant(thing.category, scene.objects))
                    yield goal

    # The kinds that fewest objects allow choose first.
    for index, kind in sorted(enumerate(kinds), key=lambda each: -KINDS.index(each[1])):
        if (goal := next(offers(index, kind), None)) is None:
            raise InputError(
                f"The plan {scene.plan.name} holds too few things in view to draw a "
                f"{kind} goal. Give goals of your own, or a larger plan."
            )
        goals[index] = goal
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


def _goal(
    goal_id: str, kind: GoalKind, by_neighbour: bool, thing: SceneObject, scene: Scene, views: Views
) -> EpisodeGoal | None:
    if kind == "category":
        goal = Goal(goal_id, kind, thing.category)
        return _resolve(goal, scene) if views.is_visible(thing) else None
    if kind == "description":
        if by_neighbour:
            text = neighbour_description(thing, scene)
        else:
            text = unique_description(thing, scene.objects)
        if text is None or kind_of_text(text) != kind or not views.is_visible(thing):
            return None
        return EpisodeGoal(Goal(goal_id, kind, text), (thing,))
    # Identical twins, such as the chairs of a set, cannot be told apart by a photo of one.
    if sum(other.model_id == thing.model_id for other in scene.objects) > 1:
        return None
    photo = views.photograph(thing) if views.is_visible(thing) else None
    if photo is None:
        return None
    return EpisodeGoal(Goal(goal_id, kind, "photo", encode_jpeg(photo, len(photo))), (thing,))
