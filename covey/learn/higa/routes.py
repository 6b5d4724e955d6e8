"""Exact open routes through every subset of a few places. A subset is a bit mask."""

import numpy as np

from covey.core.arrays import Floats, compiled


@compiled
def routes_m(first_m: Floats, between_m: Floats) -> Floats:
    """Of shape (origins, subsets), from the path from each origin to each place."""
    places = len(between_m)
    onward_m = np.full((1 << places, places), np.inf)  # through a subset, from one of its places
    lengths_m = np.full((len(first_m), 1 << places), np.inf)
    lengths_m[:, 0] = 0.0
    for subset in range(1, 1 << places):
        for first in range(places):
            if subset >> first & 1:
                rest = subset ^ (1 << first)
                least_m = np.inf if rest else 0.0
                for second in range(places):
                    least_m = min(least_m, between_m[first, second] + onward_m[rest, second])
                onward_m[subset, first] = least_m
                for origin in range(len(first_m)):
                    length_m = first_m[origin, first] + least_m
                    lengths_m[origin, subset] = min(lengths_m[origin, subset], length_m)
    return lengths_m


@compiled
def shared(ones: Floats, others: Floats) -> Floats:
    """The least that each subset costs two parties in all, who split it between them."""
    costs = np.full(len(ones), np.inf)
    for subset in range(len(ones)):
        part = subset
        while True:
            costs[subset] = min(costs[subset], ones[part] + others[subset ^ part])
            if part == 0:
                break
            part = (part - 1) & subset
    return costs
