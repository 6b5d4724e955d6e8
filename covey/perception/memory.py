"""The team's records, this robot's among them, and what is computed from them.

A robot reads its own evidence back from the records that it shares, so that it and its teammates
come to the same answers. What is computed is kept until a record changes.
"""

import math
from functools import cached_property

import numpy as np

from covey.core.arrays import Floats
from covey.models.catalogue import CHECKER
from covey.perception.cameras import Cameras
from covey.perception.records import InstanceRecord, ViewRecord, encode
from covey.perception.things import Name, Things

_NOTABLE_SHIFT_M = 0.08
_NOTABLE_RATIO = 1.2


class Memory:
    def __init__(self, author: str) -> None:
        self._author = author
        self._instances: dict[Name, InstanceRecord] = {}
        self._views: dict[Name, ViewRecord] = {}
        self._cameras: dict[Name, Cameras] = {}  # of each view
        self._unshared: dict[str, InstanceRecord | ViewRecord | None] = {}

    def store(self, name: Name, record: InstanceRecord | ViewRecord | None) -> None:
        if isinstance(record, InstanceRecord):
            self._instances[name] = record
        elif isinstance(record, ViewRecord):
            self._views[name] = record
            self._cameras[name] = Cameras.of([record])
        else:
            self._instances.pop(name, None)
            self._views.pop(name, None)
            self._cameras.pop(name, None)
        is_view = name[1].startswith("view/")
        for stale in ("cameras", "own_cameras", "vistas") if is_view else ("things",):
            self.__dict__.pop(stale, None)

    def write(self, key: str, record: InstanceRecord | ViewRecord | None) -> None:
        """Store and share one of this robot's records, unless it says much the same as before."""
        before = self._instances.get((self._author, key))
        if record is None and before is None:
            return
        if before and isinstance(record, InstanceRecord) and not _differs(before, record):
            return
        self.store((self._author, key), record)
        self._unshared[key] = record

    def take_changes(self) -> list[tuple[str, bytes]]:
        changes, self._unshared = self._unshared, {}
        return [(key, encode(record)) for key, record in changes.items()]

    @cached_property
    def things(self) -> Things:
        return Things(self._instances)

    @cached_property
    def cameras(self) -> Cameras:
        return Cameras.joined(list(self._cameras.values()))

    @cached_property
    def own_cameras(self) -> Cameras:
        return self.cameras.only(np.array([by == self._author for by, _ in self._views], bool))

    @cached_property
    def vistas(self) -> tuple[Cameras, Floats]:
        """The views that the checker has scored, and their embeddings."""
        names = sorted(
            name for name, view in self._views.items() if CHECKER.name in view.embeddings
        )
        embeddings = np.array([self._views[name].checker for name in names])
        return Cameras.joined([self._cameras[name] for name in names]), embeddings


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
