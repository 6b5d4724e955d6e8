"""A mission's goals, as boards that have heard different things derive them."""

import pytest

from covey.coordination.board import Board
from covey.coordination.notes import Claim, PlanNote, encode
from covey.language.automata.sentences import parse_plan

SENTENCE = "find the suitcase, then the printer and a red chair in any order, then everyone go home"


def sides():
    boards = Board("r0"), Board("r1")
    for board in boards:
        board.post(PlanNote.of("m", SENTENCE, parse_plan(SENTENCE)))
    return boards


def tell(board, *events):
    for event in events:
        board.post(board.plans[0].event(event, f"{id(board)}"))


def heal(one, other):
    for source, target in ((one, other), (other, one)):
        for key, payload in source.take_changes():
            target.receive("peer", key, payload)


def ids(goals):
    return [goal.id for goal in goals]


def test_later_steps_are_wanted_under_the_ids_that_they_will_have():
    board, _ = sides()
    assert ids(board.goals) == ["m.suitcase"]
    later = board.wanted[1:]
    tell(board, "done:suitcase")
    assert board.goals == later
    assert [goal.kind for goal in later] == ["category", "description"]


def test_sides_that_came_equally_far_share_their_goals_and_their_work_adds_up():
    one, other = sides()
    tell(one, "done:suitcase")
    tell(other, "done:suitcase")
    assert ids(one.goals) == ids(other.goals) == ["m.printer", "m.red-chair"]
    tell(one, "done:printer")
    tell(other, "done:red-chair")
    heal(one, other)
    assert one.goals == other.goals == []
    assert one.plans[0].homing == other.plans[0].homing
    assert one.plans[0].active == ("home",)


def test_a_step_that_both_sides_did_rests_on_the_likelier_claim():
    for chances in ((0.6, 0.9), (0.9, 0.6)):
        boards = sides()
        where = {"pose": (0, 0, 0), "time_s": 0, "center": (1, 0, 0), "size": (1, 1, 1)}
        for robot, board, chance in zip("ab", boards, chances, strict=True):
            claim = Claim(id=robot, goal_id="m.suitcase", robot=robot, probability=chance, **where)
            board.post(claim)
            board.post(board.plans[0].event("done:suitcase", claim.id))
        heal(*boards)
        assert [each.steps_done(each.plans[0])["suitcase"].probability for each in boards] == [
            0.9
        ] * 2


def test_what_followed_an_undone_step_is_a_new_goal_and_no_longer_done():
    board, _ = sides()
    tell(board, "done:suitcase", "done:printer", "undone:suitcase")
    assert ids(board.wanted) == ["m.suitcase.2", "m.printer.2", "m.red-chair.2"]
    assert not board.plans[0].done


def test_a_cancelled_mission_asks_for_nothing_and_takes_no_event():
    board, _ = sides()
    board.cancel_goal("m")
    assert not board.wanted
    assert not board.is_directed
    assert not board.plans[0].event("done:suitcase")


def test_a_plan_that_cannot_run_is_malformed():
    note = PlanNote.model_construct(id="m", text="it", plan=b"\x81\xa6format\x01")
    with pytest.raises(ValueError, match="plan"):
        Board("r0").receive("r1", "plan/m", encode(note))
