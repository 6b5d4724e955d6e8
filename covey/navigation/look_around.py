"""A robot begins by turning on the spot, since it may drive only on floor that it has seen."""

import math

from covey.core.geometry import Pose, Twist, wrap_angle
from covey.core.robot import Chassis
from covey.navigation.pilot import Motion

_OVERLAP = 0.3  # of the field of view, between the last frame and the first


class LookAround:
    def __init__(self, chassis: Chassis, fov_rad: float, period_s: float) -> None:
        self._twist = Twist(0.0, min(chassis.max_turn_radps, fov_rad / 2 / period_s))
        self._left_rad = math.tau - (1 - _OVERLAP) * fov_rad
        self._yaw: float | None = None

    def turn(self, pose: Pose) -> Motion | None:
        """None once the robot has seen all round."""
        if self._left_rad > 0 and self._yaw is not None:
            self._left_rad -= wrap_angle(pose.yaw - self._yaw)
        self._yaw = pose.yaw
        return Motion(self._twist) if self._left_rad > 0 else None
