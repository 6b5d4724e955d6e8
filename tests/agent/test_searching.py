"""Whole minds in small worlds, through the faults that exploring robots meet in the field."""

import math
from functools import partial

import numpy as np
import pytest
import shapely

from covey.coordination.search import GoalStatus, State
from covey.coordination.tasks import Task
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.mapping.floor import Cell
from covey.navigation.routes import find_routes
from covey.navigation.viewpoints import Viewpoint
from covey.sim.ending import Ending
from covey.sim.props import prop_library
from covey.sim.scene import Scene
from tests.harness import Team, rooms

# Two rooms, and between them a door 0.8 m wide at DOOR.
TWO_ROOMS = rooms((0, 0, 4, 3), (4, 1.1, 4.2, 1.9), (4.2, -2, 8, 5))
DOOR = (4.1, 1.5)
DOOR_BLOCKED = Scene.arranged(
    TWO_ROOMS.plan, [(prop_library().of("refrigerator")[0], Pose(*DOOR, math.pi))]
)


def seen_share(team, name="r0"):
    floor, outline = team.minds[name].floor, team.world.scene.plan.floor
    seen = floor.centres(np.argwhere(floor.cells != Cell.UNSEEN))
    return shapely.contains_xy(outline, seen).sum() * 0.05**2 / outline.area


def test_an_absent_goal_is_not_found_only_once_everything_is_searched():
    team = Team(TWO_ROOMS, [Pose(1, 1, 0), Pose(1, 2, 2)])
    team.run(15)
    assert [status.goals["g0"] for status in team.statuses.values()] == [GoalStatus.SEARCHING] * 2
    assert team.run(100, until=lambda: team.finished)
    assert [status.goals["g0"] for status in team.statuses.values()] == [GoalStatus.NOT_FOUND] * 2
    assert seen_share(team) > 0.95
    assert team.collisions == 0


def test_two_robots_at_equal_cost_take_a_frontier_each():
    hall = rooms((-3, -1.5, 3, 1.5), (-0.6, 1.5, 0.6, 14), (-0.6, -14, 0.6, -1.5))
    team = Team(hall, [Pose(-1, 0.3, 0), Pose(1, 0.3, math.pi)])
    team.run(50)
    north, south = sorted((robot.pose.y for robot in team.robots.values()), reverse=True)
    assert north > 3
    assert south < -3


def test_one_end_of_a_corridor_is_finished_before_the_other():
    team = Team(rooms((-11, 0, 11, 1.4)), [Pose(0, 0.7, math.pi / 2)])
    assert team.run(150, until=lambda: team.finished)
    steps = np.diff([pose.x for pose in team.robots["r0"].trajectory])
    directions = np.sign(steps[abs(steps) > 0.1])
    assert np.count_nonzero(np.diff(directions)) == 1
    assert seen_share(team) > 0.95


@pytest.mark.parametrize("seen", [True, False], ids=["by furniture", "by glass"])
def test_a_door_blocked_for_ten_seconds_is_tried_again(seen):
    team = Team(TWO_ROOMS, [Pose(1, 1.5, 0)])
    team.run(14)
    if seen:
        team.change_scene(DOOR_BLOCKED)
    else:
        team.world.scene = rooms((0, 0, 4, 3))  # solid to the wheels and clear to the camera
    assert team.run(70, until=lambda: team.statuses["r0"].state is State.STUCK)
    assert not team.run(20, until=lambda: team.finished)

    team.change_scene(TWO_ROOMS)
    assert team.run(120, until=lambda: team.finished)
    assert seen_share(team) > 0.95


