"""The Python API: a live team, for as long as one has joined it."""

import asyncio
import math
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from covey.comms.records import Stream
from covey.coordination.notes import Stop
from covey.coordination.plans import first_turn
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import Point2
from covey.core.goals import Goal, photo_goal
from covey.core.names import NAME_PATTERN
from covey.language.given import Mission, heard_in, only_goal, read_sentence
from covey.team import goals, orders, questions, trials
from covey.team.archive import Archive
from covey.team.plan_states import PlanState
from covey.team.plans import Plans, start_read_mission
from covey.team.programs import ProgramWatch
from covey.team.pump import Pump
from covey.team.questions import CandidateState
from covey.team.snapshot import GoalState, OrderKind, OrderState, Snapshot, TeamMap
from covey.team.visit import Visit

if TYPE_CHECKING:
    from covey.language.programs.programmer import Programmer

_AnyPath = str | os.PathLike[str]
_WITHOUT_MAP = Stream.BOARD, Stream.JOURNAL
_LOOK_EVERY_S = 0.2
_ROLL_CALL_S = 2.0
_FRESH_S = 2.0  # of a robot's clock, for a report


@asynccontextmanager
async def join(
    config: _AnyPath, keys: _AnyPath | None = None, timeout_s: float = 10, *, with_map: bool = True
) -> AsyncIterator["Team"]:
    """Join the team of a TOML file with a `[team]` table, or of a running simulation's folder.

    `keys` is an operator's folder, unless the file names one. `timeout_s` bounds each wait for an
    answer from a robot. Without the map, no voxels or objects are fetched.
    """
    if not timeout_s > 0:
        raise InputError(f"timeout_s cannot be {timeout_s!r}. Give a positive number of seconds.")
    streams = tuple(Stream) if with_map else _WITHOUT_MAP
    async with Pump(Path(config), Path(keys) if keys else None, timeout_s, streams) as pump:
        await pump.run(_call_roll)
        yield Team(pump, timeout_s)


class Team:
    """Made by `join`. It may be used from any thread, and awaited on any event loop.

    Bad input raises `InputError`, and a team that cannot be reached raises `CoveyError`.
    """

    def __init__(self, pump: Pump, timeout_s: float) -> None:
        self._pump = pump
        self._picture = pump.picture
        self._timeout_s = timeout_s
        self._met_s = {name: intent.time_s for name, (intent, _) in pump.heard().items()}
        self.plans = Plans(pump, lambda: self._picture.plans(pump.heard()))

    def snapshot(self) -> Snapshot:
        """The robots, goals, objects and orders, as far as they have arrived."""
        return self._picture.snapshot(self._pump.heard())

    def goals(self) -> tuple[GoalState, ...]:
        """Those of the snapshot, for less work."""
        return self._picture.goals(self._pump.heard())

    def map(self) -> TeamMap:
        """The occupied voxels, in the snapshot's frame. A large first map takes seconds."""
        return self._picture.map(self._pump.heard())

    async def catch_up(self) -> Snapshot:
        """Wait until all that the team knows has arrived, and each robot has reported."""
        await self._pump.run(lambda visit: visit.catch_up(*visit.replica.streams))
        await self._await_reports()
        return await asyncio.to_thread(self.snapshot)

    async def archive(self) -> Archive:
        """Catch up, and take a copy of every record, as a run's folder stores them."""

        async def copy(visit: Visit) -> Archive:
            mission = visit.knowledge.mission
            current = {"mission": mission.name, "builds_on": mission.builds_on}
            return Archive(visit.team.model_copy(update=current), visit.replica.records())

        await self.catch_up()
        return await self._pump.run(copy)

    async def say(
        self, sentence: _AnyPath, robot: str | None = None, programmer: "Programmer | None" = None
    ) -> GoalState | PlanState:
        """A command, a place or a mission: words, or the `Path` of a recording.

        "Left" and "nearest" count from `robot`. It returns once a robot holds it.
        """
        if not isinstance(sentence, str):
            sentence = await asyncio.to_thread(heard_in, Path(sentence))
        read = await asyncio.to_thread(read_sentence, sentence, _one(robot), programmer)
        if isinstance(read, Mission):
            return await start_read_mission(self.plans, read)
        return await add_read_goal(self, read)

    async def add_goal(self, text: str, robot: str | None = None) -> GoalState:
        """As `say`, for words that are to be one goal. They are never taken for a path."""
        read = await asyncio.to_thread(read_sentence, text, _one(robot))
        return await add_read_goal(self, only_goal("", read))

    async def add_photo(self, photo: _AnyPath | bytes, name: str | None = None) -> GoalState:
        """Look for the thing in a picture, given as a file or as its content."""
        source = photo if isinstance(photo, bytes) else Path(photo)
        return await add_read_goal(self, await asyncio.to_thread(photo_goal, "", source, name))

    async def result(self, goal_id: str, programmer: "Programmer | None" = None) -> GoalState:
        """Wait until the goal is found, not found or cancelled, for as long as a robot is heard.

        An error of its program on a robot goes back to the `programmer` that wrote it.
        """
        mission = await self._mission()
        await self._goal(goal_id, mission)
        await self._await_reports()
        watch = ProgramWatch(self._pump, goal_id, programmer)
        while True:
            goal = await self._goal(goal_id, mission)
            if await watch.has_corrected():
                continue
            if goal.is_settled:
                return goal
            await self._pump.run(partial(_check_search, goal=goal))
            await asyncio.sleep(_LOOK_EVERY_S)

    async def cancel(self, goal_id: str) -> GoalState:
        await self._pump.run(lambda visit: goals.cancel(visit, goal_id))
        return await self._goal(goal_id)

    async def reject(self, goal_or_claim_id: str) -> GoalState:
        """The search goes on, and no robot claims that thing for that goal again."""
        goal_id = await self._pump.run(lambda visit: goals.reject(visit, goal_or_claim_id))
        # A mission's step that the rejection has undone is a new goal by now.
        turns = await asyncio.to_thread(self.goals)
        latest = (each for each in reversed(turns) if first_turn(each.id) == first_turn(goal_id))
        return next(latest, None) or await self._goal(goal_id)

    async def why(self, goal_id: str) -> tuple[CandidateState, ...]:
        """The things that robots have weighed for a goal, the likeliest first."""
        placements = await asyncio.to_thread(self._picture.placements, self._pump.heard())
        return await self._pump.run(lambda visit: questions.why(visit, goal_id, placements))

    async def camera(self, robot: str) -> bytes:
        """A JPEG of what the robot sees now, with its detections."""
        return await self._pump.run(lambda visit: questions.camera(visit, robot))

    async def stop(self, *robots: str) -> OrderState:
        """Stop these robots, or all, until `resume`. Check the answer's `unacknowledged`."""
        return _state("stop", await self._pump.run(lambda visit: _stop(visit, _checked(robots))))

    async def resume(self, *robots: str) -> OrderState:
        return _state(
            "resume", await self._pump.run(lambda visit: orders.resume(visit, _checked(robots)))
        )

    async def home(self, *robots: str) -> OrderState:
        """Send these robots, or all, to where they started. They stay there until `resume`."""
        return _state(
            "home", await self._pump.run(lambda visit: orders.home(visit, _checked(robots)))
        )

    async def send(self, robot: str, to: Point2, frame: str | None = None) -> OrderState:
        """To a point in `frame`, by default the snapshot's. It stays there until `resume`."""
        frame = frame or (await asyncio.to_thread(self.snapshot)).frame
        receipt = await self._pump.run(lambda visit: orders.send(visit, robot, to, frame))
        return _state("send", receipt)

    async def start_trial(
        self, name: str | None = None, *, keep_map: bool = False, repositioned: bool = False
    ) -> OrderState:
        """Begin a new trial, which snapshots then show. The old one's data is kept."""
        receipt = await self._pump.run(
            lambda visit: trials.start(visit, name, keep_map, repositioned)
        )
        return _state("trial", receipt)

    async def end_trial(self) -> OrderState:
        """The robots do no more work until the next trial."""
        return _state("trial-end", await self._pump.run(trials.end))

    async def _mission(self) -> str:
        async def mission(visit: Visit) -> str:
            return visit.knowledge.mission.name

        return await self._pump.run(mission)

    async def _goal(self, goal_id: str, mission: str | None = None) -> GoalState:
        known = {goal.id: goal for goal in await asyncio.to_thread(self.goals)}
        if goal_id not in known and mission and mission != (now := await self._mission()):
            raise CoveyError(
                f"The goal {goal_id!r} was left behind when the trial {now!r} began. Add it again."
            )
        goals.check_goal(goal_id, known)
        return known[goal_id]

    async def _await_reports(self) -> None:
        """Those that robots hold from before we came are old. One that never comes is passed by."""

        def have_reported() -> bool:
            members = self._picture.members(self._pump.heard())
            return all(
                (report := each.diary.report)
                and report.time_s >= self._met_s.get(each.name, -math.inf) - _FRESH_S
                for each in members
                if each.is_live
            )

        deadline_s = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline_s and not await asyncio.to_thread(have_reported):
            self._pump.check()
            await asyncio.sleep(_LOOK_EVERY_S / 2)
        self._met_s.clear()


