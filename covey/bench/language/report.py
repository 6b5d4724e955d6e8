"""The language benchmark's figures, as a table and as JSON."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar, Self

from covey.bench.intervals import wilson
from covey.bench.language.commands import Command, Kind
from covey.bench.language.houses import labelled_items
from covey.bench.language.scoring import RIGHT_PLACE_M, Outcome
from covey.bench.output import table
from covey.bench.provenance import json_header, measured_on

JSON_KEYS = frozenset({"format", "split", "kinds", "place_error_m"})


@dataclass(frozen=True)
class Tally:
    commands: int
    understood: int
    right: int
    median_ms: float
    most_ms: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        times_ms = [1000 * each.time_s for each in outcomes]
        return cls(
            len(outcomes),
            sum(each.is_understood for each in outcomes),
            sum(each.is_right for each in outcomes),
            statistics.median(times_ms),
            max(times_ms),
        )

    def cells(self) -> list[str]:
        low, high = wilson(self.right, self.commands)
        return [
            str(self.commands),
            f"{self.understood} ({self.understood / self.commands:.0%})",
            f"{self.right} ({self.right / self.commands:.0%})",
            f"{100 * low:.0f}-{high:.0%}",
            f"{self.median_ms:.1f}",
            f"{self.most_ms:.1f}",
        ]


@dataclass(frozen=True)
class Report:
    split: str
    outcomes: Sequence[Outcome]
    unfinished: ClassVar[int] = 0  # nothing is resumed

    def markdown(self) -> str:
        heading = ["Kind", "Commands", "Understood", "Right", "95%", "Median ms", "Most ms"]
        rows = [[kind, *tally.cells()] for kind, tally in self._tallies().items()]
        return (
            f"{table([heading, *rows])}\n\n"
            f"Places: median error {self._place_error_m():.3f} m. One is right within "
            f"{RIGHT_PLACE_M} m.\n"
            f"The {self.split} split: {len(self.outcomes)} model-labelled commands in houses "
            f"{', '.join(map(str, self._houses()))}.\n"
            "Objects are true, with no perception, no robot and no LLM. Times are warm.\n"
            f"{measured_on()}.\n"
        )

    def misses(self) -> str:
        missed = (each for each in self.outcomes if not (each.is_understood and each.is_right))
        return "".join(map(_miss, missed))

    def as_json(self) -> dict[str, object]:
        """It holds no sentence. The median error is null if half of the places had no answer."""
        error_m = self._place_error_m()
        return {
            **json_header(),
            "split": self.split,
            "perception": "true objects",
            "houses": self._houses(),
            "kinds": {kind: asdict(tally) for kind, tally in self._tallies().items()},
            "place_error_m": error_m if math.isfinite(error_m) else None,
        }

    def _tallies(self) -> dict[Kind, Tally]:
        return {kind: Tally.of(self._of(kind)) for kind in Kind}

    def _place_error_m(self) -> float:
        return statistics.median(each.error_m for each in self._of(Kind.PLACE))

    def _of(self, kind: Kind) -> list[Outcome]:
        return [each for each in self.outcomes if each.command.kind is kind]

    def _houses(self) -> list[int]:
        return sorted({each.command.house for each in self.outcomes})


def _miss(outcome: Outcome) -> str:
    command, answer = outcome.command, outcome.answer
    given = _named(command.house, answer.object) if answer.object else _point(answer.point or ())
    read = answer.understood
    if not outcome.is_understood:
        read = f"{read} (labelled: {' or '.join(command.nouns) or command.reading})"
    return (
        f"{'Misread' if outcome.is_right else 'Wrong'}, {command.kind}: {command.sentence}\n"
        f"  house {command.house}, robot at {_point(command.robot)}\n"
        f"  understood  {read}\n"
        f"  answered    {given or answer.reason}\n"
        f"  wanted      {wanted(command)}\n\n"
    )


def wanted(command: Command) -> str:
    objects = " or ".join(_named(command.house, each) for each in command.objects)
    return objects or _point(command.point) or "no motion"


def _named(house: int, object_id: str) -> str:
    item = next(each for each in labelled_items(house) if each.id == object_id)
    return " ".join([item.id, *item.attributes, item.label])


def _point(point: Sequence[float]) -> str:
    return ", ".join(f"{each:.2f}" for each in point)
