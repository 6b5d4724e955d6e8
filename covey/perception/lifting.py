"""From a box on the image to a box in the world."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Mask, compiled
from covey.core.camera import Frame
from covey.perception.box_points import (
    CENTRALITY,
    COLUMN,
    DEPTH,
    ROW,
    DepthImage,
    Z,
    bounds,
    least_but,
    only,
    sample,
    sample_around,
)
from covey.perception.foreground import (
    FLOOR_SLACK_M,
    MIN_POINTS,
    drop,
    main_body,
    off_background,
    without_fringe,
)
from covey.perception.records import SURFACE_POINTS

# The height of a level floor, or a function that gives it under points of shape (n, 2).
Ground = float | Callable[[Floats], Floats]

_GRID_COLUMNS = 213
_INSET = 0.04  # of each side, since a detector's boxes are loose
_MAX_POINTS = 1000  # a larger box is sampled more thinly
_MAX_MASKED_POINTS = 4000  # a mask may hold little of its box
_MAPPED_GROUND_SLACK_M = 0.04  # away from z = 0, the map knows the ground only to a voxel
_MIN_SPAN = 0.2
_OUTLIER_SHARE = 0.005
_EVENLY = (np.arange(SURFACE_POINTS) + 0.5) / SURFACE_POINTS


class Solid(NamedTuple):
    corners: Floats  # low and high
    surface: Floats  # a few of its points, from the nearest to the farthest: (n, 3)


class Surfaces:
    """A frame's points, sampled on a grid where they are asked for."""

    def __init__(self, frame: Frame, range_m: float, ground: Ground | None) -> None:
        lens = frame.intrinsics
        self._stride = max(1, round(lens.width / _GRID_COLUMNS))
        self._ground = ground
        self._shape = frame.depth_m.shape
        self._image: DepthImage = (
            np.ascontiguousarray(frame.depth_m, np.float32),
            float(range_m),
            (np.arange(lens.height) - lens.cy) / lens.fy,
            (np.arange(lens.width) - lens.cx) / lens.fx,
            np.array(frame.world_from_camera, float),
        )
        self._pixel_rad = 1 / lens.fx

    def lift(
        self, box_px: tuple[float, float, float, float], mask: Mask | None = None
    ) -> Floats | None:
        """The low and high corners of the thing in the box, if it has enough depth."""
        solid = self.solid(box_px, mask)
        return solid.corners if solid else None

    def solid(
        self, box_px: tuple[float, float, float, float], mask: Mask | None = None
    ) -> Solid | None:
        points = None if mask is None else self._lift_mask(box_px, mask)
        if points is None and (points := self._lift_box(box_px)) is None:
            return None
        return Solid(*_corners_and_surface(points))

    def _lift_mask(self, box_px: tuple[float, float, float, float], mask: Mask) -> Floats | None:
        """A mask leaves out the background, except for what bleeds in along its outline."""
        left, top, right, bottom = (max(round(edge), 0) for edge in box_px)
        width, height = max(right - left, 0), max(bottom - top, 0)
        stride = max(self._stride, math.ceil(math.sqrt(width * height / _MAX_MASKED_POINTS)))
        points = sample(self._image, left, top, right, bottom, stride)
        down, across = np.divide(mask.shape, self._shape)
        rows = ((top + 0.5 + stride * points[ROW]) * down).astype(int)
        columns = ((left + 0.5 + stride * points[COLUMN]) * across).astype(int)
        points = only(points, mask[rows, columns])
        points[CENTRALITY] = 1.0
        kept = np.ones(points.shape[1], bool)
        drop(kept, self._heights_m(points) < FLOOR_SLACK_M, points)
        return _body(points, kept, max(width, height) * self._pixel_rad)

    def _lift_box(self, box_px: tuple[float, float, float, float]) -> Floats | None:
        left, top, right, bottom = _inset(*box_px)
        width, height, fine = max(right - left, 0), max(bottom - top, 0), self._stride
        stride = max(fine, math.ceil(math.sqrt(width * height / _MAX_POINTS)))
        cells = math.ceil(width / stride) * math.ceil(height / stride)
        points = sample(self._image, left, top, right, bottom, stride)
        if points.shape[1] < max(MIN_POINTS, 0.15 * cells):
            return None

        above, below, further_below = sample_around(self._image, left, top, right, bottom, fine)
        heights_m = self._heights_m(np.concatenate((points[: Z + 1], further_below[: Z + 1]), 1))
        kept = off_background(points, heights_m, np.sort(below[Z]), above, further_below)
        if (body := _body(points, kept, max(width, height) * self._pixel_rad)) is None:
            return None
        points = without_fringe(body, stride * self._pixel_rad)

        # What is left must span the box, or else it is some other thing that the box takes in.
        return points if _cells_spanned(points) >= _MIN_SPAN * cells else None

    def _heights_m(self, points: Floats) -> Floats:
        if self._ground is None:
            return np.full(points.shape[1], np.inf)
        return heights_over(self._ground, points[: Z + 1].T)


def heights_over(ground: Ground, points: Floats) -> Floats:
    """Of points of shape (n, 3)."""
    if not callable(ground):
        return np.asarray(points[:, 2] - ground)
    mapped_m = ground(points[:, :2])
    return np.asarray(points[:, 2] - mapped_m - _MAPPED_GROUND_SLACK_M * (mapped_m != 0))


def _body(points: Floats, kept: Mask, side_rad: float) -> Floats | None:
    body = main_body(points, points[DEPTH].argsort(), kept, side_rad)
    return body if body.shape[1] >= MIN_POINTS else None


def _inset(left: float, top: float, right: float, bottom: float) -> list[int]:
    across, down = _INSET * (right - left), _INSET * (bottom - top)
    edges = left + across, top + down, right - across, bottom - down
    return [max(math.ceil(edge), 0) for edge in edges]


@compiled
def _cells_spanned(points: Floats) -> float:
    (top, bottom), (left, right) = bounds(points[ROW]), bounds(points[COLUMN])
    return (bottom - top) * (right - left)


@compiled
def _corners_and_surface(points: Floats) -> tuple[Floats, Floats]:
    corners, surface = np.empty((2, 3)), np.empty((SURFACE_POINTS, 3))
    outliers = round(_OUTLIER_SHARE * (points.shape[1] - 1))
    for axis in range(3):
        corners[0, axis] = least_but(points[axis], outliers)
        corners[1, axis] = -least_but(-points[axis], outliers)
        for n in range(SURFACE_POINTS):
            surface[n, axis] = points[axis, int(_EVENLY[n] * points.shape[1])]
    return corners, surface
