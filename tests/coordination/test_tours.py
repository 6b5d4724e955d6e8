import itertools

import numpy as np
import pytest
from scipy.spatial import distance

from covey.coordination.strategies.tours import Problem, plan_tours


def plan(robots, stops, driven_m=None, prices_m=None, finds=None):
    """`finds` has a row for each stop, and a column for each goal."""
    places = np.array([*robots, *stops], float).reshape(len(robots) + len(stops), -1)
    none = [0.0] * len(robots)
    return plan_tours(
        Problem(
            len(robots),
            distance.cdist(places, places),
            np.array((driven_m or none) + [0.0] * len(stops)),
            np.array(none + (prices_m or [1e4] * len(stops))),
            np.pad(finds or np.zeros((len(stops), 1)), [(len(robots), 0), (0, 0)]),
        )
    )


def test_a_robot_leaves_the_nearest_stop_to_a_teammate_when_it_alone_can_cover_a_far_one():
    assert plan(robots=[0, 5], stops=[2, -6]) == [[1], [0]]


def test_the_robot_that_has_driven_less_takes_the_stop():
    assert plan([0, 10], [4], driven_m=[0.0, 0.0]) == [[0], []]
    assert plan([0, 10], [4], driven_m=[5.0, 0.0]) == [[], [0]]


def test_a_dead_end_comes_first_unless_the_search_is_likely_to_end_the_other_way():
    assert plan([0], [-2, 8]) == [[0, 1]]
    assert plan([0], [-2, 8], finds=[[0.3], [0.6]]) == [[0, 1]]
    assert plan([0], [-2, 8], finds=[[0.02], [0.95]]) == [[1, 0]]


def test_a_likely_find_cannot_end_the_search_while_another_goal_lies_elsewhere():
    assert plan([0], [-2, 8], finds=[[0.02, 0.9], [0.95, 0.0]]) == [[0, 1]]


def test_far_stops_of_little_worth_are_left_out_together():
    assert plan([0], [1, 9, 9.5], prices_m=[3.0, 2.0, 2.0]) == [[0]]
    assert plan([0], [1, 9, 9.5], prices_m=[3.0, 6.0, 6.0]) == [[0, 1, 2]]


@pytest.mark.parametrize("seed", range(10))
def test_the_longest_route_is_near_the_best_possible(seed):
    robots, stops = np.split(np.random.default_rng(seed).uniform(0, 10, (8, 2)), [2])

    def longest_m(tours):
        routes = (
            np.array([at, *stops[list(tour)]]) for at, tour in zip(robots, tours, strict=True)
        )
        return max(np.linalg.norm(np.diff(route, axis=0), axis=1).sum() for route in routes)

    orders = itertools.product(itertools.permutations(range(6)), range(7))
    best_m = min(longest_m([order[:cut], order[cut:]]) for order, cut in orders)
    tours = plan(robots, stops)
    assert sorted(itertools.chain(*tours)) == list(range(6))
    assert longest_m(tours) <= 1.2 * best_m
