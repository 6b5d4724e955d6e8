"""Two real agents explore a simulated flat, which gives frames, scans and their map's traffic."""

import copy
from dataclasses import dataclass

from covey.bench.mapping.traffic import Traffic
from covey.bench.search.contenders import read_contenders
from covey.bench.search.sources import Staged
from covey.core.camera import Frame
from covey.core.sensors import Lidar, Observation, Rig, Scan
from covey.sim.ending import Ending
from covey.sim.lockstep import Lockstep
from covey.sim.perceptions import MODELLED, workers_for
from covey.sim.world import LENS, Robot, World

ROBOTS = 2  # so there is one link
LIDAR = Lidar()

_FIRST = "r0"


@dataclass(frozen=True)
class Exploration:
    frames: list[Frame]  # the first robot's, from when it woke
    scans: list[Scan]  # from the same places
    range_m: float  # of the camera
    traffic: Traffic  # both ways
    ticks: int
    ended: str


class _FilmedWorld(World):
    def __init__(self, staged: Staged, robots: list[Robot], most_frames: int) -> None:
        super().__init__(staged.scene, staged.renderer, robots, staged.seed, LENS)
        self.frames: list[Frame] = []
        self._most_frames = most_frames

    def observe(self, name: str) -> Observation:
        observation = super().observe(name)
        if name == _FIRST and len(self.frames) < self._most_frames:
            self.frames.append(copy.deepcopy(observation.frame))
        return observation


def explore(staged: Staged, most_frames: int) -> Exploration:
    """With no goal, until the robots have mapped the flat or the episode's time is up."""
    (contender,) = read_contenders("covey")
    config = contender.config
    robots = [
        Robot(f"r{number}", config.chassis, config.camera, start)
        for number, start in enumerate(staged.episode.starts)
    ]
    world = _FilmedWorld(staged, robots, most_frames)
    workers = workers_for(MODELLED, world, staged.episode, staged.seed)
    configs = [contender.config_of(robot.name) for robot in robots]
    team = Lockstep(world, configs, workers, seed=staged.seed)
    traffic, ending, ended = Traffic(), Ending(staged.max_ticks), None
    while not ended:
        team.tick()
        traffic.note(team.sent)
        ended = ending.after_tick(status.state for status in team.statuses.values())
    scans = _scans_along(staged, robots[0], len(world.frames))
    return Exploration(world.frames, scans, config.camera.range_m, traffic, world.ticks, ended)


def _scans_along(staged: Staged, driven: Robot, count: int) -> list[Scan]:
    robot = Robot(_FIRST, driven.chassis, Rig(lidars=(LIDAR,)), driven.trajectory[0])
    world, scans = World(staged.scene, staged.renderer, [robot], staged.seed), list[Scan]()
    for pose in driven.trajectory[:count]:
        robot.pose = pose
        world.advance({})
        scans += world.observe(_FIRST).scans
    return scans
