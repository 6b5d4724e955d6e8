import json

import pytest


def test_minds_and_a_soak_are_measured_and_not_played_again(covey, small_flat, tmp_path):
    options = "--scene", small_flat, "--props", "--robots", 2, "--processes", 2, "--out", "out"
    options += "--ticks", 24, "--soak-minutes", 0.2, "--part", "teams", "--part", "soak"
    process = covey("bench", "scale", *options, "--json", "new/scale.json")
    report, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    minds, soak = json.loads((tmp_path / "new/scale.json").read_text())["runs"]
    for row in (minds, soak):
        assert (row["robots"], row["ticks"]) == (2, 24)
        assert 3 < row["mapped_m2"] < row["floor_m2"]
        assert 0 < row["median_ms"] <= row["p99_ms"] <= row["worst_ms"]
        assert 0.5 < row["received_kb_per_s"] < 200
    assert soak["memory_mb"] > 100 > minds["memory_mb"]
    assert "Perception: modelled." in report
    assert "goals given: 1." in report
    assert (tmp_path / "out/scale.png").read_bytes().startswith(b"\x89PNG")

    again, errors = covey("bench", "scale", *options).communicate(timeout=120)
    assert again == report
    assert "Playing" not in errors


@pytest.mark.parametrize("option", [("--robots", "2,33"), ("--scene", "absent.yaml")])
def test_a_bad_option_is_refused_before_the_work(covey, tmp_path, option):
    process = covey("bench", "scale", *option)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert option[1] in errors
    assert not list(tmp_path.iterdir())
