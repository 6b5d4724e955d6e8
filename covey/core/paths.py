"""Paths as they are typed, and as Windows and macOS write them, found on this disk."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from covey.core.errors import InputError

Lister = Callable[[Path], Mapping[str, Sequence[str]]]


def beside(config_path: Path, named: str) -> Path:
    """A path that a config names."""
    if re.search(r"[\x00-\x1f]", named):
        raise InputError(
            f"{config_path}: the path {named!r} has a control character, which is what a backslash "
            "makes in double quotes. Part its folders with /."
        )
    named = named.replace("\\", "/")
    return on_disk(Path.home() / named[2:] if named[:2] == "~/" else config_path.parent / named)


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Those that end so in any letter case, in order, without hidden ones."""
    return sorted(each for each in folder.glob("[!.]*") if each.name.lower().endswith(suffixes))


def names_in(folder: Path) -> dict[str, list[str]]:
    """Under what is left of each without its letter case and its way of writing accents."""
    names: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        for each in folder.iterdir():
            names.setdefault(_composed(each.name).casefold(), []).append(each.name)
    return names


def on_disk(path: Path, listed: Lister = names_in) -> Path:
    """What `path` would name on Windows or macOS, if it names nothing here. It need not exist.

    A Mac stores an accent apart from its letter, and neither system heeds letter case. Case is
    overlooked only for a file, since a folder may be one that is yet to be made.
    """
    if os.path.lexists(path):
        return path
    # Names are UTF-8, whatever the locale says.
    path = Path(os.fsdecode(str(path).encode(errors="surrogateescape")).replace("\\", "/"))
    found = Path()
    for part in path.parts:
        if not os.path.lexists(found / part):
            alike = listed(found).get(_composed(part).casefold(), ())
            part = alike[0] if len(alike) == 1 else part
        found /= part
    is_meant = os.path.isfile(found) or _composed(str(found)) == _composed(str(path))  # noqa: PTH113 (Path's can raise)
    return found if is_meant else path


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="surrogateescape"))
