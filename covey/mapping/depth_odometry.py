"""Measuring each step by comparing depth images, and learning from that how the odometry errs.

The map's 5 cm voxels are too coarse for this: an error shows in them only once it has been mapped.
"""

import math

import numpy as np

from covey.core.arrays import Floats, compiled
from covey.core.geometry import Pose
from covey.mapping.scan_patches import patch_towards
from covey.mapping.surfels import (
    ALL_ROUND,
    Equations,
    Lens,
    Surfels,
    add_equation,
    fitted,
    noise_m,
    solved,
)

# The odometry's flaws: its error as a share of a distance and of a turn, and its veer in rad/m.
_FLAW_SIGMAS = np.array([0.04, 0.04, 0.02])
_LEAST_FLAWS = np.array([0.005, 0.002, 0.005])  # of each, that exact odometry seldom seems to have
_FLAW_WANDER = np.diag((_FLAW_SIGMAS / 100) ** 2)  # over a metre or a radian, as floors change
_SLIPS = 0.01**2, 0.2**2  # the variance that no flaw explains, over a metre or a radian
_SLIP_LEARNING = 0.1
# A pose that is stamped a little late errs by degrees as a turn begins, and nothing that moves in a
# room can feign a turn. So the view has the last word on the heading.
_ANY_HEADING = np.diag([0.0, 0.0, 0.05**2])
_UNMEASURED = np.diag([0.1**2, 0.05**2, 0.1**2])  # of a step that the odometry missed
_LEEWAYS = 1.0, 0.5, 0.2, 0.05, 0.0  # as shares of how far the guess may put a patch out
_FINEST_M = 0.002
_MOST_CHI2 = 25.0
_LEAST_PAIRS = 20
_POOR_AGREEMENT, _FAIR_AGREEMENT, _FULL_AGREEMENT = 0.6, 0.8, 0.9
_FULL_SIZE_M = 3.0  # the depth at which a patch has its full weight
_PARALLEL = 0.9


class DepthOdometry:
    """A Kalman filter over the odometry's flaws. Steps lead from one view's base to the next."""

    def __init__(self) -> None:
        self._flaws: Floats = np.zeros(3)
        self._covariance: Floats = np.diag(_FLAW_SIGMAS**2)
        self._slip = _SLIPS[0]

    @property
    def drift_share(self) -> float:
        return float(np.abs(self._flaws).max())

    @property
    def has_found_a_flaw(self) -> bool:
        return bool((np.abs(self._flaws) > _LEAST_FLAWS).any())

    def measure(self, before: Surfels, after: Surfels, reported: Pose) -> Pose:
        """The step that the odometry reported, less its errors."""
        travel = math.hypot(reported.x, reported.y) + abs(reported.yaw)
        effects = np.array([[reported.x, 0, 0], [reported.y, 0, 0], [0, reported.yaw, reported.x]])
        self._covariance = self._covariance + _FLAW_WANDER * travel
        expected = Pose(*np.subtract(reported, effects @ self._flaws).tolist())
        spread = effects @ self._covariance @ effects.T + np.eye(3) * self._slip * travel
        step, information = _aligned(before, after, expected, spread + _ANY_HEADING)
        if _agreement(before, after, step) < _POOR_AGREEMENT:
            return _if_proven(before, after, unmeasured_step(before, after, expected), expected)

        offset = np.array(expected.inverse() @ step)
        slip = min(max(offset[2] ** 2 / travel, _SLIPS[0]), _SLIPS[1])
        self._slip += _SLIP_LEARNING * (slip - self._slip)
        if offset[:2] @ solved(spread[:2, :2], offset[:2]) > _MOST_CHI2:
            return _if_proven(before, after, step, expected._replace(yaw=step.yaw))
        self._learn(effects, spread, offset, information)
        return step

    def _learn(self, effects: Floats, spread: Floats, offset: Floats, information: Floats) -> None:
        """The Kalman update, in a form that allows for directions of which nothing was seen."""
        weight = np.linalg.solve(np.eye(3) + information @ spread, information)
        if offset @ weight @ offset < _MOST_CHI2:
            gain = self._covariance @ effects.T @ weight
            self._flaws = self._flaws - gain @ offset
            self._covariance = self._covariance - gain @ effects @ self._covariance


