"""A scene's light, worked out once on grids so that shading a pixel casts no further ray."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from covey.core.arrays import Floats, compiled
from covey.core.geometry import Point3
from covey.sim.floor import CEILING_M, Plan
from covey.sim.meshes import Mesh
from covey.sim.relief import surface_points

LAMP_HEIGHT_M = 2.1
_FINEST_CELL_M = 0.06
_MOST_COLUMNS = 100_000
_MARGIN_M = 0.4
_LAMP_REACH_M = 2.5
_SHADOW_DROP_M = 0.8


class Lighting(NamedTuple):
    origin: Point3  # the centre of the first cell
    cell_m: float
    lamp_xy: Floats  # (x, y, 2): the lamp that lights each column
    openness: Floats  # (x, y, z): 1 in the open, and less among surfaces


def light_scene(plan: Plan, shell: Mesh, furniture: Iterable[Mesh]) -> Lighting:
    low_x, low_y, high_x, high_y = plan.floor.bounds
    origin = np.array([low_x, low_y, 0.0]) - _MARGIN_M
    extent_m = np.array([high_x, high_y, CEILING_M]) + _MARGIN_M - origin
    cell_m = max(_FINEST_CELL_M, float(np.sqrt(extent_m[0] * extent_m[1] / _MOST_COLUMNS)))
    shape = np.ceil(extent_m / cell_m).astype(int)

    def voxels(meshes: Iterable[Mesh]) -> Floats:
        is_surface = np.zeros(shape, np.float32)
        for mesh in meshes:
            _mark(surface_points(mesh.corners, 0.7 * cell_m), origin, cell_m, is_surface)
        return is_surface

    openness = _openness(voxels([shell]), voxels(furniture), cell_m)
    columns = origin[:2] + np.moveaxis(np.indices(tuple(shape[:2])), 0, -1) * cell_m
    return Lighting(tuple(origin.tolist()), cell_m, _lamps(plan, columns, cell_m), openness)


@compiled
def _mark(points: Floats, origin: Floats, cell_m: float, is_surface: Floats) -> None:
    nx, ny, nz = is_surface.shape
    for n in range(len(points)):
        x = min(max(round((points[n, 0] - origin[0]) / cell_m), 0), nx - 1)
        y = min(max(round((points[n, 1] - origin[1]) / cell_m), 0), ny - 1)
        z = min(max(round((points[n, 2] - origin[2]) / cell_m), 0), nz - 1)
        is_surface[x, y, z] = 1


def _openness(is_shell: Floats, is_furniture: Floats, cell_m: float) -> Floats:
    """Ambient occlusion, as how crowded each cell's surroundings are and how much hangs over it."""
    crowding = ndimage.gaussian_filter(np.maximum(is_shell, is_furniture), 1.6, truncate=2.5)
    reach = max(3, round(_SHADOW_DROP_M / cell_m))
    overhead = ndimage.maximum_filter1d(is_furniture, reach, origin=-(reach // 2))
    shadow = ndimage.gaussian_filter(overhead, (1.6, 1.6, 0), truncate=2.5)
    openness: Floats = np.exp(-0.7 * crowding - 0.38 * shadow).astype(np.float32)
    return openness


def _lamps(plan: Plan, columns: Floats, cell_m: float) -> Floats:
    """One lamp in the middle of each room, blended where rooms meet so that no seam shows."""
    lamp_xy = columns.copy()
    for room in plan.rooms:
        inside = shapely.contains_xy(room.outline.buffer(0.05), columns[..., 0], columns[..., 1])
        middle = shapely.maximum_inscribed_circle(room.outline, 0.05).coords[0]
        # A hall is too long for one lamp, so the far end gets its own.
        offset = middle - columns[inside]
        distance_m = np.linalg.norm(offset, axis=1, keepdims=True)
        lamp_xy[inside] += offset * _LAMP_REACH_M / np.maximum(distance_m, _LAMP_REACH_M)
    blur = 0.08 / cell_m
    return np.asarray(ndimage.gaussian_filter(lamp_xy, (blur, blur, 0)), np.float32)
