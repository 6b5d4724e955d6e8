"""What each robot has written of itself in one mission: its starts, legs and reports."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from covey.agent.knowledge import Address
from covey.comms.records import Record, Stream
from covey.coordination.intents import Intent
from covey.coordination.notes import NOTES, Start, decode
from covey.coordination.reports import ENTRIES, Leg, Moment, Report
from covey.core.geometry import Point2, Pose

_log = logging.getLogger(__name__)
_READ = ("start/", "leg/", "report")  # answers to questions are read by whoever asked


class Diary:
    """Of one run of one robot in one frame, which its coordinates are in."""

    def __init__(self, frame: str) -> None:
        self.frame = frame
        self.start: Start | None = None
        self.report: Report | None = None
        self.last_leg: Leg | None = None  # that has a moment
        self.learnt: set[str] = set()  # notes, by name
        self._legs: dict[int, Leg] = {}
        self._statuses: dict[str, tuple[float, str]] = {}  # by goal id, and since when
        self._trail: tuple[Pose, tuple[Point2, ...]] | None = None  # as it was last placed

    def add(self, entry: Start | Leg | Report) -> None:
        match entry:
            case Start():
                self.start, self._trail = entry, None
            case Report():
                self.report = entry
                self._note((entry.time_s, *each) for each in entry.goals.items())
            case Leg():
                self._legs[entry.number], self._trail = entry, None
                self.__dict__.pop("why", None)
                self.learnt.update(name for _, name in entry.learnt)
                self._note(entry.goals)
                if entry.moments and (not self.last_leg or entry.number >= self.last_leg.number):
                    self.last_leg = entry

    @property
    def moment(self) -> Moment | None:
        """The last."""
        return self.last_leg.moments[-1] if self.last_leg else None

    @property
    def time_s(self) -> float:
        """Of its last word."""
        words = self.start, self.report, self.moment
        return max((each.time_s for each in words if each), default=-math.inf)

    @cached_property
    def why(self) -> str:
        """As the legs last gave it."""
        return next((each.why for each in reversed(self._moments()) if each.why is not None), "")

    def status_of(self, goal_id: str) -> str | None:
        """None if the robot has not been known to know of the goal."""
        return self._statuses[goal_id][1] if goal_id in self._statuses else None

    def trail(self, ours_from_theirs: Pose) -> tuple[Point2, ...]:
        if self._trail is None or self._trail[0] != ours_from_theirs:
            stances = [self.start, *self._moments()]
            places = [each.pose[:2] for each in stances if each]
            moved = (at for n, at in enumerate(places) if not n or at != places[n - 1])
            self._trail = ours_from_theirs, tuple(map(ours_from_theirs.place, moved))
        return self._trail[1]

    def _moments(self) -> list[Moment]:
        return [moment for number in sorted(self._legs) for moment in self._legs[number].moments]

    def _note(self, statuses: Iterable[tuple[float, str, str]]) -> None:
        for time_s, goal_id, status in statuses:
            if goal_id not in self._statuses or time_s >= self._statuses[goal_id][0]:
                self._statuses[goal_id] = time_s, status


class Diaries:
    def __init__(self, mission: str) -> None:
        self.mission = mission
        self._by_robot: defaultdict[str, dict[tuple[int, str], Diary]] = defaultdict(dict)

    @property
    def robots(self) -> set[str]:
        return set(self._by_robot)

    def learn(self, records: Iterable[Record]) -> None:
        for record in records:
            try:
                self._read(record)
            except ValueError as error:
                _log.debug("Left out %r from %r: %s", record.key, record.author, error)

    def of(self, robot: str) -> list[Diary]:
        """The oldest first. A clock may begin again at a restart, so their count goes first."""

        def age(diary: Diary) -> tuple[int, float, str]:
            return diary.start.restarts if diary.start else 0, diary.time_s, diary.frame

        return sorted(self._by_robot.get(robot, {}).values(), key=age)

    def current(self, robot: str, intent: Intent | None) -> Diary:
        """That of the run that announced `intent`, or else the last. It may be blank."""
        runs = [each for each in self.of(robot) if not intent or each.frame == intent.frame]
        return runs[-1] if runs else Diary(intent.frame if intent else "")

    def _read(self, record: Record) -> None:
        mission, frame, name = Address.of(record.key)
        if mission != self.mission or not frame or not name.startswith(_READ):
            return
        is_note = record.stream is Stream.BOARD
        entry = decode(NOTES, record.payload) if is_note else decode(ENTRIES, record.payload)
        if isinstance(entry, Start | Leg | Report):
            runs = self._by_robot[record.author]
            runs.setdefault((record.incarnation, frame), Diary(frame)).add(entry)
