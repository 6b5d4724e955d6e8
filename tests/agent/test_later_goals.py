"""Whole minds that are given a goal after exploring, whose thing may move or be rejected."""

import math

import pytest

from covey.coordination.notes import Claim
from covey.coordination.search import GoalStatus, State
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from tests.agent.directing import Operator
from tests.agent.test_claiming import staged
from tests.perception.stage import ColourWorker, Prop, goal


def chair_at(x, y):
    return Prop("chair", Box((x, y, 0.45), (0.5, 0.5, 0.9)))


def explored(props):
    team = staged(props, [Pose(-2, -2, 0), Pose(2, 2, 0)], ColourWorker(), wanted=())
    come_to_rest(team)
    return team


def come_to_rest(team):
    team.run(10, until=lambda: not team.finished)  # a resting robot looks only now and then
    team.run(2)
    assert team.run(200, until=lambda: team.finished)


def ask_for_the_chair(team):
    team.assign([goal("chair")])
    come_to_rest(team)


def driven_m(team):
    return {name: robot.path_m for name, robot in team.robots.items()}


def standing(team):
    (claim,) = {mind.knowledge.board.standing("chair") for mind in team.minds.values()}
    return claim


def statuses(team):
    return {status.goals["chair"] for status in team.statuses.values()}


def claims_made(team):
    return team.minds["r0"].knowledge.board.notes(Claim)


def test_the_nearest_robot_goes_straight_to_what_only_a_teammate_saw():
    chair = chair_at(3.2, 3.2)
    team = staged([chair], [Pose(2, -2.8, 0), Pose(1, 1, 0)], ColourWorker(), wanted=())
    searches = {name: mind.search.step for name, mind in team.minds.items()}
    team.send("r0", None)
    assert team.run(200, until=lambda: team.statuses["r1"].state is State.FINISHED)
    team.send("r1", (-3.2, -1))
    team.minds["r1"].search.state = State.EXPLORING
    assert team.run(80, until=lambda: team.is_at("r1", (-3.2, -1)))
    for name, step in searches.items():
        team.minds[name].search.step = step
    come_to_rest(team)
    (known,) = team.minds["r0"].knowledge.perceiver.objects()
    assert team.minds["r0"].knowledge.perceiver.crop(known.box) is None

    before_m, began = driven_m(team), team.robots["r0"].pose
    ask_for_the_chair(team)
    claim, after_m = standing(team), driven_m(team)
    assert claim.robot == "r0"
    assert math.dist(claim.made_at.xy, chair.box.xy) < 2
    assert after_m["r0"] - before_m["r0"] < 1.15 * math.dist(began.xy, claim.made_at.xy)
    assert after_m["r1"] - before_m["r1"] < 0.1


def test_a_thing_is_followed_as_it_is_moved_before_the_goal_and_after_the_claim():
    props = [chair_at(3.2, 3.2)]
    team = explored(props)
    props[:] = [chair_at(-3.2, 3.2)]
    ask_for_the_chair(team)
    (claim,) = claims_made(team)  # none at the empty place
    assert claim.box.xy == pytest.approx((-3.2, 3.2), abs=0.3)

    props[:] = [chair_at(3.2, -3.2)]
    come_to_rest(team)
    assert standing(team).box.xy == pytest.approx((3.2, -3.2), abs=0.3)
    assert statuses(team) == {GoalStatus.FOUND}
    assert [each.label for each in team.minds["r1"].knowledge.perceiver.objects()] == ["chair"]


def test_a_thing_that_was_taken_away_is_searched_for_and_never_claimed():
    props = [chair_at(3.2, 3.2)]
    team = explored(props)
    assert team.minds["r0"].knowledge.perceiver.objects()
    props.clear()
    ask_for_the_chair(team)
    assert statuses(team) == {GoalStatus.NOT_FOUND}
    assert not claims_made(team)
    assert not team.minds["r0"].knowledge.perceiver.objects()


def test_no_robot_claims_a_rejected_thing_again_though_it_is_detected_anew():
    props = [chair_at(3.2, 3.2), chair_at(-3.2, -3.2)]
    team = explored(props)
    ask_for_the_chair(team)
    first = standing(team)
    Operator(team).reject(first)
    come_to_rest(team)
    second = standing(team)
    assert math.dist(first.box.xy, second.box.xy) > 8

    Operator(team).reject(second)
    come_to_rest(team)
    assert statuses(team) == {GoalStatus.NOT_FOUND}

    # Another goal has the robots see both afresh, a little off, and is free to claim either.
    props[:] = [chair_at(3.05, 3.2), chair_at(-3.2, -3.05)]
    team.minds["r0"].knowledge.board.post_goal(Goal("other", "category", "chair"))
    come_to_rest(team)
    assert team.minds["r1"].knowledge.board.standing("other")
    on_chair = {each.id for each in claims_made(team) if each.goal_id == "chair"}
    assert on_chair == {first.id, second.id}


def test_a_rejection_binds_a_robot_that_restarts_and_detects_the_thing_anew():
    starts, faults = [Pose(-1, 0, 0), Pose(1, 0, 0)], ["restart:r1@45"]
    team = staged([chair_at(3.2, 0)], starts, ColourWorker(), faults=faults)
    assert team.run(40, until=lambda: team.finished)
    Operator(team).reject(standing(team))
    restarting = team.minds["r1"]
    assert team.run(100, until=lambda: team.minds["r1"] is not restarting)
    team.run(15)
    come_to_rest(team)
    assert team.minds["r1"].knowledge.perceiver.candidates(goal("chair"))
    assert len(claims_made(team)) == 1
    assert statuses(team) == {GoalStatus.NOT_FOUND}
