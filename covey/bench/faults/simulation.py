"""One seed: a storm of faults with the invariants checked throughout, and then a calm.

Everything is drawn from the seed, and nothing reads a real clock, so a seed replays exactly.
"""

import traceback
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from random import Random
from typing import NamedTuple

from covey.bench.faults.agreement import (
    Deadline,
    check_outcome,
    disagreement_on_records,
    disagreement_on_work,
)
from covey.bench.faults.disk import Disk
from covey.bench.faults.invariants import Invariant, Shown, ViolationError, Watch
from covey.bench.faults.journal import Event, Journal
from covey.bench.faults.keyring import keys_of
from covey.bench.faults.ledger import Ledger, WatchedReplica
from covey.bench.faults.network import Network
from covey.bench.faults.options import Options, Outage
from covey.bench.faults.robot import Robot
from covey.comms.records import Stream

_STAYS_SETTLED_S = 2.0
_RESTARTS = {"kept": Event.RESTART_KEPT, "torn": Event.RESTART_TORN, "wiped": Event.RESTART_WIPED}


@dataclass(frozen=True)
class Violation:
    invariant: Invariant
    at_s: float
    detail: str


class Settling(NamedTuple):
    """How long after the storm the survivors agreed."""

    work_s: float  # the board, and who pursues what
    records_s: float


@dataclass(frozen=True)
class Outcome:
    seed: int
    violation: Violation | None
    counts: dict[Event, int]
    simulated_s: float
    settling: Settling | None
    fingerprint: int  # of every byte that was sent


