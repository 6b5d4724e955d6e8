"""Where to stand in order to see unseen floor, a blockage, or what lies on furniture."""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Point2, Pose, wrap_angle
from covey.core.sensors import Camera, Eye, Lidar, Rig
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell
from covey.navigation.routes import Routes
from covey.navigation.sightlines import (
    DIRECTIONS,
    cheapest_in_sight,
    reach_in_sight,
    unseen_around,
)

_NEAR_M = 0.12
FACING_RAD = math.radians(12)

_NO_BONUS = np.zeros(DIRECTIONS)
_NO_CELLS = np.empty((0, 2), np.int64)
_MIN_UNSEEN_M2 = 0.3
_MIN_DEPTH_M = 0.25  # of unseen floor behind a frontier; a shadow seen edge-on has none
_STAND_OFF_M = 1.1  # how much farther than the nearest useful distance the robot may stand
_NEAREST_M = 0.4
_WORKTOP_M = 0.1  # things on a surface this far above the camera still show
_WHOLE_M = 0.8  # from nearer, a thing is cut off by the frame
_IN_FRAME_M = 0.3
_NOOK_M2 = 0.6
_THRESHOLD_M = 0.8
_CUT_OFF_CELLS = 12
_ROOM_M2 = 2.5  # what a way through is reckoned to open up


@dataclass(frozen=True)
class Viewpoint:
    stand: Point2
    look_at: Point2

    def is_near(self, pose: Pose) -> bool:
        return math.dist(pose.xy, self.stand) < _NEAR_M

    def is_reached(self, pose: Pose) -> bool:
        return self.is_near(pose) and abs(pose.bearing_to(self.look_at)) < FACING_RAD


@dataclass(frozen=True)
class Opening:
    """A frontier with the best place from which to look beyond it."""

    viewpoint: Viewpoint
    gain_m2: float  # the unseen area, discounting what is seen from above or through a crack


class Sight(NamedTuple):
    """The lower edge of a sensor's view ahead, as a line down from above the robot's centre."""

    height_m: float
    slope: float
    range_m: float

    @classmethod
    def of(cls, sensor: Camera | Lidar, below_axis_rad: float) -> Self:
        slope = math.tan(min(sensor.pitch_rad + below_axis_rad, 1.5))
        return cls(max(sensor.height_m + slope * sensor.forward_m, 0.0), slope, sensor.range_m)

    def distance_to_see(self, height_m: float) -> float:
        """The nearest distance at which it sees down to `height_m`."""
        drop_m = self.height_m - height_m
        return min(max(drop_m / max(self.slope, 0.05), _NEAREST_M), self.range_m / 2)


