"""Transforms that the objects suggest. Most labels are wrong, so only a consensus counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from covey.core.arrays import Mask
from covey.core.geometry import Pose
from covey.mapping.alignment.survey import Landmark, Points, placed, pose_of

_SAME_HEIGHT_M = 0.2
_SAME_PLACE_M = 0.3
_MOST_MATCHES = 250
_BASELINE_M = 1.0, 8.0  # between the two matches that make a transform
_MOST_TRIED = 2000
_FEWEST_PLACES = 3
_MOST_PROPOSALS = 3
_PLACE_M = 0.8  # parts and repeats of one object count once


@dataclass(frozen=True, eq=False)
class Matches:
    """Where each map has the landmarks that could be one thing: a label and a height alike."""

    ours: Points
    theirs: Points

    @classmethod
    def between(cls, ours: Sequence[Landmark], theirs: Sequence[Landmark]) -> Self:
        """Those of the rarest labels, if there are too many."""
        boxes, counts = defaultdict(list), Counter(label for label, _ in ours)
        for label, box in sorted(theirs, key=_in_order):
            boxes[label].append(box)
        rarest_first = sorted(
            ours, key=lambda each: (counts[each.label] * len(boxes[each.label]), _in_order(each))
        )
        alike = (
            (complex(*box.xy), complex(*other.xy))
            for label, box in rarest_first
            for other in boxes[label]
            if abs(box.center[2] - other.center[2]) < _SAME_HEIGHT_M
        )
        return cls(*np.array(list(islice(alike, _MOST_MATCHES)), complex).reshape(-1, 2).T)

    def agreed(self, pose: Pose) -> int:
        """In how many separate places the transform brings matches together."""
        left, places = self.ours[self._agree(pose)], 0
        while len(left):
            left, places = left[np.abs(left - left[0]) > _PLACE_M], places + 1
        return places

    def proposals(self) -> list[Pose]:
        """Two matches that are equally far apart in both maps make a transform. The best first."""
        one, other = np.triu_indices(len(self.ours), 1)
        ours, theirs = self.ours[other] - self.ours[one], self.theirs[other] - self.theirs[one]
        is_sound = np.abs(np.abs(ours) - np.abs(theirs)) < _SAME_PLACE_M / 2
        is_sound &= (np.abs(ours) > _BASELINE_M[0]) & (np.abs(ours) < _BASELINE_M[1])
        tried = np.flatnonzero(is_sound)[:_MOST_TRIED]
        turns = np.exp(1j * np.angle(ours[tried] / theirs[tried]))[:, None]
        anchor = one[tried, None]
        gaps = (self.theirs - self.theirs[anchor]) * turns - (self.ours - self.ours[anchor])
        support = np.abs(gaps) < _SAME_PLACE_M

        found: list[Pose] = []
        while len(found) < _MOST_PROPOSALS and support.sum(axis=1).max(initial=0) >= _FEWEST_PLACES:
            best = support[support.sum(axis=1).argmax()].copy()
            found.append(_least_squares(self.ours[best], self.theirs[best]))
            support[:, best] = False
        return [pose for pose in found if self.agreed(pose) >= _FEWEST_PLACES]

    def _agree(self, pose: Pose) -> Mask:
        return np.asarray(np.abs(placed(pose, self.theirs) - self.ours) < _SAME_PLACE_M)


def _in_order(landmark: Landmark) -> tuple[str, tuple[float, ...]]:
    """The order in which records arrived must not matter."""
    return landmark.label, landmark.box.center


def _least_squares(ours: Points, theirs: Points) -> Pose:
    yaw = float(np.angle(np.vdot(theirs - theirs.mean(), ours - ours.mean())))
    return pose_of(ours.mean() - theirs.mean() * np.exp(1j * yaw), yaw)
