"""Frontiers' scores for operators, whatever a strategy leaves behind."""

import math

import numpy as np
import pytest

from covey.coordination.appraisal import Appraisal
from covey.coordination.strategy import Prospect

FRONTIERS = [Prospect(target=(x, 0), stand=(x, 1), cost_m=1) for x in range(3)]


def scored(*scores):
    return dict(zip(FRONTIERS, scores, strict=False))


@pytest.mark.parametrize(
    ("scores", "shown"),
    [
        (scored(1, np.float32(4), 2.0), [0.25, 1, 0.5]),
        (scored(-5, -1, -3), [0, 1, 0.5]),
        (scored(2, math.inf, 1), [0, 1, 0]),
        (scored(-math.inf, 2, math.nan), [0, 1, 0]),
        (scored(3, "high"), [1, 0, 0]),
        (scored(-1, -1, -1), [0, 0, 1]),
        (None, [0, 0, 1]),
        ([7, 8, 9], [0, 0, 1]),
    ],
)
def test_scores_become_shares_and_without_any_only_the_choice_counts(scores, shown):
    appraisal = Appraisal((), FRONTIERS, FRONTIERS[2], scores)
    assert [share for _, share in appraisal.frontiers()] == shown


def test_edges_that_the_strategy_did_not_weigh_score_nothing():
    assert Appraisal([(1, 2)]).frontiers() == [((1, 2), 0)]
    assert Appraisal([(1, 2)], weighed=[]).frontiers() == []
