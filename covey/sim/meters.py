"""What a team sent, and how soon it recovered from each fault, by the robots' status lights."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from covey.agent.decision import Status
from covey.comms.interference import Reading
from covey.coordination.search import State
from covey.core.vlm import Tally
from covey.sim.faults import Fault, Kind
from covey.sim.schedule import Blow, Schedule

_OUT_OF_WORK = (State.WAITING, State.STUCK, State.FINISHED)
_CUTS_OFF = (Kind.RESTART, Kind.FREEZE, Kind.PARTITION, Kind.LOSS, Kind.RANGE)
_PATIENCE_S = 30.0  # for a team to sync, which other faults may keep it from doing


@dataclass
class Traffic:
    """One robot's, over all its runs. A message counts once for each receiver."""

    bytes_sent: int = 0
    awake_s: float = 0.0
    exploring_bytes: int = 0  # until it first ran out of work
    exploring_s: float = 0.0
    messages_dropped: int = 0

    @property
    def kb_per_s(self) -> float:
        return self.bytes_sent / 1000 / (self.awake_s or math.inf)

    @property
    def exploring_kb_per_s(self) -> float:
        return self.exploring_bytes / 1000 / (self.exploring_s or math.inf)


@dataclass
class Aftermath:
    """What came of one fault. What did not happen is None."""

    fault: str
    struck_s: float | None = None
    robot: str | None = None
    goal: str | None = None  # that a killed robot was pursuing
    taken_over_after_s: float | None = None  # from the kill until a teammate bid for that goal
    ended_s: float | None = None  # of a fault that cut robots off
    caught_up_after_s: float | None = None  # from that until all held what any had held then
    equal_digests_after_s: float | None = None

    @property
    def summary(self) -> str:
        if self.struck_s is None:
            return "never struck"
        if self.fault.startswith((Kind.MOVE, Kind.REMOVE)):
            return f"done at {self.struck_s:g} s"
        said = [f"struck {self.robot or 'the team'} at {self.struck_s:g} s"]
        if self.goal:
            said.append(f"its goal {self.goal} was {_after('taken over', self.taken_over_after_s)}")
        if self.ended_s is not None:
            said.append(_after("caught up", self.caught_up_after_s))
            said.append(f"digests {_after('equal', self.equal_digests_after_s)}")
        return "; ".join(said)


@dataclass
class Meters:
    schedule: Schedule
    traffic: defaultdict[str, Traffic] = field(default_factory=lambda: defaultdict(Traffic))
    _aftermaths: dict[Fault, Aftermath] = field(default_factory=dict)
    _readings: dict[str, Reading] = field(default_factory=dict)  # the latest
    _held_at_end: dict[Fault, list[Reading]] = field(default_factory=dict)
    _tallies: dict[tuple[str, int], Tally] = field(default_factory=dict)  # by robot and its run
    _restarts: Counter[str] = field(default_factory=Counter)

    @property
    def aftermaths(self) -> list[Aftermath]:
        return [self._aftermaths.get(f, Aftermath(f.text)) for f in self.schedule.faults]

    @property
    def vlm(self) -> Tally | None:
        """The whole team's use of it, if any robot has one or needs one."""
        return sum(self._tallies.values(), Tally()) if self._tallies else None

    @property
    def is_unsettled(self) -> bool:
        """Whether a fault is under way, or the team has yet to sync after one."""
        ended = self._ended_within(_PATIENCE_S)
        return self.schedule.is_under_way or any(a.equal_digests_after_s is None for a in ended)

    def is_catching_up(self, within_s: float) -> bool:
        return any(after.caught_up_after_s is None for after in self._ended_within(within_s))

    def note(self, statuses: Mapping[str, Status], readings: Mapping[str, Reading]) -> None:
        """Call it on each tick, before the world moves, with the word of those that stepped."""
        schedule = self.schedule
        for blow in schedule.blows:
            fault = blow.fault
            if fault not in self._aftermaths:
                goal = blow.goal if fault.kind is Kind.KILL else None
                self._aftermaths[fault] = Aftermath(fault.text, blow.time_s, blow.robot, goal)
                if blow.robot and fault.kind is Kind.RESTART:  # what it had not saved is lost
                    self._readings.pop(blow.robot, None)
                    self._restarts[blow.robot] += 1
            has_ended = fault.kind in _CUTS_OFF and fault.end_s <= schedule.now_s
            if has_ended and fault not in self._held_at_end:
                self._aftermaths[fault].ended_s = schedule.now_s
                self._held_at_end[fault] = self._of_the_living()
        for name, reading in readings.items():
            self._count(name, reading, statuses[name])
        for name, status in statuses.items():
            if status.vlm:
                self._tallies[name, self._restarts[name]] = status.vlm
        for blow in schedule.blows:
            self._follow(blow, statuses)

    def _ended_within(self, within_s: float) -> list[Aftermath]:
        """None for a robot that is left alone, which has nobody to sync with."""
        since_s, aftermaths = self.schedule.now_s - within_s, self._aftermaths.values()
        ended = [a for a in aftermaths if a.ended_s is not None and a.ended_s > since_s]
        return ended if len(self.schedule.living) > 1 else []

    def _of_the_living(self) -> list[Reading]:
        return [self._readings[name] for name in self.schedule.living if name in self._readings]

    def _count(self, name: str, reading: Reading, status: Status) -> None:
        traffic, last = self.traffic[name], self._readings.get(name)
        if last:
            traffic.bytes_sent -= last.bytes_sent
            traffic.messages_dropped -= last.dropped
        traffic.bytes_sent += reading.bytes_sent
        traffic.messages_dropped += reading.dropped
        is_exploring = traffic.exploring_s == traffic.awake_s and status.state not in _OUT_OF_WORK
        traffic.awake_s += self.schedule.tick_s
        if is_exploring:
            traffic.exploring_bytes, traffic.exploring_s = traffic.bytes_sent, traffic.awake_s
        self._readings[name] = reading

    def _follow(self, blow: Blow, statuses: Mapping[str, Status]) -> None:
        after, now_s = self._aftermaths[blow.fault], self.schedule.now_s
        pursued = {status.goal_in_hand for name, status in statuses.items() if name != blow.robot}
        if after.goal and after.goal in pursued and after.taken_over_after_s is None:
            after.taken_over_after_s = now_s - blow.time_s
        if after.ended_s is None or len(readings := self._of_the_living()) < 2:
            return
        since_s, held = now_s - after.ended_s, self._held_at_end[blow.fault]
        agree = len({reading.digest for reading in readings}) == 1
        if after.caught_up_after_s is None and (
            agree or all(reading.covers(each) for reading in readings for each in held)
        ):
            after.caught_up_after_s = since_s
        if after.equal_digests_after_s is None and agree:
            after.equal_digests_after_s = since_s


def _after(what: str, delay_s: float | None) -> str:
    return (
        f"not {what} before the robots stopped"
        if delay_s is None
        else f"{what} after {delay_s:g} s"
    )
