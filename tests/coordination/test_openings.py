"""In a building, far frontiers are weighed by turns, which may delay news and never loses it."""

import numpy as np
import pytest

from covey.coordination.openings import Openings
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Eye, Rig
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.routes import find_routes
from covey.navigation.viewpoints import Eyes
from tests.perception.stage import LENS

START = 2.0, 2.0
NEAR, FAR = (4.025, 2.975), [(x + 0.025, 2.975) for x in range(14, 50, 3)]


def corridor(end_m=55, beside=Cell.UNSEEN):
    """From y = 1 to 3, on a grid of 60 by 20 m."""
    floor, lane = FloorGrid(Chassis()), np.s_[20 : 20 * end_m, 20:60]
    floor.cells = np.full((1200, 400), beside, np.uint8)
    floor.slack_m = np.full(floor.cells.shape, -0.18, np.float32)
    floor.cells[lane], floor.slack_m[lane] = Cell.CLEAR, 0.2
    return floor


@pytest.fixture
def found():
    openings = Openings(Eyes(Rig((Eye(Camera(), LENS),))))

    def found(floor, places=(NEAR, *FAR)):
        every = openings.by_turns(places, [], find_routes(floor, START))
        return {each.viewpoint.look_at for each in every}

    return found


def test_a_near_change_counts_at_once_and_a_far_one_within_four_turns(found):
    assert found(corridor()) == {NEAR, *FAR}
    first, *_, fourth = (found(corridor(beside=Cell.BLOCKED)) for _ in range(4))
    assert NEAR not in first
    assert 0 < len(first) < len(FAR)
    assert not fourth


def test_a_stand_that_is_cut_off_is_dropped_at_once(found):
    found(corridor())
    assert found(corridor(end_m=9)) == {NEAR}


def test_old_news_never_leaves_a_robot_with_nothing(found):
    assert not found(corridor(beside=Cell.BLOCKED), FAR[:1])
    assert all(found(corridor(), FAR[:1]) for _ in range(4))
