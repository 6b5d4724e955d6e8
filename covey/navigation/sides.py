"""Which side of a wall a place is on, and which way a thing against a wall faces."""

import math

import numpy as np
from skimage.graph import MCP_Geometric

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box, Point2
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell, FloorGrid
from covey.navigation.sightlines import ANGLES_RAD

_OWN_SURFACE_M = 0.06  # outside a thing's box, and thinner than a wall
_ROUND_A_WALL_M = 1.0  # the way round a chair adds less
_LATTICE_STRETCH = 1.09  # of a straight line, by steps in eight directions

_BESIDE_M = np.arange(0.1, 0.5, VOXEL_M)  # from a thing's box
_LEAST_BIAS = 0.12  # of the open directions to one side. A bare wall behind it gives 0.32
_OBLONG = 1.4
_RAYS = np.column_stack([np.cos(ANGLES_RAD), np.sin(ANGLES_RAD)])


def far_side(is_wall: Mask, xy: Floats, anchor: Box, nearest: Point2) -> Mask:
    """The cells that a wall parts from the anchor. `xy` has their centres.

    If the stand that is `nearest` to the place is one of them, so is the rest of its room. Or else
    a robot would stop where the anchor is just in line with the door.
    """
    is_far = _behind_walls(is_wall, xy, anchor)
    if is_far.size and is_far.flat[np.linalg.norm(xy - nearest, axis=-1).argmin()]:
        is_far |= ~_behind_walls(is_wall, xy, Box((*nearest, 0.0), (0.0, 0.0, 0.0)))
    return is_far


def facing(floor: FloorGrid, box: Box) -> float | None:
    """The yaw from a thing toward the open floor round it. None if that lies on all sides."""
    half_m = np.divide(box.size[:2], 2)
    edges_m = (half_m / np.maximum(np.abs(_RAYS), 1e-9)).min(axis=1)
    points = box.xy + (edges_m[:, None] + _BESIDE_M)[..., None] * _RAYS[:, None]
    x, y = floor.cells_of(points.reshape(-1, 2)).clip(0, np.subtract(floor.cells.shape, 1)).T
    cells = floor.cells[x, y].reshape(points.shape[:2])
    bias = _bias_from((cells == Cell.BLOCKED) | (cells == Cell.UNSEEN))
    is_across = half_m == half_m.min()
    if half_m.max() > _OBLONG * half_m.min() and np.abs(bias[is_across]).max() >= _LEAST_BIAS / 2:
        is_tall = floor.tops[x, y] >= round(floor.chassis.height_m / VOXEL_M) - 2
        walls = _bias_from((cells == Cell.BLOCKED) & is_tall.reshape(cells.shape))
        # In a corner, its back is one of its long sides. But low furniture makes no corner, and
        # may be the rest of a thing that was seen from its end.
        is_end_on = np.abs(walls[is_across]).max() < _LEAST_BIAS / 2 <= np.linalg.norm(walls)
        away = walls if is_end_on else bias * is_across
        return math.atan2(away[1], away[0])
    return math.atan2(bias[1], bias[0]) if np.linalg.norm(bias) >= _LEAST_BIAS else None


def _bias_from(ends_a_ray: Mask) -> Floats:
    """A vector toward the side on which the rays go farthest."""
    is_open = np.logical_and.accumulate(~ends_a_ray, axis=1)
    return np.asarray(is_open.mean(axis=1) @ _RAYS / len(_RAYS))


def _behind_walls(is_wall: Mask, xy: Floats, anchor: Box) -> Mask:
    offsets = np.abs(xy - anchor.xy)
    is_own = (offsets <= np.divide(anchor.size[:2], 2) + _OWN_SURFACE_M).all(axis=-1)
    if not is_own.any():
        return np.zeros(is_wall.shape, np.bool_)
    straight_m = np.hypot(offsets[..., 0], offsets[..., 1])
    start = np.unravel_index(straight_m.argmin(), straight_m.shape)
    ways = MCP_Geometric(np.where(is_wall & ~is_own, np.inf, VOXEL_M))
    round_m, _ = ways.find_costs([start])
    return np.asarray(round_m > _LATTICE_STRETCH * straight_m + _ROUND_A_WALL_M)
