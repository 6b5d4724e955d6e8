"""How promising a place is, going by the views that looked toward it: VLFM's value map.

The map is never drawn. Frontiers are few, so each is looked up in the views directly, and a goal
that arrives later is valued against views from before it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from covey.core.arrays import Floats
from covey.perception.cameras import Cameras
from covey.perception.jobs import Query

_BEYOND_SIGHT_M = 1.0  # a frontier lies just past what was seen
_PRIOR_CONFIDENCE = 0.3
_LEAST_SPREAD = 0.005  # of cosines, so that a few like views are not told apart by noise


def view_values(embeddings: Floats, queries: Sequence[Query]) -> Floats:
    """For each view, 0 to 1: how much more than the other views it suggests one of the goals."""
    cosines = embeddings @ np.stack([query.noun.checker for query in queries]).T
    standard = (cosines - cosines.mean(axis=0)) / (cosines.std(axis=0) + _LEAST_SPREAD)
    best = standard.max(axis=1)
    values: Floats = expit(1.5 * (best - best.mean()))
    return values


def promise(points_xy: Floats, cameras: Cameras, values: Floats) -> Floats:
    """The mean value of the views that reach each point."""
    confidence = confidences(points_xy, cameras)
    lean: Floats = (values - 0.5) @ confidence / (confidence.sum(axis=0) + _PRIOR_CONFIDENCE)
    return 0.5 + lean


def confidences(points_xy: Floats, cameras: Cameras) -> Floats:
    """Of shape (cameras, points): 1 in the middle of a view, and 0 where it does not reach."""
    height_m = cameras.positions[:, 2].mean()
    on_image, depth_m = cameras.project(np.c_[points_xy, np.full(len(points_xy), height_m)])
    off_axis = on_image[..., 0] - 0.5
    columns = cameras.depths_m.shape[2]
    column = (on_image[..., 0] * columns).clip(0, columns - 1).astype(int)
    sight_m = np.take_along_axis(cameras.sight_m, column, axis=1)
    reached = (depth_m > 0) & (abs(off_axis) < 0.5) & (depth_m < sight_m + _BEYOND_SIGHT_M)
    return np.asarray(reached * (0.25 + 0.75 * np.cos(np.pi * off_axis) ** 2))
