"""Plays a task's episodes side by side, until each one's referee or the clock ends it."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.language.learned.missions import Mission
from covey.language.learned.tracker import Tracker
from covey.models.arena.policy import Policy
from covey.models.arena.senses import TWISTS
from covey.sim.arena.scripted import scripted_choices, truly_awaited
from covey.sim.arena.teams import Teams
from covey.sim.arena.world import LIMIT_TICKS, Arena

_DISPLACED_AFTER_TICKS = 4


class Condition(NamedTuple):
    name: str
    robots: int
    is_displaced: bool = False
    has_radio: bool = True


PLAIN = Condition("3 robots", 3)


class Episode(NamedTuple):
    mission: Mission
    embedding: Floats  # of its sentence
    seed: tuple[int, ...]


class Ending(StrEnum):
    IN_ORDER = "in order"
    FOUL = "out of order"
    TIMEOUT = "out of time"
    UNREAD = "refused or misread"  # of its sentence


class Outcome(NamedTuple):
    ending: Ending
    ticks: int
    collisions: int


class Played(NamedTuple):
    outcomes: list[Outcome]
    arena: Arena
    tracks: Floats  # poses, by tick, world and robot


# Rows of TWISTS for the robots of these worlds, each of which has a number in [0, 1) for luck.
Driver = Callable[[Arena, Teams, Ints, Floats], Ints]


def learned(policy: Policy) -> Driver:
    return lambda _, teams, worlds, luck: policy.choose(teams.sense(worlds), luck)


def scripted(arena: Arena, _: Teams, worlds: Ints, luck: Floats) -> Ints:
    return scripted_choices(arena, truly_awaited(arena))[worlds]


def at_random(arena: Arena, _: Teams, worlds: Ints, luck: Floats) -> Ints:
    return (luck * len(TWISTS)).astype(int)


def play(
    episodes: Sequence[Episode], condition: Condition, driver: Driver, tracker: Tracker
) -> Played:
    missions, embeddings, seeds = zip(*episodes, strict=True)
    arena = Arena(missions, condition.robots, seeds)
    teams = Teams(arena, tracker, embeddings)
    teams.has_radio[:] = condition.has_radio
    rngs = (np.random.default_rng(seed).spawn(1)[0] for seed in seeds)
    lucks = np.stack([rng.random((LIMIT_TICKS, arena.robots)) for rng in rngs], axis=1)
    outcomes: dict[int, Outcome] = {}
    tracks, worlds = [arena.poses.copy()], np.arange(arena.worlds)
    while len(worlds):
        twists = np.zeros_like(arena.twists)
        twists[worlds] = TWISTS[driver(arena, teams, worlds, lucks[len(tracks) - 1, worlds])]
        arena.step(twists)
        teams.follow()
        for world in worlds.tolist():
            if ending := ending_of(arena, world):
                collisions = int(arena.collisions[world].sum())
                outcomes[world] = Outcome(ending, len(tracks), collisions)
            elif condition.is_displaced:
                _displace_leader(arena, world)
        tracks.append(arena.poses.astype(np.float32))
        worlds = worlds[~np.isin(worlds, list(outcomes))]
    return Played([outcomes[world] for world in range(arena.worlds)], arena, np.array(tracks))


def ending_of(arena: Arena, world: int) -> Ending | None:
    referee = arena.referees[world]
    if referee.is_over:
        return Ending.IN_ORDER if referee.is_in_order else Ending.FOUL
    return Ending.TIMEOUT if arena.ticks[world] >= LIMIT_TICKS else None


def _displace_leader(arena: Arena, world: int) -> None:
    """The robot that did the mission's first step, so that it is always mid-run."""
    deeds = arena.referees[world].deeds
    if deeds and arena.ticks[world] == deeds[0].tick + _DISPLACED_AFTER_TICKS:
        arena.displace(world, deeds[0].robot)
