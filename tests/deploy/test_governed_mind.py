"""The real mind under the real governor, with its steps late and irregular."""

import math
from dataclasses import replace

import numpy as np
import pytest

from covey.core.geometry import Pose, Twist
from covey.core.robot import Chassis
from covey.sim.terrain import Glass
from tests.deploy.governed import Minded
from tests.deploy.test_governor import frozen_pose_stamps, no_depth, no_pose
from tests.harness import rooms

TWO_ROOMS = (0, 0, 4, 3), (3.9, 1.1, 4.3, 1.9), (4.2, 0, 7, 3)
START = Pose(1.5, 1.5, 0)


def off_the_walls_m(robot):
    """How far the worst of the mapped voxels, above the floor, is from a real wall."""
    points = robot.mind.knowledge.voxels.occupied_points()
    x, y, _ = points[(points[:, 2] > 0.2) & (points[:, 2] < 1.5)].T
    return np.abs([x, x - 4, x - 4.2, x - 7, y, y - 3]).min(axis=0).max()


@pytest.mark.parametrize("thinking_s", [0.1, 1.0])
def test_it_explores_through_a_door_however_slowly_it_thinks(thinking_s, caplog):
    robot = Minded(rooms(*TWO_ROOMS), Pose(1.0, 0.7, 2.0), thinking_s=thinking_s)
    assert robot.run(300, lambda: robot.robot.pose.x > 4.1)
    assert (robot.robot.collisions, robot.mind.knowledge.board.obstacles) == (0, [])
    assert "odometry" not in caplog.text


@pytest.mark.parametrize("freeze", [Minded.freeze_odometry, frozen_pose_stamps])
def test_when_odometry_freezes_it_stops_and_stops_mapping_and_gives_up_its_intent(freeze):
    robot = Minded(rooms(*TWO_ROOMS), START)
    assert robot.run(30, lambda: robot.now_s > 2 and robot.intent.bid and all(robot.sent[-1].twist))
    freeze(robot)
    assert robot.time_to_stop_s() <= 0.45
    assert robot.run(4, lambda: robot.status.paused in ("frozen odometry", "stale pose"))
    mapped = robot.mind.knowledge.voxels.occupied_points()
    robot.joystick = Twist(0.0, 1.0)
    robot.run(5)  # longer than an intent lasts
    assert np.array_equal(robot.mind.knowledge.voxels.occupied_points(), mapped)
    assert (robot.intent.bid, robot.intent.path, robot.sent[-1]) == (None, (), None)
    assert off_the_walls_m(robot) < 0.2

    robot.mend()
    robot.joystick = Twist()
    assert robot.run(5, lambda: robot.intent.bid)


def test_a_paused_robot_maps_while_a_joystick_drives_it_faster_than_its_limit(caplog):
    robot = Minded(rooms(*TWO_ROOMS), START, thinking_s=0.9, start_paused=True)
    robot.robot.chassis = Chassis(max_speed_mps=2.0, max_turn_radps=2.0)
    robot.run(2)
    for robot.joystick in (Twist(1.2, 0.0), Twist(0.0, 1.5), Twist()):
        robot.run(3)
    assert robot.intent.at == pytest.approx((5.1, 1.5), abs=0.05)
    assert robot.mind.knowledge.voxels.occupied_points()[:, 0].max() > 6.9
    assert off_the_walls_m(robot) < 0.2
    assert (robot.intent.paused, robot.intent.bid) == ("not started", None)
    assert (caplog.text, robot.mind.knowledge.board.obstacles) == ("", [])


def test_it_learns_of_a_glass_wall_and_goes_round():
    robot = Minded(rooms((0, 0, 5, 3), terrain=[Glass((2.5, 1.2), (2.5, 1.8))]), START)
    robot.send((3.5, 1.5))
    assert robot.run(90, lambda: math.dist(robot.robot.pose.xy, (3.5, 1.5)) < 0.2)
    places = [note.at for note in robot.mind.knowledge.board.obstacles]
    assert places
    assert np.allclose(places, (2.5, 1.5), atol=0.5)


def test_a_lasting_veto_makes_it_plan_round_what_its_map_lacks():
    robot = Minded(rooms((0, 0, 5, 3)), START)
    robot.send((4.0, 1.5))
    assert robot.run(20, lambda: robot.sent[-1].twist.forward_mps)
    robot.mind._senses.map = lambda located: ()
    box = rooms((0, 0, 5, 3), things=[("chair", Pose(2.8, 1.5, math.pi))])
    robot.world.scene, robot.world.renderer = box, type(robot.world.renderer)(box)
    assert robot.run(90, lambda: math.dist(robot.robot.pose.xy, (4.0, 1.5)) < 0.2)
    assert (robot.robot.collisions, robot.mind.knowledge.board.obstacles) == (0, [])


