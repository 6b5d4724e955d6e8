"""Which `[team]` tables are accepted. No transport here is entered, so nothing is opened."""

import pytest

from covey.agent.config import Team
from covey.agent.team_link import connect_team
from covey.comms.authority import make_team
from covey.comms.keys import load_keys
from covey.comms.mqtt_transport import MqttTransport
from covey.comms.zenoh_transport import ZenohTransport
from covey.core.errors import InputError

ON_LOOPBACK = ["127.0.0.1", "127.8.9.1", "[::1]", "localhost", "LocalHost"]
BEYOND = ["0.0.0.0", "[::]", "192.0.2.7", "[fe80::1%wlan0]", "r1.invalid", "127.0.0.1.invalid"]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    make_team(folder, "covey", ["r0"])
    return load_keys(folder / "r0", "r0")


def tables(host, protocol="tcp"):
    """Each way to name a host, after one that is harmless where there can be several."""
    endpoints = (f"{protocol}/127.0.0.1:7447", f"{protocol}/{host}:7448")
    broker = {"transport": "mqtt", "broker": f"{host}:1883"}
    return [{"listen": endpoints}, {"connect": endpoints}, broker]


@pytest.mark.parametrize("host", ON_LOOPBACK)
def test_loopback_needs_no_keys(host):
    kinds = [type(connect_team(Team(**table), "r0")) for table in tables(host)]
    assert kinds == [ZenohTransport, ZenohTransport, MqttTransport]


def test_a_robot_alone_or_on_a_unix_socket_needs_no_keys():
    connect_team(Team(), "r0")
    connect_team(Team(listen=("unixsock-stream/covey.socket",)), "r0")


@pytest.mark.parametrize("host", BEYOND)
def test_anything_else_needs_keys_or_to_be_declared_insecure(host, keys):
    for table in tables(host):
        with pytest.raises(InputError, match=r"covey keys.*insecure = true") as refusal:
            connect_team(Team(**table), "r0")
        assert host in str(refusal.value)
        connect_team(Team(**table, insecure=True), "r0")
    for table in tables(host, "tls"):
        connect_team(Team(**table), "r0", keys)


def test_options_after_an_endpoint_do_not_hide_its_host():
    connect_team(Team(listen=("tcp/127.0.0.1:7447?prio=1-3",)), "r0")
    with pytest.raises(InputError, match="beyond this machine"):
        connect_team(Team(listen=("tcp/0.0.0.0:7447#bind=127.0.0.1:7447",)), "r0")


def test_multicast_is_beyond_loopback_wherever_the_robot_listens(keys):
    with pytest.raises(InputError, match=r"team\.multicast reaches beyond"):
        connect_team(Team(multicast=True, listen=("tcp/127.0.0.1:7447",)), "r0")
    connect_team(Team(multicast=True, insecure=True), "r0")
    connect_team(Team(multicast=True), "r0", keys)


@pytest.mark.parametrize(
    "broker",
    ["", "localhost", ":1883", "::1:1883", "mqtt://localhost:1883", "a..b:1", "a:0", "a:65536"],
)
def test_a_malformed_broker_is_refused(broker):
    with pytest.raises(InputError, match=r"team\.broker cannot be .*HOST:PORT"):
        connect_team(Team(transport="mqtt", broker=broker), "r0")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"transport": "mqtt"}, "team.broker is missing"),
        ({"broker": "127.0.0.1:1883"}, 'team.broker has no effect.*transport = "mqtt"'),
        ({"transport": "mqtt", "multicast": True}, 'multicast has no effect.*transport = "zenoh"'),
        ({"transport": "mqtt", "connect": ("tcp/127.0.0.1:7447",)}, "team.connect has no effect"),
        ({"connect": ("192.0.2.7",)}, "PROTOCOL/HOST:PORT"),
    ],
)
def test_settings_that_do_not_go_together_are_named(table, message):
    with pytest.raises(InputError, match=message):
        connect_team(Team(**table), "r0")
