"""What a path on the command line holds."""

import logging
import os
import shlex
from pathlib import Path
from typing import Protocol

from covey.comms.disk_format import FILE_NAME as STATE_FILE
from covey.console.playback.history import History
from covey.console.playback.still import MAP_FILE, Still
from covey.console.source import Source
from covey.core.errors import InputError
from covey.team.archive import FILE_NAME, SUFFIX, Archive, read_archive
from covey.team.whereabouts import configs_in, has_ended, is_running

_log = logging.getLogger(__name__)


class Run(Source, Protocol):
    """It opens at its end."""

    duration_s: float
    time_s: float
    is_modelled: bool  # its perception, as far as the records tell

    def seek(self, time_s: float) -> None: ...


def is_run(path: Path) -> bool:
    """Rather than a config, or a folder by which a live team is reached."""
    if not os.path.exists(path):  # noqa: PTH110 (Path's can raise)
        return path.suffix.lower() != ".toml"
    if not path.is_dir():
        return path.suffix.lower() in (SUFFIX, ".json", ".ply")
    is_stored = os.path.exists(path / FILE_NAME) or has_ended(path)  # noqa: PTH110
    return not is_running(path) and (is_stored or not configs_in(path))


def open_run(path: Path) -> Run:
    stored = read_run(path)
    return History(stored) if isinstance(stored, Archive) else stored


def read_run(path: Path) -> Archive | Still:
    """From a run's folder or a file in it, or from a benchmark's result."""
    try:
        return _read(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None


def advice_to_collect(folder: Path) -> str | None:
    """If it has robots' state that no simulation is going to store, as when one was killed."""
    has_state = (folder / STATE_FILE).exists() or any(folder.glob(f"*/{STATE_FILE}"))
    if not has_state or (folder / FILE_NAME).exists() or is_running(folder):
        return None
    command = shlex.join(["covey", "collect", str(folder)])
    return f"{folder} has robots' state but no {FILE_NAME}. Gather it: `{command}`."


def _read(path: Path) -> Archive | Still:
    if path.name.lower() in ("result.json", "objects.json", MAP_FILE) and path.is_file():
        path = path.parent
    if path.suffix.lower() == ".json" and path.is_file():
        return read_archive(_archive_beside(path))
    if path.is_dir() and not (path / FILE_NAME).exists():
        lacks = advice_to_collect(path)
        if (path / MAP_FILE).exists():
            if lacks:
                _log.warning("%s This is only the final map.", lacks)
            return Still(path)
        if lacks:
            raise InputError(lacks)
        within = (found for depth in range(4) for found in path.glob(f"{'*/' * depth}*{SUFFIX}"))
        if example := next(within, None):
            raise InputError(f"{path} is a folder of runs. Name one of them, such as {example}.")
    return read_archive(path)


def _archive_beside(result: Path) -> Path:
    if (archive := result.with_suffix(SUFFIX)).exists():
        return archive
    if result.resolve().parent.parent.name == "runs":
        raise InputError(
            f"{result} has no {archive.name} beside it to play. If it is a benchmark's result, "
            "delete it and run the benchmark again, which plays only what is missing."
        )
    raise InputError(
        f"{result} is not a run. Name a run's folder, or a benchmark's runs/STRATEGY/e0000.json."
    )
