"""overview.png: the map coloured by who mapped it, the paths, and each goal beside its crop."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from scipy import ndimage

from covey.coordination.notes import Claim
from covey.core.arrays import Floats
from covey.core.files import write_bytes
from covey.core.geometry import Box, Point2
from covey.core.goals import Goal, decode_jpeg
from covey.mapping.blocks import VOXEL_M, voxel_of
from covey.mapping.voxel_map import VoxelMap

Colour = tuple[float, float, float]

INK = "#20242b"
HALO = [patheffects.withStroke(linewidth=4, foreground="white")]
_ROBOT_COLOURS = ["#1f6fd0", "#e07b00", "#159a6b", "#b040b8", *colormaps["tab20b"](range(20))]
_FOUND, _MISSED = "#12803c", "#c62828"
_VERDICT_COLOURS = {True: _FOUND, False: _MISSED, None: INK}
_TRUE_PLACE: dict[str, Any] = {"marker": "+", "color": _MISSED, "ms": 13, "mew": 2}
_BLUR_CELLS = 4
_MOST_CARDS = 12
_LONGEST_TAG = 4
_TOP_M = 1.9  # above this are lintels and the ceiling, which would hide the rooms


@dataclass(frozen=True)
class Card:
    """A goal, and what came of it."""

    goal: Goal
    summary: str
    claim: Claim | None
    crop: bytes | None
    found: bool | None = None
    targets: Sequence[Box] = ()
    is_placed: bool = True  # its claim is in the map's frame
    places: Sequence[Point2] = ()  # the true ones


def save_overview(
    path: Path, title: str, cards: Sequence[Card], draw_map: Callable[[Axes], list[Line2D | Patch]]
) -> None:
    """`draw_map` returns its part of the legend."""
    rows = min(max(len(cards), 3), _MOST_CARDS)
    figure = Figure(figsize=(12.5, max(7.2, 1.5 * rows)), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(2, 1)).flat
    left.suptitle(title, x=0.02, ha="left", color=INK, fontweight="bold", parse_math=False)
    _frame_map(axes := left.subplots(), draw_map(axes), cards)
    for row, card, tag in zip(right.subfigures(rows, 1).flat, cards, _tags(cards), strict=False):
        row.suptitle(
            textwrap.fill(f"{tag}  {card.summary}", 42, max_lines=2),
            x=0.03,
            ha="left",
            color=_VERDICT_COLOURS[card.found],
            fontsize=11,
            fontweight="bold",
            parse_math=False,
        )
        _draw_goal(card, *row.subplots(1, 2))
    if len(cards) > rows:
        right.supxlabel(f"and {len(cards) - rows} more", color=INK)
    encoded = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a goal in a script that the font lacks
        figure.savefig(encoded, format="png", dpi=110, metadata={"Title": title})
    write_bytes(path, encoded.getvalue())


def robot_colours(names: Iterable[str]) -> dict[str, Colour]:
    return {name: to_rgb(_ROBOT_COLOURS[n % len(_ROBOT_COLOURS)]) for n, name in enumerate(names)}


def draw_path(axes: Axes, path: Floats, colour: Colour, label: str, is_cut: bool) -> list[Line2D]:
    """From a ring to a dot, or to a cross if it is cut short."""
    x, y = path.T[:2]
    lines = axes.plot(x, y, color=colour, lw=2, path_effects=HALO, label=label)
    axes.plot(x[:1], y[:1], "o", color="white", mec=colour, mew=2, ms=9, zorder=4)
    marker, size = ("X", 15) if is_cut else ("o", 6)
    axes.plot(x[-1:], y[-1:], marker, color=colour, mec="white", ms=size, zorder=4)
    return lines


def draw_voxels(
    axes: Axes,
    voxels: VoxelMap,
    colours: Mapping[str, Colour],
    corners: Floats,
    ground_m: Callable[[Floats], Floats],
) -> None:
    """Each place takes the colour of the robot that mapped the most there. The floor is pale."""
    first, end = voxel_of(corners)
    edges = [np.arange(start, stop + 1) * VOXEL_M for start, stop in zip(first, end, strict=True)]

    def count(points: Floats, low_m: float, high_m: float) -> Floats:
        above_m = points[:, 2] - ground_m(points[:, :2])
        x, y, _ = points[(low_m < above_m) & (above_m < high_m)].T
        return np.asarray(np.histogram2d(x, y, edges)[0])

    mapped = [
        ndimage.gaussian_filter(count(voxels.points_seen_by(name), -0.1, _TOP_M), _BLUR_CELLS)
        for name in colours
    ]
    occupied = voxels.occupied_points()
    opacity = np.where(
        count(occupied, VOXEL_M, _TOP_M), 0.8, 0.16 * (count(occupied, -0.1, VOXEL_M) > 0)
    )
    image = np.dstack([np.array(list(colours.values()))[np.argmax(mapped, axis=0)], opacity])
    (left, bottom), (right, top) = first * VOXEL_M, end * VOXEL_M
    extent = (left, right, bottom, top)
    axes.imshow(image.swapaxes(0, 1), origin="lower", extent=extent, interpolation="nearest")
    axes.set(xlim=corners[:, 0], ylim=corners[:, 1])


def _tags(cards: Sequence[Card]) -> list[str]:
    """The ids that operators' goals get would cover the map, so those goals are numbered."""
    ids = enumerate((card.goal.id for card in cards), start=1)
    return [each if len(each) <= _LONGEST_TAG else f"#{number}" for number, each in ids]


