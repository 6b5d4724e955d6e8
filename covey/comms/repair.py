"""Finding what pushes missed, and asking one neighbour for it.

Digests differ whenever a record is in flight, which on a busy team is always. So each step waits
`IN_FLIGHT_S`: a mismatch must last that long before a vector is sent, and a number in a vector
must stay missing that long before it is pulled. On a sound link nothing is sent twice. A
neighbour that we have just met has pushed us nothing, so with it neither step waits.

Equal coverage nearly always means equal records. The exception: we were told that record 3 was
superseded, but all who held its successor died before passing it on. A neighbour that still holds
3 then covers the same numbers under another digest, so we ask it for all that we took on trust.
The same undoes the harm of a relay that passes a live record off as superseded.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from covey.comms.neighbours import Neighbour, Offer
from covey.comms.outbox import MAX_DEBTS, Outbox
from covey.comms.ranges import NOTHING, Ranges
from covey.comms.records import Origin, Stream
from covey.comms.store import Store
from covey.comms.wire import MAX_ITEMS, MAX_RUNS, MAX_VECTOR_RUNS, Holding, Pull, Vector

IN_FLIGHT_S = 1.0
_VECTOR_PERIOD_S = 1.5
_STALLED_S = 1.5
_INTRODUCTIONS_S = 1.2
_TRIES_PER_NEIGHBOUR = 3
_GREETED_AT_ONCE = 4
_VECTOR_SHARE = 0.15  # of the budget. Vectors grow with every restart, and must not swamp it
_HOLDING_BYTES = 32
_EDGE_BYTES = 3


@dataclass
class _Pending:
    source: Neighbour
    awaited: Ranges
    progressed_s: float


class Repair:
    """It pulls only `streams`. Unless it `relays`, it offers only what `name` wrote."""

    def __init__(
        self,
        name: str,
        store: Store,
        outbox: Outbox,
        budget_bytes_per_s: float,
        streams: Collection[Stream],
        relays: bool,
    ) -> None:
        self._name = name
        self._streams = streams
        self._relays = relays
        self._store = store
        self._outbox = outbox
        self._pending: dict[Origin, _Pending] = {}
        self._vector_bytes_per_s = budget_bytes_per_s * _VECTOR_SHARE
        self._next_vector_s = -math.inf
        self._first_offer_s = math.inf

    def vectors(
        self, neighbours: Collection[Neighbour], now_s: float
    ) -> Iterator[tuple[str, Vector]]:
        """Our vector, for new neighbours that differ, or else for one other. They do the same."""
        due = [
            neighbour
            for neighbour in neighbours
            if neighbour.heartbeat
            and now_s - neighbour.agreed_s > IN_FLIGHT_S
            and now_s - neighbour.vector_sent_s >= _VECTOR_PERIOD_S
        ]
        if not due or now_s < self._next_vector_s:
            return
        self._next_vector_s = now_s
        new = [neighbour for neighbour in due if not neighbour.vectors_sent][:_GREETED_AT_ONCE]
        for partner in new or [min(due, key=lambda neighbour: neighbour.vector_sent_s)]:
            vector = self._vector(page=partner.vectors_sent)
            partner.vector_sent_s = now_s
            partner.vectors_sent += 1
            sizes = (_HOLDING_BYTES + _EDGE_BYTES * len(each.covered) for each in vector.holdings)
            self._next_vector_s += sum(sizes) / self._vector_bytes_per_s
            yield partner.name, vector

    def pulls(self, neighbours: Collection[Neighbour], now_s: float) -> Iterator[tuple[str, Pull]]:
        """A pull for each origin that has records missing, and no answer under way."""
        for neighbour in neighbours:
            offer = neighbour.fresh_offer
            is_new = neighbour.offer is None and neighbour.agreed_s == -math.inf
            if offer and (is_new or now_s - offer.received_s >= IN_FLIGHT_S):
                neighbour.offer, neighbour.fresh_offer = offer, None
                yield from ((neighbour.name, pull) for pull in self._recheck(offer))
                self._first_offer_s = min(self._first_offer_s, now_s)
        self._review_pending(now_s)
        if not (sources := self._sources(neighbours)):
            return
        asked = Counter(pending.source.name for pending in self._pending.values())
        for origin in sorted(sources, key=_most_urgent_first):
            if origin.stream in self._streams and self._store.has_room(origin):
                source = min(sources[origin], key=lambda each: self._rank(each, origin))
                if asked[source.name] < MAX_DEBTS and not self._awaits_author(
                    origin, source, now_s
                ):
                    asked[source.name] += 1
                    wanted = self.missing(source.offer, origin).first_runs(MAX_RUNS)
                    self._pending[origin] = _Pending(source, wanted, now_s)
                    yield source.name, Pull(origin, wanted.edges)

    def missing(self, offer: Offer | None, origin: Origin) -> Ranges:
        offered = offer.covered.get(origin) if offer else None
        return offered - self._store.covered(origin) if offered else NOTHING

    def _sources(self, neighbours: Collection[Neighbour]) -> dict[Origin, list[Neighbour]]:
        """Who offers records that we lack, of each origin that has no answer under way."""
        sources = defaultdict(list)
        for neighbour in neighbours:
            if offer := neighbour.offer:
                offer.unmet[:] = (origin for origin in offer.unmet if self.missing(offer, origin))
                for origin in offer.unmet:
                    if origin not in self._pending:
                        sources[origin].append(neighbour)
        return sources

    def _vector(self, page: int) -> Vector:
        """All our origins, or after hundreds of restarts a different share of them each time."""
        held = self._store.logs.items()
        logs = [
            (origin, log) for origin, log in held if self._relays or origin.author == self._name
        ]
        pages = len(logs) // MAX_ITEMS + 1
        holdings = []
        for origin, log in logs[page % pages :: pages]:
            # What is still to be pushed is left out, or it would be pulled as well.
            covered = (log.covered - self._outbox.owed(None, origin)).first_runs(MAX_VECTOR_RUNS)
            digest = log.digest if covered == log.covered else None
            holdings.append(Holding(origin, covered.edges, digest))
        return Vector(tuple(holdings))

    def _recheck(self, offer: Offer) -> Iterator[Pull]:
        for origin, digest in offer.digests.items():
            log = self._store.logs.get(origin)
            if log is None or digest in (None, log.digest) or offer.covered[origin] != log.covered:
                continue
            if self._store.has_room(origin) and (on_trust := log.superseded()):
                yield Pull(origin, on_trust.bridged(MAX_RUNS).edges)

    def _review_pending(self, now_s: float) -> None:
        for origin, pending in list(self._pending.items()):
            awaited = pending.awaited - self._store.covered(origin)
            if awaited != pending.awaited:
                pending.awaited, pending.progressed_s = awaited, now_s
                pending.source.unanswered_pulls = 0
            stalled = now_s - pending.progressed_s >= _STALLED_S
            pending.source.unanswered_pulls += stalled
            if stalled or not awaited:
                del self._pending[origin]

    def _awaits_author(self, origin: Origin, source: Neighbour, now_s: float) -> bool:
        """Or a visitor would fetch the whole map from the first robot to answer, on one budget."""
        if self._relays or origin.stream is Stream.BOARD or source.name == origin.author:
            return False
        return now_s - self._first_offer_s < _INTRODUCTIONS_S

    def _rank(self, neighbour: Neighbour, origin: Origin) -> tuple[bool, int, bool, str]:
        """Lowest is best. It is stable, so that a slow answer is not also fetched elsewhere."""
        return (
            not neighbour.hears(self._name),
            neighbour.unanswered_pulls // _TRIES_PER_NEIGHBOUR,
            neighbour.name != origin.author,
            neighbour.name,
        )


def _most_urgent_first(origin: Origin) -> tuple[int, Origin]:
    return origin.stream, origin
