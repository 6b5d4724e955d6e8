"""What a mission of several steps asks of the team now: a pure function of its plan and events.

- Each active step is a goal, or an order to go home. Nobody posts those.
- Its id is the plan's, the step's name and, from the second, how often the step has become active:
  `m0.chair`, `m0.chair.2`. So a step that is to be done again starts with no claims, and the two
  sides of a partition that have come equally far work on one goal.
- A step's event names the claim that it was done by, so that anyone can undo it when that falls.
"""

import re
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property

from covey.coordination.notes import EventNote, Home, PlanNote
from covey.core.goals import Goal
from covey.language.automata.plan import DONE, UNDONE
from covey.language.automata.progress import EventRecord, Progress
from covey.language.command import Command

_TURN = re.compile(r"^([^.]+\.[^.]+)\.\d+$")


class PlanStatus(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"  # only an outside event can move it on
    BLOCKED = "blocked"  # what it needs next is nowhere in reach
    COMPLETE = "complete"
    CANCELLED = "cancelled"


def first_turn(goal_id: str) -> str:
    """The id that a step's goal had when it was first active. Any other goal's is its own."""
    return _TURN.sub(r"\1", goal_id)


class PlanRun:
    """One running of a plan, as far as these events have brought it."""

    def __init__(
        self, note: PlanNote, events: Iterable[EventNote], is_cancelled: bool = False
    ) -> None:
        self.id = note.id
        self.note = note
        self.is_cancelled = is_cancelled
        self.automaton = automaton = note.automaton
        records = [each.record for each in events]
        self.evidence = {each.evidence for each in records if each.event.startswith(DONE)}
        self._progress = Progress(automaton, records)
        self.state = self._progress.state
        self.history = self._progress.history
        self.done: dict[str, EventRecord] = {}  # by step, unless it is to be done again

        state = automaton.states[automaton.start]
        self._turns = Counter(state.active)
        for record in self.history:
            kind, _, step = record.event.rpartition(":")
            if record.event.startswith(DONE):
                self.done[step] = record
            elif kind:
                self.done.pop(step, None)
            going_on = {name for name in state.active if record.event != DONE + name}
            state = automaton.states[automaton.after(state.name, record.event)]
            for name in set(state.active) - going_on:
                self._turns[name] += 1
                self.done.pop(name, None)
        for name in self.ahead:
            if not self.can_undo(name):
                self.done.pop(name, None)

    @property
    def is_over(self) -> bool:
        return self.is_cancelled or self.state.is_final

    @property
    def active(self) -> tuple[str, ...]:
        return () if self.is_over else self.state.active

    @property
    def awaited(self) -> list[str]:
        return [] if self.is_over else self.automaton.awaited(self.state.name)

    @cached_property
    def ahead(self) -> list[str]:
        """The steps that may yet become active, if nothing is undone."""
        states = [] if self.is_over else [self.state.name]
        for state in states:  # which grows
            moves = self.automaton.moves[state].items()
            onward = (target for event, target in moves if not event.startswith(UNDONE))
            states += set(onward).difference(states)
        steps = {step for state in states for step in self.automaton.states[state].active}
        return [name for name in self.automaton.steps if name in steps - {*self.active}]

    @cached_property
    def goals(self) -> dict[str, Goal]:
        """Of the active steps, by step."""
        return {name: self.goal(name) for name in self.active if not self.is_home(name)}

    @cached_property
    def later_goals(self) -> list[Goal]:
        """As they will be in their turn."""
        names = (name for name in self.ahead if not self.is_home(name))
        return [self.goal(name, self._id(name, self._turns[name] + 1)) for name in names]

    @cached_property
    def homing(self) -> tuple[str, Home] | None:
        """The step that sends everyone home, while it is active or was the last to be done."""
        finds = [each.event for each in self.history if each.event.startswith(DONE)]
        last = [name for name in self.done if DONE + name == finds[-1]]
        names = filter(self.is_home, () if self.is_cancelled else (*self.active, *last))
        return next(((name, Home(id=self.id_of(name))) for name in names), None)

    def is_home(self, step: str) -> bool:
        return self.automaton.steps[step].query is None

    def can_undo(self, step: str) -> bool:
        return not self.is_over and UNDONE + step in self.automaton.moves[self.state.name]

    def id_of(self, step: str) -> str:
        """Of its goal or order, when it was last active."""
        return self._id(step, self._turns[step])

    def goal(self, name: str, goal_id: str | None = None) -> Goal:
        step = self.automaton.steps[name]
        command = Command(readings=(step.query,) if step.query else (), robot=self.note.robot)
        return command.goal(goal_id or self.id_of(name), step.said)

    def event(self, event: str, evidence: str = "") -> EventNote | None:
        """What to tell the team when it happens, or None if it means nothing now."""
        if self.is_over or not (record := self._progress.record(event, evidence)):
            return None
        return EventNote(id=f"{self.id}.{record.id}", plan_id=self.id, record=record)

    def status(self, hopeless: Iterable[str]) -> PlanStatus:
        """`hopeless` has the ids of the goals for which all in reach has been searched in vain."""
        if self.is_over:
            return PlanStatus.CANCELLED if self.is_cancelled else PlanStatus.COMPLETE
        if {self.id_of(name) for name in self.active}.difference(hopeless):
            return PlanStatus.RUNNING
        return PlanStatus.WAITING if self.awaited else PlanStatus.BLOCKED

    def _id(self, step: str, turn: int) -> str:
        return f"{self.id}.{step}" + f".{turn}" * (turn > 1)
