"""What can answer a simulated robot's perception jobs: the real models, or a stand-in for them."""

import math
from functools import cache

from covey.core.camera import Intrinsics
from covey.core.errors import InputError, suggest
from covey.sim.episodes import Episode
from covey.sim.lockstep import RunJob
from covey.sim.world import LENS, World

REAL, MODELLED = "owlvit", "modelled"
_LENSES = {REAL: LENS, MODELLED: Intrinsics.from_fov(160, 120, math.radians(79))}
PERCEPTIONS = tuple(_LENSES)


def lens_for(name: str) -> Intrinsics:
    """The camera that a `World` needs for this perception."""
    if name not in _LENSES:
        raise InputError(f"There is no perception called {name!r}. {suggest(name, PERCEPTIONS)}")
    return _LENSES[name]


def workers_for(name: str, world: World, episode: Episode, seed: int) -> dict[str, RunJob]:
    """A worker for each robot. Run a robot's jobs before it observes its next frame."""
    if name == MODELLED:
        raise NotImplementedError
    return dict.fromkeys(world.robots, _real_worker())


@cache
def _real_worker() -> RunJob:
    from covey.perception.worker import Worker  # the stand-in has no use for its libraries

    return Worker(threads=1).run
