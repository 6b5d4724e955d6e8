"""Fits the matching weights to surveys, and scores weights on other surveys."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box
from covey.core.goals import GoalKind
from covey.perception import matching
from covey.perception.association import Extents, overlaps
from covey.perception.things import Things
from tools.calibration.survey import Survey, Trial

_RIDGE = 1.0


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
        examples = list(_examples(surveys, kind, weights))
        features = {
            name: np.concatenate([each[name] for each, _ in examples]) for name in examples[0][0]
        }
        right = np.concatenate([right for _, right in examples])
        for state in ("unchecked", "checked"):
            rows = (features["checked"] > 0) | (state == "unchecked")
            names = [name for name in features if matching.is_known(name, state)]
            table = np.stack([features[name][rows] for name in names], axis=1)
            fitted = _logistic(table, right[rows], names.index("constant"))
            weights[f"{kind}, {state}"] = {
                name: round(float(weight), 3) for name, weight in zip(names, fitted, strict=True)
            }
    return weights


def outcomes(survey: Survey, weights: matching.Weights) -> Iterator[Outcome]:
    for trial in survey.trials:
        chances = matching.probabilities(survey.things, trial.query, weights)
        best = chances.argmax()
        yield Outcome(
            trial.query.goal.kind,
            present=bool(trial.targets),
            right=bool(on_target(survey.things, trial.targets)[1][best]),
            checked=bool(survey.things.checker[best].any()),
            probability=float(chances[best]),
        )


def _examples(
    surveys: Sequence[Survey], kind: GoalKind, weights: matching.Weights
) -> Iterator[tuple[matching.Features, Mask]]:
    for survey in surveys:
        for things in (survey.things, survey.things_of_one_robot):
            for trial in survey.trials:
                if trial.query.goal.kind == kind:
                    yield _example(things, trial, weights)


def _example(
    things: Things, trial: Trial, weights: matching.Weights
) -> tuple[matching.Features, Mask]:
    whole, placed = on_target(things, trial.targets)
    clear = whole | ~placed  # a part of the target, or a thing on it, is neither right nor wrong
    features = matching.features(things, trial.query, weights)
    return {name: values[clear] for name, values in features.items()}, whole[clear]


def _logistic(table: Floats, right: Mask, constant: int) -> Floats:
    """No weight may be negative, so that better evidence never lowers a probability."""
    is_feature = np.arange(table.shape[1]) != constant
    mean, spread = (
        table.mean(axis=0) * is_feature,
        np.where(is_feature, table.std(axis=0) + 1e-6, 1),
    )
    standard = (table - mean) / spread

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, penalty = standard @ weights, _RIDGE * weights * is_feature
        value = penalty @ weights / 2 - log_expit(np.where(right, logits, -logits)).sum()
        return value, standard.T @ (expit(logits) - right) + penalty

    bounds = [(0 if feature else None, None) for feature in is_feature]
    weights = minimize(loss, np.zeros(len(mean)), jac=True, bounds=bounds).x / spread
    weights[constant] -= weights @ mean
    return weights
