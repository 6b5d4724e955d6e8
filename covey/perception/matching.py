"""The chance that a thing satisfies a goal.

Logistic models build on one another. The first says whether a thing is of the goal's kind, the
next whether it looks as pictured or described, and the last whether it has the stated neighbours.
Each has two sets of weights, for things that the checker has and has not seen. A scale then makes
the result true of a goal's leading candidate, which is the one that robots act on.
`tools/calibrate_matching.py` fits all of these.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from covey.core.arrays import Floats, Ints
from covey.perception import features, relations
from covey.perception.calibration import WEIGHTS
from covey.perception.features import Features
from covey.perception.jobs import Query
from covey.perception.suspects import Glance, Landmarks, Suspects
from covey.perception.things import Things

Test = Literal["category", "photo", "description", "by neighbour"]
Weights = Mapping[str, Mapping[str, float]]

_TRUSTED_CHECK_QUALITY = 0.75
_MERIT_OF_A_GOOD_VIEW = 1.0  # over no view to speak of
_LEAST_SUPPORT = 0.04  # a neighbour may be there unseen, or unrecognised
_HOPED_SUPPORT = 0.15  # and a visit may show it


class Evidence(NamedTuple):
    """All that bears on one goal, with a row for each suspect."""

    rows: Ints  # among all things
    hits: Floats
    check_quality: Floats
    tests: dict[Test, Features]  # in the order in which they build on one another
    anchors: tuple[tuple["Evidence", Floats], ...]  # with how well each suspect stands to each


class Match(NamedTuple):
    evidence: Evidence
    weighed: Features  # by the last test
    merits: Floats
    now: Floats
    hoped: Floats  # what each probability might become with a good view
    anchors: tuple[tuple["Match", Floats], ...]


def gather(
    things: Things, query: Query, glance: Glance | None = None, at_best: bool = False
) -> Evidence:
    """With `at_best`, what other detectors saw is taken to be in each suspect's favour."""
    glance = glance or Glance.at(things, query)
    suspects = Suspects.among(things, glance, query)
    general = features.in_general(suspects)
    tests: dict[Test, Features] = {"category": general | features.of_kind(suspects, query)}
    if query.goal.kind == "photo":
        landmarks = Landmarks.among(things, glance)
        tests["photo"] = general | features.as_pictured(suspects, query, landmarks)
    elif not np.array_equal(query.whole.checker, query.noun.checker):
        tests["description"] = general | features.as_described(suspects, query)
    if at_best:
        tests = {test: features.at_best(measured, suspects) for test, measured in tests.items()}
    anchors = []
    for (relation, anchor), at_anchor in zip(query.neighbours, glance.anchors, strict=True):
        tests["by neighbour"] = general
        fits = relations.fit(relation, suspects.extents, things.extents.rows(at_anchor.suspects))
        anchors.append((gather(things, anchor, at_anchor, at_best), fits))
    return Evidence(suspects.rows, suspects.hits, suspects.check_quality, tests, tuple(anchors))


def weigh(evidence: Evidence, weights: Weights = WEIGHTS) -> Match:
    anchors = tuple((weigh(anchor, weights), fits) for anchor, fits in evidence.anchors)
    so_far: Features = {}
    for test, measured in evidence.tests.items():
        weighed = measured | so_far
        if test == "by neighbour":
            supports = [(fits * anchor.now).max(axis=1, initial=0) for anchor, fits in anchors]
            weighed["neighbours"] = np.log(np.add(supports, _LEAST_SUPPORT)).mean(axis=0)
        unchecked = _sum(weighed, weights[f"{test}, unchecked"])
        checked = _sum(weighed, weights[f"{test}, checked"])
        so_far = {"detector_so_far": log_expit(unchecked), "checker_so_far": log_expit(checked)}
    is_checked = evidence.check_quality > 0
    merits = np.where(is_checked, checked, unchecked)

    quality = np.where(is_checked, evidence.check_quality, np.minimum(evidence.hits, 1))
    to_gain = _MERIT_OF_A_GOOD_VIEW * (1 - quality)
    if anchors:
        unseen = np.maximum(np.log(_HOPED_SUPPORT) - weighed["neighbours"], 0)
        to_gain += weights[f"{test}, checked"].get("neighbours", 0.0) * unseen
    scale = weights[f"{test}, scale"]
    now, hoped, by_detector = expit(
        scale["constant"]
        + scale["merit"] * np.array([merits, merits + to_gain, unchecked + to_gain])
    )
    # The checker can be wrong about a small or cut-off crop that the detector has right.
    doubt = np.maximum(1 - quality / _TRUSTED_CHECK_QUALITY, 0)
    hoped += doubt * np.maximum(by_detector - hoped, 0)
    return Match(evidence, weighed, merits, now, hoped, anchors)


def _sum(weighed: Features, weights: Mapping[str, float]) -> Floats:
    return np.asarray(np.dot(list(weights.values()), [weighed[name] for name in weights]))
