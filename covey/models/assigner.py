"""HiGA's network: a transformer over robot, goal and map tokens that scores robot-goal pairs.

It is written once, in what numpy and torch have in common. So a robot runs the very function that
was trained, and does not load torch for it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.models.shipped import Weights

PART = "higa"
CLONED, TRAINED = "higa-bc.safetensors", "higa.safetensors"

Array = Any  # numpy's, or torch's

_DETAILS = {"tokens": 1}  # raise it when the meaning of any feature changes
_ROBOT, _GOAL, _PLACE, _LINK, _PAIR = 4, 5, 3, 4, 13  # features
_WIDTH, _HEADS, _LAYERS = 32, 4, 2
_LINK_GAIN = 4.0  # so that attention follows the links from the first steps of training

_IN_A_LAYER = {
    "attend": (_WIDTH, 3 * _WIDTH),
    "link": (_LINK, _HEADS),
    "merge": (_WIDTH + _HEADS * _LINK, _WIDTH),
    "widen": (_WIDTH, 2 * _WIDTH),
    "narrow": (2 * _WIDTH, _WIDTH),
}
# The inputs and outputs of each linear map.
_MAPS = {
    "robot": (_ROBOT, _WIDTH),
    "goal": (_GOAL, _WIDTH),
    "place": (_PLACE, _WIDTH),
    "pair": (_PAIR, _WIDTH),
    **{f"{n}.{name}": sizes for n in range(_LAYERS) for name, sizes in _IN_A_LAYER.items()},
    **dict.fromkeys(["leg", "as_robot", "as_goal", "work", "rest"], (_WIDTH, _WIDTH)),
    **dict.fromkeys(["work_score", "rest_score"], (_WIDTH, 1)),
}
_SHAPES = {
    f"{name}.{part}": shape
    for name, (inputs, outputs) in _MAPS.items()
    for part, shape in (("weight", (inputs, outputs)), ("bias", (outputs,)))
}


class Observation(NamedTuple):
    """For K robots, M goals and P places. In a batch, each array has an axis before these."""

    robots: Array  # (K, features)
    goals: Array  # (M, features)
    places: Array  # (P, features)
    links: Array  # (K + M + P, K + M + P, features)
    pairs: Array  # (K, M, features)


@dataclass(frozen=True)
class Network:
    arrays: Mapping[str, Array]
    library: ModuleType = np  # of the arrays

    @classmethod
    def untrained(cls, rng: np.random.Generator) -> Self:
        def drawn(shape: tuple[int, ...]) -> Floats:
            return (rng.uniform(-1, 1, shape) / math.sqrt(shape[0])).astype(np.float32)

        return cls({name: drawn(shape) for name, shape in _SHAPES.items()})

    @classmethod
    def read(cls, path: Path) -> Self:
        weights = Weights.read(path, PART)
        shapes = {name: array.shape for name, array in weights.arrays.items()}
        if shapes != _SHAPES or weights.details != _DETAILS:
            raise InputError(
                f"The weights file {path} is for another version of HiGA's network. Train anew "
                "with `covey learn higa`."
            )
        return cls(weights.arrays)

    def write(self, path: Path, command: str) -> None:
        Weights(PART, self.arrays, command, _DETAILS).write(path)

    def scores_m(self, seen: Observation) -> Array:
        """Of shape (K, M + 1): the driving that each goal, or resting, would save the team.

        Only the differences within a row have meaning.
        """
        linear, joined, most = self._linear, self.library.concatenate, self.library.amax
        is_possible = seen.pairs[..., :1]
        pairs = linear("leg", _relu(linear("pair", seen.pairs))) * is_possible
        robots = linear("robot", seen.robots) + most(pairs, -2)
        goals = linear("goal", seen.goals) + most(pairs, -3)
        tokens = joined([robots, goals, linear("place", seen.places)], -2)
        for layer in range(_LAYERS):
            tokens = tokens + self._attention(layer, _normed(tokens), seen.links)
            wide = _relu(linear(f"{layer}.widen", _normed(tokens)))
            tokens = tokens + linear(f"{layer}.narrow", wide)
        k, m = seen.pairs.shape[-3:-1]
        robots, goals = _normed(tokens[..., :k, :]), _normed(tokens[..., k : k + m, :])
        pairs = pairs + linear("as_robot", robots)[..., None, :]
        pairs = pairs + linear("as_goal", goals)[..., None, :, :]
        work = linear("work_score", _relu(linear("work", _relu(pairs))))
        return joined([work[..., 0], linear("rest_score", _relu(linear("rest", robots)))], -1)

    def _attention(self, layer: int, tokens: Array, links: Array) -> Array:
        """The link between two tokens biases its weight, and adds to its value."""
        each = tokens.shape[:-1]
        heads = self._linear(f"{layer}.attend", tokens).reshape(*each, 3 * _HEADS, -1)
        queries, keys, values = (
            heads[..., first : first + _HEADS, :].swapaxes(-2, -3)
            for first in range(0, 3 * _HEADS, _HEADS)
        )
        biases = self.library.moveaxis(self._linear(f"{layer}.link", links), -1, -3)
        logits = queries @ keys.swapaxes(-1, -2) / math.sqrt(keys.shape[-1]) + _LINK_GAIN * biases
        weights = self.library.exp(logits - self.library.amax(logits, -1)[..., None])
        weights = weights / weights.sum(-1)[..., None]
        heard = [(weights @ values).swapaxes(-2, -3), weights.swapaxes(-2, -3) @ links]
        return self._linear(
            f"{layer}.merge", self.library.concatenate(heard, -1).reshape(*each, -1)
        )

    def _linear(self, name: str, inputs: Array) -> Array:
        return inputs @ self.arrays[f"{name}.weight"] + self.arrays[f"{name}.bias"]


def _relu(values: Array) -> Array:
    return values.clip(min=0)


def _normed(tokens: Array) -> Array:
    return tokens * ((tokens * tokens).mean(-1)[..., None] + 1e-5) ** -0.5
