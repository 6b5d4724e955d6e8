"""The goals as the model is told of them. With the board off, a robot knows only its own finds."""

import itertools
from collections.abc import Iterator

from covey.coordination.briefing import Briefing
from covey.coordination.claims import Claimant
from covey.coordination.notes import Crop
from covey.coordination.programs import attempt_at
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.perception.perceiver import Candidate

_MOST_LISTED = 8


class GoalBoard:
    """Goals are numbered from 1. Places, and goals with programs, are the ordinary search's."""

    def __init__(self, briefing: Briefing, ids: Iterator[str]) -> None:
        self._briefing, self._board = briefing, briefing.board
        self._claimant = Claimant(briefing.name, ids, briefing.board, briefing.perceiver)
        self._numbers: dict[str, int] = {}  # kept as goals come and go, since history quotes them

    def number_of(self, goal: Goal) -> int:
        return self._numbers.setdefault(goal.id, len(self._numbers) + 1)

    def sought(self) -> dict[int, Goal]:
        goals = ((number, goal) for number, goal in self._goals() if not self._finder(goal))
        return dict(itertools.islice(goals, _MOST_LISTED))

    def found(self) -> dict[int, tuple[Goal, str]]:
        """Each with who found it."""
        found = [(n, (goal, robot)) for n, goal in self._goals() if (robot := self._finder(goal))]
        return dict(found[-_MOST_LISTED:])

    def is_rejected(self, goal: Goal, thing: Candidate) -> bool:
        """Any overlap counts, since from near by a box holds only a part of its thing."""
        placed = filter(self._board.is_placed, self._board.rejected(goal.id))
        is_part = any(claim.box.overlap(thing.box) > 0 for claim in placed)
        return is_part or self._claimant.is_rejected(goal, thing)

    def claim(self, goal: Goal, thing: Candidate, crop: bytes, pose: Pose) -> None:
        claim = self._claimant.claim(goal, thing, pose, self._briefing.now_s, by_vlm=True)
        self._board.post(Crop(id=claim.id, jpeg=crop))

    def _goals(self) -> list[tuple[int, Goal]]:
        things = (goal for goal in self._board.goals if goal.kind != "place")
        return [(self.number_of(g), g) for g in things if not attempt_at(self._board, g)]

    def _finder(self, goal: Goal) -> str | None:
        name, has_board = self._briefing.name, self._briefing.tactics.goal_board
        robots = (claim.robot for claim in self._board.undisputed(goal.id))
        return next((robot for robot in robots if has_board or robot == name), None)
