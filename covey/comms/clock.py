"""The body's time, except that it never runs back, which would stretch every lease."""

import math

_JITTER_S = 1.0


class SteadyClock:
    def __init__(self) -> None:
        self._latest_s = -math.inf
        self._offset_s = 0.0

    def __call__(self, body_s: float) -> float:
        if body_s + self._offset_s < self._latest_s - _JITTER_S:
            self._offset_s = self._latest_s - body_s
        self._latest_s = max(self._latest_s, body_s + self._offset_s)
        return self._latest_s
