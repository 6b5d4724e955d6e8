"""Voxels as shaded cubes on a matplotlib page, in parallel projection."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from covey.core.arrays import Floats

_MAX_CUBES = 60_000  # matplotlib takes about a second for every 20,000
_FACE_LIGHT = (0.62, 0.8, 1.0)  # of the faces across x, y and z
_SQUARE = np.array([(0, 0, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1)])


def view_toward(heading_rad: float, down_rad: float) -> Floats:
    """`points @ view` is their place to the right, up the page, and toward the viewer."""
    level = np.array([math.cos(heading_rad), math.sin(heading_rad), 0])
    ahead = level * math.cos(down_rad) - (0, 0, math.sin(down_rad))
    right = np.cross(level, (0, 0, 1))
    return np.column_stack([right, np.cross(right, ahead), -ahead])


def draw_voxels(axes: Axes, points: Floats, colours: Floats, side_m: float, view: Floats) -> None:
    """A cube for each cell of the grid that holds a point. A large map gets larger cubes."""
    side_m *= max(1, math.ceil(math.sqrt(len(points) / _MAX_CUBES)))
    cells, first = np.unique(np.floor(points / side_m), axis=0, return_index=True)
    order = np.argsort(cells @ view[:, 2])
    cells, colours = cells[order], colours[first[order], :3]
    facing = [axis for axis in range(3) if abs(view[axis, 2]) > 1e-6]
    faces = np.array(
        [np.roll(_SQUARE, axis, axis=1) + np.eye(3)[axis] * (view[axis, 2] > 0) for axis in facing]
    )
    corners = ((cells[:, None, None] + faces) * side_m @ view[:, :2]).reshape(-1, 4, 2)
    shades = (colours[:, None] * np.take(_FACE_LIGHT, facing)[:, None]).reshape(-1, 3)
    # Outlining each face in its own colour hides the seams that antialiasing leaves.
    polygons = cast(Sequence[Floats], corners)  # as one array, which matplotlib takes far faster
    axes.add_collection(PolyCollection(polygons, color=shades, linewidth=0.3))
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.03)
    axes.set_axis_off()
