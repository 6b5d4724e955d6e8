"""Putting a team, its goals and some people into a scene."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from covey.core.camera import Intrinsics
from covey.core.goals import Goal, GoalKind
from covey.sim.crowds import draw_people
from covey.sim.episodes import KINDS, Episode, draw_episode
from covey.sim.library import Library
from covey.sim.meanings import meaning_of
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.world import LENS, Robot, World


def populate(
    scene: Scene,
    robots: Sequence[Robot],
    seed: int,
    given: Sequence[Goal],
    people: int,
    library: Callable[[], Library],
    lens: Intrinsics = LENS,
    kinds: Sequence[GoalKind] = KINDS,
) -> tuple[World, Episode]:
    """The world has copies of `robots`, each at a start that suits its body."""
    renderer, bodies = Renderer(scene), [robot.chassis for robot in robots]
    episode = draw_episode(scene, renderer, seed, len(robots), given, bodies, kinds)
    # Until the run shows which robot heard a command first, it is taken to be the first.
    goals = (
        meaning_of(each.goal, scene, episode.starts[0]) if each.goal.command else each
        for each in episode.goals
    )
    episode = replace(episode, goals=tuple(goals))
    placed = [
        replace(robot, pose=start, trajectory=[])
        for robot, start in zip(robots, episode.starts, strict=True)
    ]
    walkers = draw_people(scene, people, seed, placed, library().people if people else ())
    return World(scene, renderer, placed, seed, lens, walkers), episode
