import os
import subprocess
import sys

import pytest

PROGRAM = """
from covey.core.arrays import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), double.stats.cache_hits.total())
"""


@pytest.mark.parametrize("has_cache_folder", [True, False])
def test_loops_run_where_the_package_cannot_be_written_to(tmp_path, has_cache_folder):
    (tmp_path / "loops.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file in the way stops root too, as no mode would
    if not has_cache_folder:
        (tmp_path / "cache").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    for hits in (0, 1) if has_cache_folder else (0,):
        command = [sys.executable, tmp_path / "loops.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert done.stdout == f"42 {hits}\n"
        assert ("NUMBA_CACHE_DIR" in done.stderr) != has_cache_folder
