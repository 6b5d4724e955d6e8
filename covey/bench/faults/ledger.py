"""The truth, which only the simulator knows: all that was ever written, announced and posted."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from covey.bench.faults.journal import Event, Journal
from covey.comms.records import Origin, Record, Stream
from covey.comms.replica import Replica
from covey.core.goals import Goal


class Announced(NamedTuple):
    at_s: float  # on the true clock
    life_s: float


@dataclass
class Ledger:
    written: dict[tuple[Origin, int], Record] = field(default_factory=dict)
    announced: dict[tuple[str, bytes], Announced] = field(default_factory=dict)  # when it last was
    posted: dict[str, set[Goal]] = field(default_factory=dict)  # by goal id
    cancelled: set[str] = field(default_factory=set)
    # The goals that each robot answers for: those posted to it, shown on its board, or on its disk.
    accepted: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class WatchedReplica(Replica):
    """The production replica, with what goes in and comes out of it noted down."""

    def watch(self, ledger: Ledger, journal: Journal) -> None:
        self._ledger = ledger
        self._journal = journal
        self.handed_over: list[Record] = []  # to its robot, since the invariants last looked

    def write(self, stream: Stream, key: str, payload: bytes) -> Record:
        record = super().write(stream, key, payload)
        self._ledger.written[record.origin, record.sequence] = record
        self.handed_over.append(record)
        self._journal.note(Event.RECORD, self.name, f"{label(record)}, {len(payload)} bytes")
        self._journal.counts[Event.DISPUTE] += "/dispute/" in key
        return record

    def announce(self, payload: bytes, life_s: float, now_s: float) -> None:
        super().announce(payload, life_s, now_s)
        self._ledger.announced[self.name, payload] = Announced(self._journal.now_s, life_s)

    def receive(self, data: bytes, now_s: float) -> list[Record]:
        records = super().receive(data, now_s)
        self.handed_over += records
        if records and self._journal.is_told:
            self._journal.say(self.name, f"takes in {'; '.join(map(label, records))}")
        return records


def label(record: Record) -> str:
    run = f"{record.author}.{record.incarnation:x}"[:7]
    return f"{run} {record.stream.name.lower()} #{record.sequence} {record.key}"
