"""A benchmark's folder. Each run is a file that is written whole, so it can always be resumed."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from filelock import FileLock, Timeout
from pydantic import JsonValue

from covey.bench.search.results import Failure, RunResult, Tape
from covey.bench.search.saved import SavedEpisode
from covey.bench.search.stored import Stored
from covey.core.errors import InputError
from covey.core.files import write_bytes
from covey.deploy.run_folder import claim_folder
from covey.team.archive import SUFFIX

_SETTINGS = "settings.json"
_CONTENTS = (_SETTINGS, "episodes", "runs", "failures", "report.md", "goals.csv")
_REDO = "Delete it, and it will be made again."


class _Settings(Stored):
    format: Literal[1]  # with no default, so that no other settings.json passes for ours
    options: dict[str, JsonValue]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def episode(self, name: str) -> SavedEpisode | None:
        path = self._episode_path(name)
        return SavedEpisode.read(path, "episode file", _REDO) if path.exists() else None

    def run(self, episode: str, strategy: str) -> RunResult | None:
        path = self._run_path("runs", episode, strategy)
        return RunResult.read(path, "result", _REDO) if path.exists() else None

    def keep(self, piece: SavedEpisode | Tape | RunResult | Failure) -> None:
        if isinstance(piece, SavedEpisode):
            piece.write(self._episode_path(piece.name))
        elif isinstance(piece, Tape):
            path = self.tape_path(piece.episode, piece.strategy)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, piece.packed)
        elif isinstance(piece, Failure):
            piece.write(self._run_path("failures", piece.episode, piece.strategy))
        else:
            piece.write(self._run_path("runs", piece.episode, piece.strategy))
            self._run_path("failures", piece.episode, piece.strategy).unlink(missing_ok=True)

    def tape_path(self, episode: str, strategy: str) -> Path:
        return self._run_path("runs", episode, strategy).with_suffix(SUFFIX)

    def _episode_path(self, name: str) -> Path:
        return self.path / "episodes" / f"{name}.json"

    def _run_path(self, outcome: str, episode: str, strategy: str) -> Path:
        subfolder = quote(strategy.replace(":", "+"), safe="+=@,")
        return self.path / outcome / subfolder / f"{episode}.json"


def is_benchmark(path: Path) -> bool:
    return (path / _SETTINGS).is_file()


def needs_place(folder: Path, path: Path) -> bool:
    """Whether a file at `path` would be in the way of a benchmark in `folder`."""
    folder, path = folder.resolve(), path.resolve()
    return folder.is_relative_to(path) or any(path.is_relative_to(folder / n) for n in _CONTENTS)


@contextmanager
def opened(path: Path | None, options: Mapping[str, JsonValue]) -> Iterator[Folder]:
    """A new folder, or one that was begun with the same `options`, for this process alone."""
    if path is not None and is_benchmark(path):
        earlier = _Settings.read(path / _SETTINGS, "settings file", "Name a new folder.")
        # One whose command failed before it kept anything may be tried again with other options.
        if (path / "episodes").exists() or (path / "runs").exists():
            _check_same(path, earlier.options, options)
    else:
        path = claim_folder(path, "bench")
    try:
        lock = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"--out {path} is in use by another benchmark. Wait for it, or name another folder."
        ) from None
    with lock:
        _Settings(format=1, options=dict(options)).write(path / _SETTINGS)
        yield Folder(path)


def _check_same(path: Path, old: Mapping[str, JsonValue], new: Mapping[str, JsonValue]) -> None:
    if changed := [option for option in {**old, **new} if old.get(option) != new.get(option)]:
        differences = "; ".join(
            f"{option} was {_shown(old.get(option))} and is now {_shown(new.get(option))}"
            for option in changed[:4]
        )
        raise InputError(
            f"--out {path} holds a benchmark with other settings: {differences}. Give the same "
            "settings to add to it, or name a new folder."
        )


def _shown(value: JsonValue) -> str:
    return "not given" if value in (None, []) else json.dumps(value)
