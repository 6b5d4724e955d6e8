"""The rules between the mind and the motors. Readings and leases go in, and commands come out.

The robot moves only while everything is well, so that any failure, of whatever kind, is a stop:

- The mind's command is a lease, which soon lapses unless the mind renews it.
- The pose and every sensor must keep coming.
- The command is cut to the chassis's limits. Speeding up is ramped, and slowing down is not.
- It is slowed, or vetoed, if the robot could not then stop short of a hazard or a zone.

Times are on our own monotonic clock. The robot's stamps are only compared with each other.
"""

import math
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from covey.agent.duty import FROZEN_ODOMETRY
from covey.agent.feedback import Feedback
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Observation, Rig, Scan
from covey.core.zones import Zones
from covey.deploy.driver import Command, Fix
from covey.deploy.hardware.braking import first_contact, stopping_path, trespasses
from covey.deploy.hardware.freshness import Freshness
from covey.deploy.hardware.glimpse import Glimpse
from covey.deploy.hardware.hazards import Hazards
from covey.deploy.hardware.odometry import OdometryWatch

if TYPE_CHECKING:  # the governor's process has no need to load the mind
    from covey.agent.decision import Decision

TICK_S = 0.05
LEASE_S = 0.4
STALE_S = 0.35
COLOUR_STALE_S = 2.0  # without it the robot cannot search, but it is in no danger
LAG_S = 0.5  # between the stamps of a depth reading and of the newest pose
_FAULT_S = 1.0  # of being stale, after which it is more than a hiccup
_ZEROS_S = 1.0  # before a paused robot falls silent
_JUMP_SHOWS_S = 1.0  # in a reading, which lags the pose
_SLOWER = 1.0, 0.5, 0.25
_POSE = "pose"


class Lease(NamedTuple):
    command: Command = Command()
    until_s: float = -math.inf
    is_paused: bool = True
    zones_from_odometry: Pose = IDENTITY
    resumes: int = 0  # how many an operator has given

    @classmethod
    def of(cls, decision: "Decision", now_s: float) -> Self:
        """It runs from when the radio was last read, since a later stop is not in the decision."""
        return cls(
            Command(decision.twist, decision.waypoint),
            now_s - decision.deaf_s + LEASE_S,
            decision.status.paused is not None,
            decision.zones_from_odometry,
            decision.resumes,
        )


