"""A picture of one run: the true flat, the targets, the paths and the claims."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from covey.bench.search.folder import Folder, is_benchmark
from covey.bench.search.plots import png
from covey.bench.search.results import GoalResult, RunResult
from covey.bench.search.saved import SavedEpisode, SavedGoal
from covey.core.errors import InputError
from covey.core.geometry import Box, Point2
from covey.core.goals import decode_jpeg
from covey.sim.catalogue import names_of

_ROBOT_COLOURS = ("#1f6fd0", "#e07b00", "#00a0a8", "#b040b8", "#8c564b", "#7f7f00")
_FOUND, _MISSED, _DISTRACTOR, _INK = "#12803c", "#c62828", "#d9a400", "#20242b"
_HALO = [patheffects.withStroke(linewidth=3, foreground="white")]
_LABELLED_M2 = 0.2
_MARK_EVERY_TICKS = 20


def run_files(path: Path) -> list[Path]:
    """The file itself, or the runs in a benchmark's folder, its runs/ or one strategy's."""
    if not path.is_dir():
        return [path]
    if not (found := list((path / "runs" if is_benchmark(path) else path).rglob("[!.]*.json"))):
        raise InputError(f"{path} holds no runs. Give a benchmark's folder, or a file in it.")
    return sorted(found)


def picture_of(run_file: Path) -> bytes:
    """`run_file` lies in its benchmark's folder, which has the episode."""
    run = RunResult.read(run_file, "result", "Give a file from a benchmark's runs/STRATEGY/.")
    folder = Folder(run_file.resolve().parent.parent.parent)
    if (episode := folder.episode(run.episode)) is None:
        raise InputError(
            f"{folder.path} has no episodes/{run.episode}.json. Leave {run_file} in the folder "
            "that the benchmark wrote."
        )
    return picture(run, episode, {}, {})


def picture(
    run: RunResult, episode: SavedEpisode, outcomes: Mapping[str, str], places: Mapping[str, Point2]
) -> bytes:
    """By goal id, a benchmark may give its own words for `outcomes`, and the `places` meant."""
    figure = Figure(figsize=(14, max(9, 1.1 * len(run.goals))), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(2.3, 1)).flat
    _draw_flat(flat := left.subplots(), run, episode)
    for goal in (each for each in run.goals if each.id in places):
        flat.plot(*places[goal.id], "s", color="none", mec=_colour(goal), mew=2, ms=16, zorder=5)
        _label(flat, goal.id, places[goal.id], _colour(goal))
    rows = right.subplots(max(len(run.goals), 5), 2, width_ratios=(1, 2.6))
    for axes in rows.flat:
        axes.set_axis_off()
    for (shown, told), goal, saved in zip(rows, run.goals, episode.goals, strict=False):
        if saved.goal.photo:
            shown.imshow(decode_jpeg(saved.goal.photo))
        story = _story(goal, outcomes.get(goal.id))
        told.text(0, 0.5, story, color=_colour(goal), va="center", parse_math=False)
    return png(figure)


