"""Kinds of body by name: ROS 2, and those of installed packages."""

from importlib.metadata import entry_points

from pydantic import ValidationError, create_model

from covey.agent.config import Hardware
from covey.core.errors import InputError, suggest
from covey.core.respelling import respelt
from covey.core.robot import Settings
from covey.core.validation import explained
from covey.deploy.driver import BodyKind

_GROUP = "covey.bodies"


def body_kind(name: str) -> BodyKind:
    if name == "ros2":
        from covey.deploy.ros.body import ROS2  # slow to import

        return ROS2
    installed = {entry.name.lower(): entry for entry in entry_points(group=_GROUP)}
    if name not in installed:
        raise InputError(
            f"body.kind cannot be {name!r}. {suggest(name, ['ros2', *installed])} A "
            "package that adds a kind of body must be installed in covey's own environment."
        )
    source = installed[name].value
    try:
        kind = installed[name].load()
    except Exception as error:
        raise InputError(
            f"The body {name!r} cannot be loaded from {source} ({error!r}). Correct its package, "
            "or install what that needs."
        ) from error
    if not (isinstance(kind, BodyKind) and _is_settings(kind.settings) and callable(kind.connect)):
        raise InputError(
            f"The body {name!r} cannot be made from {source}. Its entry point must name a "
            "BodyKind(settings, connect), whose settings are a subclass of Settings."
        )
    return kind


def body_settings(body: Hardware) -> Settings:
    """The rest of the [body] table, as its kind reads it."""
    # Checked as a table of a config, so that a mistake is named in full.
    config = create_model("Config", body=(body_kind(body.kind).settings, ...))
    table = respelt(config, {"body": body.model_extra})
    try:
        settings: Settings = dict(config.model_validate(table))["body"]
    except ValidationError as error:
        raise InputError(explained(config, error)) from None
    return settings


def _is_settings(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)
