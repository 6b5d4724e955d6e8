"""Our own scenes in other people's forms: GLB files, and HM3D-M3 and GOAT-Bench episodes.

It uses none of the readers' code, so that their mistakes cannot cancel out.
"""

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from covey.sim.meshes import Mesh


def y_up(points):
    x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
    return np.stack([x, z, -y], axis=-1)


def whole(scene):
    return Mesh.joined([scene.shell, *(thing.mesh for thing in scene.objects)])


def surfaces(mesh, up="y", height_m=0.0):
    """A trimesh for each material."""
    corners = mesh.corners + np.array([0, 0, height_m])
    corners = y_up(corners) if up == "y" else corners
    for index in np.unique(mesh.material_index):
        own, material = mesh.material_index == index, mesh.materials[index]
        paint = PBRMaterial(
            baseColorFactor=[*np.power(material.colour, 2.2), 1.0],
            baseColorTexture=None
            if material.texture is None
            else Image.fromarray(material.texture),
        )
        yield trimesh.Trimesh(
            corners[own].reshape(-1, 3),
            np.arange(3 * own.sum()).reshape(-1, 3),
            visual=TextureVisuals(mesh.uvs[own].reshape(-1, 2), paint),
            process=False,
        )


def write_glb(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(trimesh.Scene(list(parts)).export(file_type="glb"))
    return path
