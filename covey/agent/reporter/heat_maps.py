"""Tells operators where this robot believes each place to be, when that has changed."""

import math

from covey.coordination.board import Board
from covey.coordination.heat import heat_of
from covey.coordination.notes import Heat
from covey.coordination.places import Places

_REVIEW_EVERY_S = 2.0
_MOVED_M = 0.1


class HeatMaps:
    def __init__(self, robot: str) -> None:
        self._robot = robot
        self._reviewed_s = -math.inf
        self._told: dict[str, tuple[tuple[float, ...], int]] = {}  # the peak, and how many readings

    def review(self, now_s: float, board: Board, places: Places) -> None:
        if abs(now_s - self._reviewed_s) < _REVIEW_EVERY_S:
            return
        self._reviewed_s = now_s
        for goal in board.goals:
            if belief := places.belief(goal):
                peak, readings = self._told.get(goal.id, (belief.peak, 0))
                if readings != len(belief.readings) or math.dist(peak, belief.peak) > _MOVED_M:
                    self._told[goal.id] = belief.peak, len(belief.readings)
                    board.post(heat_of(goal.id, self._robot, belief, now_s))
            elif self._told.pop(goal.id, None):
                board.post(Heat(id=goal.id, robot=self._robot, time_s=now_s, peak=None))
