"""An automaton as a picture, or as a Graphviz file."""

import io
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from covey.core.errors import InputError
from covey.core.files import write_bytes
from covey.language.automata.automaton import Automaton, is_outside
from covey.language.automata.plan import DONE, UNDONE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text
    from matplotlib.transforms import Bbox

SUFFIXES = (".png", ".svg", ".dot")

_Curve = Callable[[float], tuple[float, float]]  # from 0 at an arrow's tail to 1 at its head
_MAX_PICTURED_STATES = 64
_MAX_BOW_IN = 2.0
_LABEL_PLACES = (0.4, 0.6, 0.33, 0.67, 0.27, 0.73, 0.5)  # arrows cross at their middles
_COLOURS = {"done": "#30343b", "outside": "#1a66b3", "undone": "#c2491d"}
_FILLS = {"current": "#ffe9a8", "final": "#d5efd5", "other": "#f3f4f6"}
_LINE_IN, _LETTER_IN = 0.17, 0.085


def draw(automaton: Automaton, path: Path, current: str | None = None) -> None:
    """In the format that the file's suffix names. The `current` state is marked."""
    kind = path.suffix.lower().removeprefix(".")
    if kind != "dot" and len(automaton.states) > _MAX_PICTURED_STATES:
        raise InputError(
            f"A picture shows up to {_MAX_PICTURED_STATES} states, and this mission has "
            f"{len(automaton.states)}. Draw it to a .dot file, for Graphviz."
        )
    current = current or automaton.start
    content = _dot(automaton, current) if kind == "dot" else _picture(automaton, current, kind)
    write_bytes(path, content)


def _dot(automaton: Automaton, current: str) -> bytes:
    lines = ["digraph mission {", '  node [shape=box, style="rounded,filled"]']
    for name in automaton.states:
        label = json.dumps("\n".join(_lines(automaton, name)))
        lines.append(f'  "{name}" [label={label}, fillcolor="{_fill(automaton, name, current)}"]')
    for source, event, target in _transitions(automaton):
        back = ", style=dashed, constraint=false" if event.startswith(UNDONE) else ""
        style = f'color="{_colour(event)}", fontcolor="{_colour(event)}"{back}'
        lines.append(f'  "{source}" -> "{target}" [label="{event}", {style}]')
    return "\n".join([*lines, "}\n"]).encode()


def _picture(automaton: Automaton, current: str, kind: str) -> bytes:
    """Undoings are listed in their states, since so many arrows back would hide the rest."""
    from matplotlib.figure import Figure

    rows = _rows(automaton)
    lines = {name: _lines(automaton, name) for name in automaton.states}
    arrows = defaultdict(list)  # events, by source and target
    for source, event, target in _transitions(automaton):
        if source == target or event.startswith(UNDONE):
            lines[source].append(f"{event} \N{RIGHTWARDS ARROW} {target}")
        else:
            arrows[source, target].append(event)

    widest = max(map(len, rows))
    across_in = 0.7 + _LETTER_IN * max(len(line) for each in lines.values() for line in each)
    down_in = 0.6 + 0.12 * widest + _LINE_IN * max(map(len, lines.values()))
    width_in = across_in * widest + 2 * _MAX_BOW_IN
    figure = Figure(figsize=(width_in, down_in * len(rows)), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-width_in / 2, width_in / 2), ylim=(down_in * (len(rows) - 0.5), -down_in / 2))
    axes.set_axis_off()
    boxes = {}
    for level, row in enumerate(rows):
        for place, name in enumerate(row):
            frame = {"boxstyle": "round,pad=0.5", "fc": _fill(automaton, name, current)}
            x, y = across_in * (place - (len(row) - 1) / 2), down_in * level
            text = "\n".join(lines[name])
            boxes[name] = axes.text(x, y, text, ha="center", va="center", size=9, bbox=frame)
    outlines = [box.get_window_extent().padded(14) for box in boxes.values()]
    taken = list(outlines)
    for (source, target), events in arrows.items():
        curve = _arrow(axes, boxes[source], boxes[target], _colour(events[0]), outlines)
        taken.append(_label(axes, curve, events, taken))
    picture = io.BytesIO()
    figure.savefig(picture, format=kind)
    return picture.getvalue()


