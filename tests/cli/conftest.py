import json
import subprocess
import sys

import pytest

from tests.live_team import SMALL_FLAT


@pytest.fixture
def covey(tmp_path):
    """Start the real command in a scratch folder."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "covey", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def small_flat(tmp_path):
    path = tmp_path / "flat.json"
    path.write_text(json.dumps(SMALL_FLAT))
    return path
