"""Meshes seen from above: how low and how high a thing reaches at each point of the floor."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from scipy import ndimage

from covey.core.arrays import Floats, Mask, compiled
from covey.core.geometry import Point3
from covey.sim.meshes import Mesh

CELL_M = 0.01
DRIVEN_OVER_M = 0.06  # rugs and thresholds are no obstacle


@dataclass(frozen=True, eq=False)
class Relief:
    """The lowest and highest surface over each square centimetre, indexed [x, y].

    What can be driven over is left out. Empty cells have a bottom of +inf and a top of -inf.
    """

    origin: Floats
    bottom_m: Floats
    top_m: Floats

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        box = mesh.box
        shape = tuple(math.ceil(side / CELL_M) + 2 for side in box.size[:2])
        relief = cls(box.low[:2], np.full(shape, np.inf), np.full(shape, -np.inf))
        points = surface_points(mesh.corners, 0.7 * CELL_M)
        _record_heights(points, relief.origin, relief.bottom_m, relief.top_m)
        return relief

    def blocked(self, height_m: float) -> Mask:
        """Where something of that height cannot be, the inside of a closed cupboard included."""
        return np.asarray(ndimage.binary_fill_holes(self.bottom_m <= height_m))

    def centres(self, cells: Mask) -> Floats:
        centres: Floats = self.origin + np.argwhere(cells) * CELL_M
        return centres

    def rises_within(self, outline: shapely.Polygon, height_m: float) -> bool:
        return bool(shapely.contains_xy(outline, self.centres(self.top_m > height_m)).any())


def surface_points(corners: Floats, spacing_m: float) -> Floats:
    """Points over every triangle and along its edges, at most `spacing_m` apart: (n, 3)."""
    count = _scatter(corners, spacing_m, np.empty((0, 3), np.float32))
    points = np.empty((count, 3), np.float32)
    _scatter(corners, spacing_m, points)
    return points


@compiled
def _scatter(corners: Floats, spacing_m: float, points: Floats) -> int:
    """Fill `points` as far as it goes, and return how many there are in all."""
    count = 0
    for t in range(len(corners)):
        a = corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2]
        b = corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]
        c = corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]
        # Rows run parallel to the shortest edge, bc, so that a long sliver costs only its length.
        bc_m, ca_m, ab_m = _apart_m(b, c), _apart_m(c, a), _apart_m(a, b)
        base_m, side_m = min(bc_m, ca_m, ab_m), max(bc_m, ca_m, ab_m)
        if bc_m > base_m:
            a, b, c = (b, c, a) if ca_m == base_m else (c, a, b)
        rows = int(side_m / spacing_m) + 1
        for row in range(rows + 1):
            down = row / rows
            steps = math.ceil(down * base_m / spacing_m)
            if count + steps < len(points):
                for step in range(steps + 1):
                    across = down * step / max(steps, 1)
                    for i in range(3):
                        points[np.uintp(count + step), i] = (
                            a[i] + down * (b[i] - a[i]) + across * (c[i] - b[i])
                        )
            count += steps + 1
    return count


@compiled
def _apart_m(a: Point3, b: Point3) -> float:
    return np.float64(math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2))


@compiled
def _record_heights(points: Floats, origin: Floats, bottom_m: Floats, top_m: Floats) -> None:
    for index in range(len(points)):
        z = points[index, 2]
        if z >= DRIVEN_OVER_M:
            i = int((points[index, 0] - origin[0]) / CELL_M + 0.5)
            j = int((points[index, 1] - origin[1]) / CELL_M + 0.5)
            bottom_m[i, j] = min(bottom_m[i, j], z)
            top_m[i, j] = max(top_m[i, j], z)
