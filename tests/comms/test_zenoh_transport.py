"""Real Zenoh on loopback, with scouting off."""

import asyncio
import random
import signal
import socket
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest

from covey.comms.records import MAX_PAYLOAD_BYTES, Packet, Stream
from covey.comms.replica import Replica
from covey.comms.zenoh_transport import ZenohTransport
from covey.core.errors import InputError

PATIENCE_S = 30  # only a hang takes this long
PEER = """
import asyncio, signal, sys
from covey.comms.records import Packet
from covey.comms.zenoh_transport import ZenohTransport

async def main():
    async with ZenohTransport("team", "peer", [], [sys.argv[1]]) as transport:
        while True:
            transport.send(Packet(None, b"hello", urgent=True))
            await asyncio.sleep(0.02)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
asyncio.run(main())
"""


@pytest.fixture
def endpoints():
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
    free = [f"tcp/127.0.0.1:{each.getsockname()[1]}" for each in sockets]
    for each in sockets:
        each.close()
    return free


@pytest.fixture
def peer(endpoints):
    """Another process, which greets whoever listens on the first endpoint."""
    command = [sys.executable, "-c", PEER, endpoints[0]]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        yield process
        process.kill()


def run(coroutine):
    asyncio.run(asyncio.wait_for(coroutine, PATIENCE_S))


async def deliver(sender, packet, receiver):
    """Repeat `packet` until it arrives, and return all that `receiver` got meanwhile."""
    received = []
    while packet.data not in received:
        sender.send(packet)
        await asyncio.sleep(0.02)
        received += receiver.drain()
    return set(received)


def test_packets_reach_only_their_team_and_addressee_whatever_the_names(endpoints):
    async def scenario():
        hub = endpoints[:1]
        async with (
            ZenohTransport("lab/*", "a", hub, []) as a,
            ZenohTransport("lab/*", "**", [], hub) as stars,
            ZenohTransport("lab/*", "@küche/$1?#", [], hub) as kitchen,
            ZenohTransport("lab/2", "**", [], hub) as stranger,
        ):
            for receiver in (stars, kitchen):
                await deliver(a, Packet(None, b"all", urgent=True), receiver)
            await deliver(a, Packet("**", b"stars", urgent=True), stars)
            heard = await deliver(a, Packet("@küche/$1?#", b"kitchen", urgent=True), kitchen)
            assert heard - {b"all"} == {b"kitchen"}
            assert a.drain() == stranger.drain() == []

    run(scenario())


def test_replicas_relay_along_a_chain_that_starts_in_any_order(endpoints):
    async def scenario():
        left, right, dead = endpoints
        transports = {
            "b": ZenohTransport("team", "b", [], [dead, left, right]),
            "a": ZenohTransport("team", "a", [left], []),
            "c": ZenohTransport("team", "c", [right], []),
        }
        replicas = {name: Replica(name, 1, budget_bytes_per_s=2e6) for name in transports}
        chance = random.Random(0)
        replicas["a"].write(Stream.BOARD, "photo", chance.randbytes(MAX_PAYLOAD_BYTES))
        for index in range(200):
            replicas["a"].write(Stream.VOXELS, f"tile{index}", chance.randbytes(5000))
        async with AsyncExitStack() as stack:
            for transport in transports.values():
                await stack.enter_async_context(transport)
            now_s = 0.0
            while replicas["c"].digest() != replicas["a"].digest():
                now_s += 0.5
                for name, replica in replicas.items():
                    for data in transports[name].drain():
                        replica.receive(data, now_s)
                    for packet in replica.poll(now_s):
                        transports[name].send(packet)
                await asyncio.sleep(0.02)
        assert replicas["c"].records() == replicas["a"].records()
        assert "a" not in replicas["c"].neighbours(now_s)

    run(scenario())


def test_a_frozen_peer_holds_up_neither_a_healthy_one_nor_closing(endpoints, peer):
    async def scenario():
        async with ZenohTransport("team", "a", endpoints[:1], []) as a:
            while not a.drain():
                await asyncio.sleep(0.02)
            peer.send_signal(signal.SIGSTOP)
            async with ZenohTransport("team", "b", [], endpoints[:1]) as b:
                for _ in range(2000):
                    a.send(Packet("peer", bytes(16_000), urgent=False))
                await deliver(a, Packet(None, b"claim", urgent=True), b)

    run(scenario())


def test_ctrl_c_ends_the_process(endpoints, peer):
    async def scenario():
        async with ZenohTransport("team", "a", endpoints[:1], []) as a:
            while not a.drain():
                await asyncio.sleep(0.02)
            peer.send_signal(signal.SIGINT)
            assert peer.wait(PATIENCE_S) == -signal.SIGINT

    run(scenario())


def test_a_full_queue_drops_the_oldest_bulk_and_keeps_what_is_urgent(endpoints):
    async def scenario():
        async with (
            ZenohTransport("team", "a", endpoints[:1], []) as a,
            ZenohTransport("team", "b", [], endpoints[:1]) as b,
        ):
            await deliver(a, Packet("b", b"claim", urgent=True), b)
            a.send(Packet("b", b"claim", urgent=True))
            while not b.overflowed:
                a.send(Packet("b", bytes(200_000), urgent=False))
                await asyncio.sleep(0.002)
            kept = b.drain()
            assert kept[0] == b"claim"
            assert sum(map(len, kept)) <= 16 * 2**20

    run(scenario())


def test_a_busy_port_is_named_and_a_closed_one_is_free_again(endpoints):
    async def scenario():
        async with ZenohTransport("team", "a", endpoints[:1], []):
            with pytest.raises(InputError, match=f"{endpoints[0]}.*no other program"):
                await ZenohTransport("team", "b", endpoints[:1], []).__aenter__()
        async with ZenohTransport("team", "b", endpoints[:1], []):
            pass

    run(scenario())


@pytest.mark.parametrize(
    "endpoint",
    ["", "127.0.0.1:7447", "tcp://127.0.0.1:7447", "tcp/127.0.0.1", "tcp/127.0.0.1:99999"],
)
def test_a_mistyped_endpoint_is_refused(endpoint):
    for listen, connect in (([endpoint], []), ([], [endpoint])):
        with pytest.raises(InputError, match="PROTOCOL/HOST:PORT"):
            ZenohTransport("team", "a", listen, connect)
