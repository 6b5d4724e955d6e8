"""The folder that a run leaves behind, and the files that every kind of run writes there."""

import errno
import math
import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.core.files import write_bytes, write_json
from covey.core.geometry import Box, Pose

FORMAT = 1


def check_folder(folder: Path | None, option: str = "--out") -> None:
    """Refuse a folder that a run could not use without overwriting something."""
    if folder is None:
        return
    check_writable(folder, option)
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(
                f"{option} {folder} already holds another run or other files. "
                "Name a new or empty folder, or move that one away."
            )
    except OSError as error:
        raise _unusable(folder, option, error) from None


def check_writable(folder: Path, option: str) -> None:
    """Refuse a folder that could not be made, or written in."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{option} {folder}: {nearest} is a file. Name a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, f"{nearest} is not writable")
    except OSError as error:
        raise _unusable(folder, option, error) from None


def claim_folder(folder: Path | None, kind: str = "run", option: str = "--out") -> Path:
    """Create the run's folder. With none named, it is a new one under `runs/`."""
    check_folder(folder, option)
    if folder is None:
        stem = f"runs/{kind}-{datetime.now():%Y%m%d-%H%M%S}"
        folder = next(
            path for n in range(1000) if not (path := Path(f"{stem}-{n}" if n else stem)).exists()
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, option, error) from None
    return folder


def write_ply(path: Path, points: Floats) -> None:
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        "property float x\nproperty float y\nproperty float z\nend_header\n"
    )
    write_bytes(path, header.encode() + points.astype("<f4").tobytes())


def write_objects(path: Path, robot: Pose, objects: Iterable[tuple[str, Box]]) -> None:
    """Write objects.json from each object's label and box."""
    listed = [
        {"id": f"o{number}", "label": label, **box_fields(box)}
        for number, (label, box) in enumerate(objects, start=1)
    ]
    write_json(path, {"format": FORMAT, "robot": {"pose": rounded(robot)}, "objects": listed})


def box_fields(box: Box) -> dict[str, list[float]]:
    return {"center": rounded(box.center), "size": rounded(box.size)}


def rounded(values: Iterable[float]) -> list[float]:
    """To the millimetre or the milliradian."""
    return [round(float(value), 3) for value in values]


def if_known(figure: float, digits: int) -> float | None:
    """JSON has no infinity and no NaN."""
    return round(figure, digits) if math.isfinite(figure) else None


def _unusable(folder: Path, option: str, error: OSError) -> InputError:
    return InputError(
        f"{option} {folder} cannot be used ({error.strerror}). Name a writable folder."
    )
