from functools import cache

import numpy as np
import pytest

from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.language.command import Command
from covey.language.parsing import parse
from covey.language.query import Query, Suited, Thing
from covey.language.seeking import Seeker
from tests.perception.stage import ColourWorker, Prop, photograph

RIGHT_CHAIR = Prop("chair", Box((2.5, -2.5, 0.6), (0.6, 0.6, 1.2)))
MIDDLE_CHAIR = Prop("chair", Box((2.5, -0.8, 0.45), (0.5, 0.5, 0.9)))
LEFT_CHAIR = Prop("chair", Box((2.5, 1.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((2.5, 2.0, 0.35), (1.0, 1.0, 0.7)))
CUP = Prop("cup", Box((2.3, 2.0, 0.78), (0.12, 0.12, 0.15)))
CHAIRS = [RIGHT_CHAIR, MIDDLE_CHAIR, LEFT_CHAIR]
ALL = [*CHAIRS, TABLE, CUP]
DOORWAY = Pose(-1.0, -0.7, 0.0)


@cache
def view(props, y):
    return photograph(props, 0.3, y)


def survey(props, command, vantage=DOORWAY):
    """A seeker after two good looks at each prop, and the command's goal."""
    if isinstance(command, str):
        command = Command(readings=(parse(command),))
    goal = command.goal("g", "said")
    seeker, worker = Seeker("a", 5.0), ColourWorker()
    seeker.vantages = {goal.id: vantage}
    worker.finish(seeker, seeker.want([goal]))
    for y in {prop.box.center[1] for prop in props}:
        for aside_m in (-0.3, 0.3):
            worker.finish(seeker, seeker.see(view(tuple(props), y + aside_m), force=True))
    return seeker, goal


def prop_of(candidate):
    return min(ALL, key=lambda prop: np.abs(prop.box.low - candidate.box.low).sum())


def convincing(seeker, goal):
    return {prop_of(each) for each in seeker.candidates(goal) if each.probability >= 0.5}


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("head over to a chair", CHAIRS),
        ("the chair next to the table", [LEFT_CHAIR]),
        ("a chair that is not next to the table", [RIGHT_CHAIR, MIDDLE_CHAIR]),
        ("the chair next to the table with a cup on it", [LEFT_CHAIR]),
        ("the middle chair", [MIDDLE_CHAIR]),
        ("the third chair from the left", [RIGHT_CHAIR]),
        ("the chair farthest from the table", [RIGHT_CHAIR]),
        ("the nearest chair", [MIDDLE_CHAIR]),
        ("the tallest chair", [RIGHT_CHAIR]),
        ("whatever is on the table", [CUP]),
        ("the table without a cup", []),
        ("the chair on the table", []),
        ("the fourth chair from the left", []),
    ],
)
def test_only_what_a_command_means_convinces(sentence, meant):
    assert convincing(*survey(ALL, sentence)) == set(meant)


def test_left_is_as_seen_from_the_vantage():
    seeker, goal = survey(CHAIRS, "the leftmost chair")
    assert convincing(seeker, goal) == {LEFT_CHAIR}
    seeker.vantages = {goal.id: Pose(3.9, -0.7, np.pi)}
    assert convincing(seeker, goal) == {RIGHT_CHAIR}


def test_a_thing_whose_anchor_is_unseen_is_worth_a_look_and_no_claim():
    seeker, goal = survey([TABLE], "the table with a cup on it")
    best = seeker.candidates(goal)[0]
    assert best.probability < 0.1
    assert best.hope > 0.12


def test_a_comparison_is_open_while_a_frontier_could_hide_a_better_answer():
    far, near = (9.0, 9.0), (-1.0, 1.0)
    for sentence, is_open in [
        ("the tallest chair", [False, True, True]),
        ("the nearest chair", [False, False, True]),
        ("a chair", [False, False, False]),
    ]:
        seeker, goal = survey(CHAIRS, sentence)
        for frontiers, expected in zip([[], [far], [far, near]], is_open, strict=True):
            seeker.frontiers = frontiers
            assert seeker.is_provisional(goal) == expected, (sentence, frontiers)


def test_a_descriptions_wrong_details_only_rank():
    seeker, goal = survey(
        ALL, "It is a chair. It stands next to a table, and I think there is a canoe behind it."
    )
    assert prop_of(seeker.candidates(goal)[0]) == LEFT_CHAIR
    assert LEFT_CHAIR in convincing(seeker, goal)


def test_a_need_is_met_by_any_thing_that_suits_it():
    suited = (Suited(name="canoe", fit=1), Suited(name="cup", fit=0.9))
    need = Command(readings=(Query(target=Thing(need="I am thirsty", suited=suited)),))
    assert convincing(*survey(ALL, need)) == {CUP}


def test_a_place_is_located_once_its_anchor_is_seen():
    seeker, goal = survey(CHAIRS, "1 m to the right of the table")
    assert seeker.place(goal) is None
    seeker, goal = survey(ALL, "1 m to the right of the table", Pose(0.0, 2.0, 0.0))
    located = seeker.place(goal)
    x, y, _ = located.belief.peak
    assert TABLE.box.low[0] <= x <= TABLE.box.high[0]  # only its near side was seen
    assert y == pytest.approx(1.0, abs=0.1)
    assert located.probability > 0.8
    assert not convincing(seeker, goal)


@pytest.mark.parametrize("sentence", [None, "the nearest chair"])
def test_many_goals_take_turns_to_hear_news_but_the_one_in_hand_never_waits(sentence):
    command = sentence and Command(readings=(parse(sentence),))
    ids = [f"g{n}" for n in range(12)]
    goals = [command.goal(n, "said") if command else Goal(n, "category", "chair") for n in ids]
    seeker, worker = Seeker("a", 5.0), ColourWorker()
    seeker.vantages = dict.fromkeys(ids, DOORWAY)
    worker.finish(seeker, seeker.want(goals))
    assert not any(map(seeker.candidates, goals))
    seeker.checks()

    def after_a_step():
        seeker.take_turns(goals, in_hand=goals[3])
        return {goal for goal in goals if seeker.candidates(goal)}

    seeker.take_turns(goals, in_hand=None)
    for job in seeker.see(view((LEFT_CHAIR,), 1.0), force=True):
        seeker.accept(worker.run(job))
    assert after_a_step() == {*goals[8:], goals[3]}
    assert len(after_a_step()) == 8
    assert len(after_a_step()) == 12
