"""What an episode file asks for, in our axes, whichever benchmark it is from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats
from covey.core.camera import Intrinsics
from covey.core.geometry import Point3
from covey.core.goals import MAX_TEXT_CHARS, GoalKind
from covey.sim.buildings import Mark, z_up

Quaternion = tuple[float, float, float, float]  # x, y, z, w


class Start(NamedTuple):
    position: Point3
    yaw: float


class Shot(NamedTuple):
    lens: Intrinsics
    world_from_camera: Floats


@dataclass(frozen=True, eq=False)
class Target:
    mark: Mark
    viewpoints: Floats  # (n, 3), on the floor


@dataclass(frozen=True, eq=False)
class Wish:
    """A goal. A photo's `shot` is either its camera, or a viewpoint to step back from."""

    kind: GoalKind
    text: str
    targets: tuple[Target, ...]
    category: str | None = None  # if the robots are told it
    shot: Shot | Point3 | None = None
    distractors: tuple[Mark, ...] = ()


@dataclass(frozen=True, eq=False)
class Task:
    id: str
    scene_id: str
    starts: tuple[Start, ...]
    wishes: tuple[Wish, ...]
    success_m: float
    in_sequence: bool


def _a_rotation(quaternion: Quaternion) -> Quaternion:
    if not math.isclose(math.hypot(*quaternion), 1, abs_tol=0.05):
        raise ValueError("a rotation is a unit quaternion, [x, y, z, w]")
    return quaternion


class Record(BaseModel):
    """Part of someone else's file, of which only the fields that we name matter."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


Turn = Annotated[Quaternion, AfterValidator(_a_rotation)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)]


def point_of(habitat: Point3) -> Point3:
    x, y, z = z_up(np.array(habitat)).tolist()
    return x, y, z


def points_of(habitat: Sequence[Point3]) -> Floats:
    return z_up(np.array(habitat, float).reshape(-1, 3))


def camera_of(position: Point3, rotation: Quaternion) -> Floats:
    """world_from_camera. Habitat's cameras and agents look along their -z, with their y up."""
    world_from_camera = np.eye(4)
    optical_axes = Rotation.from_quat(rotation).apply([(1, 0, 0), (0, -1, 0), (0, 0, -1)])
    world_from_camera[:3, :3] = z_up(optical_axes).T
    world_from_camera[:3, 3] = point_of(position)
    return world_from_camera


def start_of(position: Point3, rotation: Quaternion) -> Start:
    ahead_x, ahead_y = camera_of(position, rotation)[:2, 2]
    return Start(point_of(position), math.atan2(ahead_y, ahead_x))


def spoken(category: str) -> str:
    return category.replace("_", " ")


def sentence(text: str | None) -> str:
    return " ".join((text or "").split())[:MAX_TEXT_CHARS]
