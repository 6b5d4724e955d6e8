"""What a robot knows of its team's work: the map, objects and board, as views of records."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, Self

from covey.agent.config import Team
from covey.agent.trials import TRIALS, trial_notes
from covey.comms.records import Origin, Record, Stream
from covey.coordination.board import Board
from covey.coordination.notes import Note, Trial, TrialEnd
from covey.coordination.tactics import Tactics
from covey.coordination.trials import Missions
from covey.core.geometry import IDENTITY, Pose
from covey.language.programs.seeker import ProgramSeeker
from covey.mapping.voxel_map import VoxelMap

_log = logging.getLogger(__name__)
_USUAL = Tactics()
_OF_THE_MAP = Stream.OBJECTS, Stream.VOXELS
_IN_EVERY_MISSION = ("stop/", "resume/", *TRIALS)
_ON_FRAMES = ("alignment/", "ruling/")
ORDERS = ("send/", "home/", "arrival/", *_IN_EVERY_MISSION)
_ON_GOALS = ("goal/", "cancellation/", "dispute/", "rejection/", "crop/")
_ON_COMMANDS = ("plan/", "event/", "presumption/", "failure/", "correction/")
_REMARKS = ("progress/", "opinion/")
_FRAMELESS = (*_ON_GOALS, *_ON_COMMANDS, *_ON_FRAMES, *_REMARKS, *ORDERS)


class Address(NamedTuple):
    """A record's key. The frame is empty for a note that has no coordinates."""

    mission: str
    frame: str
    name: str

    @classmethod
    def of(cls, key: str) -> Self:
        """Raises ValueError if it is no address."""
        mission, frame, name = key.split("/", 2)
        return cls(mission, frame, name)

    @property
    def key(self) -> str:
        return "/".join(self)


class _View(Protocol):
    def take_changes(self, only_due: bool) -> list[tuple[str, bytes]]: ...

    def receive(
        self, author: str, key: str, payload: bytes, ours_from_theirs: Pose | None
    ) -> None: ...


def run_name(robot: str, incarnation: int) -> str:
    return f"{robot}.{incarnation:x}"


