import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.language.parsing import parse, readings
from covey.language.parsing.phrases import PHRASES
from covey.language.query import Query, Refusal, Thing
from covey.language.wording import describe

NAMES = ["chair", "table", "sofa", "window", "door", "fridge", "hose", "washing machine"]
LINES = (Path(__file__).parent / "sentences.txt").read_text().splitlines()


@pytest.mark.parametrize(("sentence", "meant"), [x.split(" => ") for x in LINES if " => " in x])
def test_a_sentence_is_understood(sentence, meant):
    assert describe(parse(sentence, NAMES)) == meant


NOT_READ_IN_PART = {
    "more than one target": ["sofa, bed, toilet", "the sofa; the bed", "red chair, blue chair"],
    "cannot test a condition": [
        "find the sofa; if it is not there find the bed",
        "Find the sofa. If you can't find it, go to the bed.",
        "find the sofa, otherwise the bed",
        "go to the sofa if the door is open",
        "go to the sofa unless it is occupied",
    ],
    "is one thing": ["find all the chairs", "visit each chair", "both chairs", "find 3 red chairs"],
    "has no unit": ["two to the right of the fridge", "the cup 2 behind the tv", "go forward 2"],
    "cannot repeat": ["go to the sofa twice", "go back and forth between the sofa and the bed"],
    "no clock": ["go to the sofa in 5 minutes", "in ten minutes, find the mop"],
    "no thing or place": ["go far away", "go somewhere else, please", "go faster", "follow me"],
    "where not to go": ["go anywhere but the kitchen", "anything but the sofa", "leave the hall"],
}


@pytest.mark.parametrize(
    ("sentence", "reason"), [(s, why) for why, said in NOT_READ_IN_PART.items() for s in said]
)
def test_what_changes_the_request_is_not_passed_over(sentence, reason):
    assert reason in parse(sentence, NAMES).reason


def test_the_manuals_examples_are_true():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    rows = re.findall(
        r"^\| (?!Sentence|`)(.+) \| (.+) \|$", manual.split("## From Python")[0], re.M
    )
    assert len(rows) > 20
    assert [(sentence, describe(parse(sentence))) for sentence, _ in rows] == rows


@pytest.mark.parametrize(
    ("said", "metres"),
    [
        ("2m", 2),
        ("1,5 m", 1.5),
        ("1½ metres", 1.5),
        ("half a metre", 0.5),
        ("three quarters of a meter", 0.75),
        ("one and a half metres", 1.5),
        ("a foot and a half", 0.4572),
        ("one point five meters", 1.5),
        ("one metre fifty", 1.5),
        ("a hundred and twenty-five centimetres", 1.25),
        ("a couple of yards", 1.8288),
        ("3 ft 6 in", 1.0668),
        ("5'6\"", 1.6764),
        ("5'", 1.524),
        ("6 in", 0.1524),
        ("1,200 mm", 1.2),
    ],
)
@pytest.mark.parametrize("link", ["in front of", "left of"])
def test_distances_come_in_any_usual_unit(said, metres, link):
    (clause,) = parse(f"go {said} {link} the sofa").target.clauses
    assert (clause.link, clause.distance_m) == (link, pytest.approx(metres))


@pytest.mark.parametrize(
    "sentence",
    [
        "I have to charge my phone",
        "somewhere to sit",
        "my hands are dirty",
        "I need a nap",
        "I want to read a book",
        "I need a cup of coffee",
        "I need my phone charged",
        "I'm going to wash the dishes",
        "I can't reach the top shelf",
        "I spilled my drink on the table",
        "the plant by the window is dying",
        "go to the appliance that keeps food cold",
        "take me somewhere I can wash my hands",
        "Where should I put these books?",
        "What can I use to clean the floor?",
        "Water the plants",
        "I'd love a glass of red",
        "This cake will spoil if it stays out",
        "feeling cold",
        "dirty hands",
    ],
)
def test_a_noun_in_a_need_is_not_its_target(sentence):
    assert parse(sentence, NAMES).target == Thing(need=sentence)


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("what is the capital of France?", "question"),
        ("how many chairs are there?", "question"),
        ("thanks, that was great", "no motion"),
        ("hello", "no thing or place"),
        ("go to the", "no thing or place"),
        ("don't go to the sofa", "where not to go"),
        ("I don't want you to go to the sofa", "where not to go"),
        ("stay away from the stairs", "where not to go"),
        ("open the fridge", "can only go"),
        ("go -2 m left of the sofa", "negative"),
        ("go 99999 m left of the sofa", "out of range"),
        ("go 2 m north of the sofa", "no north"),
        ("go to the sofa and then the bed", "more than one target"),
        ("first the red chair, then the blue chair", "more than one target"),
        ("Go to the door. After that, go to the sofa.", "more than one target"),
        ("go to the sofa and the bed", "more than one target"),
        ("go to the hall, then the kitchen", "more than one target"),
        ("the chair closer to the door than to the window", "comparison"),
        ("go to the chair that is the same colour as the sofa", "comparison"),
        ("go to the chair taller than 2 m", "comparison"),
        ("the lamp by the sofa or the door or the window", "too many parts"),
        ("go to the table as big as the sofa", "comparison"),
        ("go to the door, the sofa and the table", "more than one target"),
        ("the chair on the left, then the one on the right", "more than one target"),
        ("before going to the door, go to the sofa", "more than one target"),
        ("the cup on the sofa or under the table", "two relations"),
        ("washer and dryer", "more than one target"),
        ("I went to the shops yesterday", "the past"),
        ("a third of the way from the sofa to the door", "half of the way"),
        ("move 2 m sidelong, 1 m left", "no thing or place"),
        ("move the sofa", "only itself"),
        ("thanks for going to the sofa", "no motion"),
        (" ", "no words"),
        pytest.param("go to the sofa " * 200, "too long", id="huge"),
        ("去沙发那里", "English"),
        ("asdf qwer zxcv", "English"),
    ],
)
def test_what_is_no_request_gets_its_reason(sentence, reason):
    assert reason in parse(sentence, NAMES).reason


