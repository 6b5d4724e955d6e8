import os
import subprocess
import sys

import pytest

from covey.language.needs import Needs
from covey.language.needs.knowledge import KIND_OF, KINDS
from covey.language.parsing import parse
from covey.language.query import Refusal
from tools.measure_needs import answer, trials

HOME = ["sofa", "bed", "sink", "fridge", "phone", "power outlet", "tv", "lamp", "bin", "plant"]
models = pytest.mark.models


@models
@pytest.mark.parametrize(
    ("need", "label"),
    [
        ("I have to charge my phone", "power outlet"),
        ("my phone is dead", "power outlet"),
        ("I have to phone my aunt", "phone"),
        ("my hands are filthy", "sink"),
        ("I'm tired", "bed"),
        ("what keeps food cold", "fridge"),
        ("I'd love a cold beer", "fridge"),
        ("I need to sit down \udcff" + " and rest my legs" * 200, "sofa"),
    ],
    ids=range(8),
)
def test_the_thing_that_serves_comes_first(need, label):
    assert answer(Needs(), need, HOME) == label


@models
@pytest.mark.parametrize(
    ("need", "label"),
    [
        ("I need to print this", "Laser_Printers"),
        ("I need to pee", "WC"),
        ("I would like to grate some cheese", "cheese grater"),
        ("I want to go surfing", "surfboard"),
    ],
)
def test_a_label_needs_no_entry(need, label):
    assert label.lower() not in KIND_OF
    assert answer(Needs(), need, [*HOME, label, "", "(?"]) == label


@models
def test_a_makeshift_serves_when_nothing_better_is_at_hand():
    assert answer(Needs(), "I want to sleep", HOME) == "bed"
    assert answer(Needs(), "I want to sleep", ["sofa", "sink", "lamp"]) == "sofa"


@models
@pytest.mark.parametrize(
    "sentence",
    [
        *("what is the capital of France", "tell me a joke", "hello", "why do people sleep"),
        *("Chairs have four legs", "The floor is clean now", "I'm not hungry", "", "???"),
        "I have already washed my hands",
    ],
)
def test_talk_is_no_need(sentence):
    assert "names no thing, place or need" in Needs().suit(sentence, HOME).reason


@models
@pytest.mark.parametrize("labels", [["phone", "sofa", "sink"], []])
def test_an_unmet_need_says_what_would_meet_it(labels):
    refusal = Needs().suit("I have to charge my phone", labels)
    assert isinstance(refusal, Refusal)
    assert refusal.reason.endswith(("power outlet.", "charger."))


@models
def test_a_denial_may_be_followed_by_a_need():
    assert answer(Needs(), "I'm not hungry, I just want to sleep", HOME) == "bed"


@models
@pytest.mark.parametrize(
    ("need", "names"),
    [
        ("it's pouring outside and I have to go out", {"umbrella"}),
        ("I have to charge my phone", {"charger", "power outlet"}),
    ],
)
def test_robots_look_only_for_what_truly_serves(need, names):
    assert {one.name for one in Needs().remedies(need)} == names


@pytest.mark.parametrize(
    "sentence",
    [
        "The top shelf is too high for me",
        "The plant needs water",
        "The handle has come off the drawer",
        "grandma can't walk that far",
        "I want to plant a sapling",
        "I want to go for a run",
        "too hot",
        "This sign should be sealed in plastic",
    ],
)
def test_a_trouble_is_a_need_and_its_subject_no_target(sentence):
    assert parse(sentence).target.need == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "The robot needs to find the sofa",
        "Alpha must go to the sofa",
        "The sofa must be red",
        "The sofa should be located by the window",
    ],
)
def test_an_order_in_the_third_person_is_no_need(sentence):
    assert parse(sentence).target.name == "sofa"


@models
def test_only_a_close_word_resembles_a_label():
    labels = [*HOME, "bathtub", "bicycle", "christmas tree"]
    assert list(Needs().resemble("xmas tree", labels)) == ["christmas tree"]
    assert not Needs().resemble("canoe", labels)
    assert not Needs().resemble("armchair", labels)


@models
def test_three_in_four_needs_that_were_not_tuned_on_are_met():
    cases = {case[0]: case for case in trials("report")["right thing"]}.values()
    right = [answer(Needs(), need, labels) == label for need, labels, label in cases]
    assert sum(right) >= 0.75 * len(right)


def test_no_name_belongs_to_two_kinds():
    assert sorted(KIND_OF) == sorted(name for names in KINDS for name in names)


def test_offline_with_an_empty_cache_names_the_model_and_the_remedy(tmp_path):
    script = "from covey.language.needs import Needs; Needs().suit('I am cold', ['bed'])"
    empty = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | empty, capture_output=True, text=True
    )
    assert "CoveyError: The model sentence-transformers/all-mpnet-base-v2 (438 MB)" in done.stderr
    assert "covey models fetch" in done.stderr
    assert not any(path.is_dir() for path in (tmp_path / "covey" / "models").iterdir())
