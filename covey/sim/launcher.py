"""`covey sim`: build a world, start an agent for each robot, and step them to the end.

This process is the world. It gives each robot what its sensors would, moves it as it commands, and
never speaks on the team's transport.
"""

import asyncio
import logging
import math
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from covey.agent.config import BodyAddress, RobotConfig, save_settings
from covey.coordination.notes import PlanNote
from covey.coordination.strategies import strategy_named
from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.core.geometry import IDENTITY
from covey.core.goals import Goal
from covey.core.text import shown
from covey.deploy.rules.scores import MAX_GOALS
from covey.deploy.run_folder import check_folder, claim_folder
from covey.deploy.smart_camera import SmartCamera
from covey.language.automata.needs import step_understood
from covey.language.automata.plan import Plan
from covey.language.automata.reading import read_mission
from covey.language.automata.wording import order_in_words
from covey.language.given import read_given
from covey.language.orders import check_unaddressed
from covey.language.programs.programmer import Programmer
from covey.language.understanding import understood
from covey.mapping.alignment import check_open3d
from covey.models.fetch import prepare_models
from covey.sim import album
from covey.sim.broker import find_mosquitto
from covey.sim.builds import check_perception
from covey.sim.conducting import conduct
from covey.sim.configs import briefed, threads_for_each
from covey.sim.cues import read_cues
from covey.sim.episodes import KINDS, Episode
from covey.sim.faults import read_faults
from covey.sim.furniture import load_library
from covey.sim.hosting import hosting
from covey.sim.meters import Meters
from covey.sim.options import SimOptions
from covey.sim.perceptions import MODELLED, REAL, SMALL_PICTURES, lens_for, workers_for
from covey.sim.population import populate
from covey.sim.processes import LOOPBACK, AgentProcess
from covey.sim.progress import Watching, progress_of
from covey.sim.props import prop_library
from covey.sim.rearranging import rearrangements
from covey.sim.results import write_results
from covey.sim.run import Outcome, Run
from covey.sim.scene import SceneObject
from covey.sim.schedule import Schedule
from covey.sim.stages import is_building, open_scene
from covey.sim.stepping import play
from covey.sim.world import TICK_S, World, check_speeds

_log = logging.getLogger(__name__)

_PROCESS_GB = 0.9


def simulate(
    options: SimOptions,
    out: Path | None,
    programmer: Programmer | None = None,
    watching: Watching = progress_of,
) -> Outcome:
    """`watching` gives what is to be called after each tick."""
    for number, build in enumerate(options.robots):
        check_speeds(build.chassis, f"--team, r{number}")
        check_perception(build, options.perception == MODELLED, f"--team, r{number}")
    run = set_up(options, out, lens_for(options.perception), programmer=programmer)
    cameras = _smart_cameras(run)
    with socket.create_server((LOOPBACK, 0)) as server:

        def play_out(agents: Mapping[str, AgentProcess]) -> None:
            with watching(run) as after_tick:
                asyncio.run(play(run, server, agents, after_tick, hosting(run), cameras))

        configs = briefed(run, _linked_configs(run, server.getsockname()[1]))
        return conduct(run, configs, play_out, write_results)