def _draw_flat(axes: Axes, run: RunResult, episode: SavedEpisode) -> None:
    for ring in episode.plan.restored().outlines:
        axes.plot(*ring.T, color=_INK, linewidth=1.5)
    for thing in episode.objects:
        _outline(axes, thing.box, facecolor="#8892a026", edgecolor="#8892a0", linewidth=0.5)
        if thing.box.size[0] * thing.box.size[1] > _LABELLED_M2 and thing.box.low[2] < 1:
            words = textwrap.fill(thing.category, 9, break_long_words=False)
            axes.text(*thing.box.xy, words, fontsize=6, color="#667", ha="center", va="center")
    legend: list[Line2D | Patch] = []
    for number, robot in enumerate(run.robots):
        x, y, _ = np.transpose(robot.trajectory)
        colour = _ROBOT_COLOURS[number % len(_ROBOT_COLOURS)]
        label = f"{robot.id}: {robot.path_m:.1f} m{'' if robot.alive else ', dead'}"
        legend += axes.plot(x, y, ".-", color=colour, markevery=_MARK_EVERY_TICKS, label=label)
        axes.plot(x[0], y[0], "o", color="white", mec=colour, mew=2, ms=9, zorder=4)
        marker, size = ("o", 9) if robot.alive else ("X", 15)
        axes.plot(x[-1], y[-1], marker, color=colour, mec="white", ms=size, zorder=4)
    for goal, saved in zip(run.goals, episode.goals, strict=True):
        _mark_goal(axes, goal, saved, episode)
    legend += [
        Line2D([], [], ls="", marker="o", color="white", mec=_INK, mew=2, label="start"),
        Line2D([], [], ls="", marker="*", color=_INK, ms=12, label="claim"),
        Patch(fill=False, edgecolor=_FOUND, linewidth=2, label="target, found"),
        Patch(fill=False, edgecolor=_MISSED, linewidth=2, label="target, missed"),
        Patch(fill=False, edgecolor=_DISTRACTOR, linewidth=1.5, label="distractor"),
    ]
    axes.figure.legend(handles=legend, loc="outside lower center", ncols=5, frameon=False)
    axes.set_aspect("equal")
    axes.spines[:].set_visible(False)
    axes.figure.suptitle(
        f"{run.episode}, {run.strategy}, {run.perception} perception\n"
        f"SR {run.sr:.2f}, SPL {run.spl:.2f}, d* {run.d_star_m:.1f} m, "
        f"{run.ended} after {run.ticks} ticks (a dot every {_MARK_EVERY_TICKS})",
        parse_math=False,
    )


def _mark_goal(axes: Axes, goal: GoalResult, saved: SavedGoal, episode: SavedEpisode) -> None:
    for thing in episode.objects:
        if thing.id in saved.targets:
            _outline(axes, thing.box, fill=False, edgecolor=_colour(goal), linewidth=2, zorder=3)
            _label(axes, goal.id, thing.box.xy, _colour(goal))
        elif goal.category in names_of(thing.category):
            _outline(axes, thing.box, fill=False, edgecolor=_DISTRACTOR, linewidth=1.5)
    if claim := goal.claim:
        colour = _FOUND if goal.found else _MISSED
        axes.plot(*np.transpose([claim.pose.xy, claim.box.xy]), ":", color=colour, zorder=5)
        axes.plot(*claim.box.xy, "*", color=colour, mec="white", ms=16, zorder=6)
        if not (claim.on_target or goal.kind == "place"):
            _label(axes, f"not {goal.id}", claim.box.xy, _MISSED)


def _story(goal: GoalResult, outcome: str | None) -> str:
    asked = f"photo of a {goal.category}" if goal.kind == "photo" else f"“{goal.text}”"
    outcome = outcome or ("found" if goal.found else goal.cause or "absent")
    lines = [f"{goal.id} {asked}: {outcome.upper()}"]
    if goal.seen_tick is not None:
        lines.append(f"Seen at tick {goal.seen_tick}, p {goal.target_probability:.2f} at the end")
    if claim := goal.claim:
        lines.append(f"{claim.robot} claimed at tick {claim.tick}, p {claim.probability:.2f}")
        if not (claim.on_target or goal.kind == "place"):
            lines.append(f"The nearest thing is the {claim.nearest_object}")
        elif not goal.found and claim.to_viewpoint_m:
            lines.append(f"{claim.to_viewpoint_m:.2f} m from a viewpoint")
    return "\n".join(textwrap.fill(line, 38) for line in lines)


def _colour(goal: GoalResult) -> str:
    return _FOUND if goal.found or not (goal.present or goal.claim) else _MISSED


def _outline(axes: Axes, box: Box, **style: Any) -> None:
    axes.add_patch(Rectangle((box.low[0], box.low[1]), box.size[0], box.size[1], **style))


def _label(axes: Axes, words: str, at: Point2, colour: str) -> None:
    style: dict[str, Any] = {
        "color": colour,
        "fontsize": 12,
        "fontweight": "bold",
        "path_effects": _HALO,
    }
    axes.annotate(words, at, (7, 7), textcoords="offset points", zorder=7, **style)
