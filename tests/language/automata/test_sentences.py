import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.language.automata.documents import document_of, plan_in
from covey.language.automata.plan import Group, Plan, Wait, leaves
from covey.language.automata.sentences import parse_plan
from covey.language.parsing import parse
from covey.language.query import Refusal

SIGNS = {"sequence": " > ", "any_order": " & ", "either": " | ", "until": " until "}
ERRAND = "suitcase > (printer & red-chair) > home"
HEADLINE = "Find the suitcase, then the printer and a red chair in any order, then everyone go home"
MISSIONS = {
    HEADLINE: ERRAND,
    "First find the suitcase. Next, both the printer and a red chair. Finally, return.": ERRAND,
    "the suitcase; after that, in any order, a printer and a red chair; lastly to base": ERRAND,
    "1. Find the suitcase 2. Find the printer and a red chair (in any order) 3. Go home": ERRAND,
    "Once you have found the suitcase, find the printer and a red chair and come back": ERRAND,
    "find the mop then the sink": "mop > sink",
    "mop -> sink -> home": "mop > sink > home",
    "Find the mop first, and then the sink, please.": "mop > sink",
    "Find the mop. Go to the sink. Everybody head back home!": "mop > sink > home",
    "go to the mop followed by the sink": "mop > sink",
    "Find the mop before the sink": "mop > sink",
    "find the mop before going home": "mop > home",
    "Before you go to the sink, find the mop": "mop > sink",
    "before going to the sink find the mop": "mop > sink",
    "Go to the sink after finding the mop": "mop > sink",
    "go to the sink after the mop": "mop > sink",
    "After the mop is found, go to the sink": "mop > sink",
    "go to the sink once you've found the mop": "mop > sink",
    "Go to the sink, but first find the mop, then go home": "mop > sink > home",
    "visit the mop, the sink and the bed in that order": "mop > sink > bed",
    "find the mop and go home": "mop > home",
    "find the mop, then have all robots return": "mop > home",
    "find the mop, then send everyone home": "mop > home",
    "find the mop, the sink, and the bed": "mop & sink & bed",
    "find mop, sink and bed in any order": "mop & sink & bed",
    "sofa, bed, toilet": "sofa & bed & toilet",
    "go to the sofa, bed, and toilet": "sofa & bed & toilet",
    "mop; sink": "mop & sink",
    "sofa or bed": "sofa | bed",
    "mop and sink, then go home": "(mop & sink) > home",
    "go to the sofa and back": "sofa > home",
    "go to the sofa and back to the bed": "sofa > bed",
    "find the mop and find the sink": "mop & sink",
    "find the red and the blue chair in any order": "red-chair & blue-chair",
    "find the mop near the bed and the sink, in any order": "mop & sink",
    "find the table with a lamp and a book, and the sink, in any order": "table & sink",
    "go between the sofa and the door, then find the mop": "place > mop",
    "find the chair between the sofa and the door and the mop in any order": "chair & mop",
    "find the lamp between the two beds and the mop in any order": "lamp & mop",
    "find the table with a lamp and a book, then the mop": "table > mop",
    "go 1.5 m left of the fridge, then to the second chair from the left": "place > chair",
    "find the mop, then the chair next to the sofa, then the chair": "mop > chair > chair-2",
    "Find either the mop or a broom, then go home": "(mop | broom) > home",
    "either find the mop or go to the sink": "mop | sink",
    "go to either the mop, the sink or the bed": "mop | sink | bed",
    "find a mop or a broom": "mop | broom",
    "find the mop or the sink, whichever you see first": "mop | sink",
    "find either the red or the blue chair": "red-chair | blue-chair",
    "find the bed and either the mop or the sink in any order": "bed & (mop | sink)",
    "either find the mop then the sink, or the bed then the sofa, then go home": (
        "((mop > sink) | (bed > sofa)) > home"
    ),
    "either find the mop and then the sink, or find the bed, then go home": (
        "((mop > sink) | bed) > home"
    ),
    "Look for the mop until the switch is pressed, then go home": "(mop until !switch) > home",
    "Until the alarm goes off, keep looking for the mop": "mop until !alarm",
    "wait by the door until the red switch has been pressed": "door until !red-switch",
    "wait at the door for the bell and then find the mop": "(door until !bell) > mop",
    "stay near the sofa until the mop is found": "sofa until mop",
    "search for the mop until you find the sink": "mop until sink",
    "find the mop, wait for the bell, then go home": "mop > !bell > home",
    "wait for the bell to ring and find the mop": "!bell > mop",
    "wait until the door opens, then wait until the door closes": "!door-opens > !door-closes",
    "When the bell rings, find the mop": "!bell > mop",
    "everyone go home when the bell rings": "!bell > home",
    "find the mop, then wait for the bell or the whistle": "mop > (!bell | !whistle)",
    "wait for switch 1 and switch 2, then find the mop": "(!switch-1 & !switch-2) > mop",
    "find the mop, then the sink. If the mop is taken away, find it again.": "mop > sink",
    "find the mop, thne the sink, and than go home": "mop > sink > home",
    "Start with the mop, and, after that, the sink. End by going home.": "mop > sink > home",
    "Don't go home until the mop is found": "mop > home",
    "do not go to the sink before the mop": "mop > sink",
    "find either a mop or a broom and go home": "(mop | broom) > home",
    "find the bed, then one of the mop or the broom": "bed > (mop | broom)",
    "find the mop while looking for the sink": "mop & sink",
    "find the red chair and the blue one in any order": "red-chair & blue-chair",
    "find the mop after the bell": "!bell > mop",
    "find the mop once the door opens": "!door-opens > mop",
    "Explore until the bell rings, then go home": "!bell > home",
    "find the mop, then the sink, and go back if the mop is taken away": "mop > sink",
    "find the mop, then the table with a lamp on it": "mop > table",
    "I need to charge my phone, then everyone go home": "need > home",
}


