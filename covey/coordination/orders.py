"""Who is stopped or sent somewhere: a pure function of orders, however they arrive.

A resume names the stops that it clears, and any stop that is not cleared holds. So no clock is
needed, and a resume that was on its way when a stop was given cannot undo that stop.

An errand's revision is above that of all which its giver knew. A robot has only the errand of
highest revision, then of highest id, and has none once a resume has named that one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from covey.coordination.notes import STOPPED, Arrival, Home, Resume, Send, Stop
from covey.core.geometry import Point2


class Orders:
    def __init__(
        self,
        stops: Iterable[Stop],
        resumes: Iterable[Resume],
        errands: Iterable[Send | Home] = (),
        arrivals: Iterable[Arrival] = (),
    ) -> None:
        self._stops = list(stops)
        self._errands = sorted(errands, key=lambda each: (each.revision, each.id), reverse=True)
        self._arrivals = {(each.errand_id, each.robot) for each in arrivals}
        self._cleared_by: defaultdict[str, list[Resume]] = defaultdict(list)  # by order id
        self.resumes = list(resumes)
        for resume in self.resumes:
            for order_id in resume.clears:
                self._cleared_by[order_id].append(resume)

    def holding(self, robot: str) -> list[Stop]:
        return [
            stop
            for stop in self._stops
            if stop.is_for(robot) and not any(r.is_for(robot) for r in self._cleared_by[stop.id])
        ]

    def in_force(self, robots: Collection[str] = ()) -> list[Stop]:
        """The stops that hold any of `robots`, or any robot at all."""
        named = robots or self._everyone
        return list({stop.id: stop for robot in named for stop in self.holding(robot)}.values())

    def errand(self, robot: str) -> Send | Home | None:
        """It has it even while it is stopped."""
        latest = next((each for each in self._errands if each.is_for(robot)), None)
        resumes = self._cleared_by[latest.id] if latest else ()
        return None if any(r.is_for(robot) and robot not in r.spares for r in resumes) else latest

    def has_arrived(self, robot: str) -> bool:
        errand = self.errand(robot)
        return errand is not None and self.has_done(errand.id, robot)

    def has_done(self, errand_id: str, robot: str) -> bool:
        return (errand_id, robot) in self._arrivals

    def send(self, order_id: str, robot: str, frame: str, to: Point2) -> Send:
        return Send(**self._replacing(order_id, (robot,)), frame=frame, to=to)

    def home(self, order_id: str, robots: Collection[str] = ()) -> Home:
        return Home(**self._replacing(order_id, robots))

    def resume(
        self, order_id: str, robots: Collection[str] = (), roster: Collection[str] = ()
    ) -> Resume:
        """Back to work, for `robots` or for all, of which `roster` has those that are known."""
        named = sorted(robots or {*roster, *self._everyone})
        errands = {robot: errand for robot in named if (errand := self.errand(robot))}
        spares = [each for each in errands if each != _ANYONE and self._waits(errands[each], each)]
        clears = sorted({order.id for order in (*self.in_force(robots), *errands.values())})
        return Resume(id=order_id, robots=tuple(robots), clears=tuple(clears), spares=tuple(spares))

    def _waits(self, errand: Send | Home, robot: str) -> bool:
        """For a resume: it was given to a stopped robot, or the robot stopped itself on the way."""
        holds = (stop.id in errand.behind or stop.cause != STOPPED for stop in self.holding(robot))
        return any(holds) and not self.has_arrived(robot)

    @property
    def _everyone(self) -> set[str]:
        orders = *self._stops, *self._errands
        return {robot for order in orders for robot in order.robots} | {_ANYONE}

    def _replacing(self, order_id: str, robots: Collection[str]) -> dict[str, Any]:
        revision = self._errands[0].revision + 1 if self._errands else 0
        behind = sorted(stop.id for stop in self.in_force(robots))
        return {"id": order_id, "robots": robots, "revision": revision, "behind": behind}


_ANYONE = ""  # a robot that no order names
