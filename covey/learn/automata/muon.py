"""An optimiser for matrices, with which the reader learns in fewer steps than with Adam."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_DECAY = 0.1
_ADAMS_STEP = 0.2  # its usual root mean square, so that one rate serves both
_QUINTIC = (3.4445, -4.775, 2.0315)  # as in torch.optim.Muon
_ROUNDS = 5

# torch's own Muon always works in 16 bits, which are slow on a processor that lacks them.
_HAS_BFLOAT16 = hasattr(torch.cpu, "get_capabilities") and bool(
    torch.cpu.get_capabilities().get("avx512_bf16")
)


def in_fast_floats() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)


class Muon(torch.optim.Optimizer):
    """It steps about as far in each direction of the momentum, however weak."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _levelled(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.mul_(1 - group["lr"] * _DECAY)
            matrix.sub_(direction, alpha=group["lr"] * _ADAMS_STEP * max(matrix.shape) ** 0.5)


def _levelled(matrix: Tensor) -> Tensor:
    """With its singular values all near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _levelled(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with in_fast_floats():
        for _ in range(_ROUNDS):
            gram = matrix @ matrix.T
            higher = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
            matrix = matrix.addmm(higher, matrix, beta=linear)
    return matrix