def written(flow, is_inner=False):
    if not isinstance(flow, Group):
        return f"!{flow.event}" if isinstance(flow, Wait) else flow.name
    text = SIGNS[flow.order].join(written(part, is_inner=True) for part in flow.parts)
    return f"({text})" if is_inner else text


@pytest.mark.parametrize(("sentence", "expected"), MISSIONS.items())
def test_a_sentence_gives_its_plan_which_can_be_saved(sentence, expected):
    plan = parse_plan(sentence)
    assert isinstance(plan, Plan), plan
    assert written(plan.body) == expected
    assert plan_in(json.dumps(document_of(plan)), is_json=True) == plan


def test_a_step_keeps_all_of_its_command():
    commands = ["find the chair between the sofa and the door", "go 2 m to the right of the fridge"]
    plan = parse_plan(f"{commands[0]} and {commands[1]}, in any order")
    assert [step.query for step in leaves(plan.body)] == [parse(each) for each in commands]


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        "head over to the mop",
        "everyone go home",
        "you all " * 60 + "mop",
        "go and find the mop",
        "go ahead and find the mop",
        "go to the kitchen and find the mug",
        "between the sofa and the door",
        "go to the spot between the sofa and the door",
        "find the black and white chair",
        "find a red or blue chair",
        "find the table with a lamp and a book",
        "find the desk without a monitor or a keyboard",
        "go to the chair next to the table and the lamp",
        "go to the first chair from the left",
        "go to the chair, second from the left",
        "find the chair, the one by the window",
        "find the chair, a red one",
        "go to the chair on either side of the table",
        "find the mop, then stop",
        "find the mop and wait there",
        "Find the chair. Go to it.",
        "I'm thirsty. Find me something to drink",
        "I spilled my coffee and need to clean it up",
        "get me a drink before I faint",
        "drive until you see the mop",
        "go to a radiator, any but the white ones",
        "I'd like you to wait by the beanbag for a bit",
        "stop a good 3 feet before the pallet",
        "go to the sofa, no wait, the bed",
        "The red chair is taken. Find another one.",
        "find the sofa, then go to the lamp next to it",
        "go to the fridge, then move 1 m to the right",
        "I stink after that run",
        "I need to wash my hands before dinner",
        "I want to lie down after the long trip",
        "find something to read before bed",
        "find me somewhere to sit until my taxi comes",
        "I need somewhere to sit when my legs get tired",
        "This is a brown chair. Next to it is a desk and a lamp. Then there is a window.",
        "Find the brown chair. It is by the desk, and the lamp is behind it; the wall is white.",
    ],
)
def test_a_single_command_is_no_mission(sentence):
    assert parse_plan(sentence) is None


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("find the mop, then tell me a joke", "'tell me a joke' was not understood"),
        ("find the mop, then wait for 5 minutes", "share no clock"),
        ("find the mop, then wait 30 seconds, then go home", "share no clock"),
        ("find the mop, then go home if the bell rings", "cannot test a condition"),
        ("find the mop, then wait for a while", "share no clock"),
        ("find the mop, then don't go home", "not understood"),
        ("find the mop, then the sink, and repeat", "cannot repeat"),
        (
            "find the mop, then the chair next to it, then go home",
            "Name the thing in place of 'it'",
        ),
        ("find the mop before the bell rings", "Say 'until' instead"),
        ("find the mop" + ", then the sink" * 40, "up to 32 steps"),
        ("find the mop" + " and the sink" * 12, "put some in sequence"),
        ("find the mop" + " before the sink" * 100, "up to 32 steps"),
        ("find the mop then " * 1000, "over 2000 characters"),
    ],
    ids=range(13),
)
def test_a_refusal_says_why(sentence, reason):
    assert reason in parse_plan(sentence).reason


WORDS = (
    "find|go to|the mop|a red chair|then|,|.|and|or|either|both|in any order|until|before|after|"
    "when|wait for|wait|the bell|between|go home|first|but first|finally|\u00e9\u94c3|-"
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=12))
def test_no_jumble_of_words_raises(words):
    assert isinstance(parse_plan(" ".join(words)), Plan | Refusal | None)


@pytest.mark.parametrize(
    "sentence",
    ["go to the chair with a wooden seat and back", "table, glass", "a seat, the red chair"],
)
def test_what_only_looks_like_a_list_or_a_return_is_one_command(sentence):
    assert parse_plan(sentence) is None
