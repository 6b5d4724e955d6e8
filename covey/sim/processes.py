"""A `covey agent` process for each simulated robot, and the body link to it."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from covey.core.errors import CoveyError
from covey.deploy.link import Hello, Link, Welcome

LOOPBACK = "127.0.0.1"
_START_S = 600.0
_STOP_S = 2.0


@dataclass(frozen=True)
class AgentProcess:
    name: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"exit status {self.process.poll()}"


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:  # all at once, so that they differ
        servers = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@contextmanager
def agents_running(configs: Sequence[Path]) -> Iterator[list[AgentProcess]]:
    """Start an agent for each config, logging beside it. None is left when the block ends."""
    # The models have the cores. Array libraries' own thread pools would only fight them.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    agents: list[AgentProcess] = []
    try:
        for config in configs:
            log = config.with_suffix(".log")
            with log.open("wb") as output:
                process = subprocess.Popen(
                    [sys.executable, "-m", "covey", "agent", str(config)],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                    process_group=0,  # so that Ctrl-C reaches only us, and we stop them in order
                )
            agents.append(AgentProcess(config.stem, process, log))
        yield agents
    finally:
        _stop([agent.process for agent in agents])


@asynccontextmanager
async def linked(
    server_socket: socket.socket, agents: Sequence[AgentProcess], welcome: Welcome
) -> AsyncIterator[dict[str, Link]]:
    """Wait until every agent has connected. Closing the links tells them that the run is over."""
    links: dict[str, Link] = {}

    async def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = Link(reader, writer)
        with suppress(ValueError):
            hello = await link.receive(Hello)
            if hello and hello.name in {agent.name for agent in agents} - links.keys():
                links[hello.name] = link
                await link.send(welcome)
                return
        link.close()

    server = await asyncio.start_server(greet, sock=server_socket)
    try:
        deadline = time.monotonic() + _START_S
        while absent := [agent for agent in agents if agent.name not in links]:
            for agent in absent:
                if agent.process.poll() is not None or time.monotonic() > deadline:
                    raise CoveyError(
                        f"{agent.name} did not start: {agent.last_words()} See {agent.log}."
                    )
            await asyncio.sleep(0.05)
        yield {agent.name: links[agent.name] for agent in agents}
    finally:
        server.close()
        for link in links.values():
            link.close()


async def exited(agents: Sequence[AgentProcess], within_s: float) -> None:
    deadline = time.monotonic() + within_s
    while time.monotonic() < deadline and any(agent.process.poll() is None for agent in agents):
        await asyncio.sleep(0.05)


def _stop(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _STOP_S
    try:
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
    finally:
        for process in processes:
            process.kill()
            process.wait()
