"""An endless supply of training episodes."""

import numpy as np

from covey.bench.arena.play import ending_of
from covey.core.arrays import Mask
from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, MISSIONS
from covey.language.learned.tracker import Tracker
from covey.models.arena.senses import AWAITED
from covey.sim.arena.seeds import seed_for
from covey.sim.arena.teams import Teams
from covey.sim.arena.world import Arena

TEAM_SIZES = (2, 5, 3)

_SILENT_SHARE = 0.15  # of episodes, in which no robot hears another
_DISPLACEMENTS_PER_TICK = 0.005


def check_tracker(tracker: Tracker, task: str) -> None:
    """Lessons and rewards go by what the GRU awaits, so a wrong GRU would waste the training."""
    for mission in (each for each in MISSIONS.values() if each.task == task):
        for state, route in mission.routes.items():
            chances = tracker.awaited(tracker.replayed(tracker.embedding_of(mission.name), route))
            awaited = {e for e, p in zip(EVENTS, chances, strict=False) if p > AWAITED}
            if awaited != mission.automaton.moves[state].keys():
                where = f"after {', '.join(route)}" if route else "at its start"
                raise InputError(
                    f"The GRU of --tracker loses track of the mission {mission.name} {where}, so "
                    "no policy could learn from it. Train it with more --gru-steps."
                )


class Practice:
    """An episode begins at any step of its mission, so that the last are practised from the start.

    Call `restart` for each world before its first tick.
    """

    def __init__(
        self, task: str, tracker: Tracker, robots: int, worlds: int, rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self._missions = [mission for mission in MISSIONS.values() if mission.task == task]
        self._embeddings = {each.name: tracker.embedding_of(each.name) for each in self._missions}
        first = self._missions[0]
        self.arena = Arena([first] * worlds, robots, [seed_for("training")] * worlds)
        self.teams = Teams(self.arena, tracker, [self._embeddings[first.name]] * worlds)

    def restart(self, world: int) -> None:
        rng = self._rng
        mission = self._missions[rng.integers(len(self._missions))]
        run = mission.shortest_run
        done = run[: rng.integers(len(run))]
        self.arena.reset(world, mission, seed_for("training", int(rng.integers(2**32))), done)
        self.teams.begin(world, self._embeddings[mission.name], done)
        self.teams.has_radio[world] = rng.random() >= _SILENT_SHARE

    def end_tick(self) -> Mask:
        """Says which episodes are over."""
        arena = self.arena
        self.teams.follow()
        for world in np.flatnonzero(self._rng.random(arena.worlds) < _DISPLACEMENTS_PER_TICK):
            arena.displace(int(world), int(self._rng.integers(arena.robots)))
        return np.array([ending_of(arena, world) is not None for world in range(arena.worlds)])
