import json
import random
import re
from pathlib import Path

import pytest

from covey.language.automata.compiling import compile_plan
from covey.language.automata.documents import plan_in, read_plan, save_plan
from covey.language.automata.plan import Plan, PlanError
from covey.language.automata.sentences import parse_plan

EXAMPLES = Path(__file__).parents[3] / "examples" / "missions"
FLAGS = (EXAMPLES / "flags.toml").read_text()


def test_a_file_means_what_its_sentence_does():
    assert read_plan(EXAMPLES / "errand.toml") == parse_plan(
        "Find the suitcase, then the printer and a red chair in any order, "
        "then go to the door until the bell rings, then go home"
    )


@pytest.mark.parametrize(
    ("until", "same"),
    [
        ("the bell rings", {"wait": "Bell"}),
        ("wait for the bell", {"wait": "bell"}),
        ("the sink is found", ["find the sink"]),
        ("everyone is home", ["go home"]),
    ],
)
def test_an_until_may_end_in_words(until, same):
    plans = [json.dumps({"plan": {"do": "find the mop", "until": end}}) for end in (until, same)]
    assert plan_in(plans[0], is_json=True) == plan_in(plans[1], is_json=True)


def test_a_table_is_the_automaton():
    automaton = compile_plan(read_plan(EXAMPLES / "flags.toml"))
    assert automaton.start == "fetch-red"
    assert automaton.moves["at-switch"] == {"switch": "leave", "reset": "fetch-red"}
    assert automaton.steps["blue"].query.target.looks[0].word == "blue"
    assert automaton.steps["home"].query is None
    walk, state = random.Random(0), automaton.start
    for _ in range(200):
        state = automaton.after(state, walk.choice(automaton.events))
    assert state == "over"


@pytest.mark.parametrize("example", ["errand.toml", "flags.toml"])
@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_a_plan_survives_saving_windows_and_the_radio(example, suffix, tmp_path):
    plan, path = read_plan(EXAMPLES / example), tmp_path / f"saved{suffix}"
    save_plan(plan, path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert read_plan(path) == plan == Plan.decode(plan.encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('to = "over"', 'to = "ovr"', "on 'done:home' names no state 'ovr'. Did you mean 'over'?"),
        ('["blue"]', '["blue", "blu"]', "'fetch-blue' names no step 'blu'. Did you mean 'blue'?"),
        ("undone:red", "undone:rde", "names no step 'rde'. Did you mean 'red'?"),
        ('on = "reset"', 'on = "switch"', "leads both to 'leave' and to 'fetch-red'. Keep one."),
        ('to = "leave"', 'to = "over"', "'leave' cannot be reached from the first, 'fetch-red'"),
        ("final = true", "final = false", "No state is final"),
        ("final = true", 'final = "yes"', "states[5].final cannot be 'yes'. Give true or false."),
        ("final = true", 'final = true, active = ["red"]', "is final, yet has active steps"),
        ('from = "at-switch", on = "reset"', 'from = "over", on = "reset"', "leaves a final state"),
        ("done:blue", "done:red", "cannot happen. Make 'red' active in 'fetch-blue'."),
        ("done:blue", "blue", "transitions[2].on is a step's name. Write 'done:blue'"),
        ("undone:red", "undone:home", "only a thing can be taken away"),
        ('name = "leave"', 'name = "over"', "Two states are named 'over'"),
        ('name = "leave"', 'name = "leave!"', "states[4].name cannot be 'leave!'. Use up to 32"),
        ('on = "reset", ', "", "transitions[5] lacks the key 'on'"),
        ("active", "activ", "states[1] has the unknown key 'activ'. Did you mean 'active'?"),
        ("find the red flag", "tell me a joke", "steps.red: The step 'tell me a joke' was not"),
        ("find the red flag", "find the flag then the mop", "steps.red: It is a wait, or several"),
        ("format = 1", "format = 2", "This covey reads only the number 1."),
        ("format = 1", 'plan = "find the mop"', "Give either 'plan', or else"),
        ("format = 1", "format = ", "not valid TOML: Invalid value (at line 2"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place_and_the_remedy(old, new, message, tmp_path):
    path = tmp_path / "flags.toml"
    path.write_text(FLAGS.replace(old, new, 1))
    with pytest.raises(PlanError) as refusal:
        read_plan(path)
    assert str(refusal.value).startswith(f"{path}: ")
    assert message in str(refusal.value)


def test_a_dead_end_is_refused():
    text = FLAGS.replace("final = true },", 'final = true }, { name = "trap" },')
    with pytest.raises(PlanError, match="'trap' is a dead end"):
        plan_in(text.replace('"reset", to = "fetch-red"', '"reset", to = "trap"'), is_json=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"plan": ["find the mop", {"any-order": []}]}',
            "plan[2] has the unknown key 'any-order'",
        ),
        ('{"plan": ["find the mop", {"either": []}]}', "plan[2].either has 0 entries"),
        ('{"plan": {"either": "find the mop"}}', "plan.either cannot be 'find the mop'"),
        ('{"plan": {"do": "find the mop"}}', "plan lacks the key 'until'"),
        ('{"plan": {"wait": "a", "either": ["b"]}}', "plan needs one key"),
        ('{"plan": {"wait": "a", "wait": "b"}}', "the key 'wait' is given twice"),
        ('{"plan": {"wait": "5 minutes"}}', "share no clock"),
        ('{"plan": ["find the mop", 3]}', "plan[2] cannot be 3"),
        ('{"plan": ["find the mop", ""]}', "plan[2]: A step has 1 to 500 characters"),
        ('{"plan": ' + "[" * 50 + '"go home"' + "]" * 50 + "}", "nested over 8 deep"),
        ("[" * 100_000, "not valid JSON"),
        ('["find the mop"]', "Give a table."),
        ("{}", "Give either 'plan'"),
    ],
    ids=range(13),
)
def test_a_faulty_plan_is_refused_with_the_place(text, message):
    with pytest.raises(PlanError) as refusal:
        plan_in(text, is_json=True)
    assert message in str(refusal.value)


def test_the_manuals_files_are_valid():
    manual = (EXAMPLES.parents[1] / "docs" / "missions.md").read_text()
    files = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert [len(compile_plan(plan_in(text, is_json=False)).states) for text in files] == [8, 3]
