"""One storey of someone else's building, as a scene."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Mask
from covey.core.errors import InputError
from covey.core.geometry import Box, Point3
from covey.sim.floor import FARTHEST_M, Plan, Room, check_area, polygons, traced
from covey.sim.gltf import read_gltf
from covey.sim.meshes import Mesh
from covey.sim.relief import DRIVEN_OVER_M
from covey.sim.scene import Scene, SceneObject
from covey.sim.storeys import Storey, level_area_m2, main_entry, survey

Up = Literal["y", "z"]

_WIDTHS_M = (2.0, 300.0)
_LOWEST_ROBOT_M = 0.15
_ENTRY_LEEWAY_M = 0.5
_MARKED_M = 1.0  # episode files give a thing's position but not its size

_log = logging.getLogger(__name__)


class Mark(NamedTuple):
    """A thing that is known to be at a point of the mesh."""

    id: str
    category: str
    position: Point3


class Building(Scene):
    """Its floor lies at z = 0. Its `objects` are only the surroundings of some marks."""

    is_labelled = False

    def __init__(
        self, plan: Plan, mesh: Mesh, storey: Storey, entry: Point3, marks: Sequence[Mark] = ()
    ) -> None:
        self.storey = storey
        mesh = replace(mesh, corners=storey.flattened(mesh.corners))
        placed = storey.flattened(np.array([mark.position for mark in marks]).reshape(-1, 3))
        parts = _parts(mesh, placed)
        objects = (
            SceneObject(mark.id, mark.category, "", box, 0.0, mark.id, mesh.only(is_part))
            for mark, (x, y, z), is_part in zip(marks, placed.tolist(), parts, strict=True)
            for box in [Box((x, y, z), (_MARKED_M,) * 3)]
        )
        super().__init__(plan, objects)
        self.shell = mesh.only(parts.sum(axis=0) == 0)
        self.entry = entry[:2]

    def _furniture(self, height_m: float) -> Iterator[Floats]:
        yield self.storey.grid.centres(self.storey.is_floor & (self.storey.headroom_m <= height_m))


def _parts(mesh: Mesh, points: Floats) -> Mask:
    """(points, triangles): those around each point, and nearer to it than to any other."""
    middles = mesh.corners.mean(axis=1)
    _, nearest = KDTree(points).query(middles, p=np.inf, distance_upper_bound=_MARKED_M / 2)
    parts = (nearest == np.arange(len(points))[:, None]) & (middles[:, 2] > DRIVEN_OVER_M)
    for bare in np.flatnonzero(~parts.any(axis=1)):
        parts[bare, np.linalg.norm(middles - points[bare], axis=1).argmin()] = True
    return np.asarray(parts)


def open_building(path: Path, up: Up | None = None) -> Building:
    """The storey with the most floor for a robot."""
    mesh = read_building(path)
    up = up or likely_up(mesh)
    mesh = upright(mesh, up)
    entry = main_entry(mesh.corners)
    if not entry or not (building := storey_at(str(path), mesh, entry)):
        raise InputError(
            f"The building {path} has no level floor with room for a robot when {up} is up. "
            "Check that it is in metres, and say which axis is up with --up."
        )
    _log.info(f"Driving on the storey of {path} at {up} = {entry[2]:.1f} m, taking {up} as up.")
    return building


def read_building(path: Path) -> Mesh:
    mesh = read_gltf(path)
    box = mesh.box
    if not _WIDTHS_M[0] <= max(box.size) <= _WIDTHS_M[1]:
        raise InputError(
            f"The building {path} is {max(box.size):g} m across, outside {_WIDTHS_M[0]:g} to "
            f"{_WIDTHS_M[1]:g} m. Export it in metres, without its surroundings."
        )
    if np.abs([box.low, box.high]).max() > FARTHEST_M:
        raise InputError(
            f"The building {path} lies over {FARTHEST_M:g} m from its origin. Shift it closer."
        )
    return mesh


def likely_up(mesh: Mesh) -> Up:
    """glTF says y, but scans often have z. Floors and ceilings outweigh the walls of one facing."""
    return "z" if level_area_m2(mesh.corners, 2) > level_area_m2(mesh.corners, 1) else "y"


def z_up(y_up: Floats) -> Floats:
    """Points or directions (..., 3), from the axes of glTF and Habitat to ours."""
    return np.stack([y_up[..., 0], -y_up[..., 2], y_up[..., 1]], axis=-1)


def upright(mesh: Mesh, up: Up) -> Mesh:
    if up == "z":
        return mesh
    return replace(mesh, corners=z_up(mesh.corners), normals=z_up(mesh.normals))


def storey_at(name: str, mesh: Mesh, entry: Point3, marks: Sequence[Mark] = ()) -> Building | None:
    """The floor that runs on from `entry` in an upright mesh, or None if there is none there."""
    storey = survey(mesh.corners, entry)
    if storey is None:
        return None
    grid = storey.grid
    pieces, _ = ndimage.label(storey.is_floor & (storey.headroom_m > _LOWEST_ROBOT_M))
    has_room = storey.standing_room()
    off_m = np.linalg.norm(grid.centres(has_room) - entry[:2], axis=1)
    if off_m.min(initial=np.inf) > _ENTRY_LEEWAY_M:
        return None
    is_own = pieces == pieces[has_room][off_m.argmin()]
    outline = shapely.transform(traced(is_own), lambda cells: grid.origin + cells * grid.cell_m)
    floor = max(polygons(outline.simplify(0.75 * grid.cell_m)), key=shapely.area)
    check_area(f"The building {name}", floor.area)
    floor = shapely.orient_polygons(floor)
    shapely.prepare(floor)
    plan = Plan(name, floor, (Room("room", floor.envelope),))
    return Building(plan, mesh, storey, entry, marks)
