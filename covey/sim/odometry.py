"""Where a simulated robot believes that it is: wheel odometry that drifts, jumps and resets."""

import math
from collections.abc import Sequence

import numpy as np

from covey.core.geometry import IDENTITY, Pose

# For a drift of 1. Each is the mark of one flaw in a base with two wheels.
_VEER_RAD_PER_M = 0.5  # wheels of unequal size
_SLIP_M = _SLIP_RAD = 0.25  # a rough floor: the standard deviation after a metre, or a radian
_JUMP_M = 1.0
_JUMP_RAD = math.radians(20), math.radians(40)


class Odometry:
    """`drift_share` is its error as a share of each distance and each turn. At 0 it is exact."""

    def __init__(self, truth: Pose) -> None:
        self.drift_share = 0.0
        self._truth = truth
        self._from_scene = IDENTITY
        self.seed([0])

    @property
    def pose(self) -> Pose:
        return self._truth if self._from_scene == IDENTITY else self._from_scene @ self._truth

    def seed(self, seed: Sequence[int]) -> None:
        """Chance picks which way each flaw errs, but never makes one small."""
        self._chance = np.random.default_rng(seed)
        self._signs: list[float] = self._chance.choice([-1.0, 1.0], 3).tolist()

    def follow(self, truth: Pose) -> None:
        """Measure the step from where the robot last truly stood."""
        if self.drift_share and truth != self._truth:
            self._report(self.pose @ self._measured(self._truth.inverse() @ truth), truth)
        self._truth = truth

    def jump(self) -> None:
        """Be wrong from now on by a metre and some tens of degrees, as a lost localiser is."""
        towards_rad = self._chance.uniform(-math.pi, math.pi)
        turn_rad = float(self._chance.uniform(*_JUMP_RAD) * self._chance.choice([-1, 1]))
        leap = Pose(_JUMP_M * math.cos(towards_rad), _JUMP_M * math.sin(towards_rad), turn_rad)
        self._report(self.pose @ leap, self._truth)

    def reset(self) -> None:
        """Count from 0, 0, 0 where the robot stands, as a driver that has restarted does."""
        self._report(IDENTITY, self._truth)

    def _report(self, pose: Pose, truth: Pose) -> None:
        self._from_scene = pose @ truth.inverse()

    def _measured(self, step: Pose) -> Pose:
        share, driven_m = self.drift_share, math.hypot(step.x, step.y)
        stretch, overturn, veer = (share * sign for sign in self._signs)
        slip_x, slip_y, slip_yaw = (share * self._chance.standard_normal(3)).tolist()
        return Pose(
            step.x * (1 + stretch) + slip_x * _SLIP_M * math.sqrt(driven_m),
            step.y * (1 + stretch) + slip_y * _SLIP_M * math.sqrt(driven_m),
            step.yaw * (1 + overturn)
            + math.copysign(driven_m, step.x) * veer * _VEER_RAD_PER_M
            + slip_yaw * _SLIP_RAD * math.sqrt(driven_m + abs(step.yaw)),
        )
