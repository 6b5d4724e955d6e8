"""The strategies that ask a VLM, from the command line."""

import json
import re

import pytest

from covey.agent.loading import load_config
from covey.cli.main import app
from covey.core.errors import InputError
from covey.core.goals import decode_jpeg
from covey.models.vlm import LOG_FILE
from tests.chat_server import raw, scripted_vlm

HALL = {"areas": [{"type": "LIVING_ROOM", "poly": [0, 0, 24, 0, 24, 6, 0, 6]}]}
PLAYING = ["--perception", "modelled", "--props", "--robots", 1]
SEARCH = ["bench", "search", *PLAYING, "--episodes", 1, "--workers", 1, "--scenes"]


def first_of_all(text, pictures):
    return "Yes, a room." if "JSON" not in text else '{"A": 1, "r0": 1}'


def command(*arguments):
    return app([*map(str, arguments)], standalone_mode=False) or 0


def questions_in(folder):
    return [json.loads(line) for line in (folder / LOG_FILE).read_text().splitlines()]


@pytest.fixture
def hall(tmp_path):
    path = tmp_path / "hall.json"
    path.write_text(json.dumps(HALL))
    return path


def test_an_agent_process_asks_and_the_sim_says_how_that_went(covey, hall, tmp_path, monkeypatch):
    monkeypatch.setenv("COVEY_VLM_KEY", "sk-very-secret")
    with scripted_vlm(lambda text, _: "A room." if "JSON" in text else "Yes.") as server:
        asking = ["--strategy", "goalvlm", "--vlm", server.url, "--vlm-timeout", 600, "--ticks", 30]
        process = covey("sim", *PLAYING, *asking, "--scene", hall, "--goal", "canoe", "--out", "o")
        printed, errors = process.communicate()
    assert process.returncode == 0, errors
    run = tmp_path / "o"
    tally = json.loads((run / "result.json").read_text())["vlm"]
    assert min(tally["answered"], tally["nonsense"], tally["fell_back"]) > 0
    assert f"{tally['fell_back']} of {tally['decisions']} decisions fell back" in printed
    assert errors.count("made no sense") == 1

    asked = questions_in(run / "r0" / "vlm")
    assert [each["purpose"] for each in asked[:4]] == ["caption", "room", "gate", "rate"]
    assert decode_jpeg((run / "r0" / "vlm" / asked[0]["pictures"][0]).read_bytes()).std() > 10
    assert server.headers[0]["Authorization"] == "Bearer sk-very-secret"
    assert not any(b"sk-very" in path.read_bytes() for path in run.rglob("*") if path.is_file())


def test_the_benchmark_counts_answers_and_warns_of_a_run_without_them(hall, tmp_path):
    search = [*SEARCH, hall, "--variant", "absent", "--goals", 2, "--ticks", 70]
    search += ["--strategy", "goalvlm,co-navgpt"]
    with scripted_vlm(first_of_all) as server:
        assert command(*search, "--vlm", server.url, "--out", tmp_path / "with") == 0
    assert command(*search, "--out", tmp_path / "without") == 0

    aided, unaided = (
        json.loads((tmp_path / name / "summary.json").read_text())["strategies"]
        for name in ("with", "without")
    )
    for name in aided:
        asked = questions_in(tmp_path / "with" / "vlm" / name / "e0000" / "r0")
        assert aided[name]["vlm"]["asked"] == len(asked)
        assert aided[name]["vlm"]["decisions"] > aided[name]["vlm"]["fell_back"] == 0
        assert unaided[name]["vlm"]["decisions"] == unaided[name]["vlm"]["fell_back"] > 0
    assert "the method's" not in (tmp_path / "with" / "report.md").read_text()
    assert (tmp_path / "without" / "report.md").read_text().count("are not the method's") == 2


def test_the_benchmark_shows_that_a_model_was_never_asked(hall, tmp_path):
    search = [*SEARCH, hall, "--goals", 1, "--ticks", 2, "--strategy", "goalvlm"]
    search += ["--out", tmp_path / "o"]
    with scripted_vlm(first_of_all) as server:
        assert command(*search, "--vlm", server.url) == 0
    assert re.search(r"\| Questions +\| 0 ", (tmp_path / "o" / "report.md").read_text())


def test_resuming_plays_again_only_the_runs_in_which_a_question_failed(hall, tmp_path, capsys):
    search = [*SEARCH, hall, "--goals", 1, "--ticks", 20, "--strategy", "lavira-m3"]
    search += ["--out", tmp_path / "o"]
    reply = raw(401, {"error": "Bad key"})

    def resumed():
        assert command(*search, "--vlm", server.url, "--vlm-timeout", 600) == 0
        summary = json.loads((tmp_path / "o" / "summary.json").read_text())
        tally = summary["strategies"]["lavira-m3"]["vlm"]
        return tally["failed"], tally["nonsense"], len(server.requests)

    with scripted_vlm(lambda *_: reply) as server:
        assert resumed() == (1, 0, 1)
        assert "Set COVEY_VLM_KEY" in capsys.readouterr().err
        reply = "Zzz."
        assert resumed() == resumed() == (0, 1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sim --strategy co-navgpt", "covey bench search --strategy co-navgpt"),
        ("bench search --strategy co-navgpt --unknown-starts", "Leave out unknown-starts"),
        ("bench search --strategy co-navgp", "co-navgpt"),
        ("sim --vlm-budget 3", "--vlm-budget needs a VLM"),
        ("sim --vlm 127.0.0.1:1", "URL is not valid"),
        ("sim --vlm http://127.0.0.1:1/v1?api-version=1&API-Key=x", "URL holds a key"),
        ("sim --vlm ./gone", "is not a folder"),
        ("bench search --vlm ./gone --vlm-model big", "a name on a server"),
        ("bench search --vlm ./gone --vlm-timeout nan", "--vlm-timeout cannot be nan"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        command(*arguments.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('strategy = "co-navgpt"', "needs one coordinator"),
        ("vlm = {}", "Give the url of a server, or a model"),
        ('vlm = { url = "localhost" }', "URL is not valid"),
        ('vlm = { url = "http://127.0.0.1:1/v1?key=x" }', "URL holds a key"),
        ('vlm = { model = "a/b", budget = -1 }', "vlm.budget"),
    ],
)
def test_a_bad_config_is_refused(lines, message, tmp_path):
    path = tmp_path / "robot.toml"
    path.write_text(f'name = "r0"\nbody = {{ port = 1 }}\n{lines}\n')
    with pytest.raises(InputError, match=message):
        load_config(path)
