"""TUM RGB-D folders: three lists, of colour, depth and poses, each with timestamps of its own."""

import math
import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from covey.core.arrays import Floats, Ints
from covey.core.errors import InputError
from covey.deploy.recordings.recording import Listing, Pinhole, Shot
from covey.deploy.recordings.tables import Row, read_table

LISTS = ("rgb.txt", "depth.txt", "groundtruth.txt")

_UNITS_PER_M = 5000.0
_KINECT = (525.0, 525.0, 319.5, 239.5)
_FREIBURG = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}
_POSE_COLUMNS = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")
_SAME_INSTANT_S = 0.04  # a little over one frame at 30 Hz
_LONGEST_POSE_GAP_S = 0.5


def list_tum(folder: Path) -> Listing:
    colour_s, colours = _read_images(folder / "rgb.txt")
    depth_s, depths = _read_images(folder / "depth.txt")
    track = _Track(folder / "groundtruth.txt")
    partners = _nearest(colour_s, depth_s)
    paired = np.flatnonzero(abs(colour_s[partners] - depth_s) <= _SAME_INSTANT_S)
    shots = [
        Shot(colours[partners[index]], depths[index], pose)
        for index in paired
        if (pose := track.pose_at(depth_s[index])) is not None
    ]
    if not shots:
        spans = ", ".join(
            f"{name} runs from {times_s[0]:.3f} to {times_s[-1]:.3f}"
            for name, times_s in zip(LISTS, (colour_s, depth_s, track.times_s), strict=True)
        )
        raise InputError(
            f"No depth image in {folder} has a colour image within {_SAME_INSTANT_S} s and a pose: "
            f"{spans}. Give all three in seconds on one clock."
        )
    left_out = {
        f"no colour image within {_SAME_INSTANT_S} s": len(depths) - len(paired),
        "no pose near them in groundtruth.txt": len(paired) - len(shots),
    }
    notes = [
        f"Left out {count} of {len(depths)} depth images, which have {reason}."
        for reason, count in left_out.items()
        if count
    ]
    return Listing(shots, notes, *_camera(folder), _UNITS_PER_M)


class _Track:
    """Motion capture, which runs at its own rate and now and then loses the camera."""

    def __init__(self, path: Path) -> None:
        rows = read_table(path, "list of poses", _POSE_COLUMNS)
        table = np.array([_pose_values(row) for row in rows])
        table = table[np.isfinite(table).all(axis=1) & table[:, 4:].any(axis=1)]
        if len(table) == 0:
            raise InputError(f"No pose in {path} is valid. Give the camera's poses.")
        self.times_s, distinct = np.unique(table[:, 0], return_index=True)
        self._positions = table[distinct, 1:4]
        self._rotations = Rotation.from_quat(table[distinct, 4:])

    def pose_at(self, time_s: float) -> Floats | None:
        after = int(np.searchsorted(self.times_s, time_s))
        around = np.s_[max(after - 1, 0) : after + 1]
        times_s, pose = self.times_s[around] - time_s, np.eye(4)
        if len(times_s) == 2 and times_s[1] - times_s[0] <= _LONGEST_POSE_GAP_S:
            rotation = Slerp(times_s, self._rotations[around])(0.0)
            pose[:3, 3] = [np.interp(0.0, times_s, axis) for axis in self._positions[around].T]
        elif abs(times_s[nearest := int(abs(times_s).argmin())]) <= _SAME_INSTANT_S:
            rotation = self._rotations[around][nearest]
            pose[:3, 3] = self._positions[around][nearest]
        else:
            return None
        pose[:3, :3] = rotation.as_matrix()
        return pose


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
    images = set()
    for row in read_table(path, "list of images", ("timestamp", "filename")):
        image = path.parent / row.fields[1].replace("\\", "/")
        if not math.isfinite(row.number(0)):
            raise row.error("its timestamp is not finite. Correct or remove the line.")
        if len(image.name) > 255 or not image.is_file():
            raise row.error(f"{image} does not exist. Restore the image, or remove the line.")
        images.add((row.number(0), image))
    times_s, paths = zip(*sorted(images), strict=True)
    return np.array(times_s), list(paths)


def _nearest(ordered: Floats, values: Floats) -> Ints:
    return np.searchsorted((ordered[:-1] + ordered[1:]) / 2, values)


def _camera(folder: Path) -> tuple[str, Pinhole]:
    """The data set names its camera in each folder's name, and again atop each list."""
    with (folder / "rgb.txt").open(errors="replace") as file:
        clues = f"{folder.resolve().name} {file.read(300)}"
    if named := re.search(r"(?<![a-z])(?:freiburg|fr)([123])(?!\d)", clues, re.IGNORECASE):
        return f"TUM's freiburg{named[1]} camera", _FREIBURG[named[1]]
    return "an uncalibrated Kinect", _KINECT
