"""Chance that depends on what is looked at and from where, and not on the order of looking."""

import hashlib
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats

_POOL = 2**19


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
        return np.random.default_rng(self._hash(about))

    def normals(self, count: int, *about: Hashable) -> Floats:
        """A stretch of one long sequence, since seeding a generator costs ten times as much."""
        start = self._hash(about) % (_POOL - count)
        return _pool()[start : start + count]

    def uniform(self, *about: Hashable) -> float:
        return self._hash(about) % 2**53 / 2**53

    def persistent(self, count: int, purpose: str, occasion: Occasion, shares: Floats) -> Floats:
        """Standard normals, of whose variance each part of the occasion fixes a share."""
        draws = [self.normals(count, purpose, level, key) for level, key in enumerate(occasion)]
        return np.asarray(np.sqrt(shares) @ draws)

    def _hash(self, about: Hashable) -> int:
        """The same in every process, which `hash` is not."""
        text = repr((self.seed, about)).encode()
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


@cache
def _pool() -> Floats:
    return np.random.default_rng(0).standard_normal(_POOL)