class Governor:
    def __init__(self, chassis: Chassis, zones: Zones, rig: Rig, now_s: float) -> None:
        self._chassis = chassis
        self._zones = zones
        self._rig = rig
        self._streams = {_POSE: Freshness(STALE_S)}
        for number, (camera, _) in enumerate(rig.eyes):
            patience_s = STALE_S if camera.has_depth else COLOUR_STALE_S
            self._streams[f"camera {number}"] = Freshness(patience_s)
        self._streams |= {f"lidar {n}": Freshness(STALE_S) for n in range(len(rig.lidars))}
        self._odometry = OdometryWatch(chassis)
        self._hazards: defaultdict[str, Hazards] = defaultdict(lambda: Hazards(chassis, rig))
        self._sees_ahead: dict[str, bool] = {}  # by sensor, of those that face forward
        self._lease = Lease()
        self.lags_s: dict[
            str, float
        ] = {}  # behind the pose, of the last readings that were refused
        self._sent = Twist()
        self._woke_s = self._sent_s = self._engaged_s = self._reported_s = now_s
        self._feedback = Feedback()
        self.restraint: str | None = None  # why the last command was less than the mind asked

    def lease(self, lease: Lease) -> None:
        if lease.resumes != self._lease.resumes:
            self._odometry.forgive()
        self._lease = lease

    def locate(self, fix: Fix | None, now_s: float) -> None:
        is_sound = fix is not None and all(map(math.isfinite, fix.pose))
        if fix and is_sound and self._streams[_POSE].note(fix.time_s, now_s):
            self._odometry.note_fix(fix, now_s)
            if self._odometry.jumped_s == now_s:  # the command was for another place
                self._lease = self._lease._replace(until_s=-math.inf)
                self._hazards.clear()

    def see(self, observation: Observation, now_s: float) -> bool:
        """Whether it has news, at a pose that can be believed."""
        readings, has_pose = readings_of(observation), now_s < self._streams[_POSE].until_s
        self.lags_s = self._out_of_step(readings) if has_pose else {}
        news = [
            (sensor, reading)
            for sensor, reading in readings.items()
            if sensor not in self.lags_s and self._streams[sensor].note(reading.taken_s, now_s)
        ]
        if not has_pose:
            return False
        for sensor, reading in news:
            if self._has_depth(reading):
                pose = self._odometry.pose_at(reading.taken_s)
                glimpse = Glimpse.of(reading, pose, observation.ground_m, self._chassis)
                self._hazards[sensor].update(glimpse, reading, pose, now_s)
                if isinstance(reading, Scan) or reading.eye == 0:
                    self._sees_ahead[sensor] = not glimpse.is_blind
                self._odometry.note_view(sensor, glimpse, observation.pose, now_s)
        return bool(news) and not self._odometry.is_frozen

    def command(self, now_s: float) -> Command | None:
        """What to send now. None leaves the base to a joystick."""
        elapsed_s = now_s - self._sent_s
        self._account_for(elapsed_s)
        wanted = self._lease.command.twist
        self.restraint = self._bar(now_s) if any(wanted) else None
        if self.restraint or self._lease.is_paused or not all(map(math.isfinite, wanted)):
            twist = Twist()
        else:
            twist = self._checked(self._limited(wanted, min(elapsed_s, 2 * TICK_S)))
        self._sent, self._sent_s = twist, now_s
        self._odometry.note_command(any(twist), now_s)
        if not self._lease.is_paused:
            self._engaged_s = now_s
        if now_s - self._engaged_s > _ZEROS_S:
            return None
        is_vetoed = wanted.forward_mps and not twist.forward_mps
        return Command(
            twist, self._lease.command.waypoint if any(twist) and not is_vetoed else None
        )

    @property
    def due_s(self) -> float:
        """When to ask for the next command: at the next tick, or as soon as it must stop."""
        lapses_s = min(self._lease.until_s, *(each.until_s for each in self._streams.values()))
        return min(self._sent_s + TICK_S, lapses_s if any(self._sent) else math.inf)

    def feedback(self, now_s: float, with_observation: bool) -> Feedback:
        """What has happened since the mind was last given an observation."""
        stale = self._stale(now_s - _FAULT_S) if now_s - self._woke_s > 2 * _FAULT_S else None
        feedback = replace(
            self._feedback,
            fault=FROZEN_ODOMETRY if self._odometry.is_frozen else stale,
            has_jumped=self._odometry.jumped_s > self._reported_s - _JUMP_SHOWS_S,
        )
        if with_observation:
            self._feedback, self._reported_s = Feedback(), now_s
        return feedback

    def _has_depth(self, reading: Frame | Scan) -> bool:
        return isinstance(reading, Scan) or self._rig.eyes[reading.eye].camera.has_depth

    def _out_of_step(self, readings: dict[str, Frame | Scan]) -> dict[str, float]:
        """A stream that is always late looks fresh by itself, but not beside the pose."""
        return {
            sensor: lag_s
            for sensor, reading in readings.items()
            if abs(lag_s := self._odometry.stamp_s - reading.taken_s)
            > (LAG_S if self._has_depth(reading) else COLOUR_STALE_S)
        }

    def _account_for(self, elapsed_s: float) -> None:
        so_far, (forward_mps, turn_radps) = self._feedback, self._sent
        self._feedback = replace(
            so_far,
            sent=so_far.sent.after(self._sent, elapsed_s),
            driving_s=so_far.driving_s + elapsed_s * bool(forward_mps),
            turning_s=so_far.turning_s + elapsed_s * bool(turn_radps and not forward_mps),
        )

    def _bar(self, now_s: float) -> str | None:
        """Why the robot may not move at all."""
        if self._odometry.is_frozen:
            return FROZEN_ODOMETRY
        if now_s < self._odometry.rests_until_s:
            return "no movement"
        return self._stale(now_s) or ("late planner" if now_s >= self._lease.until_s else None)

    def _stale(self, at_s: float) -> str | None:
        stale = [name for name, stream in self._streams.items() if at_s >= stream.until_s]
        return f"stale {', '.join(stale[:4])}" if stale else None

    def _limited(self, wanted: Twist, elapsed_s: float) -> Twist:
        chassis, (forward_mps, turn_radps) = self._chassis, wanted
        gain_mps = chassis.max_accel_mps2 * elapsed_s
        gain_radps = chassis.max_turn_accel_radps2 * elapsed_s
        return Twist(
            _ramped(forward_mps, self._sent.forward_mps, gain_mps, chassis.max_speed_mps),
            _ramped(turn_radps, self._sent.turn_radps, gain_radps, chassis.max_turn_radps),
        )

    def _checked(self, twist: Twist) -> Twist:
        """The fastest part of it that is safe: along the same arc, or else on the spot."""
        pose = self._odometry.pose
        if pose is None or not any(twist):
            return Twist()
        slower = [Twist(share * twist.forward_mps, share * twist.turn_radps) for share in _SLOWER]
        obstacle = None
        for candidate in slower:
            if not (objection := self._objection(pose, candidate)):
                return candidate
            self.restraint, obstacle = objection
        self._feedback = replace(self._feedback, vetoed_by=obstacle)
        turn = Twist(0.0, twist.turn_radps)
        return turn if any(turn) and not self._objection(pose, turn) else Twist()

    def _objection(self, pose: Pose, twist: Twist) -> tuple[str, Point2] | None:
        """What is in the way, and where."""
        chassis = self._chassis
        path = stopping_path(twist, chassis)
        hazards = np.vstack(
            [np.empty((0, 2)), *(each.points[:, :2] for each in self._hazards.values())]
        )
        if contact := first_contact(pose, path, hazards, chassis):
            return "an obstacle or a drop", contact
        if not twist.forward_mps:
            return None
        ahead = (pose @ path[-1]).place((math.copysign(chassis.radius_m, twist.forward_mps), 0.0))
        if twist.forward_mps > 0 and not any(self._sees_ahead.values()):
            return "no depth ahead", ahead
        in_zones = self._lease.zones_from_odometry @ pose
        if self._zones and trespasses(in_zones, path, self._zones, chassis):
            return "a zone", ahead
        return None


def readings_of(observation: Observation) -> dict[str, Frame | Scan]:
    """By the sensor's name."""
    frames: dict[str, Frame | Scan] = {f"camera {each.eye}": each for each in observation.frames}
    return frames | {f"lidar {each.lidar}": each for each in observation.scans}


def _ramped(wanted: float, last: float, gain: float, limit: float) -> float:
    under_way = abs(last) if wanted * last > 0 else 0.0
    return math.copysign(min(abs(wanted), under_way + gain, limit), wanted) if wanted else 0.0
