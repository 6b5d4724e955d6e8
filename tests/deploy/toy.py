"""A plug-in body: a simulated robot in wall-clock time, with faults to order.

It writes each command to `commands` in its folder, and suffers whatever the file `fault` names.
Run as a module, this is `covey agent` with no models, and with a mind that can stall or fail.
"""

import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

from covey import bodies
from tests.harness import rooms, world_of
from tests.scripted import BlindWorker

CLOCK_AHEAD_S = 19 * 86_400.0


class ToySettings(bodies.Settings):
    folder: str


def fault_in(folder):
    with suppress(FileNotFoundError):
        return (Path(folder) / "fault").read_text()


class Toy:
    def __init__(self, folder, chassis, commands):
        start = bodies.Pose(4.0, 4.0, 0.0)
        self._world = world_of(rooms((0, 0, 8, 8)), [start], [(chassis, bodies.Camera())])
        self._folder, self._commands, self._lock = folder, commands, threading.Lock()
        self._twist, self._moved_s, self._seen_s = bodies.Twist(), time.monotonic(), 0.0
        self.rig = self._world.rig("r0")
        self._world.observe("r0")  # compiles the renderer
        self._world.advance({"r0": bodies.Twist(0.01, 0.01)}, 0.01)
        self._fix = None

    def observe(self):
        if (fault := fault_in(self._folder)) == "driver":
            raise OSError("the cable fell out")
        if fault == "depth" or time.monotonic() - self._seen_s < 0.09:
            return None
        self._seen_s = time.monotonic()
        with self._lock:
            seen = self._world.observe("r0")
        stamp_s = self._moved_s + CLOCK_AHEAD_S
        return replace(seen, time_s=stamp_s, frames=(replace(seen.frame, taken_s=stamp_s),))

    def locate(self):
        if self._lock.acquire(blocking=False):
            now_s = time.monotonic()
            self._world.advance({"r0": self._twist}, now_s - self._moved_s)
            self._moved_s = now_s
            if fault_in(self._folder) != "pose":
                self._fix = bodies.Fix(now_s + CLOCK_AHEAD_S, self._world.robots["r0"].pose)
            self._lock.release()
        return self._fix

    def drive(self, command):
        self._twist = command.twist
        print(time.monotonic(), *command.twist, file=self._commands, flush=True)


@contextmanager
def connect(settings, chassis):
    with (Path(settings.folder) / "commands").open("a") as commands:
        yield Toy(settings.folder, chassis, commands)


TOY = bodies.BodyKind(ToySettings, connect)

if __name__ == "__main__":
    from covey.agent import mind, startup
    from covey.cli.main import main

    def step(*arguments, real=mind.Mind.step):
        while fault_in(Path(sys.argv[-1]).parent) == "planner":
            sum(range(10**6))  # holding the interpreter's lock
        if fault_in(Path(sys.argv[-1]).parent) == "exception":
            raise ZeroDivisionError
        return real(*arguments)

    mind.Mind.step = step
    with mock.patch.object(startup, "_load_models", return_value=BlindWorker().run):
        main()
