"""The records that a robot holds, and the sequence numbers that it can account for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from hashlib import blake2b
from operator import attrgetter, xor

import msgpack

from covey.comms.keys import member_of
from covey.comms.ranges import NOTHING, Ranges
from covey.comms.records import Origin, Record, Saved, Stream

MAX_STREAM_BYTES = 256 * 2**20
MAX_AUTHOR_BYTES = 128 * 2**20  # in each stream, so that no one robot can fill it
MAX_COVERED_RUNS = 1024

# What Python needs to hold each, rounded up.
_LOG_BYTES = 16 * 1024
_RECORD_BYTES = 1024
_EDGE_BYTES = 48

_sequence = attrgetter("sequence")


class Log:
    """One origin's newest record of each key.

    A number is `covered` when its record is here, or is known to have been superseded.
    """

    def __init__(self) -> None:
        self.covered = NOTHING
        self.digest = 0
        self._record_bytes = 0
        self._by_key: dict[str, Record] = {}
        self._in_order: list[Record] = []
        self._fingerprints: dict[str, int] = {}
        self._unsaved: dict[str, Record] = {}  # by key, so it never outgrows the log

    def __iter__(self) -> Iterator[Record]:
        return iter(self._in_order)

    @property
    def size_bytes(self) -> int:
        return _LOG_BYTES + self._record_bytes + _EDGE_BYTES * len(self.covered.edges)

    @property
    def highest(self) -> int:
        """The highest sequence number of a record here, or -1."""
        return self._in_order[-1].sequence if self._in_order else -1

    def merge(self, covered: Ranges, records: list[Record]) -> list[Record]:
        """Take a batch in, and return what is new. Neither order nor repeats affect the result."""
        self.covered |= covered
        if len(self.covered.edges) > 2 * MAX_COVERED_RUNS:  # what is forgotten is pulled again
            self.covered = self.covered.first_runs(MAX_COVERED_RUNS)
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
        self._record_bytes += _size_bytes(record)
        if older:
            self._record_bytes -= _size_bytes(older)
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
        self._digests = [0] * len(Stream)
        self._stream_bytes = [0] * len(Stream)
        self._author_bytes: Counter[tuple[str, Stream]] = Counter()

    def has_room(self, origin: Origin) -> bool:
        return (
            self._stream_bytes[origin.stream] < MAX_STREAM_BYTES
            and self._author_bytes[member_of(origin.author), origin.stream] < MAX_AUTHOR_BYTES
        )

    def proven(self, origin: Origin, covered: Ranges, records: list[Record]) -> Ranges:
        """The part of a peer's word that can be true. Only a later record supersedes a number."""
        held = self.logs[origin].highest if origin in self.logs else -1
        stop = max([held, *map(_sequence, records)]) + 1
        return covered.below(stop)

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
        if (log := self.logs.get(origin)) is None:
            log, digest, size_bytes = self.logs.setdefault(origin, Log()), 0, 0
        else:
            digest, size_bytes = log.digest, log.size_bytes
        fresh = log.merge(covered, records)
        growth_bytes = log.size_bytes - size_bytes
        self._digests[origin.stream] ^= digest ^ log.digest
        self._stream_bytes[origin.stream] += growth_bytes
        self._author_bytes[member_of(origin.author), origin.stream] += growth_bytes
        return fresh

    def take_unsaved(self) -> list[Saved]:
        unsaved, self._unsaved = self._unsaved, {}
        return [Saved(origin, log.covered, log.take_unsaved()) for origin, log in unsaved.items()]

    def covered(self, origin: Origin) -> Ranges:
        return NOTHING if (log := self.logs.get(origin)) is None else log.covered

    def records(self, *streams: Stream) -> list[Record]:
        return [record for log in self._logs_of(streams) for record in log]

    def digest(self, *streams: Stream) -> int:
        digests = [self._digests[each] for each in set(streams)] if streams else self._digests
        return reduce(xor, digests)

    def _logs_of(self, streams: tuple[Stream, ...]) -> list[Log]:
        origins = sorted(origin for origin in self.logs if not streams or origin.stream in streams)
        return [self.logs[origin] for origin in origins]


def _size_bytes(record: Record) -> int:
    return _RECORD_BYTES + len(record.key) + len(record.compressed)


def _fingerprint(record: Record) -> int:
    """Digests are the XOR of these, so they ignore order and update in constant time."""
    whole = msgpack.packb((record.origin, record.sequence, record.key, record.compressed))
    return int.from_bytes(blake2b(whole, digest_size=8).digest())
