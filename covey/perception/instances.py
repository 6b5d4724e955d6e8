"""One robot's own objects, fused from its sightings."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.goals import encode_jpeg
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import BACKGROUND
from covey.perception.association import Extents, affinity
from covey.perception.boxes import cut_out
from covey.perception.cameras import Cameras, apparent_size
from covey.perception.jobs import Detection
from covey.perception.lifting import Surfaces
from covey.perception.records import (
    MAX_LABEL_CHARS,
    InstanceRecord,
    ViewRecord,
    pack_embedding,
    unit,
)

_MAX_SIGHTINGS = 12
_CROP_SIDE_PX = 192
_EDGE_SHARE = 0.012  # a box this near the image's edge is cut off by it
_MOST_IN_FRAME_IF_CUT = 0.75
_WHOLLY_SHOWN = 0.9


@dataclass(frozen=True, eq=False)
class Sighting:
    detection: Detection
    view: ViewRecord
    low: Floats
    high: Floats
    size: float
    cut_off: bool
    crop: bytes
    taken_s: float


def sight(
    detections: Sequence[Detection], frame: Frame, view: ViewRecord, surfaces: Surfaces
) -> list[Sighting]:
    """The detections that have a place in the world."""
    sightings = []
    for detection in detections:
        if detection.label in BACKGROUND or (corners := surfaces.lift(detection.box_px)) is None:
            continue
        edges = np.reshape(detection.box_px, (2, 2)) / frame.rgb.shape[1::-1]
        size = float(apparent_size(*(edges[1] - edges[0])))
        cut_off = bool((abs(edges - 0.5) > 0.5 - _EDGE_SHARE).any())
        crop = encode_jpeg(cut_out(frame.rgb, detection.box_px), _CROP_SIDE_PX)
        sightings.append(Sighting(detection, view, *corners, size, cut_off, crop, frame.taken_s))
    return sightings


@dataclass(eq=False)
class Instance:
    key: str
    sightings: list[Sighting]
    misses: float = 0.0
    checks: list[tuple[float, Floats]] = field(default_factory=list)  # quality, embedding
    offered: list[Sighting] = field(default_factory=list)  # sent to the checker

    def __post_init__(self) -> None:
        self.absorb([])

    def absorb(self, sightings: Sequence[Sighting]) -> None:
        # A keyframe counts once, by its best box.
        by_score = sorted([*self.sightings, *sightings], key=lambda one: one.detection.score)
        self.sightings = list({id(one.view): one for one in by_score}.values())
        self._fuse()
        if len(self.sightings) > _MAX_SIGHTINGS:
            self.sightings = [
                self.sightings[i] for i in np.argsort(-self._weights)[:_MAX_SIGHTINGS]
            ]
            self._fuse()

    @property
    def best(self) -> Sighting:
        return self.sightings[int(self._weights.argmax())]

    def next_to_check(self) -> tuple[Sighting, float] | None:
        """The best sighting that the checker has not been sent, and its quality."""
        ranked = (
            (self.sightings[row], float(self._qualities[row])) for row in np.argsort(-self._weights)
        )
        return next((each for each in ranked if each[0] not in self.offered), None)

    @property
    def awaits_check(self) -> bool:
        return len(self.offered) > len(self.checks)

    def record(self) -> InstanceRecord:
        detections = [sighting.detection for sighting in self.sightings]
        votes: dict[str, float] = defaultdict(float)
        for detection, weight in zip(detections, self._weights, strict=True):
            votes[detection.label] += weight
        embeddings = {DETECTOR.name: pack_embedding(self.embedding)}
        if self.checks:
            pooled = np.sum([quality**2 * embedding for quality, embedding in self.checks], axis=0)
            embeddings[CHECKER.name] = pack_embedding(pooled)
        return InstanceRecord(
            center=tuple(((self.low + self.high) / 2).tolist()),
            size=tuple((self.high - self.low).tolist()),
            seen_from=self.best.view.position[:2],
            label=max(votes, key=votes.__getitem__)[:MAX_LABEL_CHARS],
            gain=self._gain,
            bias=float(self._weights @ [detection.bias for detection in detections]),
            score=float(np.average([one.score for one in detections], weights=self._qualities)),
            hits=float(self._qualities.sum()),
            misses=self.misses,
            check_quality=max((quality for quality, _ in self.checks), default=0.0),
            embeddings=embeddings,
        )

    def _fuse(self) -> None:
        sightings = self.sightings
        scores = np.array([sighting.detection.score for sighting in sightings])
        sizes = np.array([sighting.size for sighting in sightings])
        cut_off = np.array([sighting.cut_off for sighting in sightings])

        # Each view shows a part, so the box leans outward, but not as far as a lone stray.
        trust = sizes * scores * np.where(cut_off, 0.5, 1.0)
        self.low = _quantile(np.array([sighting.low for sighting in sightings]), trust, 0.25)
        self.high = -_quantile(-np.array([sighting.high for sighting in sightings]), trust, 0.25)

        in_frame = np.ones(len(sightings))
        if cut_off.any():
            cameras = Cameras.of([sighting.view for sighting in sightings if sighting.cut_off])
            shown = cameras.showing(self.low[None], self.high[None]).in_frame[:, 0]
            in_frame[cut_off] = shown.clip(0.1, _MOST_IN_FRAME_IF_CUT)
        self._qualities: Floats = sizes * in_frame**2
        self._weights: Floats = self._qualities * scores / (self._qualities @ scores)

        # Logits are linear in this sum, so it keeps the mean logit of every word.
        pooled = self._weights @ [one.detection.gain * one.detection.embedding for one in sightings]
        self._gain = float(np.linalg.norm(pooled))
        self.embedding: Floats = unit(pooled)


class Instances:
    def __init__(self) -> None:
        self.by_key: dict[str, Instance] = {}
        self._numbers = itertools.count()

    def update(self, sightings: Sequence[Sighting], view: ViewRecord) -> list[str]:
        """Fuse one keyframe. Returns the keys that changed, with those that were merged away."""
        seen = [self._place(sighting) for sighting in sightings]
        merged = [key for instance in seen for key in self._merge_into(instance)]
        missed = self._count_misses(view, seen)
        return list(dict.fromkeys([*(instance.key for instance in seen), *merged, *missed]))

    def _place(self, sighting: Sighting) -> Instance:
        extent = Extents(
            sighting.low[None], sighting.high[None], sighting.detection.embedding[None]
        )
        if (instance := _best_match(extent, list(self.by_key.values()))) is not None:
            instance.absorb([sighting])
            return instance
        instance = Instance(f"object/{next(self._numbers)}", [sighting])
        self.by_key[instance.key] = instance
        return instance

    def _merge_into(self, instance: Instance) -> list[str]:
        """A box that has grown may show that another instance was a part of the same thing."""
        if instance.key not in self.by_key:
            return []
        others = [other for other in self.by_key.values() if other is not instance]
        if (other := _best_match(extents_of([instance]), others)) is None:
            return []
        instance.absorb(other.sightings)
        instance.misses = min(instance.misses, other.misses)
        instance.checks += other.checks
        instance.offered += other.offered[: len(other.checks)]
        del self.by_key[other.key]
        return [other.key]

    def _count_misses(self, view: ViewRecord, seen: Sequence[Instance]) -> list[str]:
        unseen = [instance for instance in self.by_key.values() if instance not in seen]
        if not unseen:
            return []
        low, high, _ = extents_of(unseen)
        showing = Cameras.of([view]).showing(low, high)
        # A view that cuts a thing off, or hides it, is no evidence against it.
        missed = np.flatnonzero(showing.in_frame * showing.unhidden > _WHOLLY_SHOWN)
        for index in missed:
            unseen[index].misses += float(showing.size[0, index])
        return [unseen[index].key for index in missed]


def extents_of(instances: Sequence[Instance]) -> Extents:
    return Extents(
        np.array([instance.low for instance in instances]),
        np.array([instance.high for instance in instances]),
        np.array([instance.embedding for instance in instances]),
    )


def _best_match(extent: Extents, instances: Sequence[Instance]) -> Instance | None:
    if not instances:
        return None
    affinities = affinity(extent, extents_of(instances))
    return instances[int(affinities.argmax())] if affinities.max() > 0 else None


def _quantile(rows: Floats, weights: Floats, share: float) -> Floats:
    order = np.argsort(rows, axis=0)
    reached = np.cumsum(weights[order], axis=0) >= share * weights.sum()
    ordered: Floats = np.take_along_axis(rows, order, axis=0)
    return np.asarray(ordered[reached.argmax(axis=0), np.arange(3)])
