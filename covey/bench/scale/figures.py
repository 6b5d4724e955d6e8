"""What the traces come to, and whether that meets the targets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from covey.bench.scale.traces import Part, Tick, Trace
from covey.sim.world import TICK_S

FLAT_P99_MS, BUILDING_P99_MS = 50.0, 100.0
MEMORY_MB = 500.0
_LEVEL_SHARE = 0.05  # by which memory may grow once the map is complete
_SMALL_TEAM, _LARGE_TEAM = 4, 32
_LARGE_MAP, _COMPLETE_MAP = 0.75, 0.99  # of the area that the run ends with
_LEAST_SETTLED_S = 300.0  # with a complete map, before memory can be called level
_END_TICKS = 60  # over which memory is averaged, at each end of that time


@dataclass(frozen=True)
class Row:
    """One run, or all the flats together. Traffic is each robot's, and memory the most."""

    part: Part
    robots: int
    width_px: int
    floor_m2: float
    mapped_m2: float
    ticks: int
    ended: str
    median_ms: float
    p99_ms: float
    large_map_p99_ms: float
    worst_ms: float
    received_kb_per_s: float  # until the map was complete
    received_mb: float
    memory_mb: float

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> Self:
        first, ends = traces[0], [trace.ticks[-1] for trace in traces]
        ticks = [tick for trace in traces for tick in trace.ticks]
        late = [tick for each in traces for tick in each.ticks[reaching(each, _LARGE_MAP) :]]
        mapping = [each.ticks[: reaching(each, _COMPLETE_MAP) + 1] for each in traces]
        return cls(
            part=first.part,
            robots=first.robots,
            width_px=first.width_px,
            floor_m2=float(np.mean([trace.floor_m2 for trace in traces])),
            mapped_m2=float(np.mean([end.mapped_m2 for end in ends])),
            ticks=len(ticks),
            ended=", ".join(sorted({trace.ended for trace in traces})),
            median_ms=decision_ms(ticks, 50),
            p99_ms=decision_ms(ticks, 99),
            large_map_p99_ms=decision_ms(late, 99),
            worst_ms=decision_ms(ticks, 100),
            received_kb_per_s=sum(each[-1].received_kb for each in mapping)
            / (sum(map(len, mapping)) * TICK_S),
            received_mb=float(np.mean([end.received_kb for end in ends])) / 1000,
            memory_mb=max(tick.memory_mb for tick in ticks),
        )


class Target(NamedTuple):
    what: str
    wanted: str
    measured: str
    is_met: bool | None  # None if the runs cannot tell


def decision_ms(ticks: Iterable[Tick], percentile: float) -> float:
    return float(np.percentile([ms for tick in ticks for ms in tick.decisions_ms], percentile))


def reaching(trace: Trace, share: float) -> int:
    """The first tick on which the map has this share of its final area."""
    areas_m2 = np.array([tick.mapped_m2 for tick in trace.ticks])
    return int((areas_m2 >= share * areas_m2[-1]).argmax())


def rows_of(traces: Iterable[Trace]) -> list[Row]:
    groups = defaultdict(list)
    for trace in traces:
        groups[list(Part).index(trace.part), trace.width_px, trace.robots].append(trace)
    return [Row.of(group) for _, group in sorted(groups.items())]


def targets_of(traces: Sequence[Trace]) -> Iterator[Target]:
    rows = rows_of(traces)
    yield _decisions("a flat", [row for row in rows if row.part is Part.FLATS], FLAT_P99_MS)
    in_building = [row for row in rows if row.part is not Part.FLATS]
    yield _decisions("the building", in_building, BUILDING_P99_MS)
    yield _traffic([row for row in rows if row.part is Part.TEAMS])
    yield _memory([row for row in rows if row.part.has_processes])
    soaks = (trace for trace in traces if trace.part is Part.SOAK)
    yield _level(max(soaks, key=lambda soak: len(soak.ticks), default=None))


def _decisions(where: str, rows: Sequence[Row], most_ms: float) -> Target:
    asked = f"A decision in {where}, p99", f"at most {most_ms:g} ms"
    if not rows:
        return Target(*asked, "not run", None)
    p99_ms, robots = max((max(row.p99_ms, row.large_map_p99_ms), row.robots) for row in rows)
    return Target(*asked, f"{p99_ms:.0f} ms, with {robots} robots", p99_ms <= most_ms)


def _traffic(teams: Sequence[Row]) -> Target:
    most = _LARGE_TEAM / _SMALL_TEAM
    asked = f"Bytes received, {_SMALL_TEAM} to {_LARGE_TEAM} robots", f"at most {most:g} times"
    by_size = {row.robots: row for row in teams if row.received_kb_per_s}
    if not by_size.keys() >= {_SMALL_TEAM, _LARGE_TEAM}:
        return Target(*asked, "not run", None)
    small, large = by_size[_SMALL_TEAM], by_size[_LARGE_TEAM]
    rate = large.received_kb_per_s / small.received_kb_per_s
    total = large.received_mb / small.received_mb
    measured = f"{rate:.1f} times the rate, {total:.1f} times in all"
    return Target(*asked, measured, max(rate, total) <= most)


def _memory(rows: Sequence[Row]) -> Target:
    asked = "An agent's memory", f"at most {MEMORY_MB:g} MB"
    if not rows:
        return Target(*asked, "not run", None)
    most = max(rows, key=lambda row: row.memory_mb)
    measured = f"{most.memory_mb:.0f} MB, with {most.mapped_m2:.0f} m² mapped"
    return Target(*asked, measured, most.memory_mb <= MEMORY_MB)


def _level(soak: Trace | None) -> Target:
    asked = "Its growth once the map is complete", f"at most {_LEVEL_SHARE:.0%}"
    if soak is None:
        return Target(*asked, "not run", None)
    settled_mb = [tick.memory_mb for tick in soak.ticks[reaching(soak, _COMPLETE_MAP) :]]
    if (settled_s := len(settled_mb) * TICK_S) < _LEAST_SETTLED_S:
        return Target(*asked, "the soak ended too soon", None)
    first_mb, last_mb = np.mean([settled_mb[:_END_TICKS], settled_mb[-_END_TICKS:]], 1).tolist()
    measured = f"{first_mb:.0f} to {last_mb:.0f} MB in {settled_s / 60:.0f} min"
    return Target(*asked, measured, last_mb <= (1 + _LEVEL_SHARE) * first_mb)
