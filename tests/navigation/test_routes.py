import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import distance

from covey.core.robot import Chassis
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.routes import Disc, find_routes
from covey.navigation.wavefront import WEIGHT_UNIT

START = 1.525, 1.025


def least_costs_m(floor, weights):
    cells = np.argwhere(floor.slack_m >= 0)
    steps = distance.cdist(cells, cells)
    edges_m = np.where(steps < 1.5, steps * 0.05 * weights[tuple(cells.T)], 0)
    costs_m = np.full(weights.shape, np.inf)
    costs_m[tuple(cells.T)] = dijkstra(
        edges_m, indices=cells.tolist().index([*floor.cell_of(START)])
    )
    return costs_m


@pytest.fixture
def floor():
    """Rough ground with a third of it impassable, inside a rim of unseen cells."""
    rng, floor = np.random.default_rng(0), FloorGrid(Chassis())
    floor.cells = np.pad(rng.choice([Cell.GLIMPSED, Cell.CLEAR], (60, 40)).astype(np.uint8), 2)
    slack_m = rng.uniform(-0.15, 0.3, (60, 40)).astype(np.float32)
    floor.slack_m = np.pad(slack_m, 2, constant_values=-0.18)
    floor.slack_m[floor.cell_of(START)] = 0.1
    return floor


def test_costs_are_the_least_and_paths_cost_just_that(floor):
    routes = find_routes(floor, START, teammates=[Disc((2.0, 1.0), 0.4)])
    expected_m = least_costs_m(floor, WEIGHT_UNIT * routes.costs.weights)
    reached = np.isfinite(expected_m)
    assert reached.sum() > 1000
    np.testing.assert_array_equal(np.isfinite(routes.cost_m), reached)
    np.testing.assert_allclose(routes.cost_m[reached], expected_m[reached], atol=1e-4)

    for end in floor.centres(np.argwhere(reached)[::50]):
        path = routes.path_to(end)
        steps_m = np.linalg.norm(np.diff(path, axis=0), axis=1)
        assert path[0] == pytest.approx(START)
        paid_m = WEIGHT_UNIT * steps_m @ routes.costs.weights[tuple(floor.cells_of(path[1:]).T)]
        assert paid_m == pytest.approx(routes.cost_to(end), abs=1e-4)


def test_there_is_no_way_from_or_to_a_place_off_the_grid(floor):
    assert len(find_routes(floor, START).path_to((50.0, 1.0))) == 0
    assert find_routes(floor, (-50.0, 1.0)).hemmed_in


def test_a_search_that_stops_early_gives_the_same_ways(floor):
    whole = find_routes(floor, START)
    for end in floor.centres(np.argwhere(np.isfinite(whole.cost_m))[::50]):
        np.testing.assert_array_equal(find_routes(floor, START).path_to(end), whole.path_to(end))
    near = find_routes(floor, START)
    near.cost_to(START)
    assert np.isfinite(near.costs.within(0.0)).sum() < 100
