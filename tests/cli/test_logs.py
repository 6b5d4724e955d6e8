import json
import subprocess
import sys

_PROGRAM = """
import logging, pathlib, warnings
import numpy as np
from covey.cli.logs import use_json_logs

logging.basicConfig(format="%(message)s")
use_json_logs()
log = logging.getLogger("covey.agent")
fields = {"event": "stop", "at": np.array([1, np.nan]), "path": pathlib.Path("a"), "level": 3}
log.warning("Stopped:\\n%s", "stale pose", extra=fields)
try:
    1 / 0
except ZeroDivisionError:
    log.exception("Broke")
warnings.warn("A library's")
"""


def test_each_line_is_one_object_with_its_extra_fields():
    logged = subprocess.run([sys.executable, "-c", _PROGRAM], capture_output=True, text=True)
    stop, broke, warned = map(json.loads, logged.stderr.splitlines())
    assert stop.pop("time").endswith("+00:00")
    assert stop == {
        "format": 1,
        "level": "warning",
        "logger": "covey.agent",
        "message": "Stopped:\nstale pose",
        "event": "stop",
        "at": [1.0, None],
        "path": "a",
    }
    assert "ZeroDivisionError" in broke["exception"]
    assert "A library's" in warned["message"]


def test_a_plain_log_line_cannot_be_forged_or_drive_the_terminal():
    program = (
        "import logging; from covey.cli.logs import use_plain_logs; use_plain_logs();"
        r"logging.warning('Heard %s.', 'r1\x1b[2J\nBack at work')"
    )
    logged = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert logged.stderr == "Heard r1\\x1b[2J\\nBack at work.\n"
