import time
import tracemalloc
from typing import NamedTuple

import psutil
import pytest

from covey.language.programs.sandbox import Api, Limits, ProgramError, run
from tests.chat_server import scripted_llm

DOUBLED = "a = {0}\nfor _ in range(60):\n    a = {1}\n"


class Patch:
    def __init__(self, left):
        self.left = left
        self.private = "unseen"

    def halves(self):
        return [Patch(self.left), Patch(self.left + 5)]

    def depth(self):
        return 10 - self.left

    def erase(self):
        raise SystemExit("not for programs")


WHOLE = Patch(0)
API = Api(
    {"image": WHOLE, "minus": lambda x: -x, "show": lambda x: str(x), "leak": lambda: object()},
    {Patch: ("left", "halves", "depth")},
)


def value_of(program, **limits):
    return run(program, "a", API, Limits(**limits))


def test_the_apis_objects_keep_their_identity():
    class Dot(NamedTuple):
        x: float

    program = "same = [dot(1) is dot(1), dot(1) is not dot(2), [] is [], dot(1) is None]"
    assert run(program, "same", Api({"dot": Dot})) == [True, True, False, False]


def test_a_host_object_offers_what_is_listed_and_comes_back_as_itself():
    whole, lefts = value_of("a = image, [half.left for half in image.halves()]")
    assert whole is WHOLE
    assert lefts == [0, 5]


@pytest.mark.parametrize(
    "program",
    [
        "a = sorted([1, 3, 2], key=minus), sorted('ba'), sorted([1, -1], key=abs, reverse=True)",
        "a = [1, 3, 2]\nb = a\na.sort(key=lambda x: minus(x))\na = b",
        "a = min([1, 2], key=minus), max(1, 2, key=minus), max(3, 4), min([], default=7)",
        "a = min([], key=minus, default=None), max({1: 2}), min(x for x in (2, 1))",
        "a = list(map(minus, [1, 2])), list(filter(minus, [0, 1])), next(filter(None, [0, 2]))",
        "a = min(image.halves(), key=lambda half: half.depth()).left",
    ],
)
def test_built_ins_that_call_the_host_do_as_pythons_do(program):
    names = dict(API.names)
    exec(program, names)
    assert value_of(program) == names["a"]


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("while True: pass", "computing for"),
        ("while True:\n  try:\n    while True: pass\n  except BaseException: pass", "computing"),
        ("while True: print('x' * 1000)", "computing for"),
        ("import time\nwhile True: time.sleep(1000)", "computing for|calls"),
    ],
)
def test_a_program_that_never_ends_is_stopped(program, complaint, capfd):
    with pytest.raises(ProgramError, match=complaint):
        value_of(program, own_time_s=0.3, total_time_s=60)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("a = []\nwhile True: a.append('x' * 100_000)", "32 MiB"),
        ("a = 10 ** 10 ** 10", "32 MiB"),
        ("a = [0] * 1_000_000", "32 MiB|too large"),
        ("def f(): f()\nf()", "RecursionError"),
        ("while True:\n  try: minus(1)\n  except BaseException: pass", "100 calls"),
        ("a = ['x' * 100_000] * 1000", "too large"),
        ("show(['x' * 100_000] * 1000)", "too large"),
        (DOUBLED.format("[]", "[a, a]"), "too large"),
        (DOUBLED.format("{}", "{1: a, 2: a}") + "show(x=a)", "too large"),
        ("from collections import deque\na = deque(['x' * 100_000] * 1000)", "too large"),
        ("class C: pass\na = C()\na.b = ['x' * 100_000] * 1000", "plain data"),
        ("raise ValueError('x' * 1_000_000)", "ValueError: x{200,300},"),
        ("a = 1\n" * 2000, "8000 characters"),
        ("a = " + "-" * 7000 + "1", "nested too deeply"),
        ("a = 1\0", "SyntaxError"),
        ("raise KeyboardInterrupt()", "KeyboardInterrupt"),
    ],
)
def test_a_greedy_program_is_stopped_and_leaves_nothing_behind(program, complaint):
    tracemalloc.start()
    try:
        with pytest.raises(ProgramError, match=complaint):
            value_of(program, calls=100, own_time_s=20, total_time_s=60)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    workers = [child for child in psutil.Process().children() if child.name() == "monty"]
    assert not psutil.wait_procs(workers, timeout=10)[1]
    assert value_of("a = minus(1)") == -1


def test_time_in_the_host_counts_and_the_stop_cannot_be_caught():
    naps = []
    api = Api({"nap": lambda: naps.append(time.sleep(0.1))})
    program = "while True:\n  try: nap()\n  except BaseException: pass"
    with pytest.raises(ProgramError, match=r"after 0\.3 s"):
        run(program, "None", api, Limits(total_time_s=0.3))
    assert len(naps) <= 3


@pytest.mark.parametrize(
    "program",
    [
        "a = open({file!r}).read()",
        "a = open({file!r}, 'w').write('lost')",
        "from pathlib import Path\na = Path({file!r}).unlink()",
        "import os\na = os.listdir({folder!r})",
        "import os\na = os.getenv('COVEY_LLM_KEY')",
        "a = eval('open')({file!r}).read()",
        "import neighbour\na = neighbour.a",
        "import subprocess\na = subprocess.run(['rm', {file!r}])",
        "import socket\na = socket.create_connection(('127.0.0.1', {port})).send(b'GET /\\n\\n')",
        "from urllib.request import urlopen\na = urlopen('http://127.0.0.1:{port}').read()",
        "a = image.private",
        "a = image.erase()",
        "a = image.__dict__",
        "a = getattr(image, '__init__')(3)",
        "a = type(image)(3)",
        "a = minus.__globals__",
        "a = ().__class__.__base__.__subclasses__()",
        "a = leak()",
    ],
)
def test_a_program_reaches_nothing_but_its_api(program, tmp_path, monkeypatch):
    file = tmp_path / "neighbour.py"
    file.write_text("a = 'unseen'")
    monkeypatch.chdir(tmp_path)
    with scripted_llm("Hi") as server, pytest.raises(ProgramError) as failure:
        value_of(program.format(file=str(file), folder=str(tmp_path), port=server.server_port))
    assert "SyntaxError" not in str(failure.value)
    assert "unseen" not in str(failure.value)
    assert (file.read_text(), server.requests, WHOLE.left) == ("a = 'unseen'", [], 0)


def test_a_program_changes_only_its_copy_of_a_host_object():
    assert value_of("image.left = 9\na = image.depth()") == 10


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("a = (1,", r"SyntaxError: .*, in `a = \(1,`"),
        ("b = 1\na = min([])", r"ValueError: .*empty.*, in `a = min\(\[\]\)`"),
        ("a = minus('one')", r"TypeError: .*, in `a = minus\('one'\)`"),
        ("a = plus(1)", "NameError: .*plus"),
    ],
)
def test_an_error_names_its_line(program, complaint):
    with pytest.raises(ProgramError, match=complaint):
        value_of(program)
