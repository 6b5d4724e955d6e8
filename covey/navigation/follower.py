"""Following a path by velocity commands, each of which is checked before it is given."""

import math
from collections.abc import Sequence

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.navigation.routes import Disc, Routes

_LOOKAHEAD_CELLS = 24
_TURN_ON_THE_SPOT_RAD = math.radians(40)
_SHORTCUT_SLACK_M = 0.1
_TOLERANCE_M = 0.01  # slack dips by about this between the centres of diagonal cells
_MIN_HORIZON_S = 0.5


class Follower:
    """Pure pursuit of the farthest point of the path that a straight line safely reaches."""

    def __init__(self, chassis: Chassis, period_s: float) -> None:
        self._chassis = chassis
        self._horizon_s = max(period_s, _MIN_HORIZON_S)

    def turn(self, angle_rad: float) -> Twist:
        limit = self._chassis.max_turn_radps
        return Twist(0.0, min(max(angle_rad / self._horizon_s, -limit), limit))

    def follow(self, pose: Pose, path: Floats, routes: Routes, teammates: Sequence[Disc]) -> Twist:
        aim = _aim(pose, path, routes)
        bearing = pose.bearing_to(aim)
        turn = self.turn(bearing)
        if abs(bearing) > _TURN_ON_THE_SPOT_RAD:
            return turn
        speed = min(self._chassis.max_speed_mps, math.dist(pose.xy, aim) / self._horizon_s)
        for share in (1.0, 0.6, 0.3):
            twist = turn._replace(forward_mps=share * speed)
            if self._is_safe(pose, twist, routes, teammates):
                return twist
        return turn

    def _is_safe(self, pose: Pose, twist: Twist, routes: Routes, teammates: Sequence[Disc]) -> bool:
        arc = np.array([pose.after(twist, t).xy for t in np.linspace(0, self._horizon_s, 7)])
        slack_m = routes.floor.sample(routes.slack_m, arc)
        # Measured from a fixed limit, so that tolerances cannot add up over several steps.
        if slack_m[1:].min() < min(slack_m[0] - 1e-4, -_TOLERANCE_M):
            return False
        for centre, radius_m in teammates:
            # Each robot takes at most half of the gap, so two that move at once cannot meet.
            distance_m = math.dist(pose.xy, centre)
            toward = np.subtract(centre, pose.xy) / max(distance_m, 1e-6)
            if ((arc - pose.xy) @ toward).max() > max(distance_m - radius_m, 0) / 2 + 1e-6:
                return False
        return True


def _aim(pose: Pose, path: Floats, routes: Routes) -> Point2:
    ahead = path[1:_LOOKAHEAD_CELLS] if len(path) > 1 else path
    lines = pose.xy + (ahead - pose.xy)[:, None] * np.linspace(0, 1, 2 * _LOOKAHEAD_CELLS)[:, None]
    reached = np.ones(len(ahead), np.bool_)
    for grid in (routes.slack_m, routes.comfort_m):
        along_lines = routes.floor.sample(grid, lines.reshape(-1, 2)).reshape(len(ahead), -1)
        # A shortcut may be no tighter than the part of the path that it replaces.
        needed = np.minimum.accumulate(along_lines[:, -1]).clip(
            max=min(_SHORTCUT_SLACK_M, along_lines[0, 0])
        )
        reached &= along_lines.min(axis=1) >= needed - _TOLERANCE_M / 2
    x, y = ahead[np.flatnonzero(reached)[-1] if reached.any() else 0]
    return float(x), float(y)
