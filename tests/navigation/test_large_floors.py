"""On a large floor the work keeps to a window, which must not change any answer."""

import math

import numpy as np
import pytest

from covey.core.geometry import Box, Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Eye, Rig
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.approach import Approach
from covey.navigation.nearness import Nearness
from covey.navigation.priority import Priority
from covey.navigation.routes import find_routes
from covey.navigation.traffic import RightOfWay, Teammate
from covey.navigation.viewpoints import Eyes
from tests.perception.stage import LENS

START = 30.025, 1.025


@pytest.fixture(scope="module")
def routes():
    """A lane of 58 m with no room to pass, which opens into a bay at x = 50 to 52."""
    floor = FloorGrid(Chassis())
    fits = np.zeros((1200, 120), bool)
    fits[20:1180, 18:23] = fits[1000:1040, 18:60] = True
    floor.cells = np.where(fits, Cell.CLEAR, Cell.BLOCKED).astype(np.uint8)
    floor.slack_m = np.where(fits, 0.2, -0.18).astype(np.float32)
    return find_routes(floor, START)


@pytest.mark.parametrize(
    ("place", "stand"), [((55.02, 1.02), (55.025, 1.025)), ((44.02, 5.9), (44.025, 1.125))]
)
def test_the_nearest_stand_is_found_however_far_off(routes, place, stand):
    eyes = Eyes(Rig((Eye(Camera(), LENS),)))
    plan = Approach(eyes).plan(place, Pose(*START, 0.0), routes, [], 0.0)
    assert plan.viewpoint.stand == pytest.approx(stand)

    def misses_m(points):
        return np.linalg.norm(points - place, axis=-1)

    nearness = Nearness(routes, routes.floor.cells, misses_m, Box((*place, 0), (0, 0, 0)), 0.0)
    assert math.dist(nearness.best_stand(), stand) < 0.15  # a shorter way counts for a little
    assert nearness.gain_m(stand) == pytest.approx(0, abs=1e-3)
    assert nearness.gain_m((2.0, 1.0)) > 5
    assert nearness.can_stand_at((2.0, 1.0))
    assert not nearness.can_stand_at((2.0, 3.0))


def test_a_robot_gives_way_into_a_distant_bay(routes):
    lane = np.column_stack([np.linspace(1, 59, 300), np.full(300, 1.025)])
    other = Teammate("a", (29.0, 1.025), (29.2, 1.025), 0.18, Priority.BUSY, lane)
    way = RightOfWay("b", 0.18).detour(START, np.empty((0, 2)), False, [other], routes, 0.0)
    assert way.points[-1] == pytest.approx((50.025, 1.575), abs=0.06)
