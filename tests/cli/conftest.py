import json
import subprocess
import sys

import pytest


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
    """A kitchen and a bathroom, with a door between them."""
    plan = {
        "areas": [
            {"type": "KITCHEN", "poly": [0, 0, 4.5, 0, 4.5, 4, 0, 4]},
            {"type": "BATHROOM", "poly": [4.6, 0, 7.6, 0, 7.6, 4, 4.6, 4]},
        ],
        "walls": [[4.5, 0, 4.6, 0, 4.6, 4, 4.5, 4]],
        "doors": [[4.48, 1.5, 4.62, 1.5, 4.62, 2.5, 4.48, 2.5]],
    }
    path = tmp_path / "flat.json"
    path.write_text(json.dumps(plan))
    return path
