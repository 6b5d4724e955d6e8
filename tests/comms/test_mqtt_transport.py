"""What MQTT does beyond the contract of test_transports.py, against a real Mosquitto."""

import asyncio
import logging
import socket
import ssl
import subprocess
import sys
from contextlib import AsyncExitStack

import aiomqtt
import pytest

from covey.comms.authority import Member, Role, add_members, make_team
from covey.comms.keys import load_keys
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica
from covey.comms.wire import MAX_MESSAGE_BYTES
from covey.sim.broker import running_broker
from covey.sim.processes import LOOPBACK
from tests.comms.links import (
    PATIENCE_S,
    PROMPT_S,
    Cable,
    MqttStar,
    converge,
    deliver,
    run,
    until,
    write_tiles,
)

HELLO = Packet(None, b"hello", urgent=True)
BRIEF_VISIT = """
import asyncio, pathlib, sys
from covey.comms.keys import load_keys
from covey.comms.mqtt_transport import MqttTransport

async def main():
    keys = load_keys(pathlib.Path(sys.argv[2]), "a")
    async with MqttTransport("team", "a", "127.0.0.1", int(sys.argv[1]), keys):
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@pytest.fixture
def star(mosquitto):
    return MqttStar()


@pytest.fixture
def said(caplog):
    """The log's lines, from any library, that hold some words."""
    caplog.set_level(logging.INFO)
    return lambda words="": [line for line in caplog.messages if words in line]


@pytest.fixture
def keys(tmp_path):
    for team in ("ours", "theirs"):
        make_team(tmp_path / team, "team", ["a", "b"])
        add_members(tmp_path / team, [Member("broker", Role.BROKER)])
    return tmp_path


def test_replicas_converge_across_a_broker_restart_which_each_reports_once(star, said):
    async def scenario():
        replicas = {name: Replica(name, 1, budget_bytes_per_s=2e6) for name in "abc"}
        async with AsyncExitStack() as stack:
            with running_broker(star.port):
                links = {
                    name: await stack.enter_async_context(star.spoke(name)()) for name in "abc"
                }
                write_tiles(replicas["a"], 20)
                now_s = await converge(replicas, links)
            await until(lambda: len(said("No connection")) == 3)

            replicas["b"].write(Stream.BOARD, "claim", b"made in the outage")
            write_tiles(replicas["c"], 20)
            with pytest.raises(TimeoutError):  # long enough for several attempts, too
                await asyncio.wait_for(converge(replicas, links, now_s), 1.5)

            with running_broker(star.port):
                await converge(replicas, links, now_s + 100)
                await stack.aclose()
        assert [len(replica.records()) for replica in replicas.values()] == [41] * 3
        assert (len(said("No connection")), len(said("reachable now")), len(said())) == (3, 3, 6)

    run(scenario())


def test_a_broker_that_falls_silent_is_given_up_and_nothing_stale_is_sent_later(star, said):
    async def scenario():
        async with (
            star.hub() as hub,
            Cable(star.port) as cable,
            star.spoke("b", port=cable.port)() as b,
        ):
            await deliver(b, HELLO, hub)
            cable.flowing.clear()
            for _ in range(1000):
                b.send(Packet("nobody", bytes(16_000), urgent=False))
            b.send(Packet(None, b"queued", urgent=False))
            await until(lambda: said("No connection"))
            b.send(Packet(None, b"stale", urgent=True))
            cable.flowing.set()
            heard = await deliver(b, Packet(None, b"fresh", urgent=False), hub)
            assert heard - {HELLO.data} == {b"fresh"}

    run(scenario())


def test_retained_and_overlong_messages_are_left_with_the_broker(star):
    async def scenario():
        async with star.hub() as hub, aiomqtt.Client(LOOPBACK, star.port) as other_program:
            await other_program.publish("covey/team/all/bulk", b"retained", qos=1, retain=True)
            async with star.spoke("b")() as b:
                assert await deliver(hub, HELLO, b) == {HELLO.data}
                await other_program.publish("covey/team/to/b/bulk", bytes(3 * MAX_MESSAGE_BYTES), 1)
                heard = await deliver(hub, Packet("b", b"next", urgent=False), b)
                assert heard - {HELLO.data} == {b"next"}

    run(scenario())


def test_with_keys_only_the_team_and_its_own_broker_meet(star, keys, said):
    def member(name, team):
        return star.spoke(name)(keys=team and load_keys(keys / team / name, name))

    async def scenario():
        with running_broker(star.port, keys / "ours" / "broker"):
            async with (
                member("a", "ours") as a,
                member("b", "ours") as b,
                member("b", "theirs") as other_team,
                member("b", None) as keyless,
            ):
                await until(lambda: len(said("No connection")) == 2)
                await deliver(a, HELLO, b)
                await deliver(b, Packet("a", bytes(MAX_MESSAGE_BYTES), urgent=False), a)
                assert other_team.drain() == keyless.drain() == []
        assert "has a key of this team" in said("certificate verify failed")[0]
        assert said("takes clients without keys")

    run(scenario())


def test_the_broker_turns_away_a_client_that_trusts_it_but_has_no_key(star, keys):
    async def scenario():
        trusting = ssl.create_default_context(cafile=keys / "ours" / "a" / "authority.pem")
        trusting.check_hostname = False
        reader, _ = await asyncio.open_connection(LOOPBACK, star.port, ssl=trusting)
        await reader.read()

    with (
        running_broker(star.port, keys / "ours" / "broker"),
        pytest.raises(ssl.SSLError, match="certificate required"),
    ):
        run(scenario())


def test_a_handshake_that_hangs_does_not_hold_up_exit(keys):
    with socket.create_server((LOOPBACK, 0)) as mute:
        mute.settimeout(PATIENCE_S)
        command = [sys.executable, "-c", BRIEF_VISIT, str(mute.getsockname()[1]), keys / "ours/a"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process, mute.accept()[0]:
            process.stdin.close()
            assert process.wait(PROMPT_S) == 0
