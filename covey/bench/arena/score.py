"""The figures of one policy, on one task, in one condition."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from covey.bench.arena.play import Ending, Outcome
from covey.bench.intervals import Interval, wilson
from covey.models.arena.senses import PERIOD_S


@dataclass(frozen=True)
class Score:
    episodes: int
    endings: dict[Ending, int]
    interval: Interval  # of the share that ended in order
    mean_s: float | None  # of those
    collisions: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        counts = Counter(each.ending for each in outcomes)
        ticks = [each.ticks for each in outcomes if each.ending is Ending.IN_ORDER]
        return cls(
            episodes=len(outcomes),
            endings={ending: counts[ending] for ending in Ending},
            interval=wilson(len(ticks), len(outcomes)),
            mean_s=statistics.fmean(ticks) * PERIOD_S if ticks else None,
            collisions=sum(each.collisions for each in outcomes),
        )

    @property
    def share(self) -> float:
        return self.endings[Ending.IN_ORDER] / self.episodes

    def __str__(self) -> str:
        time = f", in {self.mean_s:.1f} s on average" if self.mean_s else ""
        return f"{self.endings[Ending.IN_ORDER]} of {self.episodes} episodes end in order{time}"