def test_a_team_does_not_crowd_a_blocked_door():
    hall = (-6, 0, 4, 3), (4, 1.1, 4.2, 1.9), (4.2, -2, 8, 5)
    starts = [Pose(x, 1.5, 0) for x in (1, -2, -3.5, -5)]
    team = Team(rooms(*hall), starts)
    for name in team.minds:
        team.send(name, None)
    team.run(18)
    team.change_scene(rooms(*hall, things=[("refrigerator", Pose(*DOOR, math.pi))]))
    for mind in team.minds.values():
        del mind.search.step
    ending = Ending(max_ticks=300)
    while not (reason := ending.after_tick(each.state for each in team.statuses.values())):
        team.tick()
    assert reason == "stuck"
    assert sum(robot.pose.x > 0 for robot in team.robots.values()) <= 2

    team.change_scene(rooms(*hall))
    assert team.run(150, until=lambda: team.finished)
    assert seen_share(team) > 0.95


def test_a_gap_that_proves_just_too_narrow_is_no_blockage():
    def with_gap(width_m):
        return rooms((0, 0, 4, 3), (4, 1.25, 4.2, 1.25 + width_m), (4.2, -2, 8, 5))

    team = Team(with_gap(0.55), [Pose(2, 1.5, 0)])
    team.send("r0", None)
    team.run(18)
    mind = team.minds["r0"]
    assert math.isfinite(find_routes(mind.floor, (2, 1.5)).cost_to((5.5, 1.5)))
    team.change_scene(with_gap(0.43))
    team.run(6)
    del mind.search.step
    assert team.run(150, until=lambda: team.finished)
    assert team.robots["r0"].pose.x < 4


def test_furniture_that_takes_a_viewpoint_but_cuts_off_no_floor_is_no_blockage():
    alcove_with_a_slit = (0, 0, 2.5, 3), (2.5, 1, 4, 2), (4, 1.35, 4.2, 1.65), (4.2, -2, 8, 5)
    team = Team(rooms(*alcove_with_a_slit), [Pose(1, 1.5, 0)])
    team.send("r0", None)
    team.run(18)
    team.change_scene(rooms(*alcove_with_a_slit, things=[("chair", Pose(3.5, 1.5, math.pi))]))
    team.run(18)
    del team.minds["r0"].search.step
    assert team.run(60, until=lambda: team.finished)


def test_a_blocked_door_is_waited_for_though_such_a_gap_is_nearer():
    def with_gap(width_m, things=()):
        ways = (4, 3, 4.2, 3.8), (4, 0.75, 4.2, 0.75 + width_m)
        return rooms((0, 0, 4, 4), (4.2, 0, 7, 4), (7, 0.3, 22, 1.9), *ways, things=things)

    def watch(stand, point):
        search.step = lambda _: Viewpoint(stand, point)
        team.run(25)

    team = Team(with_gap(0.55), [Pose(6.2, 3.4, 0)])
    search = team.minds["r0"].search
    team.send("r0", None)
    team.run(18)
    for point in (5.8, 1.0), (6.2, 3.4), (4.8, 3.4), (3.5, 3.4), (2.5, 3.4):
        team.send("r0", point)
        assert team.run(60, until=partial(team.is_at, "r0", point))
    watch((2, 1), (4.1, 1))
    watch((2.5, 3.4), (4.1, 3.4))
    team.change_scene(with_gap(0.43, [("refrigerator", Pose(4.1, 3.4, math.pi))]))
    team.run(6)
    watch((2.5, 1), (4.1, 1))
    del search.step
    assert not team.run(110, until=lambda: team.finished)
    assert team.statuses["r0"].state is State.STUCK


def test_a_way_that_stays_blocked_ends_the_run_as_stuck():
    team, ending = Team(TWO_ROOMS, [Pose(1, 1.5, 0)]), Ending(max_ticks=300)
    team.run(14)
    team.world.scene = rooms((0, 0, 4, 3))
    while not (reason := ending.after_tick([team.statuses["r0"].state])):
        team.tick()
    assert reason == "stuck"
    assert team.collisions <= 12, "it feels its way along the glass twice, and then leaves it"


