"""Giving orders to a live team, and learning which robots have them."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from covey.agent.duty import NOT_STARTED
from covey.coordination.intents import Intent, Progress
from covey.coordination.notes import Home, Order, Resume, Send
from covey.core.errors import InputError, suggest
from covey.core.geometry import Point2
from covey.team.visit import Visit

_ROLL_CALL_S = 2.0  # in which every robot that is in reach is heard


@dataclass(frozen=True)
class Answer:
    robot: str
    acknowledged: bool  # it has the order, and has saved it
    paused: str | None  # why, if it has acknowledged


class Receipt(NamedTuple):
    order: Order
    answers: list[Answer]
    errands: dict[str, Progress]  # of the robots that have acknowledged it, and are on one


async def resume(visit: Visit, robots: Sequence[str]) -> Receipt:
    """Clear the stops and errands of these robots, or all. One that is given meanwhile holds."""
    await _call_roll(visit, robots)
    order = visit.knowledge.board.orders.resume(new_id(), robots, roster(visit))

    def newest() -> Order:
        """The first robot that answered may not have known that another had started."""
        nonlocal order
        in_force = visit.knowledge.board.orders.in_force(robots)
        if late := tuple(stop.id for stop in in_force if stop.cause == NOT_STARTED):
            visit.tell(order := Resume(id=new_id(), robots=tuple(robots), clears=late))
        return order

    visit.tell(order)
    return await _receipt(visit, newest, lambda intent: intent.paused != NOT_STARTED)


async def send(visit: Visit, robot: str, to: Point2, frame: str | None = None) -> Receipt:
    """`to` is in `frame`, or else in the robot's own. A stopped robot waits for a resume."""
    await _call_roll(visit, [robot])
    await check_mission(visit, [robot])
    frames = {*visit.knowledge.other_frames, *visit.frames_in_use().values()}
    if not (frame := frame or visit.frames_in_use().get(robot)):
        raise InputError(f"{robot} is not heard, so its frame is unknown. Name the point's frame.")
    if not frames & visit.knowledge.board.frames.placements(frame).keys():
        raise InputError(f"The team knows no frame {frame!r}. {suggest(frame, frames)}")
    try:
        order = visit.knowledge.board.orders.send(new_id(), robot, frame, to)
    except ValidationError:
        raise InputError(f"{to!r} is not a place. Give two numbers, X and Y, in metres.") from None
    return await _give_errand(visit, order)


async def home(visit: Visit, robots: Sequence[str]) -> Receipt:
    """Send these robots, or all, to where they began. A stopped one waits for a resume."""
    await _call_roll(visit, robots)
    await check_mission(visit, robots)
    return await _give_errand(visit, visit.knowledge.board.orders.home(new_id(), robots))


async def acknowledgements(visit: Visit, order: Order) -> list[Answer]:
    return (await receipt(visit, order)).answers


async def receipt(
    visit: Visit, order: Order, rival: Callable[[], Order | None] = lambda: None
) -> Receipt:
    """For an order that has been told. If a `rival` has taken its place, that is answered."""
    heard = await _receipt(visit, lambda: rival() or order, lambda intent: True)
    return heard._replace(order=order)


def new_id() -> str:
    return secrets.token_hex(4)


def roster(visit: Visit) -> set[str]:
    """The robots that are heard, or have taken part in the mission."""
    return visit.knowledge.roster | visit.intents().keys()


def check_names(visit: Visit, robots: Sequence[str]) -> None:
    known = roster(visit)
    for name in robots:
        if name not in known:
            remedy = suggest(name, known) if known else "Check team.mission in the config."
            raise InputError(f"The team knows no robot {name!r}. {remedy}")


async def check_mission(visit: Visit, robots: Sequence[str] = ()) -> None:
    """Raises InputError if those that are heard would all ignore an order of this mission."""

    def missions() -> set[str]:
        heard = (each for name, each in visit.intents().items() if name in robots or not robots)
        return {intent.mission or visit.knowledge.mission.name for intent in heard}

    is_shared = await visit.until(lambda: visit.knowledge.mission.name in missions(), _ROLL_CALL_S)
    if not is_shared and (theirs := missions()):
        raise InputError(
            f"This config leads to the trial {visit.knowledge.mission.name!r}, but the robots "
            f"are on {', '.join(map(repr, sorted(theirs)))}. Give it their team.mission."
        )


async def _call_roll(visit: Visit, robots: Sequence[str]) -> None:
    await visit.until(lambda: set(robots) <= roster(visit), _ROLL_CALL_S)
    check_names(visit, robots)


async def _give_errand(visit: Visit, order: Send | Home) -> Receipt:
    visit.tell(order)
    return await receipt(visit, order)


async def _receipt(
    visit: Visit, order_now: Callable[[], Order], is_final: Callable[[Intent], bool]
) -> Receipt:
    """It waits for each robot that is heard, and for a little while for those that are not."""
    heeding: dict[str, Intent] = {}

    def have_answered(robots: set[str]) -> bool:
        order = order_now()
        heeding.update({name: i for name, i in visit.intents().items() if order.id in i.heeds})
        return all(
            name in heeding and is_final(heeding[name]) for name in robots if order.is_for(name)
        )

    def expected() -> set[str]:
        return set(order_now().robots) or roster(visit)

    if not await visit.until(lambda: have_answered(expected()) and bool(heeding), _ROLL_CALL_S):
        await visit.until(lambda: have_answered(set(visit.intents())))
    heard = {name: heeding.get(name) for name in sorted(expected())}
    return Receipt(
        order_now(),
        [Answer(name, bool(each), each.paused if each else None) for name, each in heard.items()],
        {name: each.errand for name, each in heard.items() if each and each.errand},
    )
