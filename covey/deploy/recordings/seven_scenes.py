"""7-Scenes and 3DMatch folders: a colour image, a depth image and a pose file for each frame."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.deploy.recordings.image_files import Listing, check_frame_count
from covey.deploy.recordings.recording import Shot
from covey.deploy.recordings.tables import read_numbers

_UNITS_PER_M = 1000.0
_DEPTH_CAMERA = (585.0, 585.0, 320.0, 240.0)
_COLOUR_FOCAL_PX = 525.0  # 7-Scenes is not registered: its colour camera sees wider than its depth
_FRAMES, _SEQUENCES = "[fF][rR][aA][mM][eE]-*", "[sS][eE][qQ]-*"
_PARTS = ("color.png", "depth.png", "pose.txt")
_PART = re.compile(r"(frame-\d+)\.(color(?=\.(?:png|jpe?g)$)|depth(?=\.png$)|pose(?=\.txt$))", re.I)


def sequences_in(folder: Path) -> list[Path]:
    """The folder itself if it holds frames, or else those of its seq-NN folders that do."""
    if any(folder.glob(_FRAMES)):
        return [folder]
    return [each for each in sorted(folder.glob(_SEQUENCES)) if any(each.glob(_FRAMES))]


def list_seven_scenes(folder: Path) -> Listing:
    sequences = sequences_in(folder)
    frames = [files for sequence in sequences for files in _files_by_frame(sequence)]
    check_frame_count(len(frames), folder)
    shots = [
        Shot(colour, depth, pose)
        for colour, depth, pose_file in frames
        if (pose := _read_pose(pose_file)) is not None
    ]
    if not shots:
        raise InputError(
            f"No frame in {folder} has a finite pose. Each needs frame-N.color.png or .jpg, "
            "frame-N.depth.png, and a camera-to-world matrix in frame-N.pose.txt."
        )
    notes = []
    if len(sequences) > 1:
        notes.append(
            f"Assuming that the {len(sequences)} sequences share one world frame. "
            f"To replay only one, give its folder, such as {sequences[0]}."
        )
    if lost := len(frames) - len(shots):
        notes.append(f"Left out {lost} of {len(frames)} frames, where tracking was lost.")
    crop = _COLOUR_FOCAL_PX / _DEPTH_CAMERA[0]
    return Listing(shots, notes, "the 7-Scenes camera", _DEPTH_CAMERA, _UNITS_PER_M, crop)


def _files_by_frame(sequence: Path) -> list[tuple[Path, Path, Path]]:
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(sequence.iterdir()):
        if match := _PART.match(path.name):
            found[match[1].lower()][match[2].lower()] = path
    frames = []
    for frame in sorted(found, key=lambda name: int(name.partition("-")[2])):
        for part in _PARTS:
            if part.partition(".")[0] not in found[frame]:
                raise InputError(
                    f"{sequence / frame}.{part} is missing. Restore it, or remove the other "
                    f"files of {frame}."
                )
        frames.append((found[frame]["color"], found[frame]["depth"], found[frame]["pose"]))
    return frames


def _read_pose(path: Path) -> Floats | None:
    """None where the tracker was lost, which it shows by infinities, NaN or zeros."""
    values = read_numbers(path, "pose file", per_row=4)
    remedy = "Give the camera-to-world matrix as 4 rows of 4 numbers, translation on the right."
    if len(values) not in (12, 16):
        raise InputError(f"The pose file {path} has {len(values)} numbers. {remedy}")
    if not (np.isfinite(values).all() and values[:12].any()):
        return None
    pose = np.eye(4)
    pose.flat[: len(values)] = values
    rotation = pose[:3, :3]
    is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.05)
    if not (
        is_rotation and np.linalg.det(rotation) > 0 and abs(pose[3] - (0, 0, 0, 1)).max() < 0.01
    ):
        raise InputError(f"The pose in {path} is not a rotation and a translation. {remedy}")
    # Trackers let their rotations drift from orthonormal, and later code inverts by transposing.
    pose[:3, :3] = Rotation.from_matrix(rotation).as_matrix()
    return pose
