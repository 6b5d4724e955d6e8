"""A visit that goes on in a thread of its own, so that nothing its user does can starve it."""

import asyncio
import atexit
import threading
import time
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from covey.comms import threads
from covey.comms.records import Stream
from covey.core.errors import CoveyError
from covey.team.operator import visiting
from covey.team.picture import Heard, Picture
from covey.team.visit import Visit

_Result = TypeVar("_Result")
_LONGEST_CLOSE_S = 12.0  # Zenoh lingers for 10 s on a link that has stopped draining
_POLL_S = 0.05


class Pump:
    """While it is entered it keeps `picture` up to date, and the robots reporting."""

    picture: Picture

    def __init__(
        self, config: Path, keys: Path | None, timeout_s: float, streams: Collection[Stream]
    ) -> None:
        self._visiting = visiting(config, keys, timeout_s, streams=streams)
        self._joined: Future[Visit] = Future()
        self._left: Future[None] = Future()
        for each in (self._joined, self._left):
            each.set_running_or_notify_cancel()
        self._lock = threading.Lock()  # so that no work is handed to a loop that is closing
        self._is_open = True
        self._failure: Exception | None = None

    async def __aenter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._staying = self._loop.create_task(self._stay())
        threading.Thread(target=self._run, name="pump", daemon=True).start()
        try:
            self._visit = await asyncio.wrap_future(self._joined)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._lock:
            if self._is_open:
                self._loop.call_soon_threadsafe(self._staying.cancel)
        await asyncio.wrap_future(self._left)

    def heard(self) -> Heard:
        return self._visit.last_heard()

    async def run(self, work: Callable[[Visit], Awaitable[_Result]]) -> _Result:
        """On the visit's own loop, for a caller on any other."""

        async def attempt() -> _Result:
            try:
                return await work(self._visit)
            except asyncio.CancelledError:
                self.check()
                raise

        with self._lock:
            self.check()
            done = asyncio.run_coroutine_threadsafe(attempt(), self._loop)
        return await asyncio.wrap_future(done)

    def check(self) -> None:
        if self._failure:
            raise CoveyError(f"The link to the team has failed: {self._failure}") from self._failure
        if not self._is_open:
            raise CoveyError("The team has been left. Use it only within `async with join(...)`.")

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop), suppress(asyncio.CancelledError):
                self._loop.run_until_complete(self._staying)
        finally:
            if threads.is_any_at_work():
                atexit.unregister(_wait_for_close)  # once serves every visit
                atexit.register(_wait_for_close)
            self._left.set_result(None)

    async def _stay(self) -> None:
        try:
            async with self._visiting as visit:
                self.picture = Picture(visit.team)
                visit.show_to(self.picture.learn)
                try:
                    await self._watch(visit)
                finally:
                    await self._wind_up()
                    visit.exchange()  # for the last words of the work that was cut short
        except Exception as error:
            self._failure = error
            if not self._joined.done():
                self._joined.set_exception(error)
        finally:
            await self._wind_up()

    async def _watch(self, visit: Visit) -> None:
        with visit.asking():
            self._joined.set_result(visit)
            while True:
                await visit.until(lambda: False)

    async def _wind_up(self) -> None:
        with self._lock:
            was_open, self._is_open = self._is_open, False
        if was_open:
            await asyncio.sleep(0)  # work that was handed over just now becomes a task,
            await asyncio.sleep(0)  # and begins
            work = asyncio.all_tasks() - {self._staying}
            for task in work:
                task.cancel()
            await asyncio.gather(*work, return_exceptions=True)


def _wait_for_close() -> None:
    """A slow close of Zenoh's that returned while Python shut down would abort the process."""
    deadline_s = time.monotonic() + _LONGEST_CLOSE_S
    while threads.is_any_at_work() and time.monotonic() < deadline_s:
        time.sleep(_POLL_S)
