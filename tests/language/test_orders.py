import pytest

from covey.language.automata.wording import order_in_words
from covey.language.given import read_sentence
from covey.language.orders import addressee, why_no_goal
from covey.language.understanding import RefusedError


@pytest.mark.parametrize(
    ("said", "command"),
    [
        ("Everyone stop!", "covey stop"),
        ("STOP STOP STOP", "covey stop"),
        ("r1, stop moving right now", "covey stop"),
        ("all robots hold position", "covey stop"),
        ("Don\u2019t move.", "covey stop"),
        ("stay where you are", "covey stop"),
        ("resume", "covey resume"),
        ("ok, carry on", "covey resume"),
        ("cancel the mission", "covey mission cancel"),
        ("r0 go home", "covey home"),
        ("send robot 2 home", "covey home"),
        ("explore the house", "covey goal list"),
    ],
)
def test_an_order_never_becomes_a_search(said, command):
    with pytest.raises(RefusedError, match=f"Nothing was sent.*{command}"):
        read_sentence(said)


@pytest.mark.parametrize(
    "said",
    [
        "stop sign",
        "bus stop",
        "stop at the sofa",
        "the stand",
        "2m back",
        "emergency exit",
        "all go home",
    ],
)
def test_an_orders_words_may_be_part_of_a_goal(said):
    assert why_no_goal(said) is None


@pytest.mark.parametrize(
    ("said", "robot"),
    [
        ("R1 back up 1 m", "r1"),
        ("tell r1 to find the mop", "r1"),
        ("find the sofa, then r1 goes to the bed", "r1"),
        ("Spot, the sofa please", "spot"),
        ("spot go to the sofa", "spot"),
        ("spot between the sofa and the door", None),
        ("r10 sticker", None),
    ],
)
def test_a_robot_that_is_told_to_do_it_is_noticed(said, robot):
    assert addressee(said, ["r1", "spot"]) == robot


@pytest.mark.parametrize(
    ("said", "order"),
    [
        ("find the bed after the sofa", "sofa, then bed"),
        ("find the sofa and the bed, then go home", "(sofa and bed in any order), then home"),
        ("wait for the bell, then the sofa or the bed", "wait for bell, then (sofa or bed)"),
        ("find the mop until the bell rings", "mop until bell"),
    ],
)
def test_a_missions_order_and_waits_are_shown(said, order):
    assert order_in_words(read_sentence(said).plan) == order
