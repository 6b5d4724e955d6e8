"""Voxels as coloured points. A browser does not light points, so the shading is in the colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from scipy import ndimage

from covey.console.scene.palette import OVERLAP, Palette
from covey.core.arrays import Floats, Ints
from covey.team.snapshot import MapPiece

Colouring = Literal["robot", "height"]

HEIGHT_RAMP: NDArray[np.uint8] = colormaps["turbo"](np.linspace(0.04, 0.92, 32), bytes=True)[:, :3]

_FACE_LIGHT = np.array((0.66, 0.86, 1.0))  # of faces across x, y and z
_FLOOR_LIGHT = 0.3  # dim, so that trails and robots stand out on it
_FLOOR_M = 0.1


@dataclass(frozen=True)
class Style:
    colouring: Colouring
    cell_m: float  # one point stands for all the voxels in a cube of this side
    floor_m: float
    top_m: float  # above which the ceiling would hide the rooms


def paint(
    pieces: Sequence[MapPiece], style: Style, palette: Palette
) -> tuple[Floats, NDArray[np.uint8]]:
    """Points, and their colours."""
    points = np.concatenate([piece.points for piece in pieces])
    shown = np.flatnonzero(points[:, 2] < style.top_m)
    if not len(shown):
        return np.empty((0, 3)), np.empty((0, 3), np.uint8)
    cells = np.floor(points[shown] / style.cell_m).astype(np.int64)
    cells -= cells.min(axis=0)
    voxel_in = np.full(cells.max(axis=0) + 1, -1, np.int32)
    voxel_in[tuple(cells.T)] = shown
    filled = voxel_in >= 0
    kept = voxel_in[filled]

    above_m, span_m = points[kept, 2] - style.floor_m, style.top_m - style.floor_m
    if style.colouring == "height":
        steps = np.clip(above_m / span_m, 0, 1) * (len(HEIGHT_RAMP) - 1)
        hues = HEIGHT_RAMP[steps.round().astype(int)].astype(float)
    else:
        glow = np.interp(above_m, (_FLOOR_M, 2 * _FLOOR_M, span_m), (_FLOOR_LIGHT, 0.55, 1))
        hues = _by_robot(pieces, kept, palette) * glow[:, None]
    return points[kept], (hues * _light(filled)[:, None]).astype(np.uint8)


def _by_robot(pieces: Sequence[MapPiece], kept: Ints, palette: Palette) -> Floats:
    robots = sorted({robot for piece in pieces for robot in piece.seen_by})
    hues, mappers = np.zeros((len(kept), 3)), np.zeros(len(kept), int)
    for robot in robots:
        masks = [piece.seen_by.get(robot, np.zeros(len(piece.points), bool)) for piece in pieces]
        seen = np.concatenate(masks)[kept]
        hues[seen] = palette.of(robot)
        mappers += seen
    hues[mappers != 1] = OVERLAP
    return hues


def _light(filled: NDArray[np.bool_]) -> Floats:
    """For each filled cell, by which way the faces around it are open."""
    open_faces = np.empty((3, int(filled.sum())))
    for axis in range(3):
        steps = np.diff(filled, axis=axis, prepend=filled.take([0], axis)).astype(np.float32)
        open_faces[axis] = ndimage.uniform_filter(steps, 3)[filled] ** 2
    open_faces[2] += 1e-3  # a level sheet may fill its whole grid
    light: Floats = _FACE_LIGHT @ open_faces / open_faces.sum(axis=0)
    return light
