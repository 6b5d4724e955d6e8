"""From a box on the image to a box in the world.

An image box also holds what the object stands on, the wall behind it and whatever is further
off. The first two are told by the fact that they go on outside the box.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Mask
from covey.core.camera import Frame

_GRID_COLUMNS = 213
_FLOOR_SLACK_M = 0.04
_MIN_POINTS = 6
_MIN_SPAN = 0.2
_FRINGE_CENTRALITY = 0.15
_DEPTH_GAP_M = 0.15
_OUTLIER_SHARE = 0.02


class Surfaces:
    """A frame's points, thinned to a grid."""

    def __init__(self, frame: Frame, range_m: float, floor_z: float | None) -> None:
        self._stride = max(1, round(frame.intrinsics.width / _GRID_COLUMNS))
        self._cell_rad = self._stride / frame.intrinsics.fx
        self._floor_z = floor_z
        self._points = frame.points(self._stride)
        self._depth_m = frame.depth_m[:: self._stride, :: self._stride]
        self._valid = (self._depth_m > 0) & (self._depth_m <= range_m)

    def lift(self, box_px: tuple[float, float, float, float]) -> tuple[Floats, Floats] | None:
        """The low and high corners of the thing in the box, if it has enough depth."""
        left, top, right, bottom = (int(np.ceil(edge / self._stride)) for edge in box_px)
        window = np.s_[top:bottom, left:right]
        valid = self._valid[window]
        if valid.sum() < max(_MIN_POINTS, 0.15 * valid.size):
            return None
        points, depth_m = self._points[window][valid], self._depth_m[window][valid]
        down, across = (np.hanning(cells + 2)[1:-1] for cells in valid.shape)
        centrality = np.outer(down, across)[valid]

        margin = max(2, (bottom - top) // 8)
        above = np.s_[max(top - margin - 2, 0) : max(top - margin, 0), left:right]
        below = np.s_[bottom + 1 : bottom + 3, left:right]
        kept = np.ones(len(points), bool)
        for background in (
            self._on_floor(points),
            self._on_support(points, self._points[below][self._valid[below]]),
            self._on_backdrop(points, depth_m, self._points[above][self._valid[above]]),
        ):
            # A rug is all floor, and a picture is all wall.
            if centrality[kept & ~background].sum() > 0.12 * centrality[kept].sum():
                kept &= ~background
        kept[kept] = self._in_main_body(depth_m[kept], centrality[kept], max(valid.shape))
        if kept.sum() < _MIN_POINTS:
            return None
        kept[kept] = ~_on_fringe(points[kept], depth_m[kept], centrality[kept])
        # What is left must span the box, or else it is some other thing that the box takes in.
        if np.ptp(np.argwhere(valid)[kept], axis=0).prod() < _MIN_SPAN * valid.size:
            return None
        low, high = np.quantile(points[kept], (_OUTLIER_SHARE, 1 - _OUTLIER_SHARE), axis=0)
        return low, high

    def _on_floor(self, points: Floats) -> Mask:
        floor_z = -np.inf if self._floor_z is None else self._floor_z
        return points[:, 2] < floor_z + _FLOOR_SLACK_M

    def _on_support(self, points: Floats, below: Floats) -> Mask:
        """Points on a level surface that goes on below the box."""
        if len(below) >= _MIN_POINTS:
            lower, level, upper = np.quantile(below[:, 2], (0.25, 0.5, 0.75))
            if upper - lower < 0.02 and (points[:, 2] < level - 0.05).mean() < 0.1:
                return np.asarray(points[:, 2] < level + 0.015)
        return np.zeros(len(points), bool)

    def _on_backdrop(self, points: Floats, depth_m: Floats, above: Floats) -> Mask:
        """Points on an upright surface that goes on above the box."""
        if len(above) < _MIN_POINTS:
            return np.zeros(len(points), bool)
        slack_m = 0.02 + 0.012 * depth_m
        apart_m, _ = KDTree(above[:, :2]).query(points[:, :2], distance_upper_bound=slack_m.max())
        return np.asarray(apart_m < slack_m)

    def _in_main_body(self, depth_m: Floats, centrality: Floats, side_cells: int) -> Mask:
        """The unbroken run of depths that holds most of the box's middle."""
        order = np.argsort(depth_m)
        ordered_m, weights = depth_m[order], centrality[order]
        # A step over several points, since depth cameras scatter a few across every edge.
        step = max(1, len(order) // 100)
        gaps = np.zeros(len(order), bool)
        gaps[step:] = ordered_m[step:] - ordered_m[:-step] > _DEPTH_GAP_M
        runs = np.cumsum(gaps)
        # Things are seen against what is behind them, so the nearer of two like runs wins.
        in_run = runs == np.argmax(np.bincount(runs, weights / ordered_m**2))
        middle_m = _weighted_median(ordered_m[in_run], weights[in_run])
        reach_m = 0.05 + 0.8 * side_cells * self._cell_rad * middle_m
        body = np.empty(len(order), bool)
        body[order] = in_run & (abs(ordered_m - middle_m) < reach_m)
        return body


def _on_fringe(points: Floats, depth_m: Floats, centrality: Floats) -> Mask:
    """Points of clumps that stand apart and lie along the box's edges: scraps of neighbours."""
    cell_m = max(0.02 + 0.012 * float(depth_m.mean()), float(np.ptp(points, axis=0).max()) / 40)
    cells = ((points - points.min(axis=0)) / cell_m).astype(int)
    filled = np.zeros(cells.max(axis=0) + 1, bool)
    filled[*cells.T] = True
    clumps = ndimage.label(filled, np.ones((3, 3, 3)))[0][*cells.T] - 1
    weights = np.bincount(clumps, centrality)
    fringe = (weights < _FRINGE_CENTRALITY * np.bincount(clumps)) & (weights < weights.max())
    return np.asarray(fringe[clumps])


def _weighted_median(ordered: Floats, weights: Floats) -> float:
    return float(ordered[np.searchsorted(np.cumsum(weights), weights.sum() / 2)])
