"""A team of real minds that goes from one mission to the next."""

import math

import numpy as np
import pytest

from covey.agent.config import Team as TeamTable
from covey.agent.knowledge import Knowledge
from covey.agent.mind import Mind
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import decode
from covey.coordination.reports import ENTRIES
from covey.core.geometry import Pose
from covey.core.goals import Goal
from tests.agent.directing import Operator, intent_of
from tests.agent.test_duty import HALL, STARTS, cut_off, paused, stands_still, tell
from tests.agent.test_errands import MIDWAY
from tests.harness import ABSENT, Team, rooms

TOILET = Goal("g0", "category", "toilet")


def missions(team):
    return [mind.knowledge.mission.name for mind in team.minds.values()]


def restarted(team, name, /, goals=(), **settings):
    """Another mind, which has the robot's records."""
    replica = Replica(name, 999)
    replica.restore(team.minds[name].radio.replica.take_unsaved())
    config = team._configs[name].model_copy(update=settings)
    return Mind(config, goals, replica, team.world.rig(name), 0.5)


@pytest.mark.parametrize("keep_map", [False, True])
def test_a_trial_has_its_own_goals_claims_and_start_and_the_old_ones_are_kept(keep_map):
    scene = rooms((0, 0, 6, 3), things=[("toilet", Pose(5.4, 1.5, math.pi))])
    team = Team(scene, STARTS[:1], goals=[TOILET], modelled=True)
    mind, known = team.minds["r0"], team.minds["r0"].knowledge
    assert team.run(150, until=lambda: known.board.standing("g0"))
    claim, stood = known.board.standing("g0"), team.robots["r0"].pose
    Operator(team).stop()
    Operator(team).start("second", keep_map=keep_map)
    team.run(1)
    assert (known.board.goals, known.board.standing("g0"), paused(team)) == ([], None, ["stopped"])
    (start,) = (each for each in known.board.starts if each.mission == "second")
    assert (start.pose, mind._way.driven_m) == (pytest.approx(stood), 0)
    team.run(3)
    behind = known.voxels.codes(*np.array([[10, 10, 10], [30, 50, 11]]))
    assert behind.any() == keep_map

    Operator(team).resume()
    known.board.post_goal(again := Goal("g1", "category", "toilet"))
    assert team.run(150, until=lambda: known.board.standing(again.id))

    old = Knowledge("reader", TeamTable(), "scene", 5.0, only="default")
    old.learn(mind.radio.replica.records())
    assert (old.board.goals, old.board.standing("g0")) == ([TOILET], claim)
    assert old.perceiver.objects_named("toilet")
    assert (mind.radio.malformed, team.collisions) == (0, 0)


def test_two_operators_who_cannot_hear_each_other_end_with_one_trial_on_every_robot():
    team = Team(rooms((0, 0, 24, 3)), MIDWAY, faults=["kill:r1@16", "restart:r1@17"])
    team.run(12)
    cut_off(team)
    Operator(team, "r0").start("blue"), Operator(team, "r1").start("amber")
    team.run(8)
    assert missions(team) == ["blue", "amber"]
    cut_off(team, False)
    assert team.run(8, until=lambda: missions(team) == ["blue"] * 2)
    assert team.run(10, until=lambda: "r1" not in team.statuses)
    trial = Operator(team).start("green")
    assert team.run(12, until=lambda: missions(team) == ["green"] * 2)
    team.run(30)
    intent = intent_of(team, "r1", "r0")
    assert (intent.mission, trial.id in intent.heeds, intent.frame) == ("green", True, "scene")
    assert (intent.driven_m > 0, team.collisions) == (True, 0)


