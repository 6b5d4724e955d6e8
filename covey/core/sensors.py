"""A robot's sensors, and what they report."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from covey.core.arrays import Floats, Mask
from covey.core.camera import Frame, Intrinsics, base_from_camera
from covey.core.geometry import Point2, Pose
from covey.core.robot import Settings

_Offset = Annotated[float, Field(strict=True, ge=-2, le=2)]
_Elevation = Annotated[float, Field(strict=True, ge=-math.pi / 2, le=math.pi / 2)]


class Mount(Settings):
    """Where a sensor sits, from the floor under the robot's centre."""

    height_m: Annotated[float, Field(strict=True, gt=0, le=2.5)] = 0.88
    forward_m: _Offset = 0.0
    left_m: _Offset = 0.0
    pitch_rad: _Elevation = 0.0  # positive is down
    yaw_rad: Annotated[float, Field(strict=True, ge=-math.tau, le=math.tau)] = 0.0

    def world_from_camera(self, pose: Pose) -> Floats:
        """For optical axes, on a level floor at z = 0."""
        foot = pose @ Pose(self.forward_m, self.left_m, self.yaw_rad)
        return foot.matrix() @ base_from_camera(self.height_m, self.pitch_rad)


class Camera(Mount):
    range_m: Annotated[float, Field(strict=True, ge=1, le=15)] = 5.0  # how far depth is trusted
    has_depth: Annotated[bool, Field(strict=True)] = True


class Lidar(Mount):
    """It sweeps all round, between two elevations."""

    height_m: Annotated[float, Field(strict=True, gt=0, le=2.5)] = 0.5
    range_m: Annotated[float, Field(strict=True, ge=1, le=30)] = 15.0
    lowest_rad: _Elevation = math.radians(-15)
    highest_rad: _Elevation = math.radians(15)


class Eye(NamedTuple):
    camera: Camera
    lens: Intrinsics


@dataclass(frozen=True)
class Rig:
    """The first camera faces forward. At least one sensor measures depth."""

    eyes: tuple[Eye, ...] = ()
    lidars: tuple[Lidar, ...] = ()


@dataclass(frozen=True, eq=False)
class Scan:
    """One sweep of a lidar: the returns, of shape (n, 3), forward, left and up from it."""

    points: Floats
    world_from_lidar: Floats
    taken_s: float = 0.0
    lidar: int = 0  # its place in the rig
    masked: Mask | None = None  # the returns that are not to be mapped. A body leaves this out

    def in_world(self) -> Floats:
        pose = self.world_from_lidar.astype(np.float32)
        moved: Floats = self.points @ pose[:3, :3].T + pose[:3, 3]
        return moved


@dataclass(frozen=True)
class Markers:
    """What a body in an arena senses beside its scan. Places are in its pose's frame."""

    in_sight: dict[str, Point2]  # flags, switches and doors, by name
    own_goal: Point2
    forward_mps: float
    has_flag: bool
    events: tuple[str, ...] = ()  # that it senses now, or has since its last report


@dataclass(frozen=True)
class Observation:
    """What the body reports at one instant of its own clock, with z = 0 on the floor it woke on.

    It has at most one reading from each sensor, in the rig's order. Each carries the pose at which
    it was taken. `time_s` and `pose` are those of the first frame, or else of the first scan.
    """

    time_s: float
    pose: Pose
    frames: tuple[Frame, ...] = ()
    scans: tuple[Scan, ...] = ()
    ground_m: float = 0.0  # the height of the floor under the robot
    battery: float | None = None  # the share that is left
    markers: Markers | None = None

    @property
    def frame(self) -> Frame:
        """For a caller who knows that there is one."""
        return self.frames[0]
