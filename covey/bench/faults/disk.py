"""The fake disk. It lags behind its robot, and a crash may tear off its last commits."""

from typing import NamedTuple

from covey.comms.records import Record, Saved


class _Commit(NamedTuple):
    saved: list[Saved]
    goal_ids: frozenset[str]  # that the robot had accepted by then, for the invariants alone


class Disk:
    def __init__(self) -> None:
        self._commits: list[_Commit] = []

    @property
    def saved(self) -> list[Saved]:
        return [each for commit in self._commits for each in commit.saved]

    @property
    def records(self) -> list[Record]:
        """The last that was saved of each key."""
        return list({(r.origin, r.key): r for each in self.saved for r in each.records}.values())

    @property
    def goal_ids(self) -> frozenset[str]:
        return self._commits[-1].goal_ids if self._commits else frozenset()

    def commit(self, saved: list[Saved], goal_ids: frozenset[str]) -> None:
        self._commits.append(_Commit(saved, goal_ids))

    def tear(self, commits: int) -> None:
        del self._commits[-commits:]
