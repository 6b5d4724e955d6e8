"""Real agents over Zenoh, as `covey sim` launches them: one search, or a soak with an operator."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from covey.agent.config import Team
from covey.bench.scale.operator import Operator
from covey.bench.scale.traces import ABSENT, Case, Part, Trace, Tracer
from covey.core.errors import CoveyError
from covey.sim.builds import Build
from covey.sim.ending import STOPPED
from covey.sim.launcher import simulate
from covey.sim.options import SimOptions
from covey.sim.perceptions import MODELLED
from covey.sim.run import Run

_GOALS = "toilet", "refrigerator", ABSENT[0]  # every furnished plan has the first two


def trace_processes(case: Case, folder: Path) -> Trace:
    """`folder` becomes that of the simulation, with each robot's log."""
    traces: list[Trace] = []

    @contextmanager
    def watching(run: Run) -> Iterator[Callable[[], None]]:
        tracer = Tracer(case, run.world)
        agents = [psutil.Process(pid) for pid in run.pids.values()]
        with Operator(run.folder, case.seed) as operator:

            def after_tick() -> None:
                if run.crashed:
                    names = ", ".join(sorted(run.crashed))
                    raise CoveyError(f"{names} died during {case.name}. See the logs in {folder}.")
                with suppress(psutil.NoSuchProcess):  # the next tick tells of it
                    tracer.note(run.vitals.values(), max(a.memory_info().rss for a in agents))
                if case.part is Part.SOAK:
                    operator.work(run.world.time_s)

            yield after_tick
        if run.ended and run.ended != STOPPED:
            traces.append(tracer.trace(run.ended, len(run.episode.goals) + operator.goals_given))

    if folder.exists():  # of a run that was cut short
        shutil.rmtree(folder)
    simulate(_options(case), folder, watching=watching)
    if not traces:  # the simulator takes Ctrl-C for the end of its run
        raise KeyboardInterrupt
    return traces[0]


def _options(case: Case) -> SimOptions:
    is_soak = case.part is Part.SOAK
    return SimOptions(
        scene=case.scene,
        seed=case.seed,
        goals=() if is_soak else _GOALS,
        draws_goals=False,
        strategy="covey",
        perception=MODELLED,
        transport="zenoh",
        budget_bytes_per_s=Team().budget_bytes_per_s,
        secure=False,
        unknown_starts=False,
        faults=(),
        props=case.props,
        max_ticks=case.max_ticks,
        realtime=is_soak,
        stay=is_soak,
        robots=(Build(safety=case.safety),) * case.robots,
    )
