"""The folder of a long job, to which only the same command may come back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import JsonValue

from covey.bench.stored import Stored
from covey.core.errors import InputError
from covey.deploy.run_folder import claim_folder

SETTINGS = "settings.json"
LEARNED_PART = "covey learn"  # among the options of a training, and of no benchmark


class _Settings(Stored):
    format: Literal[1]  # with no default, so that no other settings.json passes for ours
    options: dict[str, JsonValue]


@contextmanager
def resumed(
    path: Path | None, options: Mapping[str, JsonValue], job: str, stem: str, work: Sequence[str]
) -> Iterator[Path]:
    """A new folder, or one that was begun with the same `options`, for this process alone.

    `job` names the work in errors. With no `path`, the folder is `runs/STEM-TIME`. Until
    something in it matches a pattern of `work`, it may be tried again with other options.
    """
    if path is not None and (path / SETTINGS).is_file():
        earlier = _Settings.read(path / SETTINGS, "settings file", "Name a new folder.")
        if (owner := _command(earlier.options)) != _command(options):
            raise InputError(f"--out {path} is a folder of `{owner}`. Name a new folder.")
        if any(any(path.glob(pattern)) for pattern in work):
            _check_same(path, job, earlier.options, options)
    else:
        path = claim_folder(path, stem)
    try:
        lock = FileLock(path / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"--out {path} is in use by another {job}. Wait for it, or name another folder."
        ) from None
    with lock:
        _Settings(format=1, options=dict(options)).write(path / SETTINGS)
        yield path


def _command(options: Mapping[str, JsonValue]) -> str:
    return f"covey learn {options[LEARNED_PART]}" if LEARNED_PART in options else "covey bench"


def _check_same(
    path: Path, job: str, old: Mapping[str, JsonValue], new: Mapping[str, JsonValue]
) -> None:
    if changed := [option for option in {**old, **new} if old.get(option) != new.get(option)]:
        differences = "; ".join(
            f"{option} was {_shown(old.get(option))} and is now {_shown(new.get(option))}"
            for option in changed[:4]
        )
        raise InputError(
            f"--out {path} holds a {job} with other settings: {differences}. Give the same "
            "settings to add to it, or name a new folder."
        )


def _shown(value: JsonValue) -> str:
    return "not given" if value in (None, []) else json.dumps(value)
