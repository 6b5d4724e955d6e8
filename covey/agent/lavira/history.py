"""The places at which a robot has looked round, and what came of each."""

import math
from dataclasses import dataclass

from covey.core.geometry import Point2

_NEW_PLACE_M = 2.0
_MOST_BARREN = 5
_RECALLED = 12


@dataclass
class Waypoint:
    number: int
    at: Point2
    outcome: str = "were interrupted"


class History:
    def __init__(self) -> None:
        self._waypoints: list[Waypoint] = []
        self._places: list[Point2] = []  # only those that were new, so that short steps add up
        self._barren = 0  # rounds since it was last somewhere new, or had news
        self.note = ""  # the model's own latest

    @property
    def recent(self) -> list[Waypoint]:
        return self._waypoints[-_RECALLED:]

    @property
    def is_circling(self) -> bool:
        return self._barren >= _MOST_BARREN

    def add(self, at: Point2) -> Waypoint:
        self._barren += 1
        if all(math.dist(at, place) > _NEW_PLACE_M for place in self._places):
            self._places.append(at)
            self._barren = 0
        self._waypoints.append(Waypoint(len(self._waypoints) + 1, at))
        return self._waypoints[-1]

    def place_of(self, number: int) -> Point2:
        return self._waypoints[number - 1].at

    def take_heart(self) -> None:
        """There is a reason to go over old ground."""
        self._barren = 0
