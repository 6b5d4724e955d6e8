"""viser behind our own door. All that covey assumes of its server's insides is in this file.

viser's listener admits anyone, and has no hook. So while viser starts, we stand in for the function
with which it would listen. It gets no port, and only the connections that we hand to it.
"""

import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from importlib.resources import files
from typing import Any, Protocol
from unittest.mock import patch

import rich
import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from covey.console.responses import content, plain
from covey.core.errors import CoveyError

Handler = Callable[[ServerConnection], Awaitable[None]]

_POLICY = (
    "default-src 'self' data: blob:; script-src 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
# Only the canvas shows. And viser reconnects only while it has the focus, which a wall never has.
_ADDITIONS = b"""
<style>
  [data-floating-window], .mantine-Paper-root:not([role]), #webgl-software-rendering {
    display: none !important
  }
</style>
<script>document.hasFocus = () => true</script>
<script>%b</script>
</body>"""


class Door(Protocol):
    """Both are called on viser's event loop, which has a thread of its own."""

    def respond(self, request: Request) -> Response | None:
        """None lets a websocket open."""

    async def talk(self, connection: ServerConnection, to_viser: Handler) -> None: ...


class _Unshared(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Any browser could ask for this: a tunnel from the internet."""


@contextmanager
def serving(listener: socket.socket, door: Door) -> Iterator[viser.ViserServer]:
    is_behind_door = False

    def serve_behind_door(to_viser: Handler, *_address: object, **options: Any) -> serve:
        nonlocal is_behind_door
        is_behind_door = True
        options["process_request"] = lambda _, request: door.respond(request)
        return serve(lambda each: door.talk(each, to_viser), sock=listener, **options)

    with patch("websockets.asyncio.server.serve", serve_behind_door), _quietly():
        server = _Unshared(host="127.0.0.1", port=0, verbose=False)
    try:
        if not is_behind_door:
            raise CoveyError(
                f"covey cannot guard the page with viser {viser.__version__}. Install the version "
                "that it asks for: pip install 'viser>=1.1.1,<1.2'."
            )
        server.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        yield server
    finally:
        with _quietly():
            server.stop()


def scene_page(query: str) -> Response:
    """viser's client takes a server's address from its query, and would run that server's code."""
    if query != "darkMode":
        return plain(HTTPStatus.FORBIDDEN, "The scene takes no options.")
    client = (files(viser) / "client/build/index.html").read_bytes()
    before, _, after = client.rpartition(b"</body>")
    additions = _ADDITIONS % (files("covey.console") / "static/pacing.js").read_bytes()
    return content(before + additions + after, "text/html; charset=utf-8", _POLICY)


@contextmanager
def _quietly() -> Iterator[None]:
    """viser prints to standard output whatever `verbose` says."""
    with patch.object(rich.get_console(), "quiet", True):
        yield
