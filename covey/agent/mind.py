"""The robot's mind. It does no I/O: the time, what was sensed and what was heard are handed in."""

import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from covey.agent.aligner import Aligner, Comparison
from covey.agent.bystanders import Bystanders
from covey.agent.config import Hardware, RobotConfig
from covey.agent.decision import NOTHING_DONE, Decision, Done
from covey.agent.duty import ZONES_NOT_PLACED, Duty
from covey.agent.errands import Errands
from covey.agent.feedback import Feedback
from covey.agent.gaze import Gaze
from covey.agent.knowledge import Knowledge, run_name
from covey.agent.own_frame import OwnFrame, own_frame, unconfirmed
from covey.agent.plan_runner import PlanRunner
from covey.agent.programs import ProgramRunner
from covey.agent.radio import Heard, Radio
from covey.agent.reporter import Reporter
from covey.agent.senses import Senses, range_of
from covey.agent.starts import post_start
from covey.agent.stillness import Stillness
from covey.agent.thinker import Thinker
from covey.agent.trials import missions_in, post_goals
from covey.agent.vantages import share_vantages
from covey.agent.vlm_parts import last_check_for, navigator_for
from covey.agent.voice import Voice
from covey.agent.wayfinder import Wayfinder
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.briefing import Briefed, Briefing, needs_vlm
from covey.coordination.counsel import Counsel
from covey.coordination.notes import PlanNote
from covey.coordination.search import Search, State
from covey.coordination.strategies import strategy_named
from covey.coordination.strategy import Strategy
from covey.coordination.tasks import Situation
from covey.core.camera import Frame
from covey.core.geometry import Pose, Twist
from covey.core.goals import Goal
from covey.core.sensors import Observation, Rig
from covey.navigation.pilot import Motion
from covey.perception.jobs import Job

_log = logging.getLogger(__name__)

_LISTEN_FIRST_S = 1.0  # or teammates would be mapped as furniture before they had been heard from


