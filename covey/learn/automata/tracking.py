"""Teaches the GRU to follow random walks, and to keep still at events that change nothing."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from covey.bench.automata.walks import Automata, Walks
from covey.core.arrays import Floats
from covey.language.learned.missions import Mission
from covey.learn.automata.fitting import fit
from covey.learn.automata.networks import Gru, pending_in

_BATCH = 48
_RATE = 0.02
_EVENTS_PER_MOVE = 2.5
_LONG_SHARE, _LONG_TIMES = 0.05, 6
_MOST_DOUBT = 0.2
_STILLNESS = 3.0


def train_gru(
    missions: Sequence[Mission], steps: int, seed: int, checkpoint: Path
) -> dict[str, Floats]:
    torch.manual_seed(seed)
    gru = Gru(missions)
    automata = Automata(missions)
    moves, pending = torch.tensor(automata.moves).float(), pending_in(missions)

    def loss(rng: np.random.Generator, progress: float) -> Tensor:
        walks = _walks(missions, automata, rng)
        meant, events, states = (torch.tensor(part).long() for part in walks)
        hidden = gru(_doubted(meant, len(missions)), events)
        meant = meant[:, None].expand_as(states)
        # Drift is the sum of small moves at idle events. Held still too early, it never learns.
        idle_moves: Tensor = hidden.diff(dim=1).norm(dim=2) * (states.diff(dim=1) == 0)
        return (
            functional.cross_entropy(gru.mission(hidden).flatten(0, 1), meant.flatten())
            + functional.cross_entropy(gru.state(hidden).flatten(0, 1), states.flatten())
            + _bits_loss(gru.awaited(hidden), moves[meant, states])
            + _bits_loss(gru.pending(hidden), pending[meant, states])
            + idle_moves.mean() * _STILLNESS * progress
        )

    fit(gru, loss, steps, _RATE, seed, checkpoint)
    return gru.exported()


def _walks(missions: Sequence[Mission], automata: Automata, rng: np.random.Generator) -> Walks:
    """A task with many missions gets more, but not so many as to crowd the others out."""
    task_sizes = Counter(mission.task for mission in missions)
    odds = np.array([task_sizes[mission.task] ** -0.5 for mission in missions])
    drawn = rng.choice(len(missions), _BATCH, p=odds / odds.sum())
    length = int(_EVENTS_PER_MOVE * automata.run_lengths.max())
    length *= _LONG_TIMES if rng.random() < _LONG_SHARE else 1
    return automata.walks(drawn, length, rng, haste=rng.uniform(0.5, 2, _BATCH))


def _doubted(meant: Tensor, missions: int) -> Tensor:
    """Shares as a wording may leave them: some go to another mission."""
    doubt = _MOST_DOUBT * torch.rand(len(meant), 1) ** 4
    other = torch.randint_like(meant, missions)
    sure, rival = (functional.one_hot(each, missions).float() for each in (meant, other))
    return torch.lerp(sure, rival, doubt)


def _bits_loss(scores: Tensor, bits: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(scores, bits) * bits.shape[-1]
