"""Goals that come once the search is under way, and that the team may well have seen already.

Only the robot that saw a thing has its crop, so each first checks its own for the new goal, and
says so in its intent. Meanwhile all that are free bid for the best candidate and stand still. When
the checks are in, the bids have settled who is nearest. That robot goes, and the others search for
the goal only if it runs out of leads. The same holds when a claim is rejected, or a thing has gone.
"""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple

_SETTLE_S = 1.9  # for the last checks to be shared, and the bids that they lead to
_LONGEST_HOLD_S = 15.0  # a slow teammate's checks count when they come


class _Hold(NamedTuple):
    began_s: float
    until_s: float


class Dispatch:
    def __init__(self) -> None:
        self._news: Mapping[str, Hashable] | None = None
        self._holds: dict[str, _Hold] = {}
        self.goal_ids: set[str] = set()  # of all that are dealt with in this way

    @property
    def held(self) -> Collection[str]:
        """The ids of the goals for which nobody is to set out yet."""
        return self._holds.keys()

    def review(
        self, news: Mapping[str, Hashable], recalling: Collection[str], alone: bool, now_s: float
    ) -> bool:
        """`news` has, for each goal, a value that changes when it must be taken up afresh.

        Returns whether the robot must choose again, which is so from a hold's start to its end.
        """
        before, self._news = news if self._news is None else self._news, news
        fresh = {goal_id for goal_id in news if before.get(goal_id) != news[goal_id]}
        self.goal_ids = (self.goal_ids | fresh) & news.keys()
        until_s = now_s + (0.0 if alone else _SETTLE_S)
        holds = self._holds | dict.fromkeys(fresh, _Hold(now_s, until_s))
        self._holds = {
            goal_id: hold._replace(until_s=until_s) if goal_id in recalling else hold
            for goal_id, hold in holds.items()
            if (goal_id in recalling or now_s < hold.until_s)
            and abs(now_s - hold.began_s) < _LONGEST_HOLD_S
        }
        return bool(holds)
