"""A team of agent processes as it runs, in a flat or in an arena."""

import logging
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from covey.agent.decision import Status, Vitals
from covey.comms.interference import Reading
from covey.sim.cues import Cues
from covey.sim.meters import Meters
from covey.sim.options import LaunchOptions
from covey.sim.robots import Bodies
from covey.sim.schedule import Schedule

_log = logging.getLogger(__name__)

FRAME = "scene"
RECONNECT_S = 5.0  # after an outage, since a transport reconnects on the real clock


@dataclass
class Launch:
    options: LaunchOptions
    world: Bodies
    meters: Meters
    folder: Path
    began: float  # on the monotonic clock
    _: KW_ONLY
    cues: Cues = field(default_factory=Cues)
    pids: dict[str, int] = field(default_factory=dict)  # of each robot's last process
    statuses: dict[str, Status] = field(default_factory=dict)  # of the living, as they last said
    vitals: dict[str, Vitals] = field(default_factory=dict)  # of each robot's last step
    crashed: set[str] = field(default_factory=set)  # those that died of no injected fault
    ended: str | None = None  # why

    @property
    def schedule(self) -> Schedule:
        return self.meters.schedule

    @property
    def least_tick_s(self) -> float:
        """Of real time, for the tick that is under way."""
        is_catching_up = self.meters.is_catching_up(RECONNECT_S)
        is_paced = self.options.realtime or is_catching_up or self.cues.is_under_way
        return self.world.tick_s if is_paced else 0.0

    @property
    def has_failed(self) -> bool:
        return self.ended == "interrupted" or (self.ended == "robots died" and bool(self.crashed))

    def note_statuses(self, readings: Mapping[str, Reading]) -> None:
        """Call it on each tick. Of trouble with a VLM, robots warn only in their own logs."""
        was_troubled = self.meters.vlm and self.meters.vlm.trouble
        self.meters.note(self.statuses, readings)
        if (tally := self.meters.vlm) and tally.trouble and not was_troubled:
            _log.warning("%s", tally.warning)

    def end(self, why: str | None) -> None:
        """The first reason holds."""
        if why and not self.ended:
            self.ended = why

    def doing(self, name: str) -> str:
        if name in self.schedule.frozen:
            return "frozen"
        if (status := self.statuses.get(name)) is None:
            return "dead"
        if self.world.robots[name].has_fallen:
            return "fallen"
        if status.returning:
            return "home" if status.paused else "returning"
        return "paused" if status.paused else f"{status.state} {status.goal_in_hand or ''}".strip()
