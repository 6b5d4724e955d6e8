import pytest

from covey.language import lexicon
from covey.models.vocabulary import NAMES


@pytest.mark.parametrize(
    ("asked", "label", "fit"),
    [
        ("couch", "sofa", 1),
        ("rubbish bin", "Trash_Can", 1),
        ("book shelves", "bookcase", 1),
        ("chests of drawers", "dresser", 1),
        ("theremin", "theremins", 1),
        ("chair", "armchair", 0.8),
        ("furniture", "armchair", 0.8),
        ("lamp", "lava lamp", 0.8),
        ("chair", "chair 2", 0.8),
        ("armchair", "chair", 0.5),
        ("sideboard", "dresser", 0.5),
        ("cereal", "cereal box", 0.5),
        ("tool", "tool box", 0),
        ("table", "table lamp", 0),
        ("can", "trash can", 0),
        ("sofa", "chair", 0),
        ("sofa", "", 0),
    ],
)
def test_a_name_fits_its_synonyms_and_kinds(asked, label, fit):
    assert lexicon.name_fit(asked, label) == fit


def test_the_detectors_labels_answer_to_all_their_names():
    assert min(lexicon.name_fit(name, names[0]) for names in NAMES for name in names) >= 0.8


@pytest.mark.parametrize(
    ("word", "attributes", "fit"),
    [
        ("red", ["wooden", "Dark Red"], 1),
        ("gray", ["grey"], 0.9),
        ("dark", ["black"], 0.9),
        ("red or blue", ["blue"], 1),
        ("red", ["blue"], 0),
        ("metal", ["oak"], 0),
        ("red", ["wooden"], None),
        ("grey", ["silver"], None),
        ("fluffy", ["blue"], None),
        ("red", [], None),
    ],
)
def test_a_look_is_borne_out_denied_or_unchecked(word, attributes, fit):
    assert lexicon.look_fit(word, attributes) == fit


def test_things_have_usual_rooms():
    assert lexicon.rooms_of("fridge") == lexicon.rooms_of("mini fridge") == ("kitchen",)
    assert lexicon.rooms_of("chair") == lexicon.rooms_of("theremin") == ()
