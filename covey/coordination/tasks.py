"""A piece of work that a robot could take on from where it stands, with its cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from covey.coordination.intents import Bid, Intent
from covey.coordination.strategy import Prospect
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal
from covey.navigation.routes import Routes
from covey.navigation.viewpoints import Viewpoint
from covey.perception.perceiver import Candidate

SAME_SPOT_M = 0.5
_TURN_COST_M_PER_RAD = 0.4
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