@pytest.mark.parametrize(
    "start",
    [Pose(10, 10, 0), Pose(0.4, 10, math.pi), Pose(0.19, 10, math.pi), Pose(0.19, 0.19, 4)],
    ids=["ringed by frontier", "facing a wall", "inside the margin", "inside it in a corner"],
)
def test_a_robot_gets_going_from_an_awkward_start(start):
    team = Team(rooms((0, 0, 20, 20)), [start])
    assert team.run(40, until=lambda: math.dist(team.robots["r0"].pose.xy, start.xy) > 1.5)
    assert team.collisions == 0


@pytest.mark.parametrize(
    "starts",
    [
        [Pose(-0.9, 0, 0), Pose(4.9, 0, math.pi)],
        [Pose(1, 0, 0), Pose(3, 0, math.pi)],
        [Pose(3, 0, 0), Pose(1, 0, math.pi)],
    ],
    ids=["from the rooms", "inside it", "inside it, the other way"],
)
def test_head_on_in_a_corridor_for_one(starts):
    team = Team(rooms((-3, -1.5, 0, 1.5), (0, -0.35, 4, 0.35), (4, -1.5, 7, 1.5)), starts)
    ends = {}
    for name, start in zip(team.minds, starts, strict=True):
        team.send(name, None)
        ends[name] = (5.5, 0.0) if start.x < 2 else (-1.5, 0.0)
    team.run(15)
    for name, end in ends.items():
        team.send(name, end)
    assert team.run(110, until=lambda: all(team.is_at(*errand) for errand in ends.items()))
    assert team.collisions == 0


@pytest.mark.parametrize("idler", ["r0", "r1"])
def test_an_idle_robot_in_the_only_door_steps_aside_and_is_never_mapped(idler):
    driver = "r1" if idler == "r0" else "r0"
    starts = {idler: Pose(*DOOR, 0), driver: Pose(1, 1.5, 0)}
    team = Team(TWO_ROOMS, [starts["r0"], starts["r1"]])
    team.send(idler, None)
    team.send(driver, (7.0, 1.5))
    room_air = TWO_ROOMS.plan.floor.buffer(-0.25)  # far walls are noisy
    for _ in range(70):
        team.tick()
        for mind in team.minds.values():
            x, y, z = mind.knowledge.voxels.occupied_points().T
            assert not (shapely.contains_xy(room_air, x, y) & (z > 0.1) & (z < 1.8)).any()
    assert team.is_at(driver, (7.0, 1.5))
    assert team.collisions == 0


def test_a_robot_cornered_in_a_dead_end_is_let_out():
    team = Team(rooms((-3, -1.5, 0, 1.5), (0, -0.35, 3, 0.35)), [Pose(-1.5, 0, 0), Pose(2.4, 0, 0)])
    team.send("r0", (2.5, 0.0))
    team.send("r1", None)
    assert team.run(130, until=lambda: team.is_at("r0", (2.5, 0.0)))
    assert team.collisions == 0


def test_a_box_that_one_robot_saw_and_another_sees_gone_reopens_the_way_for_both():
    team = Team(DOOR_BLOCKED, [Pose(1.5, 1.5, 0), Pose(1.5, 0.5, 0)])
    for name in team.minds:
        team.send(name, None)
    team.run(15)
    floors = [mind.floor for mind in team.minds.values()]
    assert all(floor.slack_m[floor.cell_of(DOOR)] < 0 for floor in floors)

    team.robots["r0"].pose = Pose(1.5, 1.5, math.pi)
    team.robots["r1"].pose = Pose(1.5, 1.0, 0.2)
    team.change_scene(TWO_ROOMS)
    team.run(8)
    assert all(floor.slack_m[floor.cell_of(DOOR)] > 0 for floor in floors)


