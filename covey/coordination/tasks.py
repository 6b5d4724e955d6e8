"""The work that a robot could take on from where it stands, each piece with its cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from covey.coordination.board import Board
from covey.coordination.claims import Claimant, convincing
from covey.coordination.notes import Bid, Intent
from covey.coordination.strategies import Prospects, Strategy
from covey.core.geometry import Box, Point2, Pose
from covey.core.goals import Goal
from covey.navigation.framing import Framing
from covey.navigation.routes import Routes, find_routes
from covey.navigation.viewpoints import Eyes, Opening, Viewpoint
from covey.perception.perceiver import Candidate, Perceiver

SAME_SPOT_M = 0.5
_LARGE_UNSEEN_M2 = 2.0
_TURN_COST_M_PER_RAD = 0.4
_COMMITMENT_M = 1.5  # the bonus for staying with a frontier as it recedes
_COMMITMENT_REACH_M = 1.5
_VIEWPOINT_LIFE_S = 2.0


@dataclass(frozen=True, eq=False)
class Situation:
    """What one step of the mind has worked out about the robot's surroundings."""

    now_s: float
    pose: Pose
    routes: Routes
    frontiers: Sequence[Point2]
    teammates: Mapping[str, Intent]


@dataclass(frozen=True)
class Task:
    """Go to a viewpoint: of a frontier, or of a `candidate` for `goal`."""

    viewpoint: Viewpoint
    cost_m: float
    goal: Goal | None = None
    candidate: Candidate | None = None

    def is_examining(self, pose: Pose) -> bool:
        """Whether the robot has arrived at the place from which to judge a doubtful candidate."""
        doubtful = self.candidate is not None and not convincing(self.candidate)
        return doubtful and self.viewpoint.is_reached(pose)

    @property
    def bid(self) -> Bid:
        goal_id = self.goal.id if self.goal else None
        return Bid(target=self.viewpoint.look_at, cost_m=round(self.cost_m, 2), goal_id=goal_id)


class TaskFinder:
    def __init__(
        self,
        strategy: Strategy,
        board: Board,
        claimant: Claimant,
        perceiver: Perceiver,
        eyes: Eyes,
        framing: Framing,
    ) -> None:
        self._strategy = strategy
        self._board = board
        self._claimant = claimant
        self._perceiver = perceiver
        self._eyes = eyes
        self._framing = framing
        self._viewpoints: dict[tuple[Box, bool], tuple[Viewpoint | None, float]] = {}

    def inspections(self, situation: Situation, long_shots: bool = False) -> list[Task]:
        """For each open goal, its best candidate that this robot can reach. Cheapest first."""
        tasks = []
        for goal in self._claimant.open_goals():
            for candidate in self._claimant.worth_visiting(goal, long_shots):
                if viewpoint := self._viewpoint_of(candidate, situation):
                    tasks.append(Task(viewpoint, _cost_m(viewpoint, situation), goal, candidate))
                    break
        return sorted(tasks, key=lambda task: task.cost_m)

    def explorations(self, situation: Situation, current: Task | None) -> list[Task]:
        """The frontiers that this robot can look beyond. The strategy's favourite first."""
        openings = self._openings(situation, situation.routes)
        if not openings:
            return []
        points = np.array([opening.viewpoint.look_at for opening in openings])
        costs_m = np.array([_cost_m(opening.viewpoint, situation) for opening in openings])
        scores = self._strategy(
            Prospects(
                points,
                costs_m,
                np.array([opening.gain_m2 for opening in openings]),
                self._perceiver.promise(points, self._claimant.open_goals()),
                list(situation.teammates.values()),
            )
        )
        if current and current.goal is None:
            apart_m = np.linalg.norm(points - current.viewpoint.look_at, axis=1)
            scores = scores + _COMMITMENT_M * (apart_m < _COMMITMENT_REACH_M)
        order = np.argsort(-scores, kind="stable")
        return [Task(openings[n].viewpoint, float(costs_m[n])) for n in order]

    def blockage(self, situation: Situation) -> Point2 | None:
        """Where a way that was once open now cuts the robot off from a frontier, if one does."""
        routes, floor = situation.routes, situation.routes.floor
        reopened = find_routes(floor, situation.pose.xy, reopened=True)
        for opening in self._openings(situation, reopened):
            path = reopened.path_to(opening.viewpoint.stand)
            cut_off = np.array([math.isinf(routes.cost_to((x, y))) for x, y in path])
            if cut_off.any() and opening.unseen_m2 > _LARGE_UNSEEN_M2:
                beyond = path[cut_off.argmax() :]
                x, y = beyond[floor.sample(routes.slack_m, beyond).argmin()]
                return float(x), float(y)
        return None

    def _openings(self, situation: Situation, routes: Routes) -> list[Opening]:
        looks = [look for look in self._board.looks if look.goal_id is None]
        openings = []
        for frontier in situation.frontiers:
            tried = [look.stand for look in looks if math.dist(look.at, frontier) < SAME_SPOT_M]
            opening = self._eyes.opening(routes, frontier, tried)
            if opening and len(tried) < (3 if opening.gain_m2 > _LARGE_UNSEEN_M2 else 1):
                openings.append(opening)
        return openings

    def _viewpoint_of(self, candidate: Candidate, situation: Situation) -> Viewpoint | None:
        """Choosing one casts many rays, so a choice is kept for a while."""
        routes, box = situation.routes, candidate.box
        self._viewpoints = {
            known: (viewpoint, until_s)
            for known, (viewpoint, until_s) in self._viewpoints.items()
            if until_s > situation.now_s
            and (viewpoint is None or math.isfinite(routes.cost_to(viewpoint.stand)))
        }
        key = box, convincing(candidate)
        if key not in self._viewpoints:
            if convincing(candidate):
                viewpoint = self._framing.close_up(routes, box)
            else:
                viewpoint = self._framing.portrait(routes, box, candidate.seen_from)
            self._viewpoints[key] = viewpoint, situation.now_s + _VIEWPOINT_LIFE_S
        return self._viewpoints[key][0]


def _cost_m(viewpoint: Viewpoint, situation: Situation) -> float:
    pose = situation.pose
    first_toward = viewpoint.look_at if viewpoint.is_near(pose) else viewpoint.stand
    turn_m = _TURN_COST_M_PER_RAD * abs(pose.bearing_to(first_toward))
    return situation.routes.cost_to(viewpoint.stand) + turn_m