def _arrow(
    axes: "Axes", source: "Text", target: "Text", colour: str, boxes: "list[Bbox]"
) -> _Curve:
    """Bowed as little as misses the other states. One that goes back up is always bowed."""
    (x0, y0), (x1, y1) = source.get_position(), target.get_position()

    def point(bend: float, along: float) -> tuple[float, float]:
        out = 2 * along * (1 - along) * bend
        return x0 + along * (x1 - x0) - out * (y1 - y0), y0 + along * (y1 - y0) + out * (x1 - x0)

    def crossings(bend: float) -> int:
        pixels = axes.transData.transform([point(bend, step / 40) for step in range(41)])
        return sum(box.count_contains(pixels) > 0 for box in boxes)

    bows_in = [side * _MAX_BOW_IN * step / 5 for step in range(6) for side in (1, -1)]
    bends = [2 * bow / math.hypot(x1 - x0, y1 - y0) for bow in bows_in[0 if y1 > y0 else 4 :]]
    bend = min(bends, key=crossings)
    style = {
        "arrowstyle": "-|>",
        "color": colour,
        "connectionstyle": f"arc3,rad={bend}",
        "patchA": source.get_bbox_patch(),
        "patchB": target.get_bbox_patch(),
    }
    # Drawn after the states, which only then know their outlines.
    axes.annotate("", (x1, y1), (x0, y0), arrowprops=style, zorder=4)
    return partial(point, bend)


def _label(axes: "Axes", curve: _Curve, events: list[str], taken: "list[Bbox]") -> "Bbox":
    """At the first place along its arrow that is free."""
    paper = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
    label = axes.text(0, 0, "\n".join(events), ha="center", va="center", size=8, bbox=paper)
    label.set(color=_colour(events[0]), zorder=5)
    for along in _LABEL_PLACES:
        label.set_position(curve(along))
        if not label.get_window_extent().count_overlaps(taken):
            break
    return label.get_window_extent().padded(4)


def _rows(automaton: Automaton) -> list[list[str]]:
    """Each state is below all that lead to it, but for transitions that close a loop."""
    ordered: list[str] = []
    seen = set()

    def visit(name: str) -> None:
        seen.add(name)
        for event, target in automaton.moves[name].items():
            if target not in seen and not event.startswith(UNDONE):
                visit(target)
        ordered.insert(0, name)

    for name in automaton.states:
        if name not in seen:
            visit(name)
    levels = dict.fromkeys(automaton.states, 0)
    for place, name in enumerate(ordered):
        for event, target in automaton.moves[name].items():
            if target in ordered[place + 1 :] and not event.startswith(UNDONE):
                levels[target] = max(levels[target], levels[name] + 1)
    return [[name for name in levels if levels[name] == n] for n in range(max(levels.values()) + 1)]


def _lines(automaton: Automaton, name: str) -> list[str]:
    waits = (f"await {event}" for event in automaton.awaited(name))
    return [f"[{name}]", *automaton.states[name].active, *waits]


def _transitions(automaton: Automaton) -> Iterator[tuple[str, str, str]]:
    for source, moves in automaton.moves.items():
        for event, target in moves.items():
            yield source, event, target


def _fill(automaton: Automaton, name: str, current: str) -> str:
    is_final = automaton.states[name].is_final
    return _FILLS["current" if name == current else "final" if is_final else "other"]


def _colour(event: str) -> str:
    kind = "outside" if is_outside(event) else "done" if event.startswith(DONE) else "undone"
    return _COLOURS[kind]