def _frame_map(axes: Axes, legend: list[Line2D | Patch], cards: Sequence[Card]) -> None:
    for card, tag in zip(cards, _tags(cards), strict=True):
        _mark_goal(axes, card, tag)
    legend += [
        Line2D([], [], ls="", marker="o", color="white", mec=INK, mew=2, label="start"),
        Line2D([], [], ls="", marker="*", color=_FOUND, ms=12, label="claim"),
    ]
    if any(card.targets for card in cards):
        legend.append(Patch(fill=False, edgecolor=_MISSED, linewidth=1.5, label="true target"))
    if any(card.places for card in cards):
        legend.append(Line2D([], [], ls="", label="true place", **_TRUE_PLACE))
    axes.figure.legend(handles=legend, loc="outside lower center", ncols=6, frameon=False)
    axes.set(aspect="equal")
    axes.tick_params(colors="#888", labelsize=8)
    axes.spines[:].set_visible(False)


def _mark_goal(axes: Axes, card: Card, tag: str) -> None:
    for target in card.targets:
        (x, y, _), (width, depth, _) = target.low, target.size
        axes.add_patch(Rectangle((x, y), width, depth, fill=False, ec=_MISSED, lw=1.5, zorder=3))
    colour = _VERDICT_COLOURS[card.found]
    for place in card.places:
        axes.plot(*place, zorder=7, **_TRUE_PLACE)
    labelled = [*(target.xy for target in card.targets), *card.places]
    if (claim := card.claim) and card.is_placed:
        labelled = [claim.box.xy]
        axes.plot(*np.transpose([claim.made_at.xy, claim.box.xy]), ":", color=colour, zorder=5)
        axes.plot(*claim.box.xy, "*", color=colour, mec="white", ms=20, zorder=6)
    for point in labelled:
        axes.annotate(
            tag,
            point,
            (9, 9),
            textcoords="offset points",
            color=colour,
            fontsize=13,
            fontweight="bold",
            path_effects=HALO,
            zorder=7,
            parse_math=False,
        )


def _draw_goal(card: Card, asked: Axes, seen: Axes) -> None:
    wanted = card.goal
    caption = f"claimed on, p = {card.claim.probability:.2f}" if card.claim else ""
    unpictured = "no picture" if card.claim else "no claim"
    if card.claim and wanted.kind == "place":
        unpictured = "({:.1f}, {:.1f}, {:.1f})".format(*card.claim.center)
    for axes, jpeg, words, label in (
        (asked, wanted.photo, f"“{wanted.text}”", wanted.kind),
        (seen, card.crop, unpictured, caption),
    ):
        with suppress(OSError, ValueError):  # it came from a peer, and may be no picture
            axes.imshow(decode_jpeg(jpeg or b""))
        if not axes.images:
            text = textwrap.fill(words, 14, max_lines=5)
            axes.text(0.5, 0.5, text, ha="center", va="center", fontsize=13, parse_math=False)
            axes.set(facecolor="#f1f3f6", aspect="equal")
        axes.set(xticks=[], yticks=[], xlabel=label)
        axes.spines[:].set_visible(False)
