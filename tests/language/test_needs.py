import pytest

from covey.language.needs import Needs
from covey.language.query import Refusal

pytestmark = pytest.mark.models

HOME = ["sofa", "bed", "sink", "fridge", "phone", "power outlet", "tv", "lamp", "bin", "plant"]


@pytest.fixture(scope="module")
def needs():
    return Needs()


@pytest.mark.parametrize(
    ("need", "label"),
    [("I have to charge my phone", "power outlet"), ("my hands are filthy", "sink")],
)
def test_the_thing_that_serves_comes_first(needs, need, label):
    assert next(iter(needs.suit(need, HOME))) == label


@pytest.mark.parametrize("sentence", ["what is the capital of France", "tell me a joke", "hello"])
def test_talk_is_no_need(needs, sentence):
    assert isinstance(needs.suit(sentence, HOME), Refusal)
