"""Checking a robot without moving it."""

from collections.abc import Iterator
from pathlib import Path

from covey.agent.config import Hardware, RobotConfig
from covey.agent.loading import load_config
from covey.core.errors import InputError
from covey.core.goals import Goal
from covey.core.robot import Settings
from covey.deploy.bodies import body_kind, body_settings
from covey.deploy.doctor.any_body import check_driver
from covey.deploy.doctor.findings import Check, Finding, Status
from covey.deploy.doctor.models import check_models
from covey.deploy.doctor.ros_body import check_ros
from covey.deploy.doctor.team import check_team
from covey.deploy.ros.settings import RosBody
from covey.language.understanding import understood

__all__ = ["Finding", "Status", "examine"]


def examine(path: Path, watch_s: float) -> Iterator[Finding]:
    """Raises InputError for a config that cannot be read. All else is a finding."""
    config, goals = load_config(path)
    if isinstance(config.body, Hardware):
        try:
            settings = body_settings(config.body)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        yield from Check("body").shielded(_body(config, settings, watch_s))
    else:
        yield Check("body").skipped("hardware, and this body is the simulator's")
    for goal in goals:
        meaning = understood(goal) if isinstance(goal, Goal) else f"a mission: {goal.text}"
        yield Check("goal", goal.id).ok(f"It is understood as {meaning}.")
    yield from Check("keys").shielded(check_team(config, path, watch_s))
    yield from Check("models").shielded(check_models(config, path))


def _body(config: RobotConfig, settings: Settings, watch_s: float) -> Iterator[Finding]:
    if isinstance(settings, RosBody):
        yield from check_ros(settings, watch_s)
    else:
        with body_kind(config.body.kind).connect(settings, config.chassis) as driver:
            yield from check_driver(driver, watch_s)
