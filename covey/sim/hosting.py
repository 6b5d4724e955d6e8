"""Opening a simulated team to operators: how to reach it, the page, and ending it by hand."""

import logging
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from covey.sim import album
from covey.sim.configs import operators_config
from covey.sim.ending import STOPPED
from covey.sim.launch import Launch
from covey.sim.processes import signalled_if_we_die
from covey.sim.run import Run

_log = logging.getLogger(__name__)

_CLOSE_S = 5.0


@contextmanager
def hosting(run: Run) -> Iterator[None]:
    """For the time in which the robots are up and stepping."""
    with ExitStack() as stack:
        if run.options.stay:
            stack.enter_context(until_interrupted(run))
        if run.options.has_operator:
            for line in _invitation(run):
                _log.info("%s", line)
        if run.options.view:
            stack.enter_context(_page(run))
        yield


def _invitation(run: Run) -> list[str]:
    config = shlex.quote(str(operators_config(run)))
    things = run.folder / album.FOLDER
    photos = [shlex.quote(str(path)) for path in sorted(things.glob("*.jpg"))]
    commands = [
        f"covey goal add {config} toilet --wait",
        *(f"covey goal add {config} {photo}" for photo in photos[:1]),
        f"covey status {config}",
        f"covey view {config}",
    ]
    lines = ["The team is up. From another terminal:", *(f"  {each}" for each in commands)]
    if things.is_dir():
        lines.append(f"{things} lists what is in the flat, with photos to ask for.")
    if run.options.stay:
        lines.append("It stays until Ctrl-C, and then writes its results.")
    return lines


@contextmanager
def until_interrupted(run: Launch) -> Iterator[None]:
    """The first Ctrl-C ends the run after its tick, and the robots sync. A second does not wait."""

    def end(*_: object) -> None:
        run.end(STOPPED)
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _page(run: Run) -> Iterator[None]:
    """`covey view` in a process of its own, which knows only what the robots tell it."""
    command = [sys.executable, "-m", "covey", "view", str(operators_config(run))]
    if run.options.port is not None:
        command += ["--port", str(run.options.port)]
    with (
        subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0) as page,
        signalled_if_we_die(page.pid, "TERM"),
    ):
        try:
            yield
        finally:
            page.terminate()
            with suppress(subprocess.TimeoutExpired):
                page.wait(_CLOSE_S)
            page.kill()
