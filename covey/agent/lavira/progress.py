"""The robots' progress notes, and how old each is.

A note is no younger than the time for which it has been held. It may have taken long to come, so
while its author is heard, the time on its intent is set against the time on the note. Both are on
one clock, which is never compared with another.
"""

from typing import NamedTuple

from covey.agent.radio import Heard
from covey.coordination.board import Board
from covey.coordination.notes import ProgressNote


class Aged(NamedTuple):
    robot: str
    text: str
    age_s: float
    is_heard: bool  # if not, it may be older


class ProgressNotes:
    def __init__(self, name: str, board: Board) -> None:
        self._name = name
        self._board = board
        self._ages_s: dict[ProgressNote, float] = {}
        self._now_s = 0.0
        self.of_teammates: list[Aged] = []

    def write(self, text: str, now_s: float) -> None:
        last = self._latest().get(self._name)
        number = min(last.number + 1, 2**32 - 1) if last else 0
        self._board.post(ProgressNote(id=self._name, number=number, time_s=now_s, text=text))

    def follow(self, live: Heard, now_s: float) -> None:
        elapsed_s, self._now_s = max(now_s - self._now_s, 0.0), now_s
        before, self._ages_s, self.of_teammates = self._ages_s, {}, []
        for robot, note in self._latest().items():
            age_s = before[note] + elapsed_s if note in before else 0.0
            if robot in live:
                intent, intent_age_s = live[robot]
                age_s = max(age_s, intent.time_s - note.time_s + intent_age_s)
            self._ages_s[note] = age_s
            if robot != self._name:
                self.of_teammates.append(Aged(robot, note.text, age_s, robot in live))

    def _latest(self) -> dict[str, ProgressNote]:
        """By robot. One that has restarted has a note from each run."""
        notes = sorted(self._board.notes(ProgressNote), key=lambda note: (note.id, note.number))
        return {note.id: note for note in notes}
