"""Run agents on the stage to the end. Like an operator, it lets them go with `covey resume`."""

import logging
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial

from covey.agent.decision import Status
from covey.comms.threads import in_thread
from covey.coordination.search import State
from covey.core.errors import CoveyError
from covey.sim.configs import operators_config
from covey.sim.ending import Ending, state_of
from covey.sim.faults import Kind
from covey.sim.hosting import hosting
from covey.sim.processes import AgentProcess, signalled_if_we_die
from covey.sim.progress import Progress
from covey.sim.rehearsal.lights import Light
from covey.sim.rehearsal.stage import Stage
from covey.sim.run import Run

_log = logging.getLogger(__name__)

_START_S = 600.0
_RESUMES = 5


def play(run: Run, stage: Stage, agents: Mapping[str, AgentProcess], paused: bool) -> None:
    team = str(operators_config(run))
    lights = {name: Light(agent.log) for name, agent in agents.items()}
    with Progress(run) as progress, ExitStack() as watched:
        for agent in agents.values():  # which would wait for ever for a body that had gone
            watched.enter_context(signalled_if_we_die(agent.process.pid, "TERM"))
        _step_until(lambda: all(light.read() for light in lights.values()), stage, agents)
        began_s = stage.begin()
        if paused:
            _log.info("The robots are paused. Let them go with: covey resume %s", team)
        else:
            _resume(stage, agents, team)
        watched.enter_context(hosting(run))
        ending, ticks = Ending(run.options.max_ticks, run.options.stay), run.world.ticks
        while not run.ended:
            stage.step()
            if run.world.ticks > ticks:
                ticks += 1
                _suffer_faults(run, agents)
                run.statuses = _statuses(run, agents, lights)
                for name, light in lights.items():
                    run.world.clock_zero_s[name] = began_s - light.clock_zero_s
                states = map(state_of, run.statuses.values())
                run.cues.tick(run.world.time_s, operators_config(run))
                run.end(ending.after_tick(states, run.schedule.is_to_come or run.cues.is_to_come))
                progress.refresh()


def _resume(stage: Stage, agents: Mapping[str, AgentProcess], team: str) -> None:
    """On a slow machine a robot may answer too late, and the order is then repeated."""
    command = [sys.executable, "-m", "covey", "resume", team]
    run = partial(subprocess.run, command, capture_output=True, text=True)
    for _ in range(_RESUMES):
        operator = in_thread(run)
        _step_until(operator.done, stage, agents)
        if operator.result().returncode == 0:
            return
    raise CoveyError(f"`covey resume` failed: {operator.result().stderr.strip()}")


def _step_until(
    is_ready: Callable[[], bool], stage: Stage, agents: Mapping[str, AgentProcess]
) -> None:
    deadline_s = time.monotonic() + _START_S
    while not is_ready():
        stage.step()
        for name, agent in agents.items():
            if agent.process.poll() is not None:
                raise CoveyError(f"{name} did not start: {agent.last_words()} See {agent.log}.")
        if time.monotonic() > deadline_s:
            logs = ", ".join(str(agent.log) for agent in agents.values())
            raise CoveyError(f"The robots were not ready within {_START_S:g} s. See {logs}.")


def _suffer_faults(run: Run, agents: Mapping[str, AgentProcess]) -> None:
    for blow in run.schedule.strike(run.statuses):
        if blow.robot and blow.fault.kind is Kind.KILL:
            agents[blow.robot].kill()
    for name, agent in agents.items():
        if name in run.schedule.frozen:
            agent.freeze()
        else:
            agent.thaw()
    run.note_statuses({})


def _statuses(
    run: Run, agents: Mapping[str, AgentProcess], lights: Mapping[str, Light]
) -> dict[str, Status]:
    for name in run.schedule.living:
        if (agent := agents[name]).process.poll() is not None:
            _log.warning("%s stopped: %s See %s.", name, agent.last_words(), agent.log)
            run.schedule.dead.add(name)
            run.crashed.add(name)
    starting = Status(State.STARTING, {}, None)
    return {name: lights[name].read() or starting for name in run.schedule.living}
