import math

import numpy as np
import pytest

from covey.core.geometry import Box
from covey.core.robot import Chassis
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.sides import facing

WEST_WALL, SOUTH_WALL = (0.9, 0, 1.0, 6, 1.0), (0, 0.9, 6, 1.0, 1.0)
SOFA, FRIDGE = (1.05, 2, 1.9, 3.8, 0.8), (1.05, 2.7, 1.7, 3.3, 1.0)


def yaw_deg(thing, *around):
    """Each is (left, bottom, right, top, height), cut off at the robot's own height."""
    floor = FloorGrid(Chassis())
    floor.tops = np.zeros((120, 120), np.uint8)
    for each in (thing, *around):
        left, bottom, right, top, height = (round(20 * edge) for edge in each)
        floor.tops[left:right, bottom:top] = height
    floor.cells = np.where(floor.tops, Cell.BLOCKED, Cell.CLEAR).astype(np.uint8)
    low, high = np.array([*thing[:2], 0]), np.array(thing[2:])
    yaw = facing(floor, Box(tuple((low + high) / 2), tuple(high - low)))
    return yaw and math.degrees(yaw)


@pytest.mark.parametrize(
    "scene",
    [
        [SOFA, WEST_WALL],
        [(1.05, 1.05, 1.9, 2.85, 0.8), WEST_WALL, SOUTH_WALL],
        [(1.05, 3.25, 1.9, 3.8, 0.8), SOFA, WEST_WALL],
        [FRIDGE, (1, 3.35, 1.4, 4.2, 1.0), (1, 1.7, 1.5, 2.65, 0.8), WEST_WALL],
    ],
    ids=["on a wall", "in a corner", "seen from its end", "between tall and low furniture"],
)
def test_a_thing_faces_away_from_its_wall(scene):
    assert yaw_deg(*scene) == pytest.approx(0, abs=15)


def test_a_thing_in_the_open_faces_no_way():
    assert yaw_deg(SOFA) is None
