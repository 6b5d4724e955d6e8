"""The faults in which someone moves a thing in the flat, or takes it away."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from covey.core.errors import InputError, suggest
from covey.sim.episodes import EpisodeGoal
from covey.sim.faults import Fault, Kind
from covey.sim.naming import objects_meant
from covey.sim.scene import Scene, SceneObject
from covey.sim.schedule import ByHand
from covey.sim.world import World


def rearrangements(
    faults: Sequence[Fault], world: World, seed: int, goals: Sequence[EpisodeGoal]
) -> ByHand:
    """A fault may name a thing by one of the `goals`."""

    def rearrange(kind: Kind, things: Sequence[SceneObject]) -> bool:
        if kind is Kind.REMOVE:
            return world.remove(things)
        return world.move(things, np.random.default_rng([seed, world.ticks, *b"move"]))

    return {
        fault: partial(rearrange, fault.kind, _things_of(fault, goals, world.scene))
        for fault in faults
        if fault.thing
    }


def _things_of(fault: Fault, goals: Sequence[EpisodeGoal], scene: Scene) -> Sequence[SceneObject]:
    named, targets = fault.thing or "", {each.goal.id: each.targets for each in goals}
    if things := targets.get(named, objects_meant(named, scene.objects)):
        return things
    known = [*filter(targets.get, targets), *sorted({each.category for each in scene.objects})]
    remedy = suggest(named, known) if known else "Use a floor plan, whose things have names."
    raise InputError(f"--fault {fault.text}: the scene holds nothing that is {named!r}. {remedy}")
