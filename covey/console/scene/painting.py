"""Voxels as coloured points. A browser does not light points, so the shading is in the colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from scipy import ndimage

from covey.console.scene.palette import OVERLAP, Palette
from covey.core.arrays import Floats
from covey.team.snapshot import MapPiece

Colouring = Literal["robot", "height"]

HEIGHT_RAMP: NDArray[np.uint8] = colormaps["turbo"](np.linspace(0.04, 0.92, 32), bytes=True)[:, :3]

_FACE_LIGHT = np.array((0.6, 0.8, 1.0))  # of faces across x, y and z
# The map is duller than the robots, and the floor dullest, so that they stand out on it.
_GREYED = 0.22
_GLOW_BY_HEIGHT = (0.1, 0.2, 1.3), (0.27, 0.5, 0.88)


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
    kept = points[voxel_in[filled]]

    above_m = kept[:, 2] - style.floor_m
    if style.colouring == "height":
        steps = np.clip(above_m / (style.top_m - style.floor_m), 0, 1) * (len(HEIGHT_RAMP) - 1)
        hues = HEIGHT_RAMP[steps.round().astype(int)].astype(float)
    else:
        hues = _by_robot(pieces, voxel_in, palette) * np.interp(above_m, *_GLOW_BY_HEIGHT)[:, None]
    light = _light(filled)
    light[kept[:, 2] > style.top_m - style.cell_m] = 1.13  # the cut, which outlines the rooms
    return kept, np.minimum(hues * light[:, None], 255).astype(np.uint8)


def _by_robot(pieces: Sequence[MapPiece], voxel_in: NDArray[np.int32], palette: Palette) -> Floats:
    """Two robots mark one surface in slightly different voxels, so neighbours count too."""
    filled = voxel_in >= 0
    count = int(filled.sum())
    hues, mappers = np.zeros((count, 3)), np.zeros(count, int)
    for robot in sorted({robot for piece in pieces for robot in piece.seen_by}):
        masks = [piece.seen_by.get(robot, np.zeros(len(piece.points), bool)) for piece in pieces]
        seen = ndimage.maximum_filter(np.concatenate(masks)[voxel_in] & filled, 3)[filled]
        hues[seen] = palette.of(robot)
        mappers += seen
    hues[mappers != 1] = OVERLAP
    hues += _GREYED * (np.array(OVERLAP) - hues)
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
