"""What the server has at each path. It runs on viser's event loop.

    /                   the page, whose other files are in static/
    /pictures/NAME      a goal's photo or a claim's crop
    /panels/TAB         a websocket: views go out, requests come in
    /file?name=NAME     a websocket that takes one photo or recording
    /scene/TAB          viser's client, and its websocket

The panels have a connection of their own, so that neither a stop nor its answer waits for the map.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import parse_qsl

from websockets import http11
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from covey.console.access import Gate
from covey.console.pictures import Pictures
from covey.console.requests import REQUESTS, Json, Request, Upload
from covey.console.responses import content, plain
from covey.console.viser_server import Handler, scene_page

TAB: ContextVar[str] = ContextVar("tab")  # whose connection this is, in viser's callbacks too

_SOCKET = re.compile(r"/(?P<kind>panels|scene)/(?P<tab>\w{1,32})|/file")
_MEDIA_TYPES = {
    "css": "text/css",
    "html": "text/html",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_POLL_S = 0.03


class Site:
    """`answer` is given a request and the tab that made it."""

    def __init__(
        self, gate: Gate, pictures: Pictures, answer: Callable[[Request, str], Awaitable[Json]]
    ) -> None:
        self._gate = gate
        self._pictures = pictures
        self._answer = answer
        self._files = {
            f"/{file.name}": (file.read_bytes(), f"{media_type}; charset=utf-8")
            for file in (files("covey.console") / "static").iterdir()
            if (media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]))
        }
        self._view = ""
        self._panels: dict[str, ServerConnection] = {}
        self._answering: set[asyncio.Task[None]] = set()

    def show(self, view: Json) -> None:
        """From any thread. A slow browser skips to the newest."""
        self._view = json.dumps({"view": view})

    async def tell(self, tab: str, message: Json) -> None:
        if connection := self._panels.get(tab):
            await _send(connection, message)

    def respond(self, request: http11.Request) -> http11.Response | None:
        if refusal := self._gate.turn_away(request):
            return refusal
        path, _, query = request.path.partition("?")
        if "Upgrade" in request.headers and _SOCKET.fullmatch(path):
            return None
        if file := self._files.get("/index.html" if path == "/" else path):
            return content(*file)
        if jpeg := self._pictures.at(path):
            return content(jpeg, "image/jpeg")
        if path.startswith("/scene/"):
            return scene_page(query)
        return plain(HTTPStatus.NOT_FOUND, "There is no such page.")

    async def talk(self, connection: ServerConnection, to_viser: Handler) -> None:
        assert connection.request
        path, _, query = connection.request.path.partition("?")
        route = _SOCKET.fullmatch(path)
        assert route
        TAB.set(route["tab"] or "")
        with suppress(ConnectionClosed):
            if route["kind"] == "scene":
                await to_viser(connection)
            elif route["kind"] == "panels":
                await self._serve_panels(connection)
            else:
                told = dict(parse_qsl(query))
                file = await connection.recv(decode=False)
                upload = Upload(told.get("name", "photo"), file, told.get("robot"))
                await _send(connection, await self._answer(upload, TAB.get()))

    async def _serve_panels(self, connection: ServerConnection) -> None:
        self._panels[TAB.get()] = connection
        pushing = asyncio.create_task(self._push_views(connection))
        try:
            async for message in connection:
                # Each on its own, so that none waits for another, or ends with the connection.
                task = asyncio.create_task(self._reply(connection, message))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
        finally:
            pushing.cancel()
            if self._panels.get(TAB.get()) is connection:
                del self._panels[TAB.get()]

    async def _push_views(self, connection: ServerConnection) -> None:
        """Each new view goes out even if it is alike, since the page takes silence for death."""
        sent = ""
        with suppress(ConnectionClosed):
            while True:
                if self._view is not sent:
                    await connection.send(sent := self._view)
                await asyncio.sleep(_POLL_S)

    async def _reply(self, connection: ServerConnection, message: str | bytes) -> None:
        number = None
        try:
            number, given = json.loads(message)
            request = REQUESTS.validate_python(given)
        except (TypeError, ValueError):
            reply = {"error": "The console did not understand that. Reload the page."}
        else:
            reply = await self._answer(request, TAB.get())
        await _send(connection, {"number": number, **reply})


async def _send(connection: ServerConnection, message: Json) -> None:
    with suppress(ConnectionClosed):
        await connection.send(json.dumps(message))
