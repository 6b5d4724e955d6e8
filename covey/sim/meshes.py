"""Surfaces to render, kept as loose triangles so that joining and cutting them is just indexing."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.core.arrays import Floats, Image, Ints, Mask, compiled
from covey.core.geometry import Box, Point3, Pose

Colour = tuple[float, float, float]

_CREASE_COSINE = 0.75  # faces that meet at more than about 40 degrees keep a sharp edge


@dataclass(frozen=True, eq=False)
class Material:
    """`colour` is sRGB from 0 to 1, and multiplies `texture`. One that `glows` ignores light."""

    colour: Colour = (1.0, 1.0, 1.0)
    texture: Image | None = None
    gloss: float = 0.1
    glows: bool = False


@dataclass(frozen=True, eq=False)
class Mesh:
    corners: Floats  # (triangles, 3, 3)
    normals: Floats  # (triangles, 3, 3)
    uvs: Floats  # (triangles, 3, 2), with v up the texture
    material_index: Ints  # (triangles,)
    materials: tuple[Material, ...]

    @classmethod
    def of(cls, corners: Floats, material: Material, uvs: Floats | None = None) -> Self:
        """Triangles of one material, shaded smoothly wherever they meet without a crease."""
        corners = np.asarray(corners, np.float32)
        uvs = np.zeros((len(corners), 3, 2)) if uvs is None else uvs
        return cls(
            corners,
            smooth_normals(corners),
            uvs.astype(np.float32),
            np.zeros(len(corners), np.int32),
            (material,),
        )

    @classmethod
    def joined(cls, meshes: Sequence["Mesh"]) -> Self:
        materials = dict.fromkeys(each for mesh in meshes for each in mesh.materials)
        number = {material: n for n, material in enumerate(materials)}
        renumbered = [
            np.array([number[each] for each in mesh.materials], np.int32).take(mesh.material_index)
            for mesh in meshes
        ]
        return cls(
            np.concatenate([mesh.corners for mesh in meshes]),
            np.concatenate([mesh.normals for mesh in meshes]),
            np.concatenate([mesh.uvs for mesh in meshes]),
            np.concatenate(renumbered),
            tuple(materials),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            materials = tuple(
                Material((red, green, blue), arrays.get(f"texture{index}"), gloss, bool(glows))
                for index, (red, green, blue, gloss, glows) in enumerate(arrays["paints"].tolist())
            )
            normals = arrays["normals"].astype(np.float32) / 127
            return cls(arrays["corners"], normals, arrays["uvs"], arrays["indices"], materials)

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            f"texture{index}": material.texture
            for index, material in enumerate(self.materials)
            if material.texture is not None
        }
        content = io.BytesIO()
        np.savez_compressed(
            content,
            corners=self.corners,
            normals=np.rint(self.normals * 127).astype(np.int8),
            uvs=self.uvs,
            indices=self.material_index,
            paints=[(*each.colour, each.gloss, each.glows) for each in self.materials],
            **arrays,
        )
        return content.getvalue()

    def __len__(self) -> int:
        return len(self.corners)

    @cached_property
    def box(self) -> Box:
        return Box.around(_bounds(np.ascontiguousarray(self.corners)))

    def only(self, kept: Mask) -> "Mesh":
        return Mesh(
            self.corners[kept],
            self.normals[kept],
            self.uvs[kept],
            self.material_index[kept],
            self.materials,
        )

    def placed(self, pose: Pose, elevation_m: float = 0.0) -> "Mesh":
        turn = pose.matrix()[:3, :3].T.astype(np.float32)
        corners = self.corners.reshape(-1, 3) @ turn
        # Column by column is several times as fast as row by row.
        for axis, shift_m in enumerate((pose.x, pose.y, elevation_m)):
            corners[:, axis] += np.float32(shift_m)
        normals = self.normals.reshape(-1, 3) @ turn
        return replace(self, corners=corners.reshape(-1, 3, 3), normals=normals.reshape(-1, 3, 3))

    def fitted(self, size: Point3) -> "Mesh":
        """Stretched to `size`, and standing on the origin."""
        box = self.box
        stretch = np.array(size) / np.maximum(box.size, 1e-9)
        foot = np.array([*box.xy, box.low[2]])
        corners, normals = _stretched(self.corners, self.normals, foot, stretch)
        return replace(self, corners=corners, normals=normals)


def face_normals(corners: Floats) -> Floats:
    """Each triangle's normal, twice as long as the triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def vertex_ids(corners: Floats, cell: float) -> Ints:
    """A number for each corner, shared by those in the same cube of side `cell`: (triangles, 3)."""
    points = corners.reshape(-1, 3)
    cubes = np.rint((points - points.min(axis=0)) / cell).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cubes.T), tuple(cubes.max(axis=0) + 1))
    return np.unique(keys, return_inverse=True)[1].reshape(-1, 3)


def smooth_normals(corners: Floats) -> Floats:
    extent = float(np.ptp(corners.reshape(-1, 3), axis=0).max())
    ids = vertex_ids(corners, extent * 1e-5).ravel()
    by_vertex = np.argsort(ids, kind="stable")
    starts = np.searchsorted(ids[by_vertex], np.arange(ids.max() + 2))
    weighted = face_normals(corners.astype(float))
    summed = _sum_around_vertices(weighted, _unit(weighted), by_vertex, starts)
    return _unit(summed).reshape(-1, 3, 3).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return unit


@compiled
def _bounds(corners: Floats) -> Floats:
    """The least of each coordinate, and then the greatest."""
    low_x = low_y = low_z = np.inf
    high_x = high_y = high_z = -np.inf
    for t in range(len(corners)):
        for corner in range(3):
            x, y, z = corners[t, corner, 0], corners[t, corner, 1], corners[t, corner, 2]
            low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
            high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    return np.array(((low_x, low_y, low_z), (high_x, high_y, high_z)))


@compiled
def _stretched(
    corners: Floats, normals: Floats, origin: Floats, stretch: Floats
) -> tuple[Floats, Floats]:
    moved, turned = np.empty(corners.shape, np.float32), np.empty(corners.shape, np.float32)
    for t in range(len(corners)):
        for corner in range(3):
            x = normals[t, corner, 0] / stretch[0]
            y = normals[t, corner, 1] / stretch[1]
            z = normals[t, corner, 2] / stretch[2]
            length = max(np.sqrt(x * x + y * y + z * z), 1e-30)
            for axis in range(3):
                moved[t, corner, axis] = (corners[t, corner, axis] - origin[axis]) * stretch[axis]
                turned[t, corner, axis] = (x, y, z)[axis] / length
    return moved, turned


@compiled
def _sum_around_vertices(weighted: Floats, unit: Floats, by_vertex: Ints, starts: Ints) -> Floats:
    summed = np.zeros((len(by_vertex), 3))
    for vertex in range(len(starts) - 1):
        around = by_vertex[starts[vertex] : starts[vertex + 1]]
        for corner in around:
            for other in around:
                a, b = corner // 3, other // 3
                cosine = unit[a, 0] * unit[b, 0] + unit[a, 1] * unit[b, 1] + unit[a, 2] * unit[b, 2]
                if cosine > _CREASE_COSINE:
                    for axis in range(3):
                        summed[corner, axis] += weighted[b, axis]
    return summed
