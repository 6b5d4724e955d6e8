"""The team's objects: all authors' instances, with those of one thing pooled.

This is a pure function of the records, so robots that hold the same records agree.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Box
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import STRUCTURE
from covey.perception.association import Extents, group, overlaps
from covey.perception.records import InstanceRecord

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
        self._names = sorted(instances, key=lambda name: (-instances[name].evidence, name))
        records = [instances[name] for name in self._names]
        numbers = _stacked([record.numbers for record in records], 12, np.float64)
        center, size = numbers[:, :3], numbers[:, 3:6]
        gain, bias, evidence, hits, misses, check_quality = numbers[:, 6:].T
        detector = _stacked([record.detector for record in records], DETECTOR.dimensions)
        extents = Extents(center - size / 2, center + size / 2, detector)
        leaders, rows = np.unique(group(extents), return_inverse=True)
        self.leaders = [records[index] for index in leaders.tolist()]
        self._rows = rows

        def total(values: Floats) -> Floats:
            return np.bincount(rows, values).astype(float)

        shares = evidence / total(evidence)[rows]
        pooled, self.gain = _pool(detector, shares * gain, rows, len(leaders))
        self.bias = total(shares * bias)
        self.hits = total(hits)
        self.misses = total(misses)
        self.score: Floats = np.minimum(total(evidence) / np.maximum(self.hits, 1e-6), 1.0)

        checked = np.flatnonzero(check_quality)
        checker = _stacked([records[index].checker for index in checked], CHECKER.dimensions)
        self.checker, _ = _pool(checker, check_quality[checked] ** 2, rows[checked], len(leaders))
        self.check_quality = np.zeros(len(leaders))
        np.maximum.at(self.check_quality, rows, check_quality)

        # Members with a fair share of the evidence each add the side that they saw.
        fair = evidence >= 0.5 * evidence[leaders][rows]
        self.extents = Extents(extents.low[leaders], extents.high[leaders], pooled)
        np.minimum.at(self.extents.low, rows[fair], extents.low[fair])
        np.maximum.at(self.extents.high, rows[fair], extents.high[fair])

    def __len__(self) -> int:
        return len(self.leaders)

    @cached_property
    def members(self) -> list[list[Name]]:
        members: list[list[Name]] = [[] for _ in self.leaders]
        for name, row in zip(self._names, self._rows.tolist(), strict=True):
            members[row].append(name)
        return members

    @property
    def strength(self) -> Floats:
        """0 to 1: how surely something is there. It takes several good views to near 1."""
        return np.sqrt(self.score) * self.hits / (self.hits + self.misses + 1)

    def box(self, row: int) -> Box:
        low, high = self.extents.low[row], self.extents.high[row]
        return Box(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))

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


def _stacked(rows: list[Floats], width: int, dtype: DTypeLike = np.float32) -> Floats:
    return np.concatenate(rows or [np.empty(0)], dtype=dtype).reshape(-1, width)


@compiled
def _pool(vectors: Floats, weights: Floats, rows: Ints, count: int) -> tuple[Floats, Floats]:
    """The direction and the length of each row's weighted sum."""
    sums, lengths = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count)
    for n in range(len(rows)):
        total, vector, weight = sums[rows[n]], vectors[n], np.float32(weights[n])
        for dimension in range(len(total)):
            total[dimension] += weight * vector[dimension]
    for row in range(count):
        total = sums[row]
        lengths[row] = np.sqrt(np.dot(total, total))
        if lengths[row] > 0:
            scale = np.float32(1 / lengths[row])
            for dimension in range(len(total)):
                total[dimension] *= scale
    return sums, lengths
