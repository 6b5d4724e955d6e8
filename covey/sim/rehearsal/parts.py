"""The part that a simulated robot plays: a profile, or a config that is meant for the field."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from covey.agent.config import Hardware, RobotConfig
from covey.agent.loading import load_config
from covey.coordination.notes import PlanNote
from covey.core.errors import InputError, suggest
from covey.core.goals import Goal
from covey.core.sensors import Camera, Lidar, Mount
from covey.deploy.bodies import body_settings
from covey.deploy.profiles import PROFILES, profile_text
from covey.deploy.ros.settings import RosBody
from covey.sim.builds import Build
from covey.sim.robots import Gait

_LEGS_M = 0.25  # a base frame this high above the floor stands on legs
_BATTERY_S = 3600.0

_Sensor = TypeVar("_Sensor", bound=Mount)


@dataclass(frozen=True)
class Part:
    config: RobotConfig
    body: RosBody
    path: Path | None = None  # of its config, unless it is a profile
    goals: tuple[Goal | PlanNote, ...] = ()

    @property
    def build(self) -> Build:
        """The mounts are the config's numbers, whether the agent reads them there or from tf."""
        body, chassis = self.body, self.config.chassis
        lowest_m = min(sensor.height_m for sensor in (*body.cameras, *body.lidars))
        return Build(
            chassis=chassis,
            cameras=tuple(_plain(Camera, camera) for camera in body.cameras),
            lidars=tuple(_plain(Lidar, lidar) for lidar in body.lidars),
            gait=Gait() if body.base_height_m >= _LEGS_M else None,
            deck_m=max(min(chassis.height_m, lowest_m / 2), 0.05),
            battery_s=_BATTERY_S if body.battery else None,
            perception=self.config.perception,
            safety=self.config.safety,
        )


def read_part(given: str) -> Part:
    if given in PROFILES:
        return _part(RobotConfig.model_validate(tomllib.loads(profile_text(given))), given)
    path = Path(given)
    if not (path.suffix or path.exists()):
        raise InputError(
            f"--profile cannot be {given!r}. {suggest(given, PROFILES)} Or give a ROBOT.toml."
        )
    config, goals = load_config(path)
    return _part(config, given, path, tuple(goals))


def _part(
    config: RobotConfig,
    source: str,
    path: Path | None = None,
    goals: tuple[Goal | PlanNote, ...] = (),
) -> Part:
    if not (isinstance(config.body, Hardware) and config.body.kind == "ros2"):
        raise InputError(
            f"{source}: body.kind is {config.body.kind!r}, and a rehearsal can play only 'ros2'. "
            "Start from `covey init generic`."
        )
    try:
        body = body_settings(config.body)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    assert isinstance(body, RosBody)
    if path:
        config = config.model_copy(update={"perception": config.perception.found_from(path)})
    return Part(config, body, path, goals)


def _plain(kind: type[_Sensor], sensor: _Sensor) -> _Sensor:
    """Without its topics."""
    return kind(**{name: getattr(sensor, name) for name in kind.model_fields})
