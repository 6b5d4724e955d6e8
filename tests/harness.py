"""Small worlds for a team of real minds, and ways to steer and watch it."""

import math
from dataclasses import replace

import shapely

from covey.agent.config import BodyAddress, RobotConfig
from covey.coordination.search import State
from covey.coordination.strategies import strategy_named
from covey.core.camera import Intrinsics
from covey.core.goals import Goal
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Lidar
from covey.navigation.viewpoints import Viewpoint
from covey.sim.builds import Build
from covey.sim.episodes import Episode
from covey.sim.faults import read_faults
from covey.sim.floor import Room, assemble_plan
from covey.sim.lockstep import Lockstep
from covey.sim.perceptions import MODELLED, workers_for
from covey.sim.props import prop_library
from covey.sim.render import Renderer
from covey.sim.robots import Gait
from covey.sim.scene import Scene
from covey.sim.terrain import Terrain
from covey.sim.world import World
from tests.scripted import BlindWorker

SMALL_LENS = Intrinsics.from_fov(160, 120, math.radians(79))
ABSENT = Goal("g0", "category", "canoe")


def rooms(*rectangles, terrain=(), things=()):
    """A scene whose floor is these (left, bottom, right, top) rectangles.

    `terrain` has parts from covey.sim.terrain, and `things` has (prop's category, pose).
    """
    plan = assemble_plan("test", [Room("room", shapely.box(*each)) for each in rectangles])
    placements = [(prop_library().pick(category), *where) for category, *where in things]
    return Scene.arranged(replace(plan, terrain=Terrain(terrain)), placements)


def build(*parts, **settings):
    """A robot of any of a Chassis, Cameras, Lidars and a Gait. It has only the sensors listed."""

    def of(kind):
        return [part for part in parts if isinstance(part, kind)]

    chassis, gait = next(iter(of(Chassis)), Chassis()), next(iter(of(Gait)), None)
    return Build(chassis=chassis, cameras=of(Camera), lidars=of(Lidar), gait=gait, **settings)


def world_of(scene, starts, builds=None, people=(), lens=SMALL_LENS, seed=0):
    """Robots r0, r1 and so on. Each build is a Build, or a tuple of what `build` takes."""
    builds = [build(*each) if isinstance(each, tuple) else each for each in builds or ()]
    builds = builds or [Build()] * len(starts)
    robots = [builds[n].robot(f"r{n}", start, lens) for n, start in enumerate(starts)]
    return World(scene, Renderer(scene), robots, seed, lens, people)


class Team(Lockstep):
    def __init__(
        self,
        scene,
        starts,
        goals=(ABSENT,),
        builds=None,
        frames=None,
        worker=None,
        lens=SMALL_LENS,
        faults=(),
        people=(),
        modelled=False,
        strategy_for=strategy_named,
        **settings,
    ):
        frames = frames or ["scene"] * len(starts)
        world = world_of(scene, starts, builds, people, lens)
        robots = world.robots.values()
        configs = [
            _config(robot, frame, settings) for robot, frame in zip(robots, frames, strict=True)
        ]
        workers = dict.fromkeys(world.robots, (worker or BlindWorker()).run)
        if modelled:
            workers = workers_for(MODELLED, world, Episode((), ()), seed=0)
        faults = read_faults(faults, len(starts))
        super().__init__(world, configs, workers, goals, faults=faults, strategy_for=strategy_for)
        self.robots = world.robots

    @property
    def finished(self):
        return {status.state for status in self.statuses.values()} == {State.FINISHED}

    @property
    def collisions(self):
        return sum(robot.collisions for robot in self.robots.values())

    def run(self, ticks, until=lambda: False):
        """Whether `until` came true within this many ticks."""
        for _ in range(ticks):
            self.tick()
            if until():
                return True
        return False

    def send(self, name, point):
        """Replace a robot's search with one errand, or with idling if `point` is None."""
        errand = point and Viewpoint(point, (point[0] + 0.01, point[1]))
        self.minds[name].search.step = lambda situation: errand

    def is_at(self, name, point):
        return math.dist(self.robots[name].pose.xy, point) < 0.2

    def change_scene(self, scene):
        self.world.scene, self.world.renderer = scene, Renderer(scene)


def _config(robot, frame, settings):
    return RobotConfig(
        name=robot.name,
        frame=frame,
        body=BodyAddress(port=1),
        chassis=robot.chassis,
        camera=robot.camera,
        **settings,
    )
