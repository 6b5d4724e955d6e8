"""The arena benchmark's table, its JSON and its picture."""

import io
from dataclasses import asdict

from matplotlib.figure import Figure

from covey.bench.arena.benchmark import DISPLACED, Summary
from covey.bench.arena.play import Ending
from covey.bench.arena.score import Score
from covey.bench.output import table
from covey.bench.provenance import json_header, measured_on
from covey.models.arena.senses import PERIOD_S
from covey.sim.arena.drawing import draw_world
from covey.sim.arena.world import LIMIT_TICKS

_FAILURES = (Ending.UNREAD, Ending.FOUL, Ending.TIMEOUT)
_PICTURED = 4  # episodes of each task
_PANEL_INCHES = 3.5


def markdown(summary: Summary) -> str:
    rows = [["Task", "Condition", "Learned", "Failures", "Time", "Scripted", "Time", "Random"]]
    for task, condition, scores, _ in summary.rows:
        ours, theirs = scores["learned"], scores["scripted"]
        failures = " / ".join(str(ours.endings[each]) for each in _FAILURES)
        figures = [_share(ours), failures, _time(ours), _share(theirs), _time(theirs)]
        rows.append([task, condition.name, *figures, _share(scores["random"])])
    collisions = sum(row.scores["learned"].collisions for row in summary.rows)
    return (
        f"{table(rows)}\n\n"
        f"Completed in the right order within {LIMIT_TICKS * PERIOD_S:g} s, with Wilson's 95% "
        "interval, and the mean time of those. The learned policy's failures: "
        f"{' / '.join(_FAILURES)}. Its collisions: {collisions}. The scripted team is told the "
        "mission's true state, and sees everything.\n"
        f"{ours.episodes} episodes a row, --seed {summary.seed} of the {summary.split} split. "
        f"{measured_on()}.\n"
    )


def as_json(summary: Summary) -> dict[str, object]:
    rows = [
        {"task": task, "condition": condition._asdict(), "policy": policy, **asdict(score)}
        for task, condition, scores, _ in summary.rows
        for policy, score in scores.items()
    ]
    return {**json_header(), "seed": summary.seed, "split": summary.split, "arena": rows}


def picture(summary: Summary) -> bytes:
    """A PNG of each task's first episodes with a robot displaced, as the referee saw them."""
    plays = [row.played for row in summary.rows if row.condition == DISPLACED]
    count = min(_PICTURED, len(plays[0].outcomes))
    figure = Figure((count * _PANEL_INCHES, len(plays) * _PANEL_INCHES), layout="tight")
    panels = figure.subplots(len(plays), count, squeeze=False)
    for row, (outcomes, arena, tracks) in zip(panels, plays, strict=True):
        for world, axes in enumerate(row):
            ending, ticks, _ = outcomes[world]
            draw_world(axes, arena, world, tracks[: ticks + 1, world])
            title = f"{arena.missions[world].name}: {ending}, {ticks * PERIOD_S:.0f} s"
            axes.set_title(title, fontsize=9)
    figure.savefig(saved := io.BytesIO(), format="png")
    return saved.getvalue()


def _share(score: Score) -> str:
    low, high = (100 * end for end in score.interval)
    return f"{score.share:.1%} ({low:.0f}-{high:.0f})"


def _time(score: Score) -> str:
    return f"{score.mean_s:.1f} s" if score.mean_s else "-"
