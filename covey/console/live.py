"""A live team as the page's subject. The console may start before it, and outlast it."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from covey.console.panels import candidates
from covey.console.pictures import inline
from covey.console.requests import About, Event, Json, Order, Request, Say, Send, Upload
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown
from covey.language.given import heard_in
from covey.language.programs.programmer import Programmer
from covey.models.speech import is_audio
from covey.team import PlanState, Team, join
from covey.team.operator import read_team
from covey.team.snapshot import GoalState, OrderState, Snapshot, TeamMap

_log = logging.getLogger(__name__)

_PERIOD_S = 0.2
_RETRY_S = 0.5
_NO_MAP = TeamMap(0.05, {})


class Live:
    def __init__(
        self,
        config: Path,
        keys: Path | None,
        timeout_s: float,
        programmer: Programmer | None = None,
    ) -> None:
        self._programmer = programmer
        self._watching: set[asyncio.Task[None]] = set()
        self._way_in = config, keys, timeout_s
        self._team: Team | None = None
        self._snapshot = Snapshot(team=read_team(config, keys)[0].name, trial="", frame="")
        self._why_not = "Calling the robots."

    @property
    def _is_in_reach(self) -> bool:
        return self._team is not None and any(robot.is_live for robot in self._snapshot.robots)

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def map(self) -> TeamMap:
        return self._team.map() if self._team else _NO_MAP

    async def run(self) -> None:
        while True:
            try:
                async with join(*self._way_in) as self._team:
                    _log.info("Joined the team.")
                    while True:
                        self._snapshot = await asyncio.to_thread(self._team.snapshot)
                        await asyncio.sleep(_PERIOD_S)
            except InputError:
                raise
            except CoveyError as error:
                if str(error) != self._why_not:
                    _log.warning("%s The console keeps trying.", shown(error))
                self._why_not = str(error)
            finally:
                self._team = None
            await asyncio.sleep(_RETRY_S)

    def status(self) -> Json:
        if self._is_in_reach:
            return {"can_direct": True, "link": "live", "link_text": "Live"}
        away = {"can_direct": True, "link": "away", "link_text": "No robot heard"}
        if not self._snapshot.robots:
            return away | {"alarm": "Waiting for the team", "alarm_detail": self._why_not}
        return away | {
            "alarm": "The team is out of reach",
            "alarm_detail": "What is shown is old, and robots may still be moving.",
        }

    async def obey(self, request: Request) -> Json:
        # What is given now arrives whenever a robot is next heard. Only for a stop is that safe.
        is_stop = isinstance(request, Order) and request.do == "stop"
        if not (team := self._team) or not (is_stop or self._is_in_reach):
            raise CoveyError("No robot is in reach, so that was not sent.")
        match request:
            case Say(text=text, robot=robot):
                return await self._say(team, text, robot)
            case Upload(name=name, file=file, robot=robot) if is_audio(name):
                words = await asyncio.to_thread(heard_in, Path(name), file)
                return await self._say(team, words, robot)
            case Upload(name=name, file=file):
                return _added(await team.add_photo(file, name))
            case Event(id=plan_id, name=name):
                await team.plans.raise_event(name, plan_id)
                return {"said": f"The team has the event: {name}"}
            case About(do="abandon", id=plan_id):
                return {"said": f"Cancelled: {(await team.plans.cancel(plan_id)).text}"}
            case About(do="cancel", id=goal_id):
                return {"said": f"Cancelled: {(await team.cancel(goal_id)).text}"}
            case About(do="reject", id=claim_id):
                return {"said": f"Claim rejected: {(await team.reject(claim_id)).text}"}
            case About(do="why", id=goal_id):
                return {"candidates": candidates(await team.why(goal_id))}
            case About(do="camera", id=robot):
                return {"picture": inline(await team.camera(robot))}
            case Order(do=kind, id=robot):
                give = {"stop": team.stop, "resume": team.resume, "home": team.home}[kind]
                return _ordered(await (give(robot) if robot else give()))
            case Send(id=robot, to=point):
                return _ordered(await team.send(robot, point, self._snapshot.frame))
        raise InputError("A live team cannot be played back. Reload the page.")

    async def _say(self, team: Team, text: str, robot: str | None) -> Json:
        held = await team.say(text, robot, self._programmer)
        if isinstance(held, GoalState) and held.program:
            self._watching.add(task := asyncio.create_task(self._watch(team, held.id)))
            task.add_done_callback(self._watching.discard)
        return _added(held)

    async def _watch(self, team: Team, goal_id: str) -> None:
        """So that an error of its program on a robot goes back to the LLM."""
        with suppress(CoveyError):  # the page shows that the team has gone
            await team.result(goal_id, self._programmer)


def _added(held: GoalState | PlanState) -> Json:
    kind = "goal" if isinstance(held, GoalState) else "mission"
    return {"said": f"The team has the {kind}: {held.text}"}


def _ordered(order: OrderState) -> Json:
    if order.unacknowledged or not order.acknowledged:
        silent = ", ".join(order.unacknowledged) or "The team"
        raise CoveyError(
            f"{silent} has not acknowledged the {order.kind} order. It is passed on to any robot "
            "that comes within reach."
        )
    return {"said": f"{', '.join(order.acknowledged)} acknowledged the {order.kind} order."}
