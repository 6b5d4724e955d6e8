"""Playing an episode in the fast simulator, and scoring it as the benchmark would."""

from collections.abc import Callable
from typing import cast

import numpy as np

from covey.coordination.strategies.higa.assigners import Assigner
from covey.coordination.strategies.higa.hierarchy import Hierarchy
from covey.deploy.rules.scores import best_longest_route_m
from covey.learn.higa.outlook import GridOutlook
from covey.learn.higa.world import Errand, World, cell_of, points_of

_ROUND_S = 2.0
_MAX_ROUNDS = 70  # about the benchmark's 500 ticks
_QUIET_ROUNDS = 2


def play(world: World, assigner: Callable[[], Assigner]) -> float:
    """Gives the SPL. Robots choose in turn, each by its own assigner, and hear the last's bid."""
    goals = points_of(world.beside[[hunt.word_of for hunt in world.hunts]])
    best_m = best_longest_route_m(
        [(None, robot.at) for robot in world.robots],
        {None: [[goal] for goal in goals]},
        lambda _, origin, end: float(world.true_paths.field_m(origin)[cell_of(end)]),
    )
    strategies, rng = [Hierarchy(assigner()) for _ in world.robots], np.random.default_rng(0)
    rounds = quiet = 0
    while rounds < _MAX_ROUNDS and quiet < _QUIET_ROUNDS and any(h.is_open for h in world.hunts):
        for robot, strategy in zip(world.robots, strategies, strict=True):
            outlook = GridOutlook(world, robot, rounds * _ROUND_S, rng)
            robot.doing = cast(Errand | None, strategy.choose(outlook) if outlook.doubts else None)
            world.drive(robot)
        rounds += 1
        quiet = 0 if any(robot.doing for robot in world.robots) else quiet + 1
    sr = float(np.mean([hunt.is_claimed for hunt in world.hunts]))
    longest_m = max(robot.driven_m for robot in world.robots)
    return sr * best_m / max(best_m, longest_m) if longest_m else sr
