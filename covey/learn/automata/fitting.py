"""Gradient descent that goes on from its last checkpoint, to the very same weights."""

import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from covey.learn import checkpoints
from covey.learn.automata.muon import Muon

_log = logging.getLogger(__name__)

_CHECKPOINT_STEPS = 250
_WARM_UP_STEPS = 50

Loss = Callable[[np.random.Generator, float], Tensor]  # it is also given the share of steps done


def fit(
    network: nn.Module,
    loss: Loss,
    steps: int,
    rate: float,
    seed: int,
    path: Path,
    by_muon: Sequence[Tensor] = (),
) -> None:
    """`loss` draws a batch. Each step has a seed of its own, so none depends on those before."""
    by_adam = [each for each in network.parameters() if each not in set(by_muon)]
    adam = torch.optim.AdamW(by_adam, betas=(0.9, 0.98), fused=True)
    optimisers = [adam, Muon(by_muon)] if by_muon else [adam]
    done = checkpoints.restore(path, [network, *optimisers])
    losses = []
    for step in range(done + 1, steps + 1):
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(rng.integers(2**63))
        easing = min(step / _WARM_UP_STEPS, (1 + math.cos(math.pi * (step - 1) / steps)) / 2)
        network.zero_grad()
        torch.autograd.backward(value := loss(rng, step / steps))
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * easing
            optimiser.step()
        losses.append(value.item())
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            checkpoints.save(path, step, [network, *optimisers])
            _log.info("The %s: step %d of %d, loss %.4f.", path.stem, step, steps, np.mean(losses))
            losses.clear()
