"""What a robot's body is like, and what it senses."""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from covey.core.arrays import Floats
from covey.core.camera import Frame, base_from_camera
from covey.core.geometry import Pose


class Settings(BaseModel):
    """A table of a config file: frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Chassis(Settings):
    """A round base that turns on the spot. The defaults are the HM3D-M3 benchmark's robot."""

    radius_m: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.18
    height_m: Annotated[float, Field(strict=True, ge=0.15, le=2.5)] = 1.0
    max_speed_mps: Annotated[float, Field(strict=True, gt=0, le=5)] = 0.5
    max_turn_radps: Annotated[float, Field(strict=True, gt=0, le=10)] = math.radians(60)


class Camera(Settings):
    """Where the RGB-D camera sits, and how far its depth is trusted."""

    height_m: Annotated[float, Field(strict=True, gt=0, le=2.5)] = 0.88
    pitch_rad: Annotated[float, Field(strict=True, ge=-math.pi / 2, le=math.pi / 2)] = (
        0.0  # positive is down
    )
    range_m: Annotated[float, Field(strict=True, ge=1, le=15)] = 5.0

    def world_from_camera(self, pose: Pose) -> Floats:
        return pose.matrix() @ base_from_camera(self.height_m, self.pitch_rad)


@dataclass(frozen=True)
class Observation:
    """What the body reports at one instant of its own clock."""

    time_s: float
    pose: Pose
    frame: Frame
