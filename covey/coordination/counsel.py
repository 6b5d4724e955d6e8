"""The mind's side of a VLM. Questions go out with a decision, and answers come in a later step."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from covey.core.arrays import Image
from covey.core.vlm import Answer, Question, Tally, Vlm

NO_MODEL = "No VLM is configured. Give one with --vlm, or with a [vlm] table in a robot's config."

_BAD_ANSWERS_BEFORE_REST = 3
_FIRST_REST_S, _LONGEST_REST_S = 60.0, 600.0

_Value = TypeVar("_Value")


@dataclass
class Asked(Generic[_Value]):
    """Once it is not pending, `value` is None unless the model made sense, and in time."""

    is_pending: bool = False
    value: _Value | None = None


class Counsel:
    """After three bad answers in a row it lets the model rest, each time for twice as long."""

    def __init__(self, settings: Vlm | None) -> None:
        self.has_model = settings is not None
        self.tally = Tally()
        self._budget = settings.budget if settings else 0
        self._now_s = 0.0
        self._unsent: list[Question] = []
        self._pending: dict[int, Asked[Any]] = {}
        self._bad_in_a_row = 0
        self._was_let_down = False  # by an answer, since the last decision
        self._rest_s, self._rested_s = 0.0, -math.inf  # how long, and since when

    @property
    def is_ready(self) -> bool:
        """Whether a question would be put to a model."""
        is_resting = abs(self._now_s - self._rested_s) < self._rest_s  # a clock may step back
        return self.tally.asked < self._budget and not is_resting

    def ask(
        self,
        purpose: str,
        text: str,
        pictures: Sequence[Image],
        read: Callable[[str], _Value],
        max_tokens: int = 256,
    ) -> Asked[_Value]:
        """`read` must depend on nothing that changes, and raises ValueError for nonsense."""
        asked = Asked[_Value](is_pending=self.is_ready)
        if asked.is_pending:
            number = self.tally.asked
            self._unsent.append(
                Question(number, self._now_s, purpose, text, tuple(pictures), read, max_tokens)
            )
            self._pending[number] = asked
            self.tally += Tally(asked=1)
        else:
            self._tell_of_budget()
        return asked

    def decided(self, by_model: bool, trouble: str | None = None) -> None:
        """Count a decision that was the model's to make. Bad answers tell their own `trouble`."""
        self.tally += Tally(decisions=1, fell_back=int(not by_model), trouble=trouble)
        is_models_fault, self._was_let_down = self._was_let_down or bool(self._pending), False
        if not self.has_model:
            self.tally += Tally(trouble=NO_MODEL)
        elif not (by_model or is_models_fault) and self.tally.asked >= self._budget:
            self.tally += Tally(over_budget=1)
            self._tell_of_budget()

    def accept(self, answers: Iterable[Answer], now_s: float) -> None:
        """Call it on every step."""
        self._now_s = now_s
        for answer in answers:
            asked = self._pending.pop(answer.id)
            asked.is_pending, asked.value = False, answer.value
            counts = {answer.outcome: 1, "cached": int(answer.is_cached)}
            self.tally += Tally(**counts, trouble=answer.trouble)
            self._was_let_down = answer.outcome != "answered"
            self._bad_in_a_row = self._bad_in_a_row + 1 if self._was_let_down else 0
            if not self._bad_in_a_row:
                self._rest_s = 0.0
            elif self._bad_in_a_row >= _BAD_ANSWERS_BEFORE_REST and self.is_ready:
                self._rest_s = min(2 * self._rest_s or _FIRST_REST_S, _LONGEST_REST_S)
                self._rested_s = now_s

    def take_questions(self) -> list[Question]:
        questions, self._unsent = self._unsent, []
        return questions

    def _tell_of_budget(self) -> None:
        if self.has_model and self.tally.asked >= self._budget:
            spent = f"The budget of {self._budget} questions to the VLM is spent. Allow more."
            self.tally += Tally(trouble=spent)
