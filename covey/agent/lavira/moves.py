"""The moves that a round is made of. Each is a generator of where to be on each step.

The pilot does the driving and the turning, so the robot gives way and keeps clear as any other.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from covey.agent.lavira.targets import heading_of
from covey.agent.programs.sweep import Shots
from covey.coordination.briefing import Keyframe
from covey.coordination.stands import Stands, cheapest_stand
from covey.coordination.tasks import Situation
from covey.core.camera import Frame
from covey.core.geometry import Point2, Pose
from covey.core.sensors import Rig
from covey.navigation.approach import Approach
from covey.navigation.framing import Framing
from covey.navigation.viewpoints import Eyes, Viewpoint
from covey.perception.perceiver import Candidate

_Outcome = TypeVar("_Outcome")
Steps = Generator[Viewpoint | None, None, _Outcome]

_LONGEST_STEP_S = 3.0  # as through a turn. A longer gap was a pause, which does not count
_SLACK_S, _LEISURE = 10.0, 3.0  # a move may take this, and this many times its least time
_SAME_PLACE_M, _FRESH_S = 0.15, 10.0


class Moves:
    """`sense` comes before each step of a move."""

    situation: Situation

    def __init__(self, rig: Rig, framing: Framing) -> None:
        self._rig = rig
        self._eyes = Eyes(rig)
        self._stands = Stands(framing)
        self._frames: Sequence[Frame] = ()
        self._now_s = math.nan
        self.worked_s = 0.0

    @property
    def pose(self) -> Pose:
        return self.situation.pose

    def sense(self, situation: Situation, frames: Sequence[Frame]) -> None:
        since_s, self._now_s = situation.now_s - self._now_s, situation.now_s
        self.worked_s += min(since_s, _LONGEST_STEP_S) if since_s > 0 else 0.0
        self.situation, self._frames = situation, frames

    def look_round(self, earlier: Iterable[Keyframe]) -> Steps[list[Frame]]:
        """Views from ahead leftward, of as much as it can turn to. Some may be taken already."""
        shots = Shots.all_round(self._rig.eyes, self.pose.yaw)
        views = shots.take(
            [
                frame
                for frame, pose in earlier
                if math.dist(pose.xy, self.pose.xy) < _SAME_PLACE_M
                and abs(self._now_s - frame.taken_s) < _FRESH_S
            ]
        )
        views += yield from self._shoot(shots)
        first_rad = self.pose.yaw - math.pi / max(len(views), 1)
        return sorted(views, key=lambda view: (heading_of(view) - first_rad) % math.tau)

    def look_at(self, point: Point2) -> Steps[Frame | None]:
        """A new view."""
        yield None
        heading = self.pose.yaw + self.pose.bearing_to(point)
        return next(iter((yield from self._shoot(Shots.toward(self._rig.eyes, heading)))), None)

    def go_to(self, point: Point2) -> Steps[bool]:
        """As near as it can get. Returns whether that is there, or beside it."""
        approach, until_s = Approach(self._eyes), self._deadline_s(point)
        while self.worked_s < until_s:
            now = self.situation
            plan = approach.plan(point, now.pose, now.routes, now.frontiers, now.now_s)
            if plan.is_over:
                return plan.is_near_enough
            yield plan.viewpoint
        return False

    def stand_for(self, thing: Candidate, to_claim: bool) -> Steps[bool]:
        """Where any strategy would, to claim a thing or else to see it whole.

        With no way to such a place, it gets as near as it can. Returns False if time runs out.
        """
        approach, until_s = Approach(self._eyes), self._deadline_s(thing.box.xy)
        while self.worked_s < until_s:
            now, tried = self.situation, None if to_claim else list[Point2]()
            stands = self._stands.of(thing, tried, False, not to_claim, now.routes, now.now_s)
            if viewpoint := cheapest_stand(stands, thing.box, now.routes):
                is_over = viewpoint.is_reached(now.pose)
            else:
                plan = approach.plan(thing.box.xy, now.pose, now.routes, now.frontiers, now.now_s)
                viewpoint, is_over = plan.viewpoint, plan.is_over
            if is_over:
                return True
            yield viewpoint
        return False

    def _shoot(self, shots: Shots) -> Steps[list[Frame]]:
        turn_s = math.tau / self.situation.routes.floor.chassis.max_turn_radps
        views, until_s = shots.take(self._frames), self.worked_s + _SLACK_S + 2 * turn_s
        while not shots.is_over and self.worked_s < until_s:
            yield Viewpoint(self.pose.xy, Pose(*self.pose.xy, shots.heading).place((1.0, 0.0)))
            views += shots.take(self._frames)
        return views

    def _deadline_s(self, point: Point2) -> float:
        routes = self.situation.routes
        way_m = routes.cost_to(point)
        if math.isinf(way_m):
            way_m = 2 * math.dist(self.pose.xy, point)
        return self.worked_s + _SLACK_S + _LEISURE * way_m / routes.floor.chassis.max_speed_mps
