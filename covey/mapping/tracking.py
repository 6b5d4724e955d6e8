"""Where the robot is in its map, given where its odometry says that it is.

The odometry is believed, exactly, until what the robot sees shows it to be wrong.
"""

import logging
import math
from dataclasses import replace
from typing import NamedTuple

from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Observation, Scan
from covey.mapping.depth_odometry import DepthOdometry, refute, unmeasured_step
from covey.mapping.jumps import Bounds, possible_steps
from covey.mapping.map_fit import CLEARLY_BETTER, MapFit
from covey.mapping.surfels import Surfels
from covey.mapping.voxel_map import VoxelMap
from covey.mapping.waking import Waking, is_mapped_near

_log = logging.getLogger(__name__)

_TOO_SHORT_TO_MEASURE = Bounds(0.1, math.radians(6))
_VIEWS_OVERLAP = Bounds(1.0, math.radians(60))
# What exact odometry may seem to err by. Ragged walls feign more now and then, as does a tilt that
# is reported a little late, so the usual bounds are only for a level body that shows a steady flaw.
_USUAL_NOISE = Bounds(0.05, math.radians(1))
_WORST_NOISE = Bounds(0.1, math.radians(2.2))
_MOST_UNPROVEN_RAD = math.radians(0.3)  # a step. A poor view now and then mismeasures by 1.5°
_ROCKS_RAD = math.radians(1)  # between two views
_LEAST_LIDAR_PATCHES = 60  # fewer measure a step worse than any odometry does
_MEMORY = 0.97  # the share of the evidence for drift that outlasts a step
_MOST_DRIFT = 0.07
_LOST_SCORE = 0.4
_QUIET_S = 30.0  # between two warnings of one kind


class _Key(NamedTuple):
    """The view from which the next step is measured."""

    view: Surfels
    pose: Pose

    def step_to(self, pose: Pose) -> Pose:
        return self.pose.inverse() @ pose


class Guide(NamedTuple):
    """The sensor whose views are compared, by its place in the rig."""

    number: int = 0
    is_lidar: bool = False

    def reading(self, observation: Observation) -> Frame | Scan | None:
        if self.is_lidar:
            return next((scan for scan in observation.scans if scan.lidar == self.number), None)
        return next((frame for frame in observation.frames if frame.eye == self.number), None)


_FIRST_CAMERA = Guide()


