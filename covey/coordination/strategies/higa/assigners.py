"""From scores for each robot and goal to an assignment, and the assigners that are not learned."""

import zlib
from collections.abc import Callable

import numpy as np
import scipy  # its `optimize` takes 10 MB, and loads only when it is used

from covey.coordination.strategies.higa.legs import Legs
from covey.core.arrays import Floats, Ints

Assigner = Callable[[Legs], Ints]  # for each robot, the index of its goal, or REST
REST = -1

_NEVER = -1e6

_SEARCH_M = 5.0  # the driving that a place is likely to lead to, before the goal is seen
_REST_M = 15.0  # a robot leaves anything farther to its teammates
_LOYALTY_M = 1.5
_LEAD_SHARE = 0.5  # of what a robot has driven beyond the others


def decode(legs: Legs, scores: Floats, first_bonus: float = 0.0) -> Ints:
    """The best assignment, by the Hungarian method. The last column of `scores` is for resting.

    A sighting takes one robot and a search any number, of which the first earns `first_bonus`.
    Not all may rest.
    """
    robots, goals = legs.lengths_m.shape
    seats = np.repeat(np.flatnonzero(~legs.is_sighted), robots - 1)
    columns = np.concatenate([np.arange(goals), seats, np.full(robots - 1, REST)])
    is_possible = np.column_stack([np.isfinite(legs.lengths_m), np.ones(robots, bool)])
    gains = np.where(is_possible, scores, _NEVER)[:, columns]
    gains[:, :goals] += first_bonus
    rows, chosen = scipy.optimize.linear_sum_assignment(gains, maximize=True)
    return np.where(is_possible[rows, columns[chosen]], columns[chosen], REST)


def by_rules(legs: Legs) -> Ints:
    """The least driving in all, to sightings and likely places, sparing whoever has driven most."""
    driven_m = np.array([robot.driven_m for robot in legs.robots])
    costs_m = legs.lengths_m + _SEARCH_M * ~legs.is_sighted - _LOYALTY_M * legs.goes_on
    rests_m = _REST_M - _LEAD_SHARE * (driven_m - driven_m.min())
    return decode(legs, -np.column_stack([costs_m, rests_m]))


class AtRandom:
    """Draws an assignment that covers as many goals as it can, and keeps each pair while it lasts.

    The draw goes by the names of the robot and the goal, so that every robot draws the same.
    """

    def __init__(self) -> None:
        self._held: dict[str, str] = {}

    def __call__(self, legs: Legs) -> Ints:
        scores = np.zeros((len(legs.robots), len(legs.goals) + 1))
        kept = len(legs.robots) + 1.0  # more than any draws could make up for
        for row, robot in enumerate(legs.robots):
            announced = robot.doing.goal_id if robot.doing else None
            for column, goal in enumerate(legs.goals):
                loyalty = 2 if goal == announced else goal == self._held.get(robot.name)
                scores[row, column] = _draw(robot.name, goal) + kept * loyalty
        assigned = decode(legs, scores, first_bonus=1.5 * kept)
        pairs = zip(legs.robots, assigned.tolist(), strict=True)
        self._held = {robot.name: legs.goals[goal] for robot, goal in pairs if goal != REST}
        return assigned


def _draw(robot: str, goal: str) -> float:
    return np.random.default_rng([zlib.crc32(name.encode()) for name in (robot, goal)]).random()
