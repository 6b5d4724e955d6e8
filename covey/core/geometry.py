"""Poses, velocities and boxes, in metres, radians and seconds, with z up (REP 103)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Mask

Point2 = tuple[float, float]
Point3 = tuple[float, float, float]


def wrap_angle(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


def transform(target_from_source: Floats, points: Floats) -> Floats:
    """Apply a 4x4 rigid transform to points of shape (..., 3)."""
    moved: Floats = points @ target_from_source[:3, :3].T + target_from_source[:3, 3]
    return moved


class Twist(NamedTuple):
    """A velocity command for a base that drives forward and turns."""

    forward_mps: float = 0.0
    turn_radps: float = 0.0


class Pose(NamedTuple):
    """Where a robot stands and the way that it faces, or how one frame lies in another.

    `a_from_b @ b_from_c` is `a_from_c`.
    """

    x: float
    y: float
    yaw: float

    @property
    def xy(self) -> Point2:
        return self.x, self.y

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(*self.place(other.xy), wrap_angle(self.yaw + other.yaw))

    def inverse(self) -> "Pose":
        return Pose(*Pose(0.0, 0.0, -self.yaw).place((-self.x, -self.y)), -self.yaw)

    def place(self, point: Point2) -> Point2:
        """Where a point that is given relative to this pose lies."""
        cos, sin, (x, y) = math.cos(self.yaw), math.sin(self.yaw), point
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def gap_to(self, other: "Pose", at: Point2 = (0.0, 0.0)) -> tuple[float, float]:
        """How far apart two transforms put the point `at`, in metres, and their angle apart."""
        return math.dist(self.place(at), other.place(at)), abs(wrap_angle(self.yaw - other.yaw))

    def bearing_to(self, point: Point2) -> float:
        """How far to turn, anticlockwise, to face `point`."""
        return wrap_angle(math.atan2(point[1] - self.y, point[0] - self.x) - self.yaw)

    def after(self, twist: Twist, duration_s: float) -> "Pose":
        """The pose at the end of the arc that `twist` drives."""
        turn = twist.turn_radps * duration_s
        chord = (
            twist.forward_mps * duration_s * (math.sin(turn / 2) / (turn / 2) if turn / 2 else 1)
        )
        heading = self.yaw + turn / 2
        return Pose(
            self.x + chord * math.cos(heading),
            self.y + chord * math.sin(heading),
            wrap_angle(self.yaw + turn),
        )

    def matrix(self) -> Floats:
        """The 4x4 transform world_from_base."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, 0], [0, 0, 0, 1]])


IDENTITY = Pose(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Box:
    """An axis-aligned box."""

    center: Point3
    size: Point3

    @classmethod
    def around(cls, points: Floats) -> Self:
        low, high = points.min(axis=0), points.max(axis=0)
        return cls(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))

    @property
    def xy(self) -> Point2:
        return self.center[0], self.center[1]

    @property
    def low(self) -> Floats:
        return np.array([low for low, _ in self._spans])

    @property
    def high(self) -> Floats:
        return np.array([high for _, high in self._spans])

    def grown(self, margin_m: float) -> "Box":
        x, y, z = (side + 2 * margin_m for side in self.size)
        return Box(self.center, (x, y, z))

    def moved(self, new_from_old: Pose) -> "Box":
        """It turns as the ellipse within it does. Its corners would make it grow with each turn."""
        cos, sin, (dx, dy, dz) = math.cos(new_from_old.yaw), math.sin(new_from_old.yaw), self.size
        size = math.hypot(cos * dx, sin * dy), math.hypot(sin * dx, cos * dy), dz
        return Box((*new_from_old.place(self.xy), self.center[2]), size)

    def contains(self, points: Floats) -> Mask:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box's volume that lies inside the other."""
        shared = math.prod(
            max(min(high, other_high) - max(low, other_low), 0.0)
            for (low, high), (other_low, other_high) in zip(self._spans, other._spans, strict=True)
        )
        smaller = min(math.prod(self.size), math.prod(other.size))
        return shared / smaller if smaller > 0 else 0.0

    @property
    def _spans(self) -> list[tuple[float, float]]:
        """From where to where it reaches along each axis."""
        (x, y, z), (dx, dy, dz) = self.center, self.size
        return [(x - dx / 2, x + dx / 2), (y - dy / 2, y + dy / 2), (z - dz / 2, z + dz / 2)]
