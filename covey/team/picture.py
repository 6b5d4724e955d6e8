"""What an operator sees of a team, as a view of its records. It does no I/O.

Records are only set aside as they come. Each is read once, by whoever next asks for something that
it bears on. Any thread may call, and work on the map holds up nothing else.
"""

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType

from covey.agent.config import Team
from covey.agent.knowledge import Knowledge
from covey.comms.records import Origin, Record, Stream
from covey.coordination.frames import Frames
from covey.coordination.intents import Intent
from covey.core.geometry import Pose
from covey.core.names import NO_FRAME, PRIVATE_MARK
from covey.core.sensors import Camera
from covey.mapping.blocks import Codes, TileKey
from covey.team.diaries import Diaries
from covey.team.goal_states import goal_states
from covey.team.mosaic import Layout, Mosaic
from covey.team.order_states import OrderBook
from covey.team.plan_states import PlanState, plan_states
from covey.team.robot_states import Member, robot_state
from covey.team.snapshot import GoalState, ObjectState, Snapshot, TeamMap

Heard = Mapping[str, tuple[Intent, float]]  # by robot, its last intent and the age of that
_Records = dict[tuple[Origin, str], Record]
_NOBODY: Heard = MappingProxyType({})


class Picture:
    """Unless they are given, it takes the frame of most robots, and the team's current mission."""

    def __init__(self, team: Team, frame: str | None = None, mission: str | None = None) -> None:
        self._team = team
        self._given_frame = frame
        self._given_mission = mission
        self._inbox = _Inbox()
        self._lock = threading.Lock()
        self._knowledge = self._blank(frame or NO_FRAME)
        self._read: dict[Stream, _Records] = {stream: {} for stream in Stream}
        self._diaries = Diaries(self._knowledge.mission.name)
        self._order_book = OrderBook()
        self._heard = _NOBODY  # as last given, so that the map is in the last snapshot's frame
        self._objects: tuple[ObjectState, ...] = ()
        self._objects_from: object = None  # the views that they were listed from
        self._map_lock = threading.Lock()
        self._mosaic = Mosaic()

    def learn(self, records: Iterable[Record]) -> None:
        """In any order. Repeats, and records that have been superseded, change nothing."""
        self._inbox.put(records)

    def snapshot(self, intents: Heard = _NOBODY) -> Snapshot:
        """A robot that has no intent stands where its last leg left it, and is not live."""
        with self._lock:
            self._heard = intents
            members, known = self._update(), self._knowledge
            robots = tuple(robot_state(member, known.placements) for member in members)
            goals = goal_states(known.board, members, robots)
            return Snapshot(
                team=self._team.name,
                trial=known.mission.name,
                frame="" if known.frame == NO_FRAME else known.frame,
                robots=robots,
                goals=goals,
                plans=plan_states(known.board, goals, robots),
                objects=self._list_objects(),
                orders=self._order_book.states(known.board.orders, members),
            )

    def goals(self, intents: Heard = _NOBODY) -> tuple[GoalState, ...]:
        """Those of the snapshot, without the work of listing objects."""
        with self._lock:
            self._heard = intents
            members, known = self._update(), self._knowledge
            robots = [robot_state(member, known.placements) for member in members]
            return goal_states(known.board, members, robots)

    def plans(self, intents: Heard = _NOBODY) -> tuple[PlanState, ...]:
        """Likewise."""
        with self._lock:
            self._heard = intents
            members, known = self._update(), self._knowledge
            robots = [robot_state(member, known.placements) for member in members]
            return plan_states(known.board, goal_states(known.board, members, robots), robots)

    def map(self, intents: Heard | None = None) -> TeamMap:
        """In the frame that a snapshot would have with these intents, or with the last given."""
        with self._map_lock:
            with self._lock:
                self._heard = self._heard if intents is None else intents
                self._update()
                mission, placements = self._knowledge.mission, self._knowledge.placements
            layout = Layout({mission.name, *mission.builds_on}, placements)
            return self._mosaic.updated(self._inbox.take(Stream.VOXELS).values(), layout)

    def tiles(self) -> Mapping[TileKey, Codes]:
        """The map's voxels, free ones too. They are only to be read, and before the next map."""
        self.map()
        return dict(self._mosaic.tiles)

    @property
    def knowledge(self) -> Knowledge:
        """The board, frames and objects in the snapshot's frame. Its voxels are left empty."""
        with self._lock:
            self._update()
            self._list_objects()
            return self._knowledge

    def placements(self, intents: Heard = _NOBODY) -> Mapping[str, Pose]:
        """The snapshot's frame from each frame that is aligned with it."""
        with self._lock:
            self._heard = intents
            self._update()
            return self._knowledge.placements

    def members(self, intents: Heard = _NOBODY) -> list[Member]:
        with self._lock:
            self._heard = intents
            return self._update()

    def _update(self) -> list[Member]:
        """Read the board and the journal, and follow the mission and the frame."""
        notes, entries = self._take(Stream.BOARD), self._take(Stream.JOURNAL)
        self._knowledge.learn(notes)
        if (mission := self._knowledge.mission.name) != self._diaries.mission:
            self._diaries = Diaries(mission)
            notes, entries = self._held(Stream.BOARD), self._held(Stream.JOURNAL)
        self._diaries.learn([*notes, *entries])

        names = self._knowledge.roster | self._diaries.robots | self._heard.keys()
        members = [self._member(name) for name in sorted(names)]
        in_use = [member.diary.frame for member in members if member.diary.frame]
        frames = self._knowledge.board.frames
        frame = self._given_frame or commonest(in_use or self._knowledge.other_frames, frames)
        if frame and frame != self._knowledge.frame:
            self._knowledge = self._blank(frame)
            self._knowledge.learn(self._held(Stream.BOARD))
            self._knowledge.learn(self._held(Stream.OBJECTS))
        return members

    def _member(self, name: str) -> Member:
        intent, age_s = self._heard.get(name, (None, None))
        diaries = self._diaries
        return Member(name, intent, age_s, diaries.current(name, intent), diaries.of(name))

    def _list_objects(self) -> tuple[ObjectState, ...]:
        known, news = self._knowledge, self._take(Stream.OBJECTS)
        known.learn(news)
        if news or self._objects_from != (known.perceiver, known.placements):
            self._objects_from = known.perceiver, known.placements
            listed = known.perceiver.objects()
            objects = tuple(ObjectState(id=o.id, label=o.label, box=o.box) for o in listed)
            self._objects = self._objects if objects == self._objects else objects
        return self._objects

    def _take(self, stream: Stream) -> list[Record]:
        news = self._inbox.take(stream)
        self._read[stream] |= news
        return list(news.values())

    def _held(self, stream: Stream) -> list[Record]:
        return list(self._read[stream].values())

    def _blank(self, frame: str) -> Knowledge:
        return Knowledge("", self._team, frame, Camera().range_m, only=self._given_mission)


def commonest(in_use: Collection[str], frames: Frames) -> str | None:
    """Of the group of aligned frames that is most in use, the first that a config named, if any.

    It depends on no history, so every console shows the same coordinates.
    """

    def rank(frame: str) -> tuple[bool, str]:
        return PRIVATE_MARK in frame, frame

    users = Counter(min(frames.placements(frame), key=rank) for frame in in_use)
    return min(users, key=lambda anchor: (-users[anchor], rank(anchor)), default=None)


class _Inbox:
    """The newest record of each key that has yet to be read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sequences: dict[tuple[Origin, str], int] = {}
        self._unread: dict[Stream, _Records] = {stream: {} for stream in Stream}

    def put(self, records: Iterable[Record]) -> None:
        with self._lock:
            for record in records:
                if record.sequence > self._sequences.get(slot := (record.origin, record.key), -1):
                    self._sequences[slot] = record.sequence
                    self._unread[record.stream][slot] = record

    def take(self, stream: Stream) -> _Records:
        with self._lock:
            taken, self._unread[stream] = self._unread[stream], {}
            return taken
