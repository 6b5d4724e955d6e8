"""Live progress on standard error: a table on a terminal, and otherwise a line now and then."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Timer
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from covey.coordination.search import GoalStatus, State
from covey.core.text import shown
from covey.sim.run import Run
from covey.sim.world import TICK_S

_LINE_EVERY_TICKS = 20
_EXPLAIN_AFTER_S, _FIRST_TICKS = 25.0, 10
_LARGEST_FLAT_M2 = 300.0
_STYLES = {GoalStatus.FOUND: "green", GoalStatus.CLAIMED: "yellow", GoalStatus.NOT_FOUND: "red"}

Watching = Callable[[Run], AbstractContextManager[Callable[[], None]]]


@contextmanager
def progress_of(run: Run) -> Iterator[Callable[[], None]]:
    with Progress(run) as progress:
        yield progress.refresh


class Progress:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._statuses: dict[str, GoalStatus] = {}
        self._blows_told = 0
        self._slow_start = Timer(_EXPLAIN_AFTER_S, self._explain_slow_start)

    def __enter__(self) -> Self:
        run = self._run
        scene = run.world.scene
        contents = f"{len(scene.objects)} objects" if scene.is_labelled else "no labels"
        place = "flat" if scene.plan.floor.area < _LARGEST_FLAT_M2 else "building"
        self._console.print(
            f"Starting {', '.join(run.world.robots)} in a {place} of "
            f"{scene.plan.floor.area:.0f} m² with {contents}."
        )
        if self._console.is_interactive:
            self._live.start()
        else:
            for wanted in run.episode.goals:
                self._console.print(f"{wanted.goal.id}  {wanted.goal.title}")
        self._slow_start.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._slow_start.cancel()
        self._live.stop()

    def refresh(self) -> None:
        run = self._run
        for blow in run.schedule.blows[self._blows_told :]:
            self._console.print(f"At {blow.time_s:g} s: {blow.fault.text}")
        self._blows_told = len(run.schedule.blows)
        heard = sorted({goal_id for status in run.statuses.values() for goal_id in status.goals})
        statuses = {goal_id: run.goal_status(goal_id) for goal_id in heard}
        changed, self._statuses = statuses != self._statuses, statuses
        is_idle = run.options.stay and all(
            status.paused or status.state is State.FINISHED for status in run.statuses.values()
        )
        if self._console.is_interactive:
            self._live.update(self._tables(), refresh=True)
        elif changed or (run.world.ticks % _LINE_EVERY_TICKS == 0 and not is_idle):
            robots = ", ".join(f"{name} {run.doing(name)}" for name in run.world.robots)
            goals = ", ".join(f"{shown(goal_id)} {status}" for goal_id, status in statuses.items())
            self._console.print(f"tick {run.world.ticks:3}  {robots}  |  {goals or 'no goals'}")

    def _explain_slow_start(self) -> None:
        if self._run.world.ticks < _FIRST_TICKS:
            self._console.print("Still starting. A first run compiles for a minute or two.")

    def _tables(self) -> Group:
        run = self._run
        robots = Table("Robot", "State", "Driven", box=None)
        for name, robot in run.world.robots.items():
            robots.add_row(name, run.doing(name).ljust(14), f"{robot.path_m:.1f} m")
        goals = Table("Goal", "Status", "", box=None)
        plan_ids = {each for status in run.statuses.values() for each in status.plans}
        titles = {wanted.goal.id: wanted.goal.title for wanted in run.episode.goals}
        titles |= {i: "a mission's step" for i in self._statuses if i.partition(".")[0] in plan_ids}
        for goal_id, status in self._statuses.items():
            styled = Text(status.ljust(14), _STYLES.get(status, ""))
            goals.add_row(
                Text(shown(goal_id).ljust(5)), styled, Text(titles.get(goal_id, "an operator's"))
            )
        limit = f" of {run.options.max_ticks}" if run.options.max_ticks else ""
        clock = f"Tick {run.world.ticks}{limit}, {run.world.ticks * TICK_S} s"
        return Group(clock, robots, goals)
