"""The folder of a run in an arena: result.json and overview.png."""

import io
import textwrap
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from covey.agent.logbook import load_logbook
from covey.core.files import write_bytes, write_json
from covey.core.text import shown
from covey.deploy.run_folder import rounded
from covey.sim.arena.drawing import ROBOT_COLOURS, draw_world
from covey.sim.arena.live.bodies import WORLD
from covey.sim.arena.live.run import ArenaRun, doer_of
from covey.sim.arena.referee import Deed
from covey.sim.faults import Kind
from covey.sim.robots import Robot

_FORMAT = 1
_CHARS = 44  # of a line beside the map
_MOST_FAULTS = 8


def write_results(run: ArenaRun) -> None:
    options, referee = run.options, run.referee
    result = {
        "format": _FORMAT,
        "arena": options.task,
        "sentence": run.sentence,
        "mission": run.understanding.mission.name,
        "understood": run.understanding.mission.said,
        "transport": options.transport,
        "seed": options.seed,
        "ended": run.ended,
        "completed": referee.is_complete,
        "in_order": referee.is_in_order,
        "events": [_deed_fields(run, deed) for deed in referee.deeds],
        "foul": referee.foul and _deed_fields(run, referee.foul),
        "ticks": run.world.ticks,
        "tick_s": run.world.tick_s,
        "wall_s": round(time.monotonic() - run.began, 1),
        "faults": [asdict(aftermath) for aftermath in run.meters.aftermaths],
        "robots": [_robot_fields(run, robot) for robot in run.world.robots.values()],
    }
    write_json(run.folder / "result.json", result)
    _draw_overview(run, run.folder / "overview.png")


def _deed_fields(run: ArenaRun, deed: Deed) -> dict[str, object]:
    return {"event": deed.event, "robot": doer_of(deed), "time_s": run.time_of(deed)}


def _robot_fields(run: ArenaRun, robot: Robot) -> dict[str, object]:
    (summary, _), traffic = load_logbook(run.folder / robot.name), run.meters.traffic[robot.name]
    status = run.statuses.get(robot.name)
    return {
        "id": robot.name,
        "pid": run.pids.get(robot.name),
        "alive": robot.name not in run.schedule.dead,
        "state": status and status.state,
        "path_m": round(robot.path_m, 3),
        "collisions": robot.collisions,
        "bytes_sent": max(summary.bytes_sent, traffic.bytes_sent),  # a kill cuts the summary short
        "messages_dropped": traffic.messages_dropped,
        "messages_malformed": summary.messages_malformed,
        "board_digest": summary.board_digest,
        "trajectory": [rounded(pose) for pose in robot.trajectory],
    }


def _draw_overview(run: ArenaRun, path: Path) -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    axes, margin = figure.subplots(1, 2, width_ratios=(7, 4))
    title = f"{run.options.task}: {run.verdict}"
    figure.suptitle(title, x=0.02, ha="left", fontweight="bold")
    robots = run.world.robots.values()
    tracks = np.stack([robot.trajectory for robot in robots], axis=1)
    draw_world(axes, run.world.arena, WORLD, tracks)
    for deed in filter(doer_of, run.referee.deeds):
        x, y = tracks[deed.tick, deed.robot, :2]
        axes.plot(x, y, "*", color="black", mec="white", ms=12)
        # The flag has moved on by the end, so nothing else says what happened there.
        what = f"{deed.event}, " * (deed.event in ("flag", "stolen"))
        label = f"{what}{run.time_of(deed):g} s"
        axes.annotate(label, (x, y), (7, -11), textcoords="offset points")

    keys = []
    for robot, colour in zip(robots, ROBOT_COLOURS, strict=False):
        fate = ", dead" * (robot.name in run.schedule.dead)
        keys.append(Line2D([], [], color=colour, label=f"{robot.name} {robot.path_m:.1f} m{fate}"))
    keys.append(Line2D([], [], color="black", marker="*", ms=9, ls="", label="an event"))
    keys.append(Line2D([], [], color="grey", ls="--", label="a robot's own goal"))
    if any(blow.fault.kind is Kind.DISPLACE for blow in run.schedule.blows):
        keys.append(Line2D([], [], color="grey", ls=":", label="displaced"))
    margin.legend(handles=keys, loc="lower left", ncols=2, frameon=False)
    said = run.understanding.mission.said
    paragraphs = [
        textwrap.fill(f'"{shown(run.sentence)}"', _CHARS, max_lines=5),
        run.options.sentence and textwrap.fill(f"Understood: {said}", _CHARS),
        "\n".join(run.account),
        "\n".join(blow.fault.text for blow in run.schedule.blows[:_MOST_FAULTS]),
    ]
    text = "\n\n".join(filter(None, paragraphs))
    margin.text(0, 0.98, text, va="top", family="monospace", parse_math=False)
    margin.set_axis_off()
    figure.savefig(encoded := io.BytesIO(), format="png", dpi=100)
    write_bytes(path, encoded.getvalue())
