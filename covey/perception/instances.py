"""One robot's own objects, fused from its sightings."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from covey.core.arrays import Floats, compiled
from covey.core.camera import Frame
from covey.core.geometry import Point2
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import BACKGROUND, STRUCTURE
from covey.perception.association import Extents, best_match
from covey.perception.cameras import Cameras, apparent_size
from covey.perception.crops import Album, Crop
from covey.perception.jobs import Detection
from covey.perception.lifting import Surfaces
from covey.perception.records import (
    MAX_LABEL_CHARS,
    InstanceRecord,
    pack_embedding,
    pack_surface,
)

_MAX_SIGHTINGS = 12
_EDGE_SHARE = 0.012  # a box this near the image's edge is cut off by it
_MOST_IN_FRAME_IF_CUT = 0.75
_WHOLLY_SHOWN = 0.9
_STRUCTURE_VOTE = 0.2  # a wardrobe is often taken for a door, and seldom the other way round


@dataclass(frozen=True, eq=False)
class Sighting:
    detection: Detection
    camera: Cameras
    corners: Floats  # low and high
    surface: Floats
    size: float
    cut_off: bool
    picture: Crop
    taken_s: float
    eye: int

    @property
    def low(self) -> Floats:
        return np.asarray(self.corners[0])

    @property
    def high(self) -> Floats:
        return np.asarray(self.corners[1])

    @property
    def trust(self) -> float:
        """In its box."""
        return self.size * float(self.detection.score) * (0.5 if self.cut_off else 1.0)

    @property
    def seen_from(self) -> Point2:
        x, y, _ = self.camera.positions[0].tolist()
        return x, y

    @property
    def crop(self) -> bytes:
        return self.picture.jpeg


def sight(
    detections: Sequence[Detection], frame: Frame, camera: Cameras, surfaces: Surfaces
) -> list[Sighting]:
    """The detections that have a place in the world."""
    edges = np.reshape([one.box_px for one in detections], (-1, 2, 2)) / frame.rgb.shape[1::-1]
    sizes = apparent_size(*(edges[:, 1] - edges[:, 0]).T).tolist()
    cut_offs = (abs(edges - 0.5) > 0.5 - _EDGE_SHARE).any(axis=(1, 2)).tolist()
    sightings = []
    for one, size, cut_off in zip(detections, sizes, cut_offs, strict=True):
        if one.label not in BACKGROUND and (solid := surfaces.solid(one.box_px, one.mask)):
            kept = one if one.mask is None else replace(one, mask=None)  # a mask is large
            crop = Crop(frame.rgb, one.box_px)
            sightings.append(
                Sighting(kept, camera, *solid, size, cut_off, crop, frame.taken_s, frame.eye)
            )
    return sightings


@dataclass(eq=False)
class Instance:
    number: int
    sightings: list[Sighting]
    misses: float = 0.0
    checks: list[tuple[float, Floats]] = field(default_factory=list)  # quality, embedding
    offered: list[Sighting] = field(default_factory=list)  # sent to the checker

    def __post_init__(self) -> None:
        self.absorb([])

    def absorb(self, sightings: Sequence[Sighting]) -> None:
        # A keyframe counts once, by its best box.
        by_score = sorted([*self.sightings, *sightings], key=lambda one: one.detection.score)
        self.sightings = list({one.camera: one for one in by_score}.values())
        self._fuse()
        if len(self.sightings) > _MAX_SIGHTINGS:
            self.sightings = [
                self.sightings[i] for i in np.argsort(-self._weights)[:_MAX_SIGHTINGS]
            ]
            self._fuse()

    @property
    def key(self) -> str:
        return _key(self.number)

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
        for detection, weight in zip(detections, self._weights.tolist(), strict=True):
            votes[detection.label] += weight * (
                _STRUCTURE_VOTE if detection.label in STRUCTURE else 1
            )
        embeddings = {detections[0].model: pack_embedding(self.embedding)}
        if self.checks:
            pooled = np.sum([quality**2 * embedding for quality, embedding in self.checks], axis=0)
            embeddings[CHECKER.name] = pack_embedding(pooled)
        hits, center, best = float(self._qualities.sum()), (self.low + self.high) / 2, self.best
        return InstanceRecord(
            center=tuple(center.tolist()),
            size=tuple((self.high - self.low).tolist()),
            seen_from=best.seen_from,
            label=max(votes, key=votes.__getitem__)[:MAX_LABEL_CHARS],
            gain=self._gain,
            bias=float(self._weights @ [detection.bias for detection in detections]),
            score=min(self._scored_hits / hits, 1.0),
            hits=hits,
            misses=self.misses,
            check_quality=max((quality for quality, _ in self.checks), default=0.0),
            embeddings=embeddings,
            surface=pack_surface(best.surface - center),
        )

    def _fuse(self) -> None:
        sightings = self.sightings
        trust = np.array([one.trust for one in sightings])
        box = _fused_box(np.array([one.corners for one in sightings]), trust)
        self.low, self.high = box[0], box[1]

        qualities = [one.size for one in sightings]
        if cut_off := [row for row, one in enumerate(sightings) if one.cut_off]:
            cameras = Cameras.joined([sightings[row].camera for row in cut_off])
            shown = cameras.showing(box[:1], box[1:]).in_frame[:, 0].tolist()
            for row, share in zip(cut_off, shown, strict=True):
                qualities[row] *= min(max(share, 0.1), _MOST_IN_FRAME_IF_CUT) ** 2
        self._qualities: Floats = np.array(qualities)
        scores = np.array([one.detection.score for one in sightings])
        self._scored_hits = float(self._qualities @ scores)
        self._weights: Floats = self._qualities * scores / self._scored_hits

        # Logits are linear in this sum, so it keeps the mean logit of every word.
        gains = self._weights * [one.detection.gain for one in sightings]
        pooled = gains @ [one.detection.embedding for one in sightings]
        self._gain = math.sqrt(pooled @ pooled)
        self.embedding: Floats = (pooled / max(self._gain, 1e-9)).astype(np.float32)


class Instances:
    def __init__(self) -> None:
        self.by_key: dict[str, Instance] = {}
        self._numbers = itertools.count()
        self._album = Album()
        # Row N is of object/N. A row that is of no instance is inside out, and so meets nothing.
        self._extents = _vacant(64)

    def update(self, sightings: Sequence[Sighting], camera: Cameras) -> list[str]:
        """Fuse one keyframe. Returns the keys that changed, with those that were merged away."""
        self._album.add([sighting.picture for sighting in sightings])
        seen = list(dict.fromkeys(self._place(sighting) for sighting in sightings))
        merged = [other for instance in seen for other in self._merge_into(instance)]
        missed = self._count_misses(camera, seen)
        return list(dict.fromkeys(instance.key for instance in (*seen, *merged, *missed)))

    def forget(self, key: str) -> None:
        if instance := self.by_key.pop(key, None):
            self._vacate(instance)

    def _place(self, sighting: Sighting) -> Instance:
        embedding = sighting.detection.embedding.astype(np.float32)
        if (row := best_match(sighting.low, sighting.high, embedding, self._extents)) is not None:
            instance = self.by_key[_key(row)]
            instance.absorb([sighting])
        else:
            instance = Instance(next(self._numbers), [sighting])
            self.by_key[instance.key] = instance
        self._enter(instance)
        return instance

    def _merge_into(self, instance: Instance) -> list[Instance]:
        """A box that has grown may show that another instance was a part of the same thing."""
        if instance.key not in self.by_key:
            return []
        self._vacate(instance)
        row = best_match(instance.low, instance.high, instance.embedding, self._extents)
        merged = [] if row is None else [self.by_key.pop(_key(row))]
        for other in merged:
            instance.absorb(other.sightings)
            instance.misses = min(instance.misses, other.misses)
            instance.checks += other.checks
            instance.offered += other.offered[: len(other.checks)]
            self._vacate(other)
        self._enter(instance)
        return merged

    def _count_misses(self, camera: Cameras, seen: Sequence[Instance]) -> list[Instance]:
        low, high, _ = self._extents
        unseen = low[:, 0] <= high[:, 0]
        unseen[[instance.number for instance in seen]] = False
        showing = camera.showing(low[unseen], high[unseen])
        # A view that cuts a thing off, or hides it, is no evidence against it.
        shown = (showing.in_frame * showing.unhidden)[0] > _WHOLLY_SHOWN
        missed = [self.by_key[_key(row)] for row in np.flatnonzero(unseen)[shown]]
        for instance, size in zip(missed, showing.size[0, shown].tolist(), strict=True):
            instance.misses += size
        return missed

    def _enter(self, instance: Instance) -> None:
        if (row := instance.number) == len(self._extents.low):
            self._extents = Extents(*map(np.vstack, zip(self._extents, _vacant(row), strict=True)))
        low, high, embeddings = self._extents
        low[row], high[row], embeddings[row] = instance.low, instance.high, instance.embedding

    def _vacate(self, instance: Instance) -> None:
        self._extents.low[instance.number], self._extents.high[instance.number] = np.inf, -np.inf


def _key(number: int) -> str:
    return f"object/{number}"


def _vacant(rows: int) -> Extents:
    embeddings = np.zeros((rows, DETECTOR.dimensions), np.float32)
    return Extents(np.full((rows, 3), np.inf), np.full((rows, 3), -np.inf), embeddings)


@compiled
def _fused_box(corners: Floats, trust: Floats) -> Floats:
    """Each view shows a part, so the box leans outward, but not as far as a lone stray.

    Each face lies as far out as a quarter of the trust reaches. `corners` is (sightings, 2, 3).
    """
    box, enough = np.empty((2, 3)), 0.25 * trust.sum()
    for end, axis in np.ndindex(2, 3):
        outward, farthest = 2 * end - 1, -np.inf
        for face in corners[:, end, axis]:
            reaching = 0.0
            for n in range(len(corners)):
                reaching += trust[n] * (outward * corners[n, end, axis] >= outward * face)
            if reaching >= enough:
                farthest = max(farthest, outward * face)
        box[end, axis] = outward * farthest
    return box
