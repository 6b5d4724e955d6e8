"""A depth image or a scan boiled down to some flat patches, and fitting a pose to them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from covey.core.arrays import Floats, compiled
from covey.core.camera import Frame
from covey.core.geometry import Pose, transform
from covey.core.sensors import Scan
from covey.mapping.scan_patches import scan_patches

_COLUMNS = 40
_SAMPLES = 4  # readings along each side of a patch, whatever the image's size
_STEEPEST_NORMAL = 0.8  # floors and table tops say nothing of x, y or yaw
_NOISE_M, _NOISE_PER_M2 = 0.002, 0.0005  # of a patch's depth
_NORMAL_NOISE = 0.004  # the share of all information that noisy normals feign in every direction

# A fit's information about (forward, left, yaw), and the gradient of its cost.
Equations = tuple[Floats, Floats]
Lens = tuple[float, float, float, float]  # fx, fy, cx and cy, in patches
ALL_ROUND: Lens = 0.0, 0.0, 0.0, 0.0  # a lidar's, whose grid goes by elevation and bearing


@dataclass(frozen=True, eq=False)
class Surfels:
    """`grid` holds a point and a normal in the base's frame for each patch, or NaN."""

    grid: Floats
    lens: Lens
    base_from_camera: Floats
    upright: Floats  # the patches that are there, as rows

    @property
    def up(self) -> Floats:
        """As the sensor sees it."""
        return self.base_from_camera[2, :3]

    @classmethod
    def of(cls, frame: Frame, pose: Pose) -> Self:
        k = frame.intrinsics
        stride = max(round(k.width / _COLUMNS / _SAMPLES), 1)
        side, middle = stride * _SAMPLES, stride * (_SAMPLES - 1) / 2
        lens = k.fx / side, k.fy / side, (k.cx - middle) / side, (k.cy - middle) / side
        mount = pose.inverse().matrix() @ frame.world_from_camera
        depth_m = np.ascontiguousarray(frame.depth_m[::stride, ::stride], np.float32)
        grid = _patches(_mean_nearness(depth_m), lens, mount)
        return cls(grid, lens, mount, grid[np.isfinite(grid[..., 0])])

    @classmethod
    def of_scan(cls, scan: Scan, pose: Pose, ground_m: float) -> Self:
        mount = pose.inverse().matrix() @ scan.world_from_lidar
        points = transform(mount, scan.points if scan.masked is None else scan.points[~scan.masked])
        grid = scan_patches(points, mount[:3, 3].copy(), float(ground_m))
        return cls(grid, ALL_ROUND, mount, grid[np.isfinite(grid[..., 0])])


def fitted(
    equations: Callable[[Pose, float], Equations],
    guess: Pose,
    covariance: Floats,
    leeways: Iterable[float],
    finest_m: float,
) -> tuple[Pose, Floats]:
    """Gauss-Newton, held to a guess of this covariance, with a round for each leeway.

    `finest_m` is the error that all patches share, which no number of them averages away.
    Returns the pose, and the information that the view gave about it.
    """
    prior, offset = np.linalg.inv(covariance), np.zeros(3)
    information: Floats = np.zeros((3, 3))
    for leeway in leeways:
        raw = equations(guess @ Pose(*offset.tolist()), leeway)
        information, gradient = _credible(*raw, finest_m)
        offset -= solved(information + prior, gradient + prior @ offset)
    return guess @ Pose(*offset.tolist()), information


def solved(matrix: Floats, vector: Floats) -> Floats:
    """For a matrix that cannot be singular. numpy's checks cost more than so small a system."""
    solution: Floats = lapack.dgesv(matrix, vector)[2]
    return solution


@compiled
def noise_m(x: float, y: float) -> float:
    """How far a patch at this place may lie from the true surface."""
    return _NOISE_M + _NOISE_PER_M2 * (x * x + y * y)


@compiled
def add_equation(
    equations: Equations, slope: tuple[float, float, float], residual_m: float, weight: float
) -> None:
    information, gradient = equations
    for i in range(3):
        gradient[i] += weight * slope[i] * residual_m
        for j in range(3):
            information[i, j] += weight * slope[i] * slope[j]


def _credible(information: Floats, gradient: Floats, finest_m: float) -> Equations:
    """Nothing along a direction that the view leaves free, such as down a corridor."""
    strengths, directions, _ = lapack.dsyevd(information, lower=True)
    kept = _weighted(directions, strengths, information, finest_m) @ directions.T
    return kept @ information, kept @ gradient


@compiled
def _weighted(
    directions: Floats, strengths: Floats, information: Floats, finest_m: float
) -> Floats:
    """Each direction, by the share of its strength that is real."""
    weighted, feigned = np.empty((3, 3)), _NORMAL_NOISE * (information[0, 0] + information[1, 1])
    for j in range(3):
        real = max(strengths[j] - feigned, 0.0)
        real /= 1 + real * finest_m**2
        for i in range(3):
            weighted[i, j] = directions[i, j] * real / max(strengths[j], 1e-9)
    return weighted


@compiled
def _mean_nearness(depth_m: Floats) -> Floats:
    """One over the depth, which on a plane is linear across the image, so its mean is exact."""
    nearness = np.full((depth_m.shape[0] // _SAMPLES, depth_m.shape[1] // _SAMPLES), np.nan)
    last = _SAMPLES - 1
    for row, column in np.ndindex(nearness.shape):
        top, left, total, pairs = row * _SAMPLES, column * _SAMPLES, 0.0, 0
        # Readings count in opposite pairs, so that a missing one does not shift the middle.
        for v in range(_SAMPLES // 2):
            for u in range(_SAMPLES):
                one, other = depth_m[top + v, left + u], depth_m[top + last - v, left + last - u]
                if 0 < one < np.inf and 0 < other < np.inf:
                    total += 1 / one + 1 / other
                    pairs += 1
        if pairs > _SAMPLES:
            nearness[row, column] = total / (2 * pairs)
    return nearness


@compiled
def _patches(nearness: Floats, lens: Lens, mount: Floats) -> Floats:
    fx, fy, cx, cy = lens
    rows, columns = nearness.shape
    grid = np.full((rows, columns, 6), np.nan)
    for v in range(1, rows - 1):
        for u in range(1, columns - 1):
            here, left, right = nearness[v, u], nearness[v, u - 1], nearness[v, u + 1]
            above, below = nearness[v - 1, u], nearness[v + 1, u]
            flat = 5 * (_NOISE_M * here * here + _NOISE_PER_M2)
            if not (abs(left + right - 2 * here) < flat and abs(above + below - 2 * here) < flat):
                continue
            x, y = (u - cx) / fx, (v - cy) / fy
            a, b = (right - left) / 2 * fx, (below - above) / 2 * fy
            c = here - a * x - b * y
            length = math.sqrt(a * a + b * b + c * c)
            for axis in range(3):
                across, down, ahead = mount[axis, 0], mount[axis, 1], mount[axis, 2]
                grid[v, u, axis] = (across * x + down * y + ahead) / here + mount[axis, 3]
                grid[v, u, 3 + axis] = -(across * a + down * b + ahead * c) / length
            if abs(grid[v, u, 5]) > _STEEPEST_NORMAL:
                grid[v, u] = np.nan
    return grid
