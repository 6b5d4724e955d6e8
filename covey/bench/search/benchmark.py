"""`covey bench search`, from the checked options to the report."""

import json
import logging
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from covey.bench.output import check_json_file, write_json_file
from covey.bench.search.contenders import Hardships, read_contenders, read_settings
from covey.bench.search.folder import opened
from covey.bench.search.plots import plot
from covey.bench.search.report import goals_csv, markdown
from covey.bench.search.results import Failure
from covey.bench.search.running import missing_tasks, run_tasks
from covey.bench.search.sources import Selection
from covey.bench.search.summary import GROUPINGS, Summary
from covey.core.errors import InputError
from covey.core.files import write_bytes, write_json
from covey.core.vlm import Vlm
from covey.models.fetch import prepare_models
from covey.sim.perceptions import REAL, lens_for
from covey.sim.world import TICK_S

_log = logging.getLogger(__name__)


def run_benchmark(
    selection: Selection,
    strategies: str,
    perception: str,
    *,
    settings: Sequence[str] = (),
    faults: Sequence[str] = (),
    unknown_starts: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    json_file: Path | None = None,
    playback: bool = True,
    vlm: Vlm | None = None,
) -> Summary:
    """If it is interrupted, it still reports the runs that have finished."""
    limit_s = selection.most_ticks * TICK_S
    hardships = Hardships(faults, unknown_starts, selection.most_robots, limit_s)
    contenders = read_contenders(strategies, settings, hardships)
    lens_for(perception)
    for contender in contenders:
        if (contender.robots or 0) > selection.fewest_robots:
            raise InputError(
                f"--strategy {contender.label} takes the first {contender.robots} robots of each "
                f"episode, and some have {selection.fewest_robots}. Raise that with --robots."
            )
    if json_file:
        check_json_file(json_file, {"format", "perception", "strategies"}, out)
    common = sorted(read_settings(settings, "--set").items())
    options: dict[str, JsonValue] = {
        **selection.settings,
        "--perception": perception,
        "--set": [f"{key}={json.dumps(value)}" for key, value in common],
        "--fault": [*sorted(faults)],
        "--unknown-starts": unknown_starts,
    }
    if vlm:
        options |= {"--vlm": vlm.title, "--vlm-timeout": vlm.timeout_s, "--vlm-budget": vlm.budget}
    elif unaided := [each.label for each in contenders if each.needs_vlm]:
        _log.warning(
            "%s will only search frontiers, since no VLM is configured. Give one with --vlm.",
            " and ".join(unaided),
        )

    with opened(out, options) as folder:
        failures: list[Failure] = []
        if vlm:
            contenders = [each.asking(folder.keeping(vlm, each.label)) for each in contenders]
        if tasks := missing_tasks(folder, selection.sources, contenders, perception, playback):
            if not scheduler:
                selection.fetch()
                if perception == REAL:
                    prepare_models()
            with suppress(KeyboardInterrupt):
                failures.extend(run_tasks(tasks, folder, workers, scheduler))
        names = [source.name for source in selection.sources]
        runs = {
            contender.label: [run for name in names if (run := folder.run(name, contender.label))]
            for contender in contenders
        }
        summary = Summary(
            perception,
            len(names),
            selection.caption,
            options,
            runs,
            failures,
            selection.skipped,
            selection.caveat,
        )
        _write_report(summary, folder.path)
    if json_file:
        write_json_file(json_file, summary.to_json())
    _log.info("See %s", folder.path / "report.md")
    tapes = (folder.tape_path(run.episode, run.strategy) for run in summary.all_runs)
    if tape := next(filter(Path.exists, tapes), None):
        _log.info("To watch a run: covey view %s", shlex.quote(str(tape)))
    return summary


def _write_report(summary: Summary, folder: Path) -> None:
    report = markdown(summary)
    for by in GROUPINGS if summary.all_runs else ():
        write_bytes(folder / f"by-{by}.png", plot(summary, by))
        report += f"\n![SR and SPL against the number of {by}](by-{by}.png)\n"
    write_bytes(folder / "report.md", report.encode())
    write_bytes(folder / "goals.csv", goals_csv(summary).encode())
    write_json(folder / "summary.json", summary.to_json())
