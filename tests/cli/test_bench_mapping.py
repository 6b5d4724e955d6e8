import json

import pytest


def test_the_benchmark_races_the_mappers_and_weighs_the_traffic(covey, small_flat, tmp_path):
    pytest.importorskip("pyoctomap")
    options = "--scenes", small_flat, "--props", "--frames", 1, "--ticks", 24
    process = covey("bench", "mapping", *options, "--json", "new/figures.json")
    tables, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    figures = json.loads((tmp_path / "new/figures.json").read_text())
    frames, scans = (figures["readings"][kind]["mappers"] for kind in ("simulated", "lidar"))
    assert [*frames] == ["covey", "pyoctomap", "open3d"]
    assert ([*scans], figures["absent"]) == (["covey", "pyoctomap"], {})
    assert frames["covey"]["agreement"]["occupied_recall"] > 0.99
    assert scans["covey"]["agreement"]["free_recall"] > 0.6
    traffic = figures["traffic"]["simulated"]
    assert 0 < traffic["sent_bytes"] < traffic["listed_bytes"] / 20
    assert "give --recording PATH" in tables


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--depth-scale", 1000), "Give one with --recording"),
        (("--recording", "missing"), "missing"),
        (("--json", "."), "--json"),
    ],
)
def test_bad_input_is_refused_before_the_work(covey, options, cause):
    process = covey("bench", "mapping", *options)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert cause in errors
    assert "Exploring" not in errors
