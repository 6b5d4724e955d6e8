"""The referee of missions, given stories that a team might tell."""

import pytest

from covey.coordination.board import Board
from covey.coordination.notes import Claim, PlanNote
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.language.automata.sentences import parse_plan
from covey.sim.cues import Happening, read_cues
from covey.sim.plan_referee import PlanReferee
from tests.harness import rooms, world_of

HOME, AWAY = Pose(1, 1, 0), Pose(4, 1, 0)


def note_of(sentence):
    return PlanNote.of("m", sentence, parse_plan(sentence))


def judged(
    sentence, story, wrong=(), rung=(), ends_at=HOME, removed_s=None, lags=False, other_work=False
):
    """`story` has the events as the team counted them, each step's with when it truly stopped."""
    world = world_of(rooms((0, 0, 6, 4), things=[("chair", Pose(5, 3, 0))]), [HOME])
    (chair,), board = world.scene.objects, Board("r0")
    if removed_s:
        world.time_s = removed_s
        world.remove([chair])
    last = [ends_at, AWAY] if other_work else [AWAY, ends_at]
    world.ticks, world.robots["r0"].trajectory = 200, [HOME, *[AWAY] * 198, *last]
    board.post(note_of(sentence))
    first = board.plans[0]
    for number, each in enumerate(story):
        event, claim_id = each, ""
        if isinstance(each, tuple):
            step, time_s = each
            event, claim_id = f"done:{step}", f"c{number}"
            goal_id = board.plans[0].id_of(step)
            center = chair.box.center if step == "chair" else (1, 3, 0.5)
            where = {"pose": AWAY, "center": center, "size": chair.box.size, "time_s": time_s}
            board.post(Claim(id=claim_id, goal_id=goal_id, robot="r0", probability=1, **where))
        board.post(board.plans[0].event(event, claim_id))
    happenings = [Happening(at_s, "bell") for at_s in rung]
    happenings += [Happening(0, each) for each in story if each == "done:sofa"]
    referee = PlanReferee(
        world, {"r0": HOME.xy}, happenings, lambda _, c, __: c.id not in wrong, other_work
    )
    run = board.plans[0]
    return referee.judge(board, run, [run, first] if lags else [run])


THEN = "find the chair, then the sofa, then go home"
IN_TURN = [("chair", 10), ("sofa", 20), "done:home"]


def test_a_true_story_passes_and_each_kind_of_false_one_fails():
    assert judged(THEN, IN_TURN).is_success

    early = judged(THEN, [("chair", 20), ("sofa", 10), "done:home"])
    assert early.is_complete
    assert not early.is_in_order
    assert not judged(THEN, IN_TURN, ends_at=AWAY).is_in_order
    assert judged(THEN, IN_TURN, other_work=True).is_success
    assert not judged(THEN, IN_TURN, other_work=True, ends_at=AWAY).is_in_order

    mistaken = judged(THEN, IN_TURN, wrong=["c1"])
    assert mistaken.is_in_order
    assert not mistaken.is_right

    lagging = judged(THEN, IN_TURN, lags=True)
    assert (lagging.is_complete, lagging.is_agreed) == (False, False)


def test_steps_in_any_order_may_come_in_any_and_none_before_its_bell():
    sentence = "wait for the bell, then find the chair and the sofa in any order"
    story = ["bell", ("chair", 20), ("sofa", 10)]
    assert judged(sentence, story, rung=[5]).is_success
    assert not judged(sentence, story, rung=[15]).is_in_order


def test_a_thing_that_is_taken_away_must_be_found_again_unless_the_mission_was_over():
    sentence = "find the chair, then the sofa"
    assert judged(sentence, IN_TURN[:2], removed_s=25).is_success
    assert not judged(sentence, IN_TURN[:2], removed_s=15).is_in_order
    again = [("chair", 10), "undone:chair", ("chair", 30), ("sofa", 40)]
    assert judged(sentence, again, removed_s=15).is_success


def test_a_step_that_an_operator_passed_is_not_called_right():
    verdict = judged(THEN, [("chair", 10), "done:sofa", "done:home"])
    assert (verdict.is_in_order, verdict.is_right) == (True, None)


def test_a_wrong_claim_that_was_put_right_is_forgiven():
    story = [("chair", 10), "undone:chair", ("chair", 30), ("sofa", 40), "done:home"]
    assert judged(THEN, story, wrong=["c0"]).is_success


@pytest.mark.parametrize(
    ("text", "said"), [("bell", "bell@60"), ("bel@5", "'bell'"), ("bell@300", "--ticks")]
)
def test_an_event_that_could_never_count_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        read_cues([text], [note_of("wait for the bell, then go home")], limit_s=250)