def test_a_robot_that_missed_a_trial_joins_late_hands_over_its_old_work_and_stays_on_it():
    team = Team(rooms((0, 0, 24, 3)), MIDWAY)
    team.run(12)
    cut_off(team)
    Operator(team, "r0").start("second")
    team.run(24)
    assert missions(team) == ["second", "default"]
    assert restarted(team, "r0").knowledge.mission.name == "second"  # by its disk alone
    cut_off(team, False)
    assert team.run(8, until=lambda: missions(team) == ["second"] * 2)
    driven_m = team.robots["r1"].path_m

    def old_work(holder):
        records = team.minds[holder].radio.replica.records()
        return {r for r in records if r.author == "r1" and r.key.startswith("default/")}

    assert team.run(20, until=lambda: old_work("r0") == old_work("r1"))
    assert {record.stream for record in old_work("r0")} >= {Stream.BOARD, Stream.VOXELS}
    legs = (decode(ENTRIES, r.payload) for r in old_work("r0") if "/leg/" in r.key)
    last = max((moment for leg in legs for moment in leg.moments), key=lambda each: each.time_s)
    assert driven_m > 1
    assert last.driven_m == pytest.approx(driven_m, abs=0.5)
    after = restarted(team, "r1")
    assert after.knowledge.mission.name == "second"
    assert old_work("r1") <= set(after.radio.replica.records())


def test_an_ended_trial_stays_halted_but_for_errands_until_the_next_begins():
    team = Team(rooms(HALL), STARTS[:1])
    operator, robot = Operator(team), team.robots["r0"]
    assert team.run(60, until=lambda: robot.pose.x > 2.5)
    began = robot.pose.xy
    operator.start("first")
    assert team.run(60, until=lambda: math.dist(robot.pose.xy, began) > 1)
    operator.end()
    assert (stands_still(team, "r0"), paused(team)) == (True, ["trial ended"])
    operator.resume()
    assert stands_still(team, "r0")
    operator.home()
    assert team.run(60, until=lambda: paused(team) == ["at home"])
    assert math.dist(robot.pose.xy, began) < 0.3
    operator.start("second")
    assert not stands_still(team, "r0")


def test_a_trial_is_a_start_for_the_time_limit_and_for_start_paused():
    team = Team(rooms(HALL), STARTS[:1], safety={"start_paused": True, "mission_limit_s": 4.0})
    operator = Operator(team)
    team.run(1)
    operator.resume()
    team.run(6)
    operator.start("first")
    assert (stands_still(team, "r0"), paused(team)) == (True, ["not started"])
    operator.resume()
    began_s = team.world.time_s
    assert team.run(20, until=lambda: paused(team) == ["time limit"])
    assert team.world.time_s - began_s == pytest.approx(4.0, abs=0.5)


def test_transforms_between_frames_hold_in_later_trials():
    team = Team(rooms(HALL), STARTS, frames=["east", "west"])
    known = team.minds["r1"].knowledge
    tell(team, "r0", known.board.frames.ruling("east", "west", Pose(0, 0, 0)))
    for name in ("first", "second"):
        team.run(2)
        Operator(team).start(name)
    team.run(3)
    assert (missions(team), known.placements.keys()) == (["second"] * 2, {"east", "west"})


@pytest.mark.parametrize("repositioned", [False, True])
def test_a_start_pose_holds_again_only_if_the_robots_are_said_to_be_back_on_theirs(repositioned):
    mark = Pose(10, 20, 0)
    team = Team(rooms(HALL), STARTS[:1], start_pose=mark)
    assert team.run(60, until=lambda: team.robots["r0"].pose.x > 2.5)
    Operator(team).stop()
    team.run(1)
    Operator(team).start("first", repositioned=repositioned)
    team.run(1)
    (start,) = team.minds["r0"].knowledge.board.starts
    assert (start.pose == pytest.approx(mark)) == repositioned
    assert (restarted(team, "r0").knowledge.frame == "scene") == repositioned


@pytest.mark.parametrize(
    ("configured", "mission", "goals"),
    [("default", "second", []), ("first", "second", []), ("monday", "monday", [ABSENT])],
)
def test_a_config_with_a_new_mission_leaves_the_trials_behind(configured, mission, goals):
    team = Team(rooms(HALL), STARTS[:1], goals=())
    for name in ("first", "second"):
        Operator(team).start(name)
        team.run(1)
    known = restarted(team, "r0", [ABSENT], team=TeamTable(mission=configured)).knowledge
    assert (known.mission.name, known.board.goals) == (mission, goals)
