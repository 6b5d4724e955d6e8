import math
from dataclasses import replace

import pytest

from covey.core.geometry import Pose
from covey.language.asking import Asker
from tests.language.flat import CHAIR, CUP, FLAT, TABLE, item, setting

MEANT = {
    "go to the chair": "chair:middle",
    "the couch": "sofa",
    "the blue chair": "chair:middle",
    "the chair that is not red": "chair:middle",
    "the green cup": "cup:floor",
    "the purple cup": "cup:shelf",  # its colour is not known
    "the big table": "table:big",
    "the small table": "table:small",
    "the tall lamp": "lamp:floor",
    "the tallest plant": "plant:right",
    "the plant that is shorter than the sofa": "plant:front",
    "the lamp taller than the sofa": "lamp:floor",
    "the cup on the sofa or the bookcase": "cup:shelf",
    "the cup on the piano or the bookcase": "cup:shelf",
    "the highest lamp": "lamp:hanging",
    "the cup on the table": "cup:table",
    "the cup on the bookcase": "cup:shelf",
    "the cup in the bookcase": "cup:shelf",
    "the cup on the floor": "cup:floor",
    "the pillow on the sofa": "pillow",
    "the box under the table": "box:under",
    "the box that is not under the table": "box:free",
    "the lamp on the table": "lamp:table",
    "the lamp above the table": "lamp:hanging",
    "the lamp next to the table": "lamp:floor",
    "the table with a lamp": "table:small",
    "the table without a lamp": "table:big",
    "the table with a cup on it": "table:big",
    "the table with a box under it": "table:big",
    "the table with two chairs": "table:big",
    "the table with the most chairs": "table:big",
    "the table with the fewest chairs": "table:small",
    "the table without a piano": "table:big",
    "the red chair next to the glass table": "chair:right",
    "the chair next to the table with a lamp on it": "chair:right",
    "the chair next to the blue chair": "chair:left",
    "the chair nearest to the blue chair": "chair:left",
    "the chair farthest from the fridge": "chair:left",
    "the plant within 1.55 m of the sofa": "plant:front",
    "the leftmost chair": "chair:left",
    "the second chair from the right": "chair:middle",
    "the middle chair": "chair:middle",
    "the chair on my right": "chair:right",
    "the plant on your right": "plant:right",  # far ahead, and only a little to that side
    "the plant to the left of the sofa": "plant:left",
    "the plant to the right of the sofa": "plant:right",
    "the plant in front of the sofa": "plant:front",  # the sofa has its back to the robot
    "the plant between the sofa and the tv": "plant:front",
    "the chair between two other chairs": "chair:middle",
    "whatever is on the sofa": "pillow",
    "the bin in the kitchen": "trash can:kitchen",
    "the bin in the bathroom": "trash can:bathroom",
}
REASONS = {
    "the piano": "there is no piano",
    "the green chair": "there are 3 chairs, and none is green",
    "the purple cup on the sofa": "there is 1 possibly purple cup, and it is not on the sofa",
    "the red sofa": "there is 1 sofa, and it is not red",
    "the chair next to the piano": "there is no piano",
    "the chair next to the toilet": "there are 3 chairs, and none is near the toilet",
    "whatever is on the stove": "there are 25 objects, and none is on the stove",
    "the box on the table": "there are 2 boxes, and none is on the table",
    "the table with three chairs": "there are 2 tables, and none is one with 3 chairs",
    "the fourth chair from the left": "there are 3 chairs, so none is number 4",
    "the sofa nearest to the sofa": "there is no other sofa",
}


def moved(scene, frame):
    items = [
        replace(one, box=one.box.moved(frame), yaw=None if one.yaw is None else one.yaw + frame.yaw)
        for one in scene.items
    ]
    return setting(*reversed(items), robot=frame @ scene.robot)


@pytest.mark.parametrize("scene", [FLAT, moved(FLAT, Pose(4e5, -30, math.pi))], ids=["", "moved"])
def test_each_sentence_finds_its_object_in_any_frame(scene):
    asker = Asker(scene)
    assert {sentence: asker.ask(sentence).object for sentence in MEANT} == MEANT


