"""Stops, limits, isolation and unseen obstacles, in a team of real minds."""

import math

import pytest

from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import Resume, Stop, encode
from covey.core.geometry import Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.sim.terrain import Glass
from tests.harness import Team, build, rooms

HALL = 0, 0, 14, 3
STARTS = [Pose(1, 0.8, 0), Pose(1, 2.2, 0)]


def order(note, incarnation=1):
    """The messages in which an operator gives it."""
    operator = Replica(f"operator{incarnation}", incarnation)
    operator.write(Stream.BOARD, f"default//{note.note}/{note.id}", encode(note))
    return [packet.data for packet in operator.poll(0.0)]


def tell(team, name, note, incarnation=1):
    team._processes[name].inbox += order(note, incarnation)


def resume(team, name, incarnation=2):
    stops = team.minds[name].knowledge.board.orders.in_force()
    tell(team, name, Resume(id=f"go{incarnation}", clears=[s.id for s in stops]), incarnation)


def paused(team):
    return [status.paused for status in team.statuses.values()]


def stands_still(team, name, ticks=4):
    pose = team.robots[name].pose
    return not team.run(ticks, until=lambda: team.robots[name].pose != pose)


def cut_off(team, is_cut=True):
    team.__dict__.pop("_deliver", None)
    if is_cut:
        team._deliver = lambda packet, sender: None


def test_a_stop_that_one_robot_hears_halts_the_one_it_names_and_frees_its_work():
    team = Team(rooms(HALL), STARTS)
    intents = lambda: team.minds["r0"].radio.live(team.world.time_s)  # noqa: E731
    assert team.run(40, until=lambda: intents() and intents()["r1"][0].bid)
    tell(team, "r0", Stop(id="halt", robots=["r1"]))
    team.run(3)
    intent, _ = intents()["r1"]
    assert (intent.bid, intent.paused, intent.heeds) == (None, "stopped", ("halt",))
    assert (paused(team), stands_still(team, "r1")) == ([None, "stopped"], True)
    resume(team, "r0")
    assert not stands_still(team, "r1", 20)


def test_a_stop_that_comes_while_the_mind_thinks_overrules_what_it_decided():
    team = Team(rooms(HALL), STARTS[:1])
    team.run(4)
    mind = team.minds["r0"]
    decision = mind.step(team.world.observe("r0"), [])
    assert any(mind.heed([], decision).twist)
    overruled = mind.heed(order(Stop(id="halt")), decision)
    assert (overruled.twist, overruled.status.paused) == (Twist(), "stopped")


def test_a_resume_from_before_a_restart_does_not_start_the_robot():
    faults = ["kill:r0@4", "restart:r0@5"]
    team = Team(rooms(HALL), STARTS[:1], faults=faults, safety={"start_paused": True})
    assert (stands_still(team, "r0"), paused(team)) == (True, ["not started"])
    resume(team, "r0")
    assert not stands_still(team, "r0", 2)
    team.run(8)
    assert (stands_still(team, "r0"), paused(team)) == (True, ["not started"])


def test_the_time_limit_counts_only_time_at_work_and_a_resume_gives_as_long_again():
    team = Team(rooms(HALL), STARTS[:1], safety={"start_paused": True, "mission_limit_s": 4.0})
    team.run(12)
    for incarnation in (2, 3):
        resume(team, "r0", incarnation)
        began_s = team.world.time_s
        assert team.run(20, until=lambda: paused(team) == ["time limit"])
        assert team.world.time_s - began_s == pytest.approx(4.0, abs=0.5)
        assert stands_still(team, "r0")


def test_a_low_battery_sends_it_home_but_a_sag_does_not():
    team = Team(rooms(HALL), STARTS[:1], builds=[build(Camera(), battery_s=1e6)])
    robot = team.robots["r0"]
    assert team.run(80, until=lambda: robot.pose.x > 3)
    for robot.battery in (0.1, 0.1, 0.25, 0.1, 0.1, 0.25):
        assert not team.run(2, until=lambda: team.statuses["r0"].returning)
    robot.battery = 0.19
    assert team.run(8, until=lambda: team.statuses["r0"].returning == "low battery")
    robot.battery = 0.22  # it recovers a little
    assert team.run(60, until=lambda: paused(team) == ["low battery"])
    assert math.dist(robot.pose.xy, STARTS[0].xy) < 0.4
    robot.battery = 0.9
    assert not stands_still(team, "r0", 8)


