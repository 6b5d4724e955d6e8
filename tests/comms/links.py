"""Real transports on loopback, with scouting off, and ways to wait on them and to stall them."""

import asyncio
import random
from contextlib import asynccontextmanager, suppress
from functools import partial

from covey.comms.mqtt_transport import MqttTransport
from covey.comms.records import Stream
from covey.comms.zenoh_transport import ZenohTransport
from covey.sim.broker import running_broker
from covey.sim.processes import LOOPBACK, free_ports

PATIENCE_S = 60  # only a hang takes this long
# Closing is promised within 2 s and exit within 3. The rest is for a busy machine: the libraries'
# own waits, which these tests are to catch, are of 5 s and more.
PROMPT_S = 4.5


class Star:
    """A robot called "hub" at `port`, and spokes that connect to that port or to one of theirs."""

    def __init__(self):
        (self.port,) = free_ports(1)


class ZenohStar(Star):
    def hub(self, team="team"):
        return ZenohTransport(team, "hub", [f"tcp/{LOOPBACK}:{self.port}"], [])

    def spoke(self, name, team="team", port=None):
        """What makes one. It can be pickled, for another process."""
        return partial(ZenohTransport, team, name, [], [f"tcp/{LOOPBACK}:{port or self.port}"])


class MqttStar(Star):
    @asynccontextmanager
    async def hub(self, team="team"):
        with running_broker(self.port):
            async with self.spoke("hub", team)() as hub:
                yield hub

    def spoke(self, name, team="team", port=None):
        return partial(MqttTransport, team, name, LOOPBACK, port or self.port)


class Cable:
    """A TCP link to `far_port` that carries nothing while `flowing` is clear, yet stays up."""

    def __init__(self, far_port):
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._far_port = far_port

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._join, LOOPBACK, 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _join(self, near_reader, near_writer):
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self._far_port)
            await asyncio.gather(
                self._carry(near_reader, far_writer), self._carry(far_reader, near_writer)
            )
        near_writer.close()

    async def _carry(self, reader, writer):
        try:
            while data := await reader.read(2**16):
                await self.flowing.wait()
                writer.write(data)
                await writer.drain()
        finally:
            writer.close()


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE_S))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


async def deliver(sender, packet, receiver):
    """Repeat `packet` until it arrives, and return all that `receiver` got meanwhile."""
    received = []
    while packet.data not in received:
        sender.send(packet)
        await asyncio.sleep(0.02)
        received += receiver.drain()
    return set(received)


def write_tiles(replica, count):
    chance = random.Random(len(replica.records()))
    for _ in range(count):
        replica.write(Stream.VOXELS, f"tile{chance.random()}", chance.randbytes(5000))


async def converge(replicas, transports, now_s=0.0):
    """Step each replica over the transport of its name until all agree. Returns their time."""
    while len({replica.digest() for replica in replicas.values()}) > 1:
        now_s += 0.5
        for name, replica in replicas.items():
            for data in transports[name].drain():
                replica.receive(data, now_s)
            for packet in replica.poll(now_s):
                transports[name].send(packet)
        await asyncio.sleep(0.02)
    return now_s
