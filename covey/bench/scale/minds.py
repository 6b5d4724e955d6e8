"""A team of real minds in one process searches a building, for one thing that is not there too."""

import logging
import math
import signal
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import active_children, get_context

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from covey.agent.config import BodyAddress, RobotConfig
from covey.agent.heap import settle_heap
from covey.bench.scale.traces import ABSENT, Case, Trace, Tracer
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.sim.builds import Build
from covey.sim.ending import Ending
from covey.sim.episodes import KINDS, Episode, EpisodeGoal, draw_goals
from covey.sim.furniture import load_library
from covey.sim.launch import FRAME
from covey.sim.lockstep import Lockstep
from covey.sim.perceptions import MODELLED, lens_for, workers_for
from covey.sim.props import prop_library
from covey.sim.render import Renderer
from covey.sim.stages import open_scene
from covey.sim.starts import draw_starts
from covey.sim.world import World

_ANYWHERE_M = 0.0, math.inf
_WARM_UP_ROBOTS, _WARM_UP_TICKS = 2, 30


def trace_apart(case: Case) -> Trace:
    """In a new process, whose memory holds nothing of an earlier team."""
    with ProcessPoolExecutor(1, get_context("spawn"), _begin_process) as pool:
        try:
            return pool.submit(trace_minds, case).result()
        except KeyboardInterrupt:
            for child in active_children():
                child.kill()
            raise


def _begin_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger(__package__).setLevel(logging.INFO)


def trace_minds(case: Case) -> Trace:
    with threadpool_limits(1):  # threads change the order of sums, and with it the run
        stage = _Stage(case)
        rehearsal = stage.team(_WARM_UP_ROBOTS)  # or loading kernels would count as deciding
        for _ in range(min(_WARM_UP_TICKS, case.max_ticks)):
            rehearsal.tick()
        settle_heap()  # as an agent does once it has loaded
        process = psutil.Process()
        before_bytes = process.memory_info().rss  # with `rehearsal` held, so none of it is reused
        team, ending, ended = stage.team(case.robots), Ending(case.max_ticks), None
        tracer = Tracer(case, team.world)
        while not ended:
            team.tick()
            grown_bytes = process.memory_info().rss - before_bytes
            tracer.note(team.vitals.values(), grown_bytes / case.robots)
            ended = ending.after_tick(status.state for status in team.statuses.values())
        return tracer.trace(ended, len(stage.goals))


class _Stage:
    """Every team has the same goals, and a smaller one has the first of a larger one's starts."""

    def __init__(self, case: Case) -> None:
        self._seed, self._safety = case.seed, case.safety
        library = prop_library if case.props else cache(load_library)
        self._scene = scene = open_scene(case.scene, case.seed, library)
        self._renderer = Renderer(scene)
        self._lens = lens_for(MODELLED).resized((case.width_px, case.width_px * 3 // 4))
        for_starts, for_goals = np.random.default_rng([case.seed, *b"scale"]).spawn(2)
        most = max(case.robots, _WARM_UP_ROBOTS)
        starts = draw_starts(scene, self._renderer, most, _ANYWHERE_M, for_starts)
        headings = np.random.default_rng(case.seed).uniform(-math.pi, math.pi, most).tolist()
        self._starts = tuple(Pose(*at.xy, yaw) for at, yaw in zip(starts, headings, strict=True))
        absent = EpisodeGoal(Goal(f"g{len(KINDS)}", "category", ABSENT[0]), ())
        self.goals = (*draw_goals(scene, self._renderer, KINDS, for_goals), absent)

    def team(self, size: int) -> Lockstep:
        episode = Episode(self._starts[:size], self.goals)
        robots = [Build().robot(f"r{n}", at, self._lens) for n, at in enumerate(episode.starts)]
        world = World(self._scene, self._renderer, robots, self._seed, self._lens)
        configs = [
            RobotConfig(name=name, frame=FRAME, body=BodyAddress(port=1), safety=self._safety)
            for name in world.robots
        ]
        workers = workers_for(MODELLED, world, episode, self._seed)
        return Lockstep(world, configs, workers, [each.goal for each in self.goals], self._seed)
