"""`covey bench missions`, from the checked options to the report."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from covey.bench.cluster import Lost, connected, pieces_of, worker_count
from covey.bench.missions.drawing import draw_mission
from covey.bench.missions.play import STRATEGY, play
from covey.bench.missions.report import Report
from covey.bench.missions.results import MissionResult
from covey.bench.output import check_json_file, write_json_file
from covey.bench.search.drawn import Drawn, Rules, drawn_selection
from covey.bench.search.folder import opened
from covey.bench.search.results import Failure
from covey.bench.search.running import failure_of
from covey.core.files import write_bytes, write_json
from covey.models.fetch import prepare_models
from covey.sim.perceptions import REAL, lens_for

_log = logging.getLogger(__name__)

_REDO = "Delete it, and it will be played again."


def run_benchmark(
    rules: Rules,
    episodes: int,
    scenes: Path | None,
    perception: str,
    out: Path | None,
    workers: int | None = None,
    json_file: Path | None = None,
) -> Report:
    """It plays the missions that `out` lacks. Interrupted, it reports those that it has."""
    lens_for(perception)
    if json_file:
        check_json_file(json_file, {"format", "perception", "figures", "missions"}, out)
    selection = drawn_selection(rules, episodes, scenes)
    selection.fetch()
    options = {"benchmark": "missions", "--perception": perception, **selection.settings}
    with opened(out, options) as folder:
        paths = {
            each.name: folder.path / "runs" / f"{each.name}.json" for each in selection.sources
        }
        drawn = (each for each in selection.sources if isinstance(each, Drawn))
        tasks = [(each, perception) for each in drawn if not paths[each.name].exists()]
        _log.info("Playing %d of %d missions into %s", len(tasks), episodes, folder.path)
        if tasks and perception == REAL:
            prepare_models()
        failures = []
        workers = worker_count(workers, len(tasks))
        with suppress(KeyboardInterrupt), connected(workers, None) as client:
            for piece in pieces_of(_play, tasks, client):
                if isinstance(piece, MissionResult):
                    piece.write(paths[piece.episode])
                    _log.info("%s %s: %s", piece.episode, piece.fault, piece.cause or "success")
                    continue
                if isinstance(piece, Lost):
                    piece = Failure(
                        episode=piece.task[0].name, strategy=STRATEGY, error=piece.reason
                    )
                folder.keep(piece)
                failures.append(piece)
                _log.info("%s FAILED: %s", piece.episode, piece.error)
        results = [MissionResult.read(p, "result", _REDO) for p in paths.values() if p.exists()]
        report = Report(
            perception, episodes, selection.caption.rsplit("; ", 2)[0], results, failures
        )
        write_bytes(folder.path / "report.md", report.markdown().encode())
        write_json(folder.path / "summary.json", report.to_json())
    if json_file:
        write_json_file(json_file, report.to_json())
    return report


def _play(task: tuple[Drawn, str]) -> Iterator[MissionResult | Failure]:
    drawn, perception = task
    logging.getLogger("covey.agent").setLevel(logging.ERROR)  # every robot tells of every step
    with threadpool_limits(1):  # threads change the order of sums, and with it the run
        try:
            yield play(drawn.name, draw_mission(drawn), perception)
        except Exception as error:
            yield failure_of(drawn.name, STRATEGY, error)
