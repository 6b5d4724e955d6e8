"""Decision time, memory and traffic against the mapped area, the team's size and the time."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey.bench.scale.figures import BUILDING_P99_MS, MEMORY_MB, Row, decision_ms, rows_of
from covey.bench.scale.traces import Part, Tick, Trace
from covey.bench.search.plots import png
from covey.sim.world import TICK_S

_STRETCHES = 10  # into which a run is cut, for a point each
_LEAST_TICKS = 20


class _Measure(NamedTuple):
    label: str
    over: Callable[[Sequence[Tick]], float]
    of_row: Callable[[Row], float]
    target: float | None


def _rate_kb_per_s(ticks: Sequence[Tick]) -> float:
    return (ticks[-1].received_kb - ticks[0].received_kb) / (max(len(ticks) - 1, 1) * TICK_S)


_MEASURES = (
    _Measure(
        "Decision, p99 (ms)",
        lambda ticks: decision_ms(ticks, 99),
        lambda row: row.large_map_p99_ms,
        BUILDING_P99_MS,
    ),
    _Measure(
        "Memory (MB): an agent, or\nin one process a mind's share",
        lambda ticks: max(tick.memory_mb for tick in ticks),
        lambda row: row.memory_mb,
        MEMORY_MB,
    ),
    _Measure("Received by each (kB/s)", _rate_kb_per_s, lambda row: row.received_kb_per_s, None),
)


def plot(traces: Sequence[Trace]) -> bytes:
    figure = Figure(figsize=(13, 9), layout="constrained")
    panels = figure.subplots(len(_MEASURES), 3, sharex="col", sharey="row")
    colours = {label: f"C{n}" for n, label in enumerate(dict.fromkeys(map(_label, traces)))}
    for (by_area, by_team, by_time), measure in zip(panels, _MEASURES, strict=True):
        for trace in traces:
            areas_m2, minutes, values = _course(trace, measure)
            style = "s--" if trace.part.has_processes else "o-"
            for axes, along in ((by_area, areas_m2), (by_time, minutes)):
                label = _label(trace)
                axes.plot(along, values, style, color=colours[label], label=label, markersize=3)
        _draw_teams(by_team, [r for r in rows_of(traces) if r.part is not Part.FLATS], measure)
        by_area.set(ylabel=measure.label)
        for axes in (by_area, by_team, by_time):
            if measure.target:
                axes.axhline(measure.target, color="grey", linestyle=":", label="target")
            axes.grid(alpha=0.3)
            axes.spines[["top", "right"]].set_visible(False)
        by_area.set_ylim(0, 1.05 * max(axes.dataLim.y1 for axes in (by_area, by_team, by_time)))
    titles = (
        "Mapped floor (m²)",
        "Robots: in one process (dots), or as agents (squares)",
        "Simulated time (min)",
    )
    for axes, title in zip(panels[-1], titles, strict=True):
        axes.set(xlabel=title, xlim=(0, None))
    handles, labels = panels[0, 0].get_legend_handles_labels()
    once = dict(zip(labels, handles, strict=True))
    figure.legend(once.values(), once.keys(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle("What one robot needs, with modelled perception")
    return png(figure)


def _label(trace: Trace) -> str:
    return f"{trace.part}: {trace.robots} robots, {trace.width_px} px"


def _course(trace: Trace, measure: _Measure) -> tuple[list[float], list[float], list[float]]:
    """For each stretch of the run, the area and the minute at its end, and the measure over it."""
    count = min(max(len(trace.ticks) // _LEAST_TICKS, 1), _STRETCHES)
    edges = np.linspace(0, len(trace.ticks), count + 1).astype(int).tolist()
    stretches = [trace.ticks[start:end] for start, end in pairwise(edges)]
    return (
        [ticks[-1].mapped_m2 for ticks in stretches],
        [end * TICK_S / 60 for end in edges[1:]],
        [measure.over(ticks) for ticks in stretches],
    )


def _draw_teams(axes: Axes, rows: Sequence[Row], measure: _Measure) -> None:
    for width_px in {row.width_px for row in rows}:
        alike = [row for row in rows if (row.part, row.width_px) == (Part.TEAMS, width_px)]
        axes.plot([row.robots for row in alike], list(map(measure.of_row, alike)), "ko-")
    for row in (row for row in rows if row.part.has_processes):
        axes.plot(row.robots, measure.of_row(row), "ks", fillstyle="none")
    axes.set_xticks(sorted({row.robots for row in rows}))
