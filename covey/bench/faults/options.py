"""Everything that goes wrong in one run, as one record that is drawn from the seed.

Each kind of fault is left out of about half the seeds. With all of them in every seed, some would
mask others: heavy loss, say, makes it rare for a late repeat to arrive at all.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple, Self, TypeVar

_DAY_S = 86_400.0
_CLOCK_STEPS_S = 0.8, 5.0, 19 * _DAY_S
_CLOCK_ORIGINS_S = 0.0, 1.8e9, 1.8e9 + 19 * _DAY_S
# Shares of the seeds, which are small because each of these at least doubles a seed's cost.
_FAST_TICK_SHARE = 0.04
_SIGNED_SHARE = 0.08
_LONG_STORM_SHARE = 0.01  # these outlast what a replica remembers of an intent

_Value = TypeVar("_Value")


class Partition(NamedTuple):
    """The robots of `side` go unheard by the rest. Unless `one_way`, they are deaf to them too."""

    side: tuple[str, ...]
    one_way: bool
    from_s: float
    until_s: float

    def cuts(self, sender: str, hearer: str) -> bool:
        is_across = (sender in self.side) != (hearer in self.side)
        return is_across and (sender in self.side or not self.one_way)


class Outage(NamedTuple):
    """A crash. One from time 0 is a late joiner, and one with no end is a death."""

    robot: str
    from_s: float
    until_s: float
    disk: Literal["kept", "torn", "wiped"]


class ClockStep(NamedTuple):
    robot: str
    at_s: float
    by_s: float


class Clock(NamedTuple):
    """A robot's body clock, and when in each tick the robot takes its step."""

    origin_s: float
    rate: float
    phase_s: float


@dataclass(frozen=True)
class Options:
    """Times are on the simulator's true clock. Faults last for `storm_s`, and then heal."""

    clocks: dict[str, Clock]  # by robot
    signed: bool
    tick_s: float
    storm_s: float
    budget_bytes_per_s: float  # each robot's own, which outlasts the storm
    bulk_bytes_per_s: float  # about what each robot writes, which may be more than it can send
    loss: float
    repeats: float
    delay_s: float
    jitter_s: float  # more delay, drawn for each message, so that they overtake each other
    link_bytes_per_s: float  # a link drops what is over this
    range_m: float
    partitions: tuple[Partition, ...]
    outages: tuple[Outage, ...]
    save_every_s: float
    clock_steps: tuple[ClockStep, ...]
    heals_to_chain: bool  # each survivor then hears only the next on either side

    @classmethod
    def drawn(cls, random: Random) -> Self:
        def sometimes(usual: _Value, *faulty: _Value) -> _Value:
            return random.choice(faulty) if random.random() < 0.5 else usual

        names = [f"r{number}" for number in range(random.choice((2, 3, 3, 3, 4, 4, 5)))]
        tick_s = 0.2 if random.random() < _FAST_TICK_SHARE else 0.5
        storm_s = 80 if random.random() < _LONG_STORM_SHARE else random.randint(6, 18)
        skew, spread_s = sometimes(0.0, 0.001, 0.05), sometimes(0.0, tick_s)
        clocks = {
            name: Clock(
                origin_s=random.choice(_CLOCK_ORIGINS_S) if skew else 0.0,
                rate=round(1 + random.uniform(-skew, skew), 4),
                phase_s=round(random.uniform(0, spread_s * 0.9), 2),
            )
            for name in names
        }
        return cls(
            clocks=clocks,
            signed=random.random() < _SIGNED_SHARE,
            tick_s=tick_s,
            storm_s=storm_s,
            budget_bytes_per_s=sometimes(200_000, 2500 * (len(names) - 1), 20_000),
            bulk_bytes_per_s=sometimes(300, 1500, 5000),
            loss=sometimes(0.0, 0.05, 0.3, 0.3, 0.7),
            repeats=sometimes(0.0, 0.05, 0.3),
            delay_s=sometimes(0.0, 0.3, 1.0),
            jitter_s=sometimes(0.0, 0.6, 1.5, 5.0),
            link_bytes_per_s=sometimes(math.inf, 1000.0, 3000.0),
            range_m=sometimes(math.inf, 3.0, 5.0),
            partitions=tuple(
                _partition(random, names, storm_s) for _ in range(sometimes(0, 1, 2, 3))
            ),
            outages=tuple(_outages(random, names, storm_s, share=sometimes(0.3, 0.0, 0.8, 1.0))),
            save_every_s=sometimes(0.0, 1.0, 4.0),
            clock_steps=tuple(
                _clock_step(random, names, storm_s) for _ in range(sometimes(0, 1, 2, 4))
            ),
            heals_to_chain=random.random() < 0.25,
        )


def _partition(random: Random, names: list[str], storm_s: float) -> Partition:
    side = sorted(random.sample(names, random.randrange(1, len(names))))
    from_s = _moment(random, storm_s)
    until_s = min(storm_s, from_s + 1 + _moment(random, storm_s))
    return Partition(tuple(side), random.random() < 0.5, from_s, until_s)


def _outages(random: Random, names: list[str], storm_s: float, share: float) -> Iterator[Outage]:
    """Any robot may be down, even all at once, but two are up when the storm ends."""
    mortal = random.sample(names, len(names) - 2)
    for name in names:
        if random.random() >= share:
            continue
        moments = sorted(_moment(random, storm_s) for _ in range(random.choice((2, 2, 4))))
        if random.random() < 0.3:
            moments[0] = 0.0
        if name in mortal and random.random() < 0.6:
            moments[-1] = math.inf
        for from_s, until_s in zip(moments[::2], moments[1::2], strict=True):
            yield Outage(name, from_s, until_s, random.choice(("kept", "torn", "wiped")))


def _clock_step(random: Random, names: list[str], storm_s: float) -> ClockStep:
    by_s = random.choice(_CLOCK_STEPS_S) * random.choice((-1, 1))
    return ClockStep(random.choice(names), _moment(random, storm_s), by_s)


def _moment(random: Random, storm_s: float) -> float:
    return round(random.uniform(0.1, storm_s - 1), 1)
