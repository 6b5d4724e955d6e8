"""What the page draws from: a live team, or a finished run at some moment."""

from typing import Protocol

from covey.team.snapshot import Snapshot, TeamMap


class Source(Protocol):
    def snapshot(self) -> Snapshot: ...

    def map(self) -> TeamMap: ...
