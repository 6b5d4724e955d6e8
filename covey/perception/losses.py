"""Keeping memory true as things come and go: who has walked on, and what has been moved."""

import itertools
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from covey.core.camera import Frame
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.models.vocabulary import MOVERS
from covey.perception import movers, vanishing
from covey.perception.candidates import Candidate, Rankings
from covey.perception.identity import row_at
from covey.perception.instances import Instances, Sighting
from covey.perception.jobs import Query
from covey.perception.memory import Memory
from covey.perception.records import GoneRecord
from covey.perception.table import Name
from covey.perception.things import Roll, Things

_ASK_AGAIN_S = 10.0  # after the detector has spoken for a thing
_LATELY_S = 20.0
_KEPT_KEYFRAMES = 4


class Loss(NamedTuple):
    """A thing that may have satisfied a goal, and whose place was then seen empty."""

    was: Candidate
    epoch: int


class Missing(NamedTuple):
    """The things that a frame sees past."""

    among: Things
    rows: list[int]


class Losses:
    def __init__(self, author: str, range_m: float, memory: Memory, instances: Instances) -> None:
        self._author = author
        self._range_m = range_m
        self._memory = memory
        self._instances = instances
        self._numbers = itertools.count()
        self._rankings = Rankings()
        self._unplaced: dict[Goal, Query] = {}
        self._kept: dict[Goal, tuple[Roll, list[Loss]]] = {}
        self._asked_s: dict[Name, float] = {}
        self._there_s: dict[Name, float] = {}
        self._sighted: deque[Sequence[Sighting]] = deque(maxlen=_KEPT_KEYFRAMES)
        self._afresh_s = -math.inf
        self._now_s = 0.0  # as of the latest frame

    def of(self, query: Query) -> list[Loss]:
        if query.moves or not len(things := self._memory.lost_things):
            return []
        among, losses = self._kept.get(query.goal, (None, []))
        if among is not things.roll:
            losses = self._among(things, query)
            self._kept[query.goal] = things.roll, losses
        return losses

    def _among(self, things: Things, query: Query) -> list[Loss]:
        if query.goal not in self._unplaced:  # its neighbours have stayed among the other things
            self._unplaced[query.goal] = replace(query, neighbours=(), surroundings=())
        ranking = self._rankings.of(self._unplaced[query.goal], things)
        return [
            Loss(each, max(map(self._memory.epoch_of, things.members(row))))
            for each in ranking.candidates
            if (row := row_at(things, each.box)) is not None
        ]

    def is_vouched_for(self, box: Box) -> bool:
        """Whether this robot's depth or detector has lately shown the thing at `box`."""
        things = self._memory.things
        if (row := row_at(things, box)) is None:
            return False
        if any(self._is_within(_LATELY_S, self._there_s.get(n)) for n in things.members(row)):
            return True
        since_s = max(self._afresh_s, self._now_s - _LATELY_S)
        lately = [each for each in itertools.chain(*self._sighted) if each.taken_s > since_s]
        return vanishing.is_sighted(things, row, lately)

    def vouch_afresh(self) -> None:
        self._there_s.clear()
        self._afresh_s = self._now_s

    def forget_walkers(self, frame: Frame) -> bool:
        """Whether the frame shows that anyone has left. Only its author can withdraw a record."""
        memory = self._memory
        for author, key in (departed := movers.departed(memory.movers, frame, self._range_m)):
            if author == self._author:
                self._withdraw(key)
            else:
                self._write(GoneRecord(author=author, key=key))
        for key in memory.own_departed():
            self._withdraw(key)
        return bool(departed)

    def missing_from(self, frame: Frame) -> Missing:
        """The detector is to look before any of them is taken to be gone."""
        things, self._now_s = self._memory.things, frame.taken_s
        there, passed = vanishing.presence(things, frame, self._range_m)
        self._there_s |= dict.fromkeys(map(things.name, there.tolist()), frame.taken_s)
        rows = [
            row
            for row in passed.tolist()
            if things.leader(row).label not in MOVERS
            and not self._is_within(_ASK_AGAIN_S, self._asked_s.get(things.name(row)))
        ]
        self._asked_s |= dict.fromkeys(map(things.name, rows), frame.taken_s)
        return Missing(things, rows)

    def settle(self, missing: Missing, sightings: Sequence[Sighting]) -> None:
        """Call it before fusing `sightings`, so that none joins an instance that has gone."""
        memory, epoch = self._memory, self._memory.epoch + 1
        self._sighted.append(sightings)
        for row in missing.rows:
            if not vanishing.is_sighted(missing.among, row, sightings):
                for author, key in missing.among.members(row):
                    self._write(GoneRecord(author=author, key=key, epoch=epoch))
        for key in memory.own_lost():
            self._instances.forget(key)

    def _is_within(self, span_s: float, then_s: float | None) -> bool:
        return then_s is not None and abs(self._now_s - then_s) < span_s

    def _write(self, gone: GoneRecord) -> None:
        self._memory.write(f"gone/{next(self._numbers)}", gone)

    def _withdraw(self, key: str) -> None:
        self._instances.forget(key)
        self._memory.write(key, None)
