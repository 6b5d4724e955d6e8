"""What an agent recorded: every camera and lidar of its rig, already posed and in metres."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats, Image
from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.paths import files_in
from covey.core.robot import Chassis
from covey.core.sensors import Mount, Rig, Scan
from covey.deploy.recordings import agent_layout as layout
from covey.deploy.recordings.agent_layout import Label, topic_of
from covey.deploy.recordings.part_reading import Entry, Part, Place, is_part
from covey.deploy.recordings.recording import Recording, Shot
from covey.deploy.ros.images import pixels_of
from covey.deploy.ros.transforms import Sample
from covey.mapping.bodies import Body
from covey.mapping.masking import masked


class _Sweep(NamedTuple):
    scan: Scan  # without its points, which stay on disk
    place: Place
    body: Body


class _Pictures:
    def colour(self, where: Place) -> Image:
        return pixels_of(where.read())

    def depth_m(self, where: Place | Intrinsics) -> Floats:
        """A camera without depth gives its lens, for the size."""
        if isinstance(where, Intrinsics):
            return np.full((where.height, where.width), np.nan, np.float32)
        return pixels_of(where.read())


def parts_in(path: Path) -> list[Path]:
    """The files of an agent's recording, in order, or none if it is something else."""
    paths = files_in(path, ".mcap") if path.is_dir() else [path]
    return sorted(filter(is_part, paths), key=lambda each: (len(each.name), each.name))


def open_agents(path: Path) -> Recording:
    label, notes = Label(rig=Rig(), chassis=Chassis()), []
    shots: list[Shot[Place | Intrinsics]] = []
    sweeps: list[_Sweep] = []
    for part in map(Part, parts_in(path)):
        for entries in part:
            if layout.RIG in entries:
                label = _label(entries[layout.RIG], part.path)
            shots += _shots(entries, label)
            sweeps += _sweeps(entries, label)
        if not part.is_whole:
            notes.append(f"{part.path.name} ends early. Using it up to its last whole observation.")
    if not shots:
        cause = "only a lidar's sweeps, and replay needs a camera" if sweeps else "no observation"
        raise InputError(f"{path} holds {cause}. Give another recording.")
    cameras = len({shot.eye for shot in shots})
    notes.insert(0, f"Using {len(shots)} frames of {cameras} camera(s), and {len(sweeps)} sweeps.")
    lens = label.rig.eyes[shots[0].eye].lens
    return Recording(shots, _Pictures(), lens, 1.0, notes, label.rig, partial(map, _scan, sweeps))


def _label(entry: Entry, path: Path) -> Label:
    try:
        return Label.model_validate_json(entry.decoded().data)
    except ValidationError:
        raise InputError(
            f"{path} was recorded by another version of covey. Replay it with that version."
        ) from None


def _shots(entries: dict[str, Entry], label: Label) -> Iterator[Shot[Place | Intrinsics]]:
    for number, (camera, lens) in enumerate(label.rig.eyes):
        sensor = f"camera{number}"
        if colour := entries.get(topic_of(sensor, layout.COLOUR)):
            depth = entries.get(topic_of(sensor, layout.DEPTH))
            taken_s, pose = _posed(entries, sensor)
            body = _body_under(camera, pose, pose[:3, 2], label.chassis)
            yield Shot(colour.place, depth.place if depth else lens, pose, taken_s, number, (body,))


def _sweeps(entries: dict[str, Entry], label: Label) -> Iterator[_Sweep]:
    for number, lidar in enumerate(label.rig.lidars):
        sensor = f"lidar{number}"
        if cloud := entries.get(topic_of(sensor, layout.POINTS)):
            taken_s, pose = _posed(entries, sensor)
            body = _body_under(lidar, pose, pose[:3, 0], label.chassis)
            yield _Sweep(Scan(np.empty((0, 3)), pose, taken_s, number), cloud.place, body)


def _scan(sweep: _Sweep) -> Scan:
    points = np.frombuffer(sweep.place.read().data, "<f4").reshape(-1, 3).copy()
    return masked(replace(sweep.scan, points=points), [sweep.body])


def _body_under(mount: Mount, world_from_sensor: Floats, ahead: Floats, chassis: Chassis) -> Body:
    """Where the robot was at the very instant of a reading."""
    x, y, z = world_from_sensor[:3, 3].tolist()
    sensor = Pose(x, y, math.atan2(ahead[1], ahead[0]))
    base = sensor @ Pose(mount.forward_m, mount.left_m, mount.yaw_rad).inverse()
    return Body.of(chassis, base, z - mount.height_m)


def _posed(entries: dict[str, Entry], sensor: str) -> tuple[float, Floats]:
    links = entries[layout.TF].decoded().transforms
    link = next(each for each in links if each.child_frame_id == sensor)
    taken_s, *numbers = Sample.of_transform(link, is_static=False).row
    pose = np.eye(4)
    pose[:3, 3], pose[:3, :3] = numbers[:3], Rotation.from_quat(numbers[3:]).as_matrix()
    return taken_s, pose
