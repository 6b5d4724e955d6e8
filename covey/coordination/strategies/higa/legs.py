"""The fixed low-level policy: where each robot would go next, were it given each goal.

A robot goes to its goal's sighting. Without one, it goes to the frontier, unsearched spot or long
shot with the best chance of that goal for the drive, among those that no teammate has bid for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import distance

from covey.coordination.allocation import SAME_FRONTIER_M
from covey.coordination.strategies.chances import LONG_SHOT_SHARE, ONLY_MAPPING, shares_in
from covey.coordination.strategy import Outlook, Peer, Prospect
from covey.core.arrays import Floats, Ints, Mask

_NEAR_M = 1.5  # within which nearness is no great merit
_SAME_PLACE_M = 1.0  # a frontier recedes as the robot comes near
_LOYALTY = 1.4  # in favour of the place in hand
_DETOUR_SHARE = 0.25  # of the pilot's own cost, which knows of tight places and turning

_MISSION_WORTH_M = 160.0  # of driving, shared among the goals
_LEAST_FIND_WORTH_M = 32.0
_ALWAYS_WORTH_M2 = 2.0  # a room, which "not found" must never leave unseen


@dataclass(frozen=True)
class Legs:
    """The work as one robot sees it. Robots and goals are sorted, so that equal copies agree."""

    robots: list[Peer]  # itself too
    own: int
    goals: list[str]
    doubts: Floats
    is_sighted: Mask  # of each goal
    prospects: list[Prospect]  # the sighted goals' sightings, in their order, and then places
    is_frontier: Mask
    chances: Floats  # (goal, prospect)
    paths_m: Floats  # from the robots and then the sightings, to the robots and then the prospects
    is_in_hand: Mask  # (robot, prospect), as announced
    values: Floats  # (robot, goal, prospect), and 0 where it would not go
    ends: Ints  # (robot, goal): the prospect that it would go to
    lengths_m: Floats  # (robot, goal), and infinite where it can do nothing for the goal

    @property
    def goes_on(self) -> Mask:
        """For each robot and goal, whether that leg is the one that it has announced."""
        return np.take_along_axis(self.is_in_hand, self.ends, 1) & np.isfinite(self.lengths_m)


def legs_in(outlook: Outlook, peers: Sequence[Peer]) -> Legs | None:
    """None if this robot has nothing to do for any goal. It plans with `peers` alone."""
    doubts = outlook.doubts or ONLY_MAPPING
    seen = {each.goal_id: each for each in (*outlook.pursued, *outlook.sightings)}
    sought = _sought({goal: doubt for goal, doubt in doubts.items() if goal not in seen})
    goals = sorted(goal for goal in doubts if goal in seen or goal in sought)
    sightings = [seen[goal] for goal in goals if goal in seen]
    long_shots = [each for each in outlook.long_shots if each.goal_id in sought]
    frontiers, spots = (outlook.frontiers, outlook.unsearched) if sought else ((), ())
    prospects = [*sightings, *long_shots, *frontiers, *spots]
    if not prospects:
        return None
    leads = len(sightings) + len(long_shots)
    is_frontier = np.repeat([False, True, False], [leads, len(frontiers), len(spots)])

    chances = np.zeros((len(goals), len(prospects)))
    for column, lead in enumerate(prospects[:leads]):
        share = 1.0 if column < len(sightings) else LONG_SHOT_SHARE
        chances[goals.index(lead.goal_id or ""), column] = share * lead.promise
    if frontiers or spots:
        for goal, shares in zip(doubts, shares_in(outlook), strict=True):
            if goal in sought:
                chances[goals.index(goal), leads:] = shares
    goal_doubts = np.array([doubts[goal] for goal in goals])

    robots, own, paths_m = _team(outlook, peers, sightings, prospects)
    to_prospects_m = paths_m[: len(robots), len(robots) :]
    worths_m = _worths_m(outlook, goal_doubts, chances, leads)
    if any(doubts[goal] >= 1 for goal in sought):
        worths_m[is_frontier & [each.area_m2 >= _ALWAYS_WORTH_M2 for each in prospects]] = np.inf
    worths_m[: len(sightings)] = np.inf

    is_in_hand, is_free = _holds(robots, prospects)
    is_free[own] = [outlook.is_free(each) for each in prospects]
    costs_m = to_prospects_m + _NEAR_M
    costs_m[own] += _DETOUR_SHARE * np.array([each.cost_m for each in prospects])
    appeals = (is_free & (to_prospects_m < worths_m)) * np.where(is_in_hand, _LOYALTY, 1) / costs_m
    values = appeals[:, None] * chances
    ends = values.argmax(axis=2)
    lengths_m = np.where(values.any(axis=2), np.take_along_axis(to_prospects_m, ends, 1), np.inf)
    if np.isinf(lengths_m[own]).all():
        return None
    is_sighted = np.array([goal in seen for goal in goals])
    return Legs(
        *(robots, own, goals, goal_doubts, is_sighted, prospects, is_frontier, chances),
        *(paths_m, is_in_hand, values, ends, lengths_m),
    )


def _sought(doubts: dict[str, float]) -> set[str]:
    """A doubtful claim is searched on for only once every goal has one."""
    unfound = {goal for goal, doubt in doubts.items() if doubt >= 1}
    return unfound or {goal for goal, doubt in doubts.items() if doubt > 0}


def _team(
    outlook: Outlook, peers: Sequence[Peer], sightings: list[Prospect], prospects: list[Prospect]
) -> tuple[list[Peer], int, Floats]:
    """The robots that this one knows a way to, its place among them, and `Legs.paths_m`."""
    doing = outlook.doing
    itself = Peer(
        name=outlook.name, at=outlook.at, driven_m=outlook.driven_m, busy=bool(doing), doing=doing
    )
    robots = sorted([itself, *peers], key=lambda robot: robot.name)
    count, own = len(robots), robots.index(itself)
    places = [*(robot.at for robot in robots), *(each.stand for each in prospects)]
    paths_m = outlook.paths_m(places[: count + len(sightings)], places)
    own_m = paths_m[own, count:]  # the pilot's finer map may know a way that the rough one lacks
    own_m[:] = np.where(np.isfinite(own_m), own_m, [each.cost_m for each in prospects])
    is_near = np.asarray(np.isfinite(paths_m[:count, count:]).any(axis=1))
    is_near[own] = True
    kept = np.append(is_near, np.ones(len(prospects), bool))
    robots = [robot for robot, near in zip(robots, is_near, strict=True) if near]
    return robots, robots.index(itself), paths_m[kept[: len(paths_m)]][:, kept]


def _worths_m(outlook: Outlook, doubts: Floats, chances: Floats, leads: int) -> Floats:
    """How far it pays to drive to each prospect, which is also the rule for giving up."""
    yields = np.append(chances[:, :leads].sum(axis=0), doubts @ chances[:, leads:])
    return yields * max(_MISSION_WORTH_M / max(outlook.goal_count, 1), _LEAST_FIND_WORTH_M)


def _holds(robots: Sequence[Peer], prospects: Sequence[Prospect]) -> tuple[Mask, Mask]:
    """For each robot and prospect, whether it is making for it, and whether it might."""
    targets = np.array([each.target for each in prospects])
    is_place = np.array([each.goal_id is None for each in prospects])
    is_in_hand, is_taken = np.zeros((2, len(robots), len(prospects)), bool)
    for row, robot in enumerate(robots):
        if robot.doing and robot.doing.goal_id is not None:
            is_in_hand[row] = [each.goal_id == robot.doing.goal_id for each in prospects]
        elif robot.doing:
            gaps_m = np.where(is_place, distance.cdist([robot.doing.target], targets)[0], np.inf)
            is_in_hand[row] = gaps_m <= min(gaps_m.min(), _SAME_PLACE_M)
            is_taken[row] = gaps_m < SAME_FRONTIER_M
    return is_in_hand, is_taken | ~is_taken.any(axis=0)
