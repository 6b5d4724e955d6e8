"""A live team as the page's subject. The console may start before it, and outlast it."""

import asyncio
import logging
from pathlib import Path

from covey.console.panels import candidates
from covey.console.pictures import inline
from covey.console.requests import About, AddGoal, AddPhoto, Json, Order, Request, Send
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown
from covey.team import Team, join
from covey.team.operator import read_team
from covey.team.snapshot import GoalState, OrderState, Snapshot, TeamMap

_log = logging.getLogger(__name__)

_PERIOD_S = 0.2
_RETRY_S = 0.5
_NO_MAP = TeamMap(0.05, {})


class Live:
    def __init__(self, config: Path, keys: Path | None, timeout_s: float) -> None:
        self._way_in = config, keys, timeout_s
        self._team: Team | None = None
        self._snapshot = Snapshot(team=read_team(config, keys)[0].name, mission="", frame="")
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
            case AddGoal(text=text):
                return _added(await team.add_goal(text))
            case AddPhoto(name=name, file=file):
                return _added(await team.add_photo(file, name))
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


def _added(goal: GoalState) -> Json:
    return {"said": f"The team has the goal: {goal.text}"}


def _ordered(order: OrderState) -> Json:
    if order.unacknowledged or not order.acknowledged:
        silent = ", ".join(order.unacknowledged) or "The team"
        raise CoveyError(
            f"{silent} has not acknowledged the {order.kind} order. It is passed on to any robot "
            "that comes within reach."
        )
    return {"said": f"{', '.join(order.acknowledged)} acknowledged the {order.kind} order."}
