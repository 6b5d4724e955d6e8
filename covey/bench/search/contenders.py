"""The entries of `--strategy`: each a strategy, and the settings and faults that it runs with."""

import math
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from covey.agent.config import Perception, RobotConfig
from covey.bench.search.co_navgpt import Commander
from covey.coordination.briefing import needs_vlm
from covey.coordination.strategies import CENTRALISED, strategy_named
from covey.coordination.strategy import Strategy
from covey.coordination.tactics import Tactics
from covey.core.errors import InputError, suggest
from covey.core.names import SIM_MISSION
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.core.validation import explained
from covey.core.vlm import Vlm
from covey.sim.builds import MAX_ROBOTS
from covey.sim.faults import Fault, Kind, read_faults
from covey.sim.launch import FRAME
from covey.sim.starts import CLEARANCE_M
from covey.sim.world import check_speeds

UNKNOWN_STARTS = "unknown-starts"

_FIXED = {"name": "r0", "frame": FRAME, "body": {"port": 1}}
_BETWEEN_ENTRIES = re.compile(r",(?!\s*r\d+\b)")  # but not between a partition's robots
_BEFORE_A_FAULT = re.compile(r"\+(?!\d)")  # but not in 1e+5
_KEYS = [
    "team.budget_bytes_per_s",
    *(f"search.{key}" for key in Tactics.model_fields),
    *(f"camera.{key}" for key in Camera.model_fields),
    *(f"chassis.{key}" for key in Chassis.model_fields),
]


@dataclass(frozen=True)
class Contender:
    label: str
    config: RobotConfig  # of every robot, but for its name
    robots: int | None = None  # it plays with only the first few of an episode's
    faults: tuple[Fault, ...] = ()

    @property
    def has_unknown_starts(self) -> bool:
        return self.config.frame is None

    @property
    def needs_vlm(self) -> bool:
        return needs_vlm(self.strategies()(self.config.strategy))

    def strategies(self) -> Callable[[str], Strategy]:
        """What makes each robot's, for one run."""
        return Commander().enlist if self.config.strategy == CENTRALISED else strategy_named

    def asking(self, vlm: Vlm | None) -> Self:
        return replace(self, config=self.config.model_copy(update={"vlm": vlm}))

    def with_smart_cameras(self) -> Self:
        """As under `covey sim --perception modelled`. Its stored run tells that by this."""
        perception = Perception(device="body")
        return replace(self, config=self.config.model_copy(update={"perception": perception}))

    def logging_in(self, subfolder: str) -> Self:
        """With the log of its VLM, if it has one, a folder further down."""
        if (vlm := self.config.vlm) is None or vlm.log is None:
            return self
        return self.asking(vlm.model_copy(update={"log": f"{vlm.log}/{subfolder}"}))

    def config_of(self, robot: str) -> RobotConfig:
        return self.logging_in(robot).config.model_copy(update={"name": robot})


@dataclass(frozen=True)
class Hardships:
    """Those that every entry meets, beside its own, and the runs that they must fit."""

    faults: Sequence[str] = ()
    unknown_starts: bool = False
    most_robots: int = MAX_ROBOTS
    limit_s: float = math.inf


_NONE = Hardships()


def read_contenders(
    entries: str, settings: Sequence[str] = (), hardships: Hardships = _NONE
) -> list[Contender]:
    """From "covey,covey:search.intents=false+loss:0.3". An entry's settings overrule `settings`."""
    read_faults(hardships.faults, hardships.most_robots, hardships.limit_s)
    common = read_settings(settings, "--set")
    _config("covey", common, "--set")
    labels = [label.strip() for label in _BETWEEN_ENTRIES.split(entries)]
    if repeated := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(f"--strategy lists {repeated} twice. Remove one.")
    return [_contender(label, common, hardships) for label in labels]


def read_settings(settings: Sequence[str], option: str) -> dict[str, Any]:
    values = {}
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if not (key and value):
            raise InputError(
                f"{option}: {setting!r} is not KEY=VALUE. Write it like search.intents=false."
            )
        try:
            values[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = value  # a word needs no quotes
    return values


def _contender(label: str, common: dict[str, Any], hardships: Hardships) -> Contender:
    option = f"--strategy {label}"
    entry, *own = (part.strip() for part in _BEFORE_A_FAULT.split(label))
    strategy, *settings = entry.split(":")
    if "=" in strategy:
        raise InputError(
            f"--strategy: {strategy} is a setting. Put a colon before each, as in covey:{strategy}."
        )
    if kind := next((word for word in (strategy, *settings) if word in set(Kind)), None):
        raise InputError(
            f"{option}: {kind} is a fault. Put a plus before it, as in covey+loss:0.3."
        )
    if any("=" in text for text in own):
        raise InputError(f"{option}: Put settings before faults, as in covey:robots=2+loss:0.3.")
    try:
        if strategy != CENTRALISED:
            strategy_named(strategy, also_offered=[CENTRALISED])
    except InputError as error:
        raise InputError(f"--strategy: {error}") from None
    values = common | read_settings(settings, option)
    robots = values.pop("robots", None)
    if robots is not None and (type(robots) is not int or robots < 1):
        raise InputError(f"{option}: robots cannot be {robots!r}. Give a whole number from 1.")
    config = _config(strategy, values, option)
    if hardships.unknown_starts or UNKNOWN_STARTS in own:
        if strategy == CENTRALISED:
            raise InputError(
                f"{option}: its commander needs every robot on one map from the start. Leave out "
                f"{UNKNOWN_STARTS}."
            )
        config = config.model_copy(update={"frame": None})
    texts = [*hardships.faults, *(text for text in own if text != UNKNOWN_STARTS)]
    faults = read_faults(texts, hardships.most_robots, hardships.limit_s, f"{option}: the fault")
    return Contender(label, config, robots, faults)


def _config(strategy: str, values: dict[str, Any], option: str) -> RobotConfig:
    tables: dict[str, Any] = {"team": {"mission": SIM_MISSION}}
    for key, value in values.items():
        if key not in _KEYS:
            raise InputError(f"{option}: {key} is not a key that can be set. {_remedy(key)}")
        table, name = key.split(".")
        tables.setdefault(table, {})[name] = value
    try:
        config = RobotConfig.model_validate(tables | _FIXED | {"strategy": strategy})
    except ValidationError as error:
        raise InputError(f"{option}: {explained(RobotConfig, error)}") from None
    config = config.model_copy(update={"search": config.search.found_from(Path("here"))})
    if config.chassis.radius_m > CLEARANCE_M:
        raise InputError(
            f"{option}: a robot of radius {config.chassis.radius_m} m may not fit at its start. "
            f"Keep chassis.radius_m to {CLEARANCE_M}."
        )
    check_speeds(config.chassis, option)
    return config


def _remedy(key: str) -> str:
    if key in ("robots", "goals", "strategy", "perception", "seed", "ticks"):
        return f"Use --{key}."
    whole = [each for each in _KEYS if each.endswith(f".{key}")]
    return suggest(whole[0] if len(whole) == 1 else key, _KEYS)
