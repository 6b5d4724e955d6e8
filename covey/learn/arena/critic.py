"""MAPPO's centralised critic. It sees the true state of the whole team, and no robot runs it."""

import numpy as np
import torch
from torch import Tensor, nn

from covey.core.arrays import Floats, Mask
from covey.language.learned.missions import EVENTS
from covey.models.arena.features import OWN_WIDTH, PLACE_WIDTH, Features, places
from covey.models.arena.senses import SIGHT_M
from covey.sim.arena.scripted import aims, distances_m, truly_awaited
from covey.sim.arena.world import LIMIT_TICKS, Arena

_OVERVIEW_WIDTH = OWN_WIDTH + 2 * len(EVENTS) + 2 * PLACE_WIDTH + 4
_WIDTH = 64


def overview(arena: Arena, awaited: Mask, features: Features) -> Floats:
    """For each robot: its body, its target, the nearest thing to keep off, and what is left."""
    targets, is_shunned = aims(arena, awaited)
    ranges_m = np.where(is_shunned, arena.ranges_m()[..., : is_shunned.shape[-1]], np.inf)
    hazards = np.take_along_axis(arena.things, ranges_m.argmin(-1)[..., None], axis=1)
    hazards[~is_shunned.any(-1)] = np.nan
    steps_left = [
        len(mission.shortest_run) - len(referee.deeds)
        for mission, referee in zip(arena.missions, arena.referees, strict=True)
    ]
    numbers = np.broadcast_arrays(
        distances_m(arena, targets) / SIGHT_M,
        np.array(steps_left)[:, None] / 3,
        arena.ticks[:, None] / LIMIT_TICKS,
        features.nodes[..., 0].mean(-1),  # the share of its team that it hears
    )
    around = [places(targets, arena.poses), places(hazards, arena.poses)]
    parts = [features.own, awaited, truly_awaited(arena), *around, np.stack(numbers, -1)]
    return np.concatenate(parts, -1, dtype=np.float32)


class Critic(nn.Module):
    """A value for each robot, from its overview and its whole team's, of any size."""

    def __init__(self) -> None:
        super().__init__()
        self.robot = nn.Sequential(nn.Linear(_OVERVIEW_WIDTH, _WIDTH), nn.ReLU())
        self.own, self.team = nn.Linear(_WIDTH, _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.value = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, overviews: Tensor) -> Tensor:
        robots = self.robot(overviews)
        team = torch.cat([robots.mean(-2, keepdim=True), robots.amax(-2, keepdim=True)], -1)
        values: Tensor = self.value(self.own(robots) + self.team(team))
        return values
