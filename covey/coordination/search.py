"""One robot's part in the search: finish the task in hand, then take the best one that is free."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import StrEnum

import numpy as np
import shapely

from covey.coordination.abilities import Abilities
from covey.coordination.appraisal import Appraisal
from covey.coordination.approaches import Approaches, Arriving
from covey.coordination.board import Board
from covey.coordination.briefing import Briefed
from covey.coordination.claims import Claimant
from covey.coordination.dispatch import Dispatch
from covey.coordination.intents import Bid
from covey.coordination.notes import Dispute, Look
from covey.coordination.orphans import Orphans
from covey.coordination.outlook import LazyOutlook
from covey.coordination.places import Places
from covey.coordination.scout import Scout
from covey.coordination.strategy import Strategy
from covey.coordination.tasks import SAME_SPOT_M, Situation, Steered, Task, bid_for
from covey.coordination.verdicts import Weighed, weigh
from covey.coordination.visits import Visits
from covey.core.errors import CoveyError
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.language.seeking import Seeker
from covey.navigation.backoff import Backoff
from covey.navigation.framing import Framing
from covey.navigation.glances import Glances
from covey.navigation.viewpoints import Eyes, Viewpoint

_NO_HEADWAY_S = 15.0
_HEADWAY_M = 0.5
_SHELVE_S = 5.0
_SAME_WATCH_M = 1.0
_KEEP_CHOICE_S = 1.9
_REVIEW_STANDS_S = 3.9
_QUIET_S = 4.0  # teammates may each be leaving the last piece of work to another
_LEFT_TO_OTHERS_S = 20.0  # of quiet, after which no abler teammate is going to take a goal


class State(StrEnum):
    STARTING = "starting"
    EXPLORING = "exploring"
    INSPECTING = "inspecting"
    WORKING = "working"  # in an arena, under the learned policy
    GIVING_WAY = "giving way"
    WAITING = "waiting"  # teammates have the work that is left
    STUCK = "stuck"  # there is work, but no way to it; the robot keeps trying
    FINISHED = "finished"  # every goal is settled, or everything in reach has been searched


class GoalStatus(StrEnum):
    SEARCHING = "searching"
    CLAIMED = "claimed"  # on doubtful evidence, so the search goes on
    FOUND = "found"
    NOT_FOUND = "not found"


class Search:
    def __init__(
        self,
        name: str,
        ids: Iterator[str],
        strategy: Strategy,
        board: Board,
        perceiver: Seeker,
        eyes: Eyes,
        framing: Framing | None,
        glances: Glances | None,
        rng: np.random.Generator,
    ) -> None:
        self._name = name
        self._ids = ids
        self._strategy = strategy
        self._glances = glances
        self._rng = rng
        self._board = board
        self._perceiver = perceiver
        self._eyes = eyes
        self._claimant = Claimant(name, ids, board, perceiver)
        self._abilities = Abilities(name, board)
        self._dispatch = Dispatch()
        self._visits = Visits(
            self._abilities, self._claimant, self._dispatch, perceiver, eyes, framing
        )
        self._scout = Scout(self._visits, self._claimant, perceiver, eyes)
        self.places = Places(name, ids, board, perceiver)
        self._approaches = Approaches(name, board, self.places, eyes, framing is not None)
        self._shelved = Backoff(_SHELVE_S, SAME_SPOT_M)
        self._headway: tuple[Point2, float] | None = None  # where and when it last made some
        self._chose_s = self._checked_claims_s = -math.inf
        self._moved_claims: set[str] = set()  # by goal id
        self._last_work_s = -math.inf  # when it last knew of any robot at work
        self._doubt = 1.0  # as of the last choice
        self._settled: set[str] = set()  # by goal id
        self._reviewed_claims: dict[str, str | None] = {}  # the id of each goal's standing one
        self._reviewed_revision = -1
        self._goals: list[Goal] | None = None  # as of the last step
        self._heard: Mapping[str, Bid | None] = {}
        self._orphans = Orphans()
        self._awaits_vlm = False  # the strategy's choice is only provisional
        self.appraisal = Appraisal()
        self.task: Task | None = None
        self.state = State.STARTING

    @property
    def must_choose(self) -> bool:
        """Whether there is news that cannot wait for a turn or a doze to end."""
        return bool(self._orphans) and self._chose_s == -math.inf

    def hear(self, bids: Mapping[str, Bid | None], aligned: Collection[str], now_s: float) -> None:
        """Take every live teammate's bid. Only those of the `aligned` are in this robot's frame."""
        if self._orphans.hear(bids, aligned, now_s):
            self._chose_s = -math.inf
        self._heard = bids

    def step(self, situation: Situation) -> Viewpoint | None:
        """Where the robot should go now, if anywhere."""
        self.task = None if isinstance(self.task, Steered) else self.task
        self._review(situation)
        awaits_answer = self._perceiver.busy or not situation.has_looked
        if self.task and self.task.is_examining(situation.pose) and awaits_answer:
            return self.task.viewpoint  # hold still for the models' answer
        glance = self._glances.under_way(situation.pose) if self._glances else None
        if glance and not self.must_choose:
            return glance
        self._conclude(situation)
        self._withdraw_misplaced_claims(situation)
        if not self._settle() and self._board.is_directed:
            self.task, self.state, self._chose_s = None, State.FINISHED, situation.now_s
            self.appraisal = Appraisal(situation.frontiers)
            return None

        outlook = self._outlook(situation)
        if self._awaits_vlm or self._should_choose(outlook, situation):
            self._chose_s, self._awaits_vlm = situation.now_s, False
            self._abilities.left.clear()
            self._doubt = outlook.doubt
            self.task = (
                self._orphans.adopt(outlook)
                or outlook.dispatched()
                or self._choose(outlook, situation)
                or self._last_resort(outlook, situation)
            )
            if self.task is None:
                return self._stand_by(outlook, situation)
        if (task := self.task) is None:
            return None
        self._last_work_s = situation.now_s
        if task.goal_id in self._dispatch.held:
            self.state = State.WAITING
            return None
        self.state = State.INSPECTING if task.goal else State.EXPLORING
        if self._awaits_vlm:
            self._headway = None
            return None
        if self._glances and self._doubt > 0:
            return self._glances.begin(situation.routes, situation.pose) or task.viewpoint
        return task.viewpoint

    def follow(self, task: Steered, situation: Situation) -> None:
        """In place of `step`, while a VLM steers the robot."""
        self._review(situation)
        self._settle()
        self.task, self.state = task, State.INSPECTING if task.goal else State.EXPLORING
        self._last_work_s = self._chose_s = situation.now_s
        self._headway, self.appraisal = None, Appraisal(situation.frontiers)

    def is_due(self, now_s: float) -> bool:
        """Whether its next step will weigh the task in hand against all the other work."""
        return self.task is not None and abs(now_s - self._chose_s) >= _KEEP_CHOICE_S

    def is_resting(self, now_s: float) -> bool:
        """Whether it has lately found nothing to do for the board as it stands."""
        return (
            self.state in (State.WAITING, State.FINISHED)
            and abs(now_s - self._chose_s) < _KEEP_CHOICE_S
            and self._reviewed_revision == self._board.revision
            and not self._dispatch.held
        )

    def goal_statuses(self) -> dict[str, GoalStatus]:
        """A robot gives no verdict on news that it has yet to weigh, as while it is stopped."""
        statuses = {}
        for goal_id, claim_id in self._standing_claims().items():
            is_over = self.state is State.FINISHED or goal_id in self._settled
            if is_over and (goal_id, claim_id) in self._reviewed_claims.items():
                statuses[goal_id] = GoalStatus.FOUND if claim_id else GoalStatus.NOT_FOUND
            else:
                statuses[goal_id] = GoalStatus.CLAIMED if claim_id else GoalStatus.SEARCHING
        return statuses

    def _standing_claims(self) -> dict[str, str | None]:
        claims = {goal.id: self._board.standing(goal.id) for goal in self._board.goals}
        return {goal_id: claim.id if claim else None for goal_id, claim in claims.items()}

    def weigh(self, goal: Goal, bids: Mapping[str, Bid]) -> list[Weighed]:
        """What has become of each candidate, for operators. `bids` are in this robot's frame."""
        own = {self._name: bid_for(self.task)} if self.task else {}
        setbacks = self._visits.setbacks
        return weigh(goal, self._perceiver, self._board, self._claimant, setbacks, {**bids, **own})

    def _outlook(self, situation: Situation) -> LazyOutlook:
        shelved = self._shelved.shunned(situation.now_s)
        parts = self._visits, self._scout, self._approaches, self._claimant, self._dispatch
        return LazyOutlook(self._name, situation, self.task, *parts, shelved, self._rng)

    def _review(self, situation: Situation) -> None:
        self._claimant.review(situation.now_s)
        self._approaches.review(situation)
        self._take_news(situation)
        self._reviewed_revision = self._board.revision

    def _settle(self) -> list[Goal]:
        """Note which goals are settled, and return the others."""
        open_goals = self._claimant.open_goals()
        self._settled = {goal.id for goal in self._board.goals if goal not in open_goals}
        self._reviewed_claims = self._standing_claims()
        self._perceiver.since = max(map(self._claimant.sought_since, open_goals), default=0)
        return open_goals

    def _take_news(self, situation: Situation) -> None:
        """Teammates need time to take up new work too, so the team is not quiet."""
        recalling = {*self._perceiver.recalling}.union(
            *(intent.recalling for intent in situation.teammates.values())
        )
        news, alone = self._claimant.news(), not self._heard
        is_dispatching = self._dispatch.review(news, recalling, alone, situation.now_s)
        if is_dispatching or self._goals != self._board.goals:
            self._goals = self._board.goals
            self._last_work_s, self._chose_s = situation.now_s, -math.inf

    def _withdraw_misplaced_claims(self, situation: Situation) -> None:
        """Whoever is best placed then claims the thing anew. Once for a goal is enough."""
        if abs(situation.now_s - self._checked_claims_s) < _REVIEW_STANDS_S:
            return
        self._checked_claims_s = situation.now_s
        for claim in self._visits.misplaced_claims(situation):
            if claim.goal_id not in self._moved_claims:
                self._moved_claims.add(claim.goal_id)
                self._board.post(Dispute(id=claim.id, reason="it shows better from elsewhere"))

    def _should_choose(self, outlook: LazyOutlook, situation: Situation) -> bool:
        """Weighing all the work is costly, so a choice is kept for a moment if it still holds."""
        task = self.task
        if abs(situation.now_s - self._chose_s) >= _KEEP_CHOICE_S:
            return True
        if task is None:
            return self.state is not State.WAITING
        if task.is_frontier and not _is_among(task.target, situation.frontiers, SAME_SPOT_M):
            return True
        return (
            task.viewpoint.is_reached(situation.pose)
            or math.isinf(situation.routes.cost_to(task.stand))
            or bool(task.goal and not outlook.is_free(task))
        )

    def _choose(self, outlook: LazyOutlook, situation: Situation) -> Task | None:
        choice = self._strategy.choose(outlook)
        self._awaits_vlm = isinstance(self._strategy, Briefed) and self._strategy.awaits_answer
        if choice is None or isinstance(choice, Task):
            scores = getattr(self._strategy, "scores", None)
            self.appraisal = Appraisal(situation.frontiers, outlook.frontiers_read, choice, scores)
            return choice
        raise CoveyError(
            f"{type(self._strategy).__name__}.choose returned {choice!r}. It must return one of "
            "the outlook's own prospects, or None."
        )

    def _last_resort(self, outlook: LazyOutlook, situation: Situation) -> Task | None:
        is_due = (self.task and self.task.is_last_resort) or (
            self._is_quiet(outlook) and not self._perceiver.busy
        )
        if not is_due or not (tasks := outlook.last_resorts) or self._scout.blockage(situation):
            return None
        return min(tasks, key=lambda task: task.cost_m)

    def _is_quiet(self, outlook: LazyOutlook) -> bool:
        """Whether no teammate has been at work for a while."""
        unaligned = self._heard.keys() - {peer.name for peer in outlook.peers}
        if any(peer.doing for peer in outlook.peers) or any(map(self._heard.get, unaligned)):
            self._last_work_s = outlook.now_s
        return not self._heard or abs(outlook.now_s - self._last_work_s) >= _QUIET_S

    def _stand_by(self, outlook: LazyOutlook, situation: Situation) -> Viewpoint | None:
        if self._perceiver.busy or self._dispatch.held or not self._is_quiet(outlook):
            self.state = State.WAITING
        elif self._approaches.has_news(situation):
            self.state, self._chose_s = State.WAITING, -math.inf
        elif self._abilities.left:
            self.state = State.WAITING
            if abs(situation.now_s - self._last_work_s) >= _LEFT_TO_OTHERS_S:
                self._abilities.insist()
        elif outlook.is_searching and (blockage := self._scout.blockage(situation)):
            self.state = State.STUCK
            view = self._eyes.view_of_floor(situation.routes, blockage)  # to see it clear
            return None if view and _is_taken(view.stand, situation) else view
        elif outlook.left_work_out or situation.routes.hemmed_in:
            self.state = State.STUCK
        elif self._board.presume():
            self.state = State.WAITING
        else:
            self.state = State.FINISHED
        return None

    def _conclude(self, situation: Situation) -> None:
        """Act on what the task in hand has shown, or shelve it if it is getting nowhere."""
        pose, now_s, task = situation.pose, situation.now_s, self.task
        if not task or not self._headway or math.dist(self._headway[0], pose.xy) > _HEADWAY_M:
            self._headway = pose.xy, now_s
        if task is None or task.goal_id in self._dispatch.held:
            return
        if task.goal and task.candidate and self._claimant.has_left(task.goal, task.candidate):
            self._chose_s = -math.inf
        elif task.viewpoint.is_reached(pose):
            self._headway = pose.xy, now_s
            if isinstance(task, Arriving):
                outlook = self._outlook(situation)
                self._approaches.conclude(task, situation, lambda: outlook.frontiers)
            elif task.goal and task.candidate and not task.needs_keyframe:
                if not self._visits.must_first_see(task.goal, task.candidate, situation):
                    self._claimant.claim(task.goal, task.candidate, pose, now_s)
            elif task.needs_keyframe:
                self._post_look(task, situation)
            else:
                self._conclude_exploration(task, situation)
        elif abs(now_s - self._headway[1]) > _NO_HEADWAY_S:
            self._headway = pose.xy, now_s
            self._shelved.shun(task.viewpoint.look_at, now_s)

    def _conclude_exploration(self, task: Task, situation: Situation) -> None:
        target = task.viewpoint.look_at
        if not _is_among(target, situation.frontiers, SAME_SPOT_M / 2):
            return
        sight = shapely.LineString([situation.pose.xy, target])
        if any(
            sight.distance(shapely.Point(other.heading_for)) < other.radius_m + SAME_SPOT_M / 2
            for other in situation.teammates.values()
        ):  # A teammate hid it, which says nothing about the frontier.
            self._shelved.shun(target, situation.now_s)
        else:
            self._post_look(task, situation)

    def _post_look(self, task: Task, situation: Situation) -> None:
        goal_id = None if task.is_frontier else task.goal_id
        look = Look(
            id=next(self._ids),
            stand=situation.pose.xy,
            at=task.target,
            goal_id=goal_id,
            robot=self._name,
            epoch=self._perceiver.epoch,
        )
        self._board.post(look)
        if goal_id:
            self._orphans.followed_up(goal_id)
            self._visits.has_looked(goal_id, situation.now_s)


def _is_taken(stand: Point2, situation: Situation) -> bool:
    """Whether a teammate watches a blockage from there. One is enough, and a crowd would jam."""
    within_m = min(_SAME_WATCH_M, math.dist(situation.pose.xy, stand))
    return any(
        other.state in (State.STUCK, State.GIVING_WAY)
        and not other.paused
        and math.dist(other.at, stand) < within_m
        for other in situation.teammates.values()
    )


def _is_among(place: Point2, others: Iterable[Point2], within_m: float) -> bool:
    return any(math.dist(place, other) <= within_m for other in others)
