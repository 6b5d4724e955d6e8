"""The records that a robot holds, and the sequence numbers that it can account for."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import reduce
from hashlib import blake2b
from operator import attrgetter, xor

import msgpack

from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Record, Saved, Stream

_sequence = attrgetter("sequence")


class Log:
    """One origin's newest record of each key.

    A number is `covered` when its record is here, or is known to have been superseded.
    """

    def __init__(self) -> None:
        self.covered = Ranges()
        self.digest = 0
        self._by_key: dict[str, Record] = {}
        self._in_order: list[Record] = []
        self._fingerprints: dict[str, int] = {}
        self._unsaved: dict[str, Record] = {}  # by key, so it never outgrows the log

    def __iter__(self) -> Iterator[Record]:
        return iter(self._in_order)

    def merge(self, covered: Ranges, records: list[Record]) -> list[Record]:
        """Take a batch in, and return what is new. Neither order nor repeats affect the result."""
        self.covered |= covered
        return [record for record in records if self._keep(record)]

    def note_unsaved(self, records: list[Record]) -> None:
        self._unsaved.update((record.key, record) for record in records)

    def take_unsaved(self) -> list[Record]:
        unsaved, self._unsaved = self._unsaved, {}
        return sorted((self._by_key[key] for key in unsaved), key=_sequence)

    def within(self, ranges: Ranges) -> Iterator[Record]:
        for start, stop in ranges.runs():
            for index in range(self._index(start), self._index(stop)):
                yield self._in_order[index]

    def superseded(self) -> Ranges:
        return self.covered - Ranges.of(record.sequence for record in self)

    def _keep(self, record: Record) -> bool:
        place = self._index(record.sequence)
        if place < len(self._in_order) and self._in_order[place].sequence == record.sequence:
            return False
        older = self._by_key.get(record.key)
        if older and older.sequence > record.sequence:
            return False
        self._in_order.insert(place, record)
        if older:
            del self._in_order[self._index(older.sequence)]
        self._by_key[record.key] = record
        fingerprint = _fingerprint(record)
        self.digest ^= self._fingerprints.get(record.key, 0) ^ fingerprint
        self._fingerprints[record.key] = fingerprint
        return True

    def _index(self, sequence: int) -> int:
        return bisect_left(self._in_order, sequence, key=_sequence)


class Store:
    """A log for each origin that this robot has had a batch from."""

    def __init__(self) -> None:
        self.logs: dict[Origin, Log] = {}
        self._unsaved: dict[Origin, Log] = {}

    def merge(self, origin: Origin, covered: Ranges, records: list[Record]) -> list[Record]:
        before = self.covered(origin)
        fresh = self.restore(origin, covered, records)
        log = self.logs[origin]
        if fresh or log.covered != before:
            log.note_unsaved(fresh)
            self._unsaved[origin] = log
        return fresh

    def restore(self, origin: Origin, covered: Ranges, records: list[Record]) -> list[Record]:
        """Merge what is saved already."""
        if origin not in self.logs:
            self.logs[origin] = Log()
        return self.logs[origin].merge(covered, records)

    def take_unsaved(self) -> list[Saved]:
        unsaved, self._unsaved = self._unsaved, {}
        return [Saved(origin, log.covered, log.take_unsaved()) for origin, log in unsaved.items()]

    def covered(self, origin: Origin) -> Ranges:
        return self.logs[origin].covered if origin in self.logs else Ranges()

    def records(self, *streams: Stream) -> list[Record]:
        return [record for log in self._logs_of(streams) for record in log]

    def digest(self, *streams: Stream) -> int:
        return reduce(xor, (log.digest for log in self._logs_of(streams)), 0)

    def _logs_of(self, streams: tuple[Stream, ...]) -> list[Log]:
        origins = sorted(origin for origin in self.logs if not streams or origin.stream in streams)
        return [self.logs[origin] for origin in origins]


def _fingerprint(record: Record) -> int:
    """Digests are the XOR of these, so they ignore order and update in constant time."""
    whole = msgpack.packb((record.origin, record.sequence, record.key, record.compressed))
    return int.from_bytes(blake2b(whole, digest_size=8).digest())
