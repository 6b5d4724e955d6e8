"""Fits the matching weights to surveys, and scores weights on other surveys."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit

from covey.core.arrays import Floats, Mask
from covey.core.goals import GoalKind
from covey.perception.candidates import leads
from covey.perception.features import Features
from covey.perception.matching import Evidence, Match, Test, Weights, weigh
from tools.calibration.survey import Case, Passes

_RIDGE = 1.0
# Nothing moves in these houses, so they cannot teach that a thing which has gone should fade.
_LEAST_WEIGHTS = {"steadiness": 0.6, "constant": -np.inf}
_UNFITTED = {"constant": 0.0}


class Outcome(NamedTuple):
    """A goal's leading candidate."""

    case: Case
    right: bool
    checked: bool
    probability: float
    checks: int  # things that the checker was shown for this goal
    hopes: Floats  # of all its suspects


def fit(cases: Sequence[Case]) -> Weights:
    weights: dict[str, dict[str, float]] = {}
    for test in get_args(Test):  # each builds on those before it
        ours = [case for case in cases if [*case.evidence.tests][-1] == test]
        weights[f"{test}, unchecked"] = weights[f"{test}, checked"] = _UNFITTED
        weights[f"{test}, scale"] = {"constant": 0.0, "merit": 1.0}
        features, right, checked = _examples(ours, weights)
        by_detector = {n: values for n, values in features.items() if not n.startswith("checker")}
        by_both = {name: values[checked] for name, values in features.items()}
        weights[f"{test}, unchecked"] = _logistic(by_detector, right)
        weights[f"{test}, checked"] = _logistic(by_both, right[checked])

        merits = [weigh(case.evidence, weights).merits for case in ours]
        leaders = {"constant": np.ones(len(ours)), "merit": np.array([m.max() for m in merits])}
        right = np.array([case.placed[m.argmax()] for case, m in zip(ours, merits, strict=True)])
        weights[f"{test}, scale"] = _logistic(leaders, right)
    return weights


def outcome(case: Case, weights: Weights) -> Outcome:
    match, shown = sought_alone(case.evidence, weights)
    best = match.now.argmax()
    is_checked = bool(match.evidence.check_quality[best])
    return Outcome(
        case, bool(case.placed[best]), is_checked, float(match.now[best]), len(shown), match.hoped
    )


def sought_alone(evidence: Evidence, weights: Weights) -> tuple[Match, list[int]]:
    """With only the checks that this goal calls for, and not those made for the survey's others."""
    shown: list[int] = []
    while True:
        match = weigh(_with_checks(evidence, shown), weights)
        if not (unshown := [lead.row for lead in leads(match) if lead.row not in shown]):
            return match, shown
        shown += unshown[:2]


def fit_thresholds(passes: Sequence[Passes]) -> dict[str, float]:
    """Those at which the first detection that passes is most often right."""
    thresholds = {}
    for kind in get_args(GoalKind):
        ours = [each for each in passes if each.trial.goal.kind == kind and each.trial.targets]
        tried = np.arange(0.05, 1, 0.01).round(2).tolist()
        rights = [sum(first_pass(each, least) is True for each in ours) for least in tried]
        thresholds[kind] = tried[int(np.convolve(rights, (1, 2, 1), "same").argmax())]
    return thresholds


def first_pass(passes: Passes, threshold: float) -> bool | None:
    """Whether the first detection over the threshold is right, if there is one."""
    over = passes.placed[passes.scores > threshold]
    return bool(over[0]) if len(over) else None


def _with_checks(evidence: Evidence, rows: list[int]) -> Evidence:
    return evidence._replace(
        check_quality=evidence.check_quality * [row in rows for row in evidence.rows.tolist()],
        anchors=tuple((_with_checks(anchor, rows), fits) for anchor, fits in evidence.anchors),
    )


def _examples(cases: Sequence[Case], weights: Weights) -> tuple[Features, Mask, Mask]:
    """The features of every suspect, whether it is a target, and whether it was checked."""
    columns, right, checked = defaultdict(list), [], []
    for case in cases:
        clear = case.whole | ~case.placed  # a part of the target, or a thing on it, is neither
        right.append(case.whole[clear])
        checked.append(case.evidence.check_quality[clear] > 0)
        for name, values in weigh(case.evidence, weights).weighed.items():
            columns[name].append(values[clear])
    features = {name: np.concatenate(parts) for name, parts in columns.items()}
    return features, np.concatenate(right), np.concatenate(checked)


def _logistic(features: Features, right: Mask) -> dict[str, float]:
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
