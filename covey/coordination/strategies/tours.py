"""Sharing stops among robots so that the search is likely to end after little driving.

It is a min-max vehicle routing problem in which a stop may be left out at a price, and in which all
stop once every goal is found. The routes are kept in one sequence, in which a robot's number begins
its route and higher numbers are stops. The search takes out a stop with its neighbours and puts
each back where it does least harm.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, compiled

_TOTAL_WEIGHT = 0.1  # so that a robot with slack does not wander
_RUIN = 4
_NO_CHANCE = 1e-6  # of finding every goal
_ANY_WAY_M = 1e5  # more than any path, and less than the lack of one


class Problem(NamedTuple):
    """Each array has an entry for each robot, and then for each stop."""

    robots: int
    between_m: Floats  # (from, to)
    extra_m: Floats  # what a robot has driven already, or will drive at a stop
    price_m: Floats  # of leaving a stop out
    finds: Floats  # (entry, goal): the chance of finding it there, or by a robot's work in hand


def plan_tours(problem: Problem) -> list[list[int]]:
    """For each robot, its stops in order. Stops are counted from 0."""
    if problem.finds.sum(axis=0).prod() < _NO_CHANCE:  # as with many goals, which are dear to weigh
        problem = problem._replace(finds=np.zeros((len(problem.finds), 0)))
    stops = np.arange(problem.robots, len(problem.price_m))
    stops = stops[np.argsort(-problem.price_m[stops], kind="stable")]
    neighbours = stops[np.argsort(problem.between_m[stops][:, stops], kind="stable")[:, :_RUIN]]
    tours: list[list[int]] = []
    for entry in _search(problem, stops, neighbours):
        if entry < problem.robots:
            tours.append([])
        else:
            tours[-1].append(entry - problem.robots)
    return tours


@compiled
def _search(problem: Problem, stops: Ints, neighbours: Ints) -> list[int]:
    scratch = np.empty(len(problem.price_m)), np.empty(problem.finds.shape[1])
    best = list(range(problem.robots))
    for stop in stops:
        _insert(problem, best, stop, _ANY_WAY_M, scratch)
    least_m = _cost_m(problem, best, scratch)
    for near in neighbours:
        trial = [entry for entry in best if entry not in near]
        for stop in near:
            _insert(problem, trial, stop, problem.price_m[stop], scratch)
        cost_m = _cost_m(problem, trial, scratch)
        if cost_m < least_m:
            best, least_m = trial, cost_m
    return best


@compiled
def _insert(
    problem: Problem, sequence: list[int], stop: int, price_m: float, scratch: tuple[Floats, Floats]
) -> None:
    """Put `stop` at its best place, unless that costs more than `price_m`."""
    best, least_m = 0, _driving_m(problem, sequence, scratch) + price_m
    sequence.append(stop)
    for place in range(len(sequence) - 1, 0, -1):
        cost_m = _driving_m(problem, sequence, scratch)
        if cost_m < least_m:
            best, least_m = place, cost_m
        sequence[place], sequence[place - 1] = sequence[place - 1], stop
    sequence.pop(0)
    if best > 0:
        sequence.insert(best, stop)


@compiled
def _cost_m(problem: Problem, sequence: list[int], scratch: tuple[Floats, Floats]) -> float:
    prices_m = sum([problem.price_m[entry] for entry in sequence])
    return _driving_m(problem, sequence, scratch) - prices_m


@compiled
def _driving_m(problem: Problem, sequence: list[int], scratch: tuple[Floats, Floats]) -> float:
    """The longest route is taken as a 4-norm, which also rewards shortening the runner-up."""
    odometers_m, found = scratch
    odometer_m = fourth_powers = total_m = 0.0
    previous = 0
    for place, entry in enumerate(sequence):
        if entry < problem.robots:
            fourth_powers, total_m = fourth_powers + odometer_m**4, total_m + odometer_m
            odometer_m = 0.0
        else:
            odometer_m += problem.between_m[previous, entry]
        odometer_m += problem.extra_m[entry]
        odometers_m[place], previous = odometer_m, entry
    longest_m = math.sqrt(math.sqrt(fourth_powers + odometer_m**4))
    spared_m = _spared_m(problem.finds, sequence, odometers_m[: len(sequence)], found)
    return longest_m - spared_m + _TOTAL_WEIGHT * (total_m + odometer_m)


@compiled
def _spared_m(finds: Floats, sequence: list[int], odometers_m: Floats, found: Floats) -> float:
    """How much of the longest route is likely not to be driven, since every goal is found first."""
    if not len(found):
        return 0.0
    found[:] = 0.0
    spared_m = so_far_m = all_found = 0.0
    for _ in range(len(sequence)):
        place = odometers_m.argmin()
        spared_m += all_found * (odometers_m[place] - so_far_m)
        so_far_m, odometers_m[place], all_found = odometers_m[place], np.inf, 1.0
        for goal in range(len(found)):
            found[goal] += finds[sequence[place], goal]
            all_found *= found[goal]
    return spared_m
