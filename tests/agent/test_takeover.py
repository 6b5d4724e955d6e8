"""A dead robot's goal, with whole minds."""

import math

import pytest

from covey.coordination.intents import Bid
from covey.coordination.orphans import Orphans
from covey.core.geometry import Pose
from tests.agent.test_claiming import CHAIR, TABLE, staged
from tests.harness import ABSENT, Team, rooms
from tests.perception.stage import ColourWorker


def goal_in_hand(team, name):
    return team.statuses[name].goal_in_hand


def test_a_dead_pursuers_goal_is_claimed_by_a_teammate():
    starts, faults = [Pose(-2, 1, 0), Pose(-3, -3, 0)], ["kill:pursuer@0"]
    team = staged([CHAIR], starts, ColourWorker(), faults=faults)
    assert team.run(120, until=lambda: team.finished)
    (kill,), (survivor,) = team.meters.aftermaths, team.statuses
    assert kill.taken_over_after_s <= 5
    assert team.minds[survivor].knowledge.board.standing("chair").robot == survivor


@pytest.mark.parametrize("lead", [(3.5, 1.0), (9.0, 7.0)], ids=["in view", "round a corner"])
def test_the_place_that_it_had_bid_for_is_examined_though_nothing_is_known_there(lead):
    team = Team(rooms((0, 0, 10, 2), (8, 0, 10, 8), (-9, 0, 0, 2)), [Pose(0, 1, 0)])
    team.run(14)
    mind = team.minds["r0"]
    bid = Bid(target=lead, stand=lead, cost_m=1, goal_id=ABSENT.id)
    mind.search.hear({"r1": bid}, {"r1"}, 7.0)  # and never again
    assert team.run(4, until=lambda: goal_in_hand(team, "r0") == ABSENT.id)
    assert team.run(110, until=lambda: goal_in_hand(team, "r0") is None)
    (look,) = (look for look in mind.knowledge.board.looks if look.goal_id)
    assert look.at == lead
    assert math.dist(look.stand, lead) < 2.5


def test_a_robot_finishes_its_own_goal_first():
    team = staged([CHAIR, TABLE], [Pose(0, 1, 0)], ColourWorker())
    assert team.run(30, until=lambda: goal_in_hand(team, "r0"))
    own, mind = goal_in_hand(team, "r0"), team.minds["r0"]
    (other,) = {"chair", "table"} - {own}
    mind.search.hear({"r1": Bid(target=(0, 0), stand=(0, 0), cost_m=1, goal_id=other)}, (), 9.0)
    assert team.run(60, until=lambda: goal_in_hand(team, "r0") == other)
    assert mind.knowledge.board.standing(own)


def test_only_a_silent_robots_goal_is_an_orphan():
    orphans, place = Orphans(), Bid(target=(0, 0), stand=(0, 0), cost_m=1)
    goal = place.model_copy(update={"goal_id": "g0"})
    orphans.hear({"r1": goal, "r2": place, "r3": goal}, (), 0.0)
    assert not orphans.hear({"r1": None, "r3": goal}, (), 0.5)
    assert orphans.hear({"r1": None}, (), 1.0)
