"""The part of the mind that gets the robot about: the floor, what is in the way, and the pilot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from covey.agent.config import RobotConfig
from covey.agent.feedback import Feedback
from covey.agent.knowledge import Knowledge
from covey.agent.obstacles import Obstacles
from covey.agent.own_frame import declared_frame
from covey.agent.radio import Heard
from covey.coordination.intents import Intent
from covey.core.geometry import IDENTITY, Point2, Pose, Twist
from covey.mapping.bodies import Body
from covey.mapping.floor import FloorGrid
from covey.mapping.frontiers import Frontiers
from covey.navigation.elbow_room import ElbowRoom
from covey.navigation.pilot import Hazards, Motion, Pilot
from covey.navigation.routes import Routes
from covey.navigation.traffic import Teammate
from covey.navigation.viewpoints import Viewpoint
from covey.navigation.waypoints import waypoint_of

_HOME_M = 0.4
_BYSTANDER_M = 0.35  # from the middle of a person, to beyond their feet


class Wayfinder:
    """It works in the frame of `known`."""

    def __init__(
        self, config: RobotConfig, known: Knowledge, ids: Iterator[str], period_s: float
    ) -> None:
        chassis, safety = config.chassis, config.safety
        self._config = config
        self._known = known
        self._ids = ids
        self._period_s = period_s
        self._zones_frame = declared_frame(config) or known.frame
        self.floor = FloorGrid(chassis, safety)
        self.frontiers = Frontiers()
        self.pilot = Pilot(config.name, chassis, period_s)
        self._elbow_room = ElbowRoom(self.floor, safety.clear_radius_m)
        self._obstacles = Obstacles(chassis, safety, ids, known.board, period_s)
        self._map_from_odometry = IDENTITY
        self._planned_at: Point2 | None = None
        self._can_look_around = True
        self._was_hurried = False
        self.pose: Pose | None = None
        self.home: Point2 | None = None
        self.ground_m = 0.0  # the height of the floor under it
        self.driven_m = 0.0

    def afresh(self) -> "Wayfinder":
        """One for a new mission, which keeps only the robot's place."""
        way = Wayfinder(self._config, self._known, self._ids, self._period_s)
        way.pose, way.ground_m = self.pose, self.ground_m
        way._map_from_odometry = self._map_from_odometry
        return way

    @property
    def is_home(self) -> bool:
        return bool(self.home and self.pose and math.dist(self.home, self.pose.xy) < _HOME_M)

    @property
    def ours_from_zones(self) -> Pose | None:
        """A robot that has lost its place in the config's frame must find it again."""
        return self._known.placements.get(self._zones_frame)

    @property
    def zones_from_odometry(self) -> Pose:
        return (self.ours_from_zones or IDENTITY).inverse() @ self._map_from_odometry

    def is_allowed(self, point: Point2) -> bool:
        """By the zones, as far as it can tell."""
        if not (ours_from_zones := self.ours_from_zones):
            return True
        place = np.array([ours_from_zones.inverse().place(point)])
        return bool(self._config.safety.zones.clearance_m(place)[0] >= 0)

    def arrive(
        self, pose: Pose, odometry: Pose, commanded: Twist, feedback: Feedback | None, now_s: float
    ) -> None:
        """Take note of where the last command has led, and of what got in its way."""
        self.pose, self._map_from_odometry = pose, pose @ odometry.inverse()
        self._obstacles.feel(pose, commanded, feedback, now_s)
        vetoed_by = feedback.vetoed_by if feedback else None
        if self._obstacles.note_veto(vetoed_by and self._map_from_odometry.place(vetoed_by), now_s):
            self._can_look_around = False  # or it would try to for ever

    def may_look_around(self, pose: Pose) -> bool:
        if self._can_look_around and self.floor.chassis.half_sides_m:
            self._flatten_map(pose)
            self._can_look_around = self._elbow_room.allows_turn(pose)
        return self._can_look_around

    def is_undisturbed(self, pose: Pose, heard: Heard) -> bool:
        return self.pilot.is_undisturbed(pose, _teammates(heard))

    def routes(
        self,
        pose: Pose,
        heard: Heard,
        people: Sequence[Point2],
        whereabouts: Sequence[Body],
        now_s: float,
        will_choose: bool = False,
    ) -> Routes:
        """A step that `will_choose` is long enough without the far map, but never two in a row."""
        self._was_hurried = will_choose and not self._was_hurried
        self._flatten_map(pose, self._was_hurried)
        self.driven_m += math.dist(self._planned_at or pose.xy, pose.xy)
        self._planned_at = pose.xy
        hazards = Hazards(self._obstacles.places(heard, now_s), people, whereabouts)
        return self.pilot.routes(self.floor, pose, _teammates(heard), hazards)

    def way_home(self, routes: Routes) -> Viewpoint | None:
        """Something may be standing on the very spot, so near it will do."""
        if self.home is None:
            return None
        (xs, ys), distance_m = self.floor.around(self.home, _HOME_M)
        is_near = distance_m < _HOME_M - 0.15  # a robot stops a little short
        if not (is_open := is_near & np.isfinite(routes.cost_m[xs, ys])).any():
            return None
        x, y = np.argwhere(is_open)[distance_m[is_open].argmin()].tolist()
        return Viewpoint(self.floor.centre_of(xs.start + x, ys.start + y), self.home)

    def drive(
        self, pose: Pose, destination: Viewpoint | None, routes: Routes, heard: Heard, now_s: float
    ) -> Motion:
        return self.pilot.drive(pose, destination, routes, _teammates(heard), now_s)

    def sparing(self, people: Sequence[Point2], pose: Pose, motion: Motion) -> Motion:
        """A rectangle holds still sooner than swing its corners at someone who has come near."""
        chassis = self.floor.chassis
        if not chassis.half_sides_m or motion.twist.forward_mps:
            return motion
        reach_m = chassis.radius_m + _BYSTANDER_M
        is_near = any(math.dist(pose.xy, person) < reach_m for person in people)
        return replace(motion, twist=Twist()) if is_near else motion

    def waypoint(self, motion: Motion) -> Pose | None:
        """In the odometry frame."""
        waypoint = self.pose and waypoint_of(self.pose, motion)
        return waypoint and self._map_from_odometry.inverse() @ waypoint

    def _flatten_map(self, pose: Pose, hurried: bool = False) -> None:
        self.floor.place_zones(self.ours_from_zones or IDENTITY)
        for start in self._known.board.starts:
            self.floor.trust_blind_spot(start.pose[:2], start.camera_height_m, start.slope)
        changed = self.floor.update(self._known.voxels, pose.xy, self.ground_m, hurried)
        self.frontiers.update(self.floor, changed)


def _teammates(heard: Heard) -> list[Teammate]:
    return [_teammate(name, intent) for name, (intent, _) in heard.items()]


def _teammate(name: str, intent: Intent) -> Teammate:
    path = np.array(intent.path).reshape(-1, 2)
    return Teammate(name, intent.at, intent.heading_for, intent.radius_m, intent.priority, path)
