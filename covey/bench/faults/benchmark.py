"""`covey bench faults`: many seeds, or one with its trace."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from covey.bench.cluster import Lost, connected, pieces_of, worker_count
from covey.bench.faults.plants import planted
from covey.bench.faults.report import JSON_KEYS, Summary
from covey.bench.faults.simulation import Outcome, Simulation
from covey.bench.output import check_json_file, write_json_file
from covey.core.errors import CoveyError

_SEEDS_PER_TASK = 25
_WORKER_GB = 0.5  # it loads no model
_PROGRESS_EVERY_S = 5.0


class _Task(NamedTuple):
    seeds: range
    plant: str | None
    trace: bool


def run_benchmark(
    seeds: range, plant: str | None, trace: bool, workers: int | None, json_file: Path | None
) -> Summary:
    """If it is interrupted, it still reports the seeds that have finished."""
    planted(plant)  # to refuse an unknown name now
    if json_file:
        check_json_file(json_file, JSON_KEYS)
    starts = range(0, len(seeds), _SEEDS_PER_TASK)
    tasks = [_Task(seeds[start : start + _SEEDS_PER_TASK], plant, trace) for start in starts]
    summary, told_s = Summary(seeds, plant), time.monotonic()
    workers = 1 if trace else worker_count(workers, len(tasks), _WORKER_GB)
    with suppress(KeyboardInterrupt), connected(workers, scheduler=None) as client:
        for piece in pieces_of(_simulate, tasks, client):
            if isinstance(piece, Lost):
                raise CoveyError(f"Seeds from {piece.task.seeds[0]} were lost. {piece.reason}")
            summary.add(*piece)
            if time.monotonic() - told_s >= _PROGRESS_EVERY_S:
                told_s = time.monotonic()
                done = f"{summary.finished}/{len(seeds)} seeds"
                print(f"{done}, {len(summary.violations)} with a violation", file=sys.stderr)
    if json_file:
        write_json_file(json_file, summary.to_json())
    return summary


def _simulate(task: _Task) -> Iterator[tuple[list[Outcome], float]]:
    """The outcomes, and their CPU time."""
    began_s = time.process_time()
    with planted(task.plant), nullcontext() if task.trace else _hushed():
        outcomes = [Simulation(seed, print if task.trace else None).run() for seed in task.seeds]
    yield outcomes, time.process_time() - began_s


@contextmanager
def _hushed() -> Iterator[None]:
    """Robots that are cut off warn of it, which is news only in a trace."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
