"""Play whichever runs a folder lacks, an episode a task."""

import textwrap
import time
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

from covey.bench.cluster import Lost, connected, pieces_of, worker_count
from covey.bench.search.contenders import Contender
from covey.bench.search.folder import Folder
from covey.bench.search.match import Match
from covey.bench.search.report import counted
from covey.bench.search.results import Failure, RunResult, Tape
from covey.bench.search.saved import SavedEpisode
from covey.bench.search.sources import Source
from covey.core.errors import CoveyError, InputError
from covey.sim.perceptions import MODELLED
from covey.sim.referee import Referee

_ERROR_CHARS = 500


@dataclass(frozen=True)
class Task:
    source: Source
    contenders: Sequence[Contender]
    perception: str
    is_taped: bool = True


def missing_tasks(
    folder: Folder,
    sources: Sequence[Source],
    contenders: Sequence[Contender],
    perception: str,
    is_taped: bool = True,
) -> list[Task]:
    tasks = []
    for source in sources:
        lacking = [each for each in contenders if not _stands(folder.run(source.name, each.label))]
        if lacking:
            # Strategies that are added later must meet the very episode that the others did.
            saved = folder.episode(source.name)
            episode = saved if saved and saved.furniture else source
            tasks.append(Task(episode, lacking, perception, is_taped))
    return tasks


def _stands(run: RunResult | None) -> bool:
    """A run that met a wrong key or a server that was down says nothing of the model."""
    return run is not None and not (run.vlm and run.vlm.failed)


def run_tasks(
    tasks: Sequence[Task], folder: Folder, workers: int | None, scheduler: str | None
) -> Iterator[Failure]:
    """Keep each run as soon as it ends, and yield those that fail."""
    pending = {(task.source.name, each.label) for task in tasks for each in task.contenders}
    workers = worker_count(workers, len(tasks))
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    total, has_warned = len(pending), False
    console.print(
        f"Playing {counted(total, 'run')} of {counted(len(tasks), 'episode')} into {folder.path}"
    )
    with connected(workers, scheduler) as client, bar:
        runs = bar.add_task("Runs", total=total)
        for arrival in pieces_of(play_episode, tasks, client):
            for piece in _failures_of(arrival) if isinstance(arrival, Lost) else [arrival]:
                if isinstance(piece, SavedEpisode | Tape):
                    folder.keep(piece)
                elif (piece.episode, piece.strategy) in pending:
                    folder.keep(piece)
                    pending.remove((piece.episode, piece.strategy))
                    bar.advance(runs)
                    console.print(f"{total - len(pending)}/{total}  {_news(piece)}")
                    if isinstance(piece, Failure):
                        yield piece
                    elif piece.vlm and piece.vlm.failed and not has_warned:
                        console.print(piece.vlm.warning)  # or it would show only at the end
                        has_warned = True


def play_episode(task: Task) -> Iterator[SavedEpisode | Tape | RunResult | Failure]:
    """Build the scene once, for all the contenders. One that raises does not stop the rest."""
    # Threads change the order of sums, and with it the last digits and then the run.
    with threadpool_limits(1):
        yield from _play(task)


def _play(task: Task) -> Iterator[SavedEpisode | Tape | RunResult | Failure]:
    name, began_s = task.source.name, time.process_time()
    try:
        staged = task.source.stage()
        referee = Referee(staged.scene, staged.renderer)
        referee.prepare(staged.episode)
        saved = SavedEpisode.of(name, staged)
    except Exception as error:
        yield from (failure_of(name, contender.label, error) for contender in task.contenders)
        return
    build_cpu_s = time.process_time() - began_s
    yield saved
    for contender in task.contenders:
        try:
            match = Match(staged, referee, contender.logging_in(name), task.perception)
            result = match.play(name, build_cpu_s)
            if task.is_taped:
                yield Tape(name, contender.label, match.archive().packed())
            yield result  # last, since a run that has a result is not played again
        except (Exception, SystemExit) as error:  # a user's strategy may call sys.exit
            yield failure_of(name, contender.label, error)


def failure_of(episode: str, strategy: str, error: BaseException) -> Failure:
    cause: BaseException | None = error
    while cause := cause and cause.__cause__:
        if isinstance(cause, KeyboardInterrupt):  # compiled code wraps Ctrl-C in other errors
            raise KeyboardInterrupt from None
    said = str(error) if isinstance(error, CoveyError) else repr(error)
    return Failure(
        episode=episode,
        strategy=strategy,
        error=textwrap.shorten(said, _ERROR_CHARS, placeholder=" ..."),  # the traceback has it all
        is_bad_input=isinstance(error, InputError),
        traceback="".join(traceback.format_exception(error)),
    )


def _failures_of(lost: Lost[Task]) -> list[Failure]:
    return [
        Failure(episode=lost.task.source.name, strategy=contender.label, error=lost.reason)
        for contender in lost.task.contenders
    ]


def _news(run: RunResult | Failure) -> str:
    if isinstance(run, Failure):
        return f"{run.episode} {run.strategy} FAILED: {run.error}"
    found = sum(goal.found for goal in run.goals)
    return (
        f"{run.episode} {run.strategy}: K {len(run.robots)}, found {found} of {len(run.present)}, "
        f"SPL {run.spl:.2f}, {run.ticks} ticks, {run.play_cpu_s:.1f} s"
        + (" (modelled)" if run.perception == MODELLED else "")
        + (f"; {run.vlm.fallbacks}" if run.vlm and run.vlm.fell_back else "")
    )
