"""Reading Sweet Home 3D's furniture libraries: zips of OBJ models with a properties file."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image, Mask
from covey.core.geometry import Point3
from covey.sim.meshes import Material, Mesh, face_normals, smooth_normals, vertex_ids

_MOST_TRIANGLES = 15_000
_LARGEST_TEXTURE_PX = 512
# Some name a texture by its path on the author's machine, though it lies beside the model.
_TEXTURE_PATH = re.compile(rb"(?m)^(map_Kd ).*/(?:.* (?=\S))?")
# Their models are y up and face +z. Ours are z up and face +x.
_OURS_FROM_THEIRS = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Entry:
    """One model of a library. `size` is depth, width and height in metres."""

    archive: Path
    obj_path: str
    name: str
    author: str
    size: Point3
    rotation: Floats

    @property
    def id(self) -> str:
        """Its folder in the archive, such as "scopia/armchair"."""
        return posixpath.dirname(self.obj_path)


def read_entries(archive: Path) -> Iterator[Entry]:
    with zipfile.ZipFile(archive) as opened:
        text = opened.read("PluginFurnitureCatalog.properties").decode("latin-1")
    numbered: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"(?m)^(\w+)#(\d+)\s*=(.*)$", text):
        numbered[number][key] = value.strip()
    for fields in numbered.values():
        depth_m, width_m, height_m = (float(fields[k]) / 100 for k in ("depth", "width", "height"))
        rotation = np.array(fields.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float)
        yield Entry(
            archive,
            fields["model"].lstrip("/"),
            fields["name"],
            fields.get("creator", ""),
            (depth_m, width_m, height_m),
            rotation.reshape(3, 3),
        )


def read_mesh(entry: Entry) -> Mesh:
    """The model upright and at its true size, which the OBJ's own units do not give."""
    with zipfile.ZipFile(entry.archive) as opened:
        names = (name for name in opened.namelist() if name.startswith(f"{entry.id}/"))
        files = {posixpath.basename(name): opened.read(name) for name in names}
    for name in files:
        if name.endswith(".mtl"):
            files[name] = _TEXTURE_PATH.sub(rb"\1", files[name])
    loaded = trimesh.load_scene(
        io.BytesIO(files[posixpath.basename(entry.obj_path)]),
        file_type="obj",
        resolver=trimesh.resolvers.ZipResolver({k: io.BytesIO(v) for k, v in files.items()}),
        process=False,
    )
    parts = [each for each in loaded.geometry.values() if isinstance(each, trimesh.Trimesh)]
    turn = _OURS_FROM_THEIRS @ entry.rotation
    mesh = Mesh.joined([_part(part, turn) for part in parts]).fitted(entry.size)
    is_glass = np.concatenate([np.full(len(part.faces), _is_glass(part)) for part in parts])
    return _simplified(_without_panes(mesh, is_glass)).fitted(entry.size)


def _part(part: Any, turn: Floats) -> Mesh:
    uvs = getattr(part.visual, "uv", None)
    theirs = getattr(part.visual, "material", None) or trimesh.visual.material.SimpleMaterial()
    # trimesh makes up a tiny image for a part that has coordinates but no texture.
    if uvs is not None and theirs.image is not None and min(theirs.image.size) > 2:
        material = Material(texture=_texture(theirs.image))
    else:
        # Most were exported from Blender with linear colours, which would look dull as they are.
        red, green, blue = ((theirs.diffuse[:3] / 255) ** 0.8).tolist()
        material = Material((red, green, blue), gloss=0.2 + 0.25 * theirs.specular[:3].mean() / 255)
    return Mesh.of(part.triangles @ turn.T, material, None if uvs is None else uvs[part.faces])


def _texture(picture: Pillow.Image) -> Image:
    picture = picture.convert("RGB")
    picture.thumbnail((_LARGEST_TEXTURE_PX, _LARGEST_TEXTURE_PX))
    return np.array(picture)


def _is_glass(part: Any) -> bool:
    settings = getattr(getattr(part.visual, "material", None), "kwargs", {})
    return float(np.ravel(settings.get("d", 1))[0]) < 0.7


def _without_panes(mesh: Mesh, is_glass: Mask) -> Mesh:
    """Rays stop at the first surface, so glass must go, unless the thing is mostly made of it."""
    areas = np.linalg.norm(face_normals(mesh.corners), axis=1)
    return mesh if areas[is_glass].sum() > 0.4 * areas.sum() else mesh.only(~is_glass)


def _simplified(mesh: Mesh) -> Mesh:
    """Merge vertices that are too close for a camera to tell apart. Each keeps its normal."""
    mesh = replace(mesh, normals=smooth_normals(mesh.corners))
    simpler = mesh
    for cell_m in max(mesh.box.size) / np.array([1000, 500, 300, 200, 130]):
        if len(simpler) <= _MOST_TRIANGLES:
            break
        # Merging across materials would let a thin skin sink into what it covers.
        ids = vertex_ids(mesh.corners, cell_m) * len(mesh.materials) + mesh.material_index[:, None]
        ids = np.unique(ids, return_inverse=True)[1].reshape(-1, 3)
        sums = [np.bincount(ids.ravel(), axis) for axis in mesh.corners.reshape(-1, 3).T]
        means = (np.array(sums) / np.bincount(ids.ravel())).T.astype(np.float32)
        simpler = replace(mesh, corners=means[ids]).only((ids != np.roll(ids, 1, 1)).all(axis=1))
    return simpler
