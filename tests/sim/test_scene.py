import math

import pytest

from covey.core.geometry import Pose
from covey.sim.floor import single_room
from covey.sim.props import prop_library
from covey.sim.scene import Scene

PROPS = prop_library()


def room_with(category, pose, elevation_m=0.0):
    return Scene.arranged(single_room(8, 6), [(PROPS.pick(category), pose, elevation_m)])


@pytest.mark.parametrize(("x", "y", "expected_m"), [(1, 3, 1), (4, 5.75, 0.25), (-0.5, 3, 0)])
def test_clearance_in_an_empty_room_is_to_the_nearest_wall(x, y, expected_m):
    assert Scene(single_room(8, 6)).clearance_m(x, y, 1.0) == pytest.approx(expected_m, abs=0.005)


def test_a_low_robot_fits_under_a_table_and_a_tall_one_does_not():
    # The top is 0.84 by 1.34 m at 0.7 m, and the legs' inner corners are at (0.35, 0.6).
    scene = room_with("dining table", Pose(4, 3, 0))
    assert scene.clearance_m(4, 3, 1.0) == pytest.approx(0, abs=0.01)
    assert scene.clearance_m(5, 3, 1.0) == pytest.approx(0.58, abs=0.01)
    assert scene.clearance_m(4, 3, 0.4) == pytest.approx(math.hypot(0.35, 0.6), abs=0.01)


def test_clearance_follows_turned_furniture_and_not_its_box():
    scene = room_with("dining table", Pose(4, 3, math.pi / 4))
    assert scene.clearance_m(4.7, 3.7, 1.0) == pytest.approx(0.7 * math.sqrt(2) - 0.42, abs=0.01)


def test_there_is_no_clearance_inside_a_refrigerator():
    assert room_with("refrigerator", Pose(4, 3, 0)).clearance_m(4, 3, 1.0) < 0.01


@pytest.mark.parametrize("elevation_m", [1.2, -0.27])
def test_what_is_overhead_or_low_enough_to_drive_over_is_no_obstacle(elevation_m):
    scene = room_with("vase", Pose(4, 2, 0), elevation_m)
    assert scene.clearance_m(4, 2, 1.0) == pytest.approx(2)


def test_an_object_has_the_box_of_its_turned_mesh():
    (table,) = room_with("dining table", Pose(4, 3, math.pi / 2)).objects
    assert table.box.center == pytest.approx((4, 3, 0.375), abs=1e-4)
    assert table.box.size == pytest.approx((1.34, 0.84, 0.75), abs=1e-4)