class Eyes:
    """Chooses viewpoints: of floor for the sensor that best maps it, and else for the camera."""

    def __init__(self, rig: Rig) -> None:
        sights = [Sight.of(camera, lens.vertical_fov_rad / 2) for camera, lens in rig.eyes]
        with_depth = [n for n, eye in enumerate(rig.eyes) if eye.camera.has_depth]
        ahead = [sights[n] for n in with_depth if _faces_ahead(rig.eyes[n])]
        ahead += [Sight.of(lidar, -lidar.lowest_rad) for lidar in rig.lidars]
        self.floor_sight = min(
            ahead or [sights[n] for n in with_depth], key=lambda sight: sight.distance_to_see(0.0)
        )
        self._camera_sight = sights[0] if sights else self.floor_sight
        self._height_m = (rig.eyes[0].camera if rig.eyes else rig.lidars[0]).height_m
        self._eye_level: tuple[weakref.ref[Routes], Ints] | None = None

    def opening(self, routes: Routes, frontier: Point2, tried: Sequence[Point2]) -> Opening | None:
        """None if little lies beyond it, or no place in reach but those `tried` looks there."""
        cells, cell = routes.floor.cells_to_explore(), routes.floor.cell_of(frontier)
        depths_m, unseen_m2, gain_m2 = unseen_around(cells, *cell)
        least_depth_m = _MIN_DEPTH_M
        if is_threshold := _is_threshold(routes, cell):
            unseen_m2, gain_m2, least_depth_m = unseen_m2 + _ROOM_M2, gain_m2 + _ROOM_M2, VOXEL_M
        if unseen_m2 < _MIN_UNSEEN_M2:
            return None
        bonus_m = _bonuses_m(depths_m, least_depth_m)
        nearest_m = self.floor_sight.distance_to_see(0.25)
        if routes.floor.must_see_floor:
            nearest_m = self.floor_sight.distance_to_see(0.0) + 0.2
        stand = _stand(routes, cells, frontier, _ring_m(nearest_m), bonus_m, tried)
        if stand is None and is_threshold:  # the frontier may be on the unseen spot's far side
            across_m = np.roll(bonus_m, DIRECTIONS // 2)
            stand = _stand(routes, cells, frontier, _ring_m(nearest_m), across_m, tried)
        if stand is None and unseen_m2 > _NOOK_M2:  # the room is too small to stand back in
            stand = _stand(routes, cells, frontier, _ring_m(_NEAREST_M), bonus_m, tried)
        return Opening(Viewpoint(stand, frontier), gain_m2) if stand else None

    def view_of_floor(self, routes: Routes, point: Point2) -> Viewpoint | None:
        """A place from which the floor at `point` shows, or failing that as much as can be seen."""
        for nearest_m in (
            self.floor_sight.distance_to_see(0.0) + 0.2,
            self.floor_sight.distance_to_see(0.25),
            _NEAREST_M,
        ):
            if stand := _stand(routes, routes.floor.cells, point, _ring_m(nearest_m)):
                return Viewpoint(stand, point)
        return None

    def views_over(self, routes: Routes, points: Floats, within_m: float) -> list[Viewpoint | None]:
        """For each (x, y, height over the ground), a place this near from which it shows."""
        cells = self.at_eye_level(routes)
        views: list[Viewpoint | None] = []
        for x, y, z in points.tolist():
            nearest_m = max(self._camera_sight.distance_to_see(z) + _IN_FRAME_M, _WHOLE_M)
            stand = _stand(
                routes, cells, (x, y), (nearest_m, max(within_m, nearest_m + _IN_FRAME_M))
            )
            views.append(stand and Viewpoint(stand, (x, y)))
        return views

    def at_eye_level(self, routes: Routes) -> Ints:
        """The floor's cells, less the furniture that the camera sees over. They are read only.

        Like `routes`, they hold until the floor is next updated, so the two are kept together.
        """
        if self._eye_level is None or self._eye_level[0]() is not routes:
            floor = routes.floor
            # What is as tall as anything on the grid may go on above the robot.
            seen_over = math.ceil(round((self._height_m + _WORKTOP_M) / VOXEL_M, 6))
            under = min(seen_over, int(floor.tops.max(initial=0)))
            is_low = (floor.cells == Cell.BLOCKED.value) & (floor.tops < under)
            lowered = is_low.view(np.uint8) * (Cell.BLOCKED.value - Cell.OVERLOOKED.value)
            self._eye_level = weakref.ref(routes), floor.cells - lowered
        return self._eye_level[1]


def _faces_ahead(eye: Eye) -> bool:
    return abs(wrap_angle(eye.camera.yaw_rad)) < eye.lens.horizontal_fov_rad / 2


def _stand(
    routes: Routes,
    cells: Ints,
    point: Point2,
    ring_m: tuple[float, float],
    bonus_m: Floats = _NO_BONUS,
    tried: Sequence[Point2] = (),
) -> Point2 | None:
    """The cheapest place in sight of `point`, less a bonus for each direction from it."""
    floor = routes.floor
    shunned = floor.cells_of(np.array(tried)) if tried else _NO_CELLS
    cell = cheapest_in_sight(
        cells,
        routes.cost_facing(point),
        routes.slack_m,
        floor.cell_of(point),
        ring_m,
        bonus_m,
        shunned,
    )
    return floor.centre_of(*cell) if cell[0] >= 0 else None


def _ring_m(nearest_m: float) -> tuple[float, float]:
    return nearest_m, nearest_m + _STAND_OFF_M


def _is_threshold(routes: Routes, frontier: tuple[int, int]) -> bool:
    """Whether floor that the robot fits on lies just beyond, with only this unseen spot between."""
    reached, cut_off = reach_in_sight(
        routes.floor.cells, routes.cost_m, routes.slack_m, frontier, _THRESHOLD_M
    )
    return reached > 0 and cut_off >= _CUT_OFF_CELLS


@compiled
def _bonuses_m(depths_m: Floats, least_depth_m: float) -> Floats:
    """For standing in each direction from a frontier, given the unseen depth in each."""
    bonuses_m = np.empty(DIRECTIONS)
    for direction in range(DIRECTIONS):
        depth_m = depths_m[direction - DIRECTIONS // 2]  # it looks the opposite way
        bonuses_m[direction] = 0.5 * min(depth_m, 1.5) if depth_m >= least_depth_m else -np.inf
    return bonuses_m