class Tracker:
    """With a `start`, the first pose is taken to be there. Otherwise it is taken as it is."""

    def __init__(
        self,
        chassis: Chassis,
        period_s: float,
        start: Pose | None = None,
        guide: Guide = _FIRST_CAMERA,
    ) -> None:
        self._guide = guide
        self._chassis = chassis
        self._period_s = period_s
        self._start = start
        self._last: Observation | None = None  # as it was reported
        self._now_s = 0.0
        self._declared = self._map_from_odometry = IDENTITY
        self._pose = IDENTITY
        self._rivals: list[Pose] = []  # where else it may be after a jump, relative to `_pose`
        self._key: _Key | None = None
        self._depth_odometry = DepthOdometry()
        self._waking: Waking | None = None
        self._correction = IDENTITY  # that has been measured, and is not yet believed
        self._evidence = IDENTITY  # for it, in which no doubtful step counts for much
        self._rocks = False
        self._is_drifting = False
        self._warned_s: dict[str, float] = {}
        self.is_confirmed: bool | None = None  # by a map that it woke in; None while it checks

    def follow(self, observation: Observation, commanded: Twist | None) -> Observation:
        """The observation in the map's frame.

        `commanded` is what was asked since the last, or None if the body vouches for its odometry.
        """
        last, self._last, self._now_s = self._last, observation, observation.time_s
        if not last and self._start:
            self._declared = self._map_from_odometry = self._start @ observation.pose.inverse()
        if last and commanded is not None:
            steps = possible_steps(last, observation, commanded, self._chassis, self._period_s)
            if steps:
                self._bridge(last.pose, observation.pose, steps)
        followed = _moved(observation, self._map_from_odometry)
        self._pose = followed.pose
        return followed

    def correct(self, followed: Observation, voxels: VoxelMap) -> Observation:
        """The observation that was last followed, as it best fits the map.

        It comes back with no readings while the robot cannot tell where they belong.
        """
        key, reading = self._key, self._guide.reading(followed)
        is_due = self._rivals or not key or not _TOO_SHORT_TO_MEASURE.hold(key.step_to(self._pose))
        if is_due and reading:
            view = _view_of(reading, followed)
            self._pose = self._located(view, voxels)
            self._key, self._rivals = _Key(view, self._pose), []
        if self._pose != followed.pose:
            correction = self._pose @ followed.pose.inverse()
            self._map_from_odometry = correction @ self._map_from_odometry
            followed = replace(_moved(followed, correction), pose=self._pose)
        if self._rivals or not self._key or (self._waking and self._waking.is_in_doubt):
            return replace(followed, frames=(), scans=())
        return followed

    def _bridge(self, last: Pose, reported: Pose, steps: list[Pose]) -> None:
        """Take the first of the steps, until a view can choose among them."""
        pose, leap = self._pose @ steps[0], last.inverse() @ reported
        # A localiser that has just found itself again is right as it stands.
        rivals = *(self._pose @ step for step in steps[1:]), self._declared @ reported
        self._rivals = [pose.inverse() @ rival for rival in dict.fromkeys(rivals)]
        if steps[0] != leap:
            self._map_from_odometry = pose @ reported.inverse()
            size = math.hypot(leap.x, leap.y), abs(math.degrees(leap.yaw))
            self._warn("The odometry jumped by %.1f m and %.0f°, or was reset.", *size)

    def _located(self, view: Surfels, voxels: VoxelMap) -> Pose:
        if not self._key:
            pose = self._pose
            self._waking = Waking(pose) if is_mapped_near(pose, voxels) else None
            self.is_confirmed = None if self._waking else False
        elif self._rivals:
            pose = self._believed(
                self._key, self._likeliest(self._key, view, voxels), is_plain=True
            )
        elif self._guide.is_lidar and len(view.upright) < _LEAST_LIDAR_PATCHES:
            pose = self._pose
        else:
            self._rocks |= math.dist(view.up, self._key.view.up) > _ROCKS_RAD
            is_plain = refute(self._key.view, view, self._key.step_to(self._pose))
            pose = self._believed(self._key, self._measured(self._key, view), is_plain)
        if self._waking:
            pose = self._waking.look(view, pose, voxels)
            if self._waking.is_over:
                self.is_confirmed, self._waking = self._waking.is_confirmed, None
        elif self._is_drifting:
            pose = _map_fit(view, pose, voxels).refined().pose
        return pose

    def _measured(self, key: _Key, view: Surfels) -> Pose:
        step = self._depth_odometry.measure(key.view, view, key.step_to(self._pose))
        if self._depth_odometry.drift_share > _MOST_DRIFT:
            self._warn(
                "The odometry errs by about %.0f%%, which is too much for the map to stay true. "
                "Calibrate the base, or use a localiser's pose.",
                100 * self._depth_odometry.drift_share,
            )
        return key.pose @ step

    def _likeliest(self, key: _Key, view: Surfels, voxels: VoxelMap) -> Pose:
        """The first of the places where it may be, unless a later one fits clearly better."""
        poses = [self._pose, *(self._pose @ rival for rival in self._rivals)]
        best, *others = (_map_fit(view, _sharpened(p, key, view), voxels).given for p in poses)
        for other in others:
            best = other if other.score > best.score + CLEARLY_BETTER else best
        if best.score < _LOST_SCORE:
            self._warn(
                "Since the odometry jumped, the view does not fit the map. If the robot was "
                "carried, restart it with no frame in its config, and it will look for its place."
            )
        return best.pose

    def _believed(self, key: _Key, measured: Pose, is_plain: bool) -> Pose:
        """The odometry's pose, until measurements have differed from it by more than they err.

        They err enough to bend a building's map, so exact odometry must not be taken for drifting.
        """
        if self._is_drifting:
            return measured
        step, error = key.step_to(self._pose), self._pose.inverse() @ measured
        self._correction = step.inverse() @ _faded(self._correction) @ step @ error
        most_rad = math.pi if is_plain else _MOST_UNPROVEN_RAD
        counted = error._replace(yaw=min(max(error.yaw, -most_rad), most_rad))
        self._evidence = counted @ _faded(self._evidence)
        is_flawed = self._depth_odometry.has_found_a_flaw and not self._rocks
        self._is_drifting = not (_USUAL_NOISE if is_flawed else _WORST_NOISE).hold(self._evidence)
        return self._pose @ self._correction if self._is_drifting else self._pose

    def _warn(self, message: str, *values: float) -> None:
        if abs(self._now_s - self._warned_s.get(message, math.inf)) > _QUIET_S:
            self._warned_s[message] = self._now_s
            _log.warning(message, *values)


def _faded(sum_of_errors: Pose) -> Pose:
    return Pose(*(_MEMORY * each for each in sum_of_errors))


def _sharpened(pose: Pose, key: _Key, view: Surfels) -> Pose:
    guess = key.step_to(pose)
    return key.pose @ unmeasured_step(key.view, view, guess) if _VIEWS_OVERLAP.hold(guess) else pose


def _map_fit(view: Surfels, pose: Pose, voxels: VoxelMap) -> MapFit:
    return MapFit(view.upright, view.base_from_camera[:3, 3], pose, voxels)


def _view_of(reading: Frame | Scan, observation: Observation) -> Surfels:
    if isinstance(reading, Scan):
        return Surfels.of_scan(reading, observation.pose, observation.ground_m)
    return Surfels.of(reading, observation.pose)


def _moved(observation: Observation, new_from_old: Pose) -> Observation:
    shift, frames, scans = new_from_old.matrix(), observation.frames, observation.scans
    return replace(
        observation,
        pose=new_from_old @ observation.pose,
        frames=tuple(replace(f, world_from_camera=shift @ f.world_from_camera) for f in frames),
        scans=tuple(replace(s, world_from_lidar=shift @ s.world_from_lidar) for s in scans),
    )
