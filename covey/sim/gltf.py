"""The surfaces of a glTF or GLB file, in the file's own axes."""

import io
import json
import math
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image
from covey.core.errors import InputError
from covey.sim.meshes import Material, Mesh, face_normals, smooth_normals

SUFFIXES = (".glb", ".gltf")

_GLB_START = struct.Struct("<4sIII4s")  # magic, version, length, and the JSON's length and tag
_UNDERSTOOD = ("KHR_materials_", "KHR_lights_", "EXT_texture_webp")
_MAX_BYTES = 2**30
_MOST_TRIANGLES = 5_000_000
_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # a primitive's modes. Lower ones are points and lines.
_MOST_TEXELS = 64 * 2**20  # the renderer keeps about 11 bytes for each
_LARGEST_TEXTURE_PX = 4096
_ATLAS_PATCHES = 256  # along each side
_GAMMA = 2.2
_EXPORT = "Export it again as glTF 2.0, uncompressed, with PNG or JPEG textures."


def read_gltf(path: Path) -> Mesh:
    """A scan's colours hold its own light, so its materials glow. Anything else is to be lit."""
    try:
        loaded = _load(path)
        meshes = list(_meshes(loaded, _paints(path, loaded)))
    except FileNotFoundError as error:
        if path.exists():
            raise InputError(
                f"The building {path} needs a file that is missing ({error}). Put it beside it."
            ) from None
        raise InputError(f"The building {path} does not exist. Check the path.") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # trimesh fails on a damaged file in whatever way it happens to
        cause = str(error) or type(error).__name__
        raise InputError(f"The building {path} cannot be read ({cause}). {_EXPORT}") from None
    if not meshes:
        raise InputError(f"The building {path} has no triangles. Give a mesh, not a point cloud.")
    mesh = Mesh.joined(meshes)
    if _is_scan(mesh):
        return replace(mesh, materials=tuple(replace(each, glows=True) for each in mesh.materials))
    return replace(mesh, normals=smooth_normals(mesh.corners))


def _is_scan(mesh: Mesh) -> bool:
    """A scan is pictured all over. A modeller uses plain paint, and textures that repeat."""
    is_plain = np.array([each.texture is None for each in mesh.materials])[mesh.material_index]
    repeats = (np.abs(mesh.uvs - 0.5) > 0.6).any(axis=(1, 2))
    areas = np.linalg.norm(face_normals(mesh.corners), axis=1)
    return bool(np.average(is_plain | repeats, weights=areas) < 0.1)


def _load(path: Path) -> trimesh.Scene:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"The building {path} is over 1 GB. Export it with fewer triangles.")
    with path.open("rb") as file:
        is_binary = file.peek(4).startswith(b"glTF")
        json_bytes = _GLB_START.unpack(file.read(_GLB_START.size))[3] if is_binary else -1
        header = json.loads(file.read(min(json_bytes, _MAX_BYTES)))
        _check_encodings(path, header)
        _check_triangles(path, header)
        binary = file.read()
    _spell_out(header)
    content = json.dumps(header).encode()
    if is_binary:
        length = _GLB_START.size + len(content) + len(binary)
        content = _GLB_START.pack(b"glTF", 2, length, len(content), b"JSON") + content + binary
    return trimesh.load_scene(
        io.BytesIO(content),
        file_type="glb" if is_binary else "gltf",
        resolver=trimesh.resolvers.FilePathResolver(str(path)),
    )


def _check_encodings(path: Path, header: dict[str, Any]) -> None:
    """trimesh would pass over what it cannot decode, and leave the building blank."""
    required = header.get("extensionsRequired", [])
    without_picture = [each for each in header.get("textures", []) if "source" not in each]
    if "_texture_basis" in str([required, without_picture]):
        raise InputError(
            f"The building {path} has Basis Universal textures, which covey cannot decode. Give "
            "one with PNG or JPEG textures. For HM3D that is NAME.glb from its 'glb' download, "
            "not NAME.basis.glb."
        )
    for extension in required:
        if not extension.startswith(_UNDERSTOOD):
            raise InputError(f"The building {path} needs {extension}, which covey lacks. {_EXPORT}")


def _check_triangles(path: Path, header: dict[str, Any]) -> None:
    """By the header alone. A mesh counts each time that it is placed, since each is a copy."""
    placings = Counter(node.get("mesh") for node in header.get("nodes", []))
    count = sum(
        _triangles_of(primitive, header["accessors"]) * max(placings[number], 1)
        for number, mesh in enumerate(header.get("meshes", []))
        for primitive in mesh["primitives"]
    )
    if count > _MOST_TRIANGLES:
        raise InputError(
            f"The building {path} has {count:,} triangles, which is over {_MOST_TRIANGLES:,}. "
            "Decimate it, or export one storey."
        )


