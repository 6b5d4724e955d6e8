"""What Zenoh does beyond the contract of test_transports.py. Scouting is off."""

import asyncio
import socket

import pytest

from covey.comms.records import Packet
from covey.comms.replica import Replica
from covey.comms.zenoh_transport import ZenohTransport
from covey.core.errors import InputError
from covey.sim.processes import LOOPBACK, free_ports
from tests.comms.links import PROMPT_S, converge, deliver, run, write_tiles


@pytest.fixture
def endpoints():
    return [f"tcp/{LOOPBACK}:{port}" for port in free_ports(2)]


def test_replicas_relay_along_a_chain_that_starts_in_any_order(endpoints):
    async def scenario():
        replicas = {name: Replica(name, 1, budget_bytes_per_s=2e6) for name in "abc"}
        write_tiles(replicas["a"], 50)
        async with (
            ZenohTransport("team", "b", [], endpoints) as b,
            ZenohTransport("team", "a", endpoints[:1], []) as a,
            ZenohTransport("team", "c", endpoints[1:], []) as c,
        ):
            now_s = await converge(replicas, {"a": a, "b": b, "c": c})
        assert len(replicas["c"].records()) == 50
        assert "a" not in replicas["c"].neighbours(now_s)

    run(scenario())


@pytest.mark.parametrize("is_mute", [False, True], ids=["refusing", "mute"])
def test_a_dead_endpoint_listed_first_delays_nothing(endpoints, is_mute):
    async def scenario(dead):
        async with (
            ZenohTransport("team", "a", endpoints[:1], []) as a,
            asyncio.timeout(PROMPT_S),
            ZenohTransport("team", "b", [], [dead, endpoints[0]]) as b,
        ):
            await deliver(b, Packet(None, b"hello", urgent=True), a)

    with socket.socket() as dead:
        dead.bind((LOOPBACK, 0))
        if is_mute:
            dead.listen()
        run(scenario(f"tcp/{LOOPBACK}:{dead.getsockname()[1]}"))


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
