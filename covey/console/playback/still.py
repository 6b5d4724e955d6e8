"""A folder with a map and objects but no history, as `covey replay` leaves."""

import io
import math
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from trimesh.exchange.ply import load_ply

from covey.core.arrays import Floats
from covey.core.documents import errors_in, read_json
from covey.core.errors import InputError
from covey.core.files import MB
from covey.core.geometry import Box, Pose, transform
from covey.core.goals import GoalKind
from covey.core.respelling import respelt
from covey.core.validation import refuse_if_newer
from covey.mapping.blocks import TILE, VOXEL_M, voxel_of
from covey.team.snapshot import (
    ClaimState,
    GoalState,
    MapPiece,
    ObjectState,
    RobotState,
    Snapshot,
    TeamMap,
)

MAP_FILE = "map.ply"
_MAPPER = "camera"
_FLOOR_SHARE = 0.3  # of the fullest layer of voxels, which may be the ceiling's
_FARTHEST_M = 1e7

_Triple = tuple[float, float, float]
_Row = tuple[float, float, float, float]


class _Fields(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _File(_Fields):
    format: Literal[1] = 1


class _Robot(_Fields):
    pose: _Triple = (0, 0, 0)


class _Object(_Fields):
    id: str
    label: str
    center: _Triple
    size: _Triple


class _Objects(_File):
    robot: _Robot = _Robot()
    objects: list[_Object] = []


class _Claim(_Fields):
    robot: str
    object: _Triple
    size: _Triple = (0.3, 0.3, 0.3)
    probability: float = 1.0


class _Goal(_Fields):
    id: str
    kind: GoalKind
    text: str
    understood: str = ""
    claim: _Claim | None = None


class _Result(_File):
    upright_from_world: tuple[_Row, _Row, _Row, _Row] | None = None
    goals: list[_Goal] = []


_Kind = TypeVar("_Kind", bound=_File)


class Still:
    """It is in the recording's own frame, unless that is tilted. Then it is stood upright."""

    duration_s = time_s = 0.0
    is_modelled = False

    def __init__(self, folder: Path) -> None:
        listed = _read(folder / "objects.json", _Objects)
        result = _read(folder / "result.json", _Result)
        points = _read_points(folder / MAP_FILE)
        upright = np.array(result.upright_from_world or np.eye(4))
        self.is_tilted = not math.isclose(upright[2, 2], 1, abs_tol=1e-5)
        self._from_world = upright if self.is_tilted else np.eye(4)
        self.floor_m = 0.0 if self.is_tilted else -float(upright[2, 3])
        if result.upright_from_world is None:
            self.floor_m = _floor_m(points[:, 2])
        self._map = _in_pieces(transform(self._from_world, points))
        camera = RobotState(
            name=_MAPPER,
            frame="",
            is_aligned=True,
            is_live=True,
            state="finished",
            pose=None if self.is_tilted else Pose(*listed.robot.pose),
            ground_m=self.floor_m,
            radius_m=0.1,
            height_m=0.1,
        )
        self._snapshot = Snapshot(
            team=folder.resolve().name,
            trial="",
            frame="upright" if self.is_tilted else "recording",
            robots=(camera,),
            goals=tuple(map(self._goal, result.goals)),
            objects=tuple(
                ObjectState(id=each.id, label=each.label, box=self._box(each.center, each.size))
                for each in listed.objects
            ),
        )

    def seek(self, time_s: float) -> None:
        """There is only the one moment."""

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def map(self) -> TeamMap:
        return self._map

    def _box(self, center: _Triple, size: _Triple) -> Box:
        moved = transform(self._from_world, np.array(center))
        return Box(tuple(moved.tolist()), tuple((abs(self._from_world[:3, :3]) @ size).tolist()))

    def _goal(self, goal: _Goal) -> GoalState:
        state = GoalState(
            id=goal.id,
            kind=goal.kind,
            text=goal.text,
            understood=goal.understood,
            status="not found",
        )
        if not (told := goal.claim):
            return state
        box = self._box(told.object, told.size)
        claim = ClaimState(
            id=goal.id, robot=told.robot, probability=told.probability, box=box, seen_from=None
        )
        return replace(state, status="found", claim=claim)


def _read(path: Path, kind: type[_Kind]) -> _Kind:
    document = read_json(path, "file", 64 * MB) if path.exists() else {}
    try:
        with errors_in(path):
            return kind.model_validate(respelt(kind, document))
    except ValidationError as error:
        refuse_if_newer(path, error)
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(
            f"{path} is malformed ({where}: {first['msg']}). Correct it, or move it away."
        ) from None


def _read_points(path: Path) -> Floats:
    try:
        points = np.array(load_ply(io.BytesIO(path.read_bytes()))["vertices"], float).reshape(-1, 3)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check its rights.") from None
    except Exception:  # trimesh raises whatever its parsing runs into
        points = np.empty((0, 3))
    if not len(points := points[(abs(points) < _FARTHEST_M).all(axis=1)]):
        raise InputError(f"{path} has no points, or is not a whole PLY file. Make it again.")
    return points


def _floor_m(heights_m: Floats) -> float:
    """The lowest layer that holds many points."""
    layers, counts = np.unique(voxel_of(heights_m), return_counts=True)
    return float(layers[(counts >= _FLOOR_SHARE * counts.max()).argmax()]) * VOXEL_M


def _in_pieces(points: Floats) -> TeamMap:
    voxels = np.unique(voxel_of(points), axis=0)
    tiles, which, counts = np.unique(
        voxels // TILE, axis=0, return_inverse=True, return_counts=True
    )
    groups = np.split(voxels[np.argsort(which.ravel())], counts.cumsum()[:-1])
    pieces = {
        (x, y, z): MapPiece((group + 0.5) * VOXEL_M, {_MAPPER: np.ones(len(group), bool)})
        for (x, y, z), group in zip(tiles.tolist(), groups, strict=True)
    }
    return TeamMap(VOXEL_M, pieces)