def test_robots_of_different_builds_each_keep_to_their_own_limits():
    wide = (
        Chassis(radius_m=0.45, height_m=1.3, max_speed_mps=0.3),
        Camera(height_m=1.2, pitch_rad=0.4),
    )
    low = Chassis(radius_m=0.12, height_m=0.3), Camera(height_m=0.25, pitch_rad=-0.1)
    team = Team(TWO_ROOMS, [Pose(2.5, 1.5, 0), Pose(1, 1, 0)], builds=[wide, low])
    assert team.run(150, until=lambda: team.finished)
    assert max(pose.x for pose in team.robots["r0"].trajectory) < DOOR[0]
    assert seen_share(team, "r0") > 0.95, "it has its teammate's map of the room beyond the door"
    assert team.collisions == 0


def test_robots_that_start_in_a_huddle_all_get_away():
    starts = [Pose(0.8, 1.4, 1.0), Pose(1.4, 1.6, 3.0), Pose(1.4, 1.0, -2.0)]
    team = Team(rooms((0.4, 0, 6, 3)), starts)
    ends = {"r0": (5.0, 0.6), "r1": (5.0, 2.4), "r2": (4.0, 1.5)}
    for name, end in ends.items():
        team.send(name, end)
    assert team.run(70, until=lambda: all(team.is_at(*errand) for errand in ends.items()))
    assert team.collisions == 0


@pytest.mark.parametrize("width_m", [0.9, 1.25])
def test_three_robots_that_need_to_swap_places_in_a_corridor_do_not_jam(width_m):
    hall = rooms((-3, -1.5, 0, 1.5), (0, -width_m / 2, 4, width_m / 2), (4, -1.5, 7, 1.5))
    team = Team(hall, [Pose(-2, 1, 0), Pose(4.9, 0, 0), Pose(-0.9, 0, 0)])
    for ends in (
        {"r0": (1.15, 0.15), "r1": (2.35, -0.15), "r2": (1.75, -0.15)},
        {"r0": (6.0, 0.0), "r1": (-1.5, 0.0), "r2": (5.0, 1.0)},
    ):
        for name, end in ends.items():
            team.send(name, end)
        assert team.run(160, until=lambda ends=ends: all(map(team.is_at, ends, ends.values())))
    assert team.collisions == 0


def test_glances_see_a_side_room_from_the_corridor():
    seen = {}
    for glances in (True, False):
        hall = rooms((0, 0, 12, 1.2), (6, 1.2, 7, 1.3), (4.5, 1.3, 8.5, 5))
        team = Team(hall, [Pose(1, 0.3, 0)], search={"glances": glances})
        search = team.minds["r0"].search
        search._strategy.choose = straight_on
        assert team.run(120, until=lambda team=team: team.robots["r0"].pose.x > 9)
        seen[glances] = seen_share(team)
    assert seen[True] > seen[False] + 0.15


def straight_on(outlook):
    return Task(target=(12, 0.35), stand=(outlook.at[0] + 1.2, 0.35), cost_m=1)


def test_a_robot_with_nothing_to_do_seldom_looks_but_takes_up_a_new_goal_at_once():
    team = Team(rooms((0, 0, 3, 3)), [Pose(1.5, 1.5, 0)])
    assert team.run(60, until=lambda: team.finished)
    known, frames = team.minds["r0"].knowledge, []
    known.voxels.integrate = lambda frame, _: frames.append(frame)
    team.run(16)
    assert len(frames) == 4
    known.board.post_goal(Goal("g1", "category", "cup"))
    team.tick()
    assert len(frames) == 5


def test_work_that_is_left_to_a_teammate_who_cannot_do_it_does_not_end_the_run():
    narrow_door = rooms((0, 0, 3, 1.6), (3, 0.4, 4.5, 1.2), (3.7, 1.2, 4.5, 3), (1, 3, 8, 8))
    builds = [(Chassis(radius_m=0.45), Camera()), (Chassis(), Camera())]
    team = Team(narrow_door, [Pose(2.3, 0.8, 0), Pose(0.5, 0.8, 0)], builds=builds)
    assert not team.run(25, until=lambda: team.finished)
    assert team.robots["r1"].path_m > 0.5
