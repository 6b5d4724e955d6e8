"""What happened in a run: always counted, and on a replay also told."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum


class Event(StrEnum):
    LOST = "message lost"
    DELAYED = "message delayed"
    REORDERED = "message overtaken"
    REPEATED = "message repeated"
    OVER_CAP = "message over a link's cap"
    OUT_OF_RANGE = "message out of range"
    CUT_ONE_WAY = "message cut by a one-way partition"
    CUT_BOTH_WAYS = "message cut by a two-way partition"
    BUDGET_SPENT = "step with the byte budget spent"
    CRASH = "crash"
    RESTART_KEPT = "restart with its disk"
    RESTART_TORN = "restart with a disk that lost its tail"
    RESTART_WIPED = "restart without a disk"
    LATE_JOIN = "late join"
    CLOCK_SKEW = "skewed clock"
    CLOCK_FORWARD = "clock step forward"
    CLOCK_BACK = "clock step back"
    CHAIN = "healed only to a chain"

    SIGNED = "team with keys"
    GOAL = "goal posted"
    CANCELLATION = "goal cancelled"
    BID = "goal bid for"
    OUTBID = "goal given up to a rival"
    CLAIM = "claim made"
    DISPUTE = "claim withdrawn or disputed"
    RECORD = "record written"
    GOAL_PERISHED = "goal that died with every copy of it"


class Journal:
    """It also keeps the true time, which no robot is told."""

    def __init__(self, tell: Callable[[str], None] | None = None) -> None:
        self.now_s = 0.0
        self.counts: Counter[Event] = Counter()
        self.is_told = tell is not None
        self._tell = tell

    def note(self, event: Event, robot: str, detail: str = "") -> None:
        self.counts[event] += 1
        if self._tell:
            self.say(robot, f"{event}: {detail}" if detail else event)

    def say(self, robot: str, text: str) -> None:
        if self._tell:
            self._tell(f"{self.now_s:7.2f}  {robot:2}  {text}")
