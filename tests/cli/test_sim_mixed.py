"""`covey sim` with unlike robots, a person and a threshold: real processes, modelled perception."""

import json

TEAM = """
[[robots]]
chassis = { length_m = 0.6, width_m = 0.3, height_m = 0.45, step_m = 0.1, slope_rad = 0.3 }
camera = { height_m = 0.4, has_depth = false }
lidars = [{ height_m = 0.44, lowest_rad = -0.6 }]
gait = {}
battery_s = 80
safety = { return_at_battery = 0.85 }

[[robots]]
cameras = []
lidars = [{ lowest_rad = -0.6 }]
safety = { mission_limit_s = 25 }  # it outlasts the other, which may take the work at first
"""


def test_unlike_robots_drive_and_the_run_ends_once_they_are_done(covey, small_flat, tmp_path):
    sill = {"kind": "threshold", "poly": [4.5, 1.5, 4.6, 1.5, 4.6, 2.5, 4.5, 2.5], "height_m": 0.02}
    small_flat.write_text(json.dumps(json.loads(small_flat.read_text()) | {"terrain": [sill]}))
    (tmp_path / "team.toml").write_text(TEAM)
    arguments = ["--scene", small_flat, "--props", "--team", "team.toml", "--people", 1]
    goals = ["--goal", "person", "--goal", "canoe", "--ticks", 120]
    process = covey("sim", *arguments, *goals, "--perception", "modelled", "--out", "run")
    _, errors = process.communicate()
    assert process.returncode == 0, errors
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    dog, mapper = result["robots"]
    assert result["ended"] == "finished"
    assert dog["battery"] == round(1 - result["ticks"] / 160, 3)
    assert (mapper["battery"], dog["fell"]) == (None, False)
    assert min(dog["path_m"], mapper["path_m"]) > 0.5
    assert len(result["people"][0]["trajectory"]) == result["ticks"] + 1
    assert [target["category"] for target in result["goals"][0]["targets"]] == ["person"]
