"""The robot's mind. It does no I/O: the time, what was sensed and what was heard are handed in."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from covey.agent.aligner import Aligner, Comparison, Match
from covey.agent.bystanders import Bystanders
from covey.agent.config import Hardware, RobotConfig
from covey.agent.decision import Decision, Status
from covey.agent.duty import ZONES_NOT_PLACED, Duty
from covey.agent.feedback import Feedback
from covey.agent.knowledge import Knowledge, run_name
from covey.agent.own_frame import OwnFrame, own_frame, private_frame
from covey.agent.radio import Heard, Radio
from covey.agent.reporter import Reporter
from covey.agent.senses import Senses, range_of
from covey.agent.stillness import Stillness
from covey.agent.wayfinder import Wayfinder
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica
from covey.coordination.notes import Intent, Start, Stop
from covey.coordination.search import Search, State
from covey.coordination.strategies import strategy_named
from covey.coordination.tasks import Situation, bid_for
from covey.core.camera import Frame
from covey.core.geometry import Pose, Twist
from covey.core.goals import Goal
from covey.core.sensors import Observation, Rig
from covey.navigation.pilot import Motion
from covey.perception.jobs import Job, Result

_log = logging.getLogger(__name__)

_LISTEN_FIRST_S = 1.0  # or teammates would be mapped as furniture before they had been heard from
_PATH_STRIDE_CELLS = 4
_PATH_POINTS = 32


class Mind:
    """`replica` may hold records from before a restart. `period_s` is the time between steps."""

    def __init__(
        self,
        config: RobotConfig,
        goals: Sequence[Goal],
        replica: Replica,
        rig: Rig,
        period_s: float,
    ) -> None:
        self._config = config
        self._rig = rig
        self._period_s = period_s
        self._run = run_name(config.name, replica.incarnation)
        self._ids = (f"{self._run}.{number}" for number in itertools.count())
        self._woke_s: float | None = None
        self._now_s = 0.0
        self._duty = Duty(config.name, self._ids, config.safety, isinstance(config.body, Hardware))
        self._stillness = Stillness()
        self._examining = False
        self._commanded = Twist()
        self._begin(own_frame(config, replica), replica)
        for goal in goals:
            self.knowledge.board.post_goal(goal)
        self._duty.wake(self.knowledge.board)

    def _begin(self, frame: OwnFrame, replica: Replica) -> None:
        """Make all the parts that depend on the frame."""
        config, rig, period_s = self._config, self._rig, self._period_s
        name, chassis = config.name, config.chassis
        self._must_confirm = frame.must_confirm
        self.knowledge = known = Knowledge(
            self._run, config.team, frame.name, range_of(rig), config.search
        )
        known.learn(replica.records())
        self.radio = Radio(replica, known, hears_bids=config.search.intents)
        self._senses = senses = Senses(chassis, rig, period_s, known.voxels, frame.start_pose)
        self._aligner = Aligner(known)
        self._bystanders = Bystanders(known.perceiver, known.voxels)
        self._way = Wayfinder(config, known, self._ids, period_s)
        self.floor = self._way.floor
        self.search = Search(
            name,
            self._ids,
            strategy_named(config.strategy),
            known.board,
            known.perceiver,
            senses.eyes,
            senses.framing,
            senses.glances if config.search.glances else None,
            np.random.default_rng(replica.incarnation),
        )
        self._reporter = Reporter(config, rig, self.radio, known, self.search)

    def step(
        self,
        observation: Observation,
        messages: Iterable[bytes],
        results: Iterable[Result],
        matches: Iterable[Match] = (),
        feedback: Feedback | None = None,
    ) -> Decision:
        """Without `feedback`, the body is taken to have done as it was told."""
        self._reporter.sense(observation)
        odometry, now_s, battery = observation.pose, observation.time_s, observation.battery
        observation = self._senses.follow(observation, self._commanded_step(feedback))
        pose = observation.pose

        is_held = feedback is not None and self._stillness.is_held(odometry, feedback)
        self._listen(messages, now_s, battery, feedback, is_held)
        if self._must_confirm:
            return self._confirm_place(observation, odometry, feedback)
        self._announce_start(observation)
        heard, jobs = self._take_in(results, matches, now_s)
        self._senses.erase_ghosts(pose, heard, now_s)

        motion: Motion | None = Motion()
        if self._has_listened(now_s) and not self._can_doze(now_s, pose, heard):
            observation = self._senses.locate(observation, heard)
            pose = observation.pose
            jobs += self._look(self._senses.map(observation), pose)
            motion = self._reflex(pose, now_s)
        self._way.arrive(pose, odometry, self._commanded, feedback, now_s)
        self._way.ground_m = self._senses.ground_m
        if motion is None or self.knowledge.perceiver.recalling:
            jobs += self.knowledge.perceiver.checks()
        if motion is None:
            motion = self._drive(now_s, pose, heard)
        motion = self._way.sparing(self._senses.people, pose, motion)
        return self._decide(motion, jobs, self._aligner.comparisons(now_s))

    def wait(
        self,
        now_s: float,
        messages: Iterable[bytes],
        results: Iterable[Result],
        matches: Iterable[Match],
        feedback: Feedback,
    ) -> Decision:
        """A step with nothing sensed. The robot stands still, and stays in touch."""
        self._listen(messages, now_s, None, feedback)
        _, jobs = self._take_in(results, matches, now_s)
        return self._decide(Motion(), jobs, [])

    def take(self, stop: Stop) -> None:
        """A stop that did not come by radio. The next step, or `heed`, obeys it."""
        self.knowledge.board.post(stop)
        self.radio.write_changes(Stream.BOARD)

    def heed(self, messages: Iterable[bytes], decision: Decision) -> Decision:
        """The last decision, unless the messages that have come since hold a stop."""
        self.radio.listen(messages, self._now_s)
        self._duty.heed(self.knowledge.board)
        if not self._duty.stopped:
            return decision
        self._stand_down()
        return replace(decision, twist=Twist(), waypoint=None, status=self._status(Motion()))

    def settle(self, messages: Iterable[bytes], now_s: float) -> list[Packet]:
        """A step that only exchanges records, for a robot that has stopped work."""
        self.radio.listen(messages, now_s)
        self.radio.write_changes(*Stream)
        return self.radio.replica.poll(now_s)

    def _commanded_step(self, feedback: Feedback | None) -> Twist | None:
        """What the odometry is to be checked against. None if it has been checked already."""
        if feedback is None:
            return self._commanded
        forward_m, _, turn_rad = feedback.sent
        twist = Twist(forward_m / self._period_s, turn_rad / self._period_s)
        return twist if feedback.has_jumped else None

    def _listen(
        self,
        messages: Iterable[bytes],
        now_s: float,
        battery: float | None,
        feedback: Feedback | None,
        is_held: bool = False,
    ) -> None:
        self._now_s = now_s
        self.radio.listen(messages, now_s)
        fault = feedback.fault if feedback else None
        if self._config.safety.zones and not self._way.ours_from_zones:
            fault = fault or ZONES_NOT_PLACED
        hears_team = bool(self.radio.live(now_s))
        self._duty.review(self.knowledge.board, now_s, hears_team, battery, fault)
        if self._woke_s is not None:
            self._duty.stay_put(self.knowledge.board, now_s, self._way.is_home, is_held)
        if self._duty.paused or self._duty.returning:
            self._stand_down()

    def _stand_down(self) -> None:
        """Leave the work to the others."""
        self.search.task = None
        if self.search.state not in (State.STARTING, State.FINISHED):
            self.search.state = State.WAITING

    def _take_in(
        self, results: Iterable[Result], matches: Iterable[Match], now_s: float
    ) -> tuple[Heard, list[Job]]:
        self._aligner.accept(matches)
        heard = self.radio.teammates(now_s)
        bids = {name: each.bid for name, (each, _) in (self.radio.live(now_s) | heard).items()}
        self.search.hear(bids, heard.keys(), now_s)
        self._reporter.accept(results := list(results))
        self.knowledge.perceiver.accept(*results)
        goals = self.knowledge.board.goals
        return heard, self.knowledge.perceiver.want(goals) if self._rig.eyes else []

    def _reflex(self, pose: Pose, now_s: float) -> Motion | None:
        """What it does without thinking, if anything."""
        if self._paused:
            return Motion()
        if turn := self._look_around(pose):
            return turn
        # A turn on the spot is seen through before its views are weighed, all at once.
        must_think = self.search.must_choose or self._senses.people
        return None if must_think else self._way.pilot.turn_on(pose, now_s)

    def _look_around(self, pose: Pose) -> Motion | None:
        turn = self._senses.look_around.turn(pose)
        return turn if turn and self._way.may_look_around(pose) else None

    def _decide(self, motion: Motion, jobs: list[Job], comparisons: list[Comparison]) -> Decision:
        pose, self._commanded = self._way.pose, motion.twist
        intent, status = self._intent(pose, motion) if pose else None, self._status(motion)
        self._reporter.tell(self._now_s, intent, status, jobs)
        if intent is None:  # it has yet to sense anything
            return Decision(Twist(), self.settle((), self._now_s), jobs, [], status)
        return Decision(
            motion.twist,
            self.radio.speak(intent, self._now_s),
            jobs,
            comparisons,
            status,
            self._way.waypoint(motion),
            self._way.zones_from_odometry,
            self._duty.resumes,
        )

    @property
    def _paused(self) -> str | None:
        return self._duty.paused or (self._duty.returning if self._way.is_home else None)

    def _confirm_place(
        self, observation: Observation, odometry: Pose, feedback: Feedback | None
    ) -> Decision:
        """Turn, and map nothing, until the map shows whether the pose is still in its frame."""
        now_s, pose = observation.time_s, observation.pose
        turn: Motion | None = Motion()
        if self._has_listened(now_s):
            pose = self._senses.locate(observation, self.radio.teammates(now_s)).pose
            turn = Motion() if self._paused else self._look_around(pose)
        self._way.arrive(pose, odometry, self._commanded, feedback, now_s)
        decision = self._decide(turn or Motion(), [], [])
        if self._senses.tracker.is_confirmed:
            self._must_confirm = False
        elif self._senses.tracker.is_confirmed is False or turn is None:
            _log.warning(
                "The saved map does not confirm the robot's pose in the frame %r, so its odometry "
                "may have been reset. It will map in a frame of its own, and align that.",
                self.knowledge.frame,
            )
            self._begin(private_frame(self.radio.replica), self.radio.replica)
        return decision

    def _has_listened(self, now_s: float) -> bool:
        self._woke_s = now_s if self._woke_s is None else self._woke_s
        return abs(now_s - self._woke_s) >= _LISTEN_FIRST_S  # a body's clock may step back

    def _announce_start(self, observation: Observation) -> None:
        if self._way.home is None:
            self._way.home = observation.pose.xy
            start = Start(
                id=next(self._ids),
                pose=observation.pose,
                time_s=observation.time_s,
                camera_height_m=self._senses.blind_spot[0],
                slope=self._senses.blind_spot[1],
                robot=self._config.name,
                build=self._senses.build,
            )
            self.knowledge.board.post(start)

    def _can_doze(self, now_s: float, pose: Pose, heard: Heard) -> bool:
        """A robot with nothing to do, and in nobody's way, looks and thinks only now and then."""
        return (
            self.search.is_resting(now_s)
            and not (self._duty.paused or self._duty.returning)
            and self._way.is_undisturbed(pose, heard)
            and not self.knowledge.perceiver.busy
            and not self._senses.people
        )

    def _look(self, frames: Sequence[Frame], pose: Pose) -> list[Job]:
        task = self.search.task
        focus = task.candidate.box if task and task.candidate else None
        was_examining, can_see = self._examining, self._examining or any(not f.eye for f in frames)
        self._examining = can_see and bool(task and task.is_examining(pose))
        see, has_arrived = self.knowledge.perceiver.see, self._examining and not was_examining
        return [
            job
            for frame in frames
            for job in see(frame, focus, has_arrived and not frame.eye, self.floor.ground_under)
        ]

    def _drive(self, now_s: float, pose: Pose, heard: Heard) -> Motion:
        way = self._way
        bystanders = self._bystanders.places(self._senses.ground_m, now_s)
        self._senses.note_bystanders(bystanders, now_s)
        people = self._senses.people + bystanders
        routes = way.routes(pose, heard, people, self._senses.whereabouts(now_s), now_s)
        if self._duty.returning:
            destination = way.way_home(routes)
            self.search.state = self.search.state if destination else State.STUCK
        else:
            intents = {name: intent for name, (intent, _) in heard.items()}
            frontiers, bids = way.frontiers.points, self.radio.bids(now_s)
            situation = Situation(
                now_s, pose, way.driven_m, routes, frontiers, intents, bids, self._examining
            )
            destination = self.search.step(situation)
        return way.drive(pose, destination, routes, heard, now_s)

    def _intent(self, pose: Pose, motion: Motion) -> Intent:
        chassis = self._config.chassis
        path = np.vstack([motion.path[:-1:_PATH_STRIDE_CELLS], motion.path[-1:]])[:_PATH_POINTS]
        return Intent(
            frame=self.knowledge.frame,
            at=pose.xy,
            heading_for=pose.after(motion.twist, self._period_s).xy,
            radius_m=chassis.radius_m,
            height_m=chassis.height_m,
            speed_mps=chassis.max_speed_mps,
            ground_m=round(self._senses.ground_m, 2),
            driven_m=round(self._way.driven_m, 2),
            priority=motion.priority,
            path=path.round(2).tolist(),
            bid=bid_for(self.search.task) if self.search.task else None,
            paused=self._paused,
            heeds=self.knowledge.board.latest_orders,
            yaw=round(pose.yaw, 3),
            time_s=self._now_s,
            state=State.GIVING_WAY if motion.giving_way else self.search.state,
            returning=self._duty.returning,
            recalling=self.knowledge.perceiver.recalling[:16],
            mission=self.knowledge.mission.name,
        )

    def _status(self, motion: Motion) -> Status:
        task = self.search.task
        return Status(
            State.GIVING_WAY if motion.giving_way else self.search.state,
            self.search.goal_statuses(),
            task.goal.id if task and task.goal else None,
            self._paused,
            self._duty.returning,
        )
