"""A run's faults as they fall due, for real processes and for minds in lockstep alike.

It spoils odometry and has things moved, and says what each radio fails to hear. Its caller ends,
starts and pauses the robots' minds.
"""

import logging
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from covey.agent.decision import Status
from covey.comms.interference import Conditions
from covey.sim.faults import PURSUER, Fault, Kind
from covey.sim.robots import Bodies

_log = logging.getLogger(__name__)

_PURSUED_TICKS = 4  # by when its teammates have heard what it is after, and left that to it

# For each fault that moves something: do it, and say whether that could be done.
ByHand = Mapping[Fault, Callable[[], bool]]


@dataclass(frozen=True)
class Blow:
    """A fault as it struck."""

    fault: Fault
    time_s: float
    robot: str | None  # if it struck only one
    goal: str | None  # that the robot was then pursuing


class Schedule:
    """A fault on a robot that the world lacks does nothing. `range_m` is a sound radio's."""

    def __init__(
        self,
        faults: Sequence[Fault],
        world: Bodies,
        seed: int,
        by_hand: ByHand | None = None,
        range_m: float = math.inf,
    ) -> None:
        self.faults = faults
        self.blows: list[Blow] = []
        self.dead: set[str] = set()
        self.tick_s = world.tick_s
        self._world = world
        self._seed = seed
        self._by_hand = by_hand or {}
        self._range_m = range_m
        self._due = [fault for fault in faults if self._can_strike(fault)]
        self._pursuits: dict[str, tuple[str, int]] = {}  # a goal, and since which tick

    @property
    def now_s(self) -> float:
        return self._world.ticks * self.tick_s

    @property
    def living(self) -> list[str]:
        return [name for name in self._world.robots if name not in self.dead]

    @property
    def frozen(self) -> set[str]:
        return {name for fault in self._in_force(Kind.FREEZE) for name in fault.robots} - self.dead

    @property
    def awake(self) -> list[str]:
        return [name for name in self.living if name not in self.frozen]

    @property
    def operators_robot(self) -> str:
        """The one that is given goals: the first that is not dead, or about to be."""
        doomed = {f.robots[0] for f in self._due if f.kind is Kind.KILL and f.start_s <= self.now_s}
        return min(self._world.robots, key=lambda name: name in self.dead or name in doomed)

    @property
    def is_under_way(self) -> bool:
        """Whether a fault that has an end has yet to reach it."""
        return any(self.now_s <= blow.fault.end_s < math.inf for blow in self.blows)

    @property
    def is_to_come(self) -> bool:
        return any(fault.start_s >= self.now_s - self.tick_s for fault in self._due)

    def strike(self, statuses: Mapping[str, Status]) -> list[Blow]:
        """Call it before each tick, with what the robots last said. It returns the new blows."""
        self._note_pursuits(statuses)
        blows = list(self._fall_due())
        self.blows += blows
        drifts = [blow.fault for blow in self.blows if blow.fault.kind is Kind.DRIFT]
        for name, robot in self._world.robots.items():
            if own := [fault for fault in drifts if fault.robots in ([name], [])]:
                in_force = (fault.amount for fault in own if self.now_s < fault.end_s)
                robot.odometry.drift_share = max(in_force, default=0.0)
        return blows

    def conditions(self, name: str) -> Conditions:
        """What the robot's radio is up against on this tick. Of several faults the worst holds."""
        robots, partitions = self._world.robots, self._in_force(Kind.PARTITION)
        range_m = min([self._range_m, *(fault.amount for fault in self._in_force(Kind.RANGE))])
        return Conditions(
            loss=max((fault.amount for fault in self._in_force(Kind.LOSS)), default=0.0),
            unheard=tuple(
                other
                for other, robot in robots.items()
                if math.dist(robot.pose.xy, robots[name].pose.xy) > range_m
                or any(partition.parts(name, other) for partition in partitions)
            ),
            seed=zlib.crc32(f"{self._seed} {name} {self._world.ticks}".encode()),
        )

    def _can_strike(self, fault: Fault) -> bool:
        present = [side for side in fault.sides if {PURSUER, *self._world.robots} & set(side)]
        return len(present) >= min(len(fault.sides), 2)

    def _in_force(self, kind: Kind) -> list[Fault]:
        struck = (blow.fault for blow in self.blows)
        return [fault for fault in struck if fault.kind is kind and self.now_s < fault.end_s]

    def _note_pursuits(self, statuses: Mapping[str, Status]) -> None:
        before, self._pursuits = self._pursuits, {}
        for name, status in statuses.items():
            if goal := status.goal_in_hand:
                is_same = name in before and before[name][0] == goal
                self._pursuits[name] = before[name] if is_same else (goal, self._world.ticks)

    def _fall_due(self) -> Iterator[Blow]:
        for fault in [fault for fault in self._due if fault.start_s <= self.now_s]:
            robot = fault.robots[0] if len(fault.robots) == 1 else None
            if robot == PURSUER and not (robot := self._pursuer()):
                continue
            self._due.remove(fault)
            if robot in self.dead and fault.kind not in (Kind.RESTART, Kind.DRIFT):
                continue
            if fault in self._by_hand and not self._by_hand[fault]():
                _log.warning(
                    "--fault %s did nothing: it is gone, or fits nowhere else.", fault.text
                )
                continue
            if robot:
                self._befall(robot, fault.kind)
            goal, _ = self._pursuits.get(robot or "", (None, 0))
            yield Blow(fault, self.now_s, robot, goal)

    def _pursuer(self) -> str | None:
        ripe_tick = self._world.ticks - _PURSUED_TICKS
        ripe = [name for name, (_, since) in self._pursuits.items() if since <= ripe_tick]
        return next((name for name in self.awake if name in ripe), None)

    def _befall(self, name: str, kind: Kind) -> None:
        match kind:
            case Kind.KILL:
                self.dead.add(name)
            case Kind.RESTART:
                self.dead.discard(name)
            case Kind.JUMP:
                self._world.robots[name].odometry.jump()
            case Kind.ODOM_RESET:
                self._world.robots[name].odometry.reset()
