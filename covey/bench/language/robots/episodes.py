"""Commands as episodes of the search benchmark, which plays them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.bench.language.commands import Command
from covey.bench.language.houses import rebuild
from covey.bench.language.robots.sample import Rules
from covey.bench.search.sources import Staged, library_of
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.language.understanding import RefusedError, understand
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.starts import draw_starts
from covey.sim.true_places import TruePlace

_SPOKEN_TO = "r0"
_APART_M = 0.6


@dataclass(frozen=True)
class Briefing:
    """Commands that a team is given at once, with r0 at their pose. It is a `Source`."""

    rules: Rules
    commands: Sequence[Command]
    goals: Sequence[Goal]  # a sentence that was refused has none

    @classmethod
    def of(cls, rules: Rules, commands: Sequence[Command]) -> Self:
        goals = []
        for each in commands:
            with suppress(RefusedError):
                goals.append(understand(each.sentence, _SPOKEN_TO).goal(each.id, each.sentence))
        return cls(rules, commands, goals)

    @property
    def name(self) -> str:
        return "+".join(command.id for command in self.commands)

    def stage(self) -> Staged:
        first, by_id = self.commands[0], {command.id: command for command in self.commands}
        scene = rebuild(first.house, library_of("all"))
        renderer = Renderer(scene)
        rng = np.random.default_rng([self.rules.seed, first.house, first.line])
        seed = int(rng.integers(2**32))
        teammates = _teammates(scene, renderer, first.robot, self.rules.robots - 1, rng)
        goals = tuple(_with_truth(goal, by_id[goal.id], scene) for goal in self.goals)
        episode = Episode((first.robot, *teammates), goals)
        return Staged(scene, renderer, episode, seed, self.rules.ticks)


def _teammates(
    scene: Scene, renderer: Renderer, first: Pose, count: int, rng: np.random.Generator
) -> tuple[Pose, ...]:
    """Anywhere in the house where a search may start."""
    while count:
        starts = draw_starts(scene, renderer, count, (0.0, math.inf), rng)
        if all(math.dist(start.xy, first.xy) >= _APART_M for start in starts):
            return starts
    return ()


def _with_truth(goal: Goal, command: Command, scene: Scene) -> EpisodeGoal:
    if command.xy:
        return EpisodeGoal(goal, (), place=TruePlace.at(command.xy))
    return EpisodeGoal(goal, tuple(each for each in scene.objects if each.id in command.objects))
