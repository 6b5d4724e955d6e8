"""How a program that joined a team ends, when Zenoh is slower to close than leaving allows."""

import subprocess
import sys

from covey.sim.processes import LOOPBACK, free_ports

# Python's shutdown ends a thread that comes back from Zenoh's code, which answers with an abort.
WITH_A_SLOW_CLOSE = """
import asyncio, sys, time, zenoh
from covey.comms import zenoh_transport
from covey.team import CoveyError, join

def run_and_linger(self, opened, run=zenoh_transport.ZenohTransport._run):
    run(self, opened)
    until_s = time.monotonic() + zenoh_transport._CLOSE_S + 1
    while time.monotonic() < until_s:
        zenoh.open(self._config).close()
    print("closed")

async def visit():
    try:
        async with join(sys.argv[1], timeout_s=0.1):
            pass
    except CoveyError:
        sys.exit(7)

zenoh_transport.ZenohTransport._run = run_and_linger
asyncio.run(visit())
"""


def test_a_program_waits_for_a_slow_close_and_keeps_its_exit_status(tmp_path):
    config = tmp_path / "team.toml"
    config.write_text(f'[team]\nconnect = ["tcp/{LOOPBACK}:{free_ports(1)[0]}"]\n')
    command = [sys.executable, "-c", WITH_A_SLOW_CLOSE, config]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (7, "closed\n"), done.stderr
