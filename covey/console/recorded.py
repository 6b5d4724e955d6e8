"""A finished run as the page's subject: its clock, which every browser shares."""

import asyncio
import time

from covey.console.playback import Run
from covey.console.requests import Json, Play, Request
from covey.core.errors import InputError
from covey.team.snapshot import Snapshot, TeamMap

_PERIOD_S = 0.1
_SPEEDS = (1, 4, 16)


class Recorded:
    """It opens paused at the end, which shows the result."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._time_s = run.duration_s
        self._is_playing = False
        self._speed = 4.0
        self._snapshot, self._map = self._at(self._time_s)

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def map(self) -> TeamMap:
        return self._map

    async def run(self) -> None:
        shown_s, then_s = self._time_s, time.monotonic()
        while True:
            await asyncio.sleep(_PERIOD_S)
            now_s = time.monotonic()
            if self._is_playing:
                self._go_to(self._time_s + (now_s - then_s) * self._speed)
            then_s = now_s
            if shown_s != self._time_s:
                shown_s = self._time_s
                self._snapshot, self._map = await asyncio.to_thread(self._at, shown_s)

    def status(self) -> Json:
        duration_s = self._run.duration_s
        return {
            "link": "recorded",
            "link_text": "Recording, modelled perception" if self._run.is_modelled else "Recording",
            "robots_tally": "",
            "has_clock": duration_s > 0,
            "duration_s": duration_s,
            "time_s": self._time_s,
            "clock": f"{_minutes(self._time_s)} / {_minutes(duration_s)}",
            "is_playing": self._is_playing,
            "speeds": [{"id": n, "name": f"{n}x", "is_on": n == self._speed} for n in _SPEEDS],
        }

    async def obey(self, request: Request) -> Json:
        if not isinstance(request, Play):
            raise InputError("This is a recording, so there is no team to direct.")
        self._speed = request.speed or self._speed
        if request.is_playing is not None:
            if request.is_playing and self._time_s >= self._run.duration_s:
                self._time_s = 0.0
            self._is_playing = request.is_playing
        if request.time_s is not None:
            self._go_to(request.time_s)
        return {}

    def _go_to(self, time_s: float) -> None:
        self._time_s = min(max(time_s, 0.0), self._run.duration_s)
        self._is_playing &= self._time_s < self._run.duration_s

    def _at(self, time_s: float) -> tuple[Snapshot, TeamMap]:
        self._run.seek(time_s)
        return self._run.snapshot(), self._run.map()


def _minutes(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes}:{seconds:02d}"