def test_no_answer_comes_with_its_reason():
    answers = {sentence: Asker(FLAT).ask(sentence) for sentence in REASONS}
    assert {sentence: answer.reason for sentence, answer in answers.items()} == REASONS
    assert {(answer.object, answer.point) for answer in answers.values()} == {(None, None)}


def test_sides_are_those_of_the_robot_when_it_turns_to_look():
    behind = Asker(replace(FLAT, robot=Pose(0, 0, math.pi)))
    assert behind.ask("the leftmost chair").object == "chair:left"
    assert behind.ask("the chair on my left").object == "chair:right"
    opposite = Asker(replace(FLAT, robot=Pose(14, 0, math.pi)))
    assert opposite.ask("the plant to the left of the sofa").object == "plant:right"
    amid = Asker(setting(item("chair:left", -0.5, 2, CHAIR), item("chair:right", -0.5, -2, CHAIR)))
    assert amid.ask("the leftmost chair").object == "chair:left"


def test_an_exact_label_wins_but_orderings_count_all_that_are_called_chairs():
    asker = Asker(
        setting(
            item("office chair", 2, 2, CHAIR),
            item("chair:middle", 5, 0, CHAIR),
            item("chair:right", 5, -2, CHAIR),
            item("mug", 3, 0, CUP),
            item("cup", 1, 0, CUP),
        )
    )
    assert asker.ask("the chair").object == "chair:middle"
    assert asker.ask("the second chair from the left").object == "chair:middle"
    assert asker.ask("a seat").object == "office chair"
    assert asker.ask("the mug").object == "mug"


def test_a_chair_between_two_tables_counts_only_for_the_nearer():
    tables = item("table:one", 3, 0, TABLE), item("table:two", 5.2, 0, TABLE)
    chairs = [item(f"chair:{x}", x, 0, CHAIR) for x in (2.2, 4.45, 6.0)]
    asker = Asker(setting(*tables, *chairs))
    assert asker.ask("the table with two chairs").object == "table:two"
    assert asker.ask("the table with only one chair").object == "table:one"


def test_a_chair_is_in_front_of_its_own_desk_and_not_of_the_next():
    desks = item("desk:taken", 4, 0, TABLE), item("desk:free", 4, -3, TABLE)
    asker = Asker(setting(*desks, item("chair", 3.2, 0, CHAIR)))
    assert asker.ask("the desk without a chair in front of it").object == "desk:free"


def test_the_reading_that_singles_one_out_is_taken():
    cups = [item(f"cup:{y}", 4, y, CUP, foot=0.75) for y in (0, 0.5)]
    laptop = item("laptop", 4, 0.7, (0.3, 0.2, 0.03), foot=0.75)
    chairs = item("chair:close", 2.8, 0, CHAIR), item("chair:tucked", 4.7, 0, CHAIR)
    asker = Asker(setting(item("table", 4, 0, TABLE), laptop, *cups, *chairs))
    assert asker.ask("the cup on the table next to the laptop").object == "cup:0.5"
    assert asker.ask("the chair by the table closest to me").object == "chair:close"


def test_a_description_s_wrong_details_only_rank():
    said = "It is a green chair. It stands by a glass table, and I think there is a piano near it."
    assert Asker(FLAT).ask(said).object == "chair:right"
    said = "It is a little table, made of wood. I think that there is a piano near it."
    assert Asker(FLAT).ask(said).object == "table:big"


def test_with_no_objects_only_the_robot_is_an_anchor():
    asker = Asker(setting())
    assert asker.ask("the chair").reason == "there is no chair"
    assert asker.ask("go forward 2 m").point == pytest.approx((2, 0, 0))


@pytest.mark.models
def test_a_need_is_met_by_what_serves_it():
    assert Asker(FLAT).ask("I must keep this yoghurt cold").object == "refrigerator"


def test_a_chair_tucked_under_a_desk_is_under_it():
    chairs = item("chair:free", 1, 0, CHAIR), item("chair:tucked", 3.5, 0, CHAIR)
    asker = Asker(setting(item("desk", 4, 0, TABLE), *chairs))
    assert asker.ask("the chair under the desk").object == "chair:tucked"
