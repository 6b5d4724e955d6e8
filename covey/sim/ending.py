"""When a simulated run is over. It goes by what the robots say of themselves, never the truth."""

import math
from collections.abc import Iterable

from covey.agent.decision import Status
from covey.agent.duty import HOME_FIRST, TIME_LIMIT
from covey.coordination.plans import PlanStatus
from covey.coordination.search import State

OUT_OF_TIME = "out of time"
STOPPED = "stopped"  # a team that stays, by its user

_AGREED_TICKS = 6  # long enough for the last records to arrive, and for idle robots to weigh them
_STUCK_TICKS = 60


def state_of(status: Status) -> State:
    """A robot that is past its time limit, or has gone back to its start, will do no more.

    One whose mission is about to take its next step has not finished.
    """
    is_back = status.paused and status.returning
    if status.paused == TIME_LIMIT or (is_back and status.paused != HOME_FIRST):
        return State.FINISHED
    is_idle = is_back or status.state is State.FINISHED
    if is_idle and PlanStatus.RUNNING in status.plans.values():
        return State.WAITING
    return status.state


class Ending:
    def __init__(self, max_ticks: int | None, stays: bool = False) -> None:
        self._max_ticks = max_ticks or math.inf
        self._stays = stays
        self._ticks = self._finished_ticks = self._idle_ticks = 0

    def after_tick(self, states: Iterable[State], awaits_faults: bool = False) -> str | None:
        """Why the run should end now, if it should. Only the time limit cuts its faults short."""
        seen = set(states)
        self._ticks += 1
        self._finished_ticks = self._finished_ticks + 1 if seen == {State.FINISHED} else 0
        self._idle_ticks = self._idle_ticks + 1 if seen <= {State.FINISHED, State.STUCK} else 0
        if awaits_faults or self._stays:
            self._finished_ticks = self._idle_ticks = 0
        if not (seen or awaits_faults):
            return "robots died"
        if self._finished_ticks >= _AGREED_TICKS:
            return "finished"
        if self._idle_ticks >= _STUCK_TICKS:
            return "stuck"
        return OUT_OF_TIME if self._ticks >= self._max_ticks else None
