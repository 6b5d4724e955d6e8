"""Giving a live team missions of several steps, and raising their events."""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from covey.coordination.notes import Cancellation, PlanNote
from covey.coordination.plans import PlanRun, PlanStatus
from covey.core.errors import CoveyError, InputError, suggest
from covey.language.automata.automaton import is_outside
from covey.language.automata.plan import DONE
from covey.language.automata.reading import read_file, read_words
from covey.language.given import Mission
from covey.team import goals
from covey.team.orders import check_mission, check_names
from covey.team.plan_states import PlanState
from covey.team.pump import Pump
from covey.team.visit import Visit

_LOOK_EVERY_S = 0.2
_NEWS_WITHIN_S = 2.0  # the robot that answered first may be a step behind its teammates


class Plans:
    """`Team.plans`, a team's missions of several steps: see docs/missions.md."""

    def __init__(self, pump: Pump, states: Callable[[], tuple[PlanState, ...]]) -> None:
        self._pump = pump
        self.states = states  # the oldest first

    async def start(self, mission: str | os.PathLike[str], robot: str | None = None) -> PlanState:
        """A sentence, or a `Path` to a mission file. "Left" is `robot`'s. A robot then holds it."""
        if isinstance(mission, str):
            text, plan, _ = await asyncio.to_thread(read_words, mission)
        elif isinstance(mission, os.PathLike):
            text, plan, _ = await asyncio.to_thread(read_file, Path(mission))
        else:
            kind = type(mission).__name__
            raise InputError(f"A {kind} is no mission. Give a sentence, or a file's Path.")
        return await start_read_mission(self, Mission(text, plan, robot))

    async def raise_event(self, name: str, plan_id: str | None = None) -> tuple[PlanState, ...]:
        """In every mission that awaits it, or in one. It fails if none does: it is not kept."""
        moved = await self._pump.run(lambda visit: raise_event(visit, name, plan_id))
        return tuple([await self._state(each) for each in moved])

    async def result(self, plan_id: str, *, or_waiting: bool = False) -> PlanState:
        """Wait until it is complete, blocked or cancelled, for as long as a robot is heard.

        With `or_waiting`, also until only an outside event can move it on.
        """
        going_on = {PlanStatus.RUNNING} if or_waiting else {PlanStatus.RUNNING, PlanStatus.WAITING}
        await self._pump.run(lambda visit: _check_known(visit, plan_id))
        while (state := await self._state(plan_id)).status in going_on:
            await self._pump.run(lambda visit: _check_going_on(visit, plan_id))
            await asyncio.sleep(_LOOK_EVERY_S)
        return state

    async def cancel(self, plan_id: str) -> PlanState:
        await self._pump.run(lambda visit: _check_known(visit, plan_id))
        await self._pump.run(lambda visit: visit.post(Cancellation(id=plan_id)))
        return await self._state(plan_id)

    async def _state(self, plan_id: str) -> PlanState:
        states = await asyncio.to_thread(self.states)
        if not (state := next((each for each in states if each.id == plan_id), None)):
            raise CoveyError(f"A new trial has left the mission {plan_id} behind. Start it again.")
        return state


async def start_read_mission(plans: Plans, mission: Mission) -> PlanState:
    """One that `covey.language.given` has read. It is no method, since `Mission` is internal."""
    note = PlanNote.of(f"m{goals.new_goal_id()[1:]}", mission.text, mission.plan, mission.robot)
    await plans._pump.run(lambda visit: _start(visit, note))
    return await plans._state(note.id)


async def raise_event(visit: Visit, given: str, plan_id: str | None = None) -> list[str]:
    """The ids of the missions that it has moved on."""
    await check_mission(visit)
    _check_trial(visit)
    if plan_id is not None:
        await _check_known(visit, plan_id)
    if not isinstance(given, str):
        raise InputError(f"A {type(given).__name__} does not name an event. Give its name.")
    event = "-".join(given.lower().replace(": ", ":").split())

    def under_way() -> list[PlanRun]:
        return [r for r in visit.knowledge.board.plans if not r.is_over and plan_id in (None, r.id)]

    await visit.until(lambda: any(run.event(event) for run in under_way()), _NEWS_WITHIN_S)
    _check_event(event, runs := under_way())
    if not (notes := [note for run in runs if (note := run.event(event))]):
        now = sorted({name for run in runs for name in (*run.awaited, *run.active)})
        raise CoveyError(
            f"No mission is ready for {event!r} yet, and events are not kept. Raise it again when "
            f"`covey mission status` shows that one is. The team is at: {', '.join(now)}."
        )
    for note in notes:
        await visit.post(note)
    return [note.plan_id for note in notes]


async def _start(visit: Visit, note: PlanNote) -> None:
    if note.robot:
        check_names(visit, [note.robot])
    await goals.add(visit, note)


def _check_event(name: str, runs: Sequence[PlanRun]) -> None:
    """A step's bare name does not do, since a slip must not pass a step."""
    if not runs:
        raise InputError("No mission is under way. Start one with `covey mission start`.")
    events = {event for run in runs for event in run.automaton.events}
    if name in events:
        return
    if DONE + name in events:
        raise InputError(f"{name!r} is a step. To count it as done, raise '{DONE}{name}'.")
    remedy = suggest(name, sorted(filter(is_outside, events)) or sorted(events))
    raise InputError(f"No mission under way has the event {name[:80]!r}. {remedy}")


async def _check_known(visit: Visit, plan_id: str) -> None:
    if not isinstance(plan_id, str):
        raise InputError(f"A {type(plan_id).__name__} does not name a mission. Give its id.")
    if plan_id not in (known := [run.id for run in visit.knowledge.board.plans]):
        remedy = suggest(plan_id, known) if known else "It has none in this trial."
        raise InputError(f"The team knows no mission {plan_id!r}. {remedy}")


async def _check_going_on(visit: Visit, plan_id: str) -> None:
    if not await visit.until(lambda: bool(visit.in_reach())):
        raise CoveyError(f"The mission {plan_id} is still open. {visit.nobody_answered()}")
    _check_trial(visit)


def _check_trial(visit: Visit) -> None:
    if (trial := visit.knowledge.mission).end:
        raise CoveyError(
            f"The trial {trial.name!r} has ended, and its missions with it. Begin another with "
            "`covey trial start`."
        )
