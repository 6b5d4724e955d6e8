"""The work of searching: frontiers to look beyond, and places that need a closer look."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from covey.coordination.claims import Claimant, convincing
from covey.coordination.openings import LARGE_UNSEEN_M2, Openings, looks_near
from covey.coordination.tasks import SAME_SPOT_M, Situation, Task
from covey.coordination.unsearched import Spots, recognition_range_m, unsearched_spots
from covey.coordination.unviewed import unviewed_spots
from covey.coordination.visits import Visits
from covey.coordination.whereabouts import room_odds
from covey.core.arrays import Floats, Mask
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.mapping.districts import MOST_AT_ONCE_CELLS
from covey.navigation.routes import Routes, find_routes
from covey.navigation.viewpoints import Eyes
from covey.perception.perceiver import Perceiver

_WELL_INSIDE = 0.65  # of the range, so that a spot's far side is in it too
_LEADS_THERE_M = 3.0
_ROOM_LOOK_M = 3.0
_KEEP_S = 5.9


class _KeptSpots(NamedTuple):
    spots: Spots
    ranges_m: list[float]
    made_s: float


class Scout:
    def __init__(
        self, visits: Visits, claimant: Claimant, perceiver: Perceiver, eyes: Eyes
    ) -> None:
        self._visits = visits
        self._abilities = visits.abilities
        self._claimant = claimant
        self._perceiver = perceiver
        self._eyes = eyes
        self._openings = Openings(eyes)
        self._kept: _KeptSpots | None = None
        self._lead_nowhere: set[Point2] = set()  # the frontiers, when last none was worth reaching

    def explorations(self, situation: Situation) -> list[Task]:
        """The frontiers that this robot can look beyond."""
        looks = self._abilities.telling_looks()
        openings = self._openings.by_turns(situation.frontiers, looks, situation.routes)
        goals = self._claimant.open_goals()
        points = np.reshape([opening.viewpoint.look_at for opening in openings], (-1, 2))
        promises = self._perceiver.promise(points, goals)
        areas_m2 = np.array([opening.gain_m2 for opening in openings])
        # The way to a thing that has been seen may still have to be found.
        for goal in goals:
            worthy = itertools.chain(*self._claimant.worth_visiting(goal))
            for candidate in filter(convincing, worthy):
                if not self._visits.viewpoint_of(goal, candidate, situation):
                    near = np.linalg.norm(points - candidate.box.xy, axis=1) < _LEADS_THERE_M
                    promises[near], areas_m2[near] = 1, areas_m2[near].clip(min=LARGE_UNSEEN_M2)
        return [
            Task.at(
                opening.viewpoint, situation, area_m2=float(areas_m2[n]), promise=float(promises[n])
            )
            for n, opening in enumerate(openings)
        ]

    def close_looks(self, situation: Situation, doubts: Mapping[Goal, float]) -> list[Task]:
        """The furniture on which a goal could have been overlooked."""
        sizes_m = {
            goal: size_m
            for goal, doubt in doubts.items()
            if doubt > 0 and (size_m := self._perceiver.typical_size_m(goal))
        }
        if not sizes_m:
            return []
        ranges_m = [recognition_range_m(size_m) for size_m in sizes_m.values()]
        shares = [doubts[goal] / sum(doubts.values()) for goal in sizes_m]
        spots = self._unsearched(situation, ranges_m, shares)
        within_m = _WELL_INSIDE * float(np.average(ranges_m, weights=shares))
        return self._looks_at(spots, within_m, situation)

    def room_looks(self, situation: Situation) -> list[Task]:
        """The places that only a lidar has seen, or no camera since a goal's thing was moved."""
        may_be_any = self._abilities.has_lidar_map or self._perceiver.since
        if not (self._visits.has_camera and may_be_any and self._claimant.goal_count):
            return []
        spots = unviewed_spots(situation.routes.floor, self._perceiver.cameras)
        return self._looks_at(spots, _ROOM_LOOK_M, situation)

    def odds(self, situation: Situation, goals: Sequence[Goal], places: Floats) -> Floats:
        floor, cells = situation.routes.floor, self._eyes.at_eye_level(situation.routes)
        rooms = [self._perceiver.rooms(goal) for goal in goals]
        return room_odds(floor, cells, self._perceiver.clues(), rooms, places)

    def blockage(self, situation: Situation) -> Point2 | None:
        """Where a way that was once open now cuts the robot off from a frontier, if one does."""
        routes, floor = situation.routes, situation.routes.floor
        if self._lead_nowhere.issuperset(situation.frontiers):  # an idle robot asks again and again
            return None
        reopened = find_routes(floor, situation.pose.xy, reopened=routes.obstructed())
        openings = self._openings.afresh(
            situation.frontiers, self._abilities.telling_looks(), reopened
        )
        large = [each for each in openings if each.gain_m2 > LARGE_UNSEEN_M2]
        self._lead_nowhere = set() if large else set(situation.frontiers)
        if not large:
            return None
        is_cut_off = _cut_off(routes, reopened)
        for opening in large:
            path = reopened.path_to(opening.viewpoint.stand)
            cut_off = is_cut_off[tuple(floor.cells_of(path).T)]
            if cut_off.any():
                beyond = path[cut_off.argmax() :]
                x, y = beyond[floor.sample(routes.slack_m, beyond).argmin()]
                return float(x), float(y)
        return None

    def _unsearched(
        self, situation: Situation, ranges_m: list[float], shares: list[float]
    ) -> Spots:
        """A building has so much furniture that the answer is kept for a few seconds."""
        floor, kept = situation.routes.floor, self._kept
        if kept and kept.ranges_m == ranges_m and abs(situation.now_s - kept.made_s) < _KEEP_S:
            return kept.spots
        cells = self._eyes.at_eye_level(situation.routes)
        spots = unsearched_spots(floor, cells, self._perceiver.cameras, ranges_m, shares)
        if floor.cells.size > MOST_AT_ONCE_CELLS:
            self._kept = _KeptSpots(spots, ranges_m, situation.now_s)
        return spots

    def _looks_at(self, spots: Spots, within_m: float, situation: Situation) -> list[Task]:
        routes, points = situation.routes, spots.points.copy()
        points[:, 2] -= routes.floor.ground_under(points[:, :2])
        since, places = self._perceiver.since, points[:, :2].tolist()
        looks = [look for look in self._abilities.telling_looks() if look.epoch >= since]
        due = [
            row
            for row, near in enumerate(looks_near(places, looks))
            if all(math.dist(places[row], look.at) > SAME_SPOT_M for look in near)
        ]
        views = self._eyes.views_over(routes, points[due], within_m)
        return [
            Task.at(view, situation, area_m2=area_m2, needs_keyframe=True)
            for view, area_m2 in zip(views, spots.areas_m2[due].tolist(), strict=True)
            if view
        ]


def _cut_off(routes: Routes, reopened: Routes) -> Mask:
    """The lost ways that lead to open floor, unlike the edge of a table that was seen late."""
    is_lost = np.isfinite(reopened.cost_m) & np.isinf(routes.cost_m)
    is_open = is_lost & (routes.floor.slack_m >= 0)
    return np.asarray(ndimage.binary_propagation(is_open, np.ones((3, 3)), is_lost))
