"""What can answer a simulated robot's perception jobs: the real models, or a stand-in for them."""

import math
from collections.abc import Callable
from functools import cache, partial

from covey.core.camera import Intrinsics
from covey.core.errors import InputError, suggest
from covey.core.goals import Goal
from covey.perception.worker import Worker
from covey.sim.episodes import Episode
from covey.sim.lockstep import RunJob
from covey.sim.modelled.glimpses import Named, Shot
from covey.sim.modelled.impressions import Impressions
from covey.sim.modelled.lexicon import shipped_lexicon
from covey.sim.modelled.stand_in import Setting, StandIn
from covey.sim.modelled.table import shipped_table
from covey.sim.scene import SceneObject
from covey.sim.world import LENS, World

REAL, MODELLED = "owlvit", "modelled"
_LENSES = {REAL: LENS, MODELLED: Intrinsics.from_fov(160, 120, math.radians(79))}
PERCEPTIONS = tuple(_LENSES)
SMALL_PICTURES = (
    f"Under modelled perception a VLM sees true pictures of only {_LENSES[MODELLED].width}x"
    f"{_LENSES[MODELLED].height} pixels, and with --perception {REAL} {LENS.width}x{LENS.height}."
)

Recognise = Callable[[Goal], SceneObject | None]  # the subject of a photo that is given later


def lens_for(name: str) -> Intrinsics:
    """The camera that a `World` needs for this perception."""
    if name not in _LENSES:
        raise InputError(f"There is no perception called {name!r}. {suggest(name, PERCEPTIONS)}")
    return _LENSES[name]


def workers_for(
    name: str, world: World, episode: Episode, seed: int, recognise: Recognise = lambda goal: None
) -> dict[str, RunJob]:
    """A worker for each robot. Run a robot's jobs before it observes its next frame."""
    if name == MODELLED:
        return _stand_ins(world, episode, seed, recognise)
    return dict.fromkeys(world.robots, _real_worker())


@cache
def _real_worker() -> RunJob:
    return Worker(threads=1).run


def _stand_ins(
    world: World, episode: Episode, seed: int, recognise: Recognise
) -> dict[str, RunJob]:
    photographed: dict[str, Named] = {
        wanted.goal.id: subject
        for wanted in episode.goals
        if (subject := wanted.targets[0] if wanted.targets else wanted.pictured)
    }
    impressions = Impressions(shipped_table(), seed)
    objects = world.scene.objects

    def unmoved(goal: Goal) -> Named | None:
        subject = recognise(goal)
        return subject and next((each for each in objects if each.id == subject.id), subject)

    setting = Setting(objects, photographed, impressions, shipped_lexicon(), unmoved)
    return {name: StandIn(setting, partial(_shot, world, name)).run for name in world.robots}


def _shot(world: World, name: str, taken_s: float, eye: int) -> Shot | None:
    """The world keeps the truth behind each robot's latest frames only."""
    if taken_s != world.time_s:
        return None
    vantage, (_, depth_m, object_index) = world.vantage(name), world.last_rendering(name, eye)
    lens, people = vantage.rig.eyes[eye].lens, world.people_at(taken_s)
    camera = vantage.scene_from_camera(eye)
    return Shot(lens, camera, depth_m, object_index, people, world.scene.objects)
