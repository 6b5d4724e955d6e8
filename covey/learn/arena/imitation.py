"""The warm start. As in DAgger, the scripted team labels the states that the policy gets into."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from covey.learn.arena.practice import Practice
from covey.models.arena.policy import Policy
from covey.models.arena.senses import TWISTS
from covey.sim.arena.scripted import scripted_choices

_TICKS = 96
_KEPT_EVERY_TICKS = 2  # one is much like the next
_EPOCHS = 4
_BATCH = 384


def imitate(
    policy: Policy,
    optimiser: torch.optim.Optimizer,
    practices: Sequence[Practice],
    taught_share: float,
    rng: np.random.Generator,
) -> float:
    """One round, in which the teacher drives `taught_share` of the worlds. Gives the mean loss."""
    lessons = [_lesson(policy, practice, taught_share, rng) for practice in practices]
    losses = []
    for _ in range(_EPOCHS):
        batches = [
            (lesson, rows)
            for lesson in lessons
            for rows in torch.randperm(len(lesson[0])).split(_BATCH)
        ]
        for number in rng.permutation(len(batches)):
            lesson, rows = batches[number]
            *features, labels = (each.index_select(0, rows) for each in lesson)
            loss = functional.cross_entropy(policy.network(*features), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
    return float(np.mean(losses))


def _lesson(
    policy: Policy, practice: Practice, taught_share: float, rng: np.random.Generator
) -> list[Tensor]:
    """The features and then the teacher's choices, with a row for each robot and tick."""
    arena, teams, kept = practice.arena, practice.teams, []
    is_taught = np.arange(arena.worlds)[:, None] < taught_share * arena.worlds
    is_over = np.ones(arena.worlds, bool)
    for tick in range(_TICKS):
        for world in np.flatnonzero(is_over).tolist():
            practice.restart(world)
        features, labels = teams.sense(), scripted_choices(arena, teams.awaited)
        if tick % _KEPT_EVERY_TICKS == 0:
            kept.append((*features, labels))
        choices = policy.choose(features, rng.random(labels.shape))
        arena.step(TWISTS[np.where(is_taught, labels, choices)])
        is_over = practice.end_tick()
    return [torch.from_numpy(np.stack(each)).flatten(0, 2) for each in zip(*kept, strict=True)]
