"""A robot's part in missions of several steps. Every robot does all of this, and none leads.

A step is done once its claim has stood for a moment as found. A doubtful claim is taken when the
search is over, or has long brought nothing better. A step is undone when its claim falls.

Nobody can tell a dead teammate from one that is cut off, so "everyone go home" waits only for those
that are heard. One that hears of it afterwards still goes.
"""

import logging
import math
from collections.abc import Iterator, Mapping

from covey.agent.knowledge import Knowledge
from covey.agent.radio import Heard
from covey.coordination.claims import GONE, SURE, Claimant, same_object
from covey.coordination.notes import Claim, Dispute, Home
from covey.coordination.plans import PlanRun, PlanStatus
from covey.coordination.search import GoalStatus, Search
from covey.core.goals import Goal
from covey.language.automata.plan import DONE, UNDONE

_log = logging.getLogger(__name__)

_STOOD_S = 5.9  # in which a teammate would dispute it, or its robot find a better place to stand
_PATIENCE_S = 120.0  # with a claim that stays doubtful
_SILENT_S = 10.0  # after which a teammate is not waited for
_REVIEW_EVERY_S = 0.9


class PlanRunner:
    def __init__(self, name: str, ids: Iterator[str], known: Knowledge, search: Search) -> None:
        self._name = name
        self._known = known
        self._board = known.board
        self._search = search
        self._claimant = Claimant(name, ids, known.board, known.perceiver)
        self._standing_since_s: dict[str, float] = {}  # by claim id
        self._heard_s: dict[str, float] = {}
        self._reviewed_s = -math.inf
        self._said: dict[str, PlanStatus] = {}

    @property
    def homing(self) -> Home | None:
        """Its order to go home. Steps that are active beside that one come first."""
        runs, orders = self._board.plans, self._board.orders
        goals = [goal for run in runs for goal in run.goals.values()]
        for run in () if self._known.mission.end else runs:
            if run.homing is None:
                continue
            step, order = run.homing
            if step in run.active and {goal.id for goal in goals} <= self._hopeless():
                return order
            if not (goals or orders.has_done(order.id, self._name)):
                return order
        return None

    @property
    def awaits_homecoming(self) -> bool:
        return any(run.homing and run.homing[0] in run.active for run in self._board.plans)

    def statuses(self) -> dict[str, PlanStatus]:
        hopeless = self._hopeless() if self._board.plans else ()
        return {run.id: run.status(hopeless) for run in self._board.plans}

    def step(self, live: Heard, now_s: float) -> None:
        """Tell the team of what has happened. `live` has the teammates that are heard."""
        if not self._board.plans or self._known.mission.end:
            return
        self._known.perceiver.presumed = self._board.presumed
        for name in self._known.roster | live.keys():
            self._heard_s[name] = now_s if name in live else self._heard_s.get(name, now_s)
        if abs(now_s - self._reviewed_s) >= _REVIEW_EVERY_S:
            self._reviewed_s = now_s
            self._claimant.review(now_s, self._board.finished_goals)
        goals = (goal for run in self._board.plans for goal in run.goals.values())
        claims = filter(None, (self._board.standing(goal.id) for goal in goals))
        self._standing_since_s = {c.id: self._standing_since_s.get(c.id, now_s) for c in claims}
        for run in self._board.plans:
            notes = (run.event(*each) for each in self._events(run, live, now_s))
            if note := next(filter(None, notes), None):  # one at a time, as each changes the state
                _log.info("%.1f s: %s in the mission %s", now_s, note.record.event, run.id)
                self._board.post(note)
        self._report(now_s)

    def _events(self, run: PlanRun, live: Heard, now_s: float) -> Iterator[tuple[str, str]]:
        """Each with its evidence."""
        for step, claim in self._board.steps_done(run).items():
            if run.can_undo(step) and self._has_fallen(claim):
                yield UNDONE + step, claim.id
        said = self._search.goal_statuses() if run.goals else {}
        for step, goal in run.goals.items():
            if found := self._found(goal, said, live, now_s):
                yield DONE + step, found.id
        if run.homing and run.homing[0] in run.active and self._all_home(run.homing[1], now_s):
            yield DONE + run.homing[0], ""

    def _found(
        self, goal: Goal, said: Mapping[str, GoalStatus], live: Heard, now_s: float
    ) -> Claim | None:
        if not (claim := self._board.standing(goal.id)):
            return None
        stood_s = abs(now_s - self._standing_since_s.get(claim.id, now_s))
        if said[goal.id] is GoalStatus.FOUND:
            return claim if stood_s >= _STOOD_S else None
        work = [self._search.task, *(intent.bid for intent, _ in live.values())]
        has_lead = any(each and each.goal_id == goal.id for each in work)
        return claim if stood_s >= _PATIENCE_S * (1 + has_lead) else None

    def _has_fallen(self, claim: Claim) -> bool:
        """Unless a sure one, made in the same turn, stands in its place.

        A thing that one side of a partition saw go takes the other side's claim on it along.
        """
        board = self._board
        gone = {dispute.id for dispute in board.notes(Dispute) if dispute.reason == GONE}
        lost = [c for c in board.notes(Claim) if c.id in gone and c.goal_id == claim.goal_id]
        standing = board.undisputed(claim.goal_id)
        for was in filter(board.is_placed, lost):
            standing = [
                c for c in standing if not (board.is_placed(c) and same_object(c.box, was.box))
            ]
        return not any(each.id == claim.id or each.probability >= SURE for each in standing)

    def _all_home(self, order: Home, now_s: float) -> bool:
        heard = (name for name, at_s in self._heard_s.items() if abs(now_s - at_s) < _SILENT_S)
        return all(self._board.orders.has_done(order.id, name) for name in (self._name, *heard))

    def _hopeless(self) -> set[str]:
        said = self._search.goal_statuses().items()
        return {goal_id for goal_id, status in said if status is GoalStatus.NOT_FOUND}

    def _report(self, now_s: float) -> None:
        before, self._said = self._said, self.statuses()
        for run in self._board.plans:
            if self._said[run.id] is PlanStatus.BLOCKED is not before.get(run.id):
                about = now_s, run.id, " and ".join(run.active)
                _log.warning("%.1f s: the mission %s is blocked, as %s cannot be found", *about)
