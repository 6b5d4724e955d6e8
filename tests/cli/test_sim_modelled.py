"""`covey sim --perception modelled`: real processes and real Zenoh, and no models."""

import json
import os


def test_a_team_finds_things_with_detections_from_its_bodies(covey, small_flat, tmp_path):
    cache = tmp_path / "cache"
    arguments = ["--scene", small_flat, "--props", "--robots", 2, "--perception", "modelled"]
    goals = ["--goal", "toilet", "--goal", "the zorblat beside the refrigerator"]
    process = covey(
        "sim", *arguments, *goals, "--out", "run", env=os.environ | {"XDG_CACHE_HOME": str(cache)}
    )
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "Perception was modelled" in printed
    assert not list(cache.glob("*/models"))

    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert result["perception"] == "modelled"
    assert [goal["status"] for goal in result["goals"]] == ["found", "not found"]
    assert result["goals"][0]["found"]
    assert all(robot["alive"] for robot in result["robots"])
