"""Fits the matching weights to surveys, and scores weights on other surveys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box
from covey.core.goals import GoalKind
from covey.perception import matching
from covey.perception.association import Extents, overlaps
from covey.perception.things import Things
from tools.calibration.survey import Survey, Trial

_RIDGE = 1.0
# Nothing moves in these houses, so they cannot teach that a thing which has gone should fade.
_LEAST_WEIGHTS = {"steadiness": 0.6, "constant": -np.inf}


class Outcome(NamedTuple):
    """A goal's leading candidate."""

    kind: GoalKind
    present: bool
    right: bool
    checked: bool
    probability: float


def on_target(things: Things, targets: Sequence[Box]) -> tuple[Mask, Mask]:
    """Which things are one of the targets, and which are at least in the right place."""
    low, high = (
        np.reshape([getattr(box, end) for box in targets], (-1, 3)) for end in ("low", "high")
    )
    our_low, our_high = things.extents.low[:, None], things.extents.high[:, None]
    of_smaller, of_union = overlaps(our_low, our_high, Extents(low, high, np.empty(0)))
    centres = (our_low + our_high) / 2
    placed = ((centres > low - 0.15) & (centres < high + 0.15)).all(axis=-1)
    return (placed & (of_smaller > 0.5) & (of_union > 0.15)).any(axis=1), placed.any(axis=1)


def fit(surveys: Sequence[Survey]) -> matching.Weights:
    weights: dict[str, dict[str, float]] = {}
    for kind in get_args(GoalKind):  # category comes first, and the others build on it
        features, right = _examples(surveys, kind, weights)
        for state in ("unchecked", "checked"):
            rows = (features["checked"] > 0) | (state == "unchecked")
            known = {
                name: values[rows]
                for name, values in features.items()
                if matching.is_known(name, state)
            }
            weights[f"{kind}, {state}"] = _logistic(known, right[rows])
    merits, right = [], []
    for things, trial in _cases(surveys):
        merit = matching.merits(things, trial.query, weights)
        merits.append(merit.max())
        right.append(on_target(things, trial.targets)[1][merit.argmax()])
    leaders = {"constant": np.ones(len(merits)), "merit": np.array(merits)}
    weights["scale"] = _logistic(leaders, np.array(right))
    return weights


def outcomes(survey: Survey, weights: matching.Weights) -> Iterator[Outcome]:
    for trial in survey.trials:
        chances = matching.chances(survey.things, trial.query, weights).now
        best = chances.argmax()
        yield Outcome(
            trial.query.goal.kind,
            present=bool(trial.targets),
            right=bool(on_target(survey.things, trial.targets)[1][best]),
            checked=bool(survey.things.checker[best].any()),
            probability=float(chances[best]),
        )


def _cases(surveys: Sequence[Survey]) -> Iterator[tuple[Things, Trial]]:
    for survey in surveys:
        yield from product((survey.things, survey.things_of_one_robot), survey.trials)


def _examples(
    surveys: Sequence[Survey], kind: GoalKind, weights: matching.Weights
) -> tuple[matching.Features, Mask]:
    """The features of every thing for every goal of one kind, and whether it is a target."""
    columns, right = defaultdict(list), []
    for things, trial in _cases(surveys):
        if trial.query.goal.kind == kind:
            whole, placed = on_target(things, trial.targets)
            clear = whole | ~placed  # a part of the target, or a thing on it, is neither
            right.append(whole[clear])
            for name, values in matching.features(things, trial.query, weights).items():
                columns[name].append(values[clear])
    return {name: np.concatenate(parts) for name, parts in columns.items()}, np.concatenate(right)


def _logistic(features: matching.Features, right: Mask) -> dict[str, float]:
    """No weight may be negative, so that better evidence never lowers a probability."""
    table = np.stack(list(features.values()), axis=1)
    is_feature = np.array([name != "constant" for name in features])
    mean = table.mean(axis=0) * is_feature
    spread = np.where(is_feature, table.std(axis=0) + 1e-6, 1)
    standard = (table - mean) / spread

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, penalty = standard @ weights, _RIDGE * weights * is_feature
        value = penalty @ weights / 2 - log_expit(np.where(right, logits, -logits)).sum()
        return value, standard.T @ (expit(logits) - right) + penalty

    least = np.array([_LEAST_WEIGHTS.get(name, 0.0) for name in features])
    bounds = Bounds(least * spread, np.inf)
    weights = minimize(loss, np.zeros(len(mean)), jac=True, bounds=bounds).x / spread
    weights[~is_feature] -= weights @ mean
    return dict(zip(features, weights.round(3).tolist(), strict=True))
