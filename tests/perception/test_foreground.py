"""The loops that lifting is made of, against their plain definitions."""

import numpy as np
import pytest

from covey.perception.box_points import CENTRALITY, COLUMN, DEPTH, X, least_but
from covey.perception.foreground import without_fringe


@pytest.mark.parametrize("outliers", [0, 1, 5, 39])
def test_outliers_are_passed_over_as_by_sorting(outliers):
    values = np.random.default_rng(0).integers(-9, 9, 40).astype(float)
    for arranged in (values, np.sort(values), -np.sort(values)):
        assert least_but(arranged, outliers) == np.sort(arranged)[outliers]


@pytest.mark.parametrize(
    ("centralities", "staying"),
    [((0.9, 0.1), {0.0}), ((0.9, 0.2), {0.0, 1.0}), ((0.05, 0.1), {1.0})],
)
def test_a_clump_at_the_edge_is_dropped_unless_it_is_the_heaviest(centralities, staying):
    points = np.zeros((COLUMN + 1, 20))
    points[X], points[DEPTH] = np.repeat([0.0, 1.0], 10), 2.0
    points[CENTRALITY] = np.repeat(centralities, 10)
    assert set(without_fringe(points, 0.005)[X]) == staying
