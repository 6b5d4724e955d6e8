"""Judges a run from the mission's true automaton and what truly happened. No robot hears it."""

from typing import NamedTuple

from covey.language.automata.automaton import Automaton
from covey.models.arena.senses import THINGS

_TOUCHES = frozenset(name for names in THINGS.values() for name in names)


class Deed(NamedTuple):
    tick: int
    robot: int
    event: str


class Referee:
    """To touch a thing whose turn is still to come is a foul, which nothing later makes good.

    A thing that has had its turn, or that the mission does not name, may be touched.
    """

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._to_come = set(automaton.events) & _TOUCHES
        self.state = automaton.start
        self.deeds: list[Deed] = []  # that moved the automaton
        self.foul: Deed | None = None  # the first

    def note(self, deeds: list[Deed]) -> None:
        """One tick's. They are at the same time, so none of them comes after another."""
        awaited = self._automaton.moves[self.state]
        early = (d for d in deeds if d.event in self._to_come and d.event not in awaited)
        self.foul = self.foul or next(early, None)
        if deed := next((each for each in deeds if each.event in awaited), None):
            self.state = awaited[deed.event]
            self._to_come.discard(deed.event)
            self.deeds.append(deed)

    @property
    def is_complete(self) -> bool:
        return self._automaton.states[self.state].is_final

    @property
    def is_in_order(self) -> bool:
        return self.is_complete and self.foul is None

    @property
    def is_over(self) -> bool:
        return self.is_complete or self.foul is not None
