"""The chance that a thing satisfies a goal."""

import numpy as np
from scipy.special import expit

from covey.core.arrays import Floats
from covey.perception.jobs import Query
from covey.perception.things import Things


def probabilities(things: Things, query: Query) -> Floats:
    detector = things.extents.embeddings
    margin = things.gain * (
        detector @ query.noun.detector - (detector @ query.rivals.detector.T).max(axis=1)
    )
    checked = things.check_quality > 0
    check = 112 * (
        things.checker @ query.noun.checker - (things.checker @ query.rivals.checker.T).max(axis=1)
    )
    score = np.log(things.strength * expit(margin) + 1e-9) + 0.6 * check.clip(max=2) + 2.2
    if query.goal.kind == "photo":
        similarity = detector @ query.whole.detector
        score = np.where(
            checked,
            20 * (similarity / 2 + things.checker @ query.whole.checker - 1.28),
            8 * (similarity - 0.85),
        )
    if query.goal.kind == "description":
        score += 0.5 * 112 * things.checker @ (query.whole.checker - query.noun.checker) - 1
    result: Floats = expit(1.3 * score)
    return result
