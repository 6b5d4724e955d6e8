"""How promising a place is, going by the views that looked toward it: VLFM's value map.

The map is never drawn. Frontiers are few, so each is looked up in the views directly, and a goal
that arrives later is valued against views from before it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from covey.core.arrays import Floats, compiled
from covey.perception.cameras import Cameras, project_point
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
    views = cameras.positions, cameras.rotations, cameras.lenses, cameras.sight_m
    height_m = float(cameras.positions[:, 2].mean())
    return _confidences(*views, np.array(points_xy, float, order="C"), height_m)


@compiled
def _confidences(
    positions: Floats,
    rotations: Floats,
    lenses: Floats,
    sight_m: Floats,
    points_xy: Floats,
    height_m: float,
) -> Floats:
    confidence, columns = np.zeros((len(positions), len(points_xy))), sight_m.shape[1]
    for camera in range(len(positions)):
        position, rotation, lens = positions[camera], rotations[camera], lenses[camera]
        for n in range(len(points_xy)):
            x, y = points_xy[n, 0], points_xy[n, 1]
            across, _, depth_m = project_point(position, rotation, lens, x, y, height_m)
            if depth_m > 0 and abs(across - 0.5) < 0.5:
                column = min(int(across * columns), columns - 1)
                if depth_m < sight_m[camera, column] + np.float32(_BEYOND_SIGHT_M):
                    confidence[camera, n] = 0.25 + 0.75 * np.cos(np.pi * (across - 0.5)) ** 2
    return confidence
