"""A checked DFA. Its states list the steps now active, and its transitions are events."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping

from covey.core.errors import suggest
from covey.language.automata.plan import DONE, UNDONE, PlanError, Table, Transition


class Automaton:
    """Raises PlanError unless every state can be reached, and can itself reach a final one."""

    def __init__(self, table: Table) -> None:
        _require_distinct("step", (step.name for step in table.steps))
        _require_distinct("state", (state.name for state in table.states))
        self.steps = {step.name: step for step in table.steps}
        self.states = {state.name: state for state in table.states}
        self.start = table.states[0].name
        self.moves: dict[str, dict[str, str]] = {name: {} for name in self.states}  # by event
        for transition in table.transitions:
            self._add(transition)
        self.events = sorted({transition.event for transition in table.transitions})

        sources = defaultdict(list)
        for transition in table.transitions:
            sources[transition.target].append(transition.source)
        targets = {name: moves.values() for name, moves in self.moves.items()}
        self._events_from_start = _distances([self.start], targets)
        self.events_to_end = _distances([s.name for s in table.states if s.is_final], sources)
        self._check_states()

    def after(self, state: str, event: str) -> str:
        """An event that a state has no transition for leaves it as it is."""
        return self.moves[state].get(event, state)

    def awaited(self, state: str) -> list[str]:
        """The outside events that it has a transition for."""
        return [event for event in self.moves[state] if is_outside(event)]

    def event_named(self, given: str) -> str:
        """As a person typed it: a step's bare name means that it is done."""
        name = "-".join(given.lower().replace(": ", ":").split())
        if known := next((each for each in (name, DONE + name) if each in self.events), None):
            return known
        bare = [event.removeprefix(DONE) for event in self.events]
        raise PlanError(f"The mission has no event {given[:80]!r}. {suggest(name, bare)}")

    def _add(self, transition: Transition) -> None:
        source, event, target = transition.source, transition.event, transition.target
        place = f"The transition from {source!r} on {event!r}"
        for name in (source, target):
            if name not in self.states:
                raise PlanError(f"{place} names no state {name!r}. {suggest(name, self.states)}")
        if self.states[source].is_final:
            raise PlanError(f"{place} leaves a final state, where the mission is over. Remove it.")
        if (other := self.moves[source].setdefault(event, target)) != target:
            raise PlanError(f"{place} leads both to {other!r} and to {target!r}. Keep one.")
        if is_outside(event):
            return
        step = event.partition(":")[2]
        self._require_step(step, place)
        if event.startswith(DONE) and step not in self.states[source].active:
            raise PlanError(f"{place} cannot happen. Make {step!r} active in {source!r}.")
        if event.startswith(UNDONE) and not self.steps[step].can_be_undone:
            raise PlanError(f"{place} cannot happen, as only a thing can be taken away. Remove it.")

    def _check_states(self) -> None:
        if not self.events_to_end:
            raise PlanError("No state is final, so the mission never ends. Mark one as final.")
        for name, state in self.states.items():
            for step in state.active:
                self._require_step(step, f"The state {name!r}")
            if state.is_final and state.active:
                raise PlanError(f"The state {name!r} is final, yet has active steps. Remove them.")
            if name not in self._events_from_start:
                raise PlanError(
                    f"The state {name!r} cannot be reached from the first, {self.start!r}. "
                    "Add a transition to it, or remove it."
                )
        if stuck := [name for name in self.states if name not in self.events_to_end]:
            last = max(stuck, key=self._events_from_start.__getitem__)
            raise PlanError(
                f"The state {last!r} is a dead end: no events lead from it to a final state. "
                "Add a transition from it, or mark it as final."
            )

    def _require_step(self, name: str, place: str) -> None:
        if name not in self.steps:
            remedy = suggest(name, self.steps) if self.steps else "Add it to the steps."
            raise PlanError(f"{place} names no step {name!r}. {remedy}")


def is_outside(event: str) -> bool:
    return not event.startswith((DONE, UNDONE))


def _require_distinct(what: str, names: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise PlanError(f"Two {what}s are named {twice[0]!r}. Rename one.")


def _distances(roots: list[str], neighbours: Mapping[str, Iterable[str]]) -> dict[str, int]:
    distances, queue = dict.fromkeys(roots, 0), deque(roots)
    while queue:
        here = queue.popleft()
        for there in neighbours[here]:
            if there not in distances:
                distances[there] = distances[here] + 1
                queue.append(there)
    return distances
