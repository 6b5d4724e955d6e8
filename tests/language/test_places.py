import math

import numpy as np
import pytest

from covey.language.asking import Asker
from tests.language.flat import CHAIR, CUP, FLAT, TABLE, item, setting

PAIR = setting(item("table", 4, 0, TABLE), item("chair", 4, 6, CHAIR))
# The fridge is at the robot's right hand, so to its right, as seen from the robot, is -x.
POINTS = {
    "2 m to the right of the fridge": (-2, -6, 0.9),
    "three feet to the left of the fridge": (0.9144, -6, 0.9),
    "1 m in front of the fridge": (0, -5, 0.9),
    "1 m in front of the sofa": (9, 0, 0.425),
    "2 m behind the sofa": (6, 0, 0.425),
    "20 cm in front of the sofa": (8.2, 0, 0.425),  # inside it, as was asked
    "1 m above the glass table": (4, -3, 1.35),
    "2 m from the fridge": (0, -4, 0.9),
    "2 m from the tv toward the sofa": (9, 0, 1.15),
    "halfway between the toilet and the stove": (-2, -1.5, 0.425),
    "between the two boxes": (2.55, 2.9, 0.2),
    "1 m to my left": (0, 1, 0),
    "2 m toward the fridge": (0, -2, 0),
    "1 m to the left of the sofa and 2 m in front of the sofa": (10, 1, 0.425),
    "the spot behind the sofa": (7.05, 0, 0.425),
}


def test_each_place_is_found_exactly():
    asker = Asker(FLAT)
    for sentence, point in POINTS.items():
        answer = asker.ask(sentence)
        assert (answer.object, answer.point) == (None, pytest.approx(point, abs=1e-6)), sentence


def test_two_distances_meet_at_the_crossing_nearer_the_robot():
    point = Asker(PAIR).ask("the point 4 m from the table and 4 m from the chair").point
    assert point[:2] == pytest.approx((4 - math.sqrt(7), 3), abs=0.005)


def test_a_place_with_no_stated_distance_leaves_the_box_that_it_falls_in():
    crate = item("crate", 4, 3, (0.6, 2.0, 1.0))
    point = Asker(setting(*PAIR.items, crate)).ask("between the table and the chair").point
    assert point[:2] == pytest.approx((4 - 0.3 - 0.15, 3), abs=0.01)


def test_of_several_anchors_those_near_each_other_go_together():
    scene = setting(*PAIR.items, item("chair:far", -3, 0, CHAIR), item("chair:by", 7, 0, CHAIR))
    assert Asker(scene).ask("between the chair and the table").point[:2] == (5.5, 0)


def test_a_room_is_where_its_things_are():
    asker = Asker(FLAT)
    assert math.dist(asker.ask("go to the kitchen").point[:2], (-0.5, -6)) < 1
    assert asker.ask("go to the bedroom").reason == "no object shows where the bedroom is"
    dining = item("dining table", 1, 1, TABLE), item("bowl", 1, 1, CUP, foot=0.75)
    laid = Asker(setting(*FLAT.items, *dining))
    assert laid.ask("2 m toward the kitchen").point[1] < -1.9
    listed = Asker(setting(*FLAT.items, item("bedroom", -9, 9, (4, 4, 2.5))))
    assert listed.ask("go to the bedroom").point[:2] == (-9, 9)


def test_the_grid_keeps_each_anchor_s_mode_and_can_be_masked():
    scene = setting(item("chair:near", 3, 0, CHAIR), item("chair:far", 0, 5, CHAIR))
    answer = Asker(scene).ask("1 m in front of the chair")
    cells = np.stack(np.meshgrid(*[np.arange(-10, 60) / 10] * 2), axis=-1)

    def likeliest(is_free=None):
        chances = answer.belief.on_grid(cells, is_free)
        assert chances.sum() == pytest.approx(1)
        return tuple(cells.reshape(-1, 2)[chances.argmax()])

    assert likeliest() == (2, 0) == pytest.approx(answer.point[:2])
    assert likeliest(cells[..., 0] < 1) == (0, 4)
    assert not answer.belief.on_grid(cells, np.zeros(cells.shape[:2], bool)).any()
