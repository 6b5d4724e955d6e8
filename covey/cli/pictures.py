"""Saving the pictures that a terminal cannot show."""

import itertools
import tempfile
from pathlib import Path

from covey.core.errors import InputError
from covey.core.text import file_stem


class Pictures:
    """In `folder`, or else in a new temporary one. No file is ever overwritten."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def save(self, name: str, jpeg: bytes) -> Path:
        folder = self._folder = self._folder or Path(tempfile.mkdtemp(prefix="covey-"))
        stem = file_stem(name)
        names = (f"{stem}.{n}.jpg" if n > 1 else f"{stem}.jpg" for n in itertools.count(1))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path = next(folder / each for each in names if not (folder / each).exists())
            with path.open("xb") as file:
                file.write(jpeg)
        except OSError as error:
            raise InputError(
                f"--out {folder} cannot be used ({error.strerror}). Name a writable folder."
            ) from None
        return path.absolute()
