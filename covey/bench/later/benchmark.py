"""`covey bench later`, from the checked options to the summary."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from covey.bench.cluster import Lost, connected, pieces_of, worker_count
from covey.bench.later.play import CHANGES, STRATEGY, Shift
from covey.bench.later.results import EpisodeResult
from covey.bench.later.summary import Summary
from covey.bench.output import check_json_file, write_json_file
from covey.bench.search.drawn import Rules, drawn_selection
from covey.bench.search.results import Failure
from covey.bench.search.running import failure_of
from covey.bench.search.sources import Source
from covey.core.errors import InputError
from covey.models.fetch import prepare_models
from covey.sim.perceptions import REAL, lens_for

_log = logging.getLogger(__name__)

_Task = tuple[int, Source, str, bool]  # the episode's number, its source, perception and --changes


def run_benchmark(
    rules: Rules,
    episodes: int,
    scenes: Path | None,
    perception: str,
    *,
    changes: bool = False,
    workers: int | None = None,
    json_file: Path | None = None,
) -> Summary:
    """If it is interrupted, it still reports the episodes that have finished."""
    lens_for(perception)
    if json_file:
        check_json_file(json_file, {"format", "perception", "figures", "episodes"})
    selection = drawn_selection(rules, episodes, scenes)
    selection.fetch()
    if perception == REAL:
        prepare_models()
    tasks = [(n, source, perception, changes) for n, source in enumerate(selection.sources)]
    outcomes: dict[str, EpisodeResult | Failure] = {}
    workers = worker_count(workers, episodes)
    with suppress(KeyboardInterrupt), connected(workers, None) as client:
        for piece in pieces_of(_play, tasks, client):
            if isinstance(piece, Lost):
                piece = Failure(episode=piece.task[1].name, strategy=STRATEGY, error=piece.reason)
            outcomes[piece.episode] = piece
            _log.info("%d/%d  %s %s", len(outcomes), episodes, piece.episode, _news(piece))
    ordered = [outcomes[name] for name in sorted(outcomes)]
    results = [each for each in ordered if isinstance(each, EpisodeResult)]
    failures = [each for each in ordered if isinstance(each, Failure)]
    if failures and failures[0].is_bad_input and not results:
        raise InputError(failures[0].error)
    summary = Summary(perception, episodes, selection.caption, results, failures)
    if json_file:
        write_json_file(json_file, summary.to_json())
    return summary


def _play(task: _Task) -> Iterator[EpisodeResult | Failure]:
    number, source, perception, changes = task
    # Team sizes go round in threes too, and each is to meet each change.
    change = CHANGES[(number + number // 3) % len(CHANGES)] if changes else None
    with threadpool_limits(1):  # threads change the order of sums, and with it the run
        try:
            yield Shift(source.stage(), perception).play(source.name, change)
        except Exception as error:
            yield failure_of(source.name, STRATEGY, error)


def _news(outcome: EpisodeResult | Failure) -> str:
    if isinstance(outcome, Failure):
        return f"FAILED: {outcome.error}"
    told = (
        f"{trip.kind}{f' ({trip.change})' if trip.change else ''} {trip.verdict}, "
        f"{trip.team_m:.1f} m" + ("" if trip.shortest_m is None else f" for {trip.shortest_m:.1f}")
        for trip in outcome.trips
    )
    return f"K {outcome.robots}: {'; '.join(told)}"
