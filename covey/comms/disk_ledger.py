"""Records and their coverage, on the way to or from disk."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Record, Saved


class Ledger:
    """It keeps one record for a key, so it never outgrows the replica, however long it waits."""

    def __init__(self, batches: Iterable[Saved] = ()) -> None:
        self.covered: dict[Origin, Ranges] = {}
        self._records: defaultdict[Origin, dict[str, Record]] = defaultdict(dict)
        self.add(batches)

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        """It covers only these records' own numbers, so that teammates are asked for all others."""
        by_origin = defaultdict(list)
        for record in records:
            by_origin[record.origin].append(record)
        return cls(
            Saved(origin, Ranges.of(record.sequence for record in held), held)
            for origin, held in by_origin.items()
        )

    def __bool__(self) -> bool:
        return bool(self.covered)

    def add(self, batches: Iterable[Saved]) -> None:
        for origin, covered, records in batches:
            self.covered[origin] = self.covered.get(origin, Ranges()) | covered
            held = self._records[origin]
            for record in records:
                if held.get(record.key, record).sequence <= record.sequence:
                    held[record.key] = record

    def batches(self) -> list[Saved]:
        """In the replica's order."""
        return [
            Saved(origin, covered, sorted(self._records[origin].values(), key=lambda r: r.sequence))
            for origin, covered in sorted(self.covered.items())
        ]

    def records(self) -> list[Record]:
        return [record for batch in self.batches() for record in batch.records]