def unmeasured_step(before: Surfels, after: Surfels, guess: Pose) -> Pose:
    """The step between two views, given only a rough guess."""
    return _aligned(before, after, guess, _UNMEASURED)[0]


def refute(before: Surfels, after: Surfels, step: Pose) -> bool:
    """Whether the two views plainly fail to coincide after this step."""
    return _agreement(before, after, step) < _FAIR_AGREEMENT


def _if_proven(before: Surfels, after: Surfels, surprising: Pose, otherwise: Pose) -> Pose:
    """The wheels spun, or something in view moved. Only the whole view can prove the first."""
    is_needed = not _agreement(before, after, otherwise) > _POOR_AGREEMENT
    is_proven = _agreement(before, after, surprising) > _FULL_AGREEMENT
    return surprising if is_needed and is_proven else otherwise


def _agreement(before: Surfels, after: Surfels, step: Pose) -> float:
    """Of the surfaces that both views hold, the share that coincide. NaN if they are few."""
    return _equations(*_arrays(before, after), _UNMEASURED, *step, 0.0)[1]


def _arrays(before: Surfels, after: Surfels) -> tuple[Floats, Lens, Floats, Floats]:
    return before.grid, before.lens, before.base_from_camera, after.upright


def _aligned(before: Surfels, after: Surfels, guess: Pose, spread: Floats) -> tuple[Pose, Floats]:
    def equations(step: Pose, leeway: float) -> Equations:
        return _equations(*_arrays(before, after), spread, *step, leeway)[0]

    return fitted(equations, guess, spread, _LEEWAYS, _FINEST_M)


@compiled
def _equations(
    grid: Floats,
    lens: Lens,
    mount: Floats,
    patches: Floats,
    spread: Floats,
    step_x: float,
    step_y: float,
    step_yaw: float,
    leeway: float,
) -> tuple[Equations, float]:
    """Pair each patch with the one that the earlier view had in its direction, point to plane.

    Also returns the share of the pairs that agree.
    """
    equations, pairs, area, agreeing = (np.zeros((3, 3)), np.zeros(3)), 0, 0.0, 0.0
    cos, sin, (fx, fy, cx, cy) = math.cos(step_yaw), math.sin(step_yaw), lens
    for n in range(len(patches)):
        px, py, z = patches[n, 0], patches[n, 1], patches[n, 2]
        x, y = step_x + cos * px - sin * py, step_y + sin * px + cos * py
        dx, dy, dz = x - mount[0, 3], y - mount[1, 3], z - mount[2, 3]
        if lens == ALL_ROUND:
            v, u, ahead = patch_towards(dx, dy, dz)
        else:
            ahead = mount[0, 2] * dx + mount[1, 2] * dy + mount[2, 2] * dz
            u = cx + 0.5 + fx * (mount[0, 0] * dx + mount[1, 0] * dy + mount[2, 0] * dz) / ahead
            v = cy + 0.5 + fy * (mount[0, 1] * dx + mount[1, 1] * dy + mount[2, 1] * dz) / ahead
        if not (ahead > 0 and 0 <= u < grid.shape[1] and 0 <= v < grid.shape[0]):
            continue
        old = grid[int(v), int(u)]
        nx, ny, nz = cos * old[3] + sin * old[4], cos * old[4] - sin * old[3], old[5]
        if not nx * patches[n, 3] + ny * patches[n, 4] + nz * patches[n, 5] > _PARALLEL:
            continue
        residual_m = old[3] * (x - old[0]) + old[4] * (y - old[1]) + nz * (z - old[2])
        slope = nx, ny, px * ny - py * nx
        doubt_m2 = spread[0, 0] * nx**2 + spread[1, 1] * ny**2 + spread[2, 2] * slope[2] ** 2
        noise_m2 = noise_m(px, py) ** 2 + noise_m(old[0], old[1]) ** 2
        # Geman and McClure's weight, which all but ignores what has moved.
        belief = 1 / (1 + residual_m**2 / (4 * (noise_m2 + leeway**2 * doubt_m2))) ** 2
        size = (ahead / _FULL_SIZE_M) ** 2  # patches count by area, so a wall outvotes a person
        add_equation(equations, slope, residual_m, size * belief / noise_m2)
        pairs += 1
        area += size
        agreeing += size * (belief > 0.1)
    if pairs < _LEAST_PAIRS:
        return (np.zeros((3, 3)), np.zeros(3)), np.nan
    return equations, agreeing / area
