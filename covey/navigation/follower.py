"""Following a path by velocity commands, each of which is checked before it is given."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.navigation.routes import Disc, Routes

_LOOKAHEAD_CELLS = 24
TURN_ON_THE_SPOT_RAD = math.radians(40)
_BEHIND_RAD = math.radians(155)
SHORTCUT_SLACK_M = 0.1
TOLERANCE_M = 0.01  # slack dips by about this between the centres of diagonal cells
_MIN_HORIZON_S = 0.5
SPEED_SHARES = 1.0, 0.6, 0.3, 0.1
_ALONG_LINE = np.linspace(0, 1, 2 * _LOOKAHEAD_CELLS)


class Aim(NamedTuple):
    point: Point2
    least_m: tuple[float, ...]  # the slack to each limit that the robot may have on its way there


def aim_along(pose: Pose, path: Floats, routes: Routes) -> Aim:
    """The farthest point of the path that a straight line safely reaches."""
    least_m = least_slacks_m(pose, path, routes)
    return Aim(_farthest(pose, path, routes, least_m), least_m)


class Follower:
    """Pure pursuit."""

    def __init__(self, chassis: Chassis, period_s: float) -> None:
        self._chassis = chassis
        self._about_turn_rad = 0.0  # as it was first asked for, while one is under way
        self.horizon_s = max(period_s, _MIN_HORIZON_S)
        self._arc_times_s = np.linspace(0, self.horizon_s, 7).tolist()

    def turn(self, angle_rad: float) -> Twist:
        """With its aim behind it, a round robot keeps to the way that it began to turn.

        Or late commands would swing it to and fro across the line on which both ways are equal.
        """
        chassis = self._chassis
        is_behind = abs(angle_rad) > _BEHIND_RAD and not chassis.half_sides_m
        self._about_turn_rad = (self._about_turn_rad or angle_rad) if is_behind else 0.0
        angle_rad = self._about_turn_rad or angle_rad
        rate = self._rate(abs(angle_rad), chassis.max_turn_radps, chassis.max_turn_accel_radps2)
        return Twist(0.0, math.copysign(rate, angle_rad))

    def speed_mps(self, distance_m: float) -> float:
        """The fastest from which the robot can stop within this distance."""
        return self._rate(distance_m, self._chassis.max_speed_mps, self._chassis.max_accel_mps2)

    def pursue(self, pose: Pose, aim: Aim, routes: Routes, teammates: Sequence[Disc]) -> Twist:
        bearing = pose.bearing_to(aim.point)
        turn = self.turn(bearing)
        if abs(bearing) > TURN_ON_THE_SPOT_RAD:
            return turn
        speed = self.speed_mps(math.dist(pose.xy, aim.point))
        for share in SPEED_SHARES:
            twist = turn._replace(forward_mps=share * speed)
            arc = np.array([pose.after(twist, t).xy for t in self._arc_times_s])
            is_clear = all(
                routes.floor.sample(limit_m, arc).min() >= least_m
                for limit_m, least_m in zip(routes.limits_m, aim.least_m, strict=True)
            )
            if is_clear and all(leaves_room(arc, teammate) for teammate in teammates):
                return twist
        return turn

    def _rate(self, left: float, fastest: float, braking: float) -> float:
        """For a distance or an angle. On average, braking begins half a step late."""
        lag = braking * self.horizon_s / 2
        return min(fastest, left / self.horizon_s, math.sqrt(lag**2 + 2 * braking * left) - lag)


def least_slacks_m(pose: Pose, path: Floats, routes: Routes) -> tuple[float, ...]:
    """Inside a safety margin, the robot may go no deeper than where its way out begins."""
    places = np.array([pose.xy, path[0]])
    return tuple(
        -TOLERANCE_M if here_m >= -TOLERANCE_M else float(min(here_m, first_m)) - 1e-4
        for here_m, first_m in (routes.floor.sample(each, places) for each in routes.limits_m)
    )


def leaves_room(arc: Floats, teammate: Disc) -> bool:
    """Each robot takes at most half of the gap, so two that move at once cannot meet."""
    distance_m = math.dist(arc[0], teammate.centre)
    toward = (teammate.centre - arc[0]) / max(distance_m, 1e-6)
    advance_m = ((arc - arc[0]) @ toward).max()
    return bool(advance_m <= max(distance_m - teammate.radius_m, 0) / 2 + 1e-6)


def _farthest(pose: Pose, path: Floats, routes: Routes, least_m: tuple[float, ...]) -> Point2:
    ahead = path[1:_LOOKAHEAD_CELLS] if len(path) > 1 else path
    lines = pose.xy + (ahead - pose.xy)[:, None] * _ALONG_LINE[:, None]
    slack_m, comfort_m, *limits_m = (
        routes.floor.sample(grid, lines.reshape(-1, 2)).reshape(len(ahead), -1)
        for grid in (routes.slack_m, routes.comfort_m, *routes.limits_m)
    )
    reached = (least_m <= np.min(limits_m, axis=2).T).all(axis=1)
    for gaps_m in (slack_m, comfort_m):
        # A shortcut may be no tighter than the part of the path that it replaces.
        needed_m = np.minimum.accumulate(gaps_m[:, -1]).clip(
            max=min(SHORTCUT_SLACK_M, gaps_m[0, 0])
        )
        reached &= gaps_m.min(axis=1) >= needed_m - TOLERANCE_M / 2
    if reached.any():
        x, y = ahead[np.flatnonzero(reached)[-1]]
    else:  # back onto the path first
        x, y = path[0] if math.dist(path[0], pose.xy) > TOLERANCE_M else ahead[0]
    return float(x), float(y)
