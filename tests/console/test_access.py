"""Every request here goes to a console that the test itself has started on loopback."""

import json
import socket
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
import viser
from websockets.datastructures import Headers
from websockets.exceptions import InvalidStatus
from websockets.http11 import Request
from websockets.sync.client import connect

from covey.console import access, viser_server
from covey.console.access import Gate, listen, read_token
from covey.core.errors import CoveyError, InputError
from tests.console.made_up import MadeUp, served

TOKEN = "a-token-of-enough-letters"
SOCKETS = ("/panels/1", "/scene/1", "/file")


@pytest.fixture(scope="module")
def port():
    with served(MadeUp()) as url:
        yield urlsplit(url).port


@pytest.fixture(scope="module")
def locked_port():
    with served(MadeUp(), TOKEN) as url:
        yield urlsplit(url).port


def get(port, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


@contextmanager
def websocket(port, path, host=None, **headers):
    host = host or f"127.0.0.1:{port}"
    headers = {"Origin": f"http://{host}"} | headers
    with connect(
        f"ws://{host}{path}",
        sock=socket.create_connection(("127.0.0.1", port)),
        additional_headers={name: value for name, value in headers.items() if value},
        subprotocols=[f"viser-v{viser.__version__}"] if "scene" in path else None,
        open_timeout=60,
    ) as opened:
        yield opened


def status_of_socket(*arguments, **options):
    try:
        with websocket(*arguments, **options) as opened:
            return opened.response.status_code
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.parametrize("path", SOCKETS)
def test_only_the_page_itself_may_open_a_websocket(port, path):
    assert status_of_socket(port, path) == 101
    for origin in ("http://other.example", f"http://127.0.0.1:{port + 1}", "null", None):
        assert status_of_socket(port, path, Origin=origin) == 403


@pytest.mark.parametrize("name", ["other.example", "localhost.other.example", "127.0.0.1.example"])
def test_another_site_gains_nothing_by_pointing_its_name_at_loopback(port, name):
    assert get(port, Host=f"{name}:{port}").status == 403
    assert {status_of_socket(port, path, f"{name}:{port}") for path in SOCKETS} == {403}


@pytest.mark.parametrize("host", ["localhost:9000", "[::1]:9000", "LOCALHOST"])
def test_it_can_be_opened_through_a_tunnel_from_another_port(port, host):
    assert get(port, Host=host).status == 200


def test_no_other_site_may_frame_it(port):
    assert "frame-ancestors 'none'" in get(port).headers["Content-Security-Policy"]
    scene = get(port, "/scene/1?darkMode")
    assert "frame-ancestors 'self'" in scene.headers["Content-Security-Policy"]


def test_a_link_cannot_point_the_scene_at_another_server(port):
    assert get(port, "/scene/1?darkMode&websocket=ws://other.example").status == 403


@pytest.mark.parametrize("path", ["/../access.py", "/%2e%2e/access.py", "/pictures/0", "/panels/1"])
def test_it_serves_nothing_but_its_own_files(port, path):
    assert get(port, path).status == 404


def test_a_token_is_needed_everywhere_and_leaves_the_address_bar(locked_port):
    for path in ("/", "/console.js", "/scene/1?darkMode", "/?token=wrong", "/?token=%C3%A9"):
        assert get(locked_port, path).status == 403
    for cookie in (None, f"covey-{locked_port}=", f"covey-{locked_port}={TOKEN[:-1]}"):
        assert {status_of_socket(locked_port, path, Cookie=cookie) for path in SOCKETS} == {403}

    welcome = get(locked_port, f"/?token={TOKEN}")
    assert (welcome.status, welcome.headers["Location"]) == (303, "/")
    cookie = f"other=1; {welcome.headers['Set-Cookie'].partition(';')[0]}"
    assert get(locked_port, Cookie=cookie, Host="wall.example").status == 200
    for path in SOCKETS:
        assert status_of_socket(locked_port, path, Cookie=cookie) == 101
        assert status_of_socket(locked_port, path, Cookie=cookie, Origin="http://a.example") == 403


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_beyond_loopback_there_is_always_a_token(address):
    class Listener:
        def getsockname(self):
            return address, 8080

    gate, headers = Gate(Listener()), Headers(Host="localhost:8080")
    query = urlsplit(gate.url).query
    assert gate.turn_away(Request("/", headers)).status_code == 403
    assert gate.turn_away(Request(f"/?{query}", headers)).status_code == 303
    assert query != urlsplit(Gate(Listener()).url).query


def test_viser_has_no_port_of_its_own():
    def listening():
        return {c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"}

    before = listening()
    with served(MadeUp()) as url:
        assert listening() - before == {("127.0.0.1", urlsplit(url).port)}
    assert listening() == before


def test_a_viser_that_listens_by_another_way_is_not_run(monkeypatch):
    from types import SimpleNamespace

    import websockets.asyncio.server
    from viser.infra import _infra

    own = SimpleNamespace(server=SimpleNamespace(**vars(websockets.asyncio.server)))
    monkeypatch.setattr(_infra, "websockets", SimpleNamespace(asyncio=own))
    with (
        listen("127.0.0.1", 0) as listener,
        pytest.raises(CoveyError, match="cannot guard"),
        viser_server.serving(listener, door=None),
    ):
        pass


def test_no_tunnel_to_the_internet_can_be_asked_for(monkeypatch):
    tunnels = []
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *address: tunnels.append(address))
    with listen("127.0.0.1", 0) as listener, viser_server.serving(listener, door=None) as server:
        assert server.request_share_url() is None
    assert not tunnels


@pytest.mark.parametrize(
    "message",
    ["", "{}", b"\xff", '[1, {"do": "fly"}]', '[1, {"do": "send", "id": "r0", "to": [NaN, 0]}]'],
)
def test_a_request_that_makes_no_sense_gets_an_error_and_the_next_is_served(port, message):
    with websocket(port, "/panels/1") as opened:
        replies = (each for each in map(json.loads, opened) if "view" not in each)
        opened.send(message)
        assert "did not understand" in next(replies)["error"]
        opened.send('[2, {"do": "stop"}]')
        assert next(replies) == {"number": 2, "said": "Done."}


def test_a_port_in_use_is_an_error_only_if_it_was_asked_for(monkeypatch):
    with listen("127.0.0.1", 0) as first:
        taken = first.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {taken} is in use.*--port"):
            listen("127.0.0.1", taken)
        monkeypatch.setattr(access, "DEFAULT_PORT", taken)
        with listen("127.0.0.1", None) as second:
            assert second.getsockname()[1] != taken


@pytest.mark.parametrize("text", [b"", b"short", b"has; a semicolon and spaces", b"\xe9" * 20])
def test_a_token_that_is_weak_or_unfit_for_a_cookie_is_refused(tmp_path, text):
    (path := tmp_path / "token").write_bytes(text)
    with pytest.raises(InputError, match="16 or more"):
        read_token(path)
    path.write_text(f"{TOKEN}\n")
    assert read_token(path) == TOKEN
