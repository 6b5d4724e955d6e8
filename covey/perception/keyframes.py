"""Which frames are worth inference."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Image, Ints, Mask, compiled, inlined
from covey.core.camera import Frame
from covey.core.geometry import Box, transform
from covey.perception.cameras import Cameras, cell_samples
from covey.perception.lifting import Ground, heights_over

# The share of a frame that must be detailed and new. It sets how many keyframes a flat takes.
_MIN_NOVELTY = 0.010

_NEAR_ENOUGH_M = 1.6  # a nearer view shows no more, and cuts things off
_PLAIN_CONTRAST, _DETAILED_CONTRAST = 10.0, 30.0  # in 8-bit levels across a cell
_FLAT_DETAIL = 0.25  # a pattern on a wall is more often tiles than a picture
_LEAST_BEND_PER_M = 0.015  # ten times a Kinect's noise in inverse depth
_FLOOR_SLACK_M = 0.06
_HIGHEST_THING_M = 2.2

_MARKEDLY_BETTER = 1.35
_POOREST_USEFUL_VIEW = 0.05

_FAR_M = 2.5
_MIN_FAR_SHARE = 0.2
_SAME_PLACE_M = 2.0
_SAME_WAY_COSINE = 0.7


class _Details(NamedTuple):
    """The cells of a frame that are not plain, a row each."""

    cells: Ints  # among all, row by row
    points: Floats  # the nearest that each shows
    depth_m: Floats
    shares: Floats  # of the frame, and less for a faint one


def is_novel(frame: Frame, earlier: Cameras, range_m: float, ground: Ground | None) -> bool:
    """Whether enough of the frame shows detail from nearer than any earlier view did."""
    cells, points, depth_m, shares = _details(frame, range_m, ground)
    in_reach = np.linalg.norm(earlier.positions - frame.world_from_camera[:3, 3], axis=1)
    before_m = earlier.nearest_seen_m(points, among=in_reach < 2 * range_m)
    nearer = 1 - np.maximum(depth_m, _NEAR_ENOUGH_M) / np.maximum(before_m, _NEAR_ENOUGH_M)
    # A surface at arm's length fills the frame without being much of the room.
    extent = np.minimum(depth_m / _NEAR_ENOUGH_M, 1.0) ** 2
    new = shares * extent * np.maximum(nearer, 0)
    at_most = float(new.sum())
    if _FLAT_DETAIL * at_most < _MIN_NOVELTY <= at_most:  # only then can relief decide
        new *= np.where(_has_relief(frame).take(cells), 1.0, _FLAT_DETAIL)
        return bool(new.sum() >= _MIN_NOVELTY)
    return at_most >= _MIN_NOVELTY


def shows_better(camera: Cameras, earlier: Cameras, box: Box) -> bool:
    """Whether one camera shows the box markedly better than all of the earlier ones."""
    now, before = (
        cameras.showing(box.low[None], box.high[None]).quality.max(initial=0)
        for cameras in (camera, earlier)
    )
    return bool(now > _MARKEDLY_BETTER * before + _POOREST_USEFUL_VIEW)


def is_new_vista(camera: Cameras, scored: Cameras) -> bool:
    """Whether one camera looks far, and in a way that no scored view does."""
    if (camera.depths_m[0].max(axis=0) > _FAR_M).mean() < _MIN_FAR_SHARE:
        return False
    same_place = np.linalg.norm(scored.positions - camera.positions, axis=1) < _SAME_PLACE_M
    same_way = scored.rotations[:, :, 2] @ camera.rotations[0, :, 2] > _SAME_WAY_COSINE
    return not (same_place & same_way).any()


def _details(frame: Frame, range_m: float, ground: Ground | None) -> _Details:
    """Those on the floor and the ceiling are left out."""
    lens = frame.intrinsics
    cells, local, shares = _detailed_cells(
        frame.rgb.ravel(),
        frame.depth_m.ravel(),
        cell_samples(*frame.depth_m.shape),
        (float(lens.fx), float(lens.fy), float(lens.cx), float(lens.cy)),
        lens.width,
        float(range_m),
    )
    details = _Details(cells, transform(frame.world_from_camera, local), local[:, 2], shares)
    if ground is None:
        return details
    height_m = heights_over(ground, details.points)
    (off_floor,) = ((height_m > _FLOOR_SLACK_M) & (height_m < _HIGHEST_THING_M)).nonzero()
    return _Details._make(column.take(off_floor, axis=0) for column in details)


@compiled
def _detailed_cells(
    levels: Image,
    depths_m: Floats,
    samples: Ints,
    lens: tuple[float, float, float, float],
    width: int,
    range_m: float,
) -> tuple[Ints, Floats, Floats]:
    """Which cells have contrast, each one's nearest point in the camera's frame, and its share."""
    by_cell, (fx, fy, cx, cy) = samples.reshape(-1, samples.shape[2]), lens
    total, count = len(by_cell), 0
    cells, local, shares = np.empty(total, np.int64), np.empty((total, 3)), np.empty(total)
    for cell in range(total):
        contrast = _contrast(levels, by_cell, cell)
        if contrast <= _PLAIN_CONTRAST:
            continue
        nearest, depth_m = 0, np.inf
        for n in range(by_cell.shape[1]):
            if 0 < depths_m[by_cell[cell, n]] < depth_m:
                nearest, depth_m = by_cell[cell, n], depths_m[by_cell[cell, n]]
        if depth_m < np.float32(range_m):
            row, column = divmod(nearest, width)
            right, down = (column - cx) / fx, (row - cy) / fy
            local[count] = right * depth_m, down * depth_m, depth_m
            detail = (contrast - _PLAIN_CONTRAST) / (_DETAILED_CONTRAST - _PLAIN_CONTRAST)
            cells[count], shares[count] = cell, min(detail, 1.0) / total
            count += 1
    return cells[:count], local[:count], shares[:count]


@inlined
def _contrast(levels: Image, samples: Ints, cell: int) -> int:
    """The range of the colour channel that varies most in a cell of a flattened image."""
    contrast = 0
    for channel in range(3):
        darkest, brightest = 255, 0
        for n in range(samples.shape[1]):
            level = levels[np.uint64(3 * samples[cell, n] + channel)]  # unsigned is not wrapped
            darkest, brightest = min(darkest, level), max(brightest, level)
        contrast = max(contrast, brightest - darkest)
    return contrast


def _has_relief(frame: Frame) -> Mask:
    """Inverse depth is linear across the image of a plane, so it bends only where planes end."""
    depths_m = frame.depth_m.take(cell_samples(*frame.depth_m.shape))
    ordered_m = np.sort(np.where(depths_m > 0, depths_m, np.inf))
    middle = ordered_m.shape[-1] // 2
    inverse = (1 / ordered_m[..., middle - 1] + 1 / ordered_m[..., middle]) / 2
    down, across = np.diff(inverse[:, 1:-1], 2, axis=0), np.diff(inverse[1:-1], 2, axis=1)
    relief = np.zeros(inverse.shape, bool)  # the rim has no neighbour to compare with
    relief[1:-1, 1:-1] = np.maximum(abs(down), abs(across)) > _LEAST_BEND_PER_M
    return relief
