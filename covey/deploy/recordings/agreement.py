"""How well a recording's frames agree with each other, which tests its depth scale and poses.

Poses are in metres. So when the camera moves, a surface stays in place only if depth is in metres
too. That tells 1000 units a metre from 5000, where the depths alone look plausible either way.
"""

from typing import Any, NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Intrinsics
from covey.core.geometry import transform
from covey.deploy.recordings.recording import Recording, Shot, spread

_PAIRS = 8
_STRIDE_PX = 8
_BASELINE_M = (0.15, 0.5, 1.5)  # the least, best and most
_SAME_WAY_COSINE = 0.85
_SAME_DEPTH_SHARE = 0.03
_MIN_POINTS = 200


class _Pair(NamedTuple):
    points_m: Floats  # in the first camera
    second_from_first: Floats
    second_depth_m: Floats


class Agreement:
    def __init__(self, recording: Recording) -> None:
        self._lens = recording.intrinsics
        self._units_per_m = recording.units_per_m
        rays = self._lens.rays(_STRIDE_PX)
        self._pairs = []
        for first, second in _overlapping(recording.shots):
            depth_m = recording.depth_m(first)[::_STRIDE_PX, ::_STRIDE_PX]
            points_m = (rays * depth_m[..., None])[np.isfinite(depth_m)]
            second_from_first = np.linalg.inv(second.world_from_camera) @ first.world_from_camera
            self._pairs.append(_Pair(points_m, second_from_first, recording.depth_m(second)))

    @property
    def is_known(self) -> bool:
        """False if the camera hardly moved, or never looked the same way twice."""
        return sum(len(pair.points_m) for pair in self._pairs) >= _MIN_POINTS

    def share(self, units_per_m: float) -> float:
        """Of the points that land in another frame, the share that it sees at the same depth."""
        scale = self._units_per_m / units_per_m
        errors = np.concatenate([_relative_errors(pair, scale, self._lens) for pair in self._pairs])
        return float((errors < _SAME_DEPTH_SHARE).sum() / max(len(errors), _MIN_POINTS))


def _overlapping(shots: list[Shot[Any]]) -> list[tuple[Shot[Any], Shot[Any]]]:
    poses = np.array([shot.world_from_camera for shot in shots])
    least_m, best_m, most_m = _BASELINE_M
    pairs = []
    for first in spread(len(shots), _PAIRS):
        apart_m = np.linalg.norm(poses[:, :3, 3] - poses[first, :3, 3], axis=1)
        same_way = poses[:, :3, 2] @ poses[first, :3, 2] > _SAME_WAY_COSINE
        usable = np.flatnonzero(same_way & (apart_m >= least_m) & (apart_m <= most_m))
        if len(usable):
            pairs.append((shots[first], shots[usable[abs(apart_m[usable] - best_m).argmin()]]))
    return pairs


def _relative_errors(pair: _Pair, scale: float, lens: Intrinsics) -> Floats:
    points = transform(pair.second_from_first, pair.points_m * scale)
    x, y, z = points[points[:, 2] > 1e-3].T
    columns, rows = np.rint(x / z * lens.fx + lens.cx), np.rint(y / z * lens.fy + lens.cy)
    inside = (columns >= 0) & (columns < lens.width) & (rows >= 0) & (rows < lens.height)
    seen_m = pair.second_depth_m[rows[inside].astype(int), columns[inside].astype(int)] * scale
    errors: Floats = abs(z[inside] / seen_m - 1)[np.isfinite(seen_m)]
    return errors
