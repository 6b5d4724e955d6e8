"""`covey bench language --perception`, from the options to the report."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from covey.bench.language.commands import DATA
from covey.bench.language.houses import rebuild
from covey.bench.language.robots.episodes import Briefing
from covey.bench.language.robots.report import Report
from covey.bench.language.robots.sample import Rules, batches, sample
from covey.bench.language.robots.stages import Attempt
from covey.bench.search.contenders import read_contenders
from covey.bench.search.folder import Folder, opened
from covey.bench.search.picture import picture
from covey.bench.search.results import Failure, RunResult
from covey.bench.search.running import missing_tasks, run_tasks
from covey.bench.search.saved import SavedEpisode
from covey.core.files import write_bytes, write_json
from covey.models.fetch import prepare_models
from covey.sim.furniture import load_library
from covey.sim.perceptions import REAL, lens_for

_log = logging.getLogger(__name__)

_STRATEGY = "covey"
_SHARED_BY_A_FOLDER = {"split", "perception", "robots", "together", "seed", "ticks"}


def run_benchmark(rules: Rules, workers: int | None = None, out: Path | None = None) -> Report:
    """If it is interrupted, it still reports the commands that are finished."""
    lens_for(rules.perception)
    commands = sample(rules)
    briefings = [Briefing.of(rules, batch) for batch in batches(commands, rules.together)]
    with opened(out, _options(rules)) as folder:
        failures = _play(briefings, folder, rules.perception, workers)
        attempts, runs = [], []
        for briefing in briefings:
            run, episode = folder.run(briefing.name, _STRATEGY), folder.episode(briefing.name)
            if run and episode:
                runs.append(run)
                attempts += (played := _attempts(briefing, run, episode))
                _draw(folder, run, episode, played)
            elif not briefing.goals:
                attempts += [Attempt(command, briefing.name) for command in briefing.commands]
        report = Report(rules, commands, attempts, runs, failures)
        write_bytes(folder.path / "report.md", report.markdown().encode())
        write_json(folder.path / "summary.json", report.as_json())
    _log.info("Each episode's picture, result and playback are in %s", folder.path / "runs")
    return report


def _options(rules: Rules) -> dict[str, JsonValue]:
    """A folder takes more commands of the same file, since episodes are named for their lines."""
    shared = rules.model_dump(include=_SHARED_BY_A_FOLDER)
    digest = hashlib.sha256((DATA / f"{rules.split}.csv").read_bytes()).hexdigest()[:8]
    return {"the commands' file": digest} | {f"--{key}": value for key, value in shared.items()}


def _play(
    briefings: Sequence[Briefing], folder: Folder, perception: str, workers: int | None
) -> list[Failure]:
    failures: list[Failure] = []
    sources = [briefing for briefing in briefings if briefing.goals]
    if tasks := missing_tasks(folder, sources, read_contenders(_STRATEGY), perception):
        rebuild(sources[0].commands[0].house, load_library())  # so that no worker has to fetch
        if perception == REAL:
            prepare_models()
        with suppress(KeyboardInterrupt):
            failures.extend(run_tasks(tasks, folder, workers, None))
    return failures


def _attempts(briefing: Briefing, run: RunResult, episode: SavedEpisode) -> list[Attempt]:
    """By the goals that were played, which an earlier parser may have read."""
    goals = {each.goal.id: each.goal for each in episode.goals}
    results = {result.id: result for result in run.goals}
    return [Attempt(c, run.episode, goals.get(c.id), results.get(c.id)) for c in briefing.commands]


def _draw(folder: Folder, run: RunResult, episode: SavedEpisode, played: Sequence[Attempt]) -> None:
    path = folder.tape_path(run.episode, run.strategy).with_suffix(".png")
    if path.exists():
        return
    goals = [a.result.model_copy(update={"found": a.has_arrived}) for a in played if a.result]
    outcomes = {each.command.id: each.cause or "success" for each in played}
    places = {each.command.id: xy for each in played if (xy := each.command.xy)}
    scored = run.model_copy(update={"goals": goals})
    write_bytes(path, picture(scored, episode, outcomes, places))
