"""Fitting the network to the oracle's regrets."""

from collections.abc import Callable

import numpy as np
import torch

from covey.learn.higa.samples import Batch, Samples
from covey.models.assigner import Network, Observation

_BATCH = 128
_RATE = 4e-3
_DECAY = 0.05
_WARM_UP_SHARE = 0.1


def fit(
    start: Network,
    samples: Samples,
    epochs: int,
    rng: np.random.Generator,
    report: Callable[[int, float], None],
) -> Network:
    """`report` is told the number of each epoch, and its error in metres."""
    arrays = {name: torch.tensor(x, requires_grad=True) for name, x in start.arrays.items()}
    network = Network(arrays, torch)
    optimiser = torch.optim.AdamW(arrays.values(), _RATE, weight_decay=_DECAY, fused=True)
    done, work = 0, epochs * len(samples)
    for epoch in range(1, epochs + 1):
        total_m2 = 0.0
        for batch in samples.batches(_BATCH, rng):
            done += len(batch.regrets_m)
            share = done / (work + _BATCH)
            optimiser.param_groups[0]["lr"] = _RATE * min(share / _WARM_UP_SHARE, 1 - share)
            errors_m2 = _errors_m2(network, batch).sum()
            optimiser.zero_grad()
            (errors_m2 / _BATCH).backward()
            torch.nn.utils.clip_grad_norm_(arrays.values(), 1.0)
            optimiser.step()
            total_m2 += errors_m2.item()
        report(epoch, (total_m2 / len(samples)) ** 0.5)
    return Network({name: tensor.detach().numpy() for name, tensor in arrays.items()})


def _errors_m2(network: Network, batch: Batch) -> torch.Tensor:
    """Of each sample, over the choices that were open.

    The oracle knows what no robot can, so its choice cannot be copied. Least squares learns each
    choice's mean regret instead, and the least of those is the best bet.
    """
    seen = Observation(*(torch.from_numpy(each).float() for each in batch.seen))
    is_open = torch.nn.functional.pad(seen.pairs[..., 0], (0, 1), value=1.0)
    shares = is_open / is_open.sum(-1, keepdim=True)
    errors_m: torch.Tensor = network.scores_m(seen) + torch.from_numpy(batch.regrets_m)
    errors_m = errors_m - (shares * errors_m).sum(-1, keepdim=True)  # decoding ignores this part
    return (shares * errors_m**2).sum(-1).mean(-1)
