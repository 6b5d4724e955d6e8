"""What a step comes to: the robot's command to its body, and its word to the team."""

from dataclasses import dataclass, field

import numpy as np

from covey.agent.aligner import Comparison
from covey.agent.config import RobotConfig
from covey.agent.decision import Decision, Status
from covey.agent.duty import Duty
from covey.agent.errands import Errands
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.agent.reporter import Reporter
from covey.agent.wayfinder import Wayfinder
from covey.comms.records import Stream
from covey.coordination.intents import Intent, Stage
from covey.coordination.notes import STOPPED, Order
from covey.coordination.search import Search, State
from covey.coordination.tasks import bid_for
from covey.core.geometry import Pose, Twist
from covey.navigation.pilot import Motion
from covey.perception.jobs import Job

_PATH_STRIDE_CELLS = 4
_PATH_POINTS = 32
_MOST_IDS = 16  # in a list in an intent


@dataclass(eq=False)
class Voice:
    _config: RobotConfig
    _period_s: float
    _radio: Radio
    _known: Knowledge
    _duty: Duty
    _errands: Errands
    _way: Wayfinder
    _search: Search
    _reporter: Reporter
    commanded: Twist = field(default_factory=Twist, init=False)  # by the last decision
    was_paused: bool = field(default=False, init=False)  # likewise

    @property
    def paused(self) -> str | None:
        """Why it stands still. One that rests does not set off for a low battery, or the like."""
        has_returned = self._duty.returning if self._way.is_home else None
        return self._duty.paused or self._errands.rest or has_returned

    def decide(
        self, motion: Motion, jobs: list[Job], comparisons: list[Comparison], now_s: float
    ) -> Decision:
        way, status = self._way, self.status(motion)
        self.commanded, self.was_paused = motion.twist, bool(status.paused)
        intent = self._intent(way.pose, motion, status, now_s) if way.pose else None
        self._reporter.tell(now_s, intent, status, jobs)
        if intent is None:  # it has yet to sense anything
            self._radio.write_changes(*Stream)
            return Decision(Twist(), self._radio.replica.poll(now_s), status, jobs)
        return Decision(
            motion.twist,
            self._radio.speak(intent, now_s),
            status,
            jobs,
            comparisons,
            waypoint=way.waypoint(motion),
            zones_from_odometry=way.zones_from_odometry,
            resumes=self._duty.resumes,
        )

    def status(self, motion: Motion) -> Status:
        task, state = self._search.task, self._search.state
        errand = self._errands.progress(is_held=bool(self._duty.paused or self._duty.returning))
        if errand and errand.stage not in (Stage.HELD, Stage.ARRIVED):
            state = State.WAITING if errand.stage is Stage.UNDER_WAY else State.STUCK
        return Status(
            State.GIVING_WAY if motion.giving_way else state,
            self._search.goal_statuses(),
            task.goal.id if task and task.goal else None,
            self.paused,
            self._duty.returning or self._errands.returning,
            errand,
            self._errands.plans.statuses(),
        )

    def _intent(self, pose: Pose, motion: Motion, status: Status, now_s: float) -> Intent:
        chassis, known, task = self._config.chassis, self._known, self._search.task
        path = np.vstack([motion.path[:-1:_PATH_STRIDE_CELLS], motion.path[-1:]])[:_PATH_POINTS]
        return Intent(
            frame=known.frame,
            at=pose.xy,
            heading_for=pose.after(motion.twist, self._period_s).xy,
            radius_m=chassis.radius_m,
            height_m=chassis.height_m,
            speed_mps=chassis.max_speed_mps,
            ground_m=round(self._way.ground_m, 2),
            driven_m=round(self._way.driven_m, 2),
            priority=motion.priority,
            path=path.round(2).tolist(),
            bid=bid_for(task) if task else None,
            paused=status.paused,
            heeds=heeded(self._config.name, known, self._errands.order),
            recalling=known.perceiver.recalling[:_MOST_IDS],
            yaw=round(pose.yaw, 3),
            time_s=now_s,
            state=status.state,
            returning=status.returning,
            mission=known.mission.name,
            errand=status.errand,
        )


def heeded(robot: str, known: Knowledge, errand: Order | None) -> tuple[str, ...]:
    """The operators' orders that came last, and those in force, however long ago they came."""
    board, mission = known.board, known.mission
    stops = (stop for stop in board.orders.holding(robot) if stop.cause == STOPPED)
    in_force = (each.id for each in (mission.trial, mission.end, errand) if each)
    ids = *board.latest_orders, *in_force, *(stop.id for stop in stops)
    return tuple(dict.fromkeys(ids))[:_MOST_IDS]
