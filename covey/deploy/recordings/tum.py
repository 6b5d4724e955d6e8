"""TUM RGB-D folders: three lists, of colour, depth and poses, each with timestamps of its own."""

import math
import re
from functools import cache
from pathlib import Path

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.core.files import read_text
from covey.core.paths import names_in, on_disk
from covey.deploy.recordings.image_files import Listing, check_frame_count
from covey.deploy.recordings.pairing import paired_shots
from covey.deploy.recordings.recording import Pinhole
from covey.deploy.recordings.tables import Row, read_table
from covey.deploy.track import SAME_INSTANT_S, Track

LISTS = ("rgb.txt", "depth.txt", "groundtruth.txt")

_UNITS_PER_M = 5000.0
_KINECT = (525.0, 525.0, 319.5, 239.5)
_FREIBURG = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}
_POSE_COLUMNS = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")


def list_tum(folder: Path) -> Listing:
    colour_s, colours = _read_images(folder / "rgb.txt")
    depth_s, depths = _read_images(folder / "depth.txt")
    track = _read_track(folder / "groundtruth.txt")
    shots, notes = paired_shots(
        (colour_s, colours),
        (depth_s, depths),
        track.pose_at,
        "no pose near them in groundtruth.txt",
    )
    if not shots:
        poses_s = np.array(track.times_s)
        spans = ", ".join(
            f"{name} runs from {times_s[0]:.3f} to {times_s[-1]:.3f}"
            for name, times_s in zip(LISTS, (colour_s, depth_s, poses_s), strict=True)
        )
        raise InputError(
            f"No depth image in {folder} has a colour image within {SAME_INSTANT_S} s and a pose: "
            f"{spans}. Give all three in seconds on one clock."
        )
    return Listing(shots, notes, *_camera(folder), _UNITS_PER_M)


def _read_track(path: Path) -> Track:
    rows = read_table(path, "list of poses", _POSE_COLUMNS)
    if not (track := Track(np.array([_pose_values(row) for row in rows]))):
        raise InputError(f"No pose in {path} is valid. Give the camera's poses.")
    return track


def _pose_values(row: Row) -> list[float]:
    values = row.numbers()
    length = math.hypot(*values[4:])
    # Zeros, like NaN, are how some trackers say that they were lost.
    if 0 < length < math.inf and abs(length - 1) > 0.05:
        raise row.error(
            f"its quaternion has length {length:.3g}, not 1. "
            f"Write each line as: {' '.join(_POSE_COLUMNS)}"
        )
    return values


def _read_images(path: Path) -> tuple[Floats, list[Path]]:
    rows = read_table(path, "list of images", ("timestamp", "filename"))
    check_frame_count(len(rows), path)
    images, listed = set(), cache(names_in)
    for row in rows:
        image = on_disk(path.parent / row.fields[1], listed)
        if not math.isfinite(row.number(0)):
            raise row.error("its timestamp is not finite. Correct or remove the line.")
        if len(image.name) > 255 or not image.is_file():
            raise row.error(f"{image} does not exist. Restore the image, or remove the line.")
        images.add((row.number(0), image))
    times_s, paths = zip(*sorted(images), strict=True)
    return np.array(times_s), list(paths)


def _camera(folder: Path) -> tuple[str, Pinhole]:
    """The data set names its camera in each folder's name, and again atop each list."""
    clues = f"{folder.resolve().name} {read_text(folder / LISTS[0], 'list of images')[:300]}"
    if named := re.search(r"(?<![a-z])(?:freiburg|fr)([123])(?!\d)", clues, re.IGNORECASE):
        return f"TUM's freiburg{named[1]} camera", _FREIBURG[named[1]]
    return "an uncalibrated Kinect", _KINECT
