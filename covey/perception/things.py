"""The team's objects: all authors' instances, with those of one thing pooled.

This is a pure function of the records, so robots that hold the same records agree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.geometry import Box, Point2
from covey.models.catalogue import CHECKER
from covey.models.vocabulary import STRUCTURE
from covey.perception.association import (
    OTHER_KIND_COSINE,
    SAME_KIND_COSINE,
    Extents,
    group,
    overlaps,
    touching,
)
from covey.perception.records import InstanceRecord
from covey.perception.table import InstanceTable, Name, fingerprint

_FAIR_SHARE = 0.5  # of the leader's evidence
_MIN_LISTED_STRENGTH = 0.14
_DOUBT_OF_PARTS = 1.3  # the log of how much stronger a thing must be inside its exact likeness
_SAME_PLACE_IOU = 0.5


@dataclass(frozen=True)
class KnownObject:
    id: str
    label: str
    box: Box
    seen_from: Point2


class Looks(NamedTuple):
    """What one detector has made of each thing. All are 0 for a thing that it has not seen."""

    embeddings: Floats
    gain: Floats
    bias: Floats
    share: Floats  # of the evidence for the thing


@dataclass(eq=False)
class Roll:
    """Who and where each thing is, a row each. Its first member has the most evidence."""

    _names: list[Name]
    _records: list[InstanceRecord]
    _order: Ints  # of those, by their evidence
    _rows: Ints  # the thing that each of these belongs to
    _leaders: list[int]
    _corners: tuple[Floats, Floats]
    check_quality: Floats

    def __len__(self) -> int:
        return len(self._leaders)

    def leader(self, row: int) -> InstanceRecord:
        return self._records[self._leaders[row]]

    def name(self, row: int) -> Name:
        """Its leader's."""
        return self._names[self._leaders[row]]

    def members(self, row: int) -> list[Name]:
        return [self._names[index] for index in self._order[self._rows == row].tolist()]

    def box(self, row: int) -> Box:
        (x0, y0, z0), (x1, y1, z1) = (corners[row].tolist() for corners in self._corners)
        return Box(((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), (x1 - x0, y1 - y0, z1 - z0))


class Things(Roll):
    """With all the evidence, which takes megabytes in a building. What is kept long keeps `roll`.

    The embedding in its `extents` is by that member's detector. Goals are matched on `looks`.
    """

    def __init__(self, table: InstanceTable) -> None:
        numbers = table.numbers[: len(table)]
        evidence = np.maximum(numbers["hits"] * numbers["score"], 1e-9)
        order = np.lexsort((numbers["fingerprint"], -evidence))
        numbers, evidence = numbers.take(order), evidence[order]
        low, high = (numbers["center"] + side * numbers["size"] for side in (-0.5, 0.5))
        detectors, kinds = numbers["detector"].copy(), numbers["kind"].copy()
        leaders, rows = group(low, high, table.embeddings, order, detectors, kinds)

        # The row of each member, and points on it, which are NaN if it has none.
        self.surfaces: tuple[Ints, Floats] = rows, table.surfaces.take(order, axis=0)

        def total(values: Floats) -> Floats:
            return np.bincount(rows, values).astype(float, copy=False)

        all_evidence = total(evidence)

        def looks(members: Mask) -> Looks:
            counted = evidence * members
            theirs = total(counted)
            shares = counted / np.maximum(theirs, 1e-12)[rows]
            pooled, gain = _pool(table.embeddings, order, shares * numbers["gain"], rows)
            return Looks(pooled, gain, total(shares * numbers["bias"]), theirs / all_evidence)

        self._looks = {each: looks(detectors == each) for each in sorted({*detectors.tolist()})}
        self._detectors, self._kinds = detectors[leaders], kinds[leaders]
        self._leading = (
            next(iter(self._looks.values()))
            if len(self._looks) == 1
            else looks(detectors == self._detectors[rows])
        )
        self.hits = total(numbers["hits"])
        self.misses = total(numbers["misses"])
        self.score: Floats = np.minimum(all_evidence / np.maximum(self.hits, 1e-6), 1.0)
        self._check_qualities = numbers["check_quality"]
        check_quality = np.zeros(len(leaders))
        np.maximum.at(check_quality, rows, self._check_qualities)

        # Members with a fair share of the evidence each add the side that they saw.
        fair = evidence >= _FAIR_SHARE * evidence[leaders][rows]
        fair[leaders] = False
        self.extents = Extents(low[leaders], high[leaders], self._leading.embeddings)
        np.minimum.at(self.extents.low, rows[fair], low[fair])
        np.maximum.at(self.extents.high, rows[fair], high[fair])

        members = table.names.copy(), table.records.copy(), order, rows, order[leaders].tolist()
        corners = self.extents.low, self.extents.high
        super().__init__(*members, corners, check_quality)
        self.roll = Roll(*members, corners, check_quality)

    def looks(self, detector: str) -> Looks:
        if (known := self._looks.get(fingerprint(detector))) is not None:
            return known
        return Looks(*map(np.zeros_like, self._leading))

    @cached_property
    def checked(self) -> tuple[Ints, Floats]:
        """The rows of the few things that the checker has seen, and its embedding of each."""
        (members,), (rows,) = self._check_qualities.nonzero(), self.check_quality.nonzero()
        embeddings = [self._records[index].checker for index in self._order[members].tolist()]
        stacked = np.array(embeddings, np.float32).reshape(-1, CHECKER.dimensions)
        weights = self._check_qualities[members] ** 2
        places = rows.searchsorted(self._rows[members])
        return rows, _pool(stacked, np.arange(len(members)), weights, places)[0]

    @cached_property
    def digests(self) -> Floats:
        """A number for each thing that changes whenever the evidence for it does."""
        low, high, embeddings = self.extents
        digests = self.hits + self.misses + embeddings[:, 0]
        digests += sum(looks.gain + looks.bias for looks in self._looks.values())
        digests += self._kinds % 1024
        digests += (low + 2 * high).sum(axis=1) + self.check_quality
        rows, checker = self.checked
        digests[rows] += checker[:, :8].sum(axis=1)
        return np.asarray(digests)

    @cached_property
    def log_score(self) -> Floats:
        return np.asarray(np.log(self.score + 1e-3))

    @cached_property
    def log_hits(self) -> Floats:
        return np.asarray(np.log(self.hits + 1e-3))

    @cached_property
    def strength(self) -> Floats:
        """0 to 1: how surely something is there. It takes several good views to near 1."""
        return np.sqrt(self.score) * self.hits / (self.hits + self.misses + 1)

    def listed(self) -> list[KnownObject]:
        """The confident things, less those that are a part or a repeat of a surer one.

        A drawer lies in its chest and looks like it, so it needs far more evidence to be listed.
        A mug is unlike its table, and the chairs of a set hardly overlap.
        """
        strength, (low, high, _) = self.strength, self.extents
        rows = np.argsort(-strength, kind="stable")[: (strength >= _MIN_LISTED_STRENGTH).sum()]
        surer, weaker = rows[touching(low[rows], high[rows])].T
        of_smaller, of_union = overlaps(low[weaker], high[weaker], self.extents.rows(surer))
        likeness = of_smaller * self.cosines(weaker, surer).clip(min=0)
        needed = _MIN_LISTED_STRENGTH * np.exp(_DOUBT_OF_PARTS * likeness)
        explains = (strength[weaker] < needed) | (of_union > _SAME_PLACE_IOU)
        kept = np.ones(len(self), bool)
        for one, other in zip(surer[explains].tolist(), weaker[explains].tolist(), strict=True):
            kept[other] &= not kept[one]
        led = ((self.leader(row), self.box(row)) for row in rows[kept[rows]])
        objects = ((by.label, box, by.seen_from) for by, box in led if by.label not in STRUCTURE)
        return [KnownObject(f"o{number}", *each) for number, each in enumerate(objects, start=1)]

    def cosines(self, rows: Ints, others: Ints) -> Floats:
        """How alike each of these things looks to its counterpart."""
        kinds, detectors, embeddings = self._kinds, self._detectors, self.extents.embeddings
        return np.where(
            (detectors[rows] == detectors[others]) & (detectors[rows] != 0),
            np.einsum("ij,ij->i", embeddings[rows], embeddings[others]),
            np.where(kinds[rows] == kinds[others], SAME_KIND_COSINE, OTHER_KIND_COSINE),
        )


@compiled
def _pool(vectors: Floats, which: Ints, weights: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The direction and the length of each row's weighted sum of `vectors[which]`."""
    count = rows.max() + 1 if len(rows) else 0
    sums, lengths = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count)
    for n in range(len(rows)):
        total, vector, weight = sums[rows[n]], vectors[which[n]], np.float32(weights[n])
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
