import os
import subprocess
import sys

import pytest

from covey.models.catalogue import MODELS
from covey.models.fetch import prepare_models


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


PREPARE = """
import sys
from covey.core.errors import CoveyError
from covey.models.fetch import prepare_models
try:
    prepare_models()
except CoveyError as error:
    sys.exit(str(error))
"""


def test_offline_with_an_empty_cache_names_the_model_its_size_and_the_remedy(tmp_path):
    run = python(
        PREPARE, XDG_CACHE_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1"
    )
    assert run.returncode == 1
    assert "owlvit-base-patch32 (615 MB) could not be downloaded" in run.stderr
    assert "Check the connection" in run.stderr
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "covey").exists()


def test_a_failed_export_leaves_nothing_half_written(tmp_path):
    for model in MODELS:
        repository = "models--" + model.repository.replace("/", "--")
        snapshot = tmp_path / "hub" / repository / "snapshots" / model.revision
        snapshot.mkdir(parents=True)
        for file in model.files:
            (snapshot / file).write_text("truncated")
    run = python(
        PREPARE,
        XDG_CACHE_HOME=str(tmp_path),
        HF_HUB_CACHE=str(tmp_path / "hub"),
        HF_HUB_OFFLINE="1",
    )
    assert "Exporting google/owlvit-base-patch32 failed" in run.stderr
    assert "Traceback" not in run.stderr
    assert not [path for path in (tmp_path / "covey" / "models").iterdir() if path.is_dir()]


@pytest.mark.models
def test_a_warm_cpu_worker_is_silent_and_imports_neither_torch_nor_the_hub():
    prepare_models()
    run = python(
        """
import sys
from covey.core.goals import Goal
from covey.perception.jobs import ReadGoals
from covey.perception.worker import Worker
assert Worker(1, "cpu").run(ReadGoals(0, (Goal("g0", "category", "canoe"),))).queries
print({"torch", "transformers", "huggingface_hub"} & set(sys.modules))
"""
    )
    assert (run.stdout, run.stderr) == ("set()\n", "")
