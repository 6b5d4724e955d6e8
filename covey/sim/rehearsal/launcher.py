"""`covey sim --ros2`."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from covey.agent.config import RobotConfig
from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.sim.builds import check_perception
from covey.sim.conducting import conduct
from covey.sim.configs import briefed, threads_for_each, write_configs
from covey.sim.faults import Kind, read_faults
from covey.sim.launcher import set_up
from covey.sim.options import SimOptions
from covey.sim.perceptions import REAL
from covey.sim.processes import LOOPBACK, free_ports
from covey.sim.rehearsal.parts import Part
from covey.sim.rehearsal.playing import play
from covey.sim.rehearsal.stage import Stage, staged
from covey.sim.results import write_results
from covey.sim.run import Outcome, Run
from covey.sim.world import LENS, World

_log = logging.getLogger(__name__)

_FAULTS = Kind.KILL, Kind.FREEZE, Kind.DRIFT, Kind.JUMP, Kind.ODOM_RESET
_ON_THIS_MACHINE = (f"tcp/{LOOPBACK}:", "tcp/localhost:")


def rehearse(
    options: SimOptions, parts: Sequence[Part], out: Path | None, width_px: int, paused: bool
) -> Outcome:
    with rehearsing(options, parts, out, width_px) as (run, stage, configs):
        play_out = partial(play, run, stage, paused=paused)
        return conduct(run, briefed(run, configs), play_out, write_results, json_logs=True)


def present(options: SimOptions, parts: Sequence[Part], out: Path | None, width_px: int) -> World:
    """Only the bodies, until Ctrl-C or the time limit. Each answers where its own config says."""
    if options.faults or options.secure or options.transport != "zenoh" or options.view:
        raise InputError(
            "With --agents none the team is yours to run. Leave out --fault, --secure, "
            "--transport and --view."
        )
    with rehearsing(options, parts, out, width_px, as_given=True) as (run, stage, configs):
        for path, part, config in zip(
            write_configs(run, briefed(run, configs), None), parts, configs, strict=True
        ):
            (endpoint,) = dict(config.body)["connect"]
            usable = part.path if part.path and endpoint == part.body.connect[0] else path
            _log.info("%s answers at %s. Try: covey doctor %s", path.stem, endpoint, usable)
        stage.begin()
        with suppress(KeyboardInterrupt):
            while run.world.ticks < (options.max_ticks or math.inf):
                stage.step()
    return run.world


@contextmanager
def rehearsing(
    options: SimOptions,
    parts: Sequence[Part],
    out: Path | None,
    width_px: int,
    as_given: bool = False,
) -> Iterator[tuple[Run, Stage, list[RobotConfig]]]:
    """The robots on stage, and the configs by which agents reach them."""
    _check(options, parts)
    lens = Intrinsics.from_fov(width_px, width_px * 3 // 4, LENS.horizontal_fov_rad)
    goals = {goal.id: goal for part in parts for goal in part.goals}
    run = set_up(options, out, lens, list(goals.values()))
    bodies, configs = {}, []
    robots = run.world.robots.values()
    for robot, part, endpoint in zip(robots, parts, _endpoints(parts, as_given), strict=True):
        robot.odometry.reset()  # as a real robot's does, it counts from where it was switched on
        bodies[robot.name] = part.body.model_copy(update={"connect": (endpoint,)})
        own = {
            "body": part.config.body.model_copy(update={"connect": (endpoint,)}),
            "start_pose": None if options.unknown_starts else robot.pose,
            "state": None,
            "record": part.config.record
            and part.config.record.model_copy(update={"folder": f"{robot.name}-recordings"}),
            "perception": part.build.perception_given(threads_for_each(len(parts)), False),
        }
        configs.append(part.config.model_copy(update=own))
    with staged(run.world, bodies, options.seed) as stage:
        yield run, stage, configs


def _check(options: SimOptions, parts: Sequence[Part]) -> None:
    if options.perception != REAL:
        raise InputError(
            "ROS 2 carries only pictures, so a rehearsal runs real models. Leave out --perception."
        )
    for source, part in zip(options.profiles, parts, strict=True):
        check_perception(part.build, False, source)
    for fault in read_faults(options.faults, len(parts), math.inf):
        if fault.kind not in _FAULTS:
            raise InputError(
                f"--fault {fault.text} cannot be rehearsed. Choose from {', '.join(_FAULTS)}, or "
                "leave out --ros2."
            )


def _endpoints(parts: Sequence[Part], as_given: bool) -> list[str]:
    """Never a real robot's address."""
    endpoints: list[str] = []
    for part, port in zip(parts, free_ports(len(parts)), strict=True):
        given = part.body.connect[0]
        keeps = as_given and part.path and given.startswith(_ON_THIS_MACHINE)
        endpoints.append(given if keeps and given not in endpoints else f"tcp/{LOOPBACK}:{port}")
    return endpoints
