"""What a strategy made of the frontiers when it last chose, for operators to see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from covey.coordination.strategy import Prospect
from covey.core.geometry import Point2


@dataclass(frozen=True)
class Appraisal:
    edges: Sequence[Point2] = ()  # of the map
    weighed: Sequence[Prospect] | None = None  # None if the strategy had no use for frontiers
    choice: Prospect | None = None
    scores: object = None  # whatever a strategy keeps under that name

    def frontiers(self) -> list[tuple[Point2, float]]:
        """Each with its score as a share of the highest. Without scores, the choice has 1."""
        if self.weighed is None:
            return [(edge, 0.0) for edge in self.edges]
        scores = [self._score(each) for each in self.weighed]
        low, high = min([0.0, *filter(math.isfinite, scores)]), max(scores, default=0.0)
        if not any(scores) or high <= low:
            return [(each.target, float(each is self.choice)) for each in self.weighed]
        shares = (1.0 if score == high else max(score - low, 0) / (high - low) for score in scores)
        return [(each.target, share) for each, share in zip(self.weighed, shares, strict=True)]

    def _score(self, frontier: Prospect) -> float:
        score = self.scores.get(frontier) if isinstance(self.scores, Mapping) else None
        return float(score) if isinstance(score, Real) and not math.isnan(score) else 0.0
