"""One world of the arena, as bodies on the body link.

Each has the governor of a real robot, which knows only that robot's pose and scans. It takes the
place of the quick model of it that the arena has for training.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from covey.core.geometry import Pose, Twist
from covey.core.sensors import Lidar, Markers, Observation, Rig, Scan
from covey.core.zones import Zones
from covey.deploy.driver import Command, Fix
from covey.deploy.hardware.governor import LEASE_S, TICK_S, Governor, Lease
from covey.language.learned.missions import Mission
from covey.models.arena.senses import CHASSIS, PERIOD_S, RADIO_RANGE_M
from covey.sim.arena.physics import lidar_m
from covey.sim.arena.world import Arena
from covey.sim.faults import Fault, Kind
from covey.sim.robots import Robot
from covey.sim.schedule import Schedule

WORLD = 0  # the only one

_LIDAR = Lidar(lowest_rad=0.0, highest_rad=0.0)  # it reaches across the arena
_RIG = Rig(lidars=(_LIDAR,))
_BEARINGS_RAD = np.radians(np.arange(360))
_RAYS = np.column_stack([np.cos(_BEARINGS_RAD), np.sin(_BEARINGS_RAD), 0 * _BEARINGS_RAD])
_PASSING = ("stolen",)  # the events that do not last, so that a frozen agent would miss them


class ArenaBodies:
    tick_s = PERIOD_S

    def __init__(self, mission: Mission, robots: int, seed: int) -> None:
        self.arena = Arena([mission], robots, [seed])
        self.ticks = 0
        self._numbers = {f"r{number}": number for number in range(robots)}
        self.robots = {name: Robot(name, CHASSIS, _RIG, self._pose(name)) for name in self._numbers}
        self._governors = {name: Governor(CHASSIS, Zones(), _RIG, 0.0) for name in self.robots}
        self._unreported: dict[str, list[str]] = {name: [] for name in self.robots}
        for robot in self.robots.values():
            robot.trajectory.append(robot.pose)
        self._sense()

    def rig(self, name: str) -> Rig:
        return _RIG

    def observe(self, name: str) -> Observation:
        arena, number = self.arena, self._numbers[name]
        senses = self._senses.of(WORLD, number)
        things = zip(arena.names, senses.things.tolist(), strict=True)
        missed, self._unreported[name] = self._unreported[name], []
        markers = Markers(
            in_sight={thing: (x, y) for thing, (x, y) in things if not math.isnan(x)},
            own_goal=tuple(senses.goal.tolist()),
            forward_mps=float(senses.speed_mps),
            has_flag=bool(senses.has_flag),
            events=tuple(dict.fromkeys([*missed, *arena.events_of(WORLD, number)])),
        )
        return self._scanned(name, markers)

    def advance(self, commands: Mapping[str, Twist]) -> None:
        arena = self.arena
        ends = [self._drive(name, commands.get(name)) for name in self.robots]
        arena.arrive(np.array([ends]))
        self.ticks += 1
        for name, number in self._numbers.items():
            robot, pose = self.robots[name], self._pose(name)
            robot.path_m += math.dist(robot.pose.xy, pose.xy)
            robot.pose, robot.collisions = pose, int(arena.collisions[WORLD, number])
            robot.trajectory.append(pose)
            self._unreported[name] += (e for e in arena.events_of(WORLD, number) if e in _PASSING)
        self._sense()

    def displace(self, name: str) -> bool:
        """Someone carries it off. That is no part of its path."""
        self.arena.displace(WORLD, self._numbers[name])
        self.robots[name].pose = self._pose(name)
        self._sense()
        return True

    def mark(self, name: str, is_dead: bool) -> bool:
        """The mission does not wait for a dead robot to arrive."""
        self.arena.is_dead[WORLD, self._numbers[name]] = is_dead
        return True

    def _drive(self, name: str, wanted: Twist | None) -> Pose:
        """Where its governor's commands bring it in a tick. With none wanted, its lease lapses."""
        governor, scanned = self._governors[name], self._scanned(name)
        pose, began_s = scanned.pose, scanned.time_s
        governor.locate(Fix(began_s, pose), began_s)
        governor.see(scanned, began_s)
        if wanted is not None:
            governor.lease(Lease(Command(wanted), began_s + LEASE_S, is_paused=False))
        for now_s in began_s + TICK_S * np.arange(round(PERIOD_S / TICK_S)):
            governor.locate(Fix(now_s, pose), now_s)
            twist = (governor.command(now_s) or Command()).twist
            pose = pose.after(twist, TICK_S)
        self.arena.twists[WORLD, self._numbers[name]] = twist
        return pose

    def _sense(self) -> None:
        arena = self.arena
        self._senses = arena.senses()
        scene = arena.poses, arena.walls, arena.is_solid
        self._ranges_m = lidar_m(*scene, len(_RAYS), _LIDAR.range_m)[WORLD]

    def _scanned(self, name: str, markers: Markers | None = None) -> Observation:
        pose, time_s = self.robots[name].pose, self.ticks * PERIOD_S
        world_from_lidar = pose.matrix()
        world_from_lidar[2, 3] = _LIDAR.height_m
        ranges_m = self._ranges_m[self._numbers[name]]
        returns = (_RAYS * ranges_m[:, None])[ranges_m < _LIDAR.range_m]
        scan = Scan(returns, world_from_lidar, time_s)
        return Observation(time_s, pose, scans=(scan,), markers=markers)

    def _pose(self, name: str) -> Pose:
        return Pose(*self.arena.poses[WORLD, self._numbers[name]].tolist())


def schedule_of(faults: Sequence[Fault], bodies: ArenaBodies, seed: int) -> Schedule:
    """It also has each radio drop all that is sent from beyond its range."""
    deeds: dict[Kind, Callable[..., bool]] = {
        Kind.DISPLACE: bodies.displace,
        Kind.KILL: partial(bodies.mark, is_dead=True),
        Kind.RESTART: partial(bodies.mark, is_dead=False),
    }
    by_hand = {f: partial(deeds[f.kind], *f.robots) for f in faults if f.kind in deeds}
    return Schedule(faults, bodies, seed, by_hand, RADIO_RANGE_M)
