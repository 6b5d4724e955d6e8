"""The team's objects: all authors' instances, with those of one thing pooled.

This is a pure function of the records, so robots that hold the same records agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import STRUCTURE
from covey.perception.association import Extents, affinity, overlaps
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
        groups = _group(affinity(extents, extents) > 0)
        self.members = [[names[index] for index in group] for group in groups]
        self.leaders = [records[group[0]] for group in groups]

        membership = np.zeros((len(groups), len(records)), np.float32)
        for row, group in enumerate(groups):
            membership[row, group] = 1
        evidence = np.array([_evidence(record) for record in records], np.float32)
        shares = membership * evidence / (membership @ evidence)[:, None]

        pooled = (shares * column("gain")).astype(np.float32) @ detector
        self.gain: Floats = np.linalg.norm(pooled, axis=1)
        self.bias: Floats = shares @ column("bias")
        self.hits: Floats = membership @ column("hits")
        self.misses: Floats = membership @ column("misses")
        self.score: Floats = membership @ evidence / np.maximum(self.hits, 1e-6)
        checks = membership * column("check_quality").astype(np.float32)
        self.check_quality: Floats = checks.max(axis=1, initial=0)
        self.checker = unit(checks @ checker)

        # Members with a fair share of the evidence each add the side that they saw.
        counts = (shares >= 0.5 * shares.max(axis=1, initial=0, keepdims=True))[..., None]
        self.extents = Extents(
            np.where(counts, extents.low, np.inf).min(axis=1, initial=np.inf),
            np.where(counts, extents.high, -np.inf).max(axis=1, initial=-np.inf),
            unit(pooled),
        )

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
        of_smaller, of_union = overlaps(self.extents, self.extents)
        repeats = (of_union > 0.4) | ((of_smaller > 0.3) & (labels[:, None] == labels))
        strength = self.strength
        rows: list[int] = []
        for row in np.argsort(-strength, kind="stable"):
            if strength[row] >= _MIN_LISTED_STRENGTH and not repeats[row, rows].any():
                rows.append(row)
        rows = [row for row in rows if labels[row] not in STRUCTURE]
        return [
            KnownObject(f"o{number}", str(labels[row]), self.box(row))
            for number, row in enumerate(rows, start=1)
        ]


def _evidence(record: InstanceRecord) -> float:
    return max(record.hits * record.score, 1e-9)


def _group(linked: np.ndarray) -> list[list[int]]:
    """Each row joins the first leader that it is linked to, so that links do not chain."""
    free = np.ones(len(linked), bool)
    groups = []
    for leader in range(len(linked)):
        if free[leader]:
            free[leader] = False
            followers = np.flatnonzero(linked[leader] & free)
            free[followers] = False
            groups.append([leader, *followers.tolist()])
    return groups