def test_given_names_are_nouns_and_are_not_mended():
    assert parse("go to the walk in freezer", ["Walk-in_Freezers"]).target.name == "walk in freezer"
    assert parse("go to the tabel", ["tabel"]).target.name == "tabel"
    assert parse("go to the thermin", ["theremin"]).target.name == "theremin"


@pytest.mark.parametrize("label", ["left speaker", "top shelf", "front door", "FarGate"])
@pytest.mark.parametrize("link", ["on", "behind", "near"])
def test_a_label_may_start_with_a_word_of_the_grammar(label, link):
    name = label.replace("FarGate", "far gate")
    assert describe(parse(f"the cup {link} the {name}", [label])) == f"cup, {link}: {name}"
    assert describe(parse(f"the {name}", [label])) == name


def test_a_labels_last_word_can_be_pointed_back_to():
    meant = parse("There are two cylinders. Go to the left one.", ["gas cylinder"])
    assert describe(meant) == "cylinder, leftmost"


def test_a_number_in_a_label_is_told_from_a_distance():
    assert parse("go to rack number 2", ["Rack 2"]).target.name == "rack 2"
    assert parse("go to the rack 2 m from the door", ["Rack 2"]).target.name == "rack"


def test_an_ambiguous_sentence_has_each_reading():
    assert list(map(describe, readings("the cup on the table near the door"))) == [
        "cup, on: (table, near: door)",
        "cup, on: table, near: door",
    ]


def test_a_wish_for_any_such_thing_may_be_a_need():
    apple, need = readings("I'd like an apple")
    assert (apple.target.name, need.target.need) == ("apple", "I'd like an apple")
    assert len(readings("I'd like the apple")) == 1


def _phrases_by_kind():
    kinds = {"noun": ["chair", "tables", "floor"], "other": ["zebra", "0", "2", "3 m", ",", "."]}
    for phrase, token in PHRASES.items():
        kinds.setdefault(token.kind, []).append(" ".join(phrase))
    return kinds.values()


PHRASE = st.one_of(*map(st.sampled_from, _phrases_by_kind()), st.just("the chair"))
SOUP = st.builds(
    lambda start, phrases: " ".join([start, *phrases]),
    st.sampled_from(["", "go", "go to the chair", "go 2 m", "I need"]),
    st.lists(PHRASE, max_size=25),
)


@settings(max_examples=1000, deadline=None, derandomize=True)
@given(SOUP | st.text(), st.lists(st.text(max_size=80), max_size=2))
def test_any_text_gives_a_query_that_can_be_sent_or_a_refusal(sentence, names):
    meant = parse(sentence, names)
    if isinstance(meant, Refusal):
        assert meant.reason
    else:
        assert describe(meant)
        assert Query.model_validate_json(meant.model_dump_json()) == meant


@pytest.mark.parametrize(
    "piece", ["by the cup ", "between the cup and ", "between a cup ", "go to it ", "not the one "]
)
def test_endless_nesting_is_cut_short(piece):
    meant = parse("go to the chair " + piece * (1900 // len(piece)))
    assert Query.model_validate_json(meant.model_dump_json()).target.name == "chair"


@pytest.mark.parametrize("noun", ["trowel", "dowel", "pointer", "ink", "hopper", "pew", "barrow"])
def test_a_real_noun_is_not_mended_into_a_label_or_a_look(noun):
    assert parse(f"go to the {noun}", ["towel", "printer", "sink"]).target.name == noun
