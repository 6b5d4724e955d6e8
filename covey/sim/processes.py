"""A `covey agent` process for each simulated robot, and the body link to it."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from covey.core.errors import CoveyError
from covey.deploy.link import Hello, Link, Welcome
from covey.models.chat import KEY_VARIABLE

LOOPBACK = "127.0.0.1"
_START_S = 600.0
_STOP_S = 3.0
# The models have the cores. Array libraries' own thread pools would only fight them.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class AgentProcess:
    """It starts at once, and logs beside its config."""

    def __init__(self, config: Path, json_logs: bool = False) -> None:
        self.name = config.stem
        self.log = config.with_suffix(".log")
        self._arguments = [*(["--json-logs"] if json_logs else []), "agent", str(config)]
        self._frozen: ExitStack | None = None
        self.process = self._spawn()

    def kill(self) -> None:
        self.process.kill()
        self.thaw()
        self.process.wait()

    def restart(self) -> None:
        self.kill()
        self.process = self._spawn()

    def freeze(self) -> None:
        if self._frozen is None:
            self._frozen = ExitStack()
            # A stopped agent would never notice that its body had gone.
            self._frozen.enter_context(signalled_if_we_die(self.process.pid, "CONT"))
            self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        if self._frozen:
            self.process.send_signal(signal.SIGCONT)
            self._frozen.close()
            self._frozen = None

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        if not lines:
            return f"exit status {self.process.poll()}"
        try:
            return str(json.loads(lines[-1])["message"])
        except (ValueError, KeyError, TypeError):
            return lines[-1]

    def _spawn(self) -> "subprocess.Popen[bytes]":
        with self.log.open("ab") as output:
            return subprocess.Popen(
                [sys.executable, "-m", "covey", *self._arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={k: v for k, v in os.environ.items() if k != KEY_VARIABLE} | _ONE_THREAD,
                process_group=0,  # so that Ctrl-C reaches only us, and we stop them in order
            )


@contextmanager
def signalled_if_we_die(pid: int, signal_name: str) -> Iterator[None]:
    """Even SIGKILL closes our end of a pipe, and a shell waits at the other."""
    command = ["/bin/sh", "-c", f"read line; kill -s {signal_name} {pid}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:  # all at once, so that they differ
        servers = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@contextmanager
def agents_running(
    configs: Sequence[Path], json_logs: bool = False
) -> Iterator[dict[str, AgentProcess]]:
    """Start an agent for each config. None is left when the block ends."""
    agents: dict[str, AgentProcess] = {}
    try:
        for config in configs:
            agents[config.stem] = AgentProcess(config, json_logs)
        yield agents
    finally:
        _stop(agents.values())


@asynccontextmanager
async def linking(
    server_socket: socket.socket, welcomes: Mapping[str, Welcome]
) -> AsyncIterator[dict[str, Link]]:
    """The links, as agents connect. Closing them at the end tells the agents that the run is over.

    An agent can connect again once its old link has been taken out.
    """
    links: dict[str, Link] = {}

    async def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = Link(reader, writer)
        with suppress(ValueError):
            hello = await link.receive(Hello)
            if hello and hello.name in welcomes and hello.name not in links:
                links[hello.name] = link
                await link.send(welcomes[hello.name])
                return
        link.close()

    server = await asyncio.start_server(greet, sock=server_socket)
    try:
        yield links
    finally:
        server.close()
        for link in links.values():
            link.close()


async def connected(agents: Collection[AgentProcess], links: dict[str, Link]) -> None:
    deadline = time.monotonic() + _START_S
    while absent := [agent for agent in agents if agent.name not in links]:
        for agent in absent:
            if agent.process.poll() is not None or time.monotonic() > deadline:
                raise CoveyError(
                    f"{agent.name} did not start: {agent.last_words()} See {agent.log}."
                )
        await asyncio.sleep(0.05)


async def exited(agents: Collection[AgentProcess], within_s: float) -> None:
    deadline = time.monotonic() + within_s
    while time.monotonic() < deadline and any(agent.process.poll() is None for agent in agents):
        await asyncio.sleep(0.05)


def _stop(agents: Collection[AgentProcess]) -> None:
    try:
        for agent in agents:
            agent.process.terminate()
            agent.thaw()
        deadline = time.monotonic() + _STOP_S
        for agent in agents:
            with suppress(subprocess.TimeoutExpired):
                agent.process.wait(max(deadline - time.monotonic(), 0))
    finally:
        for agent in agents:
            agent.kill()
