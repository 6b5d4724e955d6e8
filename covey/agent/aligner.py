"""When a robot compares its frame's map with another's, and what it tells the team of that."""

import contextlib
import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from covey.agent.knowledge import Address, Knowledge
from covey.comms.records import Record, Stream
from covey.coordination.frames import alignment, pair_of
from covey.core.errors import CoveyError
from covey.core.geometry import Box, Point2, Pose
from covey.mapping.alignment import Fit, Landmark, Survey, align
from covey.mapping.blocks import TILE, VOXEL_M, Layer, raise_to
from covey.mapping.tiles import decode_tile, key_of
from covey.perception import records

_log = logging.getLogger(__name__)

_EVERY_S = 3.0
_GROWTH_TO_RETRY = 1.1
_NOTABLE_M, _NOTABLE_RAD = 0.03, math.radians(0.3)  # every robot redraws its map for a change


@dataclass(frozen=True)
class Match:
    frame: str
    evidence: int
    fit: Fit | None
    failure: str | None = None  # why this robot cannot align at all


@dataclass(frozen=True, eq=False)
class Comparison:
    """A job. It holds records, which never change, so it can run on any thread."""

    frame: str
    ours: Sequence[Record]
    theirs: Sequence[Record]
    held: Pose | None

    @property
    def evidence(self) -> int:
        """It grows with the maps, and is the same on any robot that holds the same records."""
        both = *self.ours, *self.theirs
        return sum(len(record.compressed) for record in both if record.stream is Stream.VOXELS)

    def run(self) -> Match:
        try:
            fit = align(survey_of(self.ours), survey_of(self.theirs), self.held)
        except CoveyError as error:
            return Match(self.frame, self.evidence, None, str(error))
        except (RuntimeError, MemoryError):  # as Open3D raises; the robot can work on unaligned
            _log.exception("Comparing the map with that of %s failed.", self.frame)
            fit = None if self.held is None else Fit(self.held, 0.0)
        return Match(self.frame, self.evidence, fit)


class Aligner:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._tried: dict[str, int] = {}  # the evidence at the last try, by frame
        self._looked_s = -math.inf
        self._asked: tuple[str, int] | None = None  # the frame and evidence of the job in hand

    def comparisons(self, now_s: float) -> list[Comparison]:
        """At most one at a time: that whose maps have grown the most since anyone tried it."""
        known = self._knowledge
        if self._asked or abs(now_s - self._looked_s) < _EVERY_S:
            return []
        self._looked_s = now_s
        possible = [
            Comparison(frame, known.held(known.frame), known.held(frame), self._held(frame))
            for frame in known.other_frames
            if not known.board.frames.is_ruled(known.frame, frame)
        ]
        due = [comparison for comparison in possible if self._ripeness(comparison) >= 1]
        if not due:
            return []
        ripest = max(due, key=self._ripeness)
        self._asked = ripest.frame, ripest.evidence
        return [ripest]

    def accept(self, matches: Iterable[Match]) -> None:
        known = self._knowledge
        for match in matches:
            if (match.frame, match.evidence) != self._asked:  # it is of an earlier mission's maps
                continue
            if match.failure:  # it stays busy, and so tries no more
                _log.error("%s Until then, only teammates can align this frame.", match.failure)
                return
            self._asked = None
            self._tried[match.frame] = match.evidence
            held = self._held(match.frame)
            pose, overlap_m2 = match.fit or (None, 0.0)
            if held and pose:
                off_m, off_rad = held.gap_to(pose, middle_of(known.held(match.frame)))
                pose = pose if off_m > _NOTABLE_M or off_rad > _NOTABLE_RAD else held
            if held or pose:
                known.post(alignment(known.frame, match.frame, pose, match.evidence, overlap_m2))

    def _held(self, frame: str) -> Pose | None:
        """The team's transform for just this pair, leaving chains aside."""
        ours = self._knowledge.frame
        note = self._knowledge.board.frames.alignments.get(pair_of(ours, frame))
        if note is None or note.first_from_second is None:
            return None
        pose = Pose(*note.first_from_second)
        return pose if note.first == ours else pose.inverse()

    def _ripeness(self, comparison: Comparison) -> float:
        known, frame = self._knowledge, comparison.frame
        note = known.board.frames.alignments.get(pair_of(known.frame, frame))
        before = max(self._tried.get(frame, 1), note.evidence if note else 1, 1)
        return comparison.evidence / (before * _GROWTH_TO_RETRY)


def middle_of(held: Iterable[Record]) -> Point2:
    """The mean of the map tiles among one frame's records."""
    tiles = {key_of(Address.of(r.key).name)[:2] for r in held if r.stream is Stream.VOXELS}
    x, y = (np.mean(list(tiles or {(0, 0)}), axis=0) + 0.5) * TILE * VOXEL_M
    return float(x), float(y)


def survey_of(held: Iterable[Record]) -> Survey:
    """From the records of one frame."""
    voxels, landmarks = Layer(), []
    for record in held:
        name = Address.of(record.key).name
        with contextlib.suppress(ValueError):  # a malformed record has been counted already
            if record.stream is Stream.VOXELS:
                raise_to(voxels.tiles[key_of(name)], *decode_tile(record.payload))
            elif record.stream is Stream.OBJECTS:
                thing = records.decode(name, record.payload)
                if isinstance(thing, records.InstanceRecord) and thing.hits > thing.misses:
                    landmarks.append(Landmark(thing.label, Box(thing.center, thing.size)))
    return Survey(voxels, landmarks)
