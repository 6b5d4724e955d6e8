"""Floor that a lidar has mapped, but that no keyframe shows. It is no frontier, yet unsearched."""

import numpy as np
from scipy.spatial import distance

from covey.coordination.unsearched import Spots
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell, FloorGrid
from covey.perception.cameras import Cameras

_STRIDE_CELLS = 6
_HEIGHT_M = 0.5
_VIEWED_WITHIN_M = 4.5
_SPOT_M = 1.6
_ONE_VIEW_M = 1.5  # around a spot, what a look at it takes in
_STRIP_M = _ONE_VIEW_M + VOXEL_M
_LEAST_M2 = 0.6


def unviewed_spots(floor: FloorGrid, keyframes: Cameras) -> Spots:
    lattice = floor.cells[::_STRIDE_CELLS, ::_STRIDE_CELLS]
    is_floor = (lattice == Cell.CLEAR.value) | (lattice == Cell.GLIMPSED.value)
    places = floor.centres(_STRIDE_CELLS * np.argwhere(is_floor))
    points = np.column_stack([places, floor.ground_under(places) + _HEIGHT_M])
    points = points[keyframes.nearest_seen_m(points) > _VIEWED_WITHIN_M]

    squares = np.floor(points[:, :2] / _SPOT_M) @ (1, 1j)
    order = np.argsort(squares, kind="stable")
    groups = np.split(points[order], np.unique(squares[order], return_index=True)[1])[1:]
    # A member, since the middle of a square may be in a wall.
    middles = [each[distance.cdist([each.mean(axis=0)], each).argmin()] for each in groups]
    spots = np.reshape(middles, (-1, 3))
    # Points are in the order of x, so only a strip of them can be near each spot.
    strips = points[:, 0].searchsorted(spots[:, :1] + (-_STRIP_M, _STRIP_M))
    nearby = [
        np.count_nonzero(distance.cdist([spot], points[first:end]) < _ONE_VIEW_M)
        for spot, (first, end) in zip(spots, strips.tolist(), strict=True)
    ]
    areas_m2 = np.array(nearby) * (_STRIDE_CELLS * VOXEL_M) ** 2
    return Spots(spots[areas_m2 >= _LEAST_M2], areas_m2[areas_m2 >= _LEAST_M2])
