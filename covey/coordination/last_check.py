"""A VLM's second opinion on this robot's doubtful claims.

A claim is made first and asked about afterwards, so no model can delay one. Only a "no" changes
anything, and only from a model that then says "yes" to its own description of the thing. One that
would say no to anything so loses nobody a claim.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from covey.coordination.board import Board
from covey.coordination.claims import SURE, is_on_a_place
from covey.coordination.counsel import Asked, Counsel
from covey.coordination.notes import Claim, Dispute, Opinion
from covey.coordination.prompting import in_quotes, in_words, labelled, unpacked
from covey.coordination.replies import json_in, judgement_in, remark_in
from covey.core.arrays import Image
from covey.core.goals import Goal
from covey.core.sensors import Observation

_log = logging.getLogger(__name__)

_CROP_WAIT_S = 4.0  # the best one may be a teammate's
_PATIENCE_S = 20.0  # of a robot that has nothing else to do
_MAX_TOKENS = 96


@dataclass
class _Case:
    claim: Claim
    goal: Goal
    opened_s: float
    pictures: list[Image]
    asked: Asked[Opinion] | None = None
    against: Opinion | None = None  # until the model has shown that it can say yes


class LastCheck:
    def __init__(self, counsel: Counsel, board: Board) -> None:
        self._counsel, self._board = counsel, board
        self._cases: dict[str, _Case] = {}  # by claim id

    def is_awaited(self, now_s: float) -> bool:
        """Whether an answer may soon come. One that comes later still counts."""
        return any(abs(now_s - case.opened_s) < _PATIENCE_S for case in self._cases.values())

    def step(self, sensed: Observation) -> None:
        """After the search's step, so that it has the view from which a claim was made."""
        now_s = sensed.time_s
        self._cases = {
            claim.id: self._cases.get(claim.id) or _Case(claim, goal, now_s, _view(sensed, claim))
            for goal, claim in self._doubtful()
        }
        for case in list(self._cases.values()):
            if case.asked is None:
                self._begin(case, now_s)
            elif not case.asked.is_pending:
                self._hear(case, case.asked.value)

    def _doubtful(self) -> Iterable[tuple[Goal, Claim]]:
        board = self._board
        closed = {opinion.id for opinion in board.notes(Opinion)}
        for goal in board.goals:
            claim = board.standing(goal.id)
            is_open = claim and board.is_own(claim) and claim.id not in closed
            if is_open and claim and claim.probability < SURE and not is_on_a_place(claim):
                yield goal, claim

    def _begin(self, case: _Case, now_s: float) -> None:
        if crop := unpacked(self._board.crop(case.claim), "Object"):
            case.pictures[:0] = crop
            self._ask(
                case, "last check", in_words(case.goal, "Goal"), unpacked(case.goal.photo, "Goal")
            )
        elif abs(now_s - case.opened_s) > _CROP_WAIT_S:
            self._close(case, None)

    def _hear(self, case: _Case, opinion: Opinion | None) -> None:
        if case.against:
            self._close(case, case.against if opinion and opinion.is_goal == "yes" else None)
        elif opinion and opinion.is_goal == "no":
            case.against = opinion
            self._ask(case, "last check's control", f"any {in_quotes(opinion.seen)}", [])
        else:
            self._close(case, opinion)

    def _ask(self, case: _Case, purpose: str, goal: str, photos: list[Image]) -> None:
        text = (
            f"A robot is looking for {goal}. It believes that it has found it: the object in the "
            'middle of the picture labelled "Object". Is it right? Say no only if that is plainly '
            "something else. Say unsure if the pictures are too poor, or if it depends on what "
            "they do not show.\n\nSay in a few words what that object is, as `seen` in one JSON "
            'object: {"seen": "...", "is_goal": "yes" or "no" or "unsure"}'
        )
        pictures, read = case.pictures + photos, partial(_read, case.claim.id)
        case.asked = self._counsel.ask(purpose, text, pictures, read, _MAX_TOKENS)

    def _close(self, case: _Case, opinion: Opinion | None) -> None:
        opinion = opinion or Opinion(id=case.claim.id, is_goal=None)
        _log.info("The claim %s on the %s is doubtful. %s", opinion.id, case.goal.title, opinion)
        self._board.post(opinion)
        if opinion.is_goal == "no":
            self._board.post(Dispute(id=opinion.id, reason=f"the VLM sees {opinion.seen}"[:200]))


def _view(sensed: Observation, claim: Claim) -> list[Image]:
    """What the robot has before it, if it has only just made the claim."""
    frames = sensed.frames if sensed.time_s == claim.time_s else ()
    return [labelled(frame.rgb, "Surroundings") for frame in frames if not frame.eye]


def _read(claim_id: str, reply: str) -> Opinion:
    said = json_in(reply)
    return Opinion(id=claim_id, is_goal=judgement_in(said), seen=remark_in(said, "seen"))
