"""What a tick earns each robot. Rewards come from the referee, and only training sees them."""

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.sim.arena.scripted import aims, distances_m
from covey.sim.arena.world import TOUCH_M, Arena

# To the whole team.
_STEP = 0.5  # of the mission
_FOUL = -3.0
_TICK = -0.01
# To one robot.
_NEARER_PER_M = 0.2
_OWN_FOUL = -2.0
_VETO = -0.01  # by its governor
_COLLISION = -0.5
_GRAZE = -0.3  # at the edge of a thing to keep off. Fouls alone are too rare to learn from.
_GRAZE_M = 0.2  # from that edge, where it has fallen to nothing


class Stakes:
    """How things stand before a tick. A robot is paid for nearing what it believes is awaited."""

    def __init__(self, arena: Arena, awaited: Mask) -> None:
        self._arena = arena
        self._targets, self._is_shunned = aims(arena, awaited)
        self._distances_m = distances_m(arena, self._targets)
        self._deeds = [len(referee.deeds) for referee in arena.referees]
        self._vetoes, self._collisions = arena.vetoes.copy(), arena.collisions.copy()

    def rewards(self) -> Floats:
        """After it, by world and robot."""
        arena = self._arena
        rewards = _TICK + _NEARER_PER_M * (self._distances_m - distances_m(arena, self._targets))
        rewards += _VETO * (arena.vetoes - self._vetoes)
        rewards += _COLLISION * (arena.collisions - self._collisions)
        gaps_m = arena.ranges_m()[..., : self._is_shunned.shape[-1]] - TOUCH_M
        rewards += _GRAZE * (np.clip(1 - gaps_m / _GRAZE_M, 0, 1) * self._is_shunned).max(-1)
        for world, referee in enumerate(arena.referees):
            if referee.foul:
                rewards[world] += _FOUL
                rewards[world, referee.foul.robot] += _OWN_FOUL
            elif len(referee.deeds) > self._deeds[world]:
                rewards[world] += _STEP
        return rewards
