"""Programs come from a scripted server, so these tests say nothing of how well an LLM writes."""

import ast
import json
import re
from pathlib import Path

import pytest

from covey.core.geometry import Box, Pose
from covey.language.asking import Asker
from covey.language.programs import prompt
from covey.language.programs.asking import ProgramAsker
from covey.language.programs.objects import PLACES, RELATIONS, Objects
from covey.language.programs.sandbox import Limits
from covey.language.setting import Item, Setting
from covey.models.chat import Chat
from tests.chat_server import raw, scripted_llm

# The robot looks along x, so y is to its left.
SETTING = Setting(
    Pose(0.0, 0.0, 0.0),
    (
        Item("left desk", "desk", Box((4, 2, 0.4), (1, 1, 0.8))),
        Item("right desk", "desk", Box((4, -3, 0.4), (2, 1, 0.8))),
        Item("blue mug", "mug", Box((4, 2, 0.85), (0.1, 0.1, 0.1)), ("blue",)),
        Item("red mug", "mug", Box((4, -3, 0.85), (0.1, 0.1, 0.1)), ("red",)),
        Item("green mug", "mug", Box((4.5, -3, 0.85), (0.1, 0.1, 0.1)), ("green",)),
        Item("floor mug", "mug", Box((1, 0, 0.05), (0.1, 0.1, 0.1)), ("red",)),
        Item("left bin", "bin", Box((4, 0, 0.2), (0.3, 0.3, 0.4))),
        Item("right bin", "bin", Box((6, -6, 0.2), (0.3, 0.3, 0.4))),
        Item("fridge", "fridge", Box((-6, 0, 0.9), (0.6, 0.6, 1.8)), yaw=0.0),
    ),
)
MADE_UP = "namedtuple('Object', 'id x')('made up', 0)"
PATIENT = Limits(own_time_s=20, total_time_s=60)


def returning(expression):
    return f'def answer():\n    """a test"""\n    return {expression}'


def ask(*replies, sentence="go to the fridge", setting=SETTING, limits=PATIENT):
    with scripted_llm(*replies) as server:
        answer = ProgramAsker(setting, Chat(server.url, retries=0), limits).ask(sentence)
    return answer, server.requests


def answer_to(expression, **options):
    answer, _ = ask(f"Here it is:\n```python\n{returning(expression)}\n```", **options)
    assert [program.error for program in answer.programs] == [None]
    assert (answer.understood, answer.fallback) == ("program: a test", None)
    return answer


@pytest.mark.parametrize(
    ("expression", "meant"),
    [
        ("find('Mugs')", "floor mug"),
        ("find('refrigerator')[0]", "fridge"),
        ("find('fridge', room='kitchen')", "fridge"),
        ("having(find('mug'), 'not red', 'not blue')", "green mug"),
        ("having(find('desk'), 'large')", "right desk"),
        ("related(find('mug'), 'on', find('desk')[0])", "blue mug"),
        ("related(find('bin'), 'between', find('desk'))", "left bin"),
        ("related(find('desk'), 'right of', loosely=True)", "right desk"),
        ("related(find(), 'next to', robot, metres=1.5)", "floor mug"),
        ("related(find('desk'), 'with', having(find('mug'), 'green'))", "right desk"),
        ("set(find('mug')) - set(related(find(), 'on', find('desk')))", "floor mug"),
        ("max(find('desk'), key=lambda d: len(related(find('mug'), 'on', d)))", "right desk"),
        ("max(find('bin'), key=lambda b: fit(b, 'near', find('desk')))", "left bin"),
        ("left_to_right(find('desk'))[-1]", "right desk"),
        ("max(find('bin'), key=distance)", "right bin"),
        ("max(find('mug'), key=lambda m: distance(m, anchor=find('desk')))", "floor mug"),
        ("max(find('desk'), key=lambda d: d.size[0])", "right desk"),
        ("[o for o in find() if o.height > 1.5 and o.yaw == 0 and o.x < robot.x]", "fridge"),
    ],
)
def test_a_program_finds_an_object(expression, meant):
    answer = answer_to(expression)
    [center] = [item.box.center for item in SETTING.items if item.id == meant]
    assert (answer.object, answer.point, answer.reason) == (meant, center, None)


@pytest.mark.parametrize(
    ("expression", "xy"),
    [
        ("place('in front of', find('fridge'), metres=2)", (-4, 0)),
        ("place('left of', robot, 2)", (0, 2)),
        ("place('between', *find('desk'))", (4, -0.5)),
        ("place('toward', find('bin')[0], find('fridge'), metres=3)", (1, 0)),
        ("place(('left of', 2), ('in front of', robot, 1.0))", (1, 2)),
        ("place('near', room('kitchen')).x < -4 and (1, 2.5, 0)", (1, 2.5)),
    ],
)
def test_a_program_finds_a_place(expression, xy):
    answer = answer_to(expression)
    assert answer.object is None
    assert answer.point[:2] == pytest.approx(xy, abs=0.05)


def test_a_programs_place_is_the_parsers():
    parsed = Asker(SETTING).ask("go 2 m to the right of the fridge")
    assert answer_to("place('right of', find('fridge'), metres=2)").point == parsed.point


