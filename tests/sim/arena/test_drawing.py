"""The picture of a world."""

from itertools import combinations

import pytest
from matplotlib.figure import Figure

from covey.sim.arena.drawing import draw_world
from tests.sim.arena.test_world import arena_of, visit


@pytest.mark.parametrize(
    ("mission", "visits", "names"),
    [
        ("rooms", [], {"switch-1", "switch-2", "switch-3", "goal room"}),
        ("stolen-flag", ["flag", "home"] * 3, {"home"}),
        ("stolen-flag", [], {"flag", "home"}),
    ],
)
def test_a_missions_places_are_labelled_and_no_label_hides_another(mission, visits, names):
    arena, axes = arena_of(mission), Figure().subplots()
    visit(arena, *visits)
    draw_world(axes, arena, 0, arena.poses)
    assert {text.get_text() for text in axes.texts} == names
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
