"""The mind's side of the conversation with its team: records in, records and intents out."""

import math
import random
from collections.abc import Iterable
from typing import Protocol, TypeVar

from pydantic import TypeAdapter

from covey.agent.knowledge import Knowledge
from covey.comms.records import Packet, Record, Stream
from covey.comms.replica import Replica
from covey.coordination.intents import Bid, Intent
from covey.coordination.notes import decode, encode
from covey.coordination.reports import Inquiry
from covey.core.geometry import IDENTITY, Pose

_INTENT_LIFE_S = 3.0
_INQUIRY_LIFE_S = 5.0
_ANNOUNCED: TypeAdapter[Intent | Inquiry] = TypeAdapter(Intent | Inquiry)
# A tile changes with nearly every frame, so its rewrites are gathered in rounds.
_SHARE_EVERY_S = {Stream.BOARD: 0.0, Stream.OBJECTS: 0.95, Stream.VOXELS: 1.95}
_SMALL_TEAM = 12  # neighbours. With more, rounds lengthen, since every robot hears every rewrite
_FEW = 4  # neighbours. With more, rounds vary, or the news of all would arrive in one step

Heard = dict[str, tuple[Intent, float]]  # by robot, each with its age in seconds
_Placed = TypeVar("_Placed", Intent, Bid)


class Witness(Protocol):
    """Whoever keeps the journal."""

    def note(self, records: Iterable[Record]) -> None: ...

    def flush(self) -> None: ...


class Radio:
    def __init__(self, replica: Replica, knowledge: Knowledge, hears_bids: bool = True) -> None:
        self.replica = replica
        self.witness: Witness | None = None
        self._knowledge = knowledge
        self._hears_bids = hears_bids
        self._shared_s = dict.fromkeys(Stream, -math.inf)
        self._stretch = dict.fromkeys(Stream, 1.0)  # of the round under way
        self._rng = random.Random(replica.incarnation)
        self._decoded: dict[bytes, Intent | Inquiry | None] = {}  # those that live, by payload
        self._bad_intents = 0
        self._said: bytes | None = None

    @property
    def malformed(self) -> int:
        return self.replica.malformed + self._knowledge.malformed + self._bad_intents

    def listen(self, messages: Iterable[bytes], now_s: float) -> None:
        records = [each for message in messages for each in self.replica.receive(message, now_s)]
        self._knowledge.learn(records)
        if self.witness:
            self.witness.note(records)

    def live(self, now_s: float) -> Heard:
        """Every robot's live intent, in its own frame."""
        announced = self._announced(now_s)
        return {name: (each, age_s) for name, each, age_s in announced if isinstance(each, Intent)}

    def inquiries(self, now_s: float) -> dict[str, Inquiry]:
        """What each operator that is watching wants to know."""
        return {name: each for name, each, _ in self._announced(now_s) if isinstance(each, Inquiry)}

    def ask(self, inquiry: Inquiry, now_s: float) -> None:
        """For an operator, about once a second and when it changes. The next poll sends it."""
        self.replica.announce(encode(inquiry), _INQUIRY_LIFE_S, now_s)

    def teammates(self, now_s: float) -> Heard:
        """The live intents that can be put in this robot's frame."""
        return {
            name: (_placed(intent, ours_from_theirs), age_s)
            for name, (intent, age_s) in self.live(now_s).items()
            if (ours_from_theirs := self._knowledge.placements.get(intent.frame))
        }

    def bids(self, now_s: float) -> dict[str, Bid]:
        """A bid for a goal counts from any frame, since only its cost is compared."""
        bids = {}
        for name, (intent, _) in self.live(now_s).items():
            ours_from_theirs = self._knowledge.placements.get(intent.frame)
            if intent.bid and (ours_from_theirs or intent.bid.goal_id):
                bids[name] = _placed(intent.bid, ours_from_theirs or IDENTITY)
        return bids

    def speak(self, intent: Intent, now_s: float) -> list[Packet]:
        self._said = encode(intent, briefly=True)
        self.replica.announce(self._said, _INTENT_LIFE_S, now_s)
        neighbours = len(self.replica.neighbours(now_s))
        patience = max(neighbours / _SMALL_TEAM, 1.0)
        for stream, period_s in _SHARE_EVERY_S.items():
            if abs(now_s - self._shared_s[stream]) >= self._stretch[stream] * patience * period_s:
                self._shared_s[stream] = now_s
                self._stretch[stream] = self._rng.uniform(0.5, 1.5) if neighbours > _FEW else 1.0
                self.write_changes(stream, only_due=True)
        return self.replica.poll(now_s)

    def say_again(self, now_s: float) -> list[Packet]:
        """While a simulator's clock stands still. An operator's runs on, and it would lose us."""
        if self._said is None or set(self.replica.neighbours(now_s)) <= self.live(now_s).keys():
            return []
        self.replica.announce(self._said, _INTENT_LIFE_S, now_s)
        return self.replica.poll(now_s, must_beat=True)

    def write_changes(self, *streams: Stream, only_due: bool = False) -> None:
        for stream in streams:
            if stream is not Stream.JOURNAL:
                self._write_changes(stream, only_due)
            elif self.witness:
                self.witness.flush()

    def _write_changes(self, stream: Stream, only_due: bool) -> None:
        changes = list(self._knowledge.take_changes(stream, only_due))
        if stream is Stream.BOARD:  # so that words do not wait for photos and crops
            changes.sort(key=lambda change: len(change[1]))
        records = [self.replica.write(stream, key, payload) for key, payload in changes]
        for record in records:
            self._knowledge.keep(record)
        if self.witness:
            self.witness.note(records)

    def _announced(self, now_s: float) -> list[tuple[str, Intent | Inquiry | None, float]]:
        announced, known = self.replica.intents(now_s), self._decoded
        self._decoded = {
            payload: known[payload] if payload in known else self._decode(payload)
            for payload, _ in announced.values()
        }
        return [(name, self._decoded[each.payload], each.age_s) for name, each in announced.items()]

    def _decode(self, payload: bytes) -> Intent | Inquiry | None:
        try:
            said = decode(_ANNOUNCED, payload)
        except ValueError:
            self._bad_intents += 1
            return None
        hides_bid = isinstance(said, Intent) and not self._hears_bids
        return said.model_copy(update={"bid": None}) if hides_bid else said


def _placed(said: _Placed, ours_from_theirs: Pose) -> _Placed:
    return said if ours_from_theirs == IDENTITY else said.moved(ours_from_theirs)
