"""How well a view fits the voxel map from a pose, and the nearby pose from which it fits best."""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, compiled
from covey.core.geometry import Pose
from covey.mapping.blocks import TILE, UNKNOWN, VOXEL_M
from covey.mapping.region import Region, code_at
from covey.mapping.surfels import Equations, add_equation, fitted, noise_m
from covey.mapping.voxel_map import VoxelMap

HEIGHTS_M = 2 * VOXEL_M, TILE * VOXEL_M  # above rugs, and within the lowest storey of tiles
CLEARLY_BETTER = 0.1  # in `Fit.score`
_MOST_PATCHES = 300
_REACHES_M = 0.25, 0.2, 0.15, 0.1, 0.1
_MARGIN_M = 0.6  # of map around the view, for the poses that a refinement tries
_STRIDE_M = VOXEL_M / 2
_GOOD_SCORE = 0.85
_FINEST_M = VOXEL_M / 2
# How far a pose may be out. Depth odometry holds a heading far better than voxels can tell it.
_TRACKED = np.diag([0.1**2, 0.1**2, 0.005**2])
_GUESSED = np.diag([0.2**2, 0.2**2, 0.1**2])


class Fit(NamedTuple):
    """The shares of a view that the map confirms and denies. The rest of it is unmapped."""

    pose: Pose
    confirmed: float
    denied: float

    @property
    def score(self) -> float:
        """From 0 to 1. A view of which the map knows nothing scores a half."""
        return (self.confirmed + 0.05) / (self.confirmed + self.denied + 0.1)


class MapFit:
    """`patches` are rows of `Surfels.upright`, seen from `eye` on a base that is near `pose`."""

    def __init__(self, patches: Floats, eye: Floats, pose: Pose, voxels: VoxelMap) -> None:
        self._patches, self._eye = thinned(patches), np.ascontiguousarray(eye)
        self._nearby = _region_around(self._patches, pose, voxels)
        self.given = self._at(pose)

    def refined(self, is_a_guess: bool = False) -> Fit:
        """The given pose, unless one near it is clearly better.

        Voxels place a wall only to within 5 cm, and a wall thickens towards whoever looks at it.
        Following every small pull would walk the robot, and its walls, across the map.
        """
        if self.given.denied < CLEARLY_BETTER:
            return self.given
        doubt = _GUESSED if is_a_guess else _TRACKED
        pose, _ = fitted(self._equations, self.given.pose, doubt, _REACHES_M, _FINEST_M)
        moved = self._at(pose)
        gains = moved.confirmed - self.given.confirmed, moved.score - self.given.score
        return moved if min(gains) > CLEARLY_BETTER and moved.score > _GOOD_SCORE else self.given

    def _at(self, pose: Pose) -> Fit:
        return Fit(pose, *_verdicts(self._nearby, self._patches, self._eye, *map(float, pose)))

    def _equations(self, pose: Pose, reach_m: float) -> Equations:
        return _equations(self._nearby, self._patches, *pose, reach_m)


def thinned(patches: Floats) -> Floats:
    """As many of the patches as are worth comparing with voxels."""
    patches = patches[(patches[:, 2] > HEIGHTS_M[0]) & (patches[:, 2] < HEIGHTS_M[1])]
    rows = np.linspace(0, len(patches) - 1, min(len(patches), _MOST_PATCHES)).astype(int)
    return patches.take(rows, axis=0)


def _region_around(patches: Floats, pose: Pose, voxels: VoxelMap) -> Region:
    """Of the lowest storey of tiles."""
    places = np.vstack([patches[:, :2], (0, 0)]) @ pose.matrix()[:2, :2].T + pose.xy
    low_m, high_m = places.min(axis=0) - _MARGIN_M, places.max(axis=0) + _MARGIN_M
    return voxels.region(np.append(low_m, 0.0), np.append(high_m, 0.0))


@compiled
def _code(nearby: Region, x_m: float, y_m: float, z_m: float) -> int:
    x, y, z = math.floor(x_m / VOXEL_M), math.floor(y_m / VOXEL_M), math.floor(z_m / VOXEL_M)
    return code_at(nearby, x, y, z)


@compiled
def _is_solid(nearby: Region, x_m: float, y_m: float, z_m: float) -> bool:
    code = _code(nearby, x_m, y_m, z_m)
    return code != UNKNOWN and code & 1 == 0


@compiled
def _verdicts(
    nearby: Region, patches: Floats, eye: Floats, at_x: float, at_y: float, yaw: float
) -> tuple[float, float]:
    """A patch is denied if it lies in free space, or if the map has something in front of it."""
    cos, sin, confirmed, denied = math.cos(yaw), math.sin(yaw), 0, 0
    eye_x, eye_y = at_x + cos * eye[0] - sin * eye[1], at_y + sin * eye[0] + cos * eye[1]
    for px, py, z, forward, left, _ in patches:
        x, y = at_x + cos * px - sin * py, at_y + sin * px + cos * py
        nx, ny, near_m = cos * forward - sin * left, sin * forward + cos * left, noise_m(px, py)
        if _is_solid(nearby, x + near_m * nx, y + near_m * ny, z) or _is_solid(
            nearby, x - near_m * nx, y - near_m * ny, z
        ):
            confirmed += 1
        elif _code(nearby, x, y, z) & 1:
            denied += 1
        else:
            dx, dy, dz = eye_x - x, eye_y - y, eye[2] - z
            steps = int(math.sqrt(dx * dx + dy * dy + dz * dz) / VOXEL_M)
            for step in range(1, steps):
                back = step / steps
                if _is_solid(nearby, x + back * dx, y + back * dy, z + back * dz):
                    denied += 1
                    break
    return confirmed / max(len(patches), 1), denied / max(len(patches), 1)


@compiled
def _equations(
    nearby: Region, patches: Floats, at_x: float, at_y: float, yaw: float, reach_m: float
) -> Equations:
    """Draw each patch along its normal to the nearest surface that faces the same way."""
    equations = np.zeros((3, 3)), np.zeros(3)
    cos, sin, strides = math.cos(yaw), math.sin(yaw), round(reach_m / _STRIDE_M)
    for px, py, z, forward, left, _ in patches:
        x, y = at_x + cos * px - sin * py, at_y + sin * px + cos * py
        nx, ny = cos * forward - sin * left, sin * forward + cos * left
        residual_m, was_free = np.inf, False
        for stride in range(-strides, strides + 1):
            deep_m = stride * _STRIDE_M
            code = _code(nearby, x - deep_m * nx, y - deep_m * ny, z)
            if was_free and code != UNKNOWN and code & 1 == 0 and abs(deep_m) < abs(residual_m):
                residual_m = deep_m + _STRIDE_M / 2
            was_free = code & 1 == 1
        if residual_m < np.inf:
            weight = 1 / (1 + (residual_m / reach_m) ** 2) ** 2 / (VOXEL_M + noise_m(px, py)) ** 2
            add_equation(equations, (forward, left, px * left - py * forward), residual_m, weight)
    return equations
