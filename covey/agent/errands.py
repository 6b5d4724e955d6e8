"""Going where an operator or a mission has sent the robot, and staying there."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from covey.agent.duty import AS_SENT, AT_HOME, HOME_FIRST, SENT_HOME, TRIAL_ENDED
from covey.agent.knowledge import Knowledge
from covey.agent.plan_runner import PlanRunner
from covey.agent.radio import Heard
from covey.agent.starts import earliest_start
from covey.agent.wayfinder import Wayfinder
from covey.coordination.intents import Progress, Stage
from covey.coordination.notes import Arrival, Home, Send
from covey.core.geometry import Point2, Pose
from covey.navigation.approach import Approach
from covey.navigation.priority import Priority
from covey.navigation.routes import Routes
from covey.navigation.traffic import NOTICE_M
from covey.navigation.viewpoints import Eyes, Viewpoint

# Teammates that came home first may fill the way, and a mission is not to wait for ever.
_NEARLY_HOME_M, _NEARLY_HOME_S = 2.0, 30.0
_LONGEST_STEP_S = 3.0  # a longer one was a pause


class _Aim(NamedTuple):
    point: Point2
    is_makeshift: bool = False  # it will do until the place that was meant can be told


class Errands:
    """An arrival is final, so a robot that is then moved by hand does not drive back."""

    def __init__(
        self,
        name: str,
        ids: Iterator[str],
        known: Knowledge,
        way: Wayfinder,
        eyes: Eyes,
        plans: PlanRunner,
    ) -> None:
        self._name = name
        self._ids = ids
        self._known = known
        self._way = way
        self._eyes = eyes
        self.plans = plans
        self._planned_s = 0.0
        self._begun: str | None = None  # the id of the order that the next three are about
        self._approach = Approach(eyes)
        self._stage = Stage.UNDER_WAY
        self._near_s = 0.0  # how long, in all, it has been near that order's aim
        self._is_in_the_way = False
        self._left: Home | None = None  # a mission's home, which it has left to let others by

    @property
    def order(self) -> Send | Home | None:
        """An operator's outranks a mission's."""
        return self._known.board.orders.errand(self._name) or self.plans.homing or self._left

    @property
    def rest(self) -> str | None:
        """Why it has nothing to do until its next order."""
        if not (order := self.order):
            return TRIAL_ENDED if self._known.mission.end else None
        if self._stage_of(order) is not Stage.ARRIVED or order == self._left:
            return None
        if order == self.plans.homing:
            return HOME_FIRST
        return AT_HOME if isinstance(order, Home) else AS_SENT

    @property
    def returning(self) -> str | None:
        return SENT_HOME if isinstance(self.order, Home) else None

    def progress(self, is_held: bool) -> Progress | None:
        if not (order := self.order):
            return None
        aim, stage, pose = self._aim_of(order), self._stage_of(order), self._way.pose
        if stage is not Stage.ARRIVED:
            stage = self._obstacle_to(order, aim) or (Stage.HELD if is_held else stage)
        left_m = round(math.dist(pose.xy, aim.point), 1) if pose and aim else None
        return Progress(errand_id=order.id, stage=stage, left_m=left_m)

    def make_way(self, heard: Heard, pose: Pose) -> None:
        """One that is home first may be in a mission's way. It yields, and then goes back."""
        home, self._is_in_the_way = self.plans.homing, False
        is_called_off = self._known.mission.end or not any(
            r.homing for r in self._known.board.plans
        )
        if is_called_off or self._known.board.goals or self.order not in (home, self._left):
            self._left = None
        elif home and self.plans.awaits_homecoming and self._stage_of(home) is Stage.ARRIVED:
            passing = (intent for intent, _ in heard.values() if intent.priority > Priority.IDLE)
            if any(math.dist(each.at, pose.xy) < NOTICE_M for each in passing):
                self._left, self._is_in_the_way = home, True

    def destination(self, pose: Pose, routes: Routes, now_s: float) -> Viewpoint | None:
        order = self.order
        step_s, self._planned_s = abs(now_s - self._planned_s), now_s
        if self._is_in_the_way:
            self._near_s = 0.0
            return None
        if not (order and (aim := self._aim_of(order))) or self._obstacle_to(order, aim):
            return None
        if self._begun != order.id:
            self._begun, self._approach = order.id, Approach(self._eyes)
            self._near_s = 0.0
        elif not aim.is_makeshift and math.dist(pose.xy, aim.point) <= _NEARLY_HOME_M:
            self._near_s += min(step_s, _LONGEST_STEP_S)
        plan = self._approach.plan(aim.point, pose, routes, self._way.frontiers.points, now_s)
        if order in (self.plans.homing, self._left) and self._near_s > _NEARLY_HOME_S:
            self._arrive(order)
        elif not plan.is_over:
            self._stage = Stage.UNDER_WAY
        elif aim.is_makeshift:
            self._stage = Stage.NOT_ALIGNED
        elif plan.is_near_enough:
            self._arrive(order)
        else:
            self._stage = Stage.NO_WAY
        return plan.viewpoint

    def count_as_home(self, has_returned: bool) -> None:
        """For a mission, if it is there for another reason: an operator's word, or its battery."""
        order = self.plans.homing
        is_due = order and self._stage_of(order) is not Stage.ARRIVED
        if order and is_due and (has_returned or self.rest == AT_HOME):
            self._arrive(order)

    def _arrive(self, order: Send | Home) -> None:
        self._left = None
        if self._stage_of(order) is not Stage.ARRIVED:
            arrival = Arrival(id=next(self._ids), errand_id=order.id, robot=self._name)
            self._known.board.post(arrival)

    def _stage_of(self, order: Send | Home) -> Stage:
        if self._known.board.orders.has_done(order.id, self._name):
            return Stage.ARRIVED
        return self._stage if self._begun == order.id else Stage.UNDER_WAY

    def _aim_of(self, order: Send | Home) -> _Aim | None:
        if isinstance(order, Send):
            ours_from_theirs = self._known.placements.get(order.frame)
            return _Aim(ours_from_theirs.place(order.to)) if ours_from_theirs else None
        start = earliest_start(self._name, self._known)
        return _Aim(start.pose[:2], is_makeshift=start.restarts > 0) if start else None

    def _obstacle_to(self, order: Send | Home, aim: _Aim | None) -> Stage | None:
        if aim is None:
            has_yet_to_start = isinstance(order, Home)
            return Stage.HELD if has_yet_to_start else Stage.NOT_ALIGNED
        return None if self._way.is_allowed(aim.point) else Stage.FORBIDDEN
