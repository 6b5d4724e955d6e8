"""The arena's missions as automata. A state is named for the event that it waits for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, permutations

from covey.language.automata.automaton import Automaton
from covey.language.automata.plan import State, Table, Transition

ROOMS, FLAGS, STOLEN_FLAG = TASKS = ("rooms", "flags", "stolen-flag")
COLOURS = ("red", "green", "blue", "purple")
DONE = "done"


@dataclass(frozen=True)
class Mission:
    name: str
    task: str  # missions of one task are run in one arena
    said: str  # what it asks for, in words
    table: Table

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(self.table)

    @cached_property
    def routes(self) -> dict[str, tuple[str, ...]]:
        """For each state, the fewest events that lead to it. The nearest states come first."""
        routes: dict[str, tuple[str, ...]] = {self.automaton.start: ()}
        queue = [self.automaton.start]
        for state in queue:  # which grows
            for event, target in self.automaton.moves[state].items():
                if target not in routes:
                    routes[target] = (*routes[state], event)
                    queue.append(target)
        return routes

    @property
    def shortest_run(self) -> tuple[str, ...]:
        states = self.automaton.states
        return next(route for state, route in self.routes.items() if states[state].is_final)


def events_of(missions: Iterable[Mission]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(t.event for each in missions for t in each.table.transitions))


def flags_mission(order: Sequence[str]) -> Mission:
    flags = ", then ".join(f"the {colour} flag" for colour in order)
    said = f"reach {flags}, then the switch, then each robot its own goal"
    return Mission("-".join([FLAGS, *order]), FLAGS, said, _chain([*order, "switch", "own-goals"]))


def _chain(events: Sequence[str], *setbacks: Transition) -> Table:
    steps = (Transition(source=a, event=a, target=b) for a, b in pairwise([*events, DONE]))
    return Table(
        states=(*(State(name=event) for event in events), State(name=DONE, is_final=True)),
        transitions=(*steps, *setbacks),
    )


_ARENA = (
    Mission(
        ROOMS,
        ROOMS,
        "press the first, second and third switch in that order, then reach the goal room",
        _chain(["switch-1", "switch-2", "switch-3", "goal-room"]),
    ),
    *(
        flags_mission(order)
        for count in range(1, len(COLOURS) + 1)
        for order in permutations(COLOURS, count)
    ),
    Mission(
        STOLEN_FLAG,
        STOLEN_FLAG,
        "fetch the flag and bring it home; if it is stolen, fetch it again",
        _chain(["flag", "home"], Transition(source="home", event="stolen", target="flag")),
    ),
)
MISSIONS = {mission.name: mission for mission in _ARENA}
EVENTS = events_of(_ARENA)
