"""Places to leave alone for a while, and for longer each time that trying again fails."""

import math
from typing import NamedTuple

from covey.core.geometry import Point2

_GROWTH = 3
_LONGEST_S = 300.0


class _Failure(NamedTuple):
    place: Point2
    wait_s: float
    until_s: float


class Backoff:
    """Failures within `same_place_m` of each other count as repeats."""

    def __init__(self, first_wait_s: float, same_place_m: float) -> None:
        self._first_wait_s = first_wait_s
        self._same_place_m = same_place_m
        self._failures: list[_Failure] = []

    def shun(self, place: Point2, now_s: float) -> None:
        self._failures = [each for each in self._failures if now_s < each.until_s + _LONGEST_S]
        waits_s = [
            each.wait_s * (_GROWTH if each.until_s <= now_s else 1)
            for each in self._failures
            if math.dist(each.place, place) < self._same_place_m
        ]
        wait_s = min(max(waits_s, default=self._first_wait_s), _LONGEST_S)
        self._failures.append(_Failure(place, wait_s, now_s + wait_s))

    def shunned(self, now_s: float) -> list[Point2]:
        return [each.place for each in self._failures if now_s < each.until_s]
