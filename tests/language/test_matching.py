import numpy as np
import pytest

from covey.language.grounding import Layout, Matcher, NoAnswerError
from covey.language.query import Look, Refusal, Relation, Thing
from tests.language.flat import CHAIR, CUP, TABLE, item, setting

ROW = Layout.of(setting(*(item(f"?:{x}", x, 0, CHAIR) for x in (1, 2, 3, 4))))
RED_CHAIR = Thing(name="chair", looks=(Look(word="red"),))


class Scores:
    """Evidence as a detector gives it."""

    def __init__(self, **chances):
        self._chances = chances

    def is_a(self, word):
        return np.array(self._chances[word], float)

    has_look = is_room = tells_of = is_a

    def suits(self, need):
        return Refusal(reason="no model")


@pytest.mark.parametrize(
    ("red", "row"),
    [([1, 0.1, 0.9, None], 2), ([1, 0.1, 0.2, None], 3), ([1, 0.9, 0.9, 0.9], 1)],
    ids=["seen beats unchecked", "unchecked beats seen not to be", "a tie goes to the nearest"],
)
def test_a_detector_s_scores_choose(red, row):
    assert Matcher(ROW, Scores(chair=[0.2, 0.8, 0.8, 0.8], red=red)).best(RED_CHAIR) == row


def test_evidence_against_excludes_in_a_command_and_ranks_in_a_description():
    scores = Scores(chair=[0.2, 0.8, 0.8, 0.8], red=[1, 0.1, 0.3, 0.1])
    with pytest.raises(NoAnswerError, match="there are 3 chairs, and none is red"):
        Matcher(ROW, scores).best(RED_CHAIR)
    assert Matcher(ROW, scores, is_description=True).best(RED_CHAIR) == 2


def test_a_cup_in_a_box_that_covers_only_the_seen_part_of_a_table_is_on_it():
    layout = Layout.of(
        setting(
            item("table", 3, 0, TABLE),
            item("cup:beside", 2.4, 0, CUP),
            item("cup:edge", 3.49, 0, CUP, foot=0.86),
        )
    )
    on_table = Relation(link="on", anchors=(Thing(name="table"),))
    scores = Scores(table=[0.9, 0, 0], cup=[0, 0.9, 0.7])
    assert Matcher(layout, scores).best(Thing(name="cup", relations=(on_table,))) == 2
