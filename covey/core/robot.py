"""What a robot's body is like."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Settings(BaseModel):
    """A table of a config file: frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Chassis(Settings):
    """A base that turns on the spot. The defaults are the HM3D-M3 benchmark's robot.

    It is round, unless it has a length and a width. Then `radius_m` is that of its corners.
    """

    radius_m: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.18
    height_m: Annotated[float, Field(strict=True, ge=0.15, le=2.5)] = 1.0
    max_speed_mps: Annotated[float, Field(strict=True, gt=0, le=5)] = 0.5
    max_turn_radps: Annotated[float, Field(strict=True, gt=0, le=10)] = math.radians(60)
    length_m: Annotated[float, Field(strict=True, gt=0, le=1.6)] | None = None
    width_m: Annotated[float, Field(strict=True, gt=0, le=1.2)] | None = None
    step_m: Annotated[float, Field(strict=True, ge=0, le=0.2)] = 0.02  # the highest that it mounts
    slope_rad: Annotated[float, Field(strict=True, ge=0, le=0.6)] = 0.0
    max_accel_mps2: Annotated[float, Field(strict=True, gt=0, le=20)] = 1.0
    max_turn_accel_radps2: Annotated[float, Field(strict=True, gt=0, le=50)] = 3.0

    @property
    def half_sides_m(self) -> tuple[float, float] | None:
        """Half its length and half its width, unless it is round."""
        return (self.length_m / 2, self.width_m / 2) if self.length_m and self.width_m else None

    @property
    def half_width_m(self) -> float:
        """Half of what it needs of a gap."""
        return min(self.half_sides_m or [self.radius_m])

    @model_validator(mode="before")
    @classmethod
    def _around_its_corners(cls, table: Any) -> Any:
        if isinstance(table, dict):
            match table.get("length_m"), table.get("width_m"):
                case (int() | float() as length_m, int() | float() as width_m):
                    return table | {"radius_m": math.hypot(length_m, width_m) / 2}
                case (length_m, width_m) if (length_m is None) != (width_m is None):
                    raise ValueError("Give both length_m and width_m, or only radius_m")
        return table
