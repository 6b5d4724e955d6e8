import json
import os
import subprocess

import pytest

from tests.chat_server import raw, scripted_llm

KEY = "sk-made-up-for-this-test"
CHAIR = {"id": "o1", "label": "chair", "center": [2, 1, 0.45], "size": [0.5, 0.5, 0.9]}
PROGRAM = 'def answer():\n    """the far chair"""\n    return find("chair")[-1]  # \x1b[2J'


@pytest.fixture
def scene(tmp_path):
    objects = [CHAIR, CHAIR | {"id": "o2", "center": [4, 3, 0.45]}]
    content = {"format": 1, "robot": {"pose": [0, 1, 0]}, "objects": objects}
    (path := tmp_path / "objects.json").write_text(json.dumps(content))
    return path


def test_the_operator_sees_each_program_and_who_answered(covey, scene):
    with scripted_llm(PROGRAM, "answer = 1 / 0", raw(401, {"error": f"{KEY}?"})) as server:
        options = {"stdin": subprocess.PIPE, "env": os.environ | {"COVEY_LLM_KEY": KEY}}
        process = covey("ask", scene, "--llm", server.url, "--llm-model", "tiny", **options)
        output, errors = process.communicate("the far chair\nthe chair\n")
    assert output.splitlines() == [
        "The LLM wrote:",
        "  | def answer():",
        '  |     """the far chair"""',
        r'  |     return find("chair")[-1]  # \x1b[2J',
        "program: the far chair  ->  o2 (chair) at 4.00, 3.00, 0.45",
        "The LLM wrote:",
        "  | answer = 1 / 0",
        "That failed. ZeroDivisionError: division by zero, in `answer = 1 / 0`.",
        f"The LLM at {server.url}/chat/completions answered 401 ([key]?). Set COVEY_LLM_KEY to a "
        "key that it accepts. The built-in parser takes over.",
        "chair  ->  o1 (chair) at 2.00, 1.00, 0.45",
    ]
    assert (errors, process.returncode, server.requests[0]["model"]) == ("", 0, "tiny")


def test_json_holds_the_program(covey, scene):
    with scripted_llm(PROGRAM) as server:
        output, _ = covey("ask", scene, "the far one", "--json", "--llm", server.url).communicate()
    answer = json.loads(output)
    assert (answer["object"], answer["fallback"]) == ("o2", None)
    assert answer["programs"] == [{"source": PROGRAM, "error": None}]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--llm-model", "tiny"], "Add --llm URL"),
        (["--llm", "tiny"], "http://"),
        (["--llm", "http://127.0.0.1", "--llm-timeout", "nan"], "over 0 s"),
    ],
)
def test_a_wrong_option_is_named(covey, scene, options, remedy):
    process = covey("ask", scene, "", *options)
    output, errors = process.communicate()
    assert (output, process.returncode) == ("", 2)
    assert remedy in errors
