"""Finding how two maps of one floor lie in each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from covey.core.geometry import Box, Pose
from covey.mapping.blocks import Layer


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


def align(ours: Survey, theirs: Survey, held: Pose | None = None) -> Fit | None:
    """The one way in which the maps fit, or None. A transform that is `held` is tried first."""
    return None
