"""What goes into an alignment, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.core.geometry import Box, Pose
from covey.mapping.blocks import Layer

# Points and directions on the floor are complex numbers here, so that a turn is a product.
Points = NDArray[np.complex128]


class Landmark(NamedTuple):
    label: str
    box: Box


@dataclass(frozen=True, eq=False)
class Survey:
    """What was seen from within one frame."""

    voxels: Layer
    landmarks: Sequence[Landmark]


class Fit(NamedTuple):
    ours_from_theirs: Pose
    overlap_m2: float  # of floor that both maps know


def placed(pose: Pose, points: Points) -> Points:
    return np.asarray(points * np.exp(1j * pose.yaw) + complex(pose.x, pose.y))


def pose_of(shift: complex, yaw: float) -> Pose:
    return Pose(float(shift.real), float(shift.imag), float(np.angle(np.exp(1j * yaw))))