class Knowledge:
    """The views are in this robot's frame, and `run` is its `run_name`.

    A record of another frame is transformed as it is read, and is kept out while no transform is
    known. Records of another mission are relayed like any other, but only orders are read.

    When a trial begins, `mission` changes and the views are replaced by new ones. It stays with
    the mission that `only` names, if that is given.
    """

    def __init__(
        self,
        run: str,
        team: Team,
        frame: str,
        range_m: float,
        tactics: Tactics = _USUAL,
        only: str | None = None,
    ) -> None:
        self._run = run
        self._team = team
        self._range_m = range_m
        self._tactics = tactics
        self._only = only
        self._heeded = {Stream.BOARD, *(_OF_THE_MAP if tactics.shared_map else ())}
        self._records: dict[tuple[Origin, str], Record] = {}  # of every mission
        self._robots: defaultdict[str, set[str]] = defaultdict(set)  # by mission
        self._trial_notes: list[Trial | TrialEnd] = []
        self._unwritten: defaultdict[Stream, list[tuple[str, bytes]]] = defaultdict(list)
        self._outdated: set[str] = set()  # the keys of those, which no view has
        self._job_ids = itertools.count()  # so that an old perceiver's result is not mistaken
        self.frame = frame
        self.malformed = 0
        self.missions = Missions(team.mission, team.builds_on)
        self.mission = self.missions.named(only) if only else self.missions.current
        self._make_views()

    def _make_views(self) -> None:
        run, is_single = self._run, self._tactics.check == "single-frame"
        # By frame, to be read again if that moves.
        self._held: defaultdict[str, dict[tuple[Origin, str], Record]] = defaultdict(dict)
        self.placements = {self.frame: IDENTITY}  # ours from theirs, for each aligned frame
        self.voxels = VoxelMap(run, self._range_m)
        self.perceiver = ProgramSeeker(
            run, self._range_m, single_frame=is_single, job_ids=self._job_ids
        )
        self.board = Board(run)
        self._frames = self.board.frames  # as of the placements
        self._views: dict[Stream, _View] = {
            Stream.BOARD: self.board,
            Stream.OBJECTS: self.perceiver,
            Stream.VOXELS: self.voxels,
        }

    @property
    def other_frames(self) -> list[str]:
        return sorted(self._held.keys() - {"", self.frame})

    @property
    def roster(self) -> set[str]:
        """The robots of this mission, and of the last, which may not have heard of this trial."""
        mission = self.mission
        return set().union(*(self._robots[each] for each in (mission.name, *mission.follows[-1:])))

    @property
    def mission_names(self) -> set[str]:
        """Of every mission that has left a record, and of the config's."""
        trials = (trial.mission for trial in self.missions.trials)
        return {self._team.mission, *trials, *(key.partition("/")[0] for _, key in self._records)}

    def held(self, frame: str) -> list[Record]:
        """The records of one frame, this robot's own among them."""
        return list(self._held[frame].values())

    def learn(self, records: Iterable[Record]) -> None:
        news = {(record.origin, record.key): record for record in records}
        self._records |= news
        has_switched = self._follow_trials(news.values())
        self._read_all(self._records if has_switched else news)

    def move_to(self, frame: str) -> None:
        """Make new views, in another frame. Changes that have not been taken are lost."""
        self.frame = frame
        self._make_views()
        self._read_all(self._records)

    def keep(self, record: Record) -> None:
        """Take a record that was written from `take_changes`."""
        address = Address.of(record.key)
        is_outdated = address.mission != self.mission.name or record.key in self._outdated
        self._outdated.discard(record.key)
        if is_outdated or address.name.startswith(TRIALS):
            self.learn([record])
        else:  # the views have it already
            source = record.origin, record.key
            self._records[source] = self._held[address.frame][source] = record

    def post(self, note: Note) -> None:
        """Post a note that may move frames."""
        self.board.post(note)
        self._follow_frames()

    def take_changes(self, stream: Stream, only_due: bool = False) -> Iterator[tuple[str, bytes]]:
        """The key and payload of each of this robot's own records that needs writing."""
        yield from self._unwritten.pop(stream, ())
        for name, payload in self._views[stream].take_changes(only_due):
            frame = "" if name.startswith(_FRAMELESS) else self.frame
            yield Address(self.mission.name, frame, name).key, payload

    def _read_all(self, records: dict[tuple[Origin, str], Record]) -> None:
        for source, record in list(records.items()):
            if address := self._read(record):
                self._held[address.frame][source] = record
        self._follow_frames()

    def _follow_trials(self, records: Iterable[Record]) -> bool:
        """Whether the views are new."""
        if not (notes := trial_notes(records)):
            return False
        self._trial_notes += notes
        self.missions = Missions(self._team.mission, self._team.builds_on, self._trial_notes)
        mission = self.missions.named(self._only) if self._only else self.missions.current
        if has_switched := not mission.reads_as(self.mission):
            for stream in self._views:  # the old mission's last words
                self._unwritten[stream] = list(self.take_changes(stream))
                self._outdated.update(key for key, _ in self._unwritten[stream])
            self._make_views()
        self.mission = mission
        return has_switched

    def _read(self, record: Record) -> Address | None:
        """Its address, if it is sound and of any concern here."""
        try:
            address = Address.of(record.key)
            if address.frame and record.stream is Stream.BOARD:
                self._robots[address.mission].add(record.author)
            if not self._concerns(address, record.stream):
                return None
            if (address.frame == "") != address.name.startswith(_FRAMELESS):
                raise ValueError("it lacks a frame, or has one that it should not")
            pose = self.placements.get(address.frame or self.frame)
            author = self._author_of(record, address)
            self._views[record.stream].receive(author, address.name, record.payload, pose)
        except ValueError as error:
            self._records.pop((record.origin, record.key), None)
            self.malformed += 1
            if self.malformed.bit_count() == 1:  # ever less often
                about = record.key, record.author, error, self.malformed
                _log.warning("Dropped %r from %r: %.200s (%d so far)", *about)
            return None
        return address

    def _concerns(self, address: Address, stream: Stream) -> bool:
        mission, name = self.mission, address.name
        if stream not in self._heeded:
            return False
        if address.mission == mission.name:
            return True
        if stream is not Stream.BOARD or name.startswith("start/"):
            return address.mission in mission.builds_on
        if name.startswith(_ON_FRAMES):
            return address.mission in (*mission.builds_on, *mission.follows)
        return name.startswith(_IN_EVERY_MISSION)

    def _author_of(self, record: Record, address: Address) -> str:
        """The map is shown by robot. Other keys start afresh with each run, and each mission."""
        if record.stream is Stream.VOXELS:
            return record.author
        is_inherited = record.stream is Stream.OBJECTS and address.mission != self.mission.name
        return f"{_run_of(record)}@{address.mission}" if is_inherited else _run_of(record)

    def _follow_frames(self) -> None:
        if self._frames is self.board.frames:
            return
        self._frames, before = self.board.frames, self.placements
        self.placements = self._frames.placements(self.frame)
        moved = {f for f in self.other_frames if not _same(before.get(f), self.placements.get(f))}
        if redraws := bool(moved & before.keys()):
            self.voxels.forget_teammates()
        for frame in sorted(self._held):
            for record in self.held(frame):
                is_stale = frame in moved or (redraws and record.stream is Stream.VOXELS)
                if is_stale and _run_of(record) != self._run:
                    self._read(record)


def _run_of(record: Record) -> str:
    return run_name(record.author, record.incarnation)


def _same(one: Pose | None, other: Pose | None) -> bool:
    """But for rounding, which differs with the order of a chain."""
    return max(one.gap_to(other)) < 1e-6 if one and other else one is other
