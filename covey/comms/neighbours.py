"""What a robot knows of the teammates that it hears directly."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from covey.comms.complaints import Complaints
from covey.comms.keys import member_of
from covey.comms.ranges import NOTHING, Ranges
from covey.comms.records import Origin, Record
from covey.comms.wire import MAX_NEIGHBOURS, Heartbeat, Vector

_LEASE_S = 4.0
_LONELY_S = 15.0
_RELAYS = 3
# After a restart, the old incarnation's last messages can still be on their way for a while.
_TWINS_S = 10.0
_TWINS_CLASHES = 20


@dataclass(frozen=True)
class Offer:
    """A neighbour's version vector, and when it came."""

    covered: dict[Origin, Ranges]
    digests: dict[Origin, int | None]
    received_s: float
    unmet: list[Origin]  # those that may still have something for us


@dataclass
class Neighbour:
    """Times are on our clock."""

    name: str
    incarnation: int
    heard_s: float
    agreed_s: float = -math.inf  # when its digest last equalled ours
    heartbeat: Heartbeat | None = None
    vector_sent_s: float = -math.inf
    vectors_sent: int = 0
    fresh_offer: Offer | None = None  # may name records that are still on their way to us
    offer: Offer | None = None
    unanswered_pulls: int = 0

    @property
    def latest_offer(self) -> Offer | None:
        return self.fresh_offer or self.offer

    def shows(self, digest: int) -> bool:
        return self.heartbeat is not None and self.heartbeat.digest == digest

    def covers(self, record: Record) -> bool:
        offer = self.latest_offer
        return offer is not None and record.sequence in offer.covered.get(record.origin, NOTHING)

    def hears(self, name: str) -> bool:
        return self.heartbeat is not None and name in self.heartbeat.hears

    def may_hear(self, name: str) -> bool:
        """One that has just started has yet to name anyone."""
        return self.hears(name) or not (self.heartbeat and self.heartbeat.hears)

    def note_heartbeat(self, heartbeat: Heartbeat) -> None:
        if self.heartbeat is None or heartbeat.serial > self.heartbeat.serial:
            self.heartbeat = heartbeat

    def note_vector(self, vector: Vector, now_s: float) -> None:
        if self.fresh_offer is None:
            self.fresh_offer = offer = Offer({}, {}, now_s, [])
            for held in vector.holdings:
                origin = Origin(*held.origin)
                offer.covered[origin], offer.digests[origin] = Ranges(held.covered), held.digest
            offer.unmet.extend(offer.covered)


class _Clashes(NamedTuple):
    """A spell in which one name kept coming with different incarnations."""

    began_s: float
    latest_s: float
    total: int


class Neighbours:
    """Those of the robot `name`, which is `incarnation`."""

    def __init__(self, name: str, incarnation: int, complaints: Complaints) -> None:
        self.known: dict[str, Neighbour] = {}
        self._name = name
        self._incarnation = incarnation
        self._complaints = complaints
        self._clashes: dict[str, _Clashes] = {}
        self._alone_since_s = math.inf

    def meet(self, name: str, incarnation: int, now_s: float) -> Neighbour | None:
        """The sender of a message, or None if it is to be ignored."""
        if name == self._name:
            if incarnation != self._incarnation:  # a broker hands our own messages back
                self._clash(name, now_s)
            return None
        neighbour = self.known.get(name)
        if neighbour is None and len(self.known) >= MAX_NEIGHBOURS:
            self._complaints.crowded(name)
            return None
        if neighbour is None or neighbour.incarnation != incarnation:
            if neighbour:
                self._clash(name, now_s)
            neighbour = self.known[name] = Neighbour(name, incarnation, now_s)
        neighbour.heard_s = now_s
        return neighbour

    def live(self, now_s: float) -> dict[str, Neighbour]:
        return {name: each for name, each in self.known.items() if now_s - each.heard_s < _LEASE_S}

    def forget_silent(self, now_s: float) -> None:
        self.known = self.live(now_s)
        if self._clashes:
            clashes = self._clashes.items()
            self._clashes = {name: c for name, c in clashes if now_s - c.latest_s < _LEASE_S}

    def beyond(self, *names: str) -> list[str]:
        """The neighbours that would not hear `names` but through us."""
        return [
            neighbour.name
            for neighbour in self.known.values()
            if neighbour.name not in names and not any(map(neighbour.hears, names))
        ]

    def is_relay(self, sender: str, to: str) -> bool:
        """Whether we are among the first few by name who hear `sender` and are heard by `to`.

        If all of those relayed, what a robot receives would grow as the square of the team.
        """
        before_us = (
            name
            for name, neighbour in self.known.items()
            if name < self._name and name not in (sender, to) and name == member_of(name)
            if neighbour.may_hear(sender) and self.known[to].may_hear(name)
        )
        return len(list(islice(before_us, _RELAYS))) < _RELAYS

    def hint_if_alone(self, now_s: float) -> None:
        """TLS refuses a link in silence, which looks the same as nobody being there."""
        self._alone_since_s = math.inf if self.known else min(self._alone_since_s, now_s)
        if now_s - self._alone_since_s >= _LONELY_S:
            self._complaints.alone(_LONELY_S)

    def _clash(self, name: str, now_s: float) -> None:
        began_s, _, total = self._clashes.get(name, (now_s, now_s, 0))
        self._clashes[name] = _Clashes(began_s, now_s, total + 1)
        if now_s - began_s >= _TWINS_S and total >= _TWINS_CLASHES:
            self._complaints.twins(name)