@pytest.mark.parametrize("policy", ["continue", "stop", "return"])
def test_what_a_robot_does_on_losing_its_team(policy):
    team = Team(rooms(HALL), STARTS, safety={"on_isolation": policy, "isolated_after_s": 2.0})
    assert team.run(80, until=lambda: max(robot.pose.x for robot in team.robots.values()) > 2.5)
    cut_off(team)
    assert team.run(50, until=lambda: paused(team) == ["isolated"] * 2) == (policy != "continue")
    farthest_m = max(robot.pose.x for robot in team.robots.values())
    assert (farthest_m < 1.4) == (policy == "return")
    cut_off(team, False)
    assert team.run(4, until=lambda: paused(team) == [None, None])


def test_a_robot_that_never_had_a_teammate_or_is_told_to_go_on_alone_is_not_isolated():
    team = Team(rooms(HALL), STARTS, safety={"on_isolation": "stop", "isolated_after_s": 1.0})
    cut_off(team)
    assert not team.run(10, until=lambda: any(paused(team)))
    cut_off(team, False)
    team.run(3)
    cut_off(team)
    assert team.run(12, until=lambda: all(paused(team)))
    resume(team, "r0")
    team.run(6)
    assert paused(team) == [None, "isolated"]


def test_glass_that_one_robot_ran_into_is_avoided_by_another_until_it_is_forgotten():
    scene = rooms((0, 0, 6, 3), terrain=[Glass((3, 1.25), (3, 1.75))])
    team = Team(scene, [Pose(2, 1.5, 0), Pose(1, 1.5, 0)], safety={"obstacle_life_s": 40.0})
    team.send("r0", (5, 1.5))
    team.send("r1", None)
    assert team.run(70, until=lambda: team.is_at("r0", (5, 1.5)))
    team.send("r1", (3.8, 1.5))
    assert team.run(40, until=lambda: team.is_at("r1", (3.8, 1.5)))
    assert (team.robots["r0"].collisions > 0, team.robots["r1"].collisions) == (True, 0)
    board = team.minds["r1"].knowledge.board
    assert team.run(90, until=lambda: {note.life_s for note in board.obstacles} == {0})


def test_a_robot_goes_round_by_another_door_when_a_paused_one_stands_in_the_nearest():
    scene = rooms((0, 0, 3, 4), (2.9, 0.6, 3.3, 1.4), (2.9, 2.8, 3.3, 3.6), (3.2, 0, 6, 4))
    body = Chassis(), Camera(pitch_rad=0.5)
    team = Team(scene, [Pose(1.5, 1.5, 0), Pose(3.1, 1, 0), Pose(5, 3.2, 0)], builds=[body] * 3)
    for name in team.minds:
        team.send(name, None)
    team.run(14)
    tell(team, "r1", Stop(id="halt", robots=["r1"]))
    team.send("r0", (4.5, 1))
    assert team.run(70, until=lambda: team.is_at("r0", (4.5, 1)))
    assert team.collisions == 0


def test_zones_hold_a_robot_that_has_lost_its_place_in_their_frame():
    safety = {"zones": {"keep_in": [[(0, 0), (5, 0), (5, 3), (0, 3)]]}}
    faults = ["kill:r0@8", "restart:r0@9"]
    team = Team(rooms(HALL), STARTS[:1], faults=faults, start_pose=STARTS[0], safety=safety)
    assert not team.run(14, until=lambda: any(paused(team)))
    assert team.run(8, until=lambda: paused(team) == ["zones not placed"])
    assert stands_still(team, "r0", 2)


@pytest.mark.parametrize(("gap_m", "turns"), [(0.5, False), (1.5, True)])
def test_a_rectangle_does_not_swing_its_corners_at_a_person_beside_it(gap_m, turns, monkeypatch):
    body = Chassis(length_m=0.7, width_m=0.3), Camera()
    team = Team(rooms((0, 0, 5, 5)), [Pose(2.5, 2.5, 0)], builds=[body])
    senses = team.minds["r0"]._senses
    monkeypatch.setattr(
        type(senses), "people", property(lambda _: [(2.5, 2.5 + gap_m)], lambda *_: None), False
    )
    assert stands_still(team, "r0", 6) != turns
