import numpy as np
import pytest

from covey.core.robot import Chassis
from covey.core.sensors import Camera, Eye, Rig
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.routes import find_routes
from covey.navigation.sightlines import unseen_around, unseen_in_view
from covey.navigation.viewpoints import Eyes
from tests.perception.stage import LENS


def test_the_camera_sees_over_a_thing_until_it_turns_out_to_be_tall():
    eyes, floor = Eyes(Rig((Eye(Camera(), LENS),))), FloorGrid(Chassis())
    floor.cells = np.full((20, 20), Cell.CLEAR, np.uint8)
    floor.slack_m, floor.tops = np.zeros((20, 20), np.float32), np.zeros((20, 20), np.uint8)
    floor.cells[5, 5] = floor.cells[9, 9] = Cell.BLOCKED
    floor.tops[9, 9] = 40
    for top_m, kind in ((0.2, Cell.OVERLOOKED), (2.0, Cell.BLOCKED)):
        floor.tops[5, 5] = round(top_m / 0.05)
        cells = eyes.at_eye_level(find_routes(floor, (0.1, 0.1)))
        assert (cells[5, 5], cells[9, 9], cells[1, 1]) == (kind, Cell.BLOCKED, Cell.CLEAR)


def test_what_lies_far_beyond_a_crack_is_worth_less():
    cells = np.full((120, 120), Cell.UNSEEN, np.uint8)
    _, unseen_m2, gain_m2 = unseen_around(cells, 60, 60)
    assert gain_m2 == unseen_m2 == pytest.approx(np.pi * 2.5**2, rel=0.05)

    cells[:, 58] = cells[:, 62] = Cell.BLOCKED
    depths_m, unseen_m2, gain_m2 = unseen_around(cells, 60, 60)
    assert depths_m[0] == pytest.approx(2.45)
    assert gain_m2 < unseen_m2 / 2


def test_no_line_of_sight_slips_through_a_slanted_wall_or_leaves_the_grid():
    x, y = np.indices((60, 60))
    cells = np.where(x + y < 70, Cell.CLEAR, Cell.UNSEEN).astype(np.uint8)
    assert unseen_in_view(cells, 30, 30).any()
    assert not unseen_in_view(cells, 500, -30).any()
    cells[x + y == 70] = Cell.BLOCKED
    assert not unseen_in_view(cells, 30, 30).any()
