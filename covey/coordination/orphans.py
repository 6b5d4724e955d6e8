"""Goals whose pursuer has fallen silent, and how a robot takes one over.

Every robot that is not after a goal of its own bids for an orphan at once, whatever its strategy
had planned, and the usual rule picks one. The silent robot may not have shared what it saw, and the
way there may be unmapped, so the place that it had bid for is a lead in itself.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from covey.coordination.intents import Bid
from covey.coordination.outlook import LazyOutlook
from covey.coordination.tasks import Task
from covey.core.geometry import Point2

_KEPT_S = 60.0  # after which the goal is work like any other


class _Orphan(NamedTuple):
    lead: Point2 | None  # None in a frame that is not aligned, or once it has been followed up
    since_s: float


class Orphans:
    def __init__(self) -> None:
        self._by_goal: dict[str, _Orphan] = {}
        self._pursuits: dict[str, tuple[str, Point2 | None]] = {}  # by robot

    def __bool__(self) -> bool:
        return bool(self._by_goal)

    def hear(self, bids: Mapping[str, Bid | None], aligned: Collection[str], now_s: float) -> bool:
        """Take every live teammate's bid. Returns whether a goal has just been orphaned."""
        left = dict(pursuit for name, pursuit in self._pursuits.items() if name not in bids)
        self._by_goal |= {goal_id: _Orphan(lead, now_s) for goal_id, lead in left.items()}
        self._pursuits = {
            name: (bid.goal_id, bid.target if name in aligned else None)
            for name, bid in bids.items()
            if bid and bid.goal_id
        }
        return bool(left)

    def followed_up(self, goal_id: str) -> None:
        """This robot has looked at the goal's lead, or has a better one."""
        if orphan := self._by_goal.get(goal_id):
            self._by_goal[goal_id] = orphan._replace(lead=None)

    def adopt(self, outlook: LazyOutlook) -> Task | None:
        """A robot that is after a goal of its own keeps the orphans in mind until it is free."""
        self._by_goal = {
            goal_id: orphan
            for goal_id, orphan in self._by_goal.items()
            if abs(outlook.now_s - orphan.since_s) < _KEPT_S
        }
        in_hand = outlook.doing.goal_id if outlook.doing else None
        if in_hand and in_hand not in self._by_goal:
            return None
        tasks = [
            task
            for goal_id, orphan in self._by_goal.items()
            if (task := outlook.takeover(goal_id, orphan.lead))
        ]
        self._by_goal = {t.goal_id: self._by_goal[t.goal_id] for t in tasks if t.goal_id}
        task = min(tasks, key=lambda task: (task.goal_id != in_hand, task.cost_m), default=None)
        if task and task.goal_id and task.candidate:
            self.followed_up(task.goal_id)
        return task