def set_up(
    options: SimOptions,
    out: Path | None,
    lens: Intrinsics,
    goals: Sequence[Goal | PlanNote] = (),
    programmer: Programmer | None = None,
) -> Run:
    """The world, the models and the run's folder. `goals` stand in if the options have none."""
    began = time.monotonic()
    strategy_named(options.strategy)
    _check_size(options)
    limit_s = (options.max_ticks or math.inf) * TICK_S
    faults = read_faults(options.faults, len(options.robots), limit_s, movable=True)
    if options.transport == "mqtt":
        find_mosquitto()
    if options.unknown_starts:
        check_open3d()
    check_folder(out)
    asked = list(_asked(options, programmer)) or goals
    given = [each for each in asked if isinstance(each, Goal)]
    plans = [each for each in asked if isinstance(each, PlanNote)]
    cues = read_cues(options.events, plans, limit_s)
    for goal in (each for each in given if each.command):
        _log.info("%s  Understood: %s", goal.id, shown(understood(goal)))
    for plan in plans:
        _log.info("%s  Understood: %s", plan.id, order_in_words(Plan.decode(plan.plan)))
        for name, step in plan.automaton.steps.items():
            _log.info("%s.%s  Understood: %s", plan.id, name, shown(step_understood(step)))
    must_draw = options.draws_goals and not asked
    if is_building(options.scene) and (must_draw or options.perception != REAL):
        raise InputError(
            f"The building {options.scene} has no labels, so no goals can be drawn in it and no "
            f"perception modelled. Say what to find with --goal, and use --perception {REAL}."
        )
    world, episode = _build(options, given, lens, must_draw)
    if options.perception != MODELLED:
        for chosen in {build.perception for build in options.robots if build.all_cameras}:
            prepare_models(chosen.detector, chosen.device)
    if options.vlm and options.perception == MODELLED and not options.profiles:
        _log.info(SMALL_PICTURES)
    by_hand = rearrangements(faults, world, options.seed, episode.goals)
    meters = Meters(Schedule(faults, world, options.seed, by_hand))
    folder, photos = claim_folder(out, "sim"), album.album_of(episode.goals)
    if options.has_operator and world.scene.is_labelled:
        photos = album.show_things(world, photos, folder / album.FOLDER)
    run = Run(options, world, meters, folder, began, episode, photos, plans, cues=cues)
    save_settings(options, run.folder / "config.toml")
    return run


def _asked(options: SimOptions, programmer: Programmer | None) -> Iterator[Goal | PlanNote]:
    given = (read_given(each, programmer=programmer) for each in options.goals)
    read = [*given, *map(read_mission, options.missions)]
    for each in read:
        if not (isinstance(each, Goal) and each.photo):
            check_unaddressed(each.text, (f"r{number}" for number in range(len(options.robots))))
    for number, goal in enumerate(each for each in read if isinstance(each, Goal)):
        yield replace(goal, id=f"g{number}")
    for number, mission in enumerate(each for each in read if not isinstance(each, Goal)):
        yield PlanNote.of(f"m{number}", mission.text, mission.plan)


def _check_size(options: SimOptions) -> None:
    if len(options.goals) > MAX_GOALS:
        raise InputError(
            f"--goal is given {len(options.goals)} times, and the referee can score at most "
            f"{MAX_GOALS} goals. Split them over several runs."
        )
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    if (needed_gb := (len(options.robots) + 1) * _PROCESS_GB) > memory_gb:
        raise InputError(
            f"{len(options.robots)} robots need about {needed_gb:.0f} GB of memory, and this "
            f"machine has {memory_gb:.0f} GB. Give fewer with --robots."
        )


def _build(
    options: SimOptions, given: Sequence[Goal], lens: Intrinsics, must_draw: bool
) -> tuple[World, Episode]:
    library = prop_library if options.props else cache(load_library)
    scene = open_scene(options.scene, options.seed, library, options.up)
    robots = [build.robot(f"r{n}", IDENTITY, lens) for n, build in enumerate(options.robots)]
    kinds = KINDS if must_draw else ()
    world, episode = populate(
        scene, robots, options.seed, given, options.people, library, lens, kinds
    )
    if options.unknown_starts:
        for robot in world.robots.values():
            robot.odometry.reset()
    return world, episode


def _smart_cameras(run: Run) -> dict[str, SmartCamera]:
    """The stand-in works from the truth, so it runs here. Real models run in each agent."""
    if run.options.perception != MODELLED:
        return {}

    def recognise(goal: Goal) -> SceneObject | None:
        return run.album.subject(goal, run.world.scene.objects)

    workers = workers_for(MODELLED, run.world, run.episode, run.options.seed, recognise)
    return {name: SmartCamera(worker) for name, worker in workers.items()}


def _linked_configs(run: Run, body_port: int) -> list[RobotConfig]:
    threads, is_modelled = (
        threads_for_each(len(run.world.robots)),
        run.options.perception == MODELLED,
    )
    return [
        RobotConfig(
            name=robot.name,
            body=BodyAddress(host=LOOPBACK, port=body_port),
            chassis=robot.chassis,
            camera=robot.camera,
            perception=build.perception_given(threads, is_modelled),
            safety=build.safety,
        )
        for robot, build in zip(run.world.robots.values(), run.options.robots, strict=True)
    ]
