"""Real Zenoh on loopback, with mutual TLS."""

import asyncio
import shutil
import socket
from dataclasses import replace

import pytest

from covey.comms.authority import make_team
from covey.comms.keys import load_keys
from covey.comms.records import Packet
from covey.comms.zenoh_transport import ZenohTransport
from covey.core.errors import InputError


@pytest.fixture
def keys(tmp_path):
    make_team(tmp_path / "ours", "lab", "ab")
    make_team(tmp_path / "theirs", "lab", "x")
    return {path.name: load_keys(path) for path in tmp_path.glob("*/[abx]")}


def test_only_a_member_gets_a_link(keys, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    tls = [f"tls/{address}"]
    # These two trust our authority, so that the listener alone stands in their way.
    trusting = shutil.copytree(keys["x"].folder, tmp_path / "trusting")
    shutil.copy(keys["a"].authority, trusting)
    anonymous = [
        f"tls/{address}#root_ca_certificate_file={keys['a'].authority};verify_name_on_connect=false"
    ]

    async def scenario():
        async with (
            ZenohTransport("lab", "a", tls, [], keys=keys["a"]) as a,
            ZenohTransport("lab", "x", [], tls, keys=replace(keys["x"], folder=trusting)) as x,
            ZenohTransport("lab", "y", [], anonymous) as y,
            ZenohTransport("lab", "z", [], [f"tcp/{address}"]) as z,
            ZenohTransport("lab", "b", [], tls, keys=keys["b"]) as b,
        ):
            heard = {each: [] for each in (a, b, x, y, z)}
            while min(len(heard[a]), len(heard[b])) < 40:
                for name, transport in zip("abxyz", heard, strict=True):
                    transport.send(Packet(None, name.encode(), urgent=True))
                    heard[transport] += transport.drain()
                await asyncio.sleep(0.03)
        return [set(each) for each in heard.values()]

    heard = asyncio.run(asyncio.wait_for(scenario(), 60))
    assert heard == [{b"b"}, {b"a"}, set(), set(), set()]


@pytest.mark.parametrize(
    "endpoint", ["tcp/127.0.0.1:7447", "udp/127.0.0.1:7447", "tls/127.0.0.1:7447#enable_mtls=false"]
)
def test_an_endpoint_that_would_bypass_the_keys_is_refused(keys, endpoint):
    for listen, connect in (([endpoint], []), ([], [endpoint])):
        with pytest.raises(InputError, match="tls/HOST:PORT"):
            ZenohTransport("lab", "a", listen, connect, keys=keys["a"])


def test_tls_without_keys_is_refused():
    with pytest.raises(InputError, match="covey keys init"):
        ZenohTransport("lab", "a", [], ["tls/127.0.0.1:7447"])
