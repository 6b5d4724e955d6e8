"""Robots that are sent to a point or home, in a team of real minds."""

import math

import pytest

from covey.coordination.intents import Stage
from covey.coordination.notes import Ruling
from covey.core.geometry import Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from tests.agent.directing import Operator, intent_of
from tests.agent.test_duty import HALL, STARTS, cut_off, paused, stands_still, tell
from tests.harness import Team, build, rooms

AS_SENT = "where it was sent"
MIDWAY = [Pose(7.5, 1.5, 0), Pose(6.5, 1.5, math.pi)]  # so that there is work for both


def stage(team, name="r0"):
    errand = team.statuses[name].errand
    return errand and errand.stage


def reaches(team, wanted, name="r0", ticks=120):
    team.run(2)  # for the order to get there
    return team.run(ticks, until=lambda: stage(team, name) == wanted)


def off_m(team, name, point):
    return math.dist(team.robots[name].pose.xy, point)


def test_a_sent_robot_leaves_its_work_goes_there_and_stays_until_it_is_resumed():
    team = Team(rooms((0, 0, 24, 3)), MIDWAY)
    operator = Operator(team)
    assert team.run(40, until=lambda: team.minds["r1"].search.task)
    operator.send("r1", (9, 2))
    team.run(1)
    order = operator.send("r1", (8, 0.6))  # which replaces that
    team.run(3)
    intent = intent_of(team, "r1", "r0")
    assert (intent.bid, intent.errand.stage, order.id in intent.heeds) == (None, "under way", True)
    assert reaches(team, Stage.ARRIVED, "r1")
    assert off_m(team, "r1", (8, 0.6)) < 0.25
    assert (paused(team), stands_still(team, "r1", 10)) == ([None, AS_SENT], True)
    operator.resume("r1")
    assert team.run(20, until=lambda: team.minds["r1"].search.task)
    assert (stage(team, "r1"), team.collisions) == (None, 0)


@pytest.mark.parametrize("chassis", [Chassis(), Chassis(length_m=0.7, width_m=0.3)])
def test_it_finds_its_way_to_a_point_in_a_room_that_nobody_has_seen(chassis):
    scene = rooms((0, 0, 4, 4), (3.9, 2.8, 4.3, 3.8), (4.2, 0, 8, 4))
    team = Team(scene, [Pose(2, 1, 0)], builds=[(chassis, Camera())])
    Operator(team).send("r0", (5.5, 0.8))
    assert reaches(team, Stage.ARRIVED, ticks=200)
    assert (off_m(team, "r0", (5.5, 0.8)) < 0.8, team.collisions) == (True, 0)


def test_it_stops_beside_a_point_in_a_wall_and_says_how_far_off_it_is_from_one_outside():
    team = Team(rooms((0, 0, 6, 3)), STARTS[:1])
    Operator(team).send("r0", (4, 3))
    assert reaches(team, Stage.ARRIVED)
    assert off_m(team, "r0", (4, 3)) < 0.8
    Operator(team).send("r0", (9, 1.5))
    assert reaches(team, Stage.NO_WAY)
    assert team.statuses["r0"].errand.left_m == pytest.approx(3.5, abs=0.4)
    assert (paused(team), team.statuses["r0"].state, team.collisions) == ([None], "stuck", 0)


def test_two_robots_that_are_sent_to_one_point_both_arrive():
    team = Team(rooms(HALL), STARTS)
    for name in team.minds:
        Operator(team).send(name, (4, 1.5))
    assert team.run(120, until=lambda: paused(team) == [AS_SENT] * 2)
    assert team.collisions == 0


def test_it_does_not_set_off_for_a_point_that_its_zones_forbid():
    safety = {"zones": {"keep_out": [[(4, 0), (6, 0), (6, 3), (4, 3)]]}}
    team = Team(rooms(HALL), STARTS[:1], safety=safety)
    Operator(team).send("r0", (5, 1))
    assert reaches(team, Stage.FORBIDDEN, ticks=1)
    assert not team.run(25, until=lambda: off_m(team, "r0", STARTS[0].xy) > 0.01)


def test_a_point_in_another_frame_waits_for_a_transform():
    team = Team(rooms(HALL), STARTS[:1])
    Operator(team).send("r0", (1, 0), frame="upstairs")
    assert reaches(team, Stage.NOT_ALIGNED, ticks=1)
    assert not team.run(20, until=lambda: off_m(team, "r0", STARTS[0].xy) > 0.01)
    pair = {"id": "scene upstairs", "first": "scene", "second": "upstairs"}
    tell(team, "r0", Ruling(**pair, first_from_second=(3, 1, math.pi / 2), revision=0))
    assert reaches(team, Stage.ARRIVED)
    assert off_m(team, "r0", (3, 2)) < 0.25


def test_an_errand_does_not_start_a_stopped_robot_and_a_stop_halts_one():
    team = Team(rooms(HALL), STARTS[:1], safety={"start_paused": True})
    operator = Operator(team)
    team.run(2)
    operator.send("r0", (6, 1.5))
    assert (stands_still(team, "r0", 8), stage(team)) == (True, Stage.HELD)
    operator.resume()
    assert team.run(60, until=lambda: team.robots["r0"].pose.x > 2)
    assert stage(team) == Stage.UNDER_WAY
    operator.stop()
    assert (stands_still(team, "r0"), stage(team)) == (True, Stage.HELD)


def test_home_reaches_a_robot_that_was_cut_off_and_outlasts_its_restart():
    team = Team(rooms(HALL), MIDWAY, faults=["kill:r1@18", "restart:r1@19"])
    team.run(25)
    assert min(off_m(team, f"r{n}", start.xy) for n, start in enumerate(MIDWAY)) > 1
    cut_off(team)
    Operator(team).home()
    team.run(4)
    assert [stage(team, name) for name in team.minds] == [Stage.UNDER_WAY, None]
    cut_off(team, False)
    assert reaches(team, Stage.UNDER_WAY, "r1", ticks=4)
    cut_off(team)  # so only its disk can tell it again
    assert team.run(120, until=lambda: paused(team) == ["at home"] * 2)
    assert max(off_m(team, f"r{n}", start.xy) for n, start in enumerate(MIDWAY)) < 0.3
    assert [each.restarts for each in team.minds["r1"].knowledge.board.starts].count(1) == 1


def test_a_robot_that_has_arrived_sets_off_neither_when_moved_nor_for_its_battery():
    safety = {"mission_limit_s": 25.0}
    team = Team(rooms(HALL), STARTS[:1], builds=[build(Camera(), battery_s=1e6)], safety=safety)
    Operator(team).send("r0", (3, 1.5))
    assert reaches(team, Stage.ARRIVED)
    robot = team.robots["r0"]
    for _ in range(4):
        team.world.advance({"r0": Twist(0.5, 0.0)})
    assert off_m(team, "r0", (3, 1.5)) > 0.5
    robot.battery = 0.1
    assert (stands_still(team, "r0", 50), paused(team)) == (True, [AS_SENT])
