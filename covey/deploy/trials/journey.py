"""One robot's part in a mission, from the records that it wrote, and what they lack."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from covey.agent.duty import TRIAL_ENDED
from covey.agent.knowledge import Address
from covey.comms.records import Record, Stream
from covey.coordination.notes import NOTES, Start, decode
from covey.coordination.reports import ENTRIES, Leg, Moment, Setup
from covey.coordination.trials import Mission
from covey.mapping.tiles import name_of


class Step(NamedTuple):
    since_s: float  # the robot began the mission
    frame: str
    moment: Moment


@dataclass
class _Process:
    """What one run of the robot's program wrote, on one clock."""

    starts: list[tuple[str, Start]] = field(default_factory=list)  # each with its frame
    legs: list[tuple[str, Leg]] = field(default_factory=list)
    setups: list[Setup] = field(default_factory=list)
    tiles: set[tuple[str, str]] = field(default_factory=set)  # by frame and name

    def add(self, record: Record, address: Address) -> None:
        """Raises ValueError if it is malformed."""
        if record.stream is Stream.VOXELS:
            self.tiles.add((address.frame, address.name))
        elif record.stream is Stream.BOARD and address.name.startswith("start/"):
            if isinstance(note := decode(NOTES, record.payload), Start):
                self.starts.append((address.frame, note))
        elif record.stream is Stream.JOURNAL:
            match decode(ENTRIES, record.payload):
                case Leg() as leg:
                    self.legs.append((address.frame, leg))
                case Setup() as setup:
                    self.setups.append(setup)

    @property
    def rank(self) -> tuple[float, float]:
        """A clock may start again with the program, so restarts are counted."""
        times_s = [start.time_s for _, start in self.starts]
        times_s += [moment.time_s for _, leg in self.legs for moment in leg.moments[:1]]
        restarts = min((start.restarts for _, start in self.starts), default=float("inf"))
        return restarts, min(times_s, default=0.0)


class Journey:
    """`records` are the robot's own, in order. `later` names the missions that came after."""

    def __init__(self, robot: str, records: Iterable[Record], mission: Mission, later: set[str]):
        by_incarnation: defaultdict[int, _Process] = defaultdict(_Process)
        moved_on = set()
        for record in records:
            with suppress(ValueError):
                if (address := Address.of(record.key)).mission == mission.name:
                    by_incarnation[record.incarnation].add(record, address)
                elif address.mission in later and record.stream is Stream.JOURNAL:
                    moved_on.add(record.incarnation)
        ranked = sorted(by_incarnation.items(), key=lambda each: each[1].rank)
        self._processes = [process for _, process in ranked]

        self.robot = robot
        self.incarnations = set(by_incarnation)
        self.starts = [start for each in self._processes for start in each.starts]
        self.setups = [setup for each in self._processes for setup in each.setups]
        self.steps: list[Step] = []  # up to the trial's end
        self.path_m = 0.0
        self.learnt_s: dict[str, float] = {}  # when it first held each note, by the note's name
        self.statuses: dict[str, str] = {}  # its last word on each goal
        self.reaches_end = bool(ranked) and ranked[-1][0] in moved_on
        end = f"{mission.end.note}/{mission.end.id}" if mission.end else None
        for process in self._processes:
            if end not in self.learnt_s:
                self._follow(process, end)
        self.reaches_end |= end in self.learnt_s

    @property
    def restarts(self) -> int:
        return max(len(self._processes) - 1, 0)

    def gaps(self) -> Iterator[str]:
        """What its own records show to be missing from among them."""
        numbers = [{leg.number for _, leg in each.legs} for each in self._processes]
        if lost := sum(max(each, default=0) + 1 - len(each) for each in numbers):
            yield f"{lost} of the stretches of its path"
        restarts = max((start.restarts for _, start in self.starts), default=0)
        if not self.starts or restarts > self.restarts:
            yield "what it did before a restart" if self.starts else "where it started"
        if tiles := sum(len(_tiles_mapped(each) - each.tiles) for each in self._processes):
            yield f"{tiles} of the tiles of its map"
        if not self.setups:
            yield "its config"

    def _follow(self, process: _Process, end: str | None) -> None:
        legs = sorted(process.legs, key=lambda each: each[1].number)
        moments = [(frame, moment) for frame, leg in legs for moment in leg.moments]
        if not moments:
            return
        zero_s = self._zero_s(moments[0][1].time_s)
        for time_s, name in (each for _, leg in legs for each in leg.learnt):
            self.learnt_s.setdefault(name, max(time_s - zero_s, 0.0))
        halts_s = (each.time_s - zero_s for _, each in moments if each.paused == TRIAL_ENDED)
        if end and (halt_s := next(halts_s, None)) is not None:  # it may have woken to the end
            self.learnt_s.setdefault(end, halt_s)
        end_s = self.learnt_s.get(end or "", float("inf"))
        steps = [Step(moment.time_s - zero_s, frame, moment) for frame, moment in moments]
        # The first moment at or after the end holds the distance driven until then.
        steps = steps[: sum(step.since_s < end_s for step in steps) + 1]
        self.steps += steps
        # The count starts again in a new frame.
        driven_m = pairwise([0.0, *(step.moment.driven_m for step in steps)])
        self.path_m += sum(now - before if now >= before else now for before, now in driven_m)
        said = (each for _, leg in legs for each in leg.goals)
        self.statuses |= {goal: status for at_s, goal, status in said if at_s - zero_s <= end_s}

    def _zero_s(self, first_s: float) -> float:
        """What a process's clock read when the mission began. One that ran back has no pause."""
        if not self.steps:
            return first_s
        last = self.steps[-1]
        return min(last.moment.time_s, first_s) - last.since_s


def _tiles_mapped(process: _Process) -> set[tuple[str, str]]:
    return {(frame, name_of((x, y, z))) for frame, leg in process.legs for x, y, z, _ in leg.mapped}
