"""Whether the robot may work, must stand still, or must go back to where it started."""

import math
from collections.abc import Iterator

from covey.coordination.board import Board
from covey.coordination.notes import STOPPED, Stop
from covey.core.safety import Safety

NOT_STARTED = "not started"
TIME_LIMIT = "time limit"
ISOLATED = "isolated"
LOW_BATTERY = "low battery"
FROZEN_ODOMETRY = "frozen odometry"
ZONES_NOT_PLACED = "zones not placed"
HELD = "held still"
RETURNED_ALONE = "returned alone"
SENT_HOME = "sent home"
AT_HOME = "at home"
HOME_FIRST = "home before the others"
AS_SENT = "where it was sent"
TRIAL_ENDED = "trial ended"

_ADVICE = {
    NOT_STARTED: "Run `covey resume` when the robot may move.",
    STOPPED: "Run `covey resume` when the robot may move.",
    TIME_LIMIT: "`covey resume` gives it as long again.",
    ISOLATED: "It goes on when it hears a teammate, or alone after `covey resume`.",
    LOW_BATTERY: "Charge or change the battery, then run `covey resume`.",
    HELD: "It was told to move, and did not. Release its emergency stop or free it, stand clear, "
    "and run `covey resume`.",
    RETURNED_ALONE: "It lost its team. Run `covey resume` when the robot may move.",
    FROZEN_ODOMETRY: "The view moved and the pose did not. It goes on when the pose changes.",
    ZONES_NOT_PLACED: "Drive it by joystick until its map is aligned, or use `covey align`.",
    AT_HOME: "`covey resume` puts it back to work.",
    HOME_FIRST: "Its mission goes on when all are home. `covey mission cancel` ends it.",
    AS_SENT: "`covey resume` puts it back to work.",
    TRIAL_ENDED: "`covey trial start` begins the next.",
}
_ON_STALE = "It goes on when the readings come again. `covey doctor` checks them."
_ON_LASTING = "It no longer goes on by itself. Mend the cause, then run `covey resume`."

_LONGEST_PAUSE_S = 10.0  # by when someone may have walked up to it
_LASTING = f" for {_LONGEST_PAUSE_S:.0f} s"
_SAG_S = 3.0  # a battery reads low for a moment when the motors start
_RECHARGED = 0.1  # above the level at which it returns


def advice_on(cause: str) -> str:
    return _ADVICE.get(cause, _ON_LASTING if cause.endswith(_LASTING) else _ON_STALE)


class Duty:
    """A stop that the robot gives itself is an order like an operator's, and is cleared alike.

    People handle a real robot that stands still, so that one never ends a long pause by itself.
    """

    def __init__(self, name: str, ids: Iterator[str], safety: Safety, is_real: bool) -> None:
        self._name = name
        self._ids = ids
        self._safety = safety
        self._is_real = is_real
        self._paused_since_s = math.inf
        self._now_s: float | None = None
        self._worked_s = self._alone_s = self._low_s = 0.0
        self._has_company = False  # has had any, since it was last told to resume
        self._fault: str | None = None
        self.resumes = 0
        self.stopped: str | None = None

    @property
    def paused(self) -> str | None:
        """Why it must stand still."""
        must_wait = self._is_isolated and self._safety.on_isolation == "stop"
        return self.stopped or self._fault or (ISOLATED if must_wait else None)

    @property
    def returning(self) -> str | None:
        """Why it must go back."""
        if self._low_s >= _SAG_S:
            return LOW_BATTERY
        return ISOLATED if self._is_isolated and self._safety.on_isolation == "return" else None

    def wake(self, board: Board) -> None:
        if self._safety.start_paused:
            self._stop_itself(board, NOT_STARTED)
        self.heed(board)

    def begin_trial(self, board: Board, was_paused: bool) -> None:
        """It is like a start, since a robot with a fresh map trusts the floor around it anew."""
        self._worked_s = 0.0
        if self._safety.start_paused or (self._is_real and was_paused):
            self._stop_itself(board, NOT_STARTED)

    def review(
        self,
        board: Board,
        now_s: float,
        hears_team: bool,
        battery: float | None,
        fault: str | None,
        is_resting: bool,
    ) -> None:
        elapsed_s = 0.0 if self._now_s is None else max(now_s - self._now_s, 0.0)
        self._now_s, self._fault = now_s, fault
        self._has_company |= hears_team
        self._alone_s = self._alone_s + elapsed_s if self._has_company and not hears_team else 0.0
        self._watch_battery(battery, elapsed_s)
        self._worked_s += 0.0 if self.stopped or is_resting else elapsed_s
        if self._worked_s >= (self._safety.mission_limit_s or math.inf):
            self._worked_s = 0.0
            self._stop_itself(board, TIME_LIMIT)
        self.heed(board)

    def stay_put(self, board: Board, now_s: float, is_home: bool, is_held: bool) -> None:
        """After a review, once it has started: make a stop of a pause that must not just end."""
        is_waiting = self._is_real and self.paused and not self.stopped
        self._paused_since_s = min(self._paused_since_s, now_s) if is_waiting else math.inf
        if self.stopped or not self._is_real:
            return
        if is_held:
            self._stop_itself(board, HELD)
        elif is_home and self.returning:
            self._stop_itself(board, RETURNED_ALONE if self.returning == ISOLATED else LOW_BATTERY)
        elif now_s - self._paused_since_s > _LONGEST_PAUSE_S:
            self._stop_itself(board, f"{self.paused}{_LASTING}")
        self.heed(board)

    def heed(self, board: Board) -> None:
        causes = {stop.cause for stop in board.orders.holding(self._name)}
        self.stopped = STOPPED if STOPPED in causes else max(causes, default=None)
        resumes = sum(resume.is_for(self._name) for resume in board.orders.resumes)
        if resumes != self.resumes and self._is_isolated:  # it is to go on alone
            self._has_company, self._alone_s = False, 0.0
        self.resumes = resumes

    @property
    def _is_isolated(self) -> bool:
        return self._alone_s >= self._safety.isolated_after_s

    def _watch_battery(self, battery: float | None, elapsed_s: float) -> None:
        if battery is None or math.isnan(battery):
            return
        if battery < self._safety.return_at_battery:
            self._low_s += elapsed_s
        elif self._low_s < _SAG_S or battery >= min(self._safety.return_at_battery + _RECHARGED, 1):
            self._low_s = 0.0

    def _stop_itself(self, board: Board, cause: str) -> None:
        board.post(Stop(id=next(self._ids), robots=(self._name,), cause=cause))