def _triangles_of(primitive: dict[str, Any], accessors: list[dict[str, Any]]) -> int:
    accessor = primitive.get("indices", primitive["attributes"].get("POSITION"))
    corners = 0 if accessor is None else int(accessors[accessor]["count"])
    by_mode = {_TRIANGLES: corners // 3, _STRIP: corners - 2, _FAN: corners - 2}
    return max(by_mode.get(primitive.get("mode", _TRIANGLES), 0), 0)


def _spell_out(header: dict[str, Any]) -> None:
    """Put the header in the form that trimesh reads faithfully."""
    for part in (*header.get("buffers", []), *header.get("images", [])):
        if not part.get("uri", "data:").startswith("data:"):
            part["uri"] = unquote(part["uri"])
    # It keeps vertex colours at their full depth only where there is a material as well.
    materials = header.setdefault("materials", [])
    materials.append({})
    for mesh in header.get("meshes", []):
        for primitive in mesh["primitives"]:
            primitive.setdefault("material", len(materials) - 1)
    # The name is how `_paints` learns that a texture was dropped.
    for material in materials:
        is_textured = "baseColorTexture" in material.get("pbrMetallicRoughness", {})
        material["name"] = "textured" if is_textured else "plain"


def _paints(path: Path, loaded: trimesh.Scene) -> dict[int, Material]:
    """Our material for each of the file's, by `id`."""
    surfaces = (each for each in loaded.geometry.values() if isinstance(each, trimesh.Trimesh))
    visuals: list[Any] = [each.visual for each in surfaces]
    found = {id(each.material): each.material for each in visuals}
    if any(each.name == "textured" and each.baseColorTexture is None for each in found.values()):
        raise InputError(
            f"The building {path} has a texture that is missing or is not a picture. Keep its "
            "PNG or JPEG files where it names them, or export it as one GLB file."
        )
    pictures = {id(p): p for each in found.values() if (p := each.baseColorTexture) is not None}
    side_px = _LARGEST_TEXTURE_PX
    while sum(min(max(p.size), side_px) ** 2 for p in pictures.values()) > _MOST_TEXELS:
        side_px //= 2
    textures = {key: _decoded(picture, side_px) for key, picture in pictures.items()}

    def paint(material: Any) -> Material:
        linear = (255,) * 3 if material.baseColorFactor is None else material.baseColorFactor[:3]
        red, green, blue = ((float(value) / 255) ** (1 / _GAMMA) for value in linear)
        texture = textures.get(id(material.baseColorTexture))
        return Material((red, green, blue), texture)

    return {key: paint(material) for key, material in found.items()}


def _decoded(picture: Pillow.Image, side_px: int) -> Image:
    picture.thumbnail((side_px, side_px))  # in place, so a large JPEG is never decoded whole
    return np.asarray(picture.convert("RGB"))


def _meshes(loaded: trimesh.Scene, paints: dict[int, Material]) -> Iterator[Mesh]:
    for node in loaded.graph.nodes_geometry:
        file_from_node, name = loaded.graph[node]
        surface = loaded.geometry[name]
        if not isinstance(surface, trimesh.Trimesh):
            continue
        corners = trimesh.transform_points(surface.vertices, file_from_node)[surface.faces]
        areas = np.linalg.norm(face_normals(corners), axis=1)
        is_real = np.isfinite(areas) & (areas > 0)
        if not is_real.any():
            continue
        corners, faces = corners[is_real], surface.faces[is_real]
        visual: Any = surface.visual
        paint = paints[id(visual.material)]
        if paint.texture is not None and visual.uv is not None:
            yield _faceted(corners, paint, np.nan_to_num(visual.uv[faces]))
        elif "color" in visual.vertex_attributes:
            colours = _srgb(visual.vertex_attributes["color"][:, :3]) * paint.colour
            yield from _vertex_coloured(corners, colours[faces])
        else:
            yield _faceted(corners, paint, np.zeros((len(corners), 3, 2)))


def _srgb(colours: Any) -> Floats:
    """The standard says linear, but scanners' tools write their sRGB bytes as they are."""
    full = np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1
    shares = np.clip(colours / full, 0, 1)
    return np.asarray(shares if full == 255 else shares ** (1 / _GAMMA))


def _vertex_coloured(corners: Floats, colours: Floats) -> Iterator[Mesh]:
    """Each triangle gets 2 by 2 texels of an atlas, between which the renderer blends.

    The fourth texel makes that blend linear, unless the corners differ so much that it is clipped.
    """
    for first in range(0, len(corners), _ATLAS_PATCHES**2):
        a, b, c = colours[first : first + _ATLAS_PATCHES**2].swapaxes(0, 1)
        side = 2 ** math.ceil(math.log2(len(a)) / 2)
        rows, columns = np.divmod(np.arange(len(a)), side)
        atlas = np.zeros((side, 2, side, 2, 3))
        atlas[rows, :, columns] = np.stack([a, b, c, b + c - a], axis=1).reshape(-1, 2, 2, 3)
        texture = np.rint(atlas.clip(0, 1) * 255).astype(np.uint8).reshape(2 * side, -1, 3)
        texels = 2 * np.column_stack([columns, rows])[:, None] + [(0, 0), (1, 0), (0, 1)]
        paint = Material(texture=texture[::-1])
        yield _faceted(corners[first : first + len(a)], paint, (texels + 0.5) / (2 * side))


def _faceted(corners: Floats, paint: Material, uvs: Floats) -> Mesh:
    normals = face_normals(corners)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return Mesh(
        corners.astype(np.float32),
        np.repeat(normals[:, None], 3, axis=1).astype(np.float32),
        uvs.astype(np.float32),
        np.zeros(len(corners), np.int32),
        (paint,),
    )
