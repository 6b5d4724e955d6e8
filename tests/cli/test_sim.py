"""`covey sim` as a user runs it: real processes, real Zenoh and the real models."""

import json
import os
import signal

import psutil
import pytest
import trimesh
from PIL import Image

pytestmark = pytest.mark.models


def wait_for_tick(process, tick):
    for line in process.stderr:
        if line.startswith("tick") and int(line.split()[1]) >= tick:
            return
    pytest.fail("the run ended early")


def agents_of(process):
    children = psutil.Process(process.pid).children()
    return sorted(children, key=lambda child: child.cmdline()[-1])


def test_a_team_finds_what_is_there_and_not_what_is_absent(covey, small_flat, tmp_path):
    (tmp_path / "team.toml").write_text(
        "[[robots]]\n"
        "[[robots]]\n"
        "chassis = { radius_m = 0.15, height_m = 0.7, max_speed_mps = 0.4 }\n"
        "camera = { height_m = 0.65, pitch_rad = 0.1 }\n"
    )
    goals = ["--goal", "toilet", "--goal", "canoe"]
    process = covey("sim", "--scene", small_flat, "--team", "team.toml", *goals, "--out", "run")
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert 'category "canoe": not found\n' in printed

    run = tmp_path / "run"
    result = json.loads((run / "result.json").read_text())
    toilet, canoe = result["goals"]
    assert (toilet["found"], toilet["status"]) == (True, "found")
    assert (canoe["status"], canoe["claim"], canoe["targets"]) == ("not found", None, [])
    assert (result["ended"], result["sr"]) == ("finished", 0.5)

    first, second = result["robots"]
    assert len({first["pid"], second["pid"], process.pid}) == 3
    assert first["map_digest"] == second["map_digest"] is not None
    assert first["board_digest"] == second["board_digest"] is not None
    for robot in (first, second):
        assert (robot["alive"], robot["collisions"], robot["messages_malformed"]) == (True, 0, 0)
        assert robot["bytes_sent"] > 10_000
        assert len(robot["trajectory"]) == result["ticks"] + 1
        assert not psutil.pid_exists(robot["pid"])

    (left, _, _), (right, _, _) = trimesh.load(run / "map.ply").bounds
    assert (left, right) == pytest.approx((0, 7.6), abs=0.25)
    objects = json.loads((run / "objects.json").read_text())["objects"]
    assert "toilet" in {each["label"] for each in objects}
    assert Image.open(run / "overview.png").width > 1000


def test_a_dead_robot_is_left_behind_and_ctrl_c_leaves_results_and_no_processes(
    covey, small_flat, tmp_path
):
    arguments = ("--scene", small_flat, "--props", "--robots", 2, "--goal", "canoe", "--out", "run")
    process = covey("sim", *arguments, process_group=0)
    wait_for_tick(process, 1)
    agents = agents_of(process)
    agents[1].kill()
    wait_for_tick(process, 20)
    os.killpg(process.pid, signal.SIGINT)
    next(line for line in process.stderr if line.startswith("Stopping"))
    os.killpg(process.pid, signal.SIGINT)  # as an impatient user would
    _, errors = process.communicate()

    assert process.returncode == 1
    assert "Traceback" not in errors
    assert not any(agent.is_running() for agent in agents)
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert result["ended"] == "interrupted"
    assert [robot["alive"] for robot in result["robots"]] == [True, False]
    assert result["goals"][0]["status"] == "searching"
    assert len(trimesh.load(tmp_path / "run" / "map.ply").vertices) > 1000
    assert (tmp_path / "run" / "overview.png").exists()


def test_agents_do_not_outlive_a_launcher_that_is_killed(covey, small_flat):
    process = covey("sim", "--scene", small_flat, "--props", "--robots", 1, "--goal", "canoe")
    wait_for_tick(process, 1)
    (agent,) = agents_of(process)
    process.kill()
    _, alive = psutil.wait_procs([agent], timeout=60)
    assert not alive
