"""`covey sim` with sentences, from `--goal` to `covey score`."""

import json

import pytest

from tests.chat_server import scripted_llm

STEP, BEFORE = "go forward 50 cm", "1 m in front of the toilet"


def test_places_are_reached_refereed_and_scored(covey, small_flat, tmp_path):
    arguments = ["--scene", small_flat, "--props", "--robots", 1, "--perception", "modelled"]
    process = covey("sim", *arguments, "--goal", STEP, "--goal", BEFORE, "--out", "run")
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "Understood: place: 1 m in front of: toilet" in errors
    assert f'place "{BEFORE}": reached by r0' in printed

    result = json.loads((tmp_path / "run" / "result.json").read_text())
    step, before = result["goals"]
    assert (result["ended"], result["sr"]) == ("finished", 1)
    assert (before["kind"], before["understood"]) == ("place", "place: 1 m in front of: toilet")
    assert step["claim"]["object"] == pytest.approx(step["places"][0], abs=0.01)

    (x, y, _), (far_x, far_y, _) = step["places"][0], result["robots"][0]["trajectory"][0]
    (tmp_path / "truth.csv").write_text(f"goal,x,y\ng0,{x},{y}\ng1,{far_x},{far_y}\n")
    printed, errors = covey("score", "run", "--truth", "truth.csv", "--json").communicate()
    assert [goal["found"] for goal in json.loads(printed)["goals"]] == [True, False], errors


def test_a_failed_program_and_unscored_steps_are_told(covey, small_flat, tmp_path):
    (tmp_path / "errand.toml").write_text('format = 1\nplan = ["find the toilet", "go home"]\n')
    arguments = ["--scene", small_flat, "--props", "--robots", 1, "--perception", "modelled"]
    arguments += ["--goal", "the toilet", "--mission", "errand.toml", "--out", "run"]
    with scripted_llm('def answer():\n    return find("toilet")[7]') as llm:
        printed, errors = covey("sim", *arguments, "--llm", llm.url).communicate()
    assert "g0  The program failed on r0." in printed, errors

    (tmp_path / "truth.csv").write_text("goal,x,y\ng0,1,1\n")
    printed, errors = covey("score", "run", "--truth", "truth.csv", "--json").communicate()
    assert "(m0) are neither listed nor scored" in " ".join(json.loads(printed)["doubts"]), errors


def test_a_sentence_that_asks_for_no_motion_starts_nothing(covey, tmp_path):
    with scripted_llm() as llm:
        process = covey("sim", "--goal", "avoid the sofa", "--llm", llm.url, "--out", "run")
        _, errors = process.communicate()
    assert llm.requests
    assert process.returncode == 2
    assert 'No robot moves for "avoid the sofa"' in errors
    assert not (tmp_path / "run").exists()


def test_a_sentence_cannot_choose_its_robot(covey):
    process = covey("sim", "--goal", "r1, back up 1 m", "--robots", 2)
    _, errors = process.communicate()
    assert (process.returncode, "cannot choose the robot" in errors) == (2, True)
