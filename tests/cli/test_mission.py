import json
from xml.etree import ElementTree

import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.language.automata.compiling import compile_plan
from covey.language.automata.drawing import draw
from covey.language.automata.sentences import parse_plan
from tests.chat_server import scripted_llm

ERRAND = "Find the suitcase, then the printer and a red chair in any order, then everyone go home"


def check(covey, *arguments, status=0):
    process = covey("mission", "check", *arguments)
    out, err = process.communicate()
    assert process.returncode == status, err
    return err if status else out


def test_a_sentence_is_shown_stepped_through_saved_and_drawn(covey, tmp_path):
    events = "--events", "printer,Suitcase, red chair,undone:suitcase"
    out = check(covey, ERRAND, *events, "--save", "errand.toml", "--draw", "errand.png")
    assert "in any order:\n      printer = printer\n      red-chair = chair, red\n" in out
    assert "done:printer means nothing in s0: suitcase" in out
    assert Image.open(tmp_path / "errand.png").convert("L").getextrema() == (0, 255)

    report = json.loads(check(covey, "errand.toml", *events, "--json"))
    assert (report["format"], report["source"], len(report["states"])) == (1, "file", 6)
    due = [report["states"][step["state"]]["active"] for step in report["trace"]]
    assert due == [["suitcase"], ["printer", "red-chair"], ["printer"], ["suitcase"]]


def test_an_llm_may_read_it(covey):
    with scripted_llm('{"plan": ["find the mop", {"wait": "bell"}]}') as server:
        report = json.loads(check(covey, "mop up by the bell", "--llm", server.url, "--json"))
    assert (report["source"], report["plan"]) == ("llm", ["find the mop", {"wait": "bell"}])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["find the mop"], "is not a mission of several steps"),
        (["lost.toml"], "The mission file lost.toml does not exist"),
        ([ERRAND, "--events", "suitcse", "--save", "a.toml"], "Did you mean 'suitcase'?"),
        ([ERRAND, "--draw", "a.gif"], "End it in .png or .svg or .dot"),
        ([ERRAND, "--save", "nowhere/a.toml"], "--save nowhere/a.toml cannot be written"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(covey, tmp_path, arguments, message):
    assert message in check(covey, *arguments, status=2)
    assert not list(tmp_path.iterdir())


def test_a_drawing_has_every_transition(tmp_path):
    automaton = compile_plan(parse_plan(ERRAND))
    for name in ("a.dot", "a.svg"):
        draw(automaton, tmp_path / name)
        text = (tmp_path / name).read_text()
        assert (text.count("done:"), text.count("undone:")) == (14, 8)
    assert '"s4" -> "complete" [label="done:home"' in (tmp_path / "a.dot").read_text()
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_too_many_states_for_a_picture_still_fit_a_dot_file(tmp_path):
    automaton = compile_plan(parse_plan("find the mop" + " and a chair" * 6))
    with pytest.raises(InputError, match=r"has 128. Draw it to a \.dot file"):
        draw(automaton, tmp_path / "a.png")
    draw(automaton, tmp_path / "a.dot")
    assert (tmp_path / "a.dot").read_text().count("fillcolor") == 128
