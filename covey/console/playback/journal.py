"""A stored run's journals: their legs on one line of time, and what the robots ran with."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from covey.agent.knowledge import ORDERS, Address, run_name
from covey.comms.records import Record, Stream
from covey.console.playback.clocks import Diary, offsets_s
from covey.coordination.notes import decode
from covey.coordination.reports import ENTRIES, Leg

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stint:
    """What one run of a robot's process did in one frame."""

    robot: str
    run: str
    frame: str
    legs: Sequence[Leg]  # in order, and at least one has a moment

    @property
    def first_s(self) -> float:
        return next(moment.time_s for leg in self.legs for moment in leg.moments)

    @property
    def last_s(self) -> float:
        return max(time_s for leg in self.legs for time_s in _times_s(leg))

    @property
    def learnt(self) -> dict[str, float]:
        return {name: time_s for leg in self.legs[::-1] for time_s, name in leg.learnt}


def stints_in(records: Sequence[Record], mission: str) -> list[Stint]:
    """The earliest first, with every time counted from the first robot's start."""
    legs: defaultdict[tuple[str, str], list[tuple[Address, Leg]]] = defaultdict(list)
    writers: defaultdict[str, set[str]] = defaultdict(set)  # by note
    for record, address in addressed(sorted(records, key=lambda each: each.sequence)):
        run = run_name(record.author, record.incarnation)
        if record.stream is Stream.BOARD:
            writers[address.name].add(run)
        elif record.stream is Stream.JOURNAL and (leg := _leg_in(record, address)):
            legs[record.author, run].append((address, leg))

    stints, diaries = list[Stint](), dict[str, Diary]()
    for (robot, run), written in legs.items():
        by_frame, learnt = defaultdict[str, list[Leg]](list), dict[str, float]()
        for address, leg in _steadied(written):
            if is_ours := address.mission == mission:
                by_frame[address.frame].append(leg)
            # The order that began a trial is in a leg of the mission before it.
            for time_s, name in leg.learnt:
                if (is_ours or name.startswith(ORDERS)) and len(writers.get(name, ())) == 1:
                    learnt.setdefault(name, time_s)
        if own := [
            Stint(robot, run, frame, each)
            for frame, each in by_frame.items()
            if any(leg.moments for leg in each)
        ]:
            wrote = frozenset(name for name in learnt if run in writers[name])
            diaries[run] = Diary(robot, own[0].first_s, own[-1].last_s, learnt, wrote)
            stints += own

    offsets = offsets_s(diaries)
    shifted = (
        Stint(s.robot, s.run, s.frame, [_later(leg, offsets[s.run]) for leg in s.legs])
        for s in stints
    )
    return sorted(shifted, key=lambda stint: (stint.first_s, stint.run))


def addressed(records: Sequence[Record]) -> Iterator[tuple[Record, Address]]:
    return ((each, Address.of(each.key)) for each in records if each.key.count("/") >= 2)


def _leg_in(record: Record, address: Address) -> Leg | None:
    try:
        entry = decode(ENTRIES, record.payload) if address.name.startswith("leg/") else None
    except ValueError as error:
        _log.debug("Left out %r from %r: %s", record.key, record.author, error)
        return None
    return entry if isinstance(entry, Leg) else None


def _steadied(written: list[tuple[Address, Leg]]) -> Iterator[tuple[Address, Leg]]:
    """A body's clock may step back, and then the run goes on from where it had got to."""
    shift_s, reached_s = 0.0, None
    for address, leg in written:
        moments = []
        for moment in leg.moments:
            if reached_s is not None:
                shift_s = max(shift_s, reached_s - moment.time_s)
            reached_s = moment.time_s + shift_s
            moments.append(moment.model_copy(update={"time_s": reached_s}))
        yield address, _later(leg, shift_s).model_copy(update={"moments": tuple(moments)})


def _later(leg: Leg, by_s: float) -> Leg:
    return leg.model_copy(
        update={
            "moments": tuple(m.model_copy(update={"time_s": m.time_s + by_s}) for m in leg.moments),
            "learnt": tuple((time_s + by_s, name) for time_s, name in leg.learnt),
            "goals": tuple((time_s + by_s, *change) for time_s, *change in leg.goals),
        }
    )


def _times_s(leg: Leg) -> list[float]:
    return [*(each.time_s for each in leg.moments), *(each[0] for each in leg.learnt + leg.goals)]
