"""The real commands, against a live simulated team that the tests share."""

import json
import math
import os
import signal
import time

import pytest
from PIL import Image

from covey.sim.processes import free_ports
from tests.voice import speak

PATIENCE_S = 300


@pytest.fixture
def start(covey, live_team):
    """With no CONFIG typed, as after `export COVEY_TEAM=RUN`."""
    environment = os.environ | {"COVEY_TEAM": str(live_team.folder), "COLUMNS": "80"}
    return lambda *words: covey(*words, "--timeout", 120, env=environment)


@pytest.fixture
def run(start):
    def run(*words, status=0):
        process = start(*words)
        printed, errors = process.communicate(timeout=PATIENCE_S)
        assert process.returncode == status, errors
        return errors if status else json.loads(printed) if "--json" in words else printed

    return run


def test_a_goal_is_found_explained_and_rejected(run, live_team, tmp_path):
    goal = run("goal", "add", live_team.folder, "toilet", "--wait", "--json")
    [toilet] = [each for each in live_team.things if each["label"] == "toilet"]
    assert (goal["format"], goal["status"]) == (1, "found")
    assert math.dist(goal["claim"]["object"], toilet["center"]) < 0.5

    assert run("goal", "reject", "Toilet", "--json")["rejected"][0]["id"] == goal["claim"]["id"]
    candidates = run("status", "--why", "toilet", "--out", "crops", "--json")["candidates"]
    rejected = next(each for each in candidates if each["verdict"] == "rejected")
    assert math.dist(rejected["object"], toilet["center"]) < 0.5
    assert rejected["crop"].startswith(str(tmp_path / "crops"))
    Image.open(rejected["crop"]).load()
    assert run("goal", "cancel", goal["id"]) == (
        f'{goal["id"]}  category "toilet": cancelled\nUnderstood: toilet\n'
    )


def test_a_phone_photo_is_found(run, live_team, tmp_path):
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    photo = Image.open(live_team.photo).transpose(Image.Transpose.ROTATE_90)
    photo.resize((4 * photo.width, 4 * photo.height)).save(
        tmp_path / "mon frigo à moi.JPG", "WEBP", exif=on_its_side
    )
    printed = run("goal", "add", "mon frigo à moi.JPG", "--wait")
    assert 'photo "mon frigo à moi.JPG": found by r' in printed


def test_not_found_is_a_result_and_any_words_stay_words(run, start, live_team):
    text = f"[/b]{live_team.absent}/**/$*#+?"
    assert f'"{text}": not found\n' in run("goal", "add", text, "--wait")
    goals = run("goal", "list", "--json")["goals"]
    assert [goal["status"] for goal in goals if goal["text"] == text] == ["not found"]
    printed, warning = start("goal", "add", text, "--json").communicate()
    assert "already searching" not in warning
    run("goal", "cancel", json.loads(printed)["id"])


def test_ctrl_c_leaves_the_goal_and_status_shows_why_it_waits(run, start):
    assert run("stop") == "r0: paused (stopped)\nr1: paused (stopped)\n"
    waiting = start("goal", "add", "kayak", "--wait")
    assert any("stopped" in line for line in waiting.stderr)
    waiting.send_signal(signal.SIGINT)
    assert "The team still has the goal" in waiting.stderr.read()
    assert waiting.wait() == 1

    lines = run("status").splitlines()
    assert "Stop is acknowledged by r0, r1" in lines
    assert sum(line.endswith("paused: stopped") for line in lines) == 2
    assert [line.split()[1] for line in lines if line.endswith("  kayak")] == ["searching"]
    assert max(map(len, lines)) <= 80

    printed, warning = start("goal", "add", "Find a kayak", "--json").communicate()
    assert "already searching" in warning
    assert f"`covey goal cancel {json.loads(printed)['id']}`" in warning
    run("goal", "cancel", "Find a kayak")
    run("goal", "cancel", "kayak")
    run("resume")


@pytest.mark.models
def test_a_spoken_place_is_reached(run, live_team, tmp_path):
    speak("one meter in front of the toilet", tmp_path / "said.wav")
    place = run("say", "said.wav", "--robot", "r1", "--wait", "--json")
    [toilet] = [each for each in live_team.things if each["label"] == "toilet"]
    assert place["understood"] == "place: 1 m in front of: toilet (as seen from r1)"
    assert math.dist(place["claim"]["object"][:2], toilet["center"][:2]) == pytest.approx(
        1, abs=0.3
    )
    assert math.dist(place["peak"], place["claim"]["object"]) < 0.5
    run("goal", "cancel", place["id"])


def test_a_mission_is_said_and_what_is_no_request_moves_nobody(run):
    before = run("goal", "list", "--json")["goals"]
    assert "can only go to things and places" in run("say", "tell me a joke", status=2)
    mission = run("say", "wait for the bell, then find the toilet", "--json")
    assert (mission["awaited"], mission["steps"][0]["understood"]) == (["bell"], "toilet")
    status = run("status", "--json")
    assert [each["id"] for each in status["missions"]] == [mission["id"]]
    assert (status["trial"], "mission" in status) == ("sim", False)
    assert len(status["goals"]) == len(before)
    run("mission", "cancel", mission["id"])


def test_a_robot_goes_where_it_is_sent_and_shows_what_it_sees(run, tmp_path):
    assert run("send", "r0", "2.5,2", "--json")["robots"][0]["acknowledged"]
    deadline_s = time.monotonic() + PATIENCE_S
    while not (robot := run("status", "--json")["robots"][0])["paused"]:
        assert time.monotonic() < deadline_s, robot
    assert math.dist(robot["pose"][:2], (2.5, 2)) < 0.7

    assert run("status", "--camera", "r0", "--out", ".") == f"{tmp_path / 'r0.jpg'}\n"
    assert Image.open(tmp_path / "r0.jpg").convert("L").entropy() > 3
    assert "knows no robot 'r7'" in run("send", "r7", "-1", "-2", status=2)
    answers = run("home", "--json")["robots"]
    assert [(each["robot"], bool(each["progress"])) for each in answers] == [
        ("r0", True),
        ("r1", True),
    ]
    run("resume")


@pytest.mark.parametrize("words", [("goal", "add", "mug"), ("status",), ("home",)])
def test_with_no_robot_in_reach_a_command_fails(covey, tmp_path, words):
    (tmp_path / "lab.toml").write_text(f'team.connect = ["tcp/127.0.0.1:{free_ports(1)[0]}"]')
    process = covey(*words, "--json", "--timeout", 0.3)
    printed, errors = process.communicate()
    assert (process.returncode, printed) == (1, "")
    assert "No robot of the team 'covey' answered" in errors
