"""Replies in the forms that real VLMs give them."""

import pytest

from covey.coordination.replies import choice_in, json_in, judgement_in, yes_or_no
from covey.coordination.strategies.goalvlm.chain import read_chances


def test_the_last_json_object_of_a_reply_is_read():
    assert json_in('Like {"a": 0}? So {x}:\n```json\n{"a": {"b": 1}}\n```') == {"a": {"b": 1}}
    assert json_in('{\n "A": 0.6,\n "B": [1, 2, ],\n}') == {"A": 0.6, "B": [1, 2]}
    with pytest.raises(ValueError, match="no JSON"):
        json_in("[1, 2] {")


def test_a_line_break_in_a_string_or_a_megabyte_of_looping_does_not_hide_it():
    assert json_in('{"note": "In the hall.\nNext, the door."}')["note"].endswith("door.")
    assert json_in("{" * 2**20 + '{"a": 1}') == {"a": 1}


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Yes, though there is no bed.", True),
        ("No it is not.", False),
        ("<answer>no</answer>", False),
        ("<|begin_of_box|>Yes<|end_of_box|>", True),
        ("I see no toilet, but it is a bathroom, so **yes**.", True),
        ("No doubt about it: yes.", True),
        ("It is a kitchen.\n\nAnswer: No", False),
    ],
)
def test_a_verdict_is_found_among_other_words(reply, verdict):
    assert yes_or_no(reply) is verdict


@pytest.mark.parametrize("reply", ["Answer yes or no.", "I see no sofa.", "Bed: yes. TV: no.", ""])
def test_a_reply_with_no_one_verdict_is_nonsense(reply):
    with pytest.raises(ValueError, match="neither"):
        yes_or_no(reply)


@pytest.mark.parametrize(
    "reply",
    [
        '{"A": 0.75, "B": 0.25}',
        '{"a": "75%", "b": "25%", "c": null}',
        '{"Frontier A": 3, "frontier_B": 1, "reason": "A is a door."}',
        '{"probabilities": {"A": 0.75, "B": 0.25, "C": 0}}',
        '{"A": 0.75, "B": 0.25, "reasons": {"A": "It is a door."}}',
    ],
)
def test_chances_are_read_however_they_are_put(reply):
    assert read_chances("ABC", reply) == [0.75, 0.25, 0]


@pytest.mark.parametrize("reply", ["{}", '{"A": 0}', '{"A": NaN}', '{"A": 2, "B": -1}'])
def test_chances_that_are_none_are_nonsense(reply):
    with pytest.raises(ValueError, match="no probabilities"):
        read_chances("AB", reply)


def test_choices_and_judgements_are_read_however_they_are_put():
    for two in (2, 2.0, "2", "frontier_2", "Frontier #2"):
        assert choice_in({"r0": two}, "r0", {1: "near", 2: "far"}) == "far"
    judgements = [judgement_in({"is_goal": word}) for word in ("Yes.", False, "UNSURE")]
    assert judgements == ["yes", "no", "unsure"]
