"""The report, as Markdown that also reads well in a terminal, and the table of goals."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from covey.bench.intervals import Estimate
from covey.bench.output import table
from covey.bench.search.metrics import COMPARED, METRICS
from covey.bench.search.results import CAUSES, GoalResult, RunResult
from covey.bench.search.summary import Summary
from covey.core.vlm import Tally
from covey.sim.perceptions import SMALL_PICTURES

_CAVEAT = (
    "The scenes are rendered and easier than HM3D, so these figures do not compare with published "
    "ones."
)
_PLAYED_AGAIN = " Resuming with --out plays again the runs in which a question failed."
_VLM_ROWS = {
    "decisions": "Decisions",
    "fell_back": "Fell back to frontier search",
    "over_budget": "Of those, over budget",
    "asked": "Questions",
    "answered": "Answered",
    "cached": "Of those, from the cache",
    "late": "Late",
    "failed": "Failed",
    "nonsense": "Nonsense",
}


def markdown(summary: Summary) -> str:
    blocks = [
        "# Search benchmark" + (" (modelled perception)" if summary.is_modelled else ""),
        "\n".join(f"- {fact}" for fact in _facts(summary)),
        (summary.caveat or _CAVEAT) + " Brackets hold 95% intervals.",
    ]
    strategies = list(summary.runs)
    tallies = {name: tally for name in strategies if (tally := summary.vlm(name))}
    blocks += [_vlm_warning(name, t) for name, t in tallies.items() if t.fell_back or t.trouble]
    if summary.all_runs:
        blocks.append(_table(summary, "Figure", strategies, _figure_rows(summary)))
        blocks.append(_table(summary, "Cause of a miss", strategies, _cause_rows(summary)))
    if tallies:
        blocks.append(table([["VLM", *tallies], *_vlm_rows(tallies.values())]))
    if summary.all_runs and (rivals := strategies[1:]):
        title = f"Paired with {summary.baseline}"
        blocks.append(f"Below, each strategy less {summary.baseline}, and divided by it.")
        blocks.append(_table(summary, title, rivals, _comparison_rows(summary, rivals)))
    if summary.unfinished:
        blocks.append(
            f"**{counted(summary.unfinished, 'run')} did not finish.** The figures leave out what "
            "is unfinished, and the same command tries it again."
        )
    if summary.failures:
        lines = (f"- {f.episode} {f.strategy} failed: {f.error}" for f in summary.failures)
        blocks += ["\n".join(lines), "The tracebacks are in this benchmark's failures/ folder."]
    return "\n\n".join(blocks) + "\n"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def goals_csv(summary: Summary) -> str:
    rows = [_csv_row(run, goal) for run in summary.all_runs for goal in run.goals]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _facts(summary: Summary) -> Iterator[str]:
    runs = summary.all_runs
    stand_in = ", a stand-in for the real models" if summary.is_modelled else ""
    yield f"Perception: {summary.perception}{stand_in}"
    yield f"Episodes: {summary.episodes}; {summary.caption}"
    if vlm := summary.options.get("--vlm"):
        yield f"VLM: {vlm}" + f". {SMALL_PICTURES}" * summary.is_modelled
    if isinstance(settings := summary.options.get("--set"), list) and settings:
        yield f"Settings: {', '.join(settings)}"
    if isinstance(faults := summary.options.get("--fault"), list) and faults:
        yield f"Faults: {' '.join(faults)}"
    if summary.options.get("--unknown-starts"):
        yield "Starts: unknown to the robots"
    if not (first := max(summary.runs.values(), key=len)):
        return
    instances = [goal for run in first for goal in run.present if goal.kind != "category"]
    yield (
        f"Goals: {sum(len(run.present) for run in first)} present and "
        f"{sum(len(run.goals) - len(run.present) for run in first)} absent; "
        f"{sum(goal.distractors > 0 for goal in instances)} of the {len(instances)} present photos "
        "and descriptions have distractors"
    )
    if spacings := sorted(Counter(run.spacing for run in first if run.spacing).items()):
        yield "Starts apart: " + ", ".join(f"{spacing} in {count}" for spacing, count in spacings)
    yield f"Hardware: {'; '.join(sorted({run.hardware for run in runs}))}; one thread a run"
    versions = sorted({run.code for run in runs})
    changed = " (the code CHANGED between runs)" if len(versions) > 1 else ""
    yield f"Code: covey {', '.join(versions)}{changed}"


def _figure_rows(summary: Summary) -> Iterator[list[str]]:
    yield ["Episodes", *(str(len(runs)) for runs in summary.runs.values())]
    for metric in METRICS:
        figures = [metric.over(runs) for runs in summary.runs.values()]
        if any(figure.value is not None for figure in figures):
            yield [metric.title, *(_shown(figure, f",.{metric.decimals}f") for figure in figures)]


def _cause_rows(summary: Summary) -> Iterator[list[str]]:
    counts = [summary.causes(strategy) for strategy in summary.runs]
    for cause in CAUSES:
        yield [cause.capitalize(), *(str(each[cause]) for each in counts)]


def _vlm_warning(strategy: str, tally: Tally) -> str:
    why = (tally.trouble or "") + _PLAYED_AGAIN * bool(tally.failed)
    if not tally.fell_back:
        return f"**{strategy}: not every question was answered.** {why}"
    score = "are not" if tally.fell_back == tally.decisions else "are only in part"
    return f"**{strategy}: {tally.fallbacks}, so its figures {score} the method's.** {why}".strip()


def _vlm_rows(tallies: Collection[Tally]) -> Iterator[list[str]]:
    for key, title in _VLM_ROWS.items():
        yield [title, *(str(getattr(tally, key)) for tally in tallies)]


def _comparison_rows(summary: Summary, rivals: Sequence[str]) -> Iterator[list[str]]:
    for metric in COMPARED:
        pairs = [summary.against_baseline(rival, metric) for rival in rivals]
        signed = f"+.{metric.decimals}f"
        yield [f"{metric.title}: difference", *(_shown(pair[0], signed) for pair in pairs)]
        yield [f"{metric.title}: ratio", *(_shown(pair[1], ".2f") for pair in pairs)]


def _shown(figure: Estimate, spec: str) -> str:
    if figure.value is None:
        return "-"
    if figure.interval is None:
        return f"{figure.value:{spec}}"
    low, high = figure.interval
    return f"{figure.value:{spec}} [{low:{spec}}, {high:{spec}}]"


def _table(summary: Summary, title: str, columns: Sequence[str], body: Iterator[list[str]]) -> str:
    return table([[f"{title} (modelled)" if summary.is_modelled else title, *columns], *body])


def _csv_row(run: RunResult, goal: GoalResult) -> dict[str, object]:
    claim = goal.claim
    row: dict[str, object] = {
        **run.model_dump(include={"episode", "strategy", "perception", "scene", "seed", "spacing"}),
        "robots": len(run.robots),
        "goals": len(run.goals),
        "goal": goal.id,
        **goal.model_dump(exclude={"id", "claim", "waypoint", "spl"}),
        "goal_spl": goal.spl,
        "claimed": claim is not None,
        **{
            f"claim_{field}": getattr(claim, field, None)
            for field in ("tick", "probability", "on_target", "nearest_object", "to_viewpoint_m")
        },
        **run.model_dump(include={"ended", "ticks", "sr", "spl", "d_star_m"}),
        "longest_path_m": run.longest_path_m,
    }
    return {key: _cell(value) for key, value in row.items()}


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return round(value, 4) if isinstance(value, float) else value
