"""Giving way to teammates. Both sides apply one rule to what they have announced.

Robots steer round each other where there is room. Where there is none, a path runs through the
other robot, and the one of lower priority leaves that lane until it is clear. One that has nowhere
to go says that it is cornered, which gives it the higher priority. Three or more can jam in ways
that no rule for two foresees, so a robot that is held up for long backs away for a while.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import distance

from covey.core.arrays import Floats
from covey.core.geometry import Point2
from covey.navigation.priority import Priority
from covey.navigation.routes import Disc, Routes, Way

NOTICE_M = 2.5
_LANE_MARGIN_M = 0.15
_BUMPER_M = 0.06
_BERTH_M = _BUMPER_M + 0.015  # a way aside that grazed a bumper could never be followed
_NEXT_CELLS = 30  # of the robot's own path, which must be clear before it leaves its refuge
_CORNERED_S = 12.0
_PATIENCE_S = 20.0
_JAMMED_S = 8.0
_STILL_M = 0.15
_BACK_AWAY_S = 6.0
_BACK_AWAY_M = 0.6  # beyond a lane's width


@dataclass(frozen=True, eq=False)
class Teammate:
    name: str
    at: Point2
    heading_for: Point2  # where its last command takes it
    radius_m: float
    priority: Priority
    path: Floats  # (n, 2), empty when it is not travelling

    def discs(self, own_radius_m: float, margin_m: float = _BUMPER_M) -> list[Disc]:
        radius_m = self.radius_m + own_radius_m + margin_m
        return [Disc(self.at, radius_m), Disc(self.heading_for, radius_m)]


class RightOfWay:
    def __init__(self, name: str, radius_m: float) -> None:
        self._name = name
        self._radius_m = radius_m
        self._yielding_since_s: dict[str, float] = {}
        self._cornered_until_s = -math.inf
        self._way_out: Point2 | None = None
        self._still_since: tuple[Point2, float] | None = None
        self._backing_until_s = -math.inf

    def priority(self, busy: bool, now_s: float) -> Priority:
        if now_s < self._cornered_until_s:
            return Priority.CORNERED
        return Priority.BUSY if busy else Priority.IDLE

    def detour(
        self,
        at: Point2,
        path: Floats,
        busy: bool,
        teammates: Sequence[Teammate],
        routes: Routes,
        now_s: float,
    ) -> Way | None:
        """The path to take instead of `path` in order to let a teammate by, if there is need."""
        if now_s < self._backing_until_s:
            return self._back_away(at, teammates, routes)
        detour = self._give_way(at, path, busy, teammates, routes, now_s)
        is_held = len(path if detour is None else detour) > 1 and any(
            math.dist(at, other.at) < self._lane_m(other) + _STILL_M for other in teammates
        )
        if not (is_held and self._still_since and math.dist(self._still_since[0], at) < _STILL_M):
            self._still_since = at, now_s
        elif now_s - self._still_since[1] > _JAMMED_S:
            self._still_since, self._backing_until_s = None, now_s + _BACK_AWAY_S
        return detour

    def _give_way(
        self,
        at: Point2,
        path: Floats,
        busy: bool,
        teammates: Sequence[Teammate],
        routes: Routes,
        now_s: float,
    ) -> Way | None:
        priority = self.priority(busy, now_s)
        if priority is Priority.CORNERED and self._way_out and len(path) == 0:
            return routes.way_to(self._way_out)
        passing = [
            teammate
            for teammate in teammates
            if (-teammate.priority, teammate.name) < (-priority, self._name)
            and self._must_let_by(teammate, at, path, now_s)
        ]
        self._yielding_since_s = {
            teammate.name: self._yielding_since_s.get(teammate.name, now_s) for teammate in passing
        }
        if not passing:
            return None
        # Failing a clear way aside, one through those who must in turn give way to this robot.
        for in_the_way in (teammates, passing):
            keeping_back = self._routes_round(in_the_way, routes)
            if refuge := self._refuge(keeping_back, passing):
                return keeping_back.way_to(refuge)
        self._cornered_until_s = now_s + _CORNERED_S
        self._way_out = self._refuge(routes, passing)
        return None

    def _back_away(self, at: Point2, teammates: Sequence[Teammate], routes: Routes) -> Way:
        keeping_back = self._routes_round(teammates, routes)
        standing = [replace(other, path=other.path[:0]) for other in teammates]
        return keeping_back.way_to(self._refuge(keeping_back, standing, _BACK_AWAY_M) or at)

    def _routes_round(self, teammates: Sequence[Teammate], routes: Routes) -> Routes:
        bodies = [disc for other in teammates for disc in other.discs(self._radius_m, _BERTH_M)]
        return routes.avoiding(bodies)

    def _must_let_by(self, teammate: Teammate, at: Point2, path: Floats, now_s: float) -> bool:
        if len(teammate.path) == 0 or math.dist(at, teammate.at) > NOTICE_M:
            return False
        lane_m = self._lane_m(teammate)
        in_its_lane = distance.cdist([at], teammate.path).min() < lane_m - _LANE_MARGIN_M
        if teammate.name in self._yielding_since_s:
            waited_s = now_s - self._yielding_since_s[teammate.name]
            crossing = _nearest_m(path[:_NEXT_CELLS], teammate.path) < lane_m
            return bool(in_its_lane or (crossing and waited_s < _PATIENCE_S))
        driving_off = len(path) > _NEXT_CELLS // 2 and (
            _nearest_m(path, np.array([teammate.at])) > math.dist(at, teammate.at) - 0.1
        )
        # Two that make for one gap from the side are in nobody's lane, and yet stop each other.
        touching = math.dist(at, teammate.heading_for) < lane_m + _BUMPER_M
        return bool(in_its_lane or touching) and not driving_off

    def _refuge(
        self, routes: Routes, passing: Sequence[Teammate], margin_m: float = 0.0
    ) -> Point2 | None:
        """The cheapest place to reach that is outside all of their lanes."""
        for window, cost_m in routes.ever_farther():
            cells = np.argwhere(np.isfinite(cost_m) & (routes.comfort_m[window] >= 0))
            points = routes.floor.centres(cells + [side.start for side in window])
            clear = np.ones(len(cells), np.bool_)
            for teammate in passing:
                gaps_m = distance.cdist(points, np.vstack([teammate.at, teammate.path]))
                clear &= gaps_m.min(axis=1) > self._lane_m(teammate) + margin_m
            if clear.any():
                x, y = points[clear][cost_m[tuple(cells[clear].T)].argmin()]
                return float(x), float(y)
        return None

    def _lane_m(self, teammate: Teammate) -> float:
        return self._radius_m + teammate.radius_m + _LANE_MARGIN_M


def _nearest_m(some: Floats, others: Floats) -> float:
    return float(distance.cdist(some, others).min(initial=math.inf))