@pytest.mark.parametrize("setting", [SETTING, Setting(SETTING.robot, ())])
@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("decline('not\\nmy job')", "not my job"),
        ("left_to_right(having(find('mug'), 'purple'))", "no known object fits"),
        ("related(find('mug'), 'on', find('piano'))", "no known object fits"),
        ("related(find('piano'), 'near', find('mug'))", "no known object fits"),
        ("related(find('desk'), 'right of')", "no known object fits"),
        ("place('behind', find('piano'))", "no object to measure the place from"),
    ],
)
def test_no_answer_is_an_answer(expression, reason, setting):
    answer = answer_to(expression, setting=setting)
    assert (answer.object, answer.point) == (None, None)
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ("I would go to the fridge.", "SyntaxError"),
        ("find('fridge')", "NameError.*answer"),
        (returning("find('piano')[0]"), "IndexError"),
        (returning("related(find(), 'behinf', robot)"), "Did you mean 'behind'"),
        (returning("related(find(), 'near', robot, 2)"), "metres="),
        (returning("related(find(), 'near', 'desk')"), "such as find returns"),
        (returning("place('behind', robot, metres=-1)"), "from 0 to"),
        (returning("find(['desk'])"), "one string"),
        (f"from collections import namedtuple\n{returning(MADE_UP)}", "must return"),
        (returning("None"), "must return .* not NoneType"),
        (returning("robot"), "must return"),
        (returning("(1, float('nan'), 0)"), "within 10 km"),
        (returning("(10**400, 0, 0)"), "within 10 km"),
    ],
)
def test_an_error_goes_back_to_the_llm(reply, complaint):
    answer, (first, second) = ask(reply, returning("find('desk')"))
    failed, mended = answer.programs
    assert re.search(complaint, failed.error)
    assert (answer.object, answer.fallback, mended.error) == ("left desk", None, None)
    *opening, program, error = second["messages"]
    assert opening == first["messages"]
    assert reply in program["content"]
    assert failed.error in error["content"]


def test_after_a_second_error_the_parser_answers_and_says_so():
    endless = "def answer():\n    while True: pass"
    replies = endless, endless, returning("find('desk')")
    answer, requests = ask(*replies, limits=Limits(own_time_s=0.2, total_time_s=60))
    assert (answer.object, len(requests)) == ("fridge", 2)
    assert answer.fallback == "Both of the LLM's programs failed."
    assert [program.source for program in answer.programs] == [endless, endless]


def test_a_program_cannot_have_the_host_eat_memory_for_it():
    mugs = tuple(Item(f"{x}", "mug", Box((x, 0, 0), (0.1, 0.1, 0.1))) for x in range(1001))
    greedy = returning("related(find(), 'near', find())")
    answer, _ = ask(greedy, returning("find()"), setting=Setting(SETTING.robot, mugs))
    assert "too many pairs" in answer.programs[0].error
    assert answer.object == "0"
    answer, _ = ask(returning("distance(find() * 200, find() * 200)"), returning("find()"))
    assert "too many pairs" in answer.programs[0].error


def test_the_parser_answers_when_the_endpoint_fails():
    answer, _ = ask("Hello!", raw(503, {"error": "overloaded"}))
    assert (answer.object, len(answer.programs)) == ("fridge", 1)
    assert "overloaded" in answer.fallback


def test_the_llm_is_told_the_sentence_and_the_labels():
    _, [request] = ask(returning("[]"), sentence="I am thirsty")
    assert request["messages"][-1] == {"role": "user", "content": "I am thirsty"}
    assert json.dumps(["bin", "desk", "fridge", "mug"]) in request["messages"][0]["content"]


def test_the_prompts_examples_run():
    boxes = [Item(f"box {x}", "box", Box((x, 5, 1.1), (0.2, 0.2, 0.2))) for x in (1, 3.8, 4.2)]
    shelves = [Item(f"shelf {x}", "shelf", Box((x, 5, 0.5), (1, 0.4, 1))) for x in (1, 4)]
    setting = Setting(SETTING.robot, (*SETTING.items, *boxes, *shelves))
    mug, shelf, place, song = (ask(each, setting=setting)[0] for each in prompt.EXAMPLES.values())
    assert (mug.object, shelf.object) == ("red mug", "shelf 4")
    assert place.point[:2] == pytest.approx((4.9144, 0), abs=0.01)
    assert song.reason == "it does not ask to go anywhere"


def test_the_reference_covers_the_api_and_stands_in_the_manual():
    functions = [node for node in ast.parse(prompt.REFERENCE).body if hasattr(node, "name")]
    told = {node.name: " ".join(ast.get_docstring(node).split()) for node in functions}
    assert {*told, "robot", "room"} == set(Objects(SETTING).api.names)
    assert all(f'"{link}"' in told["related"] for link in RELATIONS)
    assert all(f'"{link}"' in told["place"] for link in PLACES)
    manual = (Path(__file__).parents[2] / "docs/llm.md").read_text()
    assert "".join(prompt.REFERENCE.split()) in "".join(manual.split())
