"""SR and SPL against the number of robots, and of goals."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey.bench.search.metrics import SPL, SR, Metric
from covey.bench.search.report import counted
from covey.bench.search.summary import Summary

_AXIS_LABELS = {"robots": "Robots, K", "goals": "Goals, M"}
_MARKERS = "osD^vP*X"
_SIDESTEP = 0.05  # between strategies, so that their intervals do not hide each other


def plot(summary: Summary, by: str) -> bytes:
    figure = Figure(figsize=(9.5, 4.4), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), (SR, SPL), strict=True):
        _draw_panel(axes, summary, metric, by)
    figure.suptitle(
        f"{counted(summary.episodes, 'episode')} in rendered scenes, "
        f"{summary.perception} perception, 95% intervals"
    )
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = max(1, min(len(labels), 100 // (6 + max(map(len, labels)))))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return png(figure)


def png(figure: Figure) -> bytes:
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png", dpi=110)
    return encoded.getvalue()


def _draw_panel(axes: Axes, summary: Summary, metric: Metric, by: str) -> None:
    sizes: set[int] = set()
    for number, strategy in enumerate(summary.runs):
        groups = summary.grouped(strategy, by)
        sizes |= groups.keys()
        figures = [metric.over(runs) for runs in groups.values()]
        x = np.array(list(groups)) + _SIDESTEP * (number - (len(summary.runs) - 1) / 2)
        values = np.array([each.value for each in figures], float)
        (line,) = axes.plot(x, values, marker=_MARKERS[number % len(_MARKERS)], label=strategy)
        for at, each in zip(x, figures, strict=True):
            if each.interval:
                axes.vlines(at, *each.interval, color=line.get_color(), alpha=0.6)
    axes.set(
        xlabel=_AXIS_LABELS[by],
        ylabel=metric.title + (" (modelled)" if summary.is_modelled else ""),
        xticks=sorted(sizes),
        xlim=(min(sizes) - 0.4, max(sizes) + 0.4),
        ylim=(0, 1.03 if metric is SR else 1.1 * max(axes.get_ylim()[1], 0.1)),
    )
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
