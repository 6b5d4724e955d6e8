"""The team's instance records, kept decoded in columns so that pooling them takes no loop."""

import hashlib

import numpy as np

from covey.models.catalogue import DETECTOR
from covey.perception.records import SURFACE_POINTS, InstanceRecord

Name = tuple[str, str]  # author, key

_SPARE_ROWS = 256
_AMOUNTS = ("gain", "bias", "score", "hits", "misses", "check_quality")
_ROW = np.dtype(
    [
        ("center", float, 3),
        ("size", float, 3),
        *((amount, float) for amount in _AMOUNTS),
        ("fingerprint", np.uint64),  # of the name: it breaks ties alike on every robot
        ("detector", np.uint64),  # a fingerprint too, or 0 if its embedding cannot be read
        ("kind", np.uint64),  # that of the last word of its label
    ]
)


def fingerprint(name: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(name).encode(), digest_size=8).digest())


class InstanceTable:
    """A row for each record, in no particular order. The arrays have spare rows at the end."""

    def __init__(self) -> None:
        self.names: list[Name] = []
        self.records: list[InstanceRecord] = []
        self.labels: list[str] = []
        self.numbers = np.zeros(1, _ROW)
        self.embeddings = np.zeros((1, DETECTOR.dimensions), np.float32)
        self.surfaces = np.zeros((1, SURFACE_POINTS, 3))  # NaN for a record that has none
        self._rows: dict[Name, int] = {}

    def __len__(self) -> int:
        return len(self.names)

    def get(self, name: Name) -> InstanceRecord | None:
        return self.records[self._rows[name]] if name in self._rows else None

    def put(self, name: Name, record: InstanceRecord) -> None:
        row = self._rows.setdefault(name, len(self))
        if row == len(self.numbers):
            self.numbers = np.concatenate([self.numbers, self.numbers[:_SPARE_ROWS]])
            self.embeddings = np.concatenate([self.embeddings, self.embeddings[:_SPARE_ROWS]])
            self.surfaces = np.concatenate([self.surfaces, self.surfaces[:_SPARE_ROWS]])
        self.names[row : row + 1], self.records[row : row + 1] = [name], [record]
        self.labels[row : row + 1] = [record.label]
        amounts = [getattr(record, amount) for amount in _AMOUNTS]
        detector, self.embeddings[row] = record.by_detector()
        self.surfaces[row] = (
            record.surface_offsets_m() + record.center if record.surface else np.nan
        )
        tags = fingerprint(detector) if detector else 0, fingerprint(record.label.split(" ")[-1])
        self.numbers[row] = record.center, record.size, *amounts, fingerprint(name), *tags

    def discard(self, name: Name) -> None:
        """The last row moves into the gap."""
        if (row := self._rows.pop(name, None)) is None:
            return
        last_name, last_record = self.names.pop(), self.records.pop()
        self.labels.pop()
        if last_name != name:
            self._rows[last_name] = row
            self.names[row], self.records[row] = last_name, last_record
            self.labels[row] = last_record.label
            for column in (self.numbers, self.embeddings, self.surfaces):
                column[row] = column[len(self)]
