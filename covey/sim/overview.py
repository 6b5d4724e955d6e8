"""overview.png: the map coloured by who mapped it, the paths, and each goal beside its crop."""

import io
import textwrap
import warnings
from pathlib import Path

import numpy as np
import shapely
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from scipy import ndimage

from covey.core.arrays import Floats
from covey.core.files import write_bytes
from covey.core.goals import decode_jpeg
from covey.mapping.blocks import VOXEL_M, voxel_of
from covey.sim.floor import polygons
from covey.sim.footprints import rim
from covey.sim.perceptions import MODELLED
from covey.sim.run import GoalOutcome, Outcome, Run
from covey.sim.scene import Scene
from covey.sim.world import TICK_S

_ROBOT_COLOURS = ["#1f6fd0", "#e07b00", "#159a6b", "#b040b8", *colormaps["tab20b"](range(20))]
_FOUND, _MISSED, _INK = "#12803c", "#c62828", "#20242b"
_VERDICT_COLOURS = {True: _FOUND, False: _MISSED, None: _INK}
_PEOPLE, _GROUND, _GLASS = "#6d4c41", "#6b7280", "#00a5c8"
_HATCHES = {"threshold": "....", "level": "", "ramp": "//", "stairs": "||", "drop": "xx"}
_BLUR_CELLS = 4
_FAULT_LINES = 10
_TOP_M = 1.9  # above this are lintels and the ceiling, which would hide the rooms
_HALO = [patheffects.withStroke(linewidth=4, foreground="white")]


def draw_overview(outcome: Outcome, path: Path) -> None:
    rows = max(len(outcome.goals), 3)
    figure = Figure(figsize=(12.5, max(7.2, 1.5 * rows)), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(2, 1)).flat
    _draw_map(left.subplots(), outcome)
    for row, goal in zip(right.subfigures(rows, 1).flat, outcome.goals, strict=False):
        row.suptitle(
            f"{goal.wanted.goal.id}  {goal.summary}",
            x=0.03,
            ha="left",
            color=_VERDICT_COLOURS[goal.found],
            fontsize=11,
            fontweight="bold",
            wrap=True,
        )
        _draw_goal(goal, *row.subplots(1, 2))
    encoded = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a goal in a script that the font lacks
        figure.savefig(encoded, format="png", dpi=110)
    write_bytes(path, encoded.getvalue())


def _draw_map(axes: Axes, outcome: Outcome) -> None:
    world = outcome.run.world
    colours = {
        name: to_rgb(_ROBOT_COLOURS[number % len(_ROBOT_COLOURS)])
        for number, name in enumerate(world.robots)
    }
    corners = np.reshape(world.scene.plan.floor.bounds, (2, 2)) + np.array([[-0.3], [0.3]])
    _draw_voxels(axes, outcome, colours, corners)
    for ring in world.scene.plan.outlines:
        axes.plot(*ring.T, color="#b9bec7", linewidth=0.6, zorder=-1)
    legend: list[Line2D | Patch] = []
    _draw_terrain(axes, world.scene)
    for name, robot in world.robots.items():
        x, y, _ = np.transpose(robot.trajectory)
        is_dead = name in outcome.run.schedule.dead
        label = f"{name}: {robot.path_m:.1f} m{', dead' if is_dead else ''}"
        label += ", fell" if robot.has_fallen else ""
        legend += axes.plot(x, y, color=colours[name], lw=2, path_effects=_HALO, label=label)
        axes.plot(x[0], y[0], "o", color="white", mec=colours[name], mew=2, ms=9, zorder=4)
        axes.fill(*rim(robot.chassis, robot.pose).T, fc=(*colours[name], 0.35), ec=_INK, zorder=3)
        marker, size = ("X", 15) if is_dead or robot.has_fallen else ("o", 6)
        axes.plot(x[-1], y[-1], marker, color=colours[name], mec="white", ms=size, zorder=4)
    for person in world.people:
        x, y, _ = np.transpose(person.trajectory)
        axes.plot(x, y, "--", color=_PEOPLE, lw=1, zorder=1)
        axes.fill(*rim(person.chassis, person.pose).T, fc=_PEOPLE, ec="white", zorder=3)
    if world.people:
        legend.append(Line2D([], [], ls="--", marker="o", color=_PEOPLE, label="people"))
    _mark_faults(axes, outcome.run, colours)
    for goal in outcome.goals:
        _mark_goal(axes, goal)
    legend += [
        Line2D([], [], ls="", marker="o", color="white", mec=_INK, mew=2, label="start"),
        Line2D([], [], ls="", marker="*", color=_FOUND, ms=12, label="claim"),
        Patch(fill=False, edgecolor=_MISSED, linewidth=1.5, label="true target"),
    ]
    axes.figure.legend(handles=legend, loc="outside lower center", ncols=6, frameon=False)
    axes.set(xlim=corners[:, 0], ylim=corners[:, 1], aspect="equal")
    axes.tick_params(colors="#888", labelsize=8)
    axes.spines[:].set_visible(False)
    found = list(outcome.verdict.found.values()) if outcome.verdict else []
    caveat = ", with modelled perception" if outcome.run.options.perception == MODELLED else ""
    took = f"{world.ticks * TICK_S:.0f} s of robot time"
    axes.figure.suptitle(
        f"{sum(found)} of {len(found)} goals found in {took}: {outcome.verdict}{caveat}"
        if found
        else f"{took}, not scored",
        x=0.02,
        ha="left",
        color=_INK,
        fontweight="bold",
    )


