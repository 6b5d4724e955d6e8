"""For an operator who waits: an error that shows on a robot goes back to the LLM, once."""

import asyncio
from typing import TYPE_CHECKING

from covey.coordination.notes import Correction, Dispute
from covey.coordination.programs import Attempt, attempt_at, failure_told, sequel_told
from covey.core.goals import Goal
from covey.team.pump import Pump
from covey.team.visit import Visit

if TYPE_CHECKING:
    from covey.language.programs.programmer import Programmer

_TAKEN_UP_S = 2.5  # of a robot's clock, by when it no longer says what it made of the readings


class ProgramWatch:
    def __init__(self, pump: Pump, goal_id: str, programmer: "Programmer | None") -> None:
        self._pump, self._goal_id, self._programmer = pump, goal_id, programmer
        self._dealt_with: set[bool] = set()  # by whether it was a correction's failure

    async def has_corrected(self) -> bool:
        """Whether it has just done so, which outdates what was known of the goal."""
        if not (programmer := self._programmer) or not (
            latest := await self._pump.run(self._latest)
        ):
            return False
        goal, (script, is_correction, failure, _) = latest
        if not failure or is_correction in self._dealt_with:
            return False
        self._dealt_with.add(is_correction)
        programmer.tell(failure_told(failure))
        if failure.is_error and not is_correction:
            ask = programmer.corrected
            if corrected := await asyncio.to_thread(ask, goal.text, script, failure.reason):
                await self._pump.run(lambda visit: self._post(visit, corrected.source))
                return True
        programmer.tell(sequel_told(goal))
        return False

    async def _latest(self, visit: Visit) -> tuple[Goal, Attempt] | None:
        board = visit.knowledge.board
        goal = next((each for each in board.goals if each.id == self._goal_id), None)
        attempt = attempt_at(board, goal) if goal else None
        return (goal, attempt) if goal and attempt else None

    async def _post(self, visit: Visit, source: str) -> None:
        for claim in visit.knowledge.board.undisputed(self._goal_id):
            visit.tell(Dispute(id=claim.id, reason="the LLM has corrected its program"))
        await visit.post(Correction(id=self._goal_id, source=source))
        given_s = {name: intent.time_s for name, intent in visit.intents().items()}

        def is_taken_up() -> bool:
            intents = visit.intents().items()
            return all(abs(i.time_s - given_s[n]) > _TAKEN_UP_S for n, i in intents if n in given_s)

        await visit.until(is_taken_up)
