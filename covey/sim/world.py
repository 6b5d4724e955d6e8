"""The simulated bodies: what each robot senses, and how it moves. It does no I/O."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame, Intrinsics
from covey.core.errors import InputError
from covey.core.geometry import Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Eye, Observation, Rig
from covey.sim.driving import drive
from covey.sim.figures import Figure
from covey.sim.moving import moved, taken_away, where_now
from covey.sim.people import Person
from covey.sim.render import Renderer, Rendering
from covey.sim.robots import Robot
from covey.sim.scene import Scene, SceneObject
from covey.sim.vantage import Teammate, Vantage

__all__ = ["LENS", "TICK_S", "Robot", "World", "check_speeds"]

TICK_S = 0.5
LENS = Intrinsics.from_fov(640, 480, math.radians(79))
_MAX_SPEED_MPS = 0.25 / TICK_S
_MAX_TURN_RADPS = math.radians(30) / TICK_S


class World:
    tick_s = TICK_S

    def __init__(
        self,
        scene: Scene,
        renderer: Renderer,
        robots: Sequence[Robot],
        seed: int,
        lens: Intrinsics = LENS,
        people: Sequence[Person] = (),
    ) -> None:
        self.scene = scene
        self.scenes = [(0.0, scene)]  # each that it has had, and since when
        self.renderer = renderer
        self.robots = {robot.name: robot for robot in robots}
        self.people = list(people)
        self.time_s = 0.0
        self.ticks = 0  # the whole ones in `time_s`
        self.clock_zero_s: dict[str, float] = defaultdict(float)  # each robot's clock at time 0
        self.lens = lens
        self._noise = {name: np.random.default_rng([seed, n]) for n, name in enumerate(self.robots)}
        self._woke_at_m = {robot.name: scene.terrain.height_m(robot.pose.xy) for robot in robots}
        self._backdrops: dict[tuple[str, int], tuple[object, Rendering]] = {}  # by robot and eye
        self._last_renderings: dict[tuple[str, int], Rendering] = {}
        for number, robot in enumerate(robots):
            robot.odometry.seed([seed, number, 1])
        self._note_poses()

    def rig(self, name: str) -> Rig:
        sensors = self.robots[name].sensors
        return sensors if isinstance(sensors, Rig) else Rig((Eye(sensors, self.lens),))

    def observe(self, name: str) -> Observation:
        robot, vantage, noise = self.robots[name], self.vantage(name), self._noise[name]
        return Observation(
            self.time_s,
            robot.odometry.pose,
            tuple(self._frame(name, vantage, eye) for eye in range(len(vantage.rig.eyes))),
            tuple(vantage.scan(number, noise) for number in range(len(vantage.rig.lidars))),
            ground_m=float(vantage.world_from_base[2, 3]),
            battery=robot.battery if robot.battery_s else None,
        )

    def vantage(self, name: str) -> Vantage:
        """Everything that the robot's sensors depend on, as it is now."""
        robot = self.robots[name]
        return Vantage(
            self.time_s,
            self.rig(name),
            robot.chassis,
            robot.deck_m or robot.chassis.height_m,
            self._scene_from_base(robot),
            self.world_from_base(name),
            self.renderer,
            tuple(Teammate(o.chassis, self._scene_from_base(o)) for o in self._teammates(robot)),
            tuple(self._figure(number) for number in range(len(self.people))),
        )

    def world_from_base(self, name: str) -> Floats:
        """As the robot reports it: in its odometry's frame, with z = 0 on the floor it woke on."""
        robot = self.robots[name]
        robot.odometry.follow(robot.pose)
        lag_s = robot.gait.lag_s if robot.gait else 0.0
        stance = robot.stance(self.scene.terrain, self.time_s - lag_s)
        stance[2, 3] -= self._woke_at_m[name]
        return robot.odometry.pose.matrix() @ stance

    def last_rendering(self, name: str, eye: int = 0) -> Rendering:
        """The truth behind the frame that the robot last observed. People follow the objects."""
        return self._last_renderings[name, eye]

    def time_of(self, name: str, clock_s: float) -> float:
        """The world's time when a robot's clock read this."""
        return clock_s - self.clock_zero_s[name]

    def pose_at(self, name: str, time_s: float) -> Pose:
        return _on_nearest_tick(self.robots[name].trajectory, time_s)

    def scene_at(self, time_s: float) -> Scene:
        return next(scene for at_s, scene in reversed(self.scenes) if at_s <= max(time_s, 0.0))

    def people_at(self, time_s: float) -> tuple[SceneObject, ...]:
        poses = [_on_nearest_tick(person.trajectory, time_s) for person in self.people]
        return tuple(
            person.as_object(f"p{number}", pose, self.scene.terrain.height_m(pose.xy))
            for number, (person, pose) in enumerate(zip(self.people, poses, strict=True))
        )

    def advance(self, commands: Mapping[str, Twist], duration_s: float = TICK_S) -> None:
        """All robots move at once, and one that runs into something stops there."""
        drives = []
        for robot in self.robots.values():
            robot.is_moving = False
        for name, command in commands.items():
            robot = self.robots[name]
            twist = _limited(command, robot, is_tick=duration_s == TICK_S)
            robot.is_moving = twist != Twist()
            others = [body for body in self._bodies if body is not robot]
            drives.append(drive(robot, twist, duration_s, self.scene, others))
        for _ in itertools.zip_longest(*drives):
            pass
        for person in self.people:
            person.walk(duration_s, [body for body in self._bodies if body is not person])
        for robot in self.robots.values():
            robot.odometry.follow(robot.pose)
            if robot.battery_s:
                robot.battery = max(robot.battery - duration_s / robot.battery_s, 0.0)
        self.time_s += duration_s
        while (self.ticks + 1) * TICK_S <= self.time_s + 1e-9:
            self.ticks += 1
            self._note_poses()

    def move(self, things: Sequence[SceneObject], rng: np.random.Generator) -> bool:
        """Put each somewhere else. Nothing changes unless there is room for them all."""
        scene, bodies = self.scene, [body.pose.xy for body in self._bodies]
        for thing in things:
            for present in where_now([thing], scene):
                if (after := moved(scene, present, bodies, rng)) is None:
                    return False
                scene = after
        return self._rearrange(scene)

    def remove(self, things: Sequence[SceneObject]) -> bool:
        """Whether any was there to take away."""
        scene = self.scene
        for thing in things:
            for present in where_now([thing], scene):
                scene = taken_away(scene, present)
        return self._rearrange(scene)

    def _rearrange(self, scene: Scene) -> bool:
        if is_new := scene is not self.scene:
            self.scene, self.renderer = scene, Renderer(scene)
            self.scenes.append((self.time_s, scene))
        return is_new

    @property
    def _bodies(self) -> list[Robot | Person]:
        return [*self.robots.values(), *self.people]

    def _note_poses(self) -> None:
        for body in self._bodies:
            body.trajectory.append(body.pose)

    def _frame(self, name: str, vantage: Vantage, eye: int) -> Frame:
        """A robot that stands still sees the same backdrop, which is most of the work."""
        key, view = (name, eye), (self.renderer, vantage.scene_from_base.tobytes())
        if key not in self._backdrops or self._backdrops[key][0] != view:
            self._backdrops[key] = view, vantage.backdrop(eye)
        self._last_renderings[key] = vantage.rendering(eye, self._backdrops[key][1])
        return vantage.frame(eye, self._noise[name], self._last_renderings[key])

    def _scene_from_base(self, robot: Robot) -> Floats:
        return robot.pose.matrix() @ robot.stance(self.scene.terrain, self.time_s)

    def _figure(self, number: int) -> Figure:
        person = self.people[number]
        scene_from_own = person.pose.matrix().astype(float)
        scene_from_own[2, 3] = self.scene.terrain.height_m(person.pose.xy)
        return Figure(person.mesh, scene_from_own, len(self.scene.objects) + number)

    def _teammates(self, robot: Robot) -> list[Robot]:
        return [other for other in self.robots.values() if other is not robot]


def check_speeds(chassis: Chassis, source: str) -> None:
    """A robot that counted on more than the world allows would miss the arcs that it checked."""
    for key, most in (("max_speed_mps", _MAX_SPEED_MPS), ("max_turn_radps", _MAX_TURN_RADPS)):
        if (wanted := getattr(chassis, key)) > most:
            raise InputError(
                f"{source}: chassis.{key} is {wanted:g}, but a tick allows only 0.25 m and 30°. "
                f"Keep it to {most:.4g}."
            )


def _on_nearest_tick(trajectory: Sequence[Pose], time_s: float) -> Pose:
    return trajectory[min(max(round(time_s / TICK_S), 0), len(trajectory) - 1)]


def _limited(twist: Twist, robot: Robot, is_tick: bool) -> Twist:
    if not robot.can_drive:
        return Twist()
    speed, turn = robot.chassis.max_speed_mps, robot.chassis.max_turn_radps
    if is_tick:
        speed, turn = min(speed, _MAX_SPEED_MPS), min(turn, _MAX_TURN_RADPS)
    return Twist(
        min(max(twist.forward_mps, -speed), speed), min(max(twist.turn_radps, -turn), turn)
    )
