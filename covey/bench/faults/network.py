"""The fake radio: a link from each robot to each other, with the options' faults on it."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random

from covey.bench.faults.journal import Event, Journal
from covey.bench.faults.options import Options
from covey.comms.records import Packet

_LATENCY_S = 0.001
_LINK_QUEUE_S = 1.0


@dataclass
class _Link:
    busy_until_s: float = 0.0
    last_arrival_s: float = 0.0


class Network:
    def __init__(self, options: Options, random: Random, journal: Journal) -> None:
        self._options = options
        self._random = random
        self._journal = journal
        self._links: defaultdict[tuple[str, str], _Link] = defaultdict(_Link)
        self._in_flight: defaultdict[str, list[tuple[float, int, bytes]]] = defaultdict(list)
        self._serials = itertools.count()
        self.last_late_arrival_s = 0.0  # of the messages that were sent in the storm

    def send(self, sender: str, packet: Packet, places_m: Mapping[str, float]) -> None:
        """`places_m` has the robots that are up, in order of name."""
        is_storm = self._journal.now_s < self._options.storm_s
        for hearer in places_m:
            if hearer == sender or packet.to not in (None, hearer):
                continue
            if not is_storm:
                if self._is_linked_in_calm(sender, hearer, list(places_m)):
                    self._carry(hearer, packet.data, self._journal.now_s + _LATENCY_S)
            elif fault := self._obstacle(sender, hearer, len(packet.data), places_m):
                self._note(fault, sender, hearer, packet)
            else:
                self._carry_badly(sender, hearer, packet)

    def arrivals(self, hearer: str) -> Iterator[bytes]:
        """Each message waits here until it is taken, so a late one can reach a later run."""
        flights = self._in_flight[hearer]
        while flights and flights[0][0] <= self._journal.now_s:
            yield heapq.heappop(flights)[2]

    def _is_linked_in_calm(self, sender: str, hearer: str, names: list[str]) -> bool:
        hops = abs(names.index(sender) - names.index(hearer))
        return hops == 1 or not self._options.heals_to_chain

    def _obstacle(
        self, sender: str, hearer: str, size_bytes: int, places_m: Mapping[str, float]
    ) -> Event | None:
        options, now_s = self._options, self._journal.now_s
        for partition in options.partitions:
            if partition.from_s <= now_s < partition.until_s and partition.cuts(sender, hearer):
                return Event.CUT_ONE_WAY if partition.one_way else Event.CUT_BOTH_WAYS
        if abs(places_m[sender] - places_m[hearer]) > options.range_m:
            return Event.OUT_OF_RANGE
        if options.link_bytes_per_s < math.inf:
            link = self._links[sender, hearer]
            if link.busy_until_s > now_s + _LINK_QUEUE_S:
                return Event.OVER_CAP
            sending_s = size_bytes / options.link_bytes_per_s
            link.busy_until_s = max(link.busy_until_s, now_s) + sending_s
        return Event.LOST if self._random.random() < options.loss else None

    def _carry_badly(self, sender: str, hearer: str, packet: Packet) -> None:
        options, link = self._options, self._links[sender, hearer]
        is_repeated = self._random.random() < options.repeats
        if is_repeated:
            self._note(Event.REPEATED, sender, hearer, packet)
        for _ in range(1 + is_repeated):
            delay_s = options.delay_s + options.jitter_s * self._random.random() ** 2
            arrival_s = self._journal.now_s + _LATENCY_S + delay_s
            if delay_s:
                self._note(Event.DELAYED, sender, hearer, packet, f" by {delay_s:.2f} s")
            if arrival_s < link.last_arrival_s:
                self._journal.counts[Event.REORDERED] += 1
            link.last_arrival_s = max(link.last_arrival_s, arrival_s)
            self.last_late_arrival_s = max(self.last_late_arrival_s, arrival_s)
            self._carry(hearer, packet.data, arrival_s)

    def _carry(self, hearer: str, data: bytes, arrival_s: float) -> None:
        heapq.heappush(self._in_flight[hearer], (arrival_s, next(self._serials), data))

    def _note(self, fault: Event, sender: str, hearer: str, packet: Packet, more: str = "") -> None:
        self._journal.note(fault, sender, f"{len(packet.data)} bytes to {hearer}{more}")
