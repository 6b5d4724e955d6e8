import math

import pytest

from covey.core.geometry import wrap_angle
from covey.core.robot import Chassis
from covey.navigation.follower import Follower


@pytest.mark.parametrize("under_way_radps", [-1.0, 1.0])
@pytest.mark.parametrize("bearing_rad", [-3.1, -2.95, 2.95, 3.1])
def test_a_robot_whose_commands_come_a_step_late_turns_right_about(bearing_rad, under_way_radps):
    follower = Follower(Chassis(), 0.25)
    for _ in range(12):
        command = follower.turn(bearing_rad)
        bearing_rad = wrap_angle(bearing_rad - 0.25 * under_way_radps)
        under_way_radps = command.turn_radps
    assert abs(bearing_rad) < math.pi / 4
