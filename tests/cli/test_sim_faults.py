"""`covey sim --fault`: real processes, real signals and real Zenoh."""

import json
import tomllib

import psutil
import pytest

from covey.agent.logbook import load_logbook
from covey.comms.records import Stream


@pytest.fixture
def sim(covey, small_flat):
    def start(faults, *arguments):
        flat = ["--scene", small_flat, "--props", "--perception", "modelled", "--goal", "toilet"]
        given = [word for fault in faults for word in ("--fault", fault)]
        return covey("sim", *flat, *given, *arguments, "--out", "run")

    return start


def test_a_team_works_through_a_kill_a_freeze_a_partition_and_a_restart(sim, tmp_path):
    # r1 is about as near the toilet as r0, so it is frozen until it is too late to outbid it.
    faults = ["kill:pursuer@0", "freeze:r1@1-7", "partition:r1/r2@14-34", "restart:r2@20"]
    process = sim(faults)
    _, errors = process.communicate()
    assert process.returncode == 0, errors

    run = tmp_path / "run"
    result = json.loads((run / "result.json").read_text())
    assert tomllib.loads((run / "config.toml").read_text())["faults"] == faults
    assert (result["ended"], result["sr"]) == ("finished", 1)
    kill, _, partition, restart = result["faults"]
    assert (kill["robot"], kill["goal"], restart["struck_s"]) == ("r0", "g0", 20)
    assert kill["taken_over_after_s"] <= 5
    assert 0 < partition["caught_up_after_s"] <= partition["equal_digests_after_s"] <= 5

    r0, r1, r2 = robots = result["robots"]
    assert [robot["alive"] for robot in robots] == [False, True, True]
    assert not any(psutil.pid_exists(robot["pid"]) for robot in robots)
    assert r0["trajectory"][round(2 * kill["struck_s"])] == r0["trajectory"][-1]
    assert r1["trajectory"][2] == r1["trajectory"][14] != r1["trajectory"][16]
    assert r1["map_digest"] == r2["map_digest"] != r0["map_digest"]
    assert r1["board_digest"] == r2["board_digest"] != r0["board_digest"]
    assert r1["messages_dropped"] > 30 > r0["messages_dropped"] == 0
    assert "Restored" in (run / "r2.log").read_text()

    _, records = load_logbook(run / "r1")
    assert {record.stream for record in records if record.author == "r0"} == set(Stream)
    assert len({record.incarnation for record in records if record.author == "r2"}) == 2


@pytest.mark.usefixtures("mosquitto")
def test_a_team_with_keys_works_over_a_bad_mqtt_link_through_an_odometry_reset(sim, tmp_path):
    faults = ["loss:0.3", "range:5", "odom-reset:r0@8", "jump:r1@8"]
    process = sim(faults, "--robots", 2, "--transport", "mqtt", "--secure")
    _, errors = process.communicate()
    assert process.returncode == 0, errors

    result = json.loads((tmp_path / "run" / "result.json").read_text())
    r0, r1 = result["robots"]
    assert (result["transport"], result["sr"]) == ("mqtt", 1)
    assert (r0["map_digest"], r0["board_digest"]) == (r1["map_digest"], r1["board_digest"])
    assert min(r0["messages_dropped"], r1["messages_dropped"]) > 5
    assert all(record.seal for record in load_logbook(tmp_path / "run" / "r1")[1])


def test_a_frozen_robot_does_not_outlive_a_launcher_that_is_killed(sim):
    process = sim(["freeze:r0@0.5-99999"], "--robots", 1, "--ticks", 999999)
    next(line for line in process.stderr if "r0 frozen" in line)
    children = psutil.Process(process.pid).children()
    (agent,) = (child for child in children if "agent" in child.cmdline())
    while agent.status() != psutil.STATUS_STOPPED:
        assert process.poll() is None
    process.kill()
    _, alive = psutil.wait_procs(children, timeout=60)
    assert not alive


def test_a_bad_fault_is_refused_before_anything_starts(sim, tmp_path):
    process = sim(["kill:r3@20"])
    _, errors = process.communicate()
    assert (process.returncode, errors.count("\n")) == (2, 1)
    assert "--fault kill:r3@20: there is no robot 'r3'" in errors
    assert not (tmp_path / "run").exists()
