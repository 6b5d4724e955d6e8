"""How the process ends when a network call has been left behind."""

import subprocess
import sys

import pytest

# Python's shutdown ends a thread that wakes, and Zenoh's code answers that with an abort.
WITH_A_SLOW_CLOSE = """
import atexit, os, threading
from covey.cli.main import main
from covey.comms.threads import in_thread

in_thread(threading.Event().wait)
atexit.register(os.abort)
main()
"""


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [(["--version"], 0, "covey "), (["goal", "add", " "], 2, "is empty")],
)
def test_a_slow_close_costs_neither_the_output_nor_the_exit_status(words, status, said):
    command = [sys.executable, "-c", WITH_A_SLOW_CLOSE, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
