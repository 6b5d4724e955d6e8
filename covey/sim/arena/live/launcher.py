"""Build an arena, start an agent for each robot, and step them to the end.

As in a flat, this process is only the bodies. It runs no policy, and stays off the team's radio.
"""

import asyncio
import logging
import math
import shlex
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from covey.agent.arena.skill import check_start
from covey.agent.config import ArenaTask, BodyAddress, RobotConfig, save_settings
from covey.core.errors import InputError, suggest
from covey.deploy.run_folder import check_folder, claim_folder
from covey.language.learned.missions import EVENTS, MISSIONS, TASKS
from covey.language.learned.tracker import Tracker, Understanding
from covey.models.arena.policy import Policy
from covey.models.arena.senses import CHASSIS, PERIOD_S, RADIO_RANGE_M
from covey.sim.arena.layouts import MAX_ROBOTS
from covey.sim.arena.live.bodies import ArenaBodies, schedule_of
from covey.sim.arena.live.progress import Progress
from covey.sim.arena.live.results import write_results
from covey.sim.arena.live.run import ArenaOptions, ArenaRun
from covey.sim.broker import find_mosquitto
from covey.sim.conducting import conduct
from covey.sim.faults import Fault, Kind, read_faults
from covey.sim.hosting import until_interrupted
from covey.sim.launch import FRAME
from covey.sim.meters import Meters
from covey.sim.processes import LOOPBACK, AgentProcess
from covey.sim.stepping import play

_log = logging.getLogger(__name__)


def simulate(options: ArenaOptions, out: Path | None) -> ArenaRun:
    run = _set_up(options, out)
    with socket.create_server((LOOPBACK, 0)) as server:

        def play_out(agents: Mapping[str, AgentProcess]) -> None:
            asyncio.run(play(run, server, agents, Progress(run).refresh, _hosting(run), {}))

        _log.info("Starting %s in the arena %s.", ", ".join(run.world.robots), options.task)
        conduct(run, _configs(run, server.getsockname()[1]), play_out, write_results)
    return run


def _set_up(options: ArenaOptions, out: Path | None) -> ArenaRun:
    """Whatever is wrong with the options shows here, before there is a folder or a process."""
    began = time.monotonic()
    if options.task not in TASKS:
        raise InputError(f"--arena has no task {options.task!r}. {suggest(options.task, TASKS)}")
    if options.robots > MAX_ROBOTS:
        raise InputError(f"An arena has room for {MAX_ROBOTS} robots. Give fewer with --robots.")
    faults = _faults(options)
    if options.transport == "mqtt":
        find_mosquitto()
    check_folder(out)
    tracker = Tracker.load(options.tracker)
    Policy.load(options.task, EVENTS, options.policy)
    understanding = _understood(options, tracker)
    check_start(tracker, understanding)

    bodies = ArenaBodies(understanding.mission, options.robots, options.seed)
    meters = Meters(schedule_of(faults, bodies, options.seed))
    run = ArenaRun(options, bodies, meters, claim_folder(out, "arena"), began, understanding)
    save_settings(options, run.folder / "config.toml")
    return run


def _faults(options: ArenaOptions) -> tuple[Fault, ...]:
    limit_s = (options.max_ticks or math.inf) * PERIOD_S
    faults = read_faults(options.faults, options.robots, limit_s, in_arena=True)
    for fault in faults:
        if fault.kind is Kind.RANGE and fault.amount >= RADIO_RANGE_M:
            raise InputError(
                f"--fault {fault.text}: an arena's radios reach only {RADIO_RANGE_M:g} m anyway. "
                "Give less."
            )
    return faults


def _understood(options: ArenaOptions, tracker: Tracker) -> Understanding:
    if options.sentence is not None:
        understanding = tracker.understand(options.sentence, options.task)
        _log.info("Understood: %s", understanding)
        return understanding
    missions = [each for each in MISSIONS.values() if each.task == options.task]
    mission = missions[np.random.default_rng([options.seed, *b"mission"]).integers(len(missions))]
    _log.info("With no --goal, the mission is: %s", mission.said)
    return Understanding(mission, 1.0, tracker.embedding_of(mission.name))


def _configs(run: ArenaRun, body_port: int) -> list[RobotConfig]:
    options = run.options
    task = ArenaTask(
        task=options.task,
        sentence=run.sentence,
        embedding=run.understanding.embedding.tolist(),
        policy=str(options.policy.absolute()) if options.policy else None,
        tracker=str(options.tracker.absolute()) if options.tracker else None,
    )
    body = BodyAddress(host=LOOPBACK, port=body_port)
    return [
        RobotConfig(name=name, frame=FRAME, body=body, chassis=CHASSIS, arena=task)
        for name in run.world.robots
    ]


@contextmanager
def _hosting(run: ArenaRun) -> Iterator[None]:
    with until_interrupted(run) if run.options.stay else nullcontext():
        if run.options.realtime:
            folder = shlex.quote(str(run.folder))
            _log.info("The team is up. From another terminal: covey status|stop|resume %s", folder)
        if run.options.stay:
            _log.info("It stays until Ctrl-C, and then writes its results.")
        yield
