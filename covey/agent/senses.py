"""From what the sensors report to where the robot is, what it maps and what it looks at."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

from covey.agent.radio import Heard
from covey.agent.trail import Trail
from covey.coordination.intents import Intent
from covey.coordination.notes import Build
from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.geometry import Point2, Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Mount, Observation, Rig
from covey.mapping.bodies import Body
from covey.mapping.casting import with_cast_depth
from covey.mapping.figures import Cloud
from covey.mapping.masking import MARGIN_M, masked, without
from covey.mapping.people import People
from covey.mapping.tracking import Guide, Tracker
from covey.mapping.voxel_map import VoxelMap
from covey.navigation.framing import Framing
from covey.navigation.glances import Glances
from covey.navigation.look_around import LookAround
from covey.navigation.viewpoints import Eyes

_log = logging.getLogger(__name__)

_FARTHEST_PLACED_M = 15.0  # as far as a keyframe's record goes
_SWAY_M = 0.3  # how far a sensor may be from where its mount and the pose put it
_SKIN_M = 0.005


def range_of(rig: Rig) -> float:
    """How far away a thing can be placed."""
    sensed_m = [eye.camera.range_m for eye in rig.eyes if eye.camera.has_depth]
    if not sensed_m or len(sensed_m) < len(rig.eyes):  # by casting rays into the map
        sensed_m += [lidar.range_m for lidar in rig.lidars]
    return min(max(sensed_m), _FARTHEST_PLACED_M)


class Senses:
    """Each step calls `follow`. One that looks then calls `locate`, and `map`."""

    def __init__(
        self, chassis: Chassis, rig: Rig, period_s: float, voxels: VoxelMap, start: Pose | None
    ) -> None:
        self._chassis = chassis
        self._rig = rig
        self._period_s = period_s
        self._teammates: list[Body] = []
        self._driving = Twist()
        self._refused = 0
        self.tracker = Tracker(chassis, period_s, start, _guide_of(rig))
        self.eyes = Eyes(rig)
        self.blind_spot = self.eyes.floor_sight.height_m, self.eyes.floor_sight.slope
        self.build = Build(
            width_m=chassis.width_m or 2 * chassis.radius_m,
            step_m=chassis.step_m,
            slope_rad=chassis.slope_rad,
            has_camera=bool(rig.eyes),
            has_lidar=bool(rig.lidars),
        )
        self.ground_m = 0.0
        self.people: list[Point2] = []  # where each one's centre is, and is about to be
        self.start_afresh(voxels)

    def start_afresh(self, voxels: VoxelMap) -> None:
        """Go on from the same pose, with another map."""
        rig, tracker = self._rig, self.tracker
        self._voxels = voxels
        self._trail = Trail()
        self._people = People(voxels)
        self.look_around = LookAround(
            self._chassis, rig, self._period_s, may_stop=lambda: tracker.is_confirmed is not None
        )
        self.framing = Framing(*rig.eyes[0], voxels) if rig.eyes else None
        self.glances = None if rig.lidars else Glances(self.eyes, rig.eyes)

    def follow(self, observation: Observation, commanded: Twist | None) -> Observation:
        """The observation in the map's frame, as far as odometry tells.

        `commanded` is what was asked since the last, or None if the body vouches for its odometry.
        """
        self._driving, self.ground_m = commanded or Twist(), observation.ground_m
        self.people = self._people.places(observation.time_s)
        return self.tracker.follow(self._consistent(observation), commanded)

    def locate(
        self, followed: Observation, heard: Heard, within: VoxelMap | None = None
    ) -> Observation:
        """The same as it best fits the map, without the robot's own body or its teammates'."""
        self._teammates = [_whereabouts(*teammate) for teammate in heard.values()]

        def bodies(mount: Mount, world_from_sensor: Floats, taken_s: float) -> list[Body]:
            return [self._own_body(followed, mount, world_from_sensor, taken_s), *self._teammates]

        eyes, lidars = self._rig.eyes, self._rig.lidars
        frames = tuple(
            without(frame, bodies(eyes[frame.eye].camera, frame.world_from_camera, frame.taken_s))
            for frame in followed.frames
        )
        scans = tuple(
            masked(scan, bodies(lidars[scan.lidar], scan.world_from_lidar, scan.taken_s))
            for scan in followed.scans
        )
        voxels = self._voxels if within is None else within
        return self.tracker.correct(replace(followed, frames=frames, scans=scans), voxels)

    def map(self, located: Observation) -> tuple[Frame, ...]:
        """Returns the frames to look for things in, each with depth, and with its people."""
        voxels, people, ground_m = self._voxels, self._people, located.ground_m
        people.watch(self._clouds(located), ground_m, located.time_s)
        self.people = people.places(located.time_s)
        for scan in located.scans:
            range_m = self._rig.lidars[scan.lidar].range_m
            voxels.integrate_scan(masked(scan, people.masks(scan.taken_s)), range_m, ground_m)
        for frame in located.frames:
            if (camera := self._rig.eyes[frame.eye].camera).has_depth:
                voxels.integrate(without(frame, people.masks(frame.taken_s)), camera.range_m)
        voxels.vacate_body(Body.of(self._chassis, located.pose, ground_m))
        return tuple(map(self._with_depth, located.frames))

    def note_bystanders(self, places: Sequence[Point2], now_s: float) -> None:
        self._people.note_named(places, now_s)

    def whereabouts(self, now_s: float) -> list[Body]:
        """Everywhere that the centre of each person may be, who is in view or has just left it."""
        return self._people.whereabouts(now_s)

    def erase_ghosts(self, pose: Pose, heard: Heard, now_s: float) -> None:
        for body in self._trail.to_sweep(Body.of(self._chassis, pose, self.ground_m), heard, now_s):
            self._voxels.erase_ghost(body)

    def _with_depth(self, frame: Frame) -> Frame:
        if self._rig.eyes[frame.eye].camera.has_depth:
            return frame
        bodies = self._people.shapes(frame.taken_s), self._teammates
        return with_cast_depth(frame, self._voxels, range_of(self._rig), self.ground_m, *bodies)

    def _consistent(self, observation: Observation) -> Observation:
        """Without the readings that were posed on the other side of a jump in the odometry."""

        def agrees(mount: Mount, world_from_sensor: Floats, taken_s: float) -> bool:
            offset, chassis = (mount.forward_m, mount.left_m), self._chassis
            speed_mps = chassis.max_speed_mps + chassis.max_turn_radps * math.hypot(*offset)
            off_m = math.dist(observation.pose.place(offset), world_from_sensor[:2, 3])
            if off_m < _SWAY_M + speed_mps * abs(taken_s - observation.time_s):
                return True
            self._refused += 1
            if self._refused.bit_count() == 1:  # ever less often
                _log.warning(
                    "Left out a reading whose pose is %.1f m from the robot's (%d so far). If this "
                    "goes on, two nodes may be publishing the same transform.",
                    *(off_m, self._refused),
                )
            return False

        eyes, lidars = self._rig.eyes, self._rig.lidars
        frames, scans = observation.frames, observation.scans
        return replace(
            observation,
            frames=tuple(
                f for f in frames if agrees(eyes[f.eye].camera, f.world_from_camera, f.taken_s)
            ),
            scans=tuple(s for s in scans if agrees(lidars[s.lidar], s.world_from_lidar, s.taken_s)),
        )

    def _own_body(
        self, observation: Observation, mount: Mount, world_from_sensor: Floats, taken_s: float
    ) -> Body:
        """Where it was as a reading was taken. The sensor's place is known, and the yaw nearly."""
        yaw = observation.pose.yaw + self._driving.turn_radps * (taken_s - observation.time_s)
        x, y = world_from_sensor[:2, 3].tolist()
        pose = Pose(x, y, yaw) @ Pose(-mount.forward_m, -mount.left_m, 0.0)
        body = Body.of(self._chassis, pose, observation.ground_m)
        # A round base swings no legs, and a camera can tell it from a wall that it nearly touches.
        is_exact = isinstance(mount, Camera) and self._chassis.half_sides_m is None
        return body.grown(_SKIN_M - MARGIN_M) if is_exact else body

    def _clouds(self, located: Observation) -> list[Cloud]:
        clouds = [Cloud.of_scan(scan, self._rig.lidars[scan.lidar]) for scan in located.scans]
        taken = ((frame, self._rig.eyes[frame.eye].camera) for frame in located.frames)
        return clouds + [Cloud.of_frame(frame, by) for frame, by in taken if by.has_depth]


def _guide_of(rig: Rig) -> Guide:
    """A depth camera measures a step more finely than a lidar does."""
    with_depth = (Guide(n) for n, eye in enumerate(rig.eyes) if eye.camera.has_depth)
    return next(with_depth, Guide(0, is_lidar=True))


def _whereabouts(intent: Intent, age_s: float) -> Body:
    """Everywhere that a teammate may be by now."""
    radius_m = intent.radius_m + intent.speed_mps * age_s
    body = Body.round(intent.at, radius_m, intent.height_m, intent.ground_m)
    return body.swept_to(intent.heading_for)