def _draw_terrain(axes: Axes, scene: Scene) -> None:
    def name(words: str, shape: shapely.Geometry, colour: str) -> None:
        x, y = shape.centroid.coords[0]
        axes.text(x, y, words, color=colour, ha="center", va="center", size=8, path_effects=_HALO)

    for kind, outline, patches in scene.terrain.features:
        for part in polygons(outline & scene.plan.floor):
            axes.fill(*part.exterior.xy, fill=False, ec=_GROUND, hatch=_HATCHES[kind], lw=0.8)
            name(f"{patches[0].plane[2]:+.2f} m" if kind == "level" else kind, part, _GROUND)
    for pane in scene.terrain.glass:
        axes.plot(*np.transpose(pane), color=_GLASS, lw=3)
        name("glass", shapely.LineString(pane), _GLASS)


def _draw_voxels(
    axes: Axes, outcome: Outcome, colours: dict[str, tuple[float, float, float]], corners: Floats
) -> None:
    """Each place takes the colour of the robot that mapped the most there. The floor is pale."""
    voxels, terrain = outcome.knowledge.voxels, outcome.run.world.scene.terrain
    first, end = voxel_of(corners)
    edges = [np.arange(start, stop + 1) * VOXEL_M for start, stop in zip(first, end, strict=True)]

    def count(points: Floats, low_m: float, high_m: float) -> Floats:
        above_m = points[:, 2] - terrain.heights_m(points[:, :2])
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


def _mark_faults(axes: Axes, run: Run, colours: dict[str, tuple[float, float, float]]) -> None:
    """Each is listed under the map, and one that struck a robot is numbered where it stood."""
    lines = []
    for number, after in enumerate(run.meters.aftermaths, start=1):
        lines.append(textwrap.fill(f"{number}. {after.fault}: {after.summary}", 110))
        if after.robot and after.struck_s is not None:
            at = run.world.robots[after.robot].trajectory[round(after.struck_s / TICK_S)].xy
            axes.annotate(
                str(number),
                at,
                (-22, -22),
                textcoords="offset points",
                color="white",
                fontweight="bold",
                bbox={"boxstyle": "circle", "fc": colours[after.robot], "ec": "white"},
                arrowprops={"arrowstyle": "-", "color": _INK, "shrinkB": 0},
                zorder=8,
            )
    if len(lines) > _FAULT_LINES:
        lines[_FAULT_LINES - 1 :] = ["The rest are in result.json."]
    axes.set_xlabel("\n".join(lines), loc="left", color=_INK, fontsize=9)


def _mark_goal(axes: Axes, goal: GoalOutcome) -> None:
    for target in goal.wanted.targets:
        (x, y, _), (width, depth, _) = target.box.low, target.box.size
        axes.add_patch(Rectangle((x, y), width, depth, fill=False, ec=_MISSED, lw=1.5, zorder=3))
    colour = _VERDICT_COLOURS[goal.found]
    labelled = [target.box.xy for target in goal.wanted.targets]
    if claim := goal.claim:
        labelled = [claim.box.xy]
        axes.plot(*np.transpose([claim.made_at.xy, claim.box.xy]), ":", color=colour, zorder=5)
        axes.plot(*claim.box.xy, "*", color=colour, mec="white", ms=20, zorder=6)
    for point in labelled:
        axes.annotate(
            goal.wanted.goal.id,
            point,
            (9, 9),
            textcoords="offset points",
            color=colour,
            fontsize=13,
            fontweight="bold",
            path_effects=_HALO,
            zorder=7,
        )


def _draw_goal(goal: GoalOutcome, asked: Axes, seen: Axes) -> None:
    wanted = goal.wanted.goal
    caption = f"claimed on, p = {goal.claim.probability:.2f}" if goal.claim else ""
    for axes, jpeg, words, label in (
        (asked, wanted.photo, f"“{wanted.text}”", wanted.kind),
        (seen, goal.crop, "no picture" if goal.claim else "no claim", caption),
    ):
        if jpeg:
            axes.imshow(decode_jpeg(jpeg))
        else:
            text = textwrap.fill(words, 14, max_lines=5)
            axes.text(0.5, 0.5, text, ha="center", va="center", fontsize=13, parse_math=False)
            axes.set(facecolor="#f1f3f6", aspect="equal")
        axes.set(xticks=[], yticks=[], xlabel=label)
        axes.spines[:].set_visible(False)
