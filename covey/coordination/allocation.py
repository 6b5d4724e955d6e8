"""Implicit allocation: who gets a piece of work that two robots want.

Nobody asks and nobody waits. A robot takes work and announces a bid. When two bids conflict, both
robots compare the same two announced costs and so agree: the lower cost keeps the work, and at
equal cost the first name does. A robot that does not hold the work must beat the holder by a margin
before it tries, so work does not pass back and forth.
"""

import math
from collections.abc import Mapping

from covey.coordination.intents import Bid

SAME_FRONTIER_M = 1.8
_TAKEOVER_MARGIN_M = 1.5


def conflict(one: Bid, other: Bid) -> bool:
    if one.goal_id is not None or other.goal_id is not None:
        return one.goal_id == other.goal_id
    return math.dist(one.target, other.target) < SAME_FRONTIER_M


def may_take(name: str, wanted: Bid, announced: Bid | None, others: Mapping[str, Bid]) -> bool:
    """Whether robot `name`, whose last bid was `announced`, may bid for `wanted`."""
    if announced is not None and conflict(wanted, announced):
        cost_m = announced.cost_m
    else:
        cost_m = wanted.cost_m + _TAKEOVER_MARGIN_M
    return all(
        (cost_m, name) < (bid.cost_m, other)
        for other, bid in others.items()
        if conflict(wanted, bid)
    )
