"""Keeps the page up to date with its subject, and carries requests back."""

import asyncio
import logging
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol
from weakref import WeakSet

import viser

from covey.console.access import Gate
from covey.console.panels import labels, legend, panels
from covey.console.pictures import Pictures
from covey.console.requests import Fit, Json, Look, Request
from covey.console.scene import Scene
from covey.console.site import TAB, Site
from covey.console.source import Source
from covey.console.viser_server import serving
from covey.core.errors import CoveyError

_log = logging.getLogger(__name__)

_PERIOD_S = 0.2


class Subject(Source, Protocol):
    """A live team or a finished run. `map` is called from a thread, and all else on the loop."""

    async def run(self) -> None:
        """Keep up, until cancelled."""

    def status(self) -> Json:
        """What the view says besides the snapshot."""

    async def obey(self, request: Request) -> Json: ...


async def serve_page(
    subject: Subject, listener: socket.socket, gate: Gate, on_ready: Callable[[], None]
) -> None:
    """Until cancelled."""
    page = _Page(subject, gate)
    with serving(listener, page.site) as server, ThreadPoolExecutor(1, "scene") as painter:
        page.attach(server)
        on_ready()
        work = subject.run(), page.tell(), page.paint(painter)
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await asyncio.gather(*tasks)
        finally:
            unfinished = [*tasks, *page.answering]
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished)


class _Page:
    _scene: Scene

    def __init__(self, subject: Subject, gate: Gate) -> None:
        self._subject = subject
        self._loop = asyncio.get_running_loop()
        self._pictures = Pictures()
        self._clients: dict[str, viser.ClientHandle] = {}  # by tab
        self._scene_fault = ""
        self.answering: WeakSet[asyncio.Task[Json]] = WeakSet()
        self.site = Site(gate, self._pictures, self._answer_from_afar)

    def attach(self, server: viser.ViserServer) -> None:
        self._scene = Scene(server)

        @server.on_client_connect
        async def _(client: viser.ClientHandle) -> None:
            self._clients[TAB.get("")] = client

        @server.on_client_disconnect
        async def _(client: viser.ClientHandle) -> None:
            if self._clients.get(TAB.get("")) is client:
                del self._clients[TAB.get("")]

        @server.scene.on_click()  # type: ignore[arg-type]  # it takes coroutines too
        async def _(click: viser.SceneClickEvent) -> None:
            if point := self._scene.floor_point(click.ray_origin, click.ray_direction):
                await self.site.tell(TAB.get(), {"clicked": point})

    async def tell(self) -> None:
        while True:
            snapshot = self._subject.snapshot()
            self.site.show(
                panels(snapshot, self._scene.palette, self._pictures)
                | legend(snapshot, self._scene)
                | self._subject.status()
                | {"labels": labels(self._scene), "scene_fault": self._scene_fault}
            )
            await asyncio.sleep(_PERIOD_S)

    async def paint(self, painter: ThreadPoolExecutor) -> None:
        """A fault in drawing must not take the stop button with it."""
        while True:
            is_drawn = True
            try:
                snapshot = self._subject.snapshot()
                await self._loop.run_in_executor(painter, self._scene.show, snapshot)
                is_drawn = await self._loop.run_in_executor(painter, self._paint_map)
                self._scene_fault = ""
            except Exception:
                if not self._scene_fault:
                    _log.exception("The scene could not be drawn.")
                self._scene_fault = "The 3D view is out of date. The console's terminal says why."
            await asyncio.sleep(_PERIOD_S if is_drawn else 0)

    def _paint_map(self) -> bool:
        return self._scene.show_map(self._subject.map())

    async def _answer_from_afar(self, request: Request, tab: str) -> Json:
        answering = asyncio.run_coroutine_threadsafe(self._answer(request, tab), self._loop)
        return await asyncio.wrap_future(answering)

    async def _answer(self, request: Request, tab: str) -> Json:
        if task := asyncio.current_task():
            self.answering.add(task)
        try:
            if isinstance(request, Look):
                self._change_look(request)
            elif not isinstance(request, Fit):
                return await self._subject.obey(request)
            elif client := self._clients.get(tab):
                self._scene.frame_all(client)
        except CoveyError as error:
            return {"error": str(error)}
        except Exception:
            _log.exception("A request from the page failed.")
            return {"error": "That failed, by a fault in covey. The console's terminal says more."}
        return {}

    def _change_look(self, look: Look) -> None:
        scene = self._scene
        scene.colouring = look.colouring or scene.colouring
        scene.cut_m = look.cut_m or scene.cut_m
        shown = dict.fromkeys(scene.layers, True) | look.layers
        scene.layers = [layer for layer, is_on in shown.items() if is_on]
