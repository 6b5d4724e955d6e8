"""A belief as points to drive to: the crest of each reading that is as good as the best."""

from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Point2, Point3
from covey.language.places.belief import PlaceBelief, Reading, box_of

_AS_GOOD = 0.7  # in log odds
# How far off a robot would sooner end than have a wall between it and the anchor.
_STATED_WALL_M, _WALL_M = 0.75, 3.0


@dataclass(frozen=True)
class Aim:
    """A point, or with a `radius_m` any point of a ring: "2 m from the sofa"."""

    center: Point3
    anchor: Box  # what it is measured from
    radius_m: float = 0.0
    wall_m: float = _WALL_M
    is_room: bool = False

    @classmethod
    def at(cls, point: Point3) -> "Aim":
        return cls(point, Box(point, (0.0, 0.0, 0.0)))

    def misses_m(self, xy: Floats) -> Floats:
        """How far each of (..., 2) is from it, along the floor."""
        return np.asarray(np.abs(np.linalg.norm(xy - self.center[:2], axis=-1) - self.radius_m))

    def point_near(self, xy: Point2) -> Point3:
        x, y, z = self.center
        angle = np.arctan2(xy[1] - y, xy[0] - x)
        return x + self.radius_m * float(np.cos(angle)), y + self.radius_m * float(np.sin(angle)), z


def aims_of(belief: PlaceBelief) -> list[Aim]:
    """The likeliest first. The others differ only in that their anchors are farther off."""
    least_fit = belief.ranked[0].log_fit - _AS_GOOD
    return [aim_of(one, belief) for one in belief.ranked if one.log_fit >= least_fit]


def aim_of(reading: Reading, belief: PlaceBelief) -> Aim:
    first = reading.kernels[0]
    x, y = first.origin.tolist()
    anchor = Box((x, y, reading.height_m), (0.0, 0.0, 0.0))  # as half way between two things
    if reading.anchors and np.allclose(reading.anchors[0][0].xy, first.origin):
        anchor = box_of(reading.anchors[0][0])
    is_stated = any(kernel.is_stated and kernel.distance_m for kernel in reading.kernels)
    wall_m = _STATED_WALL_M if is_stated else _WALL_M
    if reading.is_ring:
        return Aim((x, y, reading.height_m), anchor, first.distance_m, wall_m)
    return Aim(belief.peak_of(reading), anchor, 0.0, wall_m, reading.is_room)
