"""The mind of one robot in an arena. It works out its own command, and nobody else's."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from covey.agent.arena.inputs import ArenaIntent, messages_of, senses_of
from covey.agent.arena.reporter import ArenaReporter
from covey.agent.arena.skill import Skill
from covey.agent.arena.tracking import Tracking
from covey.agent.config import RobotConfig
from covey.agent.decision import Decision, Status
from covey.agent.duty import TRIAL_ENDED, Duty
from covey.agent.knowledge import Knowledge, run_name
from covey.agent.radio import Radio
from covey.agent.starts import restarts_of
from covey.agent.thinker import Thinker
from covey.agent.trials import post_goals
from covey.agent.voice import heeded
from covey.comms.replica import Replica
from covey.coordination.intents import Progress, Stage
from covey.coordination.notes import Send, Start
from covey.coordination.search import State
from covey.core.errors import CoveyError
from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.sensors import Markers, Observation, Rig, Scan

LISTEN_FIRST_S = 1.0  # for stops and events that came before it did
_FRAME = "arena"  # where the config names none. A body reports its pose in the arena's frame.


class ArenaMind(Thinker):
    """`replica` may hold records from before a restart. It asks for no jobs, so gets no results."""

    def __init__(
        self, config: RobotConfig, skill: Skill, replica: Replica, rig: Rig, period_s: float
    ) -> None:
        self._config = config
        self._rig = rig
        self._period_s = period_s
        self._policy = skill.policy
        self._rng = np.random.default_rng(replica.incarnation)
        run = run_name(config.name, replica.incarnation)
        self._ids = (f"{run}.{number}" for number in itertools.count())
        self._duty = Duty(config.name, self._ids, config.safety, is_real=False)
        self._tracking = Tracking(skill)
        self._start: Start | None = None
        self._pose, self._driven_m, self._now_s = IDENTITY, 0.0, 0.0
        frame = config.frame or _FRAME
        self.knowledge = known = Knowledge(run, config.team, frame, config.camera.range_m)
        known.learn(replica.records())
        self.radio = Radio(replica, known)
        self._reporter = ArenaReporter(config, rig, self.radio, known)
        post_goals([self._tracking.note], known.board, known.mission, config.team)
        self._duty.wake(known.board)

    def step(self, observation: Observation, messages: Iterable[bytes], /, *_: object) -> Decision:
        pose, now_s, markers = observation.pose, observation.time_s, observation.markers
        if markers is None or not observation.scans:
            raise CoveyError(
                "The config has an [arena] table, but the body sends no markers, or no scan. "
                "Remove the table, or see the body link in docs/arena.md."
            )
        self._listen(messages, now_s, observation.battery)
        self._arrive(pose)
        self._tracking.step(self.knowledge.board, markers.events, now_s)

        status = self._status()
        may_drive = status.state is State.WORKING and not status.paused
        twist = self._drive(observation.scans[0], markers) if may_drive else Twist()
        intent = self._intent(markers, twist, status)
        self._reporter.tell(observation, intent, status, self._tracking)
        return Decision(twist, self.radio.speak(intent, now_s), status)

    def wait(self, now_s: float, messages: Iterable[bytes], /, *_: object) -> Decision:
        self._listen(messages, now_s, None)
        return Decision(Twist(), self.settle((), now_s), self._status())

    def heed(self, messages: Iterable[bytes], decision: Decision) -> Decision:
        self.radio.listen(messages, self._now_s)
        self._duty.heed(self.knowledge.board)
        if not self._duty.stopped:
            return decision
        return replace(decision, twist=Twist(), status=self._status())

    def _listen(self, messages: Iterable[bytes], now_s: float, battery: float | None) -> None:
        self._now_s = now_s
        self.radio.listen(messages, now_s)
        hears_team = bool(self.radio.live(now_s))
        self._duty.review(self.knowledge.board, now_s, hears_team, battery, None, False)

    def _arrive(self, pose: Pose) -> None:
        """Operators know a robot by its start, which it posts once in each mission."""
        known, name = self.knowledge, self._config.name
        if self._start and self._start.mission == known.mission.name:
            most_m = self._config.chassis.max_speed_mps * self._period_s  # or it was carried
            self._driven_m += min(math.dist(self._pose.xy, pose.xy), most_m)
        else:
            if self._start:
                self._reporter = ArenaReporter(self._config, self._rig, self.radio, known)
            self._start = Start(
                id=next(self._ids),
                pose=pose,
                time_s=self._now_s,
                camera_height_m=0.0,
                slope=0.0,
                robot=name,
                mission=known.mission.name,
                restarts=restarts_of(self.radio.replica, known.mission.name),
            )
            known.board.post(self._start)
        self._pose = pose

    def _drive(self, scan: Scan, markers: Markers) -> Twist:
        policy, heard = self._policy, self.radio.replica.intents(self._now_s)
        senses = senses_of(policy.task, self._pose, scan, markers)
        neighbours = list(messages_of(policy.task, self._pose, self.knowledge.frame, heard))
        awaited = np.array([self._tracking.awaited.get(event, 0.0) for event in policy.events])
        return policy.act(senses, awaited, neighbours, self._rng)

    def _status(self) -> Status:
        known, duty = self.knowledge, self._duty
        run = self._tracking.run_on(known.board)
        # It knows no way back, so where another robot would return, it stands still.
        paused = duty.paused or duty.returning or (TRIAL_ENDED if known.mission.end else None)
        errand = self._errand(is_held=bool(paused))
        if not self._start or abs(self._now_s - self._start.time_s) < LISTEN_FIRST_S:
            state = State.STARTING
        elif errand:
            state = State.STUCK
        elif not run or run.is_cancelled or self._tracking.belief.is_final:
            state = State.FINISHED
        else:
            state = State.WORKING
        plans = {run.id: run.status(hopeless=())} if run else {}
        return Status(state, {}, None, paused, errand=errand, plans=plans)

    def _errand(self, is_held: bool) -> Progress | None:
        """The policy cannot be sent anywhere. The robot leaves its work, and says so."""
        order = self.knowledge.board.orders.errand(self._config.name)
        if not (order and self._start):
            return None
        to = order.to if isinstance(order, Send) else self._start.pose[:2]
        stage = Stage.HELD if is_held else Stage.NO_WAY
        return Progress(errand_id=order.id, stage=stage, left_m=math.dist(self._pose.xy, to))

    def _intent(self, markers: Markers, twist: Twist, status: Status) -> ArenaIntent:
        known, name, chassis = self.knowledge, self._config.name, self._config.chassis
        return ArenaIntent(
            frame=known.frame,
            at=self._pose.xy,
            yaw=self._pose.yaw,
            forward_mps=markers.forward_mps,
            has_flag=markers.has_flag,
            in_sight=markers.in_sight,
            heading_for=self._pose.after(twist, self._period_s).xy,
            radius_m=chassis.radius_m,
            height_m=chassis.height_m,
            speed_mps=chassis.max_speed_mps,
            driven_m=round(self._driven_m, 2),
            paused=status.paused,
            heeds=heeded(name, known, known.board.orders.errand(name)),
            time_s=self._now_s,
            state=status.state,
            mission=known.mission.name,
            errand=status.errand,
        )
