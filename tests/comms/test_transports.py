"""The contract that every transport keeps, with real Zenoh and a real Mosquitto."""

import asyncio
import pickle
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from covey.comms.records import MAX_PAYLOAD_BYTES, Packet, Stream
from covey.comms.replica import Replica
from covey.comms.wire import MAX_MESSAGE_BYTES
from tests.comms.links import (
    PROMPT_S,
    Cable,
    MqttStar,
    ZenohStar,
    converge,
    deliver,
    run,
    until,
    write_tiles,
)

HELLO = Packet(None, b"hello", urgent=True)
CLAIM = Packet(None, b"claim", urgent=True)
BULK = Packet(None, bytes(16_000), urgent=False)
PEER = """
import asyncio, pickle, signal, sys
from covey.comms.records import Packet

async def main():
    async with pickle.loads(bytes.fromhex(sys.argv[1]))() as transport:
        try:
            while not asked_to_fail:
                transport.send(Packet(None, b"hello", urgent=True))
                await asyncio.sleep(0.02)
            raise ArithmeticError
        finally:
            for _ in range(1000):  # more than the kernel will take, so that closing has to give up
                transport.send(Packet(None, bytes(16_000), urgent=False))

asked_to_fail = []
signal.signal(signal.SIGUSR1, lambda *_: asked_to_fail.append(True))
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
asyncio.run(main())
"""


@pytest.fixture(params=["zenoh", "mqtt"])
def star(request):
    if request.param == "zenoh":
        return ZenohStar()
    request.getfixturevalue("mosquitto")
    return MqttStar()


@contextmanager
def peer_process(spoke):
    """Another process, which keeps greeting the hub."""
    command = [sys.executable, "-c", PEER, pickle.dumps(spoke).hex()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_packets_reach_only_their_team_and_addressee_whatever_the_names(star):
    async def scenario():
        async with (
            star.hub("lab/+") as hub,
            star.spoke("#", "lab/+")() as hashed,
            star.spoke("**", "lab/+")() as stars,
            star.spoke("@küche/$1?+", "lab/+")() as kitchen,
            star.spoke("**", "lab/2")() as stranger,
        ):
            spokes = {"#": hashed, "**": stars, "@küche/$1?+": kitchen}
            for spoke in spokes.values():
                await deliver(hub, HELLO, spoke)
            for name, spoke in [*spokes.items()] * 2:
                heard = await deliver(hub, Packet(name, name.encode(), urgent=True), spoke)
                assert heard <= {HELLO.data, name.encode()}
            assert hub.drain() == stranger.drain() == []

    run(scenario())


def test_the_longest_message_arrives_whole(star):
    async def scenario():
        async with star.hub() as hub, star.spoke("b")() as b:
            await deliver(hub, HELLO, b)
            longest = random.Random(0).randbytes(MAX_MESSAGE_BYTES)
            await deliver(hub, Packet("b", longest, urgent=False), b)

    run(scenario())


def test_a_robot_may_start_first_and_outlast_the_other_end(star):
    async def scenario():
        async with star.spoke("early")() as early:
            for _ in range(2):
                early.send(HELLO)
                await asyncio.sleep(0.3)  # for an attempt to fail
                async with star.hub() as hub:
                    await deliver(early, CLAIM, hub)
                    await deliver(hub, CLAIM, early)

    run(scenario())


def test_replicas_converge(star):
    async def scenario():
        replicas = {name: Replica(name, 1, budget_bytes_per_s=2e6) for name in ("hub", "b", "c")}
        replicas["b"].write(Stream.BOARD, "photo", random.Random(0).randbytes(MAX_PAYLOAD_BYTES))
        write_tiles(replicas["c"], 100)
        async with star.hub() as hub, star.spoke("b")() as b, star.spoke("c")() as c:
            await converge(replicas, {"hub": hub, "b": b, "c": c})
        assert [len(replica.records()) for replica in replicas.values()] == [101] * 3

    run(scenario())


def test_an_urgent_packet_overtakes_the_bulk_that_is_waiting(star):
    async def scenario():
        async with (
            star.hub() as hub,
            Cable(star.port) as cable,
            star.spoke("b", port=cable.port)() as b,
        ):
            await deliver(b, HELLO, hub)
            for _ in range(1000):  # the cable shares our loop, so it carries nothing meanwhile
                b.send(BULK)
            ahead = 0
            while True:
                b.send(CLAIM)
                await asyncio.sleep(0.002)
                if CLAIM.data in (arrived := hub.drain()):
                    break
                ahead += len(arrived)
            assert ahead < 600

    run(scenario())


def test_a_full_queue_drops_the_oldest_bulk_and_keeps_what_is_urgent(star):
    async def scenario():
        async with star.hub() as hub, star.spoke("b")() as b:
            await deliver(hub, HELLO, b)
            hub.send(CLAIM)
            while not b.overflowed:
                hub.send(Packet("b", bytes(200_000), urgent=False))
                await asyncio.sleep(0.002)
            kept = b.drain()
            assert CLAIM.data in kept
            assert sum(map(len, kept)) <= 16 * 2**20

    run(scenario())


def test_what_is_sent_just_before_closing_still_leaves(star):
    async def scenario():
        async with star.hub() as hub:
            async with star.spoke("b")() as b:
                await deliver(b, HELLO, hub)
                b.send(CLAIM)
            await until(lambda: CLAIM.data in hub.drain())

    run(scenario())


def test_a_link_that_stops_draining_holds_up_no_control_loop_and_recovers(star):
    async def scenario():
        async with (
            star.hub() as hub,
            Cable(star.port) as cable,
            star.spoke("b", port=cable.port)() as b,
        ):
            await deliver(b, HELLO, hub)
            cable.flowing.clear()
            began = time.monotonic()
            for _ in range(50):
                for _ in range(50):
                    b.send(BULK)
                b.drain()
                await asyncio.sleep(0.005)
            assert time.monotonic() - began < PROMPT_S
            cable.flowing.set()
            await deliver(b, CLAIM, hub)

    run(scenario())


def test_a_frozen_peer_does_not_hold_up_a_healthy_one(star):
    async def scenario():
        async with star.hub() as hub, star.spoke("b")() as b:
            with peer_process(star.spoke("peer")) as peer:
                await until(hub.drain)
                peer.send_signal(signal.SIGSTOP)
                for _ in range(1000):
                    hub.send(Packet("peer", BULK.data, urgent=False))
                await deliver(hub, CLAIM, b)
                await deliver(hub, Packet("b", b"tile", urgent=False), b)

    run(scenario())


@pytest.mark.parametrize(
    ("cause", "status"), [(signal.SIGINT, -signal.SIGINT), (signal.SIGUSR1, 1)], ids=["^C", "raise"]
)
def test_ctrl_c_or_an_exception_ends_the_process_even_on_a_stalled_link(star, cause, status):
    async def scenario():
        async with star.hub() as hub, Cable(star.port) as cable:
            with peer_process(star.spoke("peer", port=cable.port)) as peer:
                await until(hub.drain)
                cable.flowing.clear()
                peer.send_signal(cause)
                assert await asyncio.to_thread(peer.wait, PROMPT_S) == status

    run(scenario())
