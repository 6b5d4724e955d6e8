"""GoalVLM's value map, and its utility."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.perception.cameras import Cameras, record_view
from covey.perception.promise import confidences
from covey.perception.records import ViewRecord

_PRIOR_MEAN, _PRIOR_VARIANCE = 0.5, 0.25
_VERDICT_VARIANCE = 0.25  # in the middle of a view
_RANGE_M = 5.0
_MOST_VIEWS = 2000
_MODELS_SHARE, _OPTIMISM = 0.65, 1.7


class ValueMap:
    """A normal belief in each place's worth, which each view that reaches the place narrows.

    It is never drawn: the few places that matter are looked up in the views.
    """

    def __init__(self) -> None:
        self._views: deque[tuple[ViewRecord, float]] = deque(maxlen=_MOST_VIEWS)

    def observe(self, frames: Sequence[Frame], value: float) -> None:
        self._views.extend((record_view(frame, _RANGE_M), value) for frame in frames)

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance."""
        precisions: Floats = np.zeros((0, len(points)))
        if self._views:
            cameras = Cameras.of([view for view, _ in self._views])
            precisions = confidences(points, cameras) / _VERDICT_VARIANCE
        values = np.array([value for _, value in self._views])
        variance = 1 / (1 / _PRIOR_VARIANCE + precisions.sum(axis=0))
        return variance * (_PRIOR_MEAN / _PRIOR_VARIANCE + values @ precisions), variance


def utilities(chances: Floats, mean: Floats, variance: Floats) -> Floats:
    """Stretching the hopes from 0 to 1 would let the least difference outweigh the model."""
    hope = mean + _OPTIMISM * np.sqrt(variance)
    return np.asarray(_MODELS_SHARE * chances + (1 - _MODELS_SHARE) * hope / hope.max())


def best_view(frames: Sequence[Frame], point: Floats) -> Frame | None:
    """The one that looks most squarely at a point, if any reaches it."""
    if not frames:
        return None
    cameras = Cameras.of([record_view(frame, _RANGE_M) for frame in frames])
    confidence = confidences(point[None], cameras)[:, 0]
    return frames[int(confidence.argmax())] if confidence.any() else None
