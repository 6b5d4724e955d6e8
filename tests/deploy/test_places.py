import math
import tracemalloc

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from covey.deploy.rules.places import CELL_M, Places

ORIGIN = np.zeros(2, int)


def test_distances_are_those_of_steps_of_up_to_three_cells():
    is_place = np.random.default_rng(0).random((120, 70)) < 0.7
    cells = np.argwhere(is_place)
    tree = KDTree(cells)
    pairs = tree.sparse_distance_matrix(tree, 3, p=np.inf, output_type="coo_matrix")
    steps = cells[pairs.row] - cells[pairs.col]
    pairs.data = np.hypot(*steps.T) * CELL_M * (np.gcd(*steps.T) == 1)
    pairs.eliminate_zeros()
    places = Places(is_place, ORIGIN)
    for place in (0, len(cells) - 1):
        np.testing.assert_allclose(places.distances_m(place), dijkstra(pairs, indices=place))


def test_making_the_places_takes_little_more_memory_than_keeping_them():
    tracemalloc.start()
    try:
        places = Places(np.ones((300, 300), bool), ORIGIN)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.3 * kept
    assert math.isclose(places.distances_m(0)[-1], math.hypot(299, 299) * CELL_M)
