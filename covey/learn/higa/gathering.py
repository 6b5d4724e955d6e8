"""Playing episodes in the fast simulator, with the oracle judging every decision."""

from typing import NamedTuple

import numpy as np

from covey.coordination.strategies.higa.assigners import decode
from covey.coordination.strategies.higa.legs import Legs
from covey.coordination.strategies.higa.tokens import observed
from covey.core.arrays import Ints
from covey.learn.higa.episodes import play
from covey.learn.higa.oracle import teach
from covey.learn.higa.samples import Batch, Samples
from covey.learn.higa.world import World
from covey.models.assigner import Network

# Mostly the benchmark's sizes, and enough of the others to carry over to any.
_ROBOTS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6)
_GOALS = (1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 7)


class Gathered(NamedTuple):
    samples: Samples
    spls: list[float]  # of the episodes


def gather(count: int, learner: Network | None, rng: np.random.Generator) -> Gathered:
    """The robots follow the learner, or the oracle if there is none yet."""
    batches: list[Batch] = []

    def assign(legs: Legs) -> Ints:
        seen, (assigned, regrets_m) = observed(legs), teach(world, legs)
        batches.append(Batch.of_one(seen, assigned, regrets_m))
        return decode(legs, learner.scores_m(seen)) if learner else assigned

    spls = []
    while len(batches) < count:
        world = World(int(rng.choice(_ROBOTS)), int(rng.choice(_GOALS)), rng)
        spls.append(play(world, lambda: assign))
    return Gathered(Samples.joined(batches[:count]), spls)
