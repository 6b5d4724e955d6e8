"""Search strategies: how much a robot wants each frontier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import distance

from covey.coordination.notes import Intent
from covey.core.arrays import Floats
from covey.core.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Prospects:
    """The frontiers that a robot could go to, a row each."""

    points: Floats  # (n, 2)
    cost_m: Floats  # of driving and turning until it looks beyond the frontier
    gain_m2: Floats  # of unseen floor there
    promise: Floats  # 0 to 1: how much the views toward it resembled the open goals
    teammates: Sequence[Intent]


# Scores are in metres: a frontier that scores 1 more is worth driving 1 m farther for.
Strategy = Callable[[Prospects], Floats]

_DOUBLING_GAIN_M = 1.0
_FULL_PROMISE_M = 4.0
_CROWDING_M = 4.0
_CROWDING_REACH_M = 2.5


def covey(prospects: Prospects) -> Floats:
    """Prefer frontiers that are large, promising and near, and that no teammate is making for."""
    score: Floats = (
        _DOUBLING_GAIN_M * np.log2(prospects.gain_m2 + 0.1)
        + _FULL_PROMISE_M * prospects.promise
        - prospects.cost_m
    )
    if targets := [other.bid.target for other in prospects.teammates if other.bid]:
        apart_m = distance.cdist(prospects.points, targets)
        score -= _CROWDING_M * np.exp(-((apart_m / _CROWDING_REACH_M) ** 2)).sum(axis=1)
    return score


STRATEGIES: dict[str, Strategy] = {"covey": covey}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy named {name!r}. {suggest(name, STRATEGIES)}")
    return STRATEGIES[name]
