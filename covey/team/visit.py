"""Joining a live team for long enough to read its board and add to it."""

import asyncio
import math
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from covey.agent.config import Team
from covey.agent.knowledge import Knowledge, run_name
from covey.agent.radio import Heard, Radio
from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Record, Stream
from covey.comms.replica import Replica
from covey.comms.transport import Transport
from covey.coordination.intents import Intent
from covey.coordination.notes import Note
from covey.coordination.reports import Inquiry
from covey.coordination.tactics import Tactics
from covey.core.errors import CoveyError
from covey.core.names import NO_FRAME
from covey.core.sensors import Camera
from covey.team.herald import robots_in_reach

_POLL_S = 0.05
_ASK_EVERY_S = 1.0
_OFFERS_WITHIN_S = 2.0
_MAX_CAMERAS, _MAX_REASONS = 32, 8


class _Question(NamedTuple):
    cameras: Sequence[str]
    reasons: Sequence[str]
    ids: set[str]


class Visit:
    """Records are exchanged during waits, which may overlap. Each gives up after `timeout_s`."""

    def __init__(
        self, team: Team, replica: Replica, transport: Transport, timeout_s: float
    ) -> None:
        run, board_only = run_name(replica.name, replica.incarnation), Tactics(shared_map=False)
        self.knowledge = Knowledge(run, team, NO_FRAME, Camera().range_m, board_only)
        self.knowledge.learn(replica.records())
        self.replica = replica
        self.team = team
        self.timeout_s = timeout_s
        self._radio = Radio(replica, self.knowledge)
        self._transport = transport
        self._clock = asyncio.get_running_loop().time
        self._questions: list[_Question] = []
        self._inquiry = ""
        self._asked_s = -math.inf
        self._last: dict[str, tuple[Intent, float]] = {}  # and when each was made

    async def catch_up(self, *streams: Stream) -> None:
        """With the board and these streams, however long that takes while records keep coming."""
        if not await self._while_coming(Stream.BOARD, partial(self._has_caught_up, Stream.BOARD)):
            raise self.nobody_answered()
        if streams:  # the first robot to answer may hold less than another
            await self.until(lambda: self.replica.knows_holdings(self._clock()), _OFFERS_WITHIN_S)
        wanted = self.replica.lacking(self._clock())  # as of now: a busy team always has more
        for stream in streams:
            has_all = await self._while_coming(stream, partial(self._has_got, stream, wanted))
            if not ((has_all and self.in_reach()) or self._has_caught_up(stream)):
                raise self.nobody_answered()

    def nobody_answered(self) -> CoveyError:
        return CoveyError(
            f"No robot of the team {self.team.name!r} answered within {self.timeout_s:g} s. "
            "Check that one is in reach and has finished starting, and that [team] matches "
            "its config."
        )

    def show_to(self, learn: Callable[[Iterable[Record]], None]) -> None:
        """Hand over every record that is held, and from now on each that comes or is written."""
        learn(self.replica.records())
        self._radio.witness = _Onlooker(learn)

    def tell(self, note: Note) -> None:
        """It goes out during the next wait."""
        self.knowledge.post(note)
        self._radio.write_changes(Stream.BOARD)

    async def post(self, note: Note) -> list[str]:
        """The robots that hold the note. It returns once there is one."""
        self.tell(note)
        own = (each for each in self.replica.records(Stream.BOARD) if self._is_own(each))
        record = max(own, key=lambda each: each.sequence)

        def holders() -> list[str]:
            return sorted({*self.replica.holders(record, self._clock())} & {*self.in_reach()})

        if not await self.until(lambda: bool(holders())):
            raise CoveyError(
                f"No robot confirmed it within {self.timeout_s:g} s, so it may not have arrived. "
                "Move closer to one, and try again."
            )
        return holders()

    @contextmanager
    def asking(
        self, cameras: Sequence[str] = (), reasons: Sequence[str] = ()
    ) -> Iterator[set[str]]:
        """Keep robots reporting, and answering this. It gives the ids that an answer may quote.

        A peer has one intent, so each question that is put meanwhile adds an id.
        """
        question = _Question(cameras, reasons, set())
        self._questions.append(question)
        self._inquiry, self._asked_s = secrets.token_hex(4), -math.inf
        for each in self._questions:
            each.ids.add(self._inquiry)
        try:
            yield question.ids
        finally:
            self._questions.remove(question)

    def in_reach(self) -> list[str]:
        """The robots that are heard directly."""
        return robots_in_reach(self.replica, self._clock())

    def last_heard(self) -> Heard:
        """The last intent of every robot that has been heard at all. Any thread may ask."""
        now_s = self._clock()
        return {name: (intent, now_s - made_s) for name, (intent, made_s) in self._last.items()}

    def intents(self) -> dict[str, Intent]:
        """By robot, of those that are alive."""
        return {name: intent for name, (intent, _) in self._radio.live(self._clock()).items()}

    def frames_in_use(self) -> dict[str, str]:
        return {name: intent.frame for name, intent in self.intents().items()}

    async def until(self, is_done: Callable[[], bool], within_s: float = math.inf) -> bool:
        """Exchange records until it is true, or the time is up."""
        deadline_s = self._clock() + min(within_s, self.timeout_s)
        while self._clock() < deadline_s:
            self.exchange()
            if is_done():
                return True
            await asyncio.sleep(_POLL_S)
        return False

    def exchange(self) -> None:
        now_s = self._clock()
        self._radio.listen(self._transport.drain(), now_s)
        live = self._radio.live(now_s).items()
        self._last = self._last | {name: (each, now_s - age_s) for name, (each, age_s) in live}
        if self._questions and now_s - self._asked_s >= _ASK_EVERY_S:
            self._asked_s = now_s
            self._radio.ask(_as_one(self._inquiry, self._questions), now_s)
        for packet in self.replica.poll(now_s):
            self._transport.send(packet)

    async def _while_coming(self, stream: Stream, is_done: Callable[[], bool]) -> bool:
        """Whether it came true before the stream's records stopped coming."""
        before = self.replica.digest(stream)
        while not await self.until(is_done):
            if before == self.replica.digest(stream):
                return False
            before = self.replica.digest(stream)
        return True

    def _has_got(self, stream: Stream, wanted: dict[Origin, Ranges]) -> bool:
        """What no robot in reach offers any more is given up."""
        lacking = self.replica.lacking(self._clock()).items()
        return not any(o.stream is stream and r & wanted.get(o, Ranges()) for o, r in lacking)

    def _has_caught_up(self, stream: Stream) -> bool:
        return self.replica.has_caught_up(stream, self._clock(), self.in_reach())

    def _is_own(self, record: Record) -> bool:
        return (record.author, record.incarnation) == (self.replica.name, self.replica.incarnation)


class _Onlooker:
    def __init__(self, learn: Callable[[Iterable[Record]], None]) -> None:
        self._learn = learn

    def note(self, records: Iterable[Record]) -> None:
        self._learn(records)

    def flush(self) -> None:
        """It writes nothing."""


def _as_one(inquiry: str, questions: list[_Question]) -> Inquiry:
    """What does not fit is asked once earlier questions have been answered."""
    cameras = tuple(dict.fromkeys(robot for each in questions for robot in each.cameras))
    reasons = tuple(dict.fromkeys(goal_id for each in questions for goal_id in each.reasons))
    return Inquiry(inquiry=inquiry, cameras=cameras[:_MAX_CAMERAS], reasons=reasons[:_MAX_REASONS])
