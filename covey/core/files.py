"""Reading users' files, and writing ours so that none is ever left half-written."""

import codecs
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from covey.core.errors import InputError
from covey.core.paths import on_disk

MB = 2**20


def read_text(path: Path, what: str, max_bytes: int = 64 * MB) -> str:
    """A text file as editors save it, with any BOM and line ending. `what` names it in errors."""
    try:
        with on_disk(path).open("rb") as file:
            raw = file.read(max_bytes + 1)
    except (FileNotFoundError, ValueError):
        raise InputError(f"The {what} {path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(
            f"The {what} {path} cannot be read ({error.strerror}). Give a readable file."
        ) from None
    if len(raw) > max_bytes:
        limit = f"{max_bytes // MB} MB" if max_bytes >= MB else f"{max_bytes // 1024} kB"
        raise InputError(f"The {what} {path} is over {limit}. Check that it is the right file.")
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError(f"The {what} {path} is not text. Check that it is the right file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_bytes(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, object]) -> None:
    write_bytes(path, (json.dumps(content, indent=1, allow_nan=False) + "\n").encode())


def cache_folder() -> Path:
    """Where models and furniture are kept. On Linux it follows XDG_CACHE_HOME."""
    return platformdirs.user_cache_path("covey")


@contextmanager
def building(folder: Path) -> Iterator[Path | None]:
    """Yield a scratch folder that becomes `folder` when the block ends without an error.

    One process builds at a time. It yields None if `folder` exists by the time that its turn comes.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{folder.name}.partial-"
    from filelock import FileLock  # here, so that `covey stop` is quick

    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            yield None
            return
        for left_by_a_kill in folder.parent.glob(f"{prefix}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
        try:
            yield scratch
            os.sync()  # or a power cut could leave a whole folder of empty files
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
