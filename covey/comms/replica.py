"""One robot's end of replication. Bytes and the time go in; records and packets come out.

Every record has one author, so merging is a union in which a key's higher sequence number wins.
Records travel in two ways:

- **Push.** An author sends its fresh records to all its neighbours. Intents, the board and the
  journal are also forwarded, to the neighbours that do not hear the robot that they came from.
- **Repair.** Heartbeats carry a digest. Neighbours that differ swap version vectors, and each pulls
  what it lacks, from any author. Loss, late joiners, restarts and relaying are all this one case.

A batch declares the sequence numbers that it accounts for, and a vector holds only those, so no
message depends on the arrival of another. No message carries a time of day, only ages.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from covey.comms import wire
from covey.comms.clock import SteadyClock
from covey.comms.complaints import Complaints
from covey.comms.intents import Intents
from covey.comms.keys import Keys, member_of
from covey.comms.neighbours import Neighbour, Neighbours, Offer
from covey.comms.notary import Notary, Unsigned
from covey.comms.outbox import Budget, Outbox
from covey.comms.ranges import NOTHING, Ranges
from covey.comms.records import Announcement, Origin, Packet, Record, Saved, Stream, compress
from covey.comms.repair import Repair
from covey.comms.store import Store
from covey.comms.wire import Batch, Envelope, Heartbeat, Intent, Message, Pull, Vector

_HEARTBEAT_S = 0.45  # just under the simulator's tick, so that rounding never skips one
_HEARD_LATELY_S = 1.0  # short, so that a relay steps in soon after a direct link fails
_INTENTS_SHARE = 0.7  # of the budget. To hold back sooner would lose teammates on a lossy link
_INTRODUCE_EVERY = 16  # heartbeats, for a robot that hears us and that we do not hear
# A pull for a report would come after the report was superseded, time after time.
_FORWARDED = Stream.BOARD, Stream.JOURNAL


class Replica:
    """`incarnation` is drawn at random, below 2**64, at each start of the process.

    One that is `visiting` takes only those streams, and passes on nothing that is not its own. So
    no robot comes to depend on it as a bridge.
    """

    def __init__(
        self,
        name: str,
        incarnation: int,
        budget_bytes_per_s: float = 200_000,
        keys: Keys | None = None,
        visiting: Collection[Stream] | None = None,
    ) -> None:
        _require(0 < len(name) <= wire.MAX_NAME_CHARS, f"The name {name!r} is empty or too long.")
        _require(0 <= incarnation < 2**64, "An incarnation is an unsigned 64-bit integer.")
        _require(0 < budget_bytes_per_s < math.inf, "The byte budget must be positive and finite.")
        _require(not keys or keys.name == member_of(name), f"These are not the keys of {name!r}.")
        self.name = name
        self.incarnation = incarnation
        self.bytes_sent = 0  # a message to every neighbour counts once for each
        self.bytes_received = 0
        self.malformed = 0
        self.last_malformed: str | None = None  # why the last one was dropped
        self._store = Store()
        self._outbox = Outbox(self._store)
        self.streams = tuple(each for each in Stream if visiting is None or each in visiting)
        self._relays = visiting is None
        self._repair = Repair(
            name, self._store, self._outbox, budget_bytes_per_s, self.streams, self._relays
        )
        self._budget = Budget(budget_bytes_per_s)
        self._intents = Intents()
        self._room_bytes = _INTENTS_SHARE * budget_bytes_per_s * _HEARTBEAT_S
        self._notary = Notary(keys) if keys else Unsigned()
        self._complaints = Complaints()
        self._neighbours = Neighbours(name, incarnation, self._complaints)
        self._sequences = {stream: count() for stream in Stream}
        self._serials = count()
        self._heartbeat: Heartbeat | None = None
        self._heartbeat_s = -math.inf
        self._steady = SteadyClock()
        self._is_behind = False  # the last poll's budget left records waiting

    def write(self, stream: Stream, key: str, payload: bytes) -> Record:
        """Supersede this incarnation's last record of `key`."""
        _require(len(key) <= wire.MAX_KEY_CHARS, f"The key {key!r} is too long.")
        compressed, sequence = compress(payload), next(self._sequences[stream])
        record = Record(self.name, self.incarnation, stream, sequence, key, compressed)
        record = self._notary.seal_record(record)
        origin, numbered = record.origin, Ranges((sequence, sequence + 1))
        self._store.merge(origin, numbered, [record])
        self._outbox.add(None, origin, numbered)
        return record

    def take_unsaved(self) -> list[Saved]:
        """The live records, own and received, that are new since the last call."""
        return self._store.take_unsaved()

    def restore(self, saved: Iterable[Saved]) -> None:
        """Take back what earlier incarnations saved. It is neither pushed nor saved again.

        With keys, a `Saved` is left out whole unless a member signed each of its records.
        """
        for origin, covered, records in saved:
            _require(
                origin[:2] != (self.name, self.incarnation), "A restart needs a new incarnation."
            )
            vetted = self._notary.vetted(records)
            if vetted is not None and (proven := self._store.proven(origin, covered, vetted)):
                self._store.restore(origin, proven, vetted)

    def announce(self, payload: bytes, life_s: float, now_s: float) -> None:
        """Supersede this robot's intent. Intents are not repaired, so renew it within `life_s`."""
        _require(len(payload) <= wire.MAX_INTENT_BYTES, "The intent is too large.")
        _require(0 <= life_s <= wire.MAX_INTENT_LIFE_S, f"An intent cannot live for {life_s} s.")
        intent = Intent(self.name, self.incarnation, next(self._serials), 0.0, life_s, payload)
        self._intents.accept(self._notary.seal_intent(intent), [None], self._steady(now_s))

    def receive(self, data: bytes, now_s: float) -> list[Record]:
        """The records that are new here. None is older than one returned before for its key."""
        self.bytes_received += len(data)
        if not (envelope := self._open(data)):
            return []
        sender, incarnation, message = envelope
        now_s = self._steady(now_s)
        if not (neighbour := self._neighbours.meet(sender, incarnation, now_s)):
            return []
        match message:
            case Heartbeat():
                neighbour.note_heartbeat(message)
            case Vector():
                neighbour.note_vector(message, now_s)
            case Pull(origin, wanted):
                self._outbox.add(sender, Origin(*origin), Ranges(wanted))
            case Intent(author) if author != self.name:
                self._intents.accept(message, [*self._pass_to(sender, author)], now_s)
            case Batch(origin) if origin[:2] != (self.name, self.incarnation):
                return self._take_batch(message, sender)
        return []

    def poll(self, now_s: float, must_beat: bool = False) -> list[Packet]:
        """What to send now. Call it after each step, and at least twice a second."""
        now_s = self._steady(now_s)
        self._neighbours.forget_silent(now_s)
        if self._notary.credential:
            self._neighbours.hint_if_alone(now_s)
        self._outbox.keep_only(self._neighbours.known)
        self._intents.forget_old(now_s)
        self._budget.refill(now_s)
        self._compare_digests(now_s)
        packets = []
        if must_beat or now_s - self._heartbeat_s >= _HEARTBEAT_S:
            packets += [self._pack(*addressed) for addressed in self._beat(now_s)]
        elif not self._relays:  # someone is waiting for a visitor to catch up
            pulls = self._repair.pulls(self._neighbours.known.values(), now_s)
            packets += [self._pack(*addressed) for addressed in pulls]
        for stream in Stream if self._outbox else ():
            packets += self._batches(stream)
        self._is_behind = bool(self._outbox)
        # Intents between heartbeats would take all of a tight budget, so they wait for these.
        if min(map(self._budget.credit_bytes, (Stream.OBJECTS, Stream.JOURNAL))) > 0:
            unsent = self._intents.take_unsent(now_s, own_only=self._is_behind)
            packets += [self._pack(*addressed) for addressed in unsent]
        return sorted(packets, key=lambda packet: not packet.urgent)

    def intents(self, now_s: float) -> dict[str, Announcement]:
        """Teammates' live intents, by author, whether they are neighbours or further off."""
        live = self._intents.live(self._steady(now_s))
        return {author: intent for author, intent in live.items() if author != self.name}

    def records(self, stream: Stream | None = None) -> list[Record]:
        """In the same order on every robot: by author, incarnation, stream and sequence."""
        return self._store.records() if stream is None else self._store.records(stream)

    def digest(self, *streams: Stream) -> str:
        """Equal on robots that hold the same records of `streams`, or of all if none is given."""
        return f"{self._store.digest(*streams):016x}"

    def coverage(self) -> dict[Origin, Ranges]:
        """The sequence numbers that this robot holds, or knows to have been superseded."""
        return {origin: log.covered for origin, log in self._store.logs.items()}

    def neighbours(self, now_s: float) -> list[str]:
        return sorted(each.name for each in self._live(now_s))

    def in_sync(self, now_s: float, but_for: Collection[str] = ()) -> bool:
        """Whether we and all live neighbours have shown one digest, and nothing waits to go."""
        digest = self._store.digest()
        shown = self._heartbeat is not None and self._heartbeat.digest == digest
        agreed = all(each.shows(digest) or each.name in but_for for each in self._live(now_s))
        return shown and agreed and not self._outbox

    def has_caught_up(self, stream: Stream, now_s: float, names: Collection[str]) -> bool:
        """Whether we hold all of `stream` that one of these neighbours has lately said it holds."""

        def has_no_more(offer: Offer | None) -> bool:
            return offer is not None and not any(
                self._repair.missing(offer, each) for each in offer.covered if each.stream is stream
            )

        digest = self._store.digest()
        return any(
            each.shows(digest) or has_no_more(each.latest_offer)
            for each in self._live(now_s)
            if each.name in names
        )

    def knows_holdings(self, now_s: float) -> bool:
        """Whether every live neighbour has said what it holds."""
        digest = self._store.digest()
        return all(each.latest_offer or each.shows(digest) for each in self._live(now_s))

    def lacking(self, now_s: float) -> dict[Origin, Ranges]:
        """What we lack, of our streams, that any live neighbour has lately said it holds."""
        lacking: dict[Origin, Ranges] = {}
        for offer in filter(None, (each.latest_offer for each in self._live(now_s))):
            for origin in offer.covered:
                if origin.stream in self.streams and (more := self._repair.missing(offer, origin)):
                    lacking[origin] = lacking.get(origin, NOTHING) | more
        return lacking

    def holders(self, record: Record, now_s: float) -> list[str]:
        """The live neighbours known to have one of our records, or to be past it."""
        digest = self._store.digest()
        return sorted(
            each.name for each in self._live(now_s) if each.shows(digest) or each.covers(record)
        )

    def _open(self, data: bytes) -> Envelope | None:
        try:
            return self._notary.decode(data)
        except wire.MalformedError as error:
            self.malformed += 1
            self.last_malformed = str(error)
            self._complaints.refused(wire.sender_of(data), error)
            return None

    def _take_batch(self, batch: Batch, sender: str) -> list[Record]:
        origin, records = Origin(*batch.origin), batch.records()
        if origin.stream not in self.streams:
            return []
        if not (covered := self._store.proven(origin, Ranges(batch.covered), records)):
            return []
        if not self._store.has_room(origin):
            self._complaints.full(origin)
            return []
        before = self._store.covered(origin)
        fresh = self._store.merge(origin, covered, records)
        if origin.stream in _FORWARDED:
            for name in self._pass_to(sender, origin.author, origin.stream is Stream.BOARD):
                self._outbox.add(name, origin, covered - before)
        return fresh

    def _pass_to(self, sender: str, author: str, is_vital: bool = False) -> list[str]:
        """Every robot relays the board, which may hold a stop. For the rest, a few will do."""
        beyond = self._neighbours.beyond(sender, author) if self._relays else []
        return [name for name in beyond if is_vital or self._neighbours.is_relay(sender, name)]

    def _compare_digests(self, now_s: float) -> None:
        digest = self._store.digest()
        for neighbour in self._neighbours.known.values():
            if neighbour.shows(digest):
                neighbour.agreed_s = now_s

    def _beat(self, now_s: float) -> Iterator[tuple[str | None, Message]]:
        """The small messages that keep a team together. They go even when the budget is spent."""
        neighbours = self._neighbours.known.values()
        # We say that we hear a robot only once we have its credential, so it knows when to stop.
        hears = tuple(
            each.name
            for each in neighbours
            if now_s - each.heard_s <= _HEARD_LATELY_S
            and self._notary.knows(each.name, each.incarnation)
        )
        is_known = neighbours and all(each.hears(self.name) for each in neighbours)
        serial = self._heartbeat.serial + 1 if self._heartbeat else 0
        credential = b"" if is_known and serial % _INTRODUCE_EVERY else self._notary.credential
        self._heartbeat = Heartbeat(serial, self._store.digest(), hears, credential)
        self._heartbeat_s = now_s
        yield None, self._heartbeat
        # Passing on every intent can take nearly all of a relay's budget, and leave records none.
        is_swamped = (
            self._is_behind and self._intents.unsent_bytes(len(neighbours)) > self._room_bytes
        )
        yield from self._intents.take_unsent(now_s, own_only=is_swamped and serial % 2 == 1)
        yield from self._repair.vectors(neighbours, now_s)
        yield from self._repair.pulls(neighbours, now_s)

    def _batches(self, stream: Stream) -> Iterator[Packet]:
        while (credit_bytes := self._budget.credit_bytes(stream)) > 0:
            if not (addressed := self._outbox.next_batch(stream, credit_bytes)):
                return
            yield self._pack(*addressed, charge_to=stream)

    def _pack(self, to: str | None, message: Message, charge_to: Stream = Stream.BOARD) -> Packet:
        data = self._notary.encode(Envelope(self.name, self.incarnation, message))
        size_bytes = len(data) * (1 if to else max(len(self._neighbours.known), 1))
        self._budget.spend(charge_to, size_bytes)
        self.bytes_sent += size_bytes
        return Packet(to, data, urgent=charge_to is Stream.BOARD, charged_to=charge_to)

    def _live(self, now_s: float) -> Iterable[Neighbour]:
        return self._neighbours.live(self._steady(now_s)).values()


def _require(condition: bool, mistake: str) -> None:
    if not condition:
        raise ValueError(mistake)
