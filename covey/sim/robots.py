"""A simulated robot's body, and how it stands on the ground."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Protocol

import numpy as np
from pydantic import Field

from covey.core.arrays import Floats
from covey.core.geometry import Pose, Twist
from covey.core.robot import Chassis, Settings
from covey.core.sensors import Camera, Observation, Rig
from covey.sim.footprints import WHEELBASE_SHARE, half_sides_m, is_round, placed
from covey.sim.odometry import Odometry
from covey.sim.terrain import Terrain

_Sway = Annotated[float, Field(strict=True, ge=0, le=0.3)]
_WHEELS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


class Gait(Settings):
    """How a body on legs rocks while it moves."""

    pitch_rad: _Sway = math.radians(3)
    roll_rad: _Sway = math.radians(2)
    strides_per_s: Annotated[float, Field(strict=True, gt=0, le=10)] = 2.3
    lag_s: Annotated[float, Field(strict=True, ge=0, le=0.2)] = 0.01  # of the tilt that it reports

    def sway_rad(self, time_s: float) -> tuple[float, float]:
        """Pitch and roll. It rolls to each side in turn, so half as often."""
        phase = math.tau * self.strides_per_s * time_s
        return self.pitch_rad * math.sin(phase), self.roll_rad * math.cos(phase / 2)


@dataclass
class Robot:
    name: str
    chassis: Chassis
    sensors: Rig | Camera  # a lone camera gets the world's lens
    pose: Pose  # the truth. The robot is told only its odometry's.
    _: KW_ONLY
    gait: Gait | None = None
    deck_m: float | None = None  # its own sensors see its body up to here, by default all of it
    battery_s: float | None = None  # how long a full battery lasts, if it has a gauge
    battery: float = 1.0  # the share that is left
    path_m: float = 0.0
    collisions: int = 0  # ticks on which it ran into anything
    teammate_collisions: int = 0  # those of them on which that was another robot
    has_fallen: bool = False
    is_moving: bool = False
    nearest_person_m: float = math.inf  # between their edges, while it was closing the gap itself
    trajectory: list[Pose] = field(default_factory=list)  # a pose for each tick
    odometry: Odometry = field(init=False)
    _collided_on: int = field(default=-1, init=False)

    def __post_init__(self) -> None:
        self.odometry = Odometry(self.pose)

    @property
    def camera(self) -> Camera:
        """Its first. A config names one even for a robot that has none."""
        if isinstance(self.sensors, Camera):
            return self.sensors
        return self.sensors.eyes[0].camera if self.sensors.eyes else Camera()

    @property
    def can_drive(self) -> bool:
        return not self.has_fallen and self.battery > 0

    def collide(self, with_teammate: bool) -> None:
        if self._collided_on != (tick := len(self.trajectory)):
            self._collided_on = tick
            self.collisions += 1
            self.teammate_collisions += with_teammate

    def stance(self, terrain: Terrain, time_s: float) -> Floats:
        """How the ground and its gait lift and tilt its base: a 4x4 transform within its pose."""
        height_m, pitch_rad, roll_rad = (0.0, 0.0, 0.0) if terrain.is_flat else self._rest(terrain)
        if self.gait and self.is_moving:
            nod_rad, lean_rad = self.gait.sway_rad(time_s)
            pitch_rad, roll_rad = pitch_rad + nod_rad, roll_rad + lean_rad
        cp, sp = math.cos(pitch_rad), math.sin(pitch_rad)
        cr, sr = math.cos(roll_rad), math.sin(roll_rad)
        return np.array(
            [
                [cp, sp * sr, sp * cr, 0],
                [0, cr, -sr, 0],
                [-sp, cp * sr, cp * cr, height_m],
                [0, 0, 0, 1],
            ]
        )

    def _rest(self, terrain: Terrain) -> tuple[float, float, float]:
        """The height, pitch and roll of the plane that best fits the ground under four wheels."""
        reach_m = WHEELBASE_SHARE * np.array(half_sides_m(self.chassis))
        if is_round(self.chassis):
            reach_m /= math.sqrt(2)
        heights_m = terrain.heights_m(placed(_WHEELS * reach_m, self.pose))
        ahead, leftward = (heights_m @ _WHEELS / (4 * reach_m)).tolist()
        return float(heights_m.mean()), -math.atan(ahead), math.atan(leftward)


class Bodies(Protocol):
    """A world, as far as a launcher needs one."""

    robots: dict[str, Robot]
    tick_s: float
    ticks: int

    def rig(self, name: str) -> Rig: ...

    def observe(self, name: str) -> Observation: ...

    def advance(self, commands: Mapping[str, Twist]) -> None:
        """By a tick. A robot that has no command stands still."""
