"""Getting the robot to a destination: following, giving way, and getting free when held."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.mapping.floor import FloorGrid
from covey.navigation.backoff import Backoff
from covey.navigation.follower import Follower
from covey.navigation.routes import Disc, Routes, find_routes
from covey.navigation.traffic import Priority, RightOfWay, Teammate
from covey.navigation.viewpoints import Viewpoint

_ARRIVED_M = 0.03
_HELD_S = 1.0
_HELD_SHARE = 0.2  # of the distance commanded
_REMEMBER_HOLD_S = 15.0
_SAME_OBSTACLE_M = 1.0
_UNSEEN_RADIUS_M = 0.1
_STEER_ROUND_M = 0.12


@dataclass(frozen=True, eq=False)
class Motion:
    twist: Twist = field(default_factory=Twist)
    path: Floats = field(default_factory=lambda: np.empty((0, 2)))
    priority: Priority = Priority.IDLE
    giving_way: bool = False


class Pilot:
    def __init__(self, name: str, chassis: Chassis, period_s: float) -> None:
        self._chassis = chassis
        self._follower = Follower(chassis, period_s)
        self._right_of_way = RightOfWay(name, chassis.radius_m)
        self._period_s = period_s
        self._last: tuple[Pose, Twist] | None = None
        self._held_s = 0.0
        self._unseen_obstacles = Backoff(_REMEMBER_HOLD_S, _SAME_OBSTACLE_M)

    def routes(
        self, floor: FloorGrid, pose: Pose, teammates: Sequence[Teammate], now_s: float
    ) -> Routes:
        self._notice_being_held(pose, now_s)
        radius_m = self._chassis.radius_m
        return find_routes(
            floor,
            pose.xy,
            [
                Disc(place, radius_m + _UNSEEN_RADIUS_M)
                for place in self._unseen_obstacles.shunned(now_s)
            ],
            [Disc(t.heading_for, t.radius_m + radius_m + _STEER_ROUND_M) for t in teammates],
        )

    def drive(
        self,
        pose: Pose,
        destination: Viewpoint | None,
        routes: Routes,
        teammates: Sequence[Teammate],
        now_s: float,
    ) -> Motion:
        busy = destination is not None
        path: Floats = np.empty((0, 2))
        if destination and not destination.is_near(pose):
            path = routes.path_to(destination.stand)
        detour = self._right_of_way.detour(pose.xy, path, busy, teammates, routes, now_s)
        if detour is not None:
            path = detour if _leads_away(detour, pose.xy) else detour[:0]

        twist = Twist()
        if len(path) > 0:
            bodies = [disc for other in teammates for disc in other.discs(self._chassis.radius_m)]
            twist = self._follower.follow(pose, path, routes, bodies)
        elif destination and detour is None:
            twist = self._follower.turn(pose.bearing_to(destination.look_at))
        self._last = pose, twist
        return Motion(twist, path, self._right_of_way.priority(busy, now_s), detour is not None)

    def _notice_being_held(self, pose: Pose, now_s: float) -> None:
        """Driving without moving means an obstacle that the camera missed, so plan round it."""
        if self._last is None:
            return
        before, twist = self._last
        wanted_m = twist.forward_mps * self._period_s
        if math.dist(before.xy, pose.xy) > _HELD_SHARE * wanted_m > 0:
            self._held_s = 0.0
        elif wanted_m > 0:
            self._held_s += self._period_s
        if self._held_s >= _HELD_S:
            bumper = pose.after(Twist(self._chassis.radius_m, 0.0), 1.0).xy
            self._unseen_obstacles.shun(bumper, now_s)
            self._held_s = 0.0


def _leads_away(path: Floats, at: Point2) -> bool:
    return len(path) > 1 and math.dist(path[-1], at) > _ARRIVED_M
