"""Chance that depends on what is looked at and from where, and not on the order of looking."""

import hashlib
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats


class Occasion(NamedTuple):
    """What an error may persist for. Two looks that share one of these share its part of it."""

    model_and_side: tuple[Hashable, int]
    instance: Hashable
    instance_and_side: Hashable
    view: Hashable

    @classmethod
    def of(cls, model: Hashable, instance: Hashable, side: int, view: Hashable) -> "Occasion":
        return cls((model, side), instance, (instance, side), (instance, view))

    @property
    def model(self) -> Hashable:
        return self.model_and_side[0]


class Dice(NamedTuple):
    seed: int

    def generator(self, *about: Hashable) -> np.random.Generator:
        digest = hashlib.blake2b(repr((self.seed, about)).encode(), digest_size=16).digest()
        return np.random.default_rng(int.from_bytes(digest))

    def normals(self, count: int, *about: Hashable) -> Floats:
        return _normals(self, count, about)

    def persistent(self, count: int, purpose: str, occasion: Occasion, shares: Floats) -> Floats:
        """Standard normals, of whose variance each part of the occasion fixes a share."""
        draws = [self.normals(count, purpose, level, key) for level, key in enumerate(occasion)]
        return np.asarray(np.sqrt(shares) @ draws)


@lru_cache(maxsize=2048)
def _normals(dice: Dice, count: int, about: tuple[Hashable, ...]) -> Floats:
    return dice.generator(*about).standard_normal(count)
