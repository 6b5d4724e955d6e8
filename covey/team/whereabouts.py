"""Where teams are to be found: the configs in a folder, and the simulations that are running.

This module is on `covey stop`'s way, so it imports little.
"""

import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from covey.core.errors import InputError
from covey.core.files import read_text, write_json
from covey.core.paths import files_in
from covey.core.text import shown

TEAM_FILE = "team.toml"
# By its text, so that a config with a mistake in it still counts, and no other is taken instead.
_OF_A_TEAM = re.compile(r"^\s*\[?\s*(team|body)\s*[].=]", re.MULTILINE | re.IGNORECASE)


class Simulation(NamedTuple):
    folder: Path
    started_in: Path


def config_in(path: Path) -> Path:
    """The config that a folder stands for. Any other path stands for itself."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path's can raise)
        return path
    if has_ended(path):
        raise InputError(
            f"The run in {shown(path)} has ended, so there is no team to reach. "
            "`covey sim --stay` keeps one alive."
        )
    match configs_in(path):
        case [only]:
            return only
        case []:
            raise InputError(
                f"The folder {shown(path)} holds no config with a [team] table. Give one, or the "
                "folder of a simulation that has finished starting."
            )
        case several:
            names = ", ".join(shown(each.name) for each in several)
            raise InputError(f"The folder {shown(path)} holds several configs: {names}. Give one.")


def configs_in(folder: Path) -> list[Path]:
    """Only its team.toml, if it has one."""
    found = []
    with suppress(OSError, ValueError):
        for path in files_in(folder, ".toml"):
            with suppress(InputError):
                if path.is_file() and _OF_A_TEAM.search(read_text(path, "config")):
                    found.append(path)
    return [path for path in found if path.name == TEAM_FILE] or found


def has_ended(folder: Path) -> bool:
    return (folder / "result.json").exists() and not is_running(folder)


def is_running(folder: Path) -> bool:
    """Whether a simulation is at work in it."""
    try:
        with _locked(folder, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextmanager
def running(folder: Path) -> Iterator[None]:
    """Let commands find this simulation. The lock goes with the process, however that ends."""
    entry = _register() / f"{secrets.token_hex(8)}.json"
    with ExitStack() as stack:
        with suppress(OSError):  # it can still be reached by its config
            stack.enter_context(_locked(folder, fcntl.LOCK_EX))
            entry.parent.mkdir(parents=True, exist_ok=True)
            paths = {"folder": str(folder.resolve()), "started_in": str(Path.cwd())}
            write_json(entry, {"format": 1, **paths})
            stack.callback(entry.unlink, missing_ok=True)
        yield


def simulations() -> list[Simulation]:
    """This user's, that are running now."""
    found = set()
    for entry in _register().glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            told = json.loads(entry.read_bytes())
            if is_running(Path(told["folder"])):
                found.add(Simulation(Path(told["folder"]), Path(told["started_in"])))
            else:
                entry.unlink()  # it was killed
    return sorted(found)


def _register() -> Path:
    return platformdirs.user_state_path("covey") / "running"


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
