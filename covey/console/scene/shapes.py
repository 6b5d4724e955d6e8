"""Shapes as plain values, and a canvas that sends a browser only those that have changed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import trimesh
import viser
from matplotlib import colormaps
from numpy.typing import NDArray

from covey.console.scene.palette import Colour
from covey.core.arrays import Floats
from covey.core.geometry import Point3

_HEAT = colormaps["inferno"]


@dataclass(frozen=True)
class Label:
    """The page writes these over the scene."""

    text: str
    at: Point3
    colour: Colour
    is_minor: bool = False  # small, and left out where it would cover another


@dataclass(frozen=True, eq=False)
class Lines:
    segments: Floats  # of shape (n, 2, 3)
    colour: Colour
    width_px: float

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Lines)
            and (self.colour, self.width_px) == (other.colour, other.width_px)
            and np.array_equal(self.segments, other.segments)
        )

    def add(self, scene: viser.SceneApi, name: str) -> viser.SceneNodeHandle:
        return scene.add_line_segments(
            name, self.segments, self.colour, thickness=self.width_px, thickness_units="screen"
        )

    def update(self, handle: viser.SceneNodeHandle) -> None:
        assert isinstance(handle, viser.LineSegmentsHandle)
        handle.points = self.segments.astype(np.float32)
        handle.colors = np.array(self.colour, np.uint8)
        handle.thickness = self.width_px


@dataclass(frozen=True)
class Puck:
    """A cylinder with a nose, that stands on `at`."""

    at: Point3
    yaw: float
    radius_m: float
    height_m: float
    colour: Colour

    def add(self, scene: viser.SceneApi, name: str) -> viser.SceneNodeHandle:
        mesh = _unit_puck()
        handle = scene.add_mesh_simple(
            name, mesh.vertices, mesh.faces, flat_shading=True, cast_shadow=False
        )
        self.update(handle)
        return handle

    def update(self, handle: viser.SceneNodeHandle) -> None:
        assert isinstance(handle, viser.MeshHandle)
        handle.position, handle.color = self.at, self.colour
        handle.wxyz = math.cos(self.yaw / 2), 0.0, 0.0, math.sin(self.yaw / 2)
        handle.scale = self.radius_m, self.radius_m, self.height_m


@dataclass(frozen=True)
class Tiles:
    """Squares that lie flat, each in the colour that the ramp gives its share."""

    cells: tuple[tuple[float, float, float], ...]  # x, y, and a share from 0 to 1
    side_m: float
    height_m: float

    def add(self, scene: viser.SceneApi, name: str) -> viser.SceneNodeHandle:
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * self.side_m / 2
        places, turns, colours = self._batch()
        return scene.add_batched_meshes_simple(
            name,
            corners,
            np.array([(0, 1, 2), (0, 2, 3)]),
            turns,
            places,
            batched_colors=colours,
            lod="off",
            cast_shadow=False,
        )

    def update(self, handle: viser.SceneNodeHandle) -> None:
        assert isinstance(handle, viser.BatchedMeshHandle)
        handle.batched_positions, handle.batched_wxyzs, handle.batched_colors = self._batch()

    def _batch(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.uint8]]:
        places = np.array(self.cells, np.float32)
        colours = _HEAT(np.interp(places[:, 2], (0, 1), (0.12, 0.92)), bytes=True)[:, :3]
        places[:, 2] = self.height_m
        return places, np.tile(np.array((1, 0, 0, 0), np.float32), (len(places), 1)), colours


Shape = Lines | Puck | Tiles


class Canvas:
    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        self._drawn: dict[str, tuple[Shape, viser.SceneNodeHandle]] = {}
        self._count = 0

    def show(self, shapes: Mapping[str, Shape]) -> None:
        """A key is any text, and always has the same kind of shape."""
        for key in self._drawn.keys() - shapes.keys():
            self._drawn.pop(key)[1].remove()
        for key, shape in shapes.items():
            if key not in self._drawn:
                self._count += 1  # viser would read a robot's name as a path
                self._drawn[key] = shape, shape.add(self._scene, f"/shape{self._count}")
            elif shape != self._drawn[key][0]:
                _, handle = self._drawn[key]
                shape.update(handle)
                self._drawn[key] = shape, handle


@cache
def _unit_puck() -> trimesh.Trimesh:
    angles = np.radians(np.linspace(50, 310, 18))
    outline = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), (1.55, 0)])
    fan = [(0, each, each + 1) for each in range(1, len(outline) - 1)]
    mesh: trimesh.Trimesh = trimesh.creation.extrude_triangulation(outline, np.array(fan), 1.0)
    return mesh