def test_a_waypoint_lies_ahead_on_the_path_in_the_odometrys_frame():
    robot = Minded(rooms((0, 0, 6, 3)), START, start_pose=(10, 20, math.pi / 2))
    robot.send((10, 23))
    robot.run(3)
    assert robot.sent[-1].waypoint.xy == pytest.approx(START.xy, abs=0.02)
    assert robot.run(20, lambda: robot.sent[-1].twist.forward_mps)
    assert robot.sent[-1].waypoint == pytest.approx((2.5, 1.5, 0), abs=0.2)


@pytest.mark.parametrize("doing", ["forward_mps", "turn_radps"])
def test_a_base_that_is_held_still_is_stopped_and_does_not_leap_when_let_go(doing):
    robot = Minded(rooms(*TWO_ROOMS), START)
    assert robot.run(30, lambda: abs(getattr(robot.sent[-1].twist, doing)) > 0.3)
    advance, held_at = robot.world.advance, len(robot.sent)
    robot.world.advance = lambda _, tick_s: advance({"r0": Twist()}, tick_s)
    assert robot.run(8, lambda: robot.status.paused == "held still")
    assert 2.9 < sum(any(command.twist) for command in robot.sent[held_at:]) / 20 < 4.5
    robot.world.advance = advance
    assert not robot.run(3, robot.is_commanded)
    robot.resume()
    assert robot.run(3, robot.is_commanded)
    assert not robot.run(4, lambda: robot.status.paused)


@pytest.mark.parametrize("cause", ["low battery", "returned alone"])
def test_a_robot_that_has_come_home_stays_stopped_whatever_is_done_to_it(cause):
    robot = Minded(rooms(*TWO_ROOMS), START, on_isolation="return", isolated_after_s=1.0)
    robot.run(1)
    if cause == "low battery":
        robot.bend_observation = lambda seen: replace(seen, battery=0.1)
    else:
        robot.mind._duty._has_company = True
    assert robot.run(6, lambda: robot.status.paused == cause and robot.sent[-1] is None)
    robot.joystick = Twist(0.3, 0.0)
    assert not robot.run(3, lambda: robot.sent[-1])
    robot.joystick, robot.bend_observation = Twist(), lambda seen: replace(seen, battery=0.9)
    assert not robot.run(2, lambda: robot.sent[-1])
    robot.resume()
    assert robot.run(3, robot.is_commanded)
    assert (robot.status.paused, robot.status.returning) == (None, None)


@pytest.mark.parametrize("fault", [no_pose, no_depth])
def test_a_long_fault_needs_a_resume_but_a_short_one_or_a_slow_start_does_not(fault):
    robot = Minded(rooms(*TWO_ROOMS), START)
    for seconds, goes_on in ((15, True), (8, True), (8, True), (13, False)):
        fault(robot)
        robot.run(seconds)
        robot.mend()
        assert robot.run(3, robot.is_commanded) == goes_on
    assert robot.status.paused in ("stale pose for 10 s", "stale camera 0 for 10 s")
    robot.resume()
    assert robot.run(3, robot.is_commanded)


def test_a_real_robot_runs_errands_and_no_trial_sets_it_off_from_where_it_rests():
    robot = Minded(rooms(*TWO_ROOMS), START)
    known = robot.mind.knowledge
    known.post(known.board.orders.send("there", "r0", "lab", (3.0, 1.5)))
    assert robot.run(60, lambda: robot.status and robot.status.paused == "where it was sent")
    assert math.dist(robot.robot.pose.xy, (3.0, 1.5)) < 0.25
    assert not robot.run(12, robot.is_commanded)
    assert robot.sent[-1] is None  # so a joystick can take over
    known.post(known.board.orders.home("back"))
    assert robot.run(60, lambda: robot.status.paused == "at home")
    assert math.dist(robot.robot.pose.xy, START.xy) < 0.25

    known.post(known.missions.trial("next", "first"))
    assert not robot.run(3, robot.is_commanded)
    assert (robot.intent.mission, robot.status.paused) == ("first", "not started")
    robot.resume()
    assert robot.run(3, robot.is_commanded)


def test_a_robot_whose_sensors_are_silent_still_answers_in_a_new_trial():
    robot = Minded(rooms(*TWO_ROOMS), START)
    robot.run(2)
    no_pose(robot)
    robot.run(2)
    known = robot.mind.knowledge
    known.post(known.missions.trial("next", "first"))
    robot.run(4)
    assert (robot.intent.mission, "next" in robot.intent.heeds) == ("first", True)
