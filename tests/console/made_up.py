"""A team that no simulator need run, with one of everything that the page can show."""

import asyncio
import threading
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress

import numpy as np

from covey.console.access import Gate, listen
from covey.console.page import serve_page
from covey.core.geometry import Box, Pose
from covey.core.goals import encode_jpeg
from covey.team.snapshot import (
    ClaimState,
    GoalState,
    MapPiece,
    RobotState,
    Snapshot,
    TeamMap,
)

JPEG = encode_jpeg(np.full((48, 64, 3), (150, 90, 60), np.uint8), 64)


def robot(name, x, **changes):
    usual = {
        "frame": "map",
        "is_aligned": True,
        "is_live": True,
        "link_age_s": 0.2,
        "state": "exploring",
        "why": "going to the best frontier, 4.2 m away",
        "pose": Pose(x, 2.0, 0.0),
        "radius_m": 0.2,
        "height_m": 0.6,
        "battery": 0.8,
        "sent_bytes_per_s": 12_300.0,
    }
    return RobotState(name=name, **usual | changes)


def goal(goal_id, text, status="searching", **changes):
    return GoalState(id=goal_id, kind="category", text=text, status=status, **changes)


CLAIM = ClaimState(
    id="c1",
    robot="r1",
    probability=0.91,
    box=Box((5.0, 3.0, 0.5), (0.5, 0.5, 1.0)),
    seen_from=Pose(4.0, 3.0, 0.0),
    crop=JPEG,
)
SNAPSHOT = Snapshot(
    team="lab",
    trial="first",
    frame="map",
    robots=(robot("r0", 1.0), robot("r1", 4.0)),
    goals=(goal("g0", "printer", "found", claim=CLAIM), goal("g1", "mug", robots=("r0",))),
)
_FLOOR = np.mgrid[0:6:0.1, 0:4:0.1, 0:1].reshape(3, -1).T
MAP = TeamMap(0.1, {(0, 0, 0): MapPiece(_FLOOR, {"r0": _FLOOR[:, 0] < 4, "r1": _FLOOR[:, 0] > 3})})


class MadeUp:
    """A subject that keeps what it is asked."""

    def __init__(self, shown=SNAPSHOT):
        self.shown = shown
        self.asked = []

    def snapshot(self):
        return self.shown

    def map(self):
        return MAP

    async def run(self):
        await asyncio.Event().wait()

    def status(self):
        return {"can_direct": True, "link": "live", "link_text": "Live"}

    async def obey(self, request):
        self.asked.append(request)
        return {"said": "Done."}


@contextmanager
def served(subject, token=None, port=0):
    """The address of a console that runs in a thread, on loopback."""
    ready = Future()

    def run():
        def on_ready():
            ready.set_result((asyncio.get_running_loop(), asyncio.current_task()))

        with suppress(asyncio.CancelledError, CancelledError):
            asyncio.run(serve_page(subject, listener, gate, on_ready))

    with listen("127.0.0.1", port) as listener:
        gate = Gate(listener, token)
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        loop, task = ready.result(120)
        try:
            yield gate.url
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
