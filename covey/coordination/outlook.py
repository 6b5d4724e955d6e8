"""The `Outlook` that a strategy is given on one step."""

import itertools
import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from covey.coordination.allocation import may_take
from covey.coordination.approaches import Approaches
from covey.coordination.claims import Claimant
from covey.coordination.dispatch import Dispatch
from covey.coordination.scout import Scout
from covey.coordination.strategy import Peer, Prospect
from covey.coordination.tasks import SAME_SPOT_M, Situation, Task, bid_for, way_to_lead
from covey.coordination.visits import Visits
from covey.core.arrays import Floats
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.navigation import distances
from covey.navigation.priority import Priority
from covey.perception.perceiver import Candidate


class LazyOutlook:
    """Work at a `shelved` place is left out, since trying it has been getting nowhere."""

    def __init__(
        self,
        name: str,
        situation: Situation,
        doing: Prospect | None,
        visits: Visits,
        scout: Scout,
        approaches: Approaches,
        claimant: Claimant,
        dispatch: Dispatch,
        shelved: Sequence[Point2],
        rng: np.random.Generator,
    ) -> None:
        self.name = name
        self.now_s = situation.now_s
        self.at = situation.pose.xy
        self.driven_m = situation.driven_m
        self.goal_count = claimant.goal_count
        self.doing = doing
        self.rng = rng
        self.left_work_out = False
        self._situation = situation
        self._visits = visits
        self._scout = scout
        self._approaches = approaches
        self._claimant = claimant
        self._dispatch = dispatch
        self._shelved = shelved
        self._announced = bid_for(doing) if doing else None
        self._bids = situation.bids
        self._leads: dict[Goal, Task | None] = {}

    @cached_property
    def peers(self) -> list[Peer]:
        """Less those that work must not be left to, since they could not do it."""
        able = self._visits.abilities
        return [
            Peer(
                name=name,
                at=intent.at,
                driven_m=intent.driven_m,
                busy=intent.priority > Priority.IDLE and not (intent.errand or intent.returning),
                doing=self._work_of(name),
            )
            for name, intent in sorted(self._situation.teammates.items())
            if not able.cannot_see(name) and not (able.may_fall_short(name) and self.sightings)
        ]

    @cached_property
    def doubts(self) -> dict[str, float]:
        return {goal.id: doubt for goal, doubt in self._doubts.items()}

    @property
    def is_searching(self) -> bool:
        return max(self._doubts.values(), default=1.0) >= 1

    @property
    def doubt(self) -> float:
        return sum(self._doubts.values()) if self._doubts else 1.0  # with no goals, it maps

    @cached_property
    def sightings(self) -> list[Task]:
        return self._free(self._likely[goal] for goal in self._unheld)

    @cached_property
    def long_shots(self) -> list[Task]:
        return self._free(self._lead(goal) for goal in self._unheld if not self._likely[goal])

    @cached_property
    def pursued(self) -> list[Task]:
        return [task for task in self._likely.values() if task and not self.is_free(task)]

    @cached_property
    def frontiers(self) -> list[Task]:
        scout, situation = self._scout, self._situation
        return self._unshelved(scout.explorations(situation) + scout.room_looks(situation))

    @cached_property
    def unsearched(self) -> list[Task]:
        return self._unshelved(self._scout.close_looks(self._situation, self._doubts))

    @property
    def frontiers_read(self) -> list[Task] | None:
        """`frontiers`, if anyone has had them worked out."""
        return self.__dict__.get("frontiers")

    @property
    def last_resorts(self) -> list[Task]:
        """For the search itself, once no robot has anything else to do."""
        unreached = (goal for goal, doubt in self._doubts.items() if doubt >= 1)
        return self._free(self._visits.distant_claim(goal, self._situation) for goal in unreached)

    def takeover(self, goal_id: str, lead: Point2 | None) -> Task | None:
        """For the search itself: how to go on with a goal that a teammate has left, if it may."""
        visits, situation = self._visits, self._situation
        goal = next((goal for goal in self._likely if goal.id == goal_id), None)
        if not goal or not visits.has_camera or goal_id in visits.abilities.left:
            return None
        task = self._likely[goal] or (lead and visits.look_at_lead(goal, lead, situation))
        if lead and not task:
            ways = (way_to_lead(goal, lead, frontier) for frontier in self.frontiers)
            task = min(ways, key=lambda way: way.cost_m, default=None)
        return next(iter(self._free([task])), None)

    def dispatched(self) -> Task | None:
        """For the search itself: the nearest lead for a later goal, unless it is after another."""
        in_hand = self.doing.goal_id if self.doing else None
        goals = [goal for goal in self._likely if self._is_dispatched(goal)]
        if in_hand in {goal.id for goal in self._likely if goal not in goals}:
            return None
        tasks = self._free(map(self._lead, goals))
        return min(tasks, key=lambda task: (task.goal_id != in_hand, task.cost_m), default=None)

    def is_free(self, prospect: Prospect) -> bool:
        if not self._bids:
            return True
        bid = bid_for(prospect)
        is_open = prospect.goal_id in self._dispatch.held  # to any lower bid, with no margin
        return may_take(self.name, bid, bid if is_open else self._announced, self._bids)

    def odds(self, places: Sequence[Point2]) -> Floats:
        return self._scout.odds(self._situation, list(self._doubts), np.reshape(places, (-1, 2)))

    def paths_m(self, origins: Sequence[Point2], ends: Sequence[Point2]) -> Floats:
        return distances.paths_m(self._situation.routes, origins, ends)

    @cached_property
    def _doubts(self) -> dict[Goal, float]:
        return {goal: self._doubt_of(goal) for goal in self._likely}

    @cached_property
    def _likely(self) -> dict[Goal, Task | None]:
        approach, inspection = self._approaches.task, self._visits.inspection
        return {
            goal: approach(goal, self._situation, lambda: self.frontiers)
            or inspection(goal, self._situation)
            for goal in self._claimant.open_goals()
        }

    @property
    def _unheld(self) -> list[Goal]:
        return [goal for goal in self._likely if goal.id not in self._dispatch.held]

    def _doubt_of(self, goal: Goal) -> float:
        if self._awaits_lead(goal) or self._approaches.is_anothers(goal):
            return 0.0
        return self._claimant.doubt(goal, self._in_reach(goal), self._approaches.backing(goal))

    def _lead(self, goal: Goal) -> Task | None:
        """Its likely candidate, or else a long shot."""
        if goal not in self._leads:
            likely, inspection = self._likely[goal], self._visits.inspection
            self._leads[goal] = likely or inspection(goal, self._situation, long_shot=True)
        return self._leads[goal]

    def _is_dispatched(self, goal: Goal) -> bool:
        is_urgent = goal.id in self._dispatch.goal_ids or self._approaches.is_own(goal)
        return is_urgent and not self._claimant.is_claimed(goal)

    def _awaits_lead(self, goal: Goal) -> bool:
        """Whether nobody need search for it yet, since one robot is to follow a lead."""
        if not self._is_dispatched(goal):
            return False
        if goal.id in self._dispatch.held or self._is_pursued(goal):
            return True
        return bool((lead := self._lead(goal)) and self._unshelved([lead]))

    def _is_pursued(self, goal: Goal) -> bool:
        return any(bid.goal_id == goal.id for bid in self._bids.values())

    def _work_of(self, name: str) -> Prospect | None:
        """A bid that loses to this robot's own does not count, or both would turn away."""
        bid, own = self._bids.get(name), self._announced
        if bid is None or (own and not may_take(name, bid, bid, {self.name: own})):
            return None
        return Prospect(**bid.model_dump())

    def _in_reach(self, goal: Goal) -> list[Candidate]:
        """A thing that was seen through a door counts for nothing until there is a way to it."""
        if self._is_pursued(goal):
            return list(itertools.chain(*self._claimant.worth_visiting(goal)))
        task = self._likely[goal]
        return [task.candidate] if task and task.candidate else []

    def _free(self, tasks: Iterable[Task | None]) -> list[Task]:
        return self._unshelved([task for task in tasks if task and self.is_free(task)])

    def _unshelved(self, tasks: list[Task]) -> list[Task]:
        kept = [
            task
            for task in tasks
            if all(math.dist(task.target, place) >= SAME_SPOT_M for place in self._shelved)
        ]
        self.left_work_out |= len(kept) < len(tasks)
        return kept
