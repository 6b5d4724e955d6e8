"""The addressed robot's part in an image program: look, run it, and find its choice in the map."""

import math
from collections.abc import Sequence

from covey.agent.knowledge import Knowledge
from covey.agent.programs.sweep import Sweep
from covey.agent.senses import range_of
from covey.agent.wayfinder import Wayfinder
from covey.core.camera import Frame
from covey.core.geometry import Box, Point2, Pose, Twist
from covey.core.sensors import Rig
from covey.core.text import tidied
from covey.language.programs.images.patches import Choice
from covey.language.programs.images.placing import Edge, place
from covey.language.programs.images.program import ImageProgram
from covey.language.programs.objects import Declined
from covey.navigation.approach import Approach
from covey.navigation.routes import Routes
from covey.navigation.viewpoints import Eyes, Viewpoint

_LONGEST_SWEEP_S = 40.0  # after which it makes do with the views that it has
_CAST_EVERY_S = 0.9
_HEADWAY_M, _NO_HEADWAY_S = 0.3, 30.0  # of the map's edge
_MAX_REASON_CHARS = 300


class Looker:
    """Its times count only while the robot is free to work."""

    def __init__(
        self,
        program: ImageProgram,
        vantage: Pose,
        known: Knowledge,
        way: Wayfinder,
        rig: Rig,
        period_s: float,
    ) -> None:
        self.program = program
        self._vantage, self._known, self._way = vantage, known, way
        self._rig, self._period_s = rig, period_s
        self._sweep = Sweep(rig.eyes, vantage.yaw, way.floor.chassis.max_turn_radps, period_s)
        self._has_views = False
        self._worked_s, self._now_s = 0.0, math.nan
        self.begin()

    def begin(self) -> None:
        """With a new program."""
        self._approach = Approach(Eyes(self._rig))
        self._cast_s = -math.inf
        self._headway = -math.inf, 0.0  # the edge's range, and when it got so far
        self._edge: Edge | None = None
        self.box: Box | None = None
        self.picture: bytes | None = None
        self.no_answer: str | None = None

    @property
    def seen_from(self) -> Point2:
        return self._vantage.xy

    def look(self, frames: Sequence[Frame], pose: Pose, now_s: float) -> Twist | None:
        """How to turn, if it is not to drive. It stands still while the models work."""
        since_s, self._now_s = now_s - self._now_s, now_s
        self._worked_s += since_s if 0 < since_s < 2 * self._period_s + 1 else 0.0
        if self.program.panorama is None:
            return self._gather(frames, pose)
        match self.program.outcome:
            case Declined(reason):
                said = tidied(reason[:_MAX_REASON_CHARS]).rstrip(".") or "nothing fits"
                limit = "" if self._sweep.is_over else " The robot could not turn to see it all."
                self.no_answer = f"It says: {said}.{limit}"
            case Choice() as choice if self._worked_s - self._cast_s >= _CAST_EVERY_S:
                self._cast(choice)
        return None if self._edge else Twist()

    def destination(self, pose: Pose, routes: Routes, now_s: float) -> Viewpoint | None:
        assert self._edge
        frontiers = self._way.frontiers.points
        return self._approach.plan(self._edge.point, pose, routes, frontiers, now_s).viewpoint

    def _gather(self, frames: Sequence[Frame], pose: Pose) -> Twist:
        if not self._has_views and self.program.is_waiting:
            self._worked_s = 0.0
            return Twist()
        way, taken = self._way, self._sweep.take(frames)
        can_turn = way.may_look_around(pose) or way.floor.can_turn_at(pose.xy)
        twist = Twist() if self._sweep.is_over else self._sweep.twist(pose)
        must_do = (twist.turn_radps and not can_turn) or self._worked_s > _LONGEST_SWEEP_S
        for frame in frames if must_do and not self._has_views else taken:
            self.program.see(frame)
            self._has_views = True
        if self._has_views and (self._sweep.is_over or must_do):
            self.program.stitch(self._vantage.yaw)
        return Twist() if must_do else twist

    def _cast(self, choice: Choice) -> None:
        panorama, self._cast_s = self.program.panorama, self._worked_s
        assert panorama
        voxels, ground_m = self._known.voxels, self._way.ground_m
        placed = place(panorama, choice, voxels, ground_m, range_of(self._rig))
        self._edge = placed if isinstance(placed, Edge) else None
        if isinstance(placed, Box):
            self.box, self.picture = placed, panorama.picture(choice.rect)
        elif placed.range_m > self._headway[0] + _HEADWAY_M:
            self._headway = placed.range_m, self._worked_s
        elif self._worked_s - self._headway[1] > _NO_HEADWAY_S:
            self.no_answer = "What it chose is beyond the map, and the robot found no way on."
