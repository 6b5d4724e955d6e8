"""Whether the robot could still stop in time if it obeyed a command."""

import math

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import IDENTITY, Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.core.zones import Zones
from covey.deploy.hardware.glimpse import covers, placed

_REACTION_S = 0.35
_GAP_M = 0.08  # that is left ahead once it has stopped
_SPACING_M = 0.04
_FEWEST_POINTS = 3  # fewer are noise
_ZONE_SLACK_M = 0.05  # the planner's cells are this coarse


def stopping_path(twist: Twist, chassis: Chassis) -> list[Pose]:
    """From the robot, until it has reacted and braked."""
    speed_mps, turn_radps = abs(twist.forward_mps), abs(twist.turn_radps)
    braking_s = max(speed_mps / chassis.max_accel_mps2, turn_radps / chassis.max_turn_accel_radps2)
    duration_s = _REACTION_S + braking_s / 2
    count = math.ceil(duration_s * (speed_mps + turn_radps * chassis.radius_m) / _SPACING_M)
    path = [IDENTITY.after(twist, duration_s * (step + 1) / count) for step in range(count)]
    if speed_mps:
        path.append(path[-1] @ Pose(math.copysign(_GAP_M, twist.forward_mps), 0.0, 0.0))
    return path


def first_contact(pose: Pose, path: list[Pose], hazards: Floats, chassis: Chassis) -> Point2 | None:
    """The nearest of the hazards that the footprint would sweep over."""
    points = placed(pose.inverse(), hazards)
    reach_m = chassis.radius_m + max(math.hypot(*step.xy) for step in path)
    points = points[(np.hypot(*points.T) < reach_m) & ~covers(chassis, points)]
    is_swept = np.any([covers(chassis, placed(step.inverse(), points)) for step in path], axis=0)
    if len(swept := points[is_swept]) < _FEWEST_POINTS:
        return None
    return pose.place(tuple(swept[np.hypot(*swept.T).argmin()].tolist()))


def trespasses(pose: Pose, path: list[Pose], zones: Zones, chassis: Chassis) -> bool:
    """`pose` is in the zones' frame. A robot that is too near already may only move away."""
    here_m, *ahead_m = zones.clearance_m(np.array([pose.xy, *(pose.place(s.xy) for s in path)]))
    half_width_m = chassis.width_m / 2 if chassis.width_m else chassis.radius_m
    return bool(min(ahead_m) < min(here_m - 1e-6, half_width_m - _ZONE_SLACK_M))