class Mind(Thinker):
    """`replica` may hold records from before a restart. `period_s` is the time between steps."""

    def __init__(
        self,
        config: RobotConfig,
        goals: Sequence[Goal | PlanNote],
        replica: Replica,
        rig: Rig,
        period_s: float,
        strategy_for: Callable[[str], Strategy] = strategy_named,
    ) -> None:
        self._config = config
        self._rig = rig
        self._period_s = period_s
        self._strategy_for = strategy_for
        self.counsel = Counsel(config.vlm)
        run = run_name(config.name, replica.incarnation)
        self._ids = (f"{run}.{number}" for number in itertools.count())
        self._woke_s: float | None = None
        self._now_s = 0.0
        self._duty = Duty(config.name, self._ids, config.safety, isinstance(config.body, Hardware))
        self._stillness = Stillness()
        frame = own_frame(config, replica, missions_in(replica.records(), config.team).current)
        self.knowledge = known = Knowledge(
            run, config.team, frame.name, range_of(rig), config.search
        )
        known.learn(replica.records())
        self.radio = Radio(replica, known, hears_bids=config.search.intents)
        self._take_frame(frame)
        post_goals(goals, known.board, known.mission, config.team)
        self._duty.wake(known.board)

    def _take_frame(self, frame: OwnFrame) -> None:
        config, known, period_s = self._config, self.knowledge, self._period_s
        if frame.name != known.frame:
            self.radio.write_changes(*Stream)
            known.move_to(frame.name)
        self._saved_map = known.voxels if frame.must_confirm else None  # until it has confirmed
        self._senses = Senses(config.chassis, self._rig, period_s, known.voxels, frame.start_pose)
        self._begin(Wayfinder(config, known, self._ids, period_s))

    def _begin(self, way: Wayfinder) -> None:
        """Make the parts that serve one mission, in one frame."""
        config, known, senses = self._config, self.knowledge, self._senses
        self._way, self.floor, self._board = way, way.floor, known.board
        self._aligner = Aligner(known)
        self._bystanders = Bystanders(known.perceiver, known.voxels)
        self._gaze = Gaze(known.perceiver, way.floor)
        self._strategy = strategy = self._strategy_for(config.strategy)
        if isinstance(strategy, Briefed):
            seen = known.board, way.floor, known.perceiver
            strategy.brief(Briefing(config.name, self.counsel, *seen, config.search))
        self.search = Search(
            config.name,
            self._ids,
            strategy,
            known.board,
            known.perceiver,
            senses.eyes,
            senses.framing,
            senses.glances if config.search.glances else None,
            np.random.default_rng(self.radio.replica.incarnation),
        )
        self._navigator = navigator_for(strategy, self._ids, known, self.search, self._rig)
        self._last_check = last_check_for(strategy, config.search, self.counsel, known.board)
        self._plans = PlanRunner(config.name, self._ids, known, self.search)
        self._programs = ProgramRunner(config.name, known, way, self._rig, self._period_s)
        self._errands = Errands(config.name, self._ids, known, way, senses.eyes, self._plans)
        self._reporter = Reporter(config, self._rig, self.radio, known, self.search)
        parts = self._duty, self._errands, way, self.search, self._reporter
        self._voice = Voice(config, self._period_s, self.radio, known, *parts)

    def step(
        self,
        observation: Observation,
        messages: Iterable[bytes],
        done: Done = NOTHING_DONE,
        feedback: Feedback | None = None,
    ) -> Decision:
        """Listen, locate, map, look, choose, drive and speak.

        Without `feedback`, the body is taken to have done as it was told.
        """
        odometry, now_s, commanded = observation.pose, observation.time_s, self._voice.commanded
        is_held = feedback is not None and self._stillness.is_held(odometry, feedback)
        self._listen(messages, now_s, observation.battery, feedback, is_held)
        self.counsel.accept(done.answers, now_s)

        observation = self._follow_odometry(observation, commanded, feedback)
        if self._saved_map is not None:
            return self._confirm_place(observation, odometry, feedback)
        self._note_start(observation)
        heard, jobs = self._take_in(done, now_s)
        self._heed_teammates(observation.pose, heard, now_s)

        motion: Motion | None = Motion()
        if self._has_listened(now_s) and not self._can_doze(now_s, observation.pose, heard):
            observation = self._senses.locate(observation, heard)
            frames = self._senses.map(observation)
            jobs += self._look(frames, observation.pose, now_s)
            motion = self._reflex(frames, observation.pose, now_s)

        pose = observation.pose
        self._way.arrive(pose, odometry, commanded, feedback, now_s)
        self._way.ground_m = self._senses.ground_m
        if motion is None or self.knowledge.perceiver.recalling:
            jobs += self.knowledge.perceiver.checks()
        motion = motion or self._drive(now_s, pose, heard)
        motion = self._way.sparing(self._senses.people, pose, motion)
        if self._last_check:
            self._last_check.step(observation)
        return self._decide(motion, jobs, self._aligner.comparisons(now_s), now_s)

    def wait(
        self, now_s: float, messages: Iterable[bytes], done: Done, feedback: Feedback
    ) -> Decision:
        self._listen(messages, now_s, None, feedback)
        self.counsel.accept(done.answers, now_s)
        _, jobs = self._take_in(done, now_s)
        return self._decide(Motion(), jobs, [], now_s)

    def heed(self, messages: Iterable[bytes], decision: Decision) -> Decision:
        self.radio.listen(messages, self._now_s)
        self._duty.heed(self.knowledge.board)
        if not self._duty.stopped:
            return decision
        self._stand_down()
        return replace(decision, twist=Twist(), waypoint=None, status=self._voice.status(Motion()))

    @property
    def mapped_m2(self) -> float:
        return self.floor.open_m2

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
        if self.knowledge.board is not self._board:
            self._join_trial()
        fault = feedback.fault if feedback else None
        if self._config.safety.zones and not self._way.ours_from_zones:
            fault = fault or ZONES_NOT_PLACED
        duty, hears_team = self._duty, bool(self.radio.live(now_s))
        duty.review(self._board, now_s, hears_team, battery, fault, bool(self._errands.rest))
        if self._woke_s is not None:
            duty.stay_put(self._board, now_s, self._way.is_home, is_held)
        if self._is_off_work:
            self._stand_down()

    def _follow_odometry(
        self, observation: Observation, commanded: Twist, feedback: Feedback | None
    ) -> Observation:
        self._reporter.sense(observation)
        expected = feedback.to_check_against(self._period_s) if feedback else commanded
        return self._senses.follow(observation, expected)

    def _note_start(self, observation: Observation) -> None:
        if self._way.home is None:
            self._way.home = observation.pose.xy
            post_start(next(self._ids), observation, self._senses, self.knowledge, self.radio)

    def _take_in(self, done: Done, now_s: float) -> tuple[Heard, list[Job]]:
        self._aligner.accept(done.matches)
        live, heard = self.radio.live(now_s), self.radio.teammates(now_s)
        bids = {name: each.bid for name, (each, _) in (live | heard).items()}
        self.search.hear(bids, heard.keys(), now_s)
        if self._navigator:
            self._navigator.hear(live, now_s)
        self._reporter.accept(done.results)
        self.knowledge.perceiver.accept(*done.results)
        self._programs.step(done.results, done.rans, live.keys(), now_s)
        self._errands.count_as_home(bool(self._duty.returning) and self._way.is_home)
        self._plans.step(live, now_s)
        jobs = self._gaze.want(self._board.wanted, self.search.task) if self._rig.eyes else []
        return heard, jobs

    def _heed_teammates(self, pose: Pose, heard: Heard, now_s: float) -> None:
        if self._has_listened(now_s):
            share_vantages(self._config.name, pose, now_s, self.knowledge)
        self._senses.erase_ghosts(pose, heard, now_s)
        self._errands.make_way(heard, pose)

    def _look(self, frames: Sequence[Frame], pose: Pose, now_s: float) -> list[Job]:
        jobs = self._gaze.look(frames, pose, self.search.task)
        if isinstance(self._strategy, Briefed):
            self._strategy.briefing.see(frames, pose, now_s)
            self._strategy.follow()
        return jobs

    def _decide(
        self, motion: Motion, jobs: list[Job], comparisons: list[Comparison], now_s: float
    ) -> Decision:
        programs, check = self._programs, self._last_check
        is_finished = self.search.state is State.FINISHED
        if is_finished and (programs.has_more_to_do(now_s) or (check and check.is_awaited(now_s))):
            self.search.state = State.WAITING
        decision = self._voice.decide(motion, jobs + programs.take_jobs(), comparisons, now_s)
        runs, questions = programs.take_runs(), self.counsel.take_questions()
        if self.counsel.has_model or needs_vlm(self._strategy):
            decision = replace(decision, status=replace(decision.status, vlm=self.counsel.tally))
        return replace(decision, runs=runs, questions=questions)

    def _reflex(self, frames: Sequence[Frame], pose: Pose, now_s: float) -> Motion | None:
        """What it does without thinking, if anything."""
        if self._voice.paused:
            return Motion()
        if turn := self._look_around(pose):
            return turn
        if not self._is_off_work and self._programs.looker:
            self._stand_down()
            return self._programs.look(frames, pose, now_s)
        # A turn on the spot is seen through before its views are weighed, all at once.
        must_think = self.search.must_choose or self._senses.people
        return None if must_think else self._way.pilot.turn_on(pose, now_s)

    def _drive(self, now_s: float, pose: Pose, heard: Heard) -> Motion:
        way = self._way
        bystanders = self._bystanders.places(self._senses.ground_m, now_s)
        self._senses.note_bystanders(bystanders, now_s)
        people = self._senses.people + bystanders
        whereabouts, will_choose = self._senses.whereabouts(now_s), self.search.is_due(now_s)
        routes = way.routes(pose, heard, people, whereabouts, now_s, will_choose)
        if self._duty.returning:
            destination = way.way_home(routes)
            self.search.state = self.search.state if destination else State.STUCK
        elif self._errands.order:
            destination = self._errands.destination(pose, routes, now_s)
        elif looker := self._programs.looker:
            destination, self.search.state = (
                looker.destination(pose, routes, now_s),
                State.EXPLORING,
            )
        else:
            intents = {name: intent for name, (intent, _) in heard.items()}
            frontiers, bids = way.frontiers.points, self.radio.bids(now_s)
            self.knowledge.perceiver.frontiers = frontiers
            situation = Situation(
                now_s, pose, way.driven_m, routes, frontiers, intents, bids, self._gaze.is_examining
            )
            destination = (self._navigator or self.search).step(situation)
        motion = way.drive(pose, destination, routes, heard, now_s)
        return Motion() if self._errands.rest else motion

    def _look_around(self, pose: Pose) -> Motion | None:
        turn = self._senses.look_around.turn(pose)
        return turn if turn and self._way.may_look_around(pose) else None

    @property
    def _is_off_work(self) -> bool:
        return bool(self._voice.paused or self._duty.returning or self._errands.order)

    def _stand_down(self) -> None:
        """Leave the work to the others."""
        self.search.task = None
        if self.search.state not in (State.STARTING, State.FINISHED):
            self.search.state = State.WAITING

    def _has_listened(self, now_s: float) -> bool:
        self._woke_s = now_s if self._woke_s is None else self._woke_s
        return abs(now_s - self._woke_s) >= _LISTEN_FIRST_S  # a body's clock may step back

    def _can_doze(self, now_s: float, pose: Pose, heard: Heard) -> bool:
        """A robot with nothing to do, and in nobody's way, looks and thinks only now and then."""
        return (
            self.search.is_resting(now_s)
            and not self._is_off_work
            and self._way.is_undisturbed(pose, heard)
            and not self.knowledge.perceiver.busy
            and not self._programs.looker
            and not self._senses.people
        )

    def _confirm_place(
        self, observation: Observation, odometry: Pose, feedback: Feedback | None
    ) -> Decision:
        """Turn, and map nothing, until the map shows whether the pose is still in its frame."""
        known, now_s, pose = self.knowledge, observation.time_s, observation.pose
        turn: Motion | None = Motion()
        if self._has_listened(now_s):
            heard = self.radio.teammates(now_s)
            pose = self._senses.locate(observation, heard, self._saved_map).pose
            turn = Motion() if self._voice.paused else self._look_around(pose)
        self._way.arrive(pose, odometry, self._voice.commanded, feedback, now_s)
        decision = self._voice.decide(turn or Motion(), [], [], now_s)
        if self._senses.tracker.is_confirmed:
            self._saved_map = None
        elif self._senses.tracker.is_confirmed is False or turn is None:
            self._take_frame(unconfirmed(known.frame, self.radio.replica, known.mission))
        return decision

    def _join_trial(self) -> None:
        """The robot keeps its pose, unless it has stood still and is said to have been carried."""
        known, was_paused = self.knowledge, self._voice.was_paused or bool(self._duty.stopped)
        _log.info("%.1f s: the trial %s has begun", self._now_s, known.mission.name)
        self.radio.write_changes(*Stream)
        if known.mission.is_repositioned and was_paused:
            self._take_frame(own_frame(self._config, self.radio.replica, known.mission))
        else:
            self._senses.start_afresh(known.voxels)
            self._begin(self._way.afresh())
        self._duty.begin_trial(known.board, was_paused)
