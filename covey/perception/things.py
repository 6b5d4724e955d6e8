"""The team's objects: all authors' instances, with those of one thing pooled.

This is a pure function of the records, so robots that hold the same records agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from covey.core.arrays import Floats
from covey.core.geometry import Box
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import STRUCTURE
from covey.perception.association import Extents, group, overlaps
from covey.perception.records import InstanceRecord, unit

Name = tuple[str, str]  # author, key

_MIN_LISTED_STRENGTH = 0.16


@dataclass(frozen=True)
class KnownObject:
    id: str
    label: str
    box: Box


class Things:
    """A row for each thing. Its first member is the instance with the most evidence."""

    def __init__(self, instances: Mapping[Name, InstanceRecord]) -> None:
        names = sorted(instances, key=lambda name: (-_evidence(instances[name]), name))
        records = [instances[name] for name in names]

        def column(name: str) -> Floats:
            return np.array([getattr(record, name) for record in records])

        center, size = column("center").reshape(-1, 3), column("size").reshape(-1, 3)
        detector, checker = (
            np.array([record.embedding(model) for record in records]).reshape(-1, model.dimensions)
            for model in (DETECTOR, CHECKER)
        )
        extents = Extents(center - size / 2, center + size / 2, detector)
        leaders, rows = np.unique(group(extents), return_inverse=True)
        self.leaders = [records[index] for index in leaders]
        self.members: list[list[Name]] = [[] for _ in leaders]
        for name, row in zip(names, rows, strict=True):
            self.members[row].append(name)

        def total(weights: Floats, values: Floats | None = None) -> Floats:
            entries = weights.astype(np.float32), (rows, np.arange(len(rows)))
            summing = csr_array(entries, shape=(len(leaders), len(rows)))
            return np.asarray(summing.sum(axis=1) if values is None else summing @ values)

        evidence = np.array([_evidence(record) for record in records])
        shares = evidence / total(evidence)[rows]
        pooled = total(shares * column("gain"), detector)
        self.gain: Floats = np.linalg.norm(pooled, axis=1)
        self.bias = total(shares * column("bias"))
        self.hits = total(column("hits"))
        self.misses = total(column("misses"))
        self.score: Floats = np.minimum(total(evidence) / np.maximum(self.hits, 1e-6), 1.0)
        self.checker = unit(total(column("check_quality") ** 2, checker))
        self.check_quality = np.zeros(len(leaders))
        np.maximum.at(self.check_quality, rows, column("check_quality"))

        # Members with a fair share of the evidence each add the side that they saw.
        fair = evidence >= 0.5 * evidence[leaders][rows]
        self.extents = Extents(extents.low[leaders], extents.high[leaders], unit(pooled))
        np.minimum.at(self.extents.low, rows[fair], extents.low[fair])
        np.maximum.at(self.extents.high, rows[fair], extents.high[fair])

    def __len__(self) -> int:
        return len(self.members)

    @property
    def strength(self) -> Floats:
        """0 to 1: how surely something is there. It takes several good views to near 1."""
        return np.sqrt(self.score) * self.hits / (self.hits + self.misses + 1)

    def box(self, row: int) -> Box:
        return Box.around(np.stack([self.extents.low[row], self.extents.high[row]]))

    def listed(self) -> list[KnownObject]:
        """The confident things, less those that are a part or a repeat of a surer one."""
        labels = np.array([leader.label for leader in self.leaders], str)
        low, high, _ = self.extents
        strength, kept = self.strength, np.zeros(len(self), bool)
        rows = []
        for row in np.argsort(-strength, kind="stable")[: (strength >= _MIN_LISTED_STRENGTH).sum()]:
            of_smaller, of_union = overlaps(low[row], high[row], self.extents)
            repeats = (of_union > 0.4) | ((of_smaller > 0.3) & (labels == labels[row]))
            if not (repeats & kept).any():
                kept[row] = True
                rows.append(row)
        rows = [row for row in rows if labels[row] not in STRUCTURE]
        return [
            KnownObject(f"o{number}", str(labels[row]), self.box(row))
            for number, row in enumerate(rows, start=1)
        ]


def _evidence(record: InstanceRecord) -> float:
    return max(record.hits * record.score, 1e-9)
