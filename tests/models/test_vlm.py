"""Questions to a VLM, from the mind's side to a real HTTP server and back."""

import json
import socket

import numpy as np
import pytest

from covey.coordination.counsel import NO_MODEL, Counsel
from covey.coordination.replies import json_in
from covey.core.goals import decode_jpeg
from covey.core.vlm import Tally, Vlm
from covey.models.vlm import LOG_FILE, Answerer
from tests.chat_server import hang, raw, scripted_vlm

RED, BLUE = (np.full((24, 32, 3), colour, np.uint8) for colour in ((200, 0, 0), (0, 0, 200)))


def redness(text, pictures):
    return f'It is {{"red": {int(pictures[0][..., 0].mean() > 100)}}}.'


def read_red(reply):
    return bool(json_in(reply)["red"])


class Robot:
    def __init__(self, folder=None, **settings):
        self.counsel, self.answerer = Counsel(Vlm(**settings)), Answerer(Vlm(**settings), folder)

    def ask(self, picture=RED, now_s=0.0, text="Is it red?", read=read_red, max_tokens=256):
        self.counsel.accept([], now_s)
        asked = self.counsel.ask("colour", text, [picture], read, max_tokens)
        self.counsel.accept(map(self.answerer.answer, self.counsel.take_questions()), now_s)
        assert not asked.is_pending
        self.counsel.decided(asked.value is not None)
        return asked.value


def entries(folder):
    return [json.loads(line) for line in (folder / LOG_FILE).read_text().splitlines()]


def test_an_answer_depends_on_the_picture_and_is_cached_across_runs(tmp_path):
    with scripted_vlm(redness) as server:
        first, second = Robot(tmp_path, url=server.url), Robot(tmp_path, url=server.url)
        assert [first.ask(RED), first.ask(BLUE), second.ask(BLUE)] == [True, False, False]
        assert len(server.requests) == 2
        Robot(tmp_path, url=server.url, model="another").ask(BLUE)
        assert len(server.requests) == 3
    assert second.counsel.tally == Tally(asked=1, answered=1, cached=1, decisions=1)


def test_the_log_has_the_prompt_the_picture_and_the_reply_but_never_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("COVEY_VLM_KEY", "sk-very-secret")
    monkeypatch.setenv("COVEY_LLM_KEY", "sk-of-another-server")
    replies = iter(['sk-very-secret {"red": 0}', raw(401, {"error": "sk-very-secret is wrong"})])
    with scripted_vlm(lambda *_: next(replies)) as server:
        robot = Robot(tmp_path, url=server.url)
        robot.ask(BLUE, now_s=3.0), robot.ask(RED)
    assert server.headers[0]["Authorization"] == "Bearer sk-very-secret"
    said, refused = entries(tmp_path)
    assert (said["time_s"], said["prompt"], said["reply"]) == (3, "Is it red?", '[key] {"red": 0}')
    assert np.allclose(decode_jpeg((tmp_path / said["pictures"][0]).read_bytes()), BLUE, atol=4)
    assert "COVEY_VLM_KEY" in refused["trouble"]
    assert not any(b"sk-" in path.read_bytes() for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize(
    ("reply", "outcome", "trouble"),
    [
        (hang, "late", "no whole reply in 0.3 s"),
        (raw(404, b"no such model"), "failed", "no such model"),
        ("A nice room.", "nonsense", "no JSON"),
        ('{"green": 1}', "nonsense", "green"),
    ],
)
def test_a_bad_answer_is_counted_and_not_cached(tmp_path, reply, outcome, trouble):
    with scripted_vlm(lambda *_: reply) as server:
        robot = Robot(tmp_path, url=server.url, timeout_s=0.3 if reply is hang else 60.0)
        assert robot.ask() is None
    tally = robot.counsel.tally
    assert tally == Tally(asked=1, decisions=1, fell_back=1, trouble=tally.trouble, **{outcome: 1})
    assert trouble in tally.trouble
    assert entries(tmp_path)[0]["outcome"] == outcome
    assert not (tmp_path / "cache").exists()


def test_a_served_model_has_room_to_reason_before_a_short_answer():
    def reasons(*_):
        words = ["<think>", *["Hmm."] * 900, '{"red": 0}', "</think>", '{"red": 1}']
        return " ".join(words[: server.requests[-1]["max_tokens"]])

    with scripted_vlm(reasons) as server:
        assert Robot(url=server.url).ask(max_tokens=16) is True


def test_a_server_or_a_local_model_that_is_not_there_fails_each_question(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        for robot in Robot(url=url), Robot(model=str(tmp_path / "gone")):
            assert robot.ask() is None
            assert robot.counsel.tally.failed == 1


def test_a_model_that_keeps_failing_rests_ever_longer_until_it_recovers():
    with scripted_vlm(lambda *_: "What?" if len(server.requests) <= 4 else '{"red": 1}') as server:
        robot, asked_at_s = Robot(url=server.url), []
        for now_s in range(0, 220, 10):
            before = len(server.requests)
            robot.ask(now_s=now_s)
            asked_at_s += [now_s] * (len(server.requests) - before)
    assert asked_at_s == [0, 10, 20, 80, 200, 210]
    assert robot.counsel.tally.fell_back == 20


def test_nothing_is_asked_beyond_the_budget_or_without_a_model():
    with scripted_vlm(redness) as server:
        robot = Robot(url=server.url, budget=2)
        assert [robot.ask() for _ in range(3)] == [True, True, None]
    assert len(server.requests) == 2
    assert robot.counsel.tally.over_budget == robot.counsel.tally.fell_back == 1

    with scripted_vlm(lambda *_: "What?") as server:
        robot = Robot(url=server.url, budget=1)
        assert [robot.ask(), robot.ask()] == [None, None]
    assert (robot.counsel.tally.fell_back, robot.counsel.tally.over_budget) == (2, 1)

    counsel = Counsel(None)
    assert not counsel.ask("colour", "Is it red?", [RED], read_red).is_pending
    counsel.decided(by_model=False)
    assert counsel.tally == Tally(decisions=1, fell_back=1, trouble=NO_MODEL)


def test_a_log_that_cannot_be_written_costs_one_warning_and_no_answer(tmp_path, caplog):
    (tmp_path / "file").touch()
    with scripted_vlm(redness) as server:
        robot = Robot(tmp_path / "file", url=server.url)
        assert [robot.ask(RED), robot.ask(BLUE)] == [True, False]
    assert caplog.text.count("cannot be kept") == 1


@pytest.mark.models
def test_a_real_local_model_sees_the_picture():
    robot = Robot(model="HuggingFaceTB/SmolVLM-256M-Instruct", timeout_s=600.0)
    reply = robot.ask(BLUE, text="What colour is this? One word.", read=str.lower, max_tokens=4)
    assert "blue" in reply
