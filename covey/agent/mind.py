"""The robot's mind. It does no I/O: the time, what was sensed and what was heard are handed in."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from covey.agent.config import RobotConfig
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica
from covey.coordination.notes import BlindSpot, Intent
from covey.coordination.search import GoalStatus, Search, State
from covey.coordination.strategies import strategy_named
from covey.coordination.tasks import Situation
from covey.core.camera import Frame
from covey.core.geometry import Pose, Twist, wrap_angle
from covey.core.goals import Goal
from covey.core.robot import Observation
from covey.mapping.floor import FloorGrid
from covey.mapping.frontiers import Frontiers
from covey.mapping.masking import Sweep, without
from covey.navigation.pilot import Motion, Pilot
from covey.navigation.traffic import Teammate
from covey.navigation.viewpoints import Eyes
from covey.perception.jobs import Job, Result

_LISTEN_FIRST_S = 1.0  # or teammates would be mapped as furniture before they had been heard from
_PATH_STRIDE_CELLS = 4
_PATH_POINTS = 32

Heard = dict[str, tuple[Intent, float]]


@dataclass(frozen=True)
class Status:
    state: State
    goals: dict[str, GoalStatus]
    goal_in_hand: str | None


@dataclass(frozen=True)
class Decision:
    twist: Twist
    packets: list[Packet]
    jobs: list[Job]  # their results come back in a later step
    status: Status


class Mind:
    """`incarnation` is drawn at random at each start, and `period_s` is the time between steps."""

    def __init__(
        self, config: RobotConfig, goals: Sequence[Goal], incarnation: int, period_s: float
    ) -> None:
        name = config.name
        self._config = config
        self._period_s = period_s
        self.knowledge = known = Knowledge(
            name, config.team.mission, config.frame, config.camera.range_m
        )
        self.radio = Radio(Replica(name, incarnation), known, config.frame)
        self.floor = FloorGrid(config.chassis)
        self._frontiers = Frontiers()
        self._pilot = Pilot(name, config.chassis, period_s)
        self._ids = ids = (f"{name}.{incarnation:x}.{number}" for number in itertools.count())
        strategy = strategy_named(config.strategy)
        self.search = Search(name, ids, strategy, known.board, known.perceiver, known.voxels)
        self._start: _Start | None = None
        for goal in goals:
            known.board.post_goal(goal)

    def step(
        self, observation: Observation, messages: Iterable[bytes], results: Iterable[Result]
    ) -> Decision:
        now_s, pose = observation.time_s, observation.pose
        start = self._start = self._start or self._begin(observation)
        perceiver = self.knowledge.perceiver

        self.radio.listen(messages, now_s)
        heard = self.radio.teammates(now_s)
        jobs = [job for result in results for job in perceiver.accept(result)]
        jobs += perceiver.want(self.knowledge.board.goals)

        motion = Motion()
        if now_s - start.time_s >= _LISTEN_FIRST_S:
            frame = without(observation.frame, [_sweep(*teammate) for teammate in heard.values()])
            self._map(frame, pose)
            jobs += self._look(frame)
            if start.has_looked_around(pose):
                motion = self._search(now_s, pose, start.eyes, heard)
            else:
                motion = Motion(Twist(0.0, start.turn_radps))

        packets = self.radio.speak(self._intent(pose, motion), now_s)
        return Decision(motion.twist, packets, jobs, self._status(motion))

    def settle(self, messages: Iterable[bytes], now_s: float) -> list[Packet]:
        """A step that only exchanges records, for a robot that has stopped work."""
        self.radio.listen(messages, now_s)
        self.radio.write_changes(*Stream)
        return self.radio.replica.poll(now_s)

    def _begin(self, observation: Observation) -> "_Start":
        camera, lens, pose = self._config.camera, observation.frame.intrinsics, observation.pose
        eyes = Eyes(camera, lens)
        self.knowledge.board.post(
            BlindSpot(
                id=next(self._ids),
                at=pose.xy,
                camera_height_m=camera.height_m,
                slope=eyes.lower_edge_slope,
            )
        )
        fov_rad = lens.horizontal_fov_rad
        turn_radps = min(self._config.chassis.max_turn_radps, fov_rad / 2 / self._period_s)
        return _Start(observation.time_s, eyes, turn_radps, pose.yaw, math.tau - 0.7 * fov_rad)

    def _map(self, frame: Frame, pose: Pose) -> None:
        voxels, chassis = self.knowledge.voxels, self._config.chassis
        voxels.integrate(frame)
        voxels.vacate(pose.xy, chassis.radius_m, chassis.height_m)
        for spot in self.knowledge.board.blind_spots:
            self.floor.trust_blind_spot(spot.at, spot.camera_height_m, spot.slope)
        self._frontiers.update(self.floor, self.floor.update(voxels, pose.xy))

    def _look(self, frame: Frame) -> list[Job]:
        task = self.search.task
        focus = task.candidate.box if task and task.candidate else None
        return self.knowledge.perceiver.see(frame, focus)

    def _search(self, now_s: float, pose: Pose, eyes: Eyes, heard: Heard) -> Motion:
        intents = {name: intent for name, (intent, _) in heard.items()}
        teammates = [_teammate(name, intent) for name, intent in intents.items()]
        routes = self._pilot.routes(self.floor, pose, teammates, now_s)
        situation = Situation(now_s, pose, eyes, routes, self._frontiers.points, intents)
        destination = self.search.step(situation)
        return self._pilot.drive(pose, destination, routes, teammates, now_s)

    def _intent(self, pose: Pose, motion: Motion) -> Intent:
        chassis = self._config.chassis
        path = np.vstack([motion.path[:-1:_PATH_STRIDE_CELLS], motion.path[-1:]])[:_PATH_POINTS]
        return Intent(
            frame=self._config.frame,
            at=pose.xy,
            heading_for=pose.after(motion.twist, self._period_s).xy,
            radius_m=chassis.radius_m,
            height_m=chassis.height_m,
            speed_mps=chassis.max_speed_mps,
            priority=motion.priority,
            path=path.round(2).tolist(),
            bid=self.search.task.bid if self.search.task else None,
        )

    def _status(self, motion: Motion) -> Status:
        task = self.search.task
        return Status(
            State.GIVING_WAY if motion.giving_way else self.search.state,
            self.search.goal_statuses(),
            task.goal.id if task and task.goal else None,
        )


@dataclass
class _Start:
    """A robot begins by turning on the spot, since it may drive only on floor that it has seen."""

    time_s: float
    eyes: Eyes
    turn_radps: float
    yaw: float
    left_to_turn_rad: float

    def has_looked_around(self, pose: Pose) -> bool:
        if self.left_to_turn_rad > 0:
            self.left_to_turn_rad -= wrap_angle(pose.yaw - self.yaw)
            self.yaw = pose.yaw
        return self.left_to_turn_rad <= 0


def _sweep(intent: Intent, age_s: float) -> Sweep:
    """Everywhere that a teammate may be by now."""
    strayed_m = intent.speed_mps * age_s
    return Sweep(intent.at, intent.heading_for, intent.radius_m + strayed_m, intent.height_m)


def _teammate(name: str, intent: Intent) -> Teammate:
    path = np.array(intent.path).reshape(-1, 2)
    return Teammate(name, intent.at, intent.heading_for, intent.radius_m, intent.priority, path)
