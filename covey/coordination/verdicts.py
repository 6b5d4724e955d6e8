"""Why each candidate for a goal was taken up or passed over. It decides nothing itself.

The rules are the claimant's, which is asked what it would do. Ways are as the search last found.
"""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.coordination.board import Board
from covey.coordination.claims import Claimant, convincing, is_promising, same_object
from covey.coordination.intents import Bid
from covey.coordination.reports import Verdict
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.perception.perceiver import Candidate, Perceiver

NO_WAY = "No known way leads to a place from which to see it."
LEFT_TO_A_TEAMMATE = "This robot cannot get near it, and a teammate of another build may."
_GONE = "It was there, and its place has since been seen empty."

_FEW = 3
_SAME_PLACE_M = 0.35
_REMEMBERED_SETBACKS = 32  # for each goal


class Weighed(NamedTuple):
    candidate: Candidate
    verdict: Verdict
    reason: str


class Setbacks:
    """The candidates that the search wanted to visit, and could not."""

    def __init__(self) -> None:
        self._by_goal: defaultdict[str, deque[tuple[Box, str]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED_SETBACKS)
        )

    def note(self, goal: Goal, candidate: Candidate, setback: str | None) -> None:
        noted = self._by_goal[goal.id]
        for older in [each for each in noted if same_object(each[0], candidate.box)]:
            noted.remove(older)
        if setback:
            noted.append((candidate.box, setback))

    def of(self, goal: Goal, candidate: Candidate) -> str | None:
        noted = self._by_goal[goal.id]
        return next((setback for box, setback in noted if same_object(box, candidate.box)), None)


def weigh(
    goal: Goal,
    perceiver: Perceiver,
    board: Board,
    claimant: Claimant,
    setbacks: Setbacks,
    bids: Mapping[str, Bid],
) -> list[Weighed]:
    candidates = _worth_a_word(goal, perceiver, claimant)
    standing, is_open = board.standing(goal.id), goal in claimant.open_goals()
    placed = standing if standing and board.is_placed(standing) else None
    pursuers = _pursuers(goal, candidates, bids)
    worthy, long_shots = (
        list(itertools.chain(*claimant.worth_visiting(goal, long_shot))) if is_open else []
        for long_shot in (False, True)
    )

    def judge(candidate: Candidate) -> tuple[Verdict, str]:
        if claimant.is_rejected(goal, candidate):
            return "rejected", "An operator rejected a claim on it."
        if placed and perceiver.is_one_object(placed.box, candidate.box):
            return "claimed", f"{placed.robot} has claimed it."
        if veto := claimant.veto(goal, candidate):
            return "failed check", f"A claim on it was withdrawn. {veto}"
        if candidate in pursuers:
            return "pursued", f"{pursuers[candidate]} is on its way to it."
        is_wanted = candidate in worthy or candidate in long_shots
        if is_wanted and (setback := setbacks.of(goal, candidate)):
            return "out of reach", setback
        if candidate in worthy:
            return "pending", "It is worth a visit, which nobody has begun."
        looks = claimant.examined_from(goal, candidate)
        if standing and (convincing(candidate) or (is_promising(candidate) and not looks)):
            return "outranked", f"It does not clearly beat the claim's {standing.probability:.0%}."
        hedge = " It may yet get a look as a long shot." if is_wanted else ""
        if looks:
            return "failed check", f"A robot went to look at it, and was not convinced.{hedge}"
        if candidate.checked:
            return "failed check", f"It is unlikely after the second model saw its crop.{hedge}"
        return "too unlikely", f"Even a good view would make it about {candidate.hope:.0%}.{hedge}"

    gone = [Weighed(loss.was, "gone", _GONE) for loss in claimant.losses(goal)]
    return [Weighed(candidate, *judge(candidate)) for candidate in candidates] + gone


def _worth_a_word(goal: Goal, perceiver: Perceiver, claimant: Claimant) -> list[Candidate]:
    """The candidates, those that a visit ruled out, and a few more to show what came nearest."""
    candidates = perceiver.candidates(goal)
    for each in perceiver.also_rans(goal):
        if len(candidates) < _FEW or claimant.examined_from(goal, each):
            candidates.append(each)
    return candidates


def _pursuers(
    goal: Goal, candidates: Sequence[Candidate], bids: Mapping[str, Bid]
) -> dict[Candidate, str]:
    pursuers = {}
    for name, bid in sorted(bids.items()):
        gaps_m = [math.dist(bid.target, each.box.xy) for each in candidates]
        if bid.goal_id == goal.id and min(gaps_m, default=math.inf) < _SAME_PLACE_M:
            pursuers[candidates[gaps_m.index(min(gaps_m))]] = name
    return pursuers
