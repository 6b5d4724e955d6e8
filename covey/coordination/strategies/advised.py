"""What the strategies share whose frontiers a VLM rates: when to ask, to wait and to do without."""

import math
from abc import abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import TypeVar

from covey.coordination.allocation import SAME_FRONTIER_M
from covey.coordination.briefing import Briefed
from covey.coordination.counsel import Asked
from covey.coordination.strategies.rivals import Rival, continuation
from covey.coordination.strategy import Outlook, Prospect
from covey.core.geometry import Point2
from covey.core.goals import Goal

ASK_AGAIN_S = 12.5  # Co-NavGPT2's 25 ticks
PATIENCE_S = 20.0  # for which a robot stands and waits, on its own clock
_TOO_SLOW = f"The VLM kept a robot waiting for over {PATIENCE_S:g} s. Use a faster model."

_Value = TypeVar("_Value")
Ratings = Mapping[Point2, float]  # by a frontier's target
# It yields while it waits for the model, and returns None if that was in vain.
Steps = Generator[None, None, _Value | None]


def answer_to(asked: Asked[_Value]) -> Steps[_Value]:
    while asked.is_pending:
        yield
    return asked.value


def plain_score(frontier: Prospect) -> float:
    """Frontier search, with no model: the large and near."""
    return frontier.area_m2 * math.exp(-frontier.cost_m / 5)


def free_frontiers(outlook: Outlook) -> Sequence[Prospect]:
    """Those that no teammate has taken. Robots share only if there is none."""
    return [each for each in outlook.frontiers if outlook.is_free(each)] or outlook.frontiers


def distinct(frontiers: Iterable[Prospect]) -> list[Prospect]:
    """The first of each cluster, since one opening has several, which would fill a short list."""
    kept: list[Prospect] = []
    for frontier in frontiers:
        if all(math.dist(frontier.target, each.target) >= SAME_FRONTIER_M for each in kept):
            kept.append(frontier)
    return kept


class Consultation:
    def __init__(self, steps: Steps[Ratings]) -> None:
        self._steps = steps
        self.is_over = False
        self.is_stale = False  # the robot has since seen beyond its frontier
        self.ratings: Ratings | None = None
        self.advance()

    def advance(self) -> None:
        try:
            if not self.is_over:
                next(self._steps)
        except StopIteration as end:
            self.is_over, self.ratings = True, end.value


class Advised(Briefed, Rival):
    """It keeps to a frontier until that is explored, taken by a teammate, or rated anew."""

    needs_vlm = True

    def __init__(self) -> None:
        super().__init__()
        self.consultation: Consultation | None = None
        self.heading: Point2 | None = None  # the target of the frontier in hand
        self._ratings: Ratings = {}
        self._advised_s = -math.inf
        self._waiting_since_s: float | None = None

    @abstractmethod
    def options(self, outlook: Outlook) -> Sequence[Prospect]:
        """The frontiers that the model may send this robot to."""

    @abstractmethod
    def consult(self, options: Sequence[Prospect], goals: Sequence[Goal]) -> Steps[Ratings]: ...

    def follow(self) -> None:
        if self.consultation:
            self.consultation.advance()

    def choose(self, outlook: Outlook) -> Prospect | None:
        self.awaits_answer = False
        choice = super().choose(outlook)
        if not self.scores:  # it is not exploring
            self.consultation = self.heading = self._waiting_since_s = None
            self._ratings = {}
        return choice

    def frontier(self, outlook: Outlook) -> Prospect:
        options, now_s, counsel = self.options(outlook), outlook.now_s, self.briefing.counsel
        goals = [goal for goal in self.briefing.board.goals if outlook.doubts.get(goal.id, 0) >= 1]
        held = self._held(outlook)
        ended = self._take_ratings(now_s)
        rated = self._rated(options)
        must_pick = held not in options
        is_models_choice = bool(goals) and len(distinct(options)) > 1
        is_due = (must_pick and not rated) or abs(now_s - self._advised_s) >= ASK_AGAIN_S
        has_failed = ended is not None and ended.ratings is None
        may_ask = counsel.is_ready and not (has_failed or self.consultation)
        if is_models_choice and is_due and may_ask:
            self.consultation = Consultation(self.consult(options, goals))

        self.scores = rated or {each: plain_score(each) for each in free_frontiers(outlook)}
        choice = max(self.scores, key=self.scores.__getitem__)
        is_unanswered = is_models_choice and self.consultation is not None and not rated
        is_news = ended is not None and bool(rated)
        if held and not (must_pick or is_news):
            choice = held
        elif is_unanswered and self._is_patient(now_s):
            self.awaits_answer, self.heading = True, None
            return choice
        if is_models_choice and (must_pick or is_news or has_failed):
            counsel.decided(bool(rated), _TOO_SLOW if is_unanswered else None)
        if not self.consultation:  # or it would wait for the same slow answer at each frontier
            self._waiting_since_s = None
        self.heading = choice.target
        return choice

    def _held(self, outlook: Outlook) -> Prospect | None:
        """Once that is explored, old ratings would draw the robot back from what it has found."""
        held = continuation(self.heading, outlook.frontiers) if self.heading else None
        if self.heading and not held:
            self._ratings = {}
            if self.consultation:
                self.consultation.is_stale = True
        return held

    def _take_ratings(self, now_s: float) -> Consultation | None:
        """The consultation that has ended since the last choice, if any."""
        if not (ended := self.consultation) or not ended.is_over:
            return None
        self._ratings = {} if ended.is_stale else ended.ratings or {}
        self.consultation, self._advised_s = None, now_s
        return ended

    def _rated(self, options: Sequence[Prospect]) -> dict[Prospect, float]:
        """A rating follows its frontier as that recedes."""
        rated: dict[Prospect, float] = {}
        for target, rating in self._ratings.items():
            if frontier := continuation(target, options):
                rated[frontier] = max(rating, rated.get(frontier, rating))
        self._ratings = {frontier.target: rating for frontier, rating in rated.items()}
        return rated

    def _is_patient(self, now_s: float) -> bool:
        if self._waiting_since_s is None:
            self._waiting_since_s = now_s
        return abs(now_s - self._waiting_since_s) < PATIENCE_S
