"""Random walks over automata. Most of their events come too early, too late, or from elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.language.learned.missions import Mission, events_of

_OWN_EVENT_ODDS = 3.0  # an idle event of the mission's own is the harder to ignore


class Walks(NamedTuple):
    missions: Ints  # (walks,)
    events: Ints  # (walks, length)
    states: Ints  # (walks, length + 1), from the start


class Automata:
    """Missions as arrays. Missions, states and events are known by their places."""

    def __init__(self, missions: Sequence[Mission]) -> None:
        self.events = events_of(missions)
        most_states = max(len(mission.table.states) for mission in missions)
        shape = (len(missions), most_states, len(self.events))
        staying = np.broadcast_to(np.arange(most_states)[:, None], shape)
        self.after = staying.copy()
        self.is_final = np.zeros(shape[:2], bool)
        for index, mission in enumerate(missions):
            places = {state.name: place for place, state in enumerate(mission.table.states)}
            for move in mission.table.transitions:
                event = self.events.index(move.event)
                self.after[index, places[move.source], event] = places[move.target]
            self.is_final[index, : len(places)] = [state.is_final for state in mission.table.states]
        self.moves = self.after != staying
        self.run_lengths = np.array([len(mission.shortest_run) for mission in missions])

    def walks(
        self, missions: Ints, length: int, rng: np.random.Generator, haste: Floats | float = 1.0
    ) -> Walks:
        """At a `haste` of 1, a walk's length is on average just enough to finish its mission."""
        pace = np.minimum(haste * self.run_lengths[missions] / length, 0.9)
        idle_odds = np.where(self.moves.any(axis=1), _OWN_EVENT_ODDS, 1.0)[missions]
        events, states = [], [np.zeros(len(missions), int)]
        for _ in range(length):
            moves = self.moves[missions, states[-1]]
            is_moving = (rng.random(len(missions)) < pace) & moves.any(axis=1)
            odds = np.where(is_moving[:, None], moves, ~moves * idle_odds)
            events.append((odds / rng.exponential(size=odds.shape)).argmax(axis=1))
            states.append(self.after[missions, states[-1], events[-1]])
        return Walks(missions, np.array(events, np.int16).T, np.array(states, np.int16).T)
