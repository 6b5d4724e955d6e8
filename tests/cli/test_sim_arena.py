"""`covey sim --arena`, with an agent process for each robot, over Zenoh."""

import json
import math
import shlex
import signal

import pytest
from PIL import Image
from typer.testing import CliRunner

from covey.cli.main import app
from covey.core.errors import InputError
from covey.models.shipped import SHIPPED

PATIENCE_S = 600
ROOMS_POLICY = shlex.quote(str(SHIPPED / "arena-rooms.safetensors"))


def read_until(process, words):
    said = ""
    while words not in said:
        line = process.stderr.readline()
        assert line, said
        said += line
    return said


def answer_to(process):
    printed, errors = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, errors
    return printed


def test_a_team_is_stopped_and_resumed_and_then_does_its_mission(covey, tmp_path):
    sim = covey("sim", "--arena", "rooms", "--robots", 2, "--stay", "--ticks", 2400, "--out", "run")
    assert "the mission is: press the first" in read_until(sim, "It stays until Ctrl-C")
    answer_to(covey("stop", "run"))
    said = read_until(sim, "r0 paused, r1 paused")
    stopped_s = float(said.splitlines()[-1].split()[0])
    status = answer_to(covey("status", "run"))
    assert status.count("paused: stopped") == 2
    assert "Waiting for " in status
    answer_to(covey("resume", "run"))
    resumed_s = float(read_until(sim, "working").splitlines()[-1].split()[0])
    read_until(sim, "r0 finished, r1 finished")
    sim.send_signal(signal.SIGINT)
    assert "completed in" in answer_to(sim)

    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert (result["format"], result["completed"]) == (1, True)
    events = [each["event"] for each in result["events"]]
    assert events == ["switch-1", "switch-2", "switch-3", "goal-room"]
    robots = result["robots"]
    assert len({sim.pid, *(robot["pid"] for robot in robots)}) == 3
    assert robots[0]["board_digest"] == robots[1]["board_digest"]
    for robot in robots:
        held = robot["trajectory"][round(stopped_s / 0.25) : round(resumed_s / 0.25)]
        assert max(math.dist(pose, held[0]) for pose in held[1:]) < 0.002
        assert robot["path_m"] > 3
    with Image.open(tmp_path / "run" / "overview.png") as picture:
        assert len(picture.convert("RGB").getcolors(10**6)) > 100


@pytest.mark.models
def test_a_sentence_sets_the_order(covey, tmp_path):
    sentence = "Before the red flag go to the green one, then hit the switch and go to your goals"
    sim = covey("sim", "--arena", "flags", "--goal", sentence, "--robots", 1, "--out", "run")
    read_until(sim, "Understood: reach the green flag, then the red flag, then the switch")
    answer_to(sim)
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert [each["event"] for each in result["events"]] == ["green", "red", "switch", "own-goals"]
    assert (result["ended"], result["sentence"]) == ("finished", sentence)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--arena room", "Did you mean 'rooms'?"),
        ("--arena rooms --scene flat.json --people 2", "does not go with --scene or --people"),
        ("--arena rooms --goal a --goal b", "one mission"),
        ("--arena rooms --goal ''", "no words"),
        ("--arena rooms --robots 9", "room for 8"),
        ("--arena rooms --fault drift:0.1", "no such fault"),
        ("--arena rooms --fault range:5", "only 4 m"),
        ("--arena rooms --fault kill:r0@500", "would never come"),
        ("--arena rooms --policy mine.safetensors", "does not exist"),
        (f"--arena flags --policy {ROOMS_POLICY}", "is for the task rooms"),
        (f"--arena rooms --tracker {ROOMS_POLICY}", "is from `covey learn arena`"),
        ("--policy mine.safetensors", "Add --arena"),
        ("--fault displace:r1@20", "only an arena's robots"),
        pytest.param(
            "--arena rooms --goal 'go to the red flag, then the blue flag, then the switch'",
            "task flags",
            marks=pytest.mark.models,
        ),
    ],
)
def test_bad_input_is_refused_before_anything_starts(tmp_path, arguments, message):
    words = ["sim", "--out", str(tmp_path / "run"), *shlex.split(arguments)]
    refusal = CliRunner().invoke(app, words).exception
    assert isinstance(refusal, InputError)
    assert message in str(refusal)
    assert not (tmp_path / "run").exists()
