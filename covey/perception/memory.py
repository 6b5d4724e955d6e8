"""The team's records, this robot's among them, and what is computed from them.

A robot reads its own evidence back from the records that it shares, so that it and its teammates
come to the same answers. What is computed is kept until a record changes.
"""

import math
from functools import cached_property

import numpy as np

from covey.core.arrays import Floats
from covey.core.backlog import Backlog
from covey.models.catalogue import CHECKER
from covey.perception.cameras import Cameras
from covey.perception.records import InstanceRecord, ViewRecord, encode
from covey.perception.table import InstanceTable, Name
from covey.perception.things import Things

_NOTABLE_SHIFT_M = 0.08
_NOTABLE_RATIO = 1.2
_UNCHECKED_WAIT_ROUNDS = 6


class Memory:
    def __init__(self, author: str) -> None:
        self._author = author
        self._instances = InstanceTable()
        self._views: dict[Name, ViewRecord] = {}
        self._cameras = Cameras.of([])  # of the first views; the rest are added when asked for
        self._unshared: Backlog[str] = Backlog()
        self._shared: set[str] = set()

    def store(self, name: Name, record: InstanceRecord | ViewRecord | None) -> None:
        if isinstance(record, InstanceRecord):
            self._instances.put(name, record)
            self.__dict__.pop("things", None)
        elif record is None and name not in self._views:
            self._instances.discard(name)
            self.__dict__.pop("things", None)
        else:
            self._store_view(name, record)

    def write(self, key: str, record: InstanceRecord | ViewRecord | None) -> None:
        """Store and share one of this robot's records, unless it says much the same as before."""
        before = self._instances.get((self._author, key))
        if record is None and before is None:
            return
        if before and isinstance(record, InstanceRecord) and not _differs(before, record):
            return
        self.store((self._author, key), record)
        # A robot checks its own leads at once, so what nobody has checked is of no urgent use.
        latest = record or before
        can_wait = isinstance(latest, InstanceRecord) and not latest.check_quality
        self._unshared.add(key, _UNCHECKED_WAIT_ROUNDS if can_wait else 0)

    def take_changes(self, only_due: bool) -> list[tuple[str, bytes]]:
        changes = []
        for key in self._unshared.take(only_due):
            record = self._instances.get((self._author, key)) or self._views.get(
                (self._author, key)
            )
            if record or key in self._shared:
                self._shared.add(key)
                changes.append((key, encode(record)))
        return changes

    @cached_property
    def things(self) -> Things:
        return Things(self._instances)

    @property
    def cameras(self) -> Cameras:
        """In the order in which they were first stored."""
        if (known := len(self._cameras.positions)) < len(self._views):
            new = Cameras.of(list(self._views.values())[known:])
            self._cameras = Cameras.joined([self._cameras, new])
        return self._cameras

    @cached_property
    def own_cameras(self) -> Cameras:
        return self.cameras.only(np.array([by == self._author for by, _ in self._views], bool))

    @cached_property
    def vistas(self) -> tuple[Cameras, Floats]:
        """The views that the checker has scored, and their embeddings."""
        scored = sorted(
            (name, row)
            for row, (name, view) in enumerate(self._views.items())
            if CHECKER.name in view.embeddings
        )
        cameras = self.cameras.only(np.array([row for _, row in scored], int))
        return cameras, np.array([self._views[name].checker for name, _ in scored])

    def _store_view(self, name: Name, view: ViewRecord | None) -> None:
        before = self._views.get(name)
        if view is None:
            del self._views[name]
        else:
            self._views[name] = view
        if before and not (view and _same_camera(before, view)):
            self._cameras = Cameras.of([])
        if name[0] == self._author:
            self.__dict__.pop("own_cameras", None)
        if before or (view and view.embeddings):
            self.__dict__.pop("vistas", None)


def _same_camera(before: ViewRecord, now: ViewRecord) -> bool:
    return before.model_dump(exclude={"embeddings"}) == now.model_dump(exclude={"embeddings"})


def _differs(before: InstanceRecord, now: InstanceRecord) -> bool:
    def grew(old: float, new: float) -> bool:
        return max(old, new) > _NOTABLE_RATIO * min(old, new)

    return (
        now.label != before.label
        or now.embeddings.get(CHECKER.name) != before.embeddings.get(CHECKER.name)
        or math.dist(now.center + now.size, before.center + before.size) > _NOTABLE_SHIFT_M
        or grew(before.hits, now.hits)
        or grew(before.score, now.score)
        or grew(before.hits + before.misses, now.hits + now.misses)
    )
