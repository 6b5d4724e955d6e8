"""Step a team of agent processes to the end of its run, and do to them what the faults say."""

import asyncio
import logging
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from covey.core.errors import CoveyError
from covey.deploy.link import Command, Link, RigSensed, Welcome
from covey.deploy.link_rig import SentRig
from covey.deploy.smart_camera import Results, SmartCamera
from covey.sim.configs import operators_config
from covey.sim.ending import Ending, state_of
from covey.sim.faults import Kind
from covey.sim.launch import Launch
from covey.sim.processes import AgentProcess, connected, exited, linking

_log = logging.getLogger(__name__)

_SETTLE_S = 640.0  # agents leave by themselves, once they have synced or stopped making headway
_SLOW_SYNC_S = 10.0
_STILL_SYNCING = "The robots have stopped, and are still syncing. Their budget sets the pace."


async def play(
    run: Launch,
    server: socket.socket,
    agents: Mapping[str, AgentProcess],
    show_progress: Callable[[], None],
    hosting: AbstractContextManager[None],
    cameras: Mapping[str, SmartCamera],
) -> None:
    """`hosting` is entered for the time in which the robots are up and stepping."""
    ending, schedule = Ending(run.options.max_ticks, run.options.stay), run.schedule
    welcomes = {
        name: Welcome(
            version=2,
            rig=SentRig.of(run.world.rig(name)),
            period_s=run.world.tick_s,
            clock_waits=True,
            smart_camera=bool(cameras),
        )
        for name in agents
    }
    async with linking(server, welcomes) as links:
        await connected(agents.values(), links)
        team = _Team(run, agents, links, cameras)

        async def step() -> None:
            await team.tick()
            states = map(state_of, run.statuses.values())
            run.cues.tick(schedule.now_s, operators_config(run))
            is_to_come = schedule.is_to_come or run.cues.is_to_come
            run.end(ending.after_tick(states, run.meters.is_unsettled or is_to_come))
            show_progress()

        await step()  # only now can every robot answer an operator
        with hosting:
            while not run.ended:
                await step()
        for agent in agents.values():
            agent.thaw()
    notice = asyncio.get_running_loop().call_later(_SLOW_SYNC_S, _log.warning, _STILL_SYNCING)
    try:
        await exited(agents.values(), _SETTLE_S)
    finally:
        notice.cancel()


class _Team:
    def __init__(
        self,
        run: Launch,
        agents: Mapping[str, AgentProcess],
        links: dict[str, Link],
        cameras: Mapping[str, SmartCamera],
    ) -> None:
        self._run = run
        self._agents = agents
        self._links = links
        self._cameras = cameras
        self._results: dict[str, Results] = {}  # for each robot's next frame

    async def tick(self) -> None:
        run, began_s = self._run, time.monotonic()
        await self._suffer_faults()
        commands = await self._exchange()
        for name, command in commands.items():
            run.statuses[name] = command.status
            if command.vitals:
                run.vitals[name] = command.vitals
            if command.jobs:
                self._results[name] = self._cameras[name].answer(command.jobs)
        run.note_statuses({name: c.radio for name, c in commands.items() if c.radio})
        run.world.advance({name: command.twist for name, command in commands.items()})
        await asyncio.sleep(began_s + run.least_tick_s - time.monotonic())  # it lets Ctrl-C in

    async def _suffer_faults(self) -> None:
        schedule = self._run.schedule
        for blow in schedule.strike(self._run.statuses):
            if blow.robot and blow.fault.kind in (Kind.KILL, Kind.RESTART):
                self._kill(blow.robot)
            if blow.robot and blow.fault.kind is Kind.RESTART:
                await self._restart(blow.robot)
        for name, agent in self._agents.items():
            if name in schedule.frozen:
                agent.freeze()
            else:
                agent.thaw()

    async def _exchange(self) -> dict[str, Command]:
        """Give each robot that is awake its frame, and wait for as long as it takes to answer."""
        world, schedule = self._run.world, self._run.schedule
        for name in schedule.awake:
            results, radio = self._results.pop(name, None), schedule.conditions(name)
            sensed = RigSensed.of(world.observe(name), world.rig(name), results, radio)
            await self._links[name].send(sensed)
        commands = {}
        for name in schedule.awake:
            if command := await self._links[name].receive(Command):
                commands[name] = command
            else:
                self._give_up(name, f"{name} stopped answering. See {self._agents[name].log}.")
        return commands

    def _kill(self, name: str) -> None:
        self._agents[name].kill()
        self._forget(name)

    async def _restart(self, name: str) -> None:
        agent = self._agents[name]
        agent.restart()
        self._run.pids[name] = agent.process.pid
        try:
            await connected([agent], self._links)
        except CoveyError as error:
            self._give_up(name, str(error))

    def _give_up(self, name: str, why: str) -> None:
        """On a robot that no fault was meant to end."""
        _log.warning("%s", why)
        self._run.schedule.dead.add(name)
        self._run.crashed.add(name)
        self._forget(name)

    def _forget(self, name: str) -> None:
        self._run.statuses.pop(name, None)
        self._results.pop(name, None)
        if link := self._links.pop(name, None):
            link.close()
