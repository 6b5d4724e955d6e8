"""What a run in an arena is asked to do, and the run as it goes on."""

from dataclasses import dataclass
from pathlib import Path

from covey.agent.arena.mind import LISTEN_FIRST_S
from covey.language.learned.tracker import Understanding
from covey.sim.arena.live.bodies import WORLD, ArenaBodies
from covey.sim.arena.referee import Deed, Referee
from covey.sim.launch import Launch
from covey.sim.options import LaunchOptions

# A step takes less than a message does. With no least time, messages would come ticks late.
_LEAST_TICK_S = 0.025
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

    def time_of(self, deed: Deed) -> float:
        return deed.tick * self.world.tick_s