class Simulation:
    """`tell` is given the trace, a line at a time."""

    def __init__(self, seed: int, tell: Callable[[str], None] | None = None) -> None:
        self._seed = seed
        self._random = Random(seed)
        self._options = options = Options.drawn(self._random)
        self._journal = Journal(tell)
        self._ledger = Ledger()
        self._network = Network(options, Random(self._random.random()), self._journal)
        self._disks = {name: Disk() for name in options.clocks}
        self._saved_s = dict.fromkeys(options.clocks, 0.0)
        self._clock_steps = sorted(options.clock_steps, key=lambda step: step.at_s)
        self._stepped_by_s = dict.fromkeys(options.clocks, 0.0)
        self._outages = sorted(options.outages, key=lambda outage: outage.from_s)
        self._down: dict[str, Outage] = {}
        self._up: dict[str, tuple[Robot, Watch]] = {}
        self._boards: dict[str, dict[str, Shown]] = {}
        self._ticks = self._fingerprint = 0

    def run(self) -> Outcome:
        violation, settling = None, None
        try:
            self._begin()
            while self._time_s < self._options.storm_s:
                self._tick()
            settling = self._settle()
            check_outcome(self._robots, self._ledger)
            self._count_perished_goals()
        except ViolationError as error:
            violation = Violation(error.invariant, round(self._journal.now_s, 2), error.detail)
        except Exception as error:
            self._journal.say("", traceback.format_exc())
            violation = Violation(Invariant.NO_ERROR, round(self._journal.now_s, 2), repr(error))
        counts = dict(+self._journal.counts)
        return Outcome(self._seed, violation, counts, self._time_s, settling, self._fingerprint)

    @property
    def _time_s(self) -> float:
        return self._ticks * self._options.tick_s

    @property
    def _robots(self) -> list[Robot]:
        return [robot for _, (robot, _) in sorted(self._up.items())]

    def _begin(self) -> None:
        for option in fields(self._options):
            value = getattr(self._options, option.name)
            parts = value.items() if isinstance(value, dict) else value
            for part in parts if isinstance(value, dict | tuple) else [value]:
                self._journal.say("", f"{option.name}: {part}")
        clocks = self._options.clocks.values()
        self._journal.counts[Event.CLOCK_SKEW] += sum(clock.rate != 1 for clock in clocks)
        self._journal.counts[Event.SIGNED] += self._options.signed

    def _settle(self) -> Settling:
        """Run until the survivors agree, and go on agreeing."""
        options, robots = self._options, self._robots
        self._journal.say("", "the storm is over")
        if options.heals_to_chain and len(robots) > 2:
            self._journal.note(Event.CHAIN, "")
        work, records = (Deadline(robots, of, options) for of in ([Stream.BOARD], list(Stream)))
        # A message from the storm that is still on its way could undo an agreement.
        quiet_s = self._network.last_late_arrival_s
        while self._time_s < max(work.agreed_s, records.agreed_s, quiet_s) + _STAYS_SETTLED_S:
            self._tick()
            work.check(disagreement_on_work(robots), self._time_s)
            records.check(disagreement_on_records(robots), self._time_s)
        self._journal.say("", "the survivors agree")
        return Settling(work.agreed_s - options.storm_s, records.agreed_s - options.storm_s)

    def _tick(self) -> None:
        self._step_clocks()
        self._crash_and_start()
        clocks = self._options.clocks
        for name in sorted(clocks, key=lambda name: clocks[name].phase_s):
            self._journal.now_s = self._time_s + clocks[name].phase_s
            messages = list(self._network.arrivals(name))  # which a robot that is down misses
            if name in self._up:
                self._step(name, messages)
        self._ticks += 1
        self._journal.now_s = self._time_s

    def _step(self, name: str, messages: list[bytes]) -> None:
        (robot, watch), clock, true_s = (
            self._up[name],
            self._options.clocks[name],
            self._journal.now_s,
        )
        now_s = clock.origin_s + clock.rate * true_s + self._stepped_by_s[name]
        packets = robot.step(now_s, messages, is_busy=true_s < self._options.storm_s)
        try:
            watch.check(now_s, packets)
        except ViolationError as error:
            raise ViolationError(error.invariant, f"{name}: {error.detail}") from None
        places_m = {each.name: each.place_m for each in self._robots}
        for packet in packets:
            self._fingerprint = zlib.crc32(packet.data, self._fingerprint)
            self._network.send(name, packet, places_m)
        if true_s - self._saved_s[name] >= self._options.save_every_s:
            self._saved_s[name] = true_s
            goal_ids = frozenset(self._ledger.accepted[name])
            self._disks[name].commit(robot.replica.take_unsaved(), goal_ids)

    def _step_clocks(self) -> None:
        while self._clock_steps and self._clock_steps[0].at_s <= self._time_s:
            name, _, by_s = self._clock_steps.pop(0)
            self._stepped_by_s[name] += by_s
            if name in self._up:
                event = Event.CLOCK_FORWARD if by_s > 0 else Event.CLOCK_BACK
                self._journal.note(event, name, f"{by_s:+} s")

    def _crash_and_start(self) -> None:
        while self._outages and self._outages[0].from_s <= self._time_s:
            outage = self._outages.pop(0)
            self._down[outage.robot] = outage
            if self._up.pop(outage.robot, None):
                self._journal.note(Event.CRASH, outage.robot)
        for name in self._options.clocks:
            if name in self._down and self._down[name].until_s <= self._time_s:
                self._recover(self._down.pop(name))
            if name not in self._up and name not in self._down:
                self._start(name)

    def _recover(self, outage: Outage) -> None:
        name = outage.robot
        if outage.disk == "wiped":
            self._disks[name] = Disk()
        elif outage.disk == "torn":
            self._disks[name].tear(commits=self._random.randint(1, 4))
        has_run = name in self._ledger.accepted
        self._journal.note(_RESTARTS[outage.disk] if has_run else Event.LATE_JOIN, name)

    def _start(self, name: str) -> None:
        options, ledger, journal, disk = (
            self._options,
            self._ledger,
            self._journal,
            self._disks[name],
        )
        incarnation, keys = self._random.getrandbits(64), keys_of(name) if options.signed else None
        replica = WatchedReplica(name, incarnation, options.budget_bytes_per_s, keys)
        replica.watch(ledger, journal)
        replica.restore(disk.saved)
        journal.say(name, f"starts as {replica.incarnation:x}, with {len(disk.records)} records")
        ledger.accepted[name] = set(disk.goal_ids)
        robot = Robot(replica, options, self._random, ledger, journal)
        watch = Watch(robot, replica, disk.records, options, ledger, journal, self._boards)
        self._up[name] = robot, watch

    def _count_perished_goals(self) -> None:
        kept = set().union(*(self._ledger.accepted[name] for name in self._up))
        for goal_id in sorted(self._ledger.posted.keys() - self._ledger.cancelled - kept):
            self._journal.note(Event.GOAL_PERISHED, "", goal_id)
