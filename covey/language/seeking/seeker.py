"""A perceiver that takes commands too."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal
from covey.language.places import PlaceBelief
from covey.perception.perceiver import Perceiver


class Located(NamedTuple):
    """Where a command's place may be, and the chance that its anchors are what they seem."""

    belief: PlaceBelief
    probability: float


class Seeker(Perceiver):
    vantages: Mapping[str, Pose] = {}  # by goal id
    frontiers: Sequence[Point2] = ()

    def place(self, goal: Goal) -> Located | None:
        return None

    def is_provisional(self, goal: Goal) -> bool:
        return False
