"""Success, the best routes, and success weighted by path length."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, product
from typing import TypeVar

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.geometry import Point2
from covey.deploy.rules.places import CELL_M, Places

SUCCESS_M = 1.0  # how near to a viewpoint, by path, a claim must be made
ARRIVED_M = 0.5  # likewise, to the reachable point that is nearest to a place
MAX_GOALS = 10  # the work of finding the best routes exactly triples with each

_AS_NEAR_M = 0.1  # so that either side of a table will do
_SEARCHED_M = 1.5, math.inf  # most claims are near a viewpoint, and a short search is cheap

_Body = TypeVar("_Body", bound=Hashable)
_Stop = TypeVar("_Stop", bound=Hashable)


@dataclass(frozen=True)
class Verdict:
    """`spl` and `d_star_m` are NaN with more than `MAX_GOALS` goals to visit."""

    found: dict[str, bool]
    sr: float
    spl: float
    d_star_m: float

    @classmethod
    def of(cls, found: dict[str, bool], d_star_m: float, paths_m: Sequence[float]) -> "Verdict":
        sr, longest_m = sum(found.values()) / max(len(found), 1), max(paths_m, default=0.0)
        efficiency = 1.0 if longest_m <= d_star_m else d_star_m / (longest_m or math.nan)
        return cls(found, sr, sr * efficiency, d_star_m)

    def __str__(self) -> str:
        return f"SR {self.sr:.2f}" + ("" if math.isnan(self.spl) else f", SPL {self.spl:.2f}")


def path_to_view_m(places: Places, point: Point2, viewpoints: Sequence[int]) -> float:
    """How far it is by path to the nearest viewpoint, or inf if there is none."""
    place, off_lattice_m = places.nearest(point)
    for up_to_m in _SEARCHED_M:
        path_m = float(places.distances_m(place, up_to_m)[viewpoints].min(initial=math.inf))
        if path_m < math.inf:
            break
    return off_lattice_m + path_m


def nearest_places(offs_m: Floats) -> Ints:
    """Given how far each is from a point: those on it, or else all that are about the nearest."""
    on_it_m, least_m = CELL_M / math.sqrt(2), offs_m.min()
    return np.flatnonzero(offs_m <= (on_it_m if least_m <= on_it_m else least_m + _AS_NEAR_M))


def best_longest_route_m(
    robots: Sequence[tuple[_Body, _Stop]],
    stops: Mapping[_Body, Sequence[Sequence[_Stop]]],
    distance_m: Callable[[_Body, _Stop, _Stop], float],
) -> float:
    """The longest route of a team that knows everything, and splits the goals best: d*.

    Each robot has a body and a start. For each body, `stops` lists where it may visit each goal.
    A goal that none can visit is left out.
    """

    @cache
    def route_m(body: _Body, at: _Stop, goals: frozenset[int]) -> float:
        return min(
            (
                distance_m(body, at, stop) + route_m(body, stop, goals - {goal})
                for goal in goals
                for stop in stops[body][goal]
            ),
            default=math.inf if goals else 0.0,
        )

    @cache
    def team_m(robot: int, goals: frozenset[int]) -> float:
        """The best that the robots from this one on can do with `goals`."""
        if robot == len(robots) - 1:
            return route_m(*robots[robot], goals)
        choices = product((False, True), repeat=len(goals))
        shares = (frozenset(compress(goals, choice)) for choice in choices)
        return min(
            max(route_m(*robots[robot], share), team_m(robot + 1, goals - share))
            for share in shares
        )

    by_goal = zip(*stops.values(), strict=True)
    to_visit = frozenset(goal for goal, each in enumerate(by_goal) if any(each))
    return team_m(0, to_visit) if len(to_visit) <= MAX_GOALS else math.nan
