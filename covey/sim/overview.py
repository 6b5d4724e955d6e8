"""A simulated run's overview.png, which also shows the true flat, the people and the faults."""

import textwrap
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from covey.deploy.overview import (
    HALO,
    INK,
    Card,
    Colour,
    draw_path,
    draw_voxels,
    robot_colours,
    save_overview,
)
from covey.sim.floor import polygons
from covey.sim.footprints import rim
from covey.sim.perceptions import MODELLED
from covey.sim.run import Outcome, Run
from covey.sim.scene import Scene
from covey.sim.world import TICK_S

_PEOPLE, _GROUND, _GLASS = "#6d4c41", "#6b7280", "#00a5c8"
_HATCHES = {"threshold": "....", "level": "", "ramp": "//", "stairs": "||", "drop": "xx"}
_FAULT_LINES = 10


def draw_overview(outcome: Outcome, path: Path) -> None:
    cards = [
        Card(
            each.wanted.goal,
            each.summary,
            each.claim,
            each.crop,
            each.found,
            [target.box for target in each.wanted.targets],
            places=[point[:2] for point in each.true_points],
        )
        for each in outcome.goals
    ]
    save_overview(path, _title(outcome), cards, lambda axes: _draw_map(axes, outcome))


def _title(outcome: Outcome) -> str:
    took, verdict = f"{outcome.run.world.ticks * TICK_S:.0f} s of robot time", outcome.verdict
    if (mission := outcome.knowledge.mission).trial:
        took = mission.name
    if verdict is None:
        return f"{took}, not scored"
    caveat = ", with modelled perception" if outcome.run.options.perception == MODELLED else ""
    found = f"{sum(verdict.found.values())} of {len(verdict.found)} goals found"
    return f"{found} in {took}: {verdict}{caveat}"


def _draw_map(axes: Axes, outcome: Outcome) -> list[Line2D | Patch]:
    world = outcome.run.world
    colours = robot_colours(world.robots)
    corners = np.reshape(world.scene.plan.floor.bounds, (2, 2)) + np.array([[-0.3], [0.3]])
    draw_voxels(axes, outcome.knowledge.voxels, colours, corners, world.scene.terrain.heights_m)
    for ring in world.scene.plan.outlines:
        axes.plot(*ring.T, color="#b9bec7", linewidth=0.6, zorder=-1)
    legend: list[Line2D | Patch] = []
    _draw_terrain(axes, world.scene)
    for name, robot in world.robots.items():
        is_dead = name in outcome.run.schedule.dead
        label = f"{name}: {robot.path_m:.1f} m{', dead' if is_dead else ''}"
        label += ", fell" if robot.has_fallen else ""
        is_cut = is_dead or robot.has_fallen
        legend += draw_path(axes, np.array(robot.trajectory), colours[name], label, is_cut)
        axes.fill(*rim(robot.chassis, robot.pose).T, fc=(*colours[name], 0.35), ec=INK, zorder=3)
    for person in world.people:
        x, y, _ = np.transpose(person.trajectory)
        axes.plot(x, y, "--", color=_PEOPLE, lw=1, zorder=1)
        axes.fill(*rim(person.chassis, person.pose).T, fc=_PEOPLE, ec="white", zorder=3)
    if world.people:
        legend.append(Line2D([], [], ls="--", marker="o", color=_PEOPLE, label="people"))
    _mark_faults(axes, outcome.run, colours)
    return legend


def _draw_terrain(axes: Axes, scene: Scene) -> None:
    def name(words: str, shape: shapely.Geometry, colour: str) -> None:
        x, y = shape.centroid.coords[0]
        axes.text(x, y, words, color=colour, ha="center", va="center", size=8, path_effects=HALO)

    for kind, outline, patches in scene.terrain.features:
        for part in polygons(outline & scene.plan.floor):
            axes.fill(*part.exterior.xy, fill=False, ec=_GROUND, hatch=_HATCHES[kind], lw=0.8)
            name(f"{patches[0].plane[2]:+.2f} m" if kind == "level" else kind, part, _GROUND)
    for pane in scene.terrain.glass:
        axes.plot(*np.transpose(pane), color=_GLASS, lw=3)
        name("glass", shapely.LineString(pane), _GLASS)


def _mark_faults(axes: Axes, run: Run, colours: dict[str, Colour]) -> None:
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
                arrowprops={"arrowstyle": "-", "color": INK, "shrinkB": 0},
                zorder=8,
            )
    if len(lines) > _FAULT_LINES:
        lines[_FAULT_LINES - 1 :] = ["The rest are in result.json."]
    axes.set_xlabel("\n".join(lines), loc="left", color=INK, fontsize=9)
