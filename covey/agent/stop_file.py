"""A stop that is left in a robot's state folder, which needs no network and no keys.

The file is named by the stop's id, and lists the robots that it is for, or none for all. The agent
deletes it once it has the stop. This module is on `covey stop`'s way, so it imports little.
"""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from covey.core.documents import read_toml, with_keys_as
from covey.core.errors import InputError
from covey.core.files import read_text
from covey.core.names import NAME_PATTERN
from covey.core.paths import beside

_FILE_NAME = re.compile(rf"stop-({NAME_PATTERN})")
_POLL_S = 0.02


class StopFile(NamedTuple):
    folder: Path
    id: str
    robots: tuple[str, ...]

    @classmethod
    def all_in(cls, folder: Path) -> list[Self]:
        try:
            matches = map(_FILE_NAME.fullmatch, [path.name for path in folder.iterdir()])
        except OSError:
            return []
        return [cls(folder, each[1], _robots_in(folder / each[0])) for each in matches if each]

    @property
    def path(self) -> Path:
        return self.folder / f"stop-{self.id}"

    def leave(self) -> bool:
        """Whether the folder could be written."""
        draft = self.folder / f".stop-{self.id}"
        try:
            draft.write_text(" ".join(self.robots))
            draft.replace(self.path)
        except OSError:
            return False
        return True

    def is_taken(self, within_s: float) -> bool:
        deadline_s = time.monotonic() + within_s
        while self.path.exists() and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        return not self.path.exists()

    def remove(self) -> None:
        with suppress(OSError):  # to post the same stop again does no harm
            self.path.unlink()


def robot_here(config_path: Path) -> tuple[str, Path] | None:
    """The name and state folder of the robot whose config it is, if it has run on this computer."""
    with suppress(InputError, OSError):
        table = with_keys_as(read_toml(config_path, "config"), ("name", "state"))
        name, state = table.get("name"), table.get("state") or table.get("name")
        if isinstance(name, str) and isinstance(state, str):
            folder = beside(config_path, state)
            return (name, folder) if folder.is_dir() else None
    return None


def _robots_in(path: Path) -> tuple[str, ...]:
    """A file that cannot be understood is a stop for all."""
    with suppress(InputError):
        names = tuple(read_text(path, "stop").split())
        if all(re.fullmatch(NAME_PATTERN, name) for name in names):
            return names
    return ()
