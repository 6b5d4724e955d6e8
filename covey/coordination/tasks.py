"""The work that a robot could take on from where it stands, each piece with its cost."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from covey.coordination.abilities import Abilities
from covey.coordination.claims import Claimant, convincing, promise
from covey.coordination.dispatch import Dispatch
from covey.coordination.intents import Bid, Intent
from covey.coordination.notes import Claim, Look
from covey.coordination.stands import Stands, cheapest_stand
from covey.coordination.strategy import Prospect
from covey.coordination.unsearched import Spots, recognition_range_m, unsearched_spots
from covey.coordination.unviewed import unviewed_spots
from covey.coordination.verdicts import LEFT_TO_A_TEAMMATE, NO_WAY, Setbacks
from covey.coordination.whereabouts import room_odds
from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal
from covey.navigation.framing import Framing
from covey.navigation.routes import Routes, find_routes
from covey.navigation.viewpoints import Eyes, Opening, Viewpoint
from covey.perception.perceiver import Candidate, Perceiver

SAME_SPOT_M = 0.5
_LARGE_UNSEEN_M2 = 2.0
_TURN_COST_M_PER_RAD = 0.4
_WELL_INSIDE = 0.65  # of the range, so that a spot's far side is in it too
_LEADS_THERE_M = 3.0
_MISPLACED_M = 0.6
_ROOM_LOOK_M = 3.0
_WITHIN_REACH_M = 0.9  # from the robot's edge to a thing's
_LEAD_HEIGHT_M, _LEAD_RANGE_M = 0.5, 2.0
_FRESH_LOOK_S = 30.0
_MOST_LOOKS = 3  # beyond a frontier with much behind it
_DETOUR = 2.0  # the way through unmapped space, over the straight line


@dataclass(frozen=True, eq=False)
class Situation:
    """What one step of the mind has worked out about the robot's surroundings."""

    now_s: float
    pose: Pose
    driven_m: float
    routes: Routes
    frontiers: Sequence[Point2]
    teammates: Mapping[str, Intent]  # those whose frames are aligned with ours
    bids: Mapping[str, Bid]  # theirs, and the others' bids for goals, which need no frame
    has_looked: bool = True  # with its first camera, if it has arrived to examine something


@dataclass(frozen=True, kw_only=True)
class Task(Prospect):
    """A prospect, with what the search needs in order to see it through."""

    goal: Goal | None = None
    candidate: Candidate | None = None
    needs_keyframe: bool = False  # the models must look on arrival, and the robot waits for them
    is_last_resort: bool = False

    @classmethod
    def at(cls, viewpoint: Viewpoint, situation: Situation, **details: Any) -> Self:
        pose, (stand, target) = situation.pose, (viewpoint.stand, viewpoint.look_at)
        turn_rad = abs(pose.bearing_to(target if viewpoint.is_near(pose) else stand))
        cost_m = situation.routes.cost_to(stand) + _TURN_COST_M_PER_RAD * turn_rad
        return cls(target=target, stand=stand, cost_m=cost_m, **details)

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.stand, self.target)

    @property
    def is_frontier(self) -> bool:
        return self.candidate is None and not self.needs_keyframe

    def is_examining(self, pose: Pose) -> bool:
        return self.needs_keyframe and self.viewpoint.is_reached(pose)


@dataclass(frozen=True, kw_only=True)
class Steered(Task):
    """A move that a VLM has chosen, and that the search only reports."""

    why: str  # for operators

    @classmethod
    def to(cls, viewpoint: Viewpoint, situation: Situation, why: str, goal: Goal | None) -> Self:
        task = cls.at(viewpoint, situation, why=why, goal=goal, goal_id=goal.id if goal else None)
        can_be_bid = math.isfinite(task.cost_m)
        return task if can_be_bid else replace(task, cost_m=0.0)


