"""When evidence is enough to go and look, to claim, to stop searching, and to take a claim back."""

import itertools
import math
from collections.abc import Iterable, Iterator

from covey.coordination.board import Board
from covey.coordination.notes import Claim, Crop, Dispute, Look, Opinion
from covey.core.geometry import Box, Point2, Pose
from covey.core.goals import Goal
from covey.language.seeking import Seeker
from covey.perception.perceiver import Candidate, Loss

# Thresholds on a candidate's calibrated probability.
LONG_SHOT = 0.12  # worth a look once there is nothing left to explore
_CLOSE_CALL = 0.2  # worth a second look, from another side
_WORTH_A_LOOK = 0.3
KEEP = 0.4  # under the bar for claiming, so that a claim does not flicker
CLAIM = 0.5
SURE = 0.8
_AS_GOOD_AS_ANY = 0.9  # for a category, where the nearest such thing is worth more than the best

_MISSED = 0.25  # the hope of a thing that has gone, from which the goal is sought again

_PUT_RIGHT_SHARE = 0.2  # of wrong claims, those that more searching replaces with a right one
_OUTDONE_SHARE = 0.5  # of claims such as "the biggest so far"
_MAX_LOOKS = 2  # at one candidate
_MAX_EXAMINED = 5  # for one goal, after which long shots are given up
_SAME_PLACE_M = 0.35
_BOX_MARGIN_M = 0.05
_NOTABLE_CHANGE = 0.05
_CROP_WAIT_S = 1.9
BENEFIT_OF_DOUBT_S = 5.0  # the evidence for a teammate's claim travels slower than the claim


GONE = "its place was seen empty"


def convincing(candidate: Candidate) -> bool:
    return candidate.checked and candidate.probability >= CLAIM


def same_object(one: Box, other: Box) -> bool:
    reach_m = (math.hypot(*one.size) + math.hypot(*other.size)) / 2 + 4 * _BOX_MARGIN_M
    if math.dist(one.center, other.center) > reach_m:  # as most are
        return False
    return one.grown(_BOX_MARGIN_M).overlap(other.grown(_BOX_MARGIN_M)) > 0.4


def promise(candidate: Candidate) -> float:
    """The chance that a visit ends in a right claim."""
    if convincing(candidate):
        return candidate.probability
    return (2 * candidate.probability + candidate.hope) / 3


def is_promising(candidate: Candidate) -> bool:
    """Whether it would be worth a visit, were there no claim to beat."""
    return promise(candidate) >= _WORTH_A_LOOK


def is_on_a_place(claim: Claim) -> bool:
    return not any(claim.size)


def has_changed(claim: Claim, probability: float) -> bool:
    """Whether the claim should be posted again with this probability."""
    now_sure = claim.probability < SURE <= probability
    return now_sure or abs(probability - claim.probability) > _NOTABLE_CHANGE


def _stands_of(looks: Iterable[Look], candidate: Candidate) -> list[Point2]:
    return [each.stand for each in looks if math.dist(candidate.box.xy, each.at) < _SAME_PLACE_M]


