"""Finding what pushes missed, and asking one neighbour for it.

Digests differ whenever a record is in flight, which on a busy team is always. So each step waits
`IN_FLIGHT_S`: a mismatch must last that long before a vector is sent, and a number in a vector
must stay missing that long before it is pulled. On a sound link nothing is sent twice.

Equal coverage nearly always means equal records. The exception: we were told that record 3 was
superseded, but all who held its successor died before passing it on. A neighbour that still holds
3 then covers the same numbers under another digest, so we ask it for all that we took on trust.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from covey.comms.neighbours import Neighbour, Offer
from covey.comms.outbox import Outbox
from covey.comms.ranges import Ranges
from covey.comms.records import Origin
from covey.comms.store import Store
from covey.comms.wire import MAX_RUNS, Holding, Pull, Vector

IN_FLIGHT_S = 1.0
_VECTOR_PERIOD_S = 1.5
_STALLED_S = 1.5
_TRIES_PER_NEIGHBOUR = 3
_VECTOR_ORIGINS = 512
_VECTOR_RUNS = 32


@dataclass
class _Pending:
    source: Neighbour
    awaited: Ranges
    progressed_s: float


class Repair:
    def __init__(self, name: str, store: Store, outbox: Outbox) -> None:
        self._name = name
        self._store = store
        self._outbox = outbox
        self._pending: dict[Origin, _Pending] = {}

    def vectors(
        self, neighbours: Collection[Neighbour], now_s: float
    ) -> Iterator[tuple[str, Vector]]:
        """Our vector, for at most one of the neighbours that differ. It does the same for us."""
        due = [
            neighbour
            for neighbour in neighbours
            if neighbour.heartbeat
            and now_s - neighbour.agreed_s > IN_FLIGHT_S
            and now_s - neighbour.vector_sent_s >= _VECTOR_PERIOD_S
        ]
        if due:
            partner = min(due, key=lambda neighbour: neighbour.vector_sent_s)
            vector = self._vector(page=partner.vectors_sent)
            partner.vector_sent_s = now_s
            partner.vectors_sent += 1
            yield partner.name, vector

    def pulls(self, neighbours: Collection[Neighbour], now_s: float) -> Iterator[tuple[str, Pull]]:
        """A pull for each origin that has records missing, and no answer under way."""
        for neighbour in neighbours:
            offer = neighbour.fresh_offer
            if offer and now_s - offer.received_s >= IN_FLIGHT_S:
                neighbour.fresh_offer = None
                neighbour.offered |= offer.covered
                yield from ((neighbour.name, pull) for pull in self._recheck(offer))
        self._review_pending(now_s)
        offered = {origin for neighbour in neighbours for origin in neighbour.offered}
        for origin in sorted(offered - self._pending.keys()):
            sources = [each for each in neighbours if self._missing(each, origin)]
            if sources:
                source = min(sources, key=lambda each: self._rank(each, origin))
                wanted = self._missing(source, origin).first_runs(MAX_RUNS)
                self._pending[origin] = _Pending(source, wanted, now_s)
                yield source.name, Pull(origin, wanted.edges)

    def _vector(self, page: int) -> Vector:
        """All our origins, or after hundreds of restarts a different share of them each time."""
        logs = list(self._store.logs.items())
        pages = len(logs) // _VECTOR_ORIGINS + 1
        holdings = []
        for origin, log in logs[page % pages :: pages]:
            # What is still to be pushed is left out, or it would be pulled as well.
            covered = log.covered - self._outbox.owed(None, origin)
            holdings.append(Holding(origin, covered.first_runs(_VECTOR_RUNS).edges, log.digest))
        return Vector(tuple(holdings))

    def _recheck(self, offer: Offer) -> Iterator[Pull]:
        for origin, log in self._store.logs.items():
            if offer.covered.get(origin) != log.covered or offer.digests[origin] == log.digest:
                continue
            if on_trust := log.superseded():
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

    def _missing(self, neighbour: Neighbour, origin: Origin) -> Ranges:
        return neighbour.offered.get(origin, Ranges()) - self._store.covered(origin)

    def _rank(self, neighbour: Neighbour, origin: Origin) -> tuple[bool, int, bool, str]:
        """Lowest is best. It is stable, so that a slow answer is not also fetched elsewhere."""
        return (
            not neighbour.hears(self._name),
            neighbour.unanswered_pulls // _TRIES_PER_NEIGHBOUR,
            neighbour.name != origin.author,
            neighbour.name,
        )
