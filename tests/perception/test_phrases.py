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