def way_to_lead(goal: Goal, lead: Point2, frontier: Task) -> Task:
    """A frontier as the start of the way to a place where the goal may be."""
    cost_m = frontier.cost_m + _DETOUR * math.dist(frontier.target, lead)
    return replace(frontier, cost_m=cost_m, goal_id=goal.id, goal=goal)


def bid_for(prospect: Prospect) -> Bid:
    return Bid(
        target=prospect.target,
        stand=prospect.stand,
        cost_m=round(prospect.cost_m, 2),
        goal_id=prospect.goal_id,
    )


def _looks_near(places: Sequence[Point2], looks: Sequence[Look]) -> list[list[Look]]:
    """For each place, the few that may have been at the same spot. A building has hundreds."""
    if not (places and looks):
        return [[] for _ in places]
    near = KDTree([look.at for look in looks]).query_ball_point(places, 1.01 * SAME_SPOT_M)
    return [[looks[row] for row in rows] for rows in near]


class TaskFinder:
    def __init__(
        self,
        abilities: Abilities,
        claimant: Claimant,
        dispatch: Dispatch,
        perceiver: Perceiver,
        eyes: Eyes,
        framing: Framing | None,
    ) -> None:
        self.abilities = abilities
        self.has_camera = framing is not None
        self._claimant = claimant
        self._dispatch = dispatch
        # By goal id, for a thing that did not show on the way up: the looks taken at it since.
        self._unseen: dict[str, int] = {}
        self._looked_s: dict[str, float] = {}  # by goal id
        self._perceiver = perceiver
        self._eyes = eyes
        self._stands = Stands(framing)
        self.setbacks = Setbacks()

    def inspection(self, goal: Goal, situation: Situation, long_shot: bool = False) -> Task | None:
        """The goal's best candidate in reach, or the nearest of several that are as good."""
        for equals in self._claimant.worth_visiting(goal, long_shot):
            tasks = [
                Task.at(
                    viewpoint,
                    situation,
                    promise=promise(candidate),
                    goal_id=goal.id,
                    goal=goal,
                    candidate=candidate,
                    needs_keyframe=not self._is_claim(goal, candidate, situation),
                )
                for candidate in equals
                if (viewpoint := self._way_to(goal, candidate, situation))
            ]
            if tasks:
                return min(tasks, key=lambda task: task.cost_m)
        return None

    def must_first_see(self, goal: Goal, candidate: Candidate, situation: Situation) -> bool:
        """Ask on arrival. A remembered thing may have gone, and its place not show from here."""
        looked_s = self._looked_s.get(goal.id, -math.inf)
        if goal.id in self._dispatch.goal_ids and abs(situation.now_s - looked_s) > _FRESH_LOOK_S:
            self._unseen.setdefault(goal.id, 0)
        if is_claim := self._is_claim(goal, candidate, situation):
            self._unseen.pop(goal.id, None)
        return not is_claim

    def has_looked(self, goal_id: str, now_s: float) -> None:
        """The first look is from where it would claim, and the second from where it shows."""
        if self._unseen.pop(goal_id, None) == 0:
            self._unseen[goal_id] = 1
        else:
            self._looked_s[goal_id] = now_s

    def distant_claim(self, goal: Goal, situation: Situation) -> Task | None:
        """For a thing that no way leads near: to claim it from where it was seen."""
        routes = situation.routes
        for candidate in itertools.chain(*self._claimant.worth_visiting(goal)):
            stand = candidate.seen_from
            can = self._claimant.would_claim(goal, candidate) and routes.cost_to(stand) < math.inf
            if can and not self._leaves(goal, candidate, situation):
                return Task.at(
                    Viewpoint(stand, candidate.box.xy),
                    situation,
                    goal_id=goal.id,
                    goal=goal,
                    candidate=candidate,
                    is_last_resort=True,
                )
        return None

    def look_at_lead(self, goal: Goal, lead: Point2, situation: Situation) -> Task | None:
        """To examine a place where the goal may be, though no candidate is known there."""
        point = np.array([(*lead, _LEAD_HEIGHT_M)])
        (view,) = self._eyes.views_over(situation.routes, point, _LEAD_RANGE_M)
        if view is None:
            return None
        return Task.at(view, situation, goal_id=goal.id, goal=goal, needs_keyframe=True)

    def explorations(self, situation: Situation) -> list[Task]:
        """The frontiers that this robot can look beyond."""
        openings = self._openings(situation, situation.routes)
        goals = self._claimant.open_goals()
        points = np.reshape([opening.viewpoint.look_at for opening in openings], (-1, 2))
        promises = self._perceiver.promise(points, goals)
        areas_m2 = np.array([opening.gain_m2 for opening in openings])
        # The way to a thing that has been seen may still have to be found.
        for goal in goals:
            for candidate in itertools.chain(*self._claimant.worth_visiting(goal)):
                if convincing(candidate) and not self._viewpoint_of(goal, candidate, situation):
                    near = np.linalg.norm(points - candidate.box.xy, axis=1) < _LEADS_THERE_M
                    promises[near], areas_m2[near] = 1, areas_m2[near].clip(min=_LARGE_UNSEEN_M2)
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
        floor, cells = situation.routes.floor, self._eyes.at_eye_level(situation.routes)
        ranges_m = [recognition_range_m(size_m) for size_m in sizes_m.values()]
        shares = [doubts[goal] / sum(doubts.values()) for goal in sizes_m]
        spots = unsearched_spots(floor, cells, self._perceiver.cameras, ranges_m, shares)
        within_m = _WELL_INSIDE * float(np.average(ranges_m, weights=shares))
        return self._looks_at(spots, within_m, situation)

    def room_looks(self, situation: Situation) -> list[Task]:
        """The places that only a lidar has seen, or no camera since a goal's thing was moved."""
        may_be_any = self.abilities.has_lidar_map or self._perceiver.since
        if not (self.has_camera and may_be_any and self._claimant.goal_count):
            return []
        spots = unviewed_spots(situation.routes.floor, self._perceiver.cameras)
        return self._looks_at(spots, _ROOM_LOOK_M, situation)

    def odds(self, situation: Situation, goals: Sequence[Goal], places: Floats) -> Floats:
        floor, cells = situation.routes.floor, self._eyes.at_eye_level(situation.routes)
        rooms = [self._perceiver.rooms(goal) for goal in goals]
        return room_odds(floor, cells, self._perceiver.clues(), rooms, places)

    def misplaced_claims(self, situation: Situation) -> Iterator[Claim]:
        """Own claims that were made before the map showed a far better place to see the thing."""
        for goal, claim, evidence in self._claimant.own_claims():
            stands = self._stands_for(goal, evidence, None, situation)
            away_m = np.linalg.norm(stands - claim.made_at.xy, axis=1)
            if len(stands) and away_m.min() > _MISPLACED_M:
                yield claim

    def blockage(self, situation: Situation) -> Point2 | None:
        """Where a way that was once open now cuts the robot off from a frontier, if one does."""
        routes, floor = situation.routes, situation.routes.floor
        reopened = find_routes(floor, situation.pose.xy, reopened=True)
        for opening in self._openings(situation, reopened):
            if opening.gain_m2 <= _LARGE_UNSEEN_M2:
                continue
            path = reopened.path_to(opening.viewpoint.stand)
            cut_off = np.isinf(routes.cost_m[tuple(floor.cells_of(path).T)])
            if cut_off.any():
                beyond = path[cut_off.argmax() :]
                x, y = beyond[floor.sample(routes.slack_m, beyond).argmin()]
                return float(x), float(y)
        return None

    def _openings(self, situation: Situation, routes: Routes) -> list[Opening]:
        frontiers, openings = situation.frontiers, []
        nearby = _looks_near(frontiers, self.abilities.telling_looks())
        for frontier, looks in zip(frontiers, nearby, strict=True):
            tried = [look.stand for look in looks if math.dist(look.at, frontier) < SAME_SPOT_M]
            opening = len(tried) < _MOST_LOOKS and self._eyes.opening(routes, frontier, tried)
            if opening and (not tried or opening.gain_m2 > _LARGE_UNSEEN_M2):
                openings.append(opening)
        return openings

    def _way_to(self, goal: Goal, candidate: Candidate, situation: Situation) -> Viewpoint | None:
        leaves = self._leaves(goal, candidate, situation)
        viewpoint = None if leaves else self._viewpoint_of(goal, candidate, situation)
        setback = LEFT_TO_A_TEAMMATE if leaves else None if viewpoint else NO_WAY
        self.setbacks.note(goal, candidate, setback)
        return viewpoint

    def _is_claim(self, goal: Goal, candidate: Candidate, situation: Situation) -> bool:
        """Whether a visit would be to claim it, and not to examine it."""
        if not self._claimant.would_claim(goal, candidate):
            return False
        if goal.id not in self._unseen or self._perceiver.is_vouched_for(candidate.box):
            return True
        if self._unseen[goal.id] == 0:
            return False
        tried = self._claimant.examined_from(goal, candidate)
        return not len(self._stands_for(goal, candidate, tried, situation))

    def _viewpoint_of(
        self, goal: Goal, candidate: Candidate, situation: Situation
    ) -> Viewpoint | None:
        is_close_up = self._is_claim(goal, candidate, situation) or (
            self._unseen.get(goal.id) == 0 and self._claimant.would_claim(goal, candidate)
        )
        tried = None if is_close_up else self._claimant.examined_from(goal, candidate)
        stands = self._stands_for(goal, candidate, tried, situation)
        return cheapest_stand(stands, candidate.box, situation.routes)

    def _looks_at(self, spots: Spots, within_m: float, situation: Situation) -> list[Task]:
        routes, points = situation.routes, spots.points.copy()
        points[:, 2] -= routes.floor.ground_under(points[:, :2])
        since, places = self._perceiver.since, points[:, :2].tolist()
        looks = [look for look in self.abilities.telling_looks() if look.epoch >= since]
        due = [
            row
            for row, near in enumerate(_looks_near(places, looks))
            if all(math.dist(places[row], look.at) > SAME_SPOT_M for look in near)
        ]
        views = self._eyes.views_over(routes, points[due], within_m)
        return [
            Task.at(view, situation, area_m2=area_m2, needs_keyframe=True)
            for view, area_m2 in zip(views, spots.areas_m2[due].tolist(), strict=True)
            if view
        ]

    def _leaves(self, goal: Goal, candidate: Candidate, situation: Situation) -> bool:
        """Whether its body cannot get to a thing, and a teammate's might."""
        if not self.abilities.may_leave(goal.id, situation.teammates):
            return False
        box, stands = candidate.box, self._stands_for(goal, candidate, None, situation)
        beside_m = (np.abs(stands - box.xy) - np.divide(box.size[:2], 2)).clip(min=0)
        reach_m = situation.routes.floor.chassis.radius_m + _WITHIN_REACH_M
        if (np.linalg.norm(beside_m, axis=1) < reach_m).any():
            return False
        self.abilities.left.add(goal.id)
        return True

    def _stands_for(
        self, goal: Goal, candidate: Candidate, tried: list[Point2] | None, situation: Situation
    ) -> Floats:
        walks, is_brief = self._perceiver.moves(goal), goal.id in self._dispatch.goal_ids
        if tried is None and self._claimant.is_step(goal):  # one poor stop would fail its mission
            is_brief = False
        if tried is not None:  # to see that it is still there takes less than to recognise it
            is_brief = is_brief and self._claimant.would_claim(goal, candidate)
        return self._stands.of(candidate, tried, walks, is_brief, situation.routes, situation.now_s)
