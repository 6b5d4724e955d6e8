import numpy as np
import pytest

from covey.models.vocabulary import WORDS
from covey.perception import phrases


@pytest.mark.parametrize(
    ("description", "subject", "noun"),
    [
        ("The green chair beside the desk", "green chair", "chair"),
        ("a black office chair with wheels", "black office chair with wheels", "office chair"),
        ("the wooden chest of drawers, in the hall", "wooden chest of drawers", "chest of drawers"),
        ("the lamp on the table.", "lamp", "lamp"),
    ],
)
def test_a_description_is_of_its_subject_and_not_of_its_neighbour(description, subject, noun):
    assert phrases.subject(description) == subject
    assert phrases.noun(subject) == noun


def test_synonyms_and_relatives_are_not_rivals():
    words = np.array(WORDS)
    assert words[phrases.synonyms("fridge")].tolist() == ["refrigerator"]
    assert words[phrases.synonyms("chairs")].tolist() == ["chair"]
    assert words[phrases.relatives("dining table")].tolist() == ["table", "dining table"]
    assert "armchair" in words[phrases.relatives("chair")]


@pytest.mark.parametrize(
    ("description", "subject", "neighbours"),
    [
        ("the green chair beside the desk", "green chair", [("near", "desk")]),
        ("a lamp that is standing on top of my nightstand", "lamp", [("on", "nightstand")]),
        ("the bin right under the sink, in the kitchen", "bin", [("under", "sink")]),
        ("the picture hanging on the wall above the red sofa", "picture", [("above", "red sofa")]),
        ("the big, black box to the left of a bed", "big black box", [("near", "bed")]),
        ("a stool between the tv and the bed", "stool", [("near", "tv"), ("near", "bed")]),
        ("the cup on the desk by the window", "cup", [("on", "desk")]),
        ("the cup on the desk, next to the lamp", "cup", [("on", "desk"), ("near", "lamp")]),
        ("the sofa by the black and white table", "sofa", [("near", "black and white table")]),
        ("the chair in the living room", "chair", []),
        ("the crib in the nursery", "crib", []),
        ("the bucket by the broom", "bucket", [("near", "broom")]),
        ("the vase near the harp", "vase", [("near", "harp")]),
        ("the white built in wardrobe", "white built-in wardrobe", []),
        ("the chair on the left", "chair", []),
        ("the chair far from the desk", "chair", []),
        ("the chair that is not next to the desk", "chair", []),
        ("the sofa in dark blue", "sofa", []),
    ],
)
def test_neighbours_are_read_as_people_say_them(description, subject, neighbours):
    assert phrases.subject(description) == subject
    assert phrases.neighbours(description) == neighbours


def test_an_unknown_noun_keeps_all_but_its_looks():
    assert phrases.noun("dark green lawn mower") == "lawn mower"