async def add_read_goal(team: Team, goal: Goal) -> GoalState:
    """One that `covey.language.given` has read. It is given a new id.

    It is no method, since `Goal` is internal. Commands use it to refuse bad words before they join.
    """
    goal, mission = replace(goal, id=goals.new_goal_id()), await team._mission()
    await team._pump.run(lambda visit: goals.add(visit, goal))
    return await team._goal(goal.id, mission)


async def _call_roll(visit: Visit) -> None:
    await visit.until(lambda: visit.intents().keys() >= {*visit.in_reach()}, _ROLL_CALL_S)


async def _check_search(visit: Visit, goal: GoalState) -> None:
    if not await visit.until(lambda: bool(visit.in_reach())):
        raise CoveyError(f"The goal {goal.id!r} is still open. {visit.nobody_answered()}")
    if (mission := visit.knowledge.mission).end:
        raise CoveyError(f"The trial {mission.name!r} ended with the goal {goal.id!r} still open.")


async def _stop(visit: Visit, robots: tuple[str, ...]) -> orders.Receipt:
    """It goes out first, since a wrong name must not leave the rightly named ones moving."""
    visit.tell(order := Stop(id=orders.new_id(), robots=robots))
    receipt = await orders.receipt(visit, order)
    orders.check_names(visit, robots)
    return receipt


def _checked(robots: tuple[str, ...]) -> tuple[str, ...]:
    for name in robots:
        if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)):
            raise InputError(f"{name!r} cannot be a robot's name. Give each as its own argument.")
    return robots


def _one(robot: str | None) -> str | None:
    return robot if robot is None else _checked((robot,))[0]


def _state(kind: OrderKind, receipt: orders.Receipt) -> OrderState:
    errands = receipt.errands.items()
    return OrderState(
        id=receipt.order.id,
        kind=kind,
        acknowledged=tuple(each.robot for each in receipt.answers if each.acknowledged),
        unacknowledged=tuple(each.robot for each in receipt.answers if not each.acknowledged),
        progress={name: str(each) for name, each in errands if each.errand_id == receipt.order.id},
    )
