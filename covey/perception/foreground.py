"""Which of a box's points belong to the thing in it.

An image box also holds what the object stands on, the wall behind it and whatever is further
off. The first two are told by the fact that they go on outside the box.
"""

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.perception.box_points import CENTRALITY, DEPTH, X, Y, Z, bounds, kept_of, only, taken

MIN_POINTS = 6
FLOOR_SLACK_M = 0.04
_OFF_FLOOR_M = 0.1
_FRINGE_CENTRALITY = 0.15
_DEPTH_GAP_M = 0.15


@compiled
def off_background(
    points: Floats, heights_m: Floats, levels_below_m: Floats, above: Floats, below: Floats
) -> Mask:
    """Points that are not on the floor, on a support, or on a wall that goes on outside the box.

    `heights_m` are over the ground: those of `points`, and then those of `below`.
    """
    count = points.shape[1]
    kept, below = np.ones(count, np.bool_), only(below, heights_m[count:] > _OFF_FLOOR_M)
    drop(kept, heights_m[:count] < FLOOR_SLACK_M, points)
    drop(kept, points[Z] < _top_of_support_m(points, levels_below_m), points)
    drop(kept, _on_backdrop(points, kept, above), points)
    drop(kept, _on_backdrop(points, kept, below), points)
    return kept


@compiled
def drop(kept: Mask, background: Mask, points: Floats) -> None:
    """Keep the background if there is little else: a rug is all floor, and a picture all wall."""
    before = after = 0.0
    for n in range(len(kept)):
        before += points[CENTRALITY, n] * kept[n]
        after += points[CENTRALITY, n] * (kept[n] and not background[n])
    if after > 0.12 * before:
        for n in range(len(kept)):
            kept[n] &= not background[n]


@compiled
def _top_of_support_m(points: Floats, levels_m: Floats) -> float:
    """Of a level surface that goes on below the box, to points at these rising heights, or -inf."""
    count = len(levels_m)
    if count < MIN_POINTS or levels_m[-1 - count // 4] - levels_m[count // 4] >= 0.02:
        return -np.inf
    level_m, beneath = levels_m[count // 2], 0
    for n in range(points.shape[1]):
        beneath += points[Z, n] < level_m - 0.05
    return level_m + 0.015 if beneath < 0.1 * points.shape[1] else -np.inf


@compiled
def _on_backdrop(points: Floats, kept: Mask, outside: Floats) -> Mask:
    """The kept points on an upright surface that goes on above or below the box, to `outside`."""
    on_backdrop = np.zeros(points.shape[1], np.bool_)
    if outside.shape[1] < MIN_POINTS:
        return on_backdrop
    (x0, x1), (y0, y1) = bounds(outside[X]), bounds(outside[Y])
    for n in range(points.shape[1]):
        x, y, slack_m = points[X, n], points[Y, n], _slack_m(points[DEPTH, n])
        if kept[n] and max(x0 - x, x - x1, y0 - y, y - y1) < slack_m:
            near = 0
            for m in range(outside.shape[1]):
                near += (outside[X, m] - x) ** 2 + (outside[Y, m] - y) ** 2 < slack_m**2
            on_backdrop[n] = near > 0
    return on_backdrop


@compiled
def _slack_m(depth_m: float) -> float:
    """How far apart neighbouring readings of one surface may lie."""
    return 0.02 + 0.012 * depth_m


@compiled
def main_body(points: Floats, by_depth: Ints, kept: Mask, side_rad: float) -> Floats:
    """Of the kept points in order of depth, the unbroken run with most of the box's middle."""
    order = kept_of(by_depth, kept)
    if len(order) < MIN_POINTS:
        return taken(points, order)
    depth_m, centrality = np.empty(len(order)), np.empty(len(order))
    for n, number in enumerate(order):
        depth_m[n], centrality[n] = points[DEPTH, number], points[CENTRALITY, number]

    # A step over several points, since depth cameras scatter a few across every edge.
    step = max(1, len(depth_m) // 100)
    start = end = run_start = 0
    weight = most = 0.0
    for n in range(len(depth_m)):
        if n >= step and depth_m[n] - depth_m[n - step] > _DEPTH_GAP_M:
            run_start, weight = n, 0.0
        # Things are seen against what is behind them, so the nearer of two like runs wins.
        weight += centrality[n] / depth_m[n] ** 2
        if weight > most:
            start, end, most = run_start, n + 1, weight

    middle, to_go = start, centrality[start:end].sum() / 2
    while to_go > centrality[middle]:
        to_go -= centrality[middle]
        middle += 1
    reach_m = 0.05 + 0.8 * side_rad * depth_m[middle]
    while depth_m[start] <= depth_m[middle] - reach_m:
        start += 1
    while depth_m[end - 1] >= depth_m[middle] + reach_m:
        end -= 1
    return taken(points, order[start:end])


@compiled
def without_fringe(points: Floats, spacing_rad: float) -> Floats:
    """Drop clumps that stand apart and lie along the box's edges: scraps of neighbours."""
    (x0, x1), (y0, y1), (z0, z1) = bounds(points[X]), bounds(points[Y]), bounds(points[Z])
    depth_m, longest_m = points[DEPTH].mean(), max(x1 - x0, y1 - y0, z1 - z0)
    # Three samples wide, or a side that is seen at a slant would fall into scraps.
    cell_m = max(_slack_m(depth_m), 3 * spacing_rad * depth_m, longest_m / 40)
    side = int(longest_m / cell_m) + 3  # with an empty cell at each end
    cells = np.zeros(points.shape[1], np.int64)
    for axis, low_m in enumerate((x0, y0, z0)):
        for n in range(len(cells)):
            cells[n] = cells[n] * side + int((points[axis, n] - low_m) / cell_m) + 1
    clumps, count = _clumps(cells, side)
    if count == 1:
        return points

    weights, sizes, most = np.zeros(count), np.zeros(count), 0.0
    for n, clump in enumerate(clumps):
        weights[clump] += points[CENTRALITY, n]
        sizes[clump] += 1
        most = max(most, weights[clump])
    stays = np.empty(len(clumps), np.bool_)
    for n, clump in enumerate(clumps):
        stays[n] = weights[clump] >= min(_FRINGE_CENTRALITY * sizes[clump], most)
    return only(points, stays)


@compiled
def _clumps(cells: Ints, side: int) -> tuple[Ints, int]:
    """Number and count the clumps of touching cells, which are indices into a flattened cube.

    `ndimage.label` would visit every empty one.
    """
    empty, waiting = 0, -1
    grid = np.full(side**3, empty, np.int16)
    for cell in cells:
        grid[cell] = waiting
    clumps, stack, count = np.empty_like(cells), np.empty_like(cells), 0
    for n, start in enumerate(cells):
        if grid[start] == waiting:
            count += 1
            grid[start], stack[0], stacked = count, start, 1
            while stacked:
                stacked -= 1
                cell = stack[stacked]
                for dx in range(-1, 2):
                    for dy in range(-1, 2):
                        middle = cell + (dx * side + dy) * side
                        for neighbour in range(middle - 1, middle + 2):
                            if grid[neighbour] == waiting:
                                grid[neighbour], stack[stacked] = count, neighbour
                                stacked += 1
        clumps[n] = grid[start] - 1
    return clumps, count
