"""The chance that a thing satisfies a goal.

One logistic model says whether a thing is of the goal's kind, and a second, for descriptions and
photos, whether it is the very one. Each has two sets of weights, for things that the checker has
and has not seen. One scale then makes the result true of a goal's leading candidate, which is the
one that robots act on. `tools/calibrate_matching.py` fits all of these.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from covey.core.arrays import Floats
from covey.perception.calibration import WEIGHTS
from covey.perception.jobs import Query
from covey.perception.things import Things

Features = dict[str, Floats]
Weights = Mapping[str, Mapping[str, float]]

_CHECKER_GAIN = 112.0  # SigLIP2's own, from cosines to logits
_TRUSTED_CHECK_QUALITY = 0.75
_MERIT_OF_A_GOOD_VIEW = 2.0  # over no view to speak of


class Chances(NamedTuple):
    now: Floats
    hoped: Floats  # what it might become with a good view of each thing


def chances(things: Things, query: Query, weights: Weights = WEIGHTS) -> Chances:
    unchecked, best = _merits(things, query, weights)
    # The checker is often wrong about a small or cut-off crop that the detector has right.
    doubted = things.check_quality < _TRUSTED_CHECK_QUALITY
    quality = np.where(things.check_quality > 0, things.check_quality, things.hits.clip(max=1))
    hoped = np.where(doubted, np.maximum(unchecked, best), best)
    hoped += _MERIT_OF_A_GOOD_VIEW * (1 - quality)
    scale = weights["scale"]
    # A teammate that runs another detector has nothing that this robot's goals compare with.
    comparable = things.gain > 0
    return Chances(
        *(expit(scale["constant"] + scale["merit"] * m) * comparable for m in (best, hoped))
    )


def merits(things: Things, query: Query, weights: Weights) -> Floats:
    return _merits(things, query, weights)[1]


def _merits(things: Things, query: Query, weights: Weights) -> tuple[Floats, Floats]:
    """By the detector alone, and by the checker too where it has seen the thing."""
    evidence = features(things, query, weights)
    unchecked, checked = (
        _sum(evidence, weights[f"{query.goal.kind}, {state}"]) for state in ("unchecked", "checked")
    )
    return unchecked, np.where(evidence["checked"], checked, unchecked)


def features(things: Things, query: Query, weights: Weights) -> Features:
    """The evidence for each thing, by name. More of each is better."""
    of_kind = _kind_features(things, query)
    if query.goal.kind == "category":
        return of_kind
    return _identity_features(things, query) | {
        "detector_kind": log_expit(_sum(of_kind, weights["category, unchecked"])),
        "checker_kind": log_expit(_sum(of_kind, weights["category, checked"])),
    }


def is_known(feature: str, state: str) -> bool:
    """Whether a feature is weighed for things that are "checked", or "unchecked"."""
    return feature != "checked" and (state == "checked" or not feature.startswith("checker"))


def _sum(evidence: Features, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * evidence[name] for name, weight in weights.items()))


def _kind_features(things: Things, query: Query) -> Features:
    """Evidence that each thing is what the goal's noun names."""
    detected = things.extents.embeddings * things.gain[:, None]
    checked = things.checker * _CHECKER_GAIN
    detector, checker = detected @ query.noun.detector, checked @ query.noun.checker
    detector_lead = detector - (detected @ query.rivals.detector.T).max(axis=1)
    checker_lead = checker - logsumexp(checked @ query.rivals.checker.T, axis=1)
    best_relative = (checked @ query.relatives.checker.T).max(axis=1, initial=-np.inf)
    return _common_features(things) | {
        "detector_score": log_expit(detector + things.bias),
        "detector_lead": log_expit(2 * detector_lead),
        "checker_score": checker,
        "checker_lead": log_expit(checker_lead),
        "checker_lead_on_relatives": log_expit(checker - best_relative + 2),
    }


def _identity_features(things: Things, query: Query) -> Features:
    """Evidence that each thing looks like the photo, or as the description says."""
    detector, checker = query.whole
    if query.goal.kind == "description":  # what the adjectives add to the noun
        detector, checker = detector - query.noun.detector, checker - query.noun.checker
    return _common_features(things) | {
        "detector_likeness": things.extents.embeddings @ detector,
        "checker_likeness": things.checker @ checker,
    }


def _common_features(things: Things) -> Features:
    return {
        "checked": np.linalg.norm(things.checker, axis=1).round(),
        "constant": np.ones(len(things)),
        "objectness": np.log(things.score + 0.01),
        "sightings": np.log((things.hits + 0.01) / (things.hits + 1)),
        "steadiness": np.log((things.hits + 0.3) / (things.hits + things.misses + 0.3)),
    }
