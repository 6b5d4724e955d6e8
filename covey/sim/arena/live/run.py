"""What a run in an arena is asked to do, and the run as it goes on."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from covey.agent.arena.mind import LISTEN_FIRST_S
from covey.comms.interference import Reading
from covey.coordination.search import State
from covey.language.learned.tracker import Understanding
from covey.sim.arena.live.bodies import WORLD, ArenaBodies
from covey.sim.arena.referee import Deed, Referee
from covey.sim.launch import Launch
from covey.sim.options import LaunchOptions

_log = logging.getLogger(__name__)

# A step takes less than a message does. With no least time, messages would come ticks late.
_LEAST_TICK_S = 0.025
_NEWS_S = 10.0  # for word of the end to reach whoever it can
_DONE_TOGETHER = ("goal-room", "own-goals")


def doer_of(deed: Deed) -> str | None:
    return None if deed.event in _DONE_TOGETHER else f"r{deed.robot}"


class ArenaOptions(LaunchOptions):
    task: str
    sentence: str | None  # without one, a mission is drawn from the seed
    robots: int
    policy: Path | None = None
    tracker: Path | None = None


@dataclass
class ArenaRun(Launch):
    options: ArenaOptions
    world: ArenaBodies
    understanding: Understanding
    _finished_for_s: float = 0.0

    @property
    def sentence(self) -> str:
        return self.options.sentence or self.understanding.mission.said

    @property
    def least_tick_s(self) -> float:
        is_meeting = self.schedule.now_s < LISTEN_FIRST_S  # transports connect on the real clock
        return self.world.tick_s if is_meeting else max(super().least_tick_s, _LEAST_TICK_S)

    @property
    def referee(self) -> Referee:
        return self.world.arena.referees[WORLD]

    @property
    def verdict(self) -> str:
        referee = self.referee
        if not referee.is_complete:
            return f"not completed, still waiting for {referee.state}"
        order = "in the right order" if referee.is_in_order else "but out of order"
        return f"completed in {self.time_of(referee.deeds[-1]):g} s, {order}"

    @property
    def account(self) -> list[str]:
        """What truly happened, a line for each deed."""
        foul = self.referee.foul
        return [
            f"{self.time_of(deed):6.2f} s  {doer_of(deed) or 'all':3} {deed.event}"
            + ", out of turn" * (deed is foul)
            for deed in sorted([*self.referee.deeds, *filter(None, [foul])])
        ]

    def note_statuses(self, readings: Mapping[str, Reading]) -> None:
        """A robot that is parked out of range never hears of the end, so the run cannot wait."""
        super().note_statuses(readings)
        unaware = [name for name, each in self.statuses.items() if each.state is State.WORKING]
        goes_on = self.options.stay or self.schedule.is_to_come or self.schedule.is_under_way
        is_done = any(each.state is State.FINISHED for each in self.statuses.values())
        is_over = is_done and unaware and not goes_on
        self._finished_for_s = self._finished_for_s + self.world.tick_s if is_over else 0.0
        if self._finished_for_s >= _NEWS_S:
            _log.info("Word that the mission is done has not reached %s.", ", ".join(unaware))
            self.end("finished")

    def time_of(self, deed: Deed) -> float:
        return deed.tick * self.world.tick_s
