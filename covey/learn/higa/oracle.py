"""The teacher, which knows the walls, where the goals are, and which will never be recognised.

It tries each leg for each robot, followed by the best routes for the whole team through what is
really left to do. The regret of a leg is what it adds to the longest robot's path.
"""

from functools import reduce

import numpy as np

from covey.coordination.strategies.higa.assigners import decode
from covey.coordination.strategies.higa.legs import Legs
from covey.core.arrays import Floats, Ints
from covey.core.geometry import Point2
from covey.learn.higa.routes import routes_m, shared
from covey.learn.higa.world import World, points_of

_MAX_STOPS = 8
_SAME_STOP_M = 2.5
_LEAST_CHANCE = 0.06  # that makes a place a stop
_SOFTNESS_M = 5.0  # of the maximum over robots, so that it also pays to shorten the runner-up
_MAX_HEAD_START_M = 8.0
_LOYALTY_M = 0.5
_DELAY_M = 1.0  # for resting with work in store, since time is limited too
_MAX_REGRET_M = 6.0  # how bad a bad leg is need not be learned
_FAR_M = 100.0


def teach(world: World, legs: Legs) -> tuple[Ints, Floats]:
    """Its assignment, and each robot's regret for each goal and for resting."""
    costs = np.exp(_paths_m(world, legs) / _SOFTNESS_M)
    bests = costs.min(axis=1)
    nobody = np.append(0.0, np.full(costs.shape[2] - 1, np.inf))
    totals = np.empty(costs.shape[:2])
    for robot, own in enumerate(costs):
        others = reduce(shared, np.delete(bests, robot, 0), nobody)
        totals[robot] = (own + others[::-1]).min(axis=1)  # each subset with its complement
    regrets_m = _SOFTNESS_M * np.log(totals / totals.min())
    return decode(legs, -regrets_m.clip(max=_FAR_M)), regrets_m.clip(max=_MAX_REGRET_M)


def _paths_m(world: World, legs: Legs) -> Floats:
    """Each robot's whole path, for each leg or rest and each subset of the stops after it."""
    stops = _stops(world, legs)
    ends = [
        end
        for robot, columns in zip(legs.robots, legs.ends.tolist(), strict=True)
        for end in (*(legs.prospects[column].stand for column in columns), robot.at)
    ]
    to_stops_m = world.true_paths.between_m(stops, [*stops, *ends]).T.copy()
    paths_m = routes_m(to_stops_m[len(stops) :], to_stops_m[: len(stops)])
    paths_m = paths_m.reshape(len(legs.robots), len(legs.goals) + 1, -1)
    driven_m = np.array([robot.driven_m for robot in legs.robots])
    paths_m += (driven_m - driven_m.max()).clip(min=-_MAX_HEAD_START_M)[:, None, None]
    paths_m[:, :-1] += (legs.lengths_m - _LOYALTY_M * legs.goes_on)[..., None]
    paths_m[:, -1, 1:] += _DELAY_M
    subsets = np.arange(paths_m.shape[2])
    for stop, goal in enumerate(np.flatnonzero(legs.is_sighted)[: len(stops)]):
        paths_m[:, goal, (subsets >> stop & 1) == 0] = np.inf  # whoever takes it sees it through
    return paths_m


def _stops(world: World, legs: Legs) -> list[Point2]:
    """The sightings, the goals that are yet to be seen, and the likely places.

    A robot cannot make straight for a hidden goal, so the places keep searching worth its while.
    """
    stops = [each.stand for each in legs.prospects[: legs.is_sighted.sum()]]
    sought = [hunt for hunt in world.hunts if hunt.id in legs.goals and hunt.doubt > 0]
    findable = [hunt for hunt in sought if hunt.certainty and hunt.doubt >= 1]
    stops += points_of(world.beside[[hunt.word_of for hunt in findable if not hunt.is_sighted]])

    chances = (legs.doubts[:, None] * legs.chances)[~legs.is_sighted].max(axis=0, initial=0)
    chances *= legs.values.any(axis=(0, 1))
    if len(findable) < len(sought):  # no find will end the search, so every leg must be driven
        chances[legs.ends[np.isfinite(legs.lengths_m) & ~legs.is_sighted]] += _LEAST_CHANCE
    for column in np.argsort(-chances, kind="stable").tolist():
        if len(stops) >= _MAX_STOPS or chances[column] < _LEAST_CHANCE:
            break
        stand = legs.prospects[column].stand
        if (world.true_paths.between_m(stops, [stand]) > _SAME_STOP_M).all():
            stops.append(stand)
    return stops[:_MAX_STOPS]
