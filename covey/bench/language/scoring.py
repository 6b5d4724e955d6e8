"""How one answer fares at each stage."""

import math
from dataclasses import dataclass

from covey.bench.language.commands import Command, Reading
from covey.language.asking import Answer
from covey.language.query import Query, Thing

RIGHT_PLACE_M = 0.25


@dataclass(frozen=True)
class Outcome:
    command: Command
    answer: Answer
    time_s: float

    @property
    def is_understood(self) -> bool:
        return is_understood(self.command, self.answer.query, self.answer.point is None)

    @property
    def is_right(self) -> bool:
        if self.command.point:
            return self.error_m <= RIGHT_PLACE_M
        if self.command.objects:
            return self.answer.object in self.command.objects
        return self.answer.point is None and bool(self.answer.reason)

    @property
    def error_m(self) -> float:
        """Of a place. It is infinite if none was given, so silence cannot lower a median."""
        wanted, given = self.command.point, self.answer.point
        if given is None or self.answer.object is not None:
            return math.inf
        return math.dist(wanted, given[: len(wanted)])


def is_understood(command: Command, query: Query | None, is_refused: bool) -> bool:
    """Whether it was read as the right sort of request, and a thing by the right noun."""
    if query is None:
        return command.reading is Reading.REFUSAL
    if not isinstance(query.target, Thing):
        return command.reading is Reading.PLACE
    if query.target.need:
        # Whether a sentence is a need is known only once a model has weighed it.
        return command.reading is (Reading.REFUSAL if is_refused else Reading.NEED)
    nouns = {_unspaced(noun) for noun in command.nouns} or {""}
    return command.reading is Reading.THING and _unspaced(query.target.name or "") in nouns


def _unspaced(noun: str) -> str:
    return noun.replace(" ", "").replace("-", "")
