"""The team's records, this robot's among them, and what is computed from them.

A robot reads its own evidence back from the records that it shares, so that it and its teammates
come to the same answers. What is computed is kept until a record changes.
"""

import math
from functools import cached_property

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.backlog import Backlog
from covey.models.catalogue import CHECKER
from covey.models.vocabulary import MOVERS
from covey.perception.cameras import Cameras
from covey.perception.records import GoneRecord, InstanceRecord, Record, ViewRecord, encode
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
        self.movers: dict[Name, InstanceRecord] = {}  # those that nobody has seen to be gone
        self._gone: dict[Name, GoneRecord] = {}
        self._departed: dict[Name, InstanceRecord] = {}  # set aside, while a record says so
        self._lost = InstanceTable()  # those of them that are not people or pets
        self._epochs: dict[Name, int] = {}  # of the instances that are gone
        self.epoch = 0
        self._cameras = Cameras.of([])  # of the first views; the rest are added when asked for
        self._since = 0, self._cameras, self._cameras  # the last of `cameras_since`, and its source
        self._unshared: Backlog[str] = Backlog()
        self._shared: set[str] = set()

    def store(self, name: Name, record: Record | None) -> None:
        if isinstance(record, ViewRecord) or (record is None and name in self._views):
            self._store_view(name, record)
        elif isinstance(record, GoneRecord) or (record is None and name in self._gone):
            self._store_gone(name, record)
        else:
            self._store_instance(name, record)

    def has_label(self, label: str) -> bool:
        return label in self._instances.labels

    def own_departed(self) -> list[str]:
        """The keys of this robot's people and pets that a teammate has seen to be gone."""
        own = (name for name in self._departed if name[0] == self._author)
        return [name[1] for name in own if not self._epochs[name]]

    def own_lost(self) -> list[str]:
        """And of its other instances. Their records stay, to tell what it is that has gone."""
        return [key for author, key in self._lost.names if author == self._author]

    def epoch_of(self, gone: Name) -> int:
        return self._epochs[gone]

    def write(self, key: str, record: Record | None) -> None:
        """Store and share one of this robot's records, unless it says much the same as before."""
        before = self._instance((self._author, key))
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
            name = self._author, key
            record = self._instance(name) or self._views.get(name) or self._gone.get(name)
            if record or key in self._shared:
                self._shared.add(key)
                changes.append((key, encode(record)))
        return changes

    @cached_property
    def things(self) -> Things:
        return Things(self._instances)

    @cached_property
    def lost_things(self) -> Things:
        return Things(self._lost)

    def cameras_since(self, epoch: int) -> Cameras:
        cameras = self.cameras
        if epoch and self._since[:2] != (epoch, cameras):  # a building's take milliseconds to copy
            self._since = epoch, cameras, cameras.only(self._is_since(epoch))
        return self._since[2] if epoch else cameras

    def own_cameras_since(self, epoch: int) -> Cameras:
        if not epoch:
            return self.own_cameras
        return self.cameras.only(self._is_since(epoch) & self._is_own())

    @property
    def cameras(self) -> Cameras:
        """In the order in which they were first stored."""
        if (known := len(self._cameras.positions)) < len(self._views):
            new = Cameras.of(list(self._views.values())[known:])
            self._cameras = Cameras.joined([self._cameras, new])
        return self._cameras

    @cached_property
    def own_cameras(self) -> Cameras:
        return self.cameras.only(self._is_own())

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

    def _is_own(self) -> Mask:
        return np.array([by == self._author for by, _ in self._views], bool)

    def _is_since(self, epoch: int) -> Mask:
        return np.array([view.epoch >= epoch for view in self._views.values()], bool)

    def _instance(self, name: Name) -> InstanceRecord | None:
        return self._instances.get(name) or self._departed.get(name)

    def _store_instance(self, name: Name, record: InstanceRecord | None) -> None:
        self.__dict__.pop("things", None)
        self.movers.pop(name, None)
        self._departed.pop(name, None)
        if self._lost.get(name) or self._epochs.get(name):
            self.__dict__.pop("lost_things", None)
            self._lost.discard(name)
        if record is None or name in self._epochs:
            self._instances.discard(name)
        else:
            self._instances.put(name, record)
        if record and name in self._epochs:
            self._departed[name] = record
            if self._epochs[name]:
                self._lost.put(name, record)
        elif record and record.label in MOVERS:
            self.movers[name] = record

    def _store_gone(self, name: Name, record: GoneRecord | None) -> None:
        before = self._gone.pop(name, None)
        if record:
            self._gone[name] = record
        if before:  # it may have been the highest
            self._epochs, self.epoch = {}, 0
        for gone in self._gone.values() if before else filter(None, [record]):
            of = gone.author, gone.key
            self._epochs[of] = max(self._epochs.get(of, 0), gone.epoch)
            self.epoch = max(self.epoch, gone.epoch)
        for gone in filter(None, (before, record)):
            self._store_instance((gone.author, gone.key), self._instance((gone.author, gone.key)))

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
