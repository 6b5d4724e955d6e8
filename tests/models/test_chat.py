import asyncio
import base64
import io
import logging
import socket
import time
import traceback

import numpy as np
import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.models.chat import KEY_VARIABLE, MAX_REPLY_BYTES, Chat, ChatError, Message, fenced
from tests.chat_server import raw, scripted_llm

HELLO = [Message("user", "Hello")]
KEY = "sk-made/up+for-this-test"


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)


def ask(server, **options):
    return Chat(server.url, "tiny", **{"backoff_s": 0.001} | options).reply(HELLO)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_a_reply_is_the_models_text(ending):
    with scripted_llm("<think>hm</think>\nHi") as server:
        assert Chat(server.url + ending, "tiny").reply(HELLO, max_tokens=5) == "Hi"
    assert server.paths == ["/v1/chat/completions"]
    assert server.requests[0]["messages"] == [{"role": "user", "content": "Hello"}]
    assert (server.requests[0]["model"], server.requests[0]["max_tokens"]) == ("tiny", 5)
    assert "Authorization" not in server.headers[0]


def test_it_can_be_called_where_an_event_loop_is_running():
    async def notebook(server):
        return ask(server)

    with scripted_llm("Hi") as server:
        assert asyncio.run(notebook(server)) == "Hi"


def test_an_image_arrives_as_it_was_sent():
    red = np.full((24, 32, 3), (200, 0, 0), np.uint8)
    with scripted_llm("Red") as server:
        Chat(server.url).reply([Message("user", "Which colour?", (red,))])
    picture, text = server.requests[0]["messages"][0]["content"]
    kind, _, data = picture["image_url"]["url"].partition(",")
    assert (kind, text["text"]) == ("data:image/jpeg;base64", "Which colour?")
    assert np.allclose(Image.open(io.BytesIO(base64.b64decode(data))), red, atol=3)


def test_passing_faults_are_retried_after_growing_waits():
    times = []

    def hang_up(_):
        times.append(time.monotonic())

    with scripted_llm(hang_up, hang_up, hang_up, raw(503, b"loading"), "Hi") as server:
        assert ask(server, retries=4, backoff_s=0.02) == "Hi"
    assert (np.diff(times) >= [0.02, 0.04]).all()


def test_retries_are_bounded():
    with scripted_llm(*[raw(500, b"oops")] * 9) as server, pytest.raises(ChatError, match="oops"):
        ask(server)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (raw(401, {"error": {"message": "Bad key"}}), f"401 .Bad key.*{KEY_VARIABLE}"),
        (raw(404, {"detail": "No such model"}), "No such model.*model's name"),
        (raw(429, b"", {"Retry-After": 3600}), "429.*later"),
        (raw(307, b"", {"Location": "/elsewhere"}), "redirects"),
        (raw(200, b"<html>\x1b[2J"), r"no chat reply .<html>\\x1b"),
        (raw(200, b"[" * 100_000), "no chat reply"),
        (raw(200, {"choices": []}), "no chat reply"),
        (raw(200, {"choices": [{"message": {"content": None}}]}), "empty"),
        ("<think>and so on, until the tokens ran out", "empty"),
        (raw(200, b" " * (MAX_REPLY_BYTES + 1)), "over 1 MiB"),
    ],
)
def test_a_lasting_fault_is_named_and_not_retried(reply, complaint):
    with scripted_llm(reply, "Hi") as server, pytest.raises(ChatError, match=complaint):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nSlow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_timeout_ends_a_reply_that_trickles(start):
    def trickle(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b" ")
            time.sleep(0.02)

    with scripted_llm(trickle) as server, pytest.raises(ChatError, match=r"in 0\.5 s"):
        ask(server, timeout_s=0.5)


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(ChatError, match=f"{url}.*could not be reached"):
            Chat(url, retries=0).reply(HELLO)


def test_options_that_a_model_refuses_are_dropped():
    refusals = [raw(400, {"error": {"param": name}}) for name in ("max_tokens", "temperature")]
    with scripted_llm(*refusals, "Hi") as server:
        assert ask(server, retries=0) == "Hi"
    assert set(server.requests[-1]) == {"model", "messages", "stream", "max_completion_tokens"}


@pytest.mark.parametrize(
    "echo",
    [
        f"Your key is {KEY}",
        raw(401, {"error": {"message": f"{KEY} is wrong"}}, {"Echo": KEY}, reason=KEY),
        raw(400, b"." * 190 + KEY.encode()),
        raw(200, b'{"sent": "%s"}' % KEY.replace("/", r"\u002f").encode()),
        lambda handler: handler.wfile.write(f"{KEY}\r\n\r\n".encode()),
    ],
)
def test_the_key_is_sent_and_never_shown(echo, monkeypatch, caplog):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    with scripted_llm(echo) as server:
        chat = Chat(server.url, retries=0)
        try:
            outcome = chat.reply(HELLO)
        except ChatError as error:
            outcome = "".join(traceback.format_exception(error))
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "[key]" in outcome
    assert KEY[:7] not in f"{outcome} {caplog.text} {chat!r} {vars(chat)}"


def test_a_key_that_cannot_be_sent_is_refused_unseen(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, f"{KEY}\nmore")
    with pytest.raises(InputError, match=KEY_VARIABLE) as refusal:
        Chat("http://127.0.0.1/v1")
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["", "localhost:80", "http://", "http://127.0.0.1:99999", f"http://me:{KEY[:7]}@[::1]"]
)
def test_a_bad_url_is_refused_unseen(url):
    with pytest.raises(InputError, match="URL") as refusal:
        Chat(url)
    assert KEY[:7] not in str(refusal.value)


@pytest.mark.parametrize(
    "reply",
    ["a = 1", "So:\n```python\na = 1\n```\nDone.", "```\nb\n```\n```py\r\na = 1", "a = 1\n```"],
)
def test_code_is_taken_from_its_fence(reply):
    assert fenced(reply) == "a = 1"
