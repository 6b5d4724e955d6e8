"""The things that may satisfy a goal."""

from dataclasses import dataclass

from covey.core.geometry import Box, Point2


@dataclass(frozen=True)
class Candidate:
    box: Box
    probability: float
    hope: float  # what the probability might become with a good view
    checked: bool
    label: str
    seen_from: Point2
