"""Whether a rectangle may begin by turning right round, with what is beside it yet to be seen."""

import numpy as np

from covey.core.geometry import Pose
from covey.mapping.blocks import VOXEL_M
from covey.mapping.cells import OBSTACLE_MARGIN_M, Cell
from covey.mapping.floor import FloorGrid

_NEAR_MISS_M = 0.1  # what shows this near its corners may go on unseen beside them
_AHEAD_M = 1.3  # beyond its corners
_WALL_CELLS = 10  # in length


class ElbowRoom:
    """The operator vouches for `clear_radius_m`, unless the first view shows that to be wrong."""

    def __init__(self, floor: FloorGrid, clear_radius_m: float) -> None:
        self._floor = floor
        self._is_vouched_for = clear_radius_m >= floor.chassis.radius_m
        self._has_turned = False

    def allows_turn(self, pose: Pose) -> bool:
        floor, radius_m = self._floor, self._floor.chassis.radius_m
        half_width_m = floor.chassis.half_width_m
        xs, ys = floor.window(pose.xy, radius_m + _AHEAD_M)
        cells = np.add(np.argwhere(floor.cells[xs, ys] == Cell.BLOCKED), (xs.start, ys.start))
        ahead_m, left_m = pose.inverse().place(tuple(floor.centres(cells).T))
        is_first, self._has_turned = not self._has_turned, True
        is_swept = (np.abs(left_m) < radius_m + OBSTACLE_MARGIN_M) & (np.array(ahead_m) > 0)
        runs_alongside = len(np.unique(np.floor_divide(ahead_m, VOXEL_M)[is_swept])) >= _WALL_CELLS
        is_lane_clear = not (is_swept & (np.abs(left_m) < half_width_m)).any()
        if is_first and runs_alongside and is_lane_clear:  # it was parked beside a wall
            floor.trust_only_ahead_of(pose)
            return False
        is_near = np.hypot(ahead_m, left_m) < radius_m + _NEAR_MISS_M
        return self._is_vouched_for and not is_near.any()
