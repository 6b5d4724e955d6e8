"""Which frontiers are worth looking beyond, and from where."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy.spatial import KDTree

from covey.coordination.notes import Look
from covey.coordination.tasks import SAME_SPOT_M
from covey.core.geometry import Point2
from covey.mapping.districts import MOST_AT_ONCE_CELLS
from covey.navigation.routes import Routes
from covey.navigation.viewpoints import Eyes, Opening

LARGE_UNSEEN_M2 = 2.0
_MOST_LOOKS = 3  # beyond a frontier with much behind it
_FAR_M = 8.0
_TURNS = 4


class _Frontier(NamedTuple):
    at: Point2
    tried: tuple[Point2, ...]  # where robots have stood to look beyond it


class Openings:
    def __init__(self, eyes: Eyes) -> None:
        self._eyes = eyes
        self._last: dict[_Frontier, Opening | None] = {}
        self._turn = 0

    def afresh(
        self, places: Sequence[Point2], looks: Sequence[Look], routes: Routes
    ) -> list[Opening]:
        openings = (self._opening(each, routes) for each in _frontiers(places, looks))
        return list(filter(None, openings))

    def by_turns(
        self, places: Sequence[Point2], looks: Sequence[Look], routes: Routes
    ) -> list[Opening]:
        """A building has hundreds, so a far one is weighed only every few times.

        The answer is never empty on old news alone.
        """
        if routes.floor.cells.size <= MOST_AT_ONCE_CELLS:
            return self.afresh(places, looks, routes)
        self._turn += 1
        self._last = {
            each: self._last[each] if self._can_wait(each, routes) else self._opening(each, routes)
            for each in _frontiers(places, looks)
        }
        return list(filter(None, self._last.values())) or self.afresh(places, looks, routes)

    def _can_wait(self, frontier: _Frontier, routes: Routes) -> bool:
        is_its_turn = (hash(frontier.at) + self._turn) % _TURNS == 0
        if (
            is_its_turn
            or frontier not in self._last
            or math.dist(frontier.at, routes.start) < _FAR_M
        ):
            return False
        opening = self._last[frontier]
        return opening is None or math.isfinite(routes.cost_to(opening.viewpoint.stand))

    def _opening(self, frontier: _Frontier, routes: Routes) -> Opening | None:
        opening = self._eyes.opening(routes, *frontier)
        is_worth_it = opening and (not frontier.tried or opening.gain_m2 > LARGE_UNSEEN_M2)
        return opening if is_worth_it else None


def looks_near(places: Sequence[Point2], looks: Sequence[Look]) -> list[list[Look]]:
    """For each place, the few that may have been at the same spot. A building has hundreds."""
    if not (places and looks):
        return [[] for _ in places]
    near = KDTree([look.at for look in looks]).query_ball_point(places, 1.01 * SAME_SPOT_M)
    return [[looks[row] for row in rows] for rows in near]


def _frontiers(places: Sequence[Point2], looks: Sequence[Look]) -> list[_Frontier]:
    """Less those that have had all their looks."""
    frontiers = (
        _Frontier(at, tuple(each.stand for each in near if math.dist(each.at, at) < SAME_SPOT_M))
        for at, near in zip(places, looks_near(places, looks), strict=True)
    )
    return [each for each in frontiers if len(each.tried) < _MOST_LOOKS]
