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
_SHORTCUT_SLACK_M = 0.1
_TOLERANCE_M = 0.01  # slack dips by about this between the centres of diagonal cells
_MIN_HORIZON_S = 0.5


class Aim(NamedTuple):
    point: Point2
    least_slack_m: float  # that the robot may have on its way there


def aim_along(pose: Pose, path: Floats, routes: Routes) -> Aim:
    """The farthest point of the path that a straight line safely reaches."""
    least_slack_m = _least_slack_m(pose, path, routes)
    return Aim(_farthest(pose, path, routes, least_slack_m), least_slack_m)


class Follower:
    """Pure pursuit."""

    def __init__(self, chassis: Chassis, period_s: float) -> None:
        self._chassis = chassis
        self._horizon_s = max(period_s, _MIN_HORIZON_S)

    def turn(self, angle_rad: float) -> Twist:
        limit = self._chassis.max_turn_radps
        return Twist(0.0, min(max(angle_rad / self._horizon_s, -limit), limit))

    def pursue(self, pose: Pose, aim: Aim, routes: Routes, teammates: Sequence[Disc]) -> Twist:
        bearing = pose.bearing_to(aim.point)
        turn = self.turn(bearing)
        if abs(bearing) > TURN_ON_THE_SPOT_RAD:
            return turn
        speed = min(self._chassis.max_speed_mps, math.dist(pose.xy, aim.point) / self._horizon_s)
        for share in (1.0, 0.6, 0.3, 0.1):
            twist = turn._replace(forward_mps=share * speed)
            arc = np.array([pose.after(twist, t).xy for t in np.linspace(0, self._horizon_s, 7)])
            is_clear = routes.floor.sample(routes.slack_m, arc).min() >= aim.least_slack_m
            if is_clear and all(_leaves_room(arc, teammate) for teammate in teammates):
                return twist
        return turn


def _least_slack_m(pose: Pose, path: Floats, routes: Routes) -> float:
    """Inside a safety margin, the robot may go no deeper than where its way out begins."""
    here_m, first_m = routes.floor.sample(routes.slack_m, np.array([pose.xy, path[0]]))
    return -_TOLERANCE_M if here_m >= -_TOLERANCE_M else float(min(here_m, first_m)) - 1e-4


def _leaves_room(arc: Floats, teammate: Disc) -> bool:
    """Each robot takes at most half of the gap, so two that move at once cannot meet."""
    distance_m = math.dist(arc[0], teammate.centre)
    toward = (teammate.centre - arc[0]) / max(distance_m, 1e-6)
    advance_m = ((arc - arc[0]) @ toward).max()
    return bool(advance_m <= max(distance_m - teammate.radius_m, 0) / 2 + 1e-6)


def _farthest(pose: Pose, path: Floats, routes: Routes, least_slack_m: float) -> Point2:
    ahead = path[1:_LOOKAHEAD_CELLS] if len(path) > 1 else path
    lines = pose.xy + (ahead - pose.xy)[:, None] * np.linspace(0, 1, 2 * _LOOKAHEAD_CELLS)[:, None]
    slack_m, comfort_m = (
        routes.floor.sample(grid, lines.reshape(-1, 2)).reshape(len(ahead), -1)
        for grid in (routes.slack_m, routes.comfort_m)
    )
    reached = slack_m.min(axis=1) >= least_slack_m
    for gaps_m in (slack_m, comfort_m):
        # A shortcut may be no tighter than the part of the path that it replaces.
        needed_m = np.minimum.accumulate(gaps_m[:, -1]).clip(
            max=min(_SHORTCUT_SLACK_M, gaps_m[0, 0])
        )
        reached &= gaps_m.min(axis=1) >= needed_m - _TOLERANCE_M / 2
    if reached.any():
        x, y = ahead[np.flatnonzero(reached)[-1]]
    else:  # back onto the path first
        x, y = path[0] if math.dist(path[0], pose.xy) > _TOLERANCE_M else ahead[0]
    return float(x), float(y)
