"""Visits to the candidates for a goal: to examine them, and to claim them."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from covey.coordination.abilities import Abilities
from covey.coordination.claims import Claimant, promise
from covey.coordination.dispatch import Dispatch
from covey.coordination.notes import Claim
from covey.coordination.stands import Stands, cheapest_stand
from covey.coordination.tasks import Situation, Task
from covey.coordination.verdicts import LEFT_TO_A_TEAMMATE, NO_WAY, Setbacks
from covey.core.arrays import Floats
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.navigation.framing import Framing
from covey.navigation.viewpoints import Eyes, Viewpoint
from covey.perception.perceiver import Candidate, Perceiver

_MISPLACED_M = 0.6
_WITHIN_REACH_M = 0.9  # from the robot's edge to a thing's
_LEAD_HEIGHT_M, _LEAD_RANGE_M = 0.5, 2.0
_FRESH_LOOK_S = 30.0


class Visits:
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

    def misplaced_claims(self, situation: Situation) -> Iterator[Claim]:
        """Own claims that were made before the map showed a far better place to see the thing."""
        for goal, claim, evidence in self._claimant.own_claims():
            stands = self._stands_for(goal, evidence, None, situation)
            away_m = np.linalg.norm(stands - claim.made_at.xy, axis=1)
            if len(stands) and away_m.min() > _MISPLACED_M:
                yield claim

    def _way_to(self, goal: Goal, candidate: Candidate, situation: Situation) -> Viewpoint | None:
        leaves = self._leaves(goal, candidate, situation)
        viewpoint = None if leaves else self.viewpoint_of(goal, candidate, situation)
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

    def viewpoint_of(
        self, goal: Goal, candidate: Candidate, situation: Situation
    ) -> Viewpoint | None:
        is_close_up = self._is_claim(goal, candidate, situation) or (
            self._unseen.get(goal.id) == 0 and self._claimant.would_claim(goal, candidate)
        )
        tried = None if is_close_up else self._claimant.examined_from(goal, candidate)
        stands = self._stands_for(goal, candidate, tried, situation)
        return cheapest_stand(stands, candidate.box, situation.routes)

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
