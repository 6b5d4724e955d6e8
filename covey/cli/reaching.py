"""What the commands for a live team share: their options, and which team is meant."""

import logging
import os
import re
import shlex
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from covey.core.errors import InputError
from covey.core.names import NAME_PATTERN
from covey.core.text import shown
from covey.team.whereabouts import config_in, configs_in, has_ended, is_running, simulations

if TYPE_CHECKING:
    from covey.team import Team

_log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_VARIABLE = "COVEY_TEAM"
CONFIG_HELP = (
    "CONFIG is a file with a [team] table, or a running simulation's folder. Without it: "
    f"${_VARIABLE}, or the only team in this folder."
)

Config = Annotated[Path | None, typer.Argument(metavar="[CONFIG]", help=CONFIG_HELP)]
Keys = Annotated[Path | None, typer.Option(metavar="DIR", help="An operator's keys.")]
Timeout = Annotated[float, typer.Option(metavar="S", min=0.1, help="How long to wait for a robot.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def with_team(
    config: Path | None,
    keys: Path | None,
    timeout_s: float,
    work: "Callable[[Team], Awaitable[_Result]]",
) -> _Result:
    """Join for as long as the work takes, and spare the radio the map."""
    path = team_config(config)

    import asyncio

    from covey.team import join

    async def run() -> _Result:
        async with join(path, keys, timeout_s, with_map=False) as team:
            return await work(team)

    return asyncio.run(run())


def team_config(given: Path | None) -> Path:
    """The file to join by. If none is given, it takes a team only if no other could be meant."""
    if given is not None:
        return config_in(given)
    if named := os.environ.get(_VARIABLE):
        _log.info("Team: %s, from $%s.", shown(named), _VARIABLE)
        return config_in(Path(os.path.expanduser(named)))  # noqa: PTH111 (Path's can raise)
    here, elsewhere = _teams_at_hand()
    if len(here) != 1:
        raise InputError(_which_team(here, elsewhere))
    _log.info("Team: %s.", _described(here[0]))
    return config_in(here[0])


def config_first(words: Sequence[str] | None) -> tuple[Path | None, list[str]]:
    """Parts `[CONFIG] ROBOT...`. A robot's state folder has its name, and is no config."""
    if not words:
        return None, []
    first, *rest = words
    if is_config(first) or "/" in first or os.path.isfile(first):  # noqa: PTH113
        return Path(first), rest
    return None, [first, *rest]


def is_config(word: str) -> bool:
    if not os.path.isdir(word):  # noqa: PTH112 (Path's can raise)
        return word.lower().endswith(".toml")
    return bool(configs_in(Path(word))) or is_running(Path(word)) or has_ended(Path(word))


def robot_names(words: Sequence[str]) -> tuple[str, ...]:
    for word in words:
        if word.lower().endswith(".toml"):
            raise InputError(f"{word!r} is a config, not a robot. Give CONFIG first.")
        if not re.fullmatch(NAME_PATTERN, word):
            raise InputError(f"{word!r} cannot be a robot's name. Give names with spaces between.")
    return tuple(words)


def _teams_at_hand() -> tuple[list[Path], list[Path]]:
    """This folder's configs and the simulations that were started in it; and other simulations."""
    cwd = Path.cwd()
    if is_running(cwd) or has_ended(cwd):
        return [Path()], []
    here, elsewhere = configs_in(Path()), list[Path]()
    for folder, started_in in simulations():
        short = folder.relative_to(cwd) if folder.is_relative_to(cwd) else folder
        (here if started_in == cwd else elsewhere).append(short)
    return here, elsewhere


def _which_team(here: list[Path], elsewhere: list[Path]) -> str:
    cause = "several teams are at hand" if here else "this folder has no team"
    remedy = f"Give CONFIG after the command's name, or set ${_VARIABLE} to it"
    if choices := [f"\n  {_described(each)}" for each in (*here, *elsewhere)]:
        return f"CONFIG is missing, and {cause}. {remedy}:{''.join(choices)}"
    return (
        f"CONFIG is missing, and {cause}. {remedy}: a file with a [team] table, as a robot has, "
        "or the folder of a running `covey sim --stay`."
    )


def _described(team: Path) -> str:
    return shown(shlex.quote(str(team))) + (" (a simulation)" if is_running(team) else "")
