"""Loading a config to run its robot: finding its files, reading its goals, checking it whole."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from covey.agent.config import ArenaTask, GoalEntry, Hardware, RobotConfig, read_settings
from covey.coordination.notes import PlanNote
from covey.coordination.strategies import strategy_named
from covey.core.documents import errors_in
from covey.core.errors import InputError
from covey.core.goals import Goal, photo_path
from covey.core.vlm import Vlm
from covey.language.command import Command

if TYPE_CHECKING:
    from covey.language.given import Mission

_log = logging.getLogger(__name__)

_LOOKS_UP_RAD = -0.35


def load_config(path: Path) -> tuple[RobotConfig, list[Goal | PlanNote]]:
    """The config and its goals. Paths in it are relative to its own folder.

    It loads a model only for a goal that is a need or a recording.
    """
    config = read_settings(path, RobotConfig)
    with errors_in(path):
        strategy_named(config.strategy)
        config = config.model_copy(update={"search": config.search.found_from(path)})
        goals = [_goal(entry, path.parent) for entry in config.goals]
    ids = [goal.id for goal in goals]
    if repeated := next((goal for goal in goals if ids.count(goal.id) > 1), None):
        raise InputError(
            f"{path}: the goal {repeated.text!r} or its id {repeated.id!r} is listed twice. "
            "Remove one, or give each an id of its own."
        )
    is_placed = config.frame or config.start_pose
    if isinstance(config.body, Hardware) and config.safety.zones and not is_placed:
        raise InputError(
            f"{path}: safety.zones are in no frame, so they would move whenever the odometry is "
            "reset. At the top of the config, add start_pose = [x, y, yaw] for a marked spot where "
            'you put the robot down, or frame = "NAME" if it localises in a map of its own.'
        )
    if config.camera.pitch_rad < _LOOKS_UP_RAD:
        _log.warning(
            "%s: camera.pitch_rad = %g points the optical axis upward, so the robot will see too "
            "little floor to drive on. A camera that looks down has a positive pitch.",
            path,
            config.camera.pitch_rad,
        )
    found = {"perception": config.perception.found_from(path), "vlm": _vlm(config, path)}
    return config.model_copy(update=found | {"arena": _arena(config, path)}), goals


def _arena(config: RobotConfig, path: Path) -> ArenaTask | None:
    ignored = {
        f"body.kind = {config.body.kind!r}": isinstance(config.body, Hardware),
        "safety.zones": config.safety.zones,
        "safety.on_isolation = 'return'": config.safety.on_isolation == "return",
        "start_pose": config.start_pose,
        "goals": config.goals,
        "[vlm]": config.vlm,
    }
    if config.arena and (setting := next(filter(ignored.get, ignored), None)):
        raise InputError(f"{path}: a robot with [arena] cannot follow {setting}. Remove one.")
    return config.arena and config.arena.found_from(path)


def _vlm(config: RobotConfig, path: Path) -> Vlm | None:
    if config.vlm and config.vlm.url:
        from covey.models.vlm import model_for  # here, so that only its users load its libraries

        with errors_in(path):
            model_for(config.vlm)
    return config.vlm and config.vlm.found_from(path)


def _goal(entry: GoalEntry, folder: Path) -> Goal | PlanNote:
    if not isinstance(goal := _read_find(entry, folder), Goal):
        return _plan_note(entry, goal)
    # Named by content, so that a goal given to several robots is one goal.
    digest = hashlib.sha256(goal.photo or goal.text.lower().encode()).hexdigest()
    return replace(goal, id=entry.id or f"g-{digest[:8]}", category=entry.category)


def _plan_note(entry: GoalEntry, mission: "Mission") -> "PlanNote":
    if "." in (entry.id or ""):
        raise InputError(
            f"The mission's id {entry.id!r} has a dot, as only a step's may. Remove it."
        )
    return PlanNote.of(entry.id or f"m-{mission.plan.digest[:8]}", mission.text, mission.plan)


def _read_find(entry: GoalEntry, folder: Path) -> "Goal | Mission":
    # Here, since the parser and its libraries take 40 MB, and most robots start with no goal.
    from covey.language.automata.reading import read_file, read_saved
    from covey.language.given import Mission, checked_text, read_given

    if entry.plan is not None:
        return Mission(checked_text(entry.find), read_saved(entry.plan))
    if entry.find.lower().endswith((".toml", ".json")):
        return Mission(*read_file(folder / entry.find)[:2])
    if entry.command is not None:
        try:
            return Command.model_validate_json(entry.command).goal("", checked_text(entry.find))
        except ValidationError:
            raise InputError(
                f"The command of the goal {entry.find[:80]!r} is damaged. Remove that key."
            ) from None
    if entry.kind and not photo_path(entry.find, folder):
        return Goal("", entry.kind, checked_text(entry.find))
    return read_given(entry.find, folder)