class Claimant:
    """Makes this robot's claims, and holds everyone's to the evidence as it changes."""

    def __init__(self, name: str, ids: Iterator[str], board: Board, perceiver: Seeker) -> None:
        self._name = name
        self._ids = ids
        self._board = board
        self._perceiver = perceiver
        self._doubted_since_s: dict[str, float] = {}

    @property
    def goal_count(self) -> int:
        return len(self._board.goals)

    def open_goals(self) -> list[Goal]:
        """The goals that no claim settles. A doubtful one stands while the search goes on."""
        return [goal for goal in self._board.goals if not self._is_settled(goal)]

    def is_step(self, goal: Goal) -> bool:
        return any(goal in run.goals.values() for run in self._board.plans)

    def is_claimed(self, goal: Goal) -> bool:
        return self._board.standing(goal.id) is not None

    def worth_visiting(self, goal: Goal, long_shots: bool = False) -> list[list[Candidate]]:
        """The candidates that could beat the standing claim, best first, in groups of equals."""
        claimed = [
            claim.box for claim in self._board.undisputed(goal.id) if self._board.is_placed(claim)
        ]
        to_beat, looks = self._to_beat(goal), self._looks(goal)

        def is_worth_it(candidate: Candidate) -> bool:
            if convincing(candidate) and candidate.probability >= to_beat:
                return True
            if examined := len(_stands_of(looks, candidate)):
                is_close_call = candidate.probability >= max(to_beat, _CLOSE_CALL)
                return long_shots and is_close_call and examined < _MAX_LOOKS
            if long_shots and len(looks) < _MAX_EXAMINED:
                return candidate.hope >= max(to_beat, LONG_SHOT)
            return promise(candidate) >= max(to_beat, _WORTH_A_LOOK)

        worthy = (
            each
            for each in self._candidates(goal)
            if is_worth_it(each) and not any(same_object(each.box, box) for box in claimed)
        )
        ranked = sorted(worthy, key=lambda each: (not convincing(each), -promise(each)))
        # Any instance of a category will do, so there is nothing to choose between sure ones.
        best = ranked[0].probability if ranked else SURE
        least = min(max(SURE, best - _NOTABLE_CHANGE), _AS_GOOD_AS_ANY)
        sure = [
            c for c in ranked if goal.kind == "category" and c.checked and c.probability >= least
        ]
        return [sure] * bool(sure) + [[each] for each in ranked[len(sure) :]]

    def would_claim(self, goal: Goal, candidate: Candidate) -> bool:
        return convincing(candidate) and candidate.probability >= self._to_beat(goal)

    def examined_from(self, goal: Goal, candidate: Candidate) -> list[Point2]:
        return _stands_of(self._looks(goal), candidate)

    def is_rejected(self, goal: Goal, thing: Candidate | Claim) -> bool:
        """Whether an operator has rejected a claim on the same object for this goal."""
        placed = filter(self._board.is_placed, self._board.rejected(goal.id))
        return any(self._perceiver.is_one_object(claim.box, thing.box) for claim in placed)

    def veto(self, goal: Goal, candidate: Candidate) -> Opinion | None:
        """A VLM's word against it, which holds unless the robots have become sure."""
        against = (
            opinion
            for claim, opinion in self._board.opinions(goal.id)
            if opinion.is_goal == "no"
            and self._board.is_placed(claim)
            and self._perceiver.is_one_object(claim.box, candidate.box)
        )
        return next(against, None) if candidate.probability < SURE else None

    def losses(self, goal: Goal) -> list[Loss]:
        """The things that might well have been the goal, and have gone from their places."""
        likely = (each for each in self._perceiver.losses(goal) if each.was.hope >= _MISSED)
        return [each for each in likely if not self.is_rejected(goal, each.was)]

    def sought_since(self, goal: Goal) -> int:
        """The epoch of its latest loss, before which no view could have shown its new place."""
        return max((loss.epoch for loss in self.losses(goal)), default=0)

    def news(self) -> dict[str, tuple[int, int]]:
        """By id, what changes when a goal must be taken up afresh."""
        board = self._board
        return {g.id: (len(board.rejected(g.id)), self.sought_since(g)) for g in board.goals}

    def doubt(self, goal: Goal, in_reach: Iterable[Candidate], backing: float = 0.0) -> float:
        """The chance that more searching would find the goal, were these candidates claimed.

        `backing` is the probability of a place that is yet to be claimed.
        """
        claim = self._board.standing(goal.id)
        backed = [each.probability for each in in_reach if convincing(each)]
        best = max([claim.probability if claim else 0.0, backing, *backed])
        if best == 0:
            return 1.0
        if self._perceiver.is_provisional(goal):
            return _OUTDONE_SHARE
        return 0.0 if best >= SURE else _PUT_RIGHT_SHARE * (1 - best)

    def has_left(self, goal: Goal, candidate: Candidate) -> bool:
        """Whether it has since been seen to have walked on or gone, or has been rejected."""
        if self.is_rejected(goal, candidate) or self.veto(goal, candidate):
            return True
        boxes = (each.box for each in self._perceiver.candidates(goal))
        may_have = self._perceiver.moves(goal) or self._is_lost(goal, candidate.box)
        return may_have and not any(same_object(box, candidate.box) for box in boxes)

    def claim(
        self, goal: Goal, candidate: Candidate, pose: Pose, now_s: float, by_vlm: bool = False
    ) -> Claim:
        claim = Claim(
            id=next(self._ids),
            goal_id=goal.id,
            robot=self._name,
            pose=pose,
            time_s=now_s,
            center=candidate.box.center,
            size=candidate.box.size,
            probability=candidate.probability,
            by_vlm=by_vlm,
        )
        self._board.post(claim)
        return claim

    def own_claims(self) -> Iterator[tuple[Goal, Claim, Candidate]]:
        """Own standing claims on things that stay put, each with evidence that still convinces."""
        for goal in self._board.goals:
            claim = self._board.standing(goal.id)
            if claim and self._board.is_own(claim) and not self._perceiver.moves(goal):
                evidence = self._evidence(goal, claim)
                if evidence and convincing(evidence) and not claim.by_vlm:
                    yield goal, claim, evidence

    def review(self, now_s: float, goals: Iterable[Goal] | None = None) -> None:
        for goal in self._board.goals if goals is None else goals:
            for claim in itertools.filterfalse(is_on_a_place, self._board.undisputed(goal.id)):
                evidence = self._evidence(goal, claim)
                if self._board.is_placed(claim) and self.is_rejected(goal, claim):
                    self._board.post(Dispute(id=claim.id, reason="an operator rejected the thing"))
                elif claim.by_vlm:
                    continue
                elif self._board.is_own(claim):
                    self._review_own(goal, claim, evidence)
                else:
                    self._review_teammates(goal, claim, evidence, now_s)
                self._supply_crop(claim, evidence, now_s)

    def _candidates(self, goal: Goal) -> list[Candidate]:
        candidates = self._perceiver.candidates(goal)
        if not (self._board.rejected(goal.id) or self._board.opinions(goal.id)):
            return candidates
        return [c for c in candidates if not (self.is_rejected(goal, c) or self.veto(goal, c))]

    def _looks(self, goal: Goal) -> list[Look]:
        looks = self._board.looks_for(goal.id)
        since = self.sought_since(goal) if looks else 0
        return [each for each in looks if each.epoch >= since]

    def _is_lost(self, goal: Goal, box: Box) -> bool:
        return any(same_object(loss.was.box, box) for loss in self._perceiver.losses(goal))

    def _supply_crop(self, claim: Claim, evidence: Candidate | None, now_s: float) -> None:
        """The best picture may be on a robot other than the claimer, or lost in a restart."""
        is_overdue = self._board.is_own(claim) and abs(now_s - claim.time_s) > _CROP_WAIT_S
        is_wanted = self._board.is_placed(claim) and not self._board.crop(claim)
        if is_wanted and (jpeg := self._perceiver.crop((evidence or claim).box, not is_overdue)):
            self._board.post(Crop(id=claim.id, jpeg=jpeg))

    def _is_on(self, claim: Claim, candidate: Candidate) -> bool:
        return self._board.is_placed(claim) and same_object(candidate.box, claim.box)

    def _to_beat(self, goal: Goal) -> float:
        claim = self._board.standing(goal.id)
        return claim.probability + _NOTABLE_CHANGE if claim else 0.0

    def _evidence(self, goal: Goal, claim: Claim) -> Candidate | None:
        candidates = self._perceiver.candidates(goal)
        return next((each for each in candidates if self._is_on(claim, each)), None)

    def _is_settled(self, goal: Goal) -> bool:
        if self._perceiver.is_abandoned(goal):
            return True
        claim = self._board.standing(goal.id)
        if claim is None or claim.probability < SURE or self._perceiver.is_provisional(goal):
            return False
        if goal.kind == "category" and claim.probability >= _AS_GOOD_AS_ANY:
            return True
        return not any(
            each.checked
            and each.probability > claim.probability + _NOTABLE_CHANGE
            and not self._is_on(claim, each)
            for each in self._candidates(goal)
        )

    def _review_own(self, goal: Goal, claim: Claim, evidence: Candidate | None) -> None:
        if evidence is None and self._perceiver.moves(goal):
            return  # it says where they were
        if evidence is None or evidence.probability < KEEP:
            reason = GONE if self._is_lost(goal, claim.box) else "withdrawn after further views"
            self._board.post(Dispute(id=claim.id, reason=reason))
            return
        if has_changed(claim, evidence.probability):
            self._board.post(claim.model_copy(update={"probability": evidence.probability}))

    def _review_teammates(
        self, goal: Goal, claim: Claim, evidence: Candidate | None, now_s: float
    ) -> None:
        is_lost = self._board.is_placed(claim) and self._is_lost(goal, claim.box)
        is_backed = evidence is not None and evidence.best_case >= KEEP
        if is_backed or not (is_lost or (evidence and evidence.checked)):
            self._doubted_since_s.pop(claim.id, None)
        elif abs(now_s - self._doubted_since_s.setdefault(claim.id, now_s)) > BENEFIT_OF_DOUBT_S:
            reason = GONE if is_lost else "the team's views speak against it"
            self._board.post(Dispute(id=claim.id, reason=reason))
