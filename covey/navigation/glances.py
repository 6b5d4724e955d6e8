"""Turning aside to see what can be seen from here, which saves driving to see it later."""

import math
from collections.abc import Sequence

import numpy as np

from covey.core.geometry import Point2, Pose
from covey.core.sensors import Eye
from covey.navigation.routes import Routes
from covey.navigation.sightlines import ANGLES_RAD, unseen_in_view
from covey.navigation.viewpoints import Eyes, Viewpoint

_WORTH_M2 = 1.0
_VIEW_SHARE = 0.8  # of the field of view, since the robot stops turning a little early
_SAME_PLACE_M = 0.6
_REMEMBERED = 50


class Glances:
    def __init__(self, eyes: Eyes, cameras: Sequence[Eye]) -> None:
        self._eyes = eyes
        # For each heading, the directions that some camera then maps.
        self._in_view = np.zeros((len(ANGLES_RAD),) * 2, bool)
        for camera, lens in cameras:
            apart_rad = np.arccos(np.cos(ANGLES_RAD[:, None] + camera.yaw_rad - ANGLES_RAD))
            in_view = apart_rad <= _VIEW_SHARE * lens.horizontal_fov_rad / 2
            self._in_view |= in_view & camera.has_depth
        self._taken: list[tuple[Point2, int]] = []
        self._latest: Viewpoint | None = None

    def under_way(self, pose: Pose) -> Viewpoint | None:
        glance = self._latest
        if glance and (glance.is_reached(pose) or not glance.is_near(pose)):
            self._latest = None
        return self._latest

    def begin(self, routes: Routes, pose: Pose) -> Viewpoint | None:
        """Where to look before driving on, if anywhere."""
        floor = routes.floor
        if not floor.can_turn_at(pose.xy):
            return None
        unseen_m2 = unseen_in_view(self._eyes.at_eye_level(routes), *floor.cell_of(pose.xy))
        # What a glance failed to show, such as the dark beyond a mirror, would draw it for ever.
        for place, direction in self._taken:
            if math.dist(place, pose.xy) < _SAME_PLACE_M:
                unseen_m2[self._in_view[direction]] = 0
        gains_m2 = self._in_view @ unseen_m2
        if gains_m2.max() >= _WORTH_M2:
            good = gains_m2 >= max(_WORTH_M2, 0.7 * gains_m2.max())
            direction = int(np.where(good, np.cos(ANGLES_RAD - pose.yaw), -2).argmax())
            self._taken = [*self._taken[-_REMEMBERED:], (pose.xy, direction)]
            angle_rad = ANGLES_RAD[direction]
            ahead = pose.x + math.cos(angle_rad), pose.y + math.sin(angle_rad)
            self._latest = Viewpoint(pose.xy, ahead)
        return self._latest
