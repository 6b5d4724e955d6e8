"""The collected map, standing in for the true building: where a robot fits, and what hides what."""

import math

import numpy as np
from scipy import ndimage

from covey.coordination.notes import Build
from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Box, Point2
from covey.core.robot import Chassis
from covey.deploy.rules.places import CELL_M, SLIMMEST_M, Places
from covey.deploy.rules.viewpoints import Sight
from covey.deploy.trials.account import Account
from covey.mapping.blocks import VOXEL_M, is_occupied, voxel_of
from covey.mapping.floor import Cell, FloorGrid

_SURVEY_EVERY_M = 40.0  # a floor grid reads the map only so far round its robot
_LONGEST_STRIDE_M = 1.0  # between two poses of a path. A longer one is a jump, or a gap in the data
_VIEWED_WITHIN_M = 4.5
_OWN_SURFACE_M = 0.1  # voxels this near to a thing's box may be the thing itself


class Ground:
    """Floor that nobody saw is taken to be impassable, and wherever a robot drove to be open."""

    def __init__(self, account: Account) -> None:
        self._voxels = account.knowledge.voxels
        body = _ablest([start.build for start in account.board.starts if start.build])
        self._floor = floor = FloorGrid(body)
        trodden = account.trodden()
        _, apart = np.unique(trodden[:, :2] // _SURVEY_EVERY_M, axis=0, return_index=True)
        for x, y, ground_m in trodden[apart].tolist():
            floor.update(self._voxels, (x, y), ground_m)

        # Places are at the cells' low corners, so that viewpoints are the referee's candidates.
        clearance_m = ndimage.distance_transform_edt(floor.cells != Cell.BLOCKED) * CELL_M
        is_seen = ndimage.maximum_filter(floor.cells != Cell.UNSEEN, size=2)
        is_open = is_seen & (ndimage.uniform_filter(clearance_m, size=2) >= body.radius_m)
        driven = np.vstack([trodden[:, :2], *(_along(account, name) for name in account.journeys)])
        cells = tuple(floor.cells_of(driven + CELL_M / 2).clip(0, np.array(is_open.shape) - 1).T)
        is_open[cells] = True
        islands, _ = ndimage.label(is_open, np.ones((3, 3)))
        self.places = Places(np.isin(islands, islands[cells]), np.array(floor.first))

    def viewpoints(self, box: Box) -> Ints:
        """The thing is its box, and only what is mapped can hide it."""
        around = box.grown(_VIEWED_WITHIN_M)
        first = voxel_of(around.low)
        is_solid = is_occupied(self._voxels.codes(first, voxel_of(around.high) + 1))

        def is_hit(eye: Floats, rays: Floats) -> Mask:
            rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
            hits = np.isfinite(_entries_m(box, eye, rays))
            clear_m = _entries_m(box.grown(_OWN_SURFACE_M), eye, rays[hits])
            along_m = np.arange(0, clear_m.max(initial=0), VOXEL_M / 2)
            cells = voxel_of(eye + rays[hits, None] * along_m[:, None]) - first
            cells = cells.clip(0, np.array(is_solid.shape) - 1)
            is_blocked = is_solid[tuple(np.moveaxis(cells, -1, 0))] & (along_m < clear_m[:, None])
            hits[hits] = ~is_blocked.any(axis=1)
            return np.asarray(hits)

        return Sight(box, is_hit, self.places, self._floor_m).viewpoints()

    def _floor_m(self, point: Point2) -> float:
        return float(self._floor.ground_under(np.array([point]))[0])


def _ablest(builds: list[Build]) -> Chassis:
    """The benchmark's robot, but as slim as any of these, and as good at climbing."""
    usual = Chassis()
    return Chassis(
        radius_m=max(min([usual.radius_m, *(each.width_m / 2 for each in builds)]), SLIMMEST_M),
        step_m=max([usual.step_m, *(each.step_m for each in builds)]),
        slope_rad=max([usual.slope_rad, *(each.slope_rad for each in builds)]),
    )


def _along(account: Account, robot: str) -> Floats:
    """Points of a robot's path, in every cell that it crossed."""
    points = np.reshape(account.trajectory(robot), (-1, 3))[:, :2]
    strides = np.diff(points, axis=0)
    is_driven = np.linalg.norm(strides, axis=1) <= _LONGEST_STRIDE_M
    shares = np.linspace(0, 1, math.ceil(2 * _LONGEST_STRIDE_M / CELL_M))[:, None, None]
    return np.reshape(points[:-1][is_driven] + shares * strides[is_driven], (-1, 2))


def _entries_m(box: Box, eye: Floats, rays: Floats) -> Floats:
    """How far along each unit ray it enters the box, or inf if it does not."""
    with np.errstate(divide="ignore", invalid="ignore"):
        faces_m = np.array([(box.low - eye) / rays, (box.high - eye) / rays])
    enters_m = np.nanmax(faces_m.min(axis=0), axis=1).clip(min=0)
    return np.where(enters_m <= np.nanmin(faces_m.max(axis=0), axis=1), enters_m, np.inf)
