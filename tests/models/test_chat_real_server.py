"""The client against `transformers serve`. Its model is far too small to write a right program."""

import os
import socket
import subprocess
import sys
import time

import httpx
import pytest
from huggingface_hub import snapshot_download

from covey.models.chat import Chat, ChatError, Message

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
FILES = ["*config.json", "tokenizer.json", "special_tokens_map.json", "model.safetensors"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The server's URL, and its name for the model."""
    folder = snapshot_download(MODEL, revision=REVISION, allow_patterns=FILES)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
    log = tmp_path_factory.mktemp("llm") / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=os.environ | offline, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not is_up(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1", folder
    finally:
        server.kill()
        server.wait()


def is_up(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_a_real_model_answers_from_the_conversation(served):
    conversation = [
        Message("system", "Answer briefly."),
        Message("user", "My robot is called Juniper."),
        Message("assistant", "Noted."),
        Message("user", "What is my robot called?"),
    ]
    assert "Juniper" in Chat(*served, timeout_s=200).reply(conversation, max_tokens=16)


def test_a_real_servers_complaint_comes_through(served):
    url, model = served
    with pytest.raises(ChatError, match=r"404 .*/v1"):
        Chat(url.removesuffix("/v1"), model, timeout_s=200).reply([Message("user", "Hello")])
    with pytest.raises(ChatError, match=r"40\d .*model's name"):
        Chat(url, "another", timeout_s=200).reply([Message("user", "Hello")])
