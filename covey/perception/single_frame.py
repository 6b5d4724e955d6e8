"""The published methods' check: one frame's detection over a threshold is believed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from covey.core.arrays import Floats
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.perception.association import overlaps
from covey.perception.calibration import SINGLE_FRAME_THRESHOLDS
from covey.perception.candidates import Candidate
from covey.perception.instances import Sighting
from covey.perception.jobs import Detection, Query
from covey.perception.things import Things

_SAME_BOX_IOU = 0.2
_LEAST_PROBABILITY = 0.95  # a pass is final, so it must clear every bar for claiming and stopping
_MAX_CANDIDATES = 8


def frame_scores(detections: Sequence[Detection], query: Query) -> Floats:
    """The detector's score for a goal's words, or the likeness to its photo."""
    cosines = np.array([one.embedding @ query.whole.detector for one in detections])
    if query.goal.kind == "photo":
        return cosines
    gains, biases = np.array([(one.gain, one.bias) for one in detections]).T
    return np.asarray(expit(gains * cosines + biases))


class SingleFrameCheck:
    """Keeps all of a robot's own sightings, so that a goal which comes later can use them too."""

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []
        self._passed: dict[Goal, list[tuple[float, Sighting]]] = {}
        self._scored: dict[Goal, int] = {}
        self._listed: dict[Goal, tuple[Things, list[Candidate]]] = {}

    def note(self, sightings: Sequence[Sighting]) -> None:
        self._sightings += sightings
        self._listed.clear()

    def candidates(self, query: Query, things: Things) -> list[Candidate]:
        """One for each thing that passed, with the box that the team has for it."""
        listed = self._listed.get(query.goal)
        if listed is None or listed[0] is not things:
            listed = self._listed[query.goal] = things, self._list(query, things)
        return list(listed[1])

    def _list(self, query: Query, things: Things) -> list[Candidate]:
        found: dict[Box, Candidate] = {}
        for score, sighting in self._passes(query):
            box = Box.around(np.stack([sighting.low, sighting.high]))
            _, of_union = overlaps(sighting.low, sighting.high, things.extents)
            if of_union.max(initial=0) > _SAME_BOX_IOU:
                box = things.box(int(of_union.argmax()))
            probability = _LEAST_PROBABILITY + (1 - _LEAST_PROBABILITY) * score
            label, seen_from = sighting.detection.label, sighting.seen_from
            found.setdefault(box, Candidate(box, probability, probability, True, label, seen_from))
        return list(found.values())

    def _passes(self, query: Query) -> list[tuple[float, Sighting]]:
        goal = query.goal
        if new := self._sightings[self._scored.get(goal, 0) :]:
            scores = frame_scores([sighting.detection for sighting in new], query).tolist()
            least = SINGLE_FRAME_THRESHOLDS[goal.kind]
            passed = self._passed.get(goal, [])
            passed += [each for each in zip(scores, new, strict=True) if each[0] > least]
            self._passed[goal] = sorted(passed, key=lambda each: -each[0])[:_MAX_CANDIDATES]
            self._scored[goal] = len(self._sightings)
        return self._passed.get(goal, [])
