"""Real replicas joined by a seeded, faulty link, stepped as the simulator steps them."""

import random
from collections import Counter
from dataclasses import dataclass

from covey.comms import wire
from covey.comms.keys import load_keys, member_of
from covey.comms.replica import Replica

TICK_S = 0.5


@dataclass
class Faults:
    loss: float = 0.0
    repeats: float = 0.0
    max_delay_s: float = 0.0


class Network:
    def __init__(self, names, faults=None, seed=0, tick_s=TICK_S, keys=None, **replica_options):
        self.random = random.Random(seed)
        self.faults = faults or Faults()
        self.time_s = 0.0
        self.cut = set()  # (from, to)
        self.replicas = {}
        self.clock_offsets_s = {}
        self.applied = {}  # what each robot would build from the records that `receive` returns
        self.sent = []  # (from, to, message)
        self._tick_s = tick_s
        self._keys = keys  # the team's folder
        self._options = replica_options
        self._in_flight = []
        for name in names:
            self.start(name)

    def __getitem__(self, name):
        return self.replicas[name]

    def start(self, name, visiting=None):
        keys = self._keys and load_keys(self._keys / member_of(name), member_of(name))
        self.replicas[name] = Replica(
            name, self.random.getrandbits(64), keys=keys, visiting=visiting, **self._options
        )
        self.clock_offsets_s[name] = self.random.randrange(2 * 10**9)
        self.applied[name] = {}
        return self.replicas[name]

    def kill(self, name):
        del self.replicas[name]

    def sever(self, one, other):
        self.cut |= {(one, other), (other, one)}

    def clock(self, name):
        return self.time_s + self.clock_offsets_s[name]

    def run(self, duration_s):
        for _ in range(round(duration_s / self._tick_s)):
            self.step()

    def settle(self, limit_s):
        """Run until all hold the same records and know it. Returns how long that took."""
        started_s = self.time_s
        while not self._is_settled():
            assert self.time_s - started_s < limit_s, "the replicas did not converge"
            self.step()
        return self.time_s - started_s

    def step(self):
        self.time_s += self._tick_s
        due = [flight for flight in self._in_flight if flight[0] <= self.time_s]
        self._in_flight = [flight for flight in self._in_flight if flight[0] > self.time_s]
        for _, to, data in sorted(due, key=lambda flight: flight[0]):
            if to in self.replicas:
                self._deliver(to, data)
        for name, replica in self.replicas.items():
            for packet in replica.poll(self.clock(name)):
                self._transmit(name, packet)

    def messages(self, kind):
        return [(source, to, each) for source, to, each in self.sent if isinstance(each, kind)]

    def copies_sent_to(self, name):
        """How often each record was sent to `name`."""
        return Counter(
            record
            for _, to, batch in self.messages(wire.Batch)
            if to == name
            for record in batch.records()
        )

    def _deliver(self, to, data):
        for record in self.replicas[to].receive(data, self.clock(to)):
            earlier = self.applied[to].get((record.origin, record.key))
            assert earlier is None or earlier.sequence < record.sequence
            self.applied[to][record.origin, record.key] = record
        assert self.replicas[to].malformed == 0, self.replicas[to].last_malformed

    def _transmit(self, source, packet):
        message = wire.decode(packet.data).message
        for to in self.replicas:
            if to == source or packet.to not in (None, to) or (source, to) in self.cut:
                continue
            self.sent.append((source, to, message))
            for _ in range(1 + (self.random.random() < self.faults.repeats)):
                if self.random.random() >= self.faults.loss:
                    delay_s = self.random.uniform(0, self.faults.max_delay_s)
                    self._in_flight.append((self.time_s + delay_s, to, packet.data))

    def _is_settled(self):
        return len({replica.digest() for replica in self.replicas.values()}) == 1 and all(
            replica.in_sync(self.clock(name)) for name, replica in self.replicas.items()
        )
