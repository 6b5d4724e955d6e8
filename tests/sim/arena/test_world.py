"""The arena's physics, its tasks and its referee."""

import numpy as np
import pytest

from covey.core.errors import InputError
from covey.core.geometry import Pose, Twist
from covey.language.learned.missions import MISSIONS
from covey.models.arena.senses import HALF_SIDE_M, LIDAR_M, PERIOD_S, RAYS, TWISTS
from covey.sim.arena.layouts import DOORS, MAX_ROBOTS
from covey.sim.arena.physics import RADIUS_M
from covey.sim.arena.referee import Deed, Referee
from covey.sim.arena.scripted import scripted_choices, truly_awaited
from covey.sim.arena.world import FLAG, HOME, NOBODY, Arena

FLAGS = "flags-red-blue"


def arena_of(mission, robots=2, worlds=1):
    return Arena([MISSIONS[mission]] * worlds, robots, range(worlds))


def visit(arena, *names, robot=0):
    for name in names:
        arena.poses[0, robot, :2] = arena.things[0, arena.names.index(name)]
        arena.step(np.zeros_like(arena.twists))


def judged(mission, *ticks):
    referee = Referee(MISSIONS[mission].automaton)
    for tick, events in enumerate(ticks):
        referee.note([Deed(tick, robot, event) for robot, event in enumerate(events.split())])
    return referee


@pytest.mark.parametrize(
    ("mission", "ticks", "foul"),
    [
        (FLAGS, ["red", "blue", "switch", "own-goals"], None),
        (FLAGS, ["green", "own-goals", "red", "red", "blue", "red switch", "own-goals"], None),
        (FLAGS, ["blue", "red", "blue", "switch", "own-goals"], "blue"),
        (FLAGS, ["red", "switch", "blue", "switch", "own-goals"], "switch"),
        (FLAGS, ["red blue", "blue", "switch", "own-goals"], "blue"),
        ("rooms", ["switch-1", "switch-3", "switch-2", "switch-3", "goal-room"], "switch-3"),
        ("stolen-flag", ["flag", "stolen", "flag", "stolen", "flag", "home"], None),
        ("stolen-flag", ["flag", "stolen", "home", "flag", "home"], "home"),
    ],
)
def test_a_touch_before_its_turn_is_a_foul_that_nothing_makes_good(mission, ticks, foul):
    referee = judged(mission, *ticks)
    assert referee.is_complete
    assert (referee.foul and referee.foul.event) == foul
    assert referee.is_in_order == (foul is None)


def test_a_mission_with_a_step_left_is_not_over():
    assert not judged(FLAGS, "red", "blue", "own-goals", "switch").is_over


def test_a_robot_drives_the_arc_that_it_is_told_to():
    arena = arena_of(FLAGS, robots=1)
    arena.poses[0, 0], arena.twists[0, 0] = (0.5, -1, 2), (0.5, 0.6)
    arena.step(np.array([[(0.5, 0.6)]]))
    assert arena.poses[0, 0] == pytest.approx(Pose(0.5, -1, 2).after(Twist(0.5, 0.6), PERIOD_S))


@pytest.mark.parametrize("twist", [(np.nan, 0.0), (np.inf, 1.0)])
def test_a_twist_that_is_no_number_stops_the_robot(twist):
    arena = arena_of(FLAGS, robots=1)
    before = arena.poses.copy()
    arena.step(np.array([[twist]]))
    assert arena.poses == pytest.approx(before)


def test_wild_robots_stay_apart_and_behind_shut_doors():
    arena, rng = arena_of("rooms", robots=5, worlds=12), np.random.default_rng(0)
    for _ in range(200):
        arena.step(rng.uniform((0, -2), (3, 2), arena.twists.shape))
        places = arena.poses[..., :2]
        gaps_m = np.linalg.norm(places[:, None] - places[:, :, None], axis=-1) + np.eye(5)
        assert gaps_m.min() > 2 * RADIUS_M - 1e-4
        assert np.abs(places).max() < HALF_SIDE_M - RADIUS_M + 1e-4
        assert (places[arena.is_solid[:, -DOORS]] < 0).all()
        assert (places[arena.is_solid[:, -2], :, 1] < 0).all()
    assert arena.vetoes.any()
    assert (arena.poses[arena.is_solid[:, -2], :, 0] > 0).any()  # through the open door


def test_the_lidar_meets_walls_and_teammates():
    arena = arena_of(FLAGS)
    arena.poses[0] = (2, 0, 0), (2, 1.5, 0)
    ahead, left, behind, _ = arena.senses().ranges_m[0, 0, :: RAYS // 4]
    assert (ahead, left, behind) == pytest.approx((1, 1.5 - RADIUS_M, LIDAR_M), abs=1e-5)


def test_a_thing_out_of_sight_is_unknown():
    arena = arena_of(FLAGS)
    arena.poses[0], arena.things[0, 0] = [(-2, -2, 0), (1, 1, 0)], (2, 2)
    far, near = arena.senses().things[0, :, 0]
    assert np.isnan(far).all()
    assert tuple(near) == (2, 2)


def test_a_switch_opens_its_own_door_and_only_its_robot_senses_it():
    arena = arena_of("rooms")
    visit(arena, "switch-1")
    assert arena.is_solid[0, -DOORS:].tolist() == [False, True, True]
    assert (arena.events_of(0, 0), arena.events_of(0, 1)) == (["switch-1"], [])


def test_the_walls_alone_do_not_keep_the_switches_in_order():
    arena = arena_of("rooms", worlds=20)
    is_in_first_room = (arena.things[:, :2] < 0).all(-1)
    assert is_in_first_room[:, 0].all()
    assert 0 < is_in_first_room[:, 1].sum() < 20


def test_the_flags_are_done_only_when_every_robot_is_on_its_own_pad():
    arena = arena_of(FLAGS)
    visit(arena, "red", "blue", "switch")
    for pads, is_done in ((arena.goals[:, ::-1], False), (arena.goals, True)):
        arena.poses[..., :2] = pads
        arena.step(np.zeros_like(arena.twists))
        assert arena.referees[0].is_in_order == is_done


def test_the_last_step_waits_for_the_living_and_needs_one():
    arena = arena_of(FLAGS)
    visit(arena, "red", "blue", "switch")
    arena.poses[0, 0, :2] = arena.goals[0, 0]
    for dead, is_done in (([1, 1], False), ([1, 0], False), ([0, 1], True)):
        arena.is_dead[0] = dead
        arena.step(np.zeros_like(arena.twists))
        assert arena.referees[0].is_complete == is_done


def test_the_flag_is_stolen_short_of_home_and_to_go_on_without_it_is_a_foul():
    arena = arena_of("stolen-flag", robots=1)
    visit(arena, "flag")
    assert arena.carriers[0] == 0
    arena.poses[0, 0, :2] = arena.things[0, HOME] - 0.4 * np.sign(arena.things[0, HOME])
    arena.step(np.zeros_like(arena.twists))
    assert (arena.carriers[0], arena.events_of(0, 0)) == (NOBODY, ["stolen"])
    assert np.linalg.norm(arena.things[0, FLAG] - arena.things[0, HOME]) >= 2.5
    visit(arena, "home")
    assert arena.referees[0].foul.event == "home"


def test_a_displaced_robot_stays_on_its_side_of_the_shut_doors():
    arena = arena_of("rooms")
    visit(arena, "switch-1")
    places = []
    for _ in range(30):
        arena.displace(0, 1)
        places.append(arena.poses[0, 1, :2].copy())
    x, y = np.transpose(places)
    assert (y < 0).all()
    assert x.min() < 0 < x.max()


def test_a_world_depends_on_its_seed_alone():
    missions = [MISSIONS["rooms"]] * 2
    first, second = Arena(missions, 3, [1, 2]), Arena(missions, 3, [2, 3])
    assert (first.poses[1] == second.poses[0]).all()
    assert (first.walls[1] == second.walls[0]).all()
    assert (first.things[0] != second.things[0]).any()


@pytest.mark.parametrize("robots", [0, MAX_ROBOTS + 1])
def test_a_team_that_does_not_fit_is_refused(robots):
    with pytest.raises(InputError, match=f"1 to {MAX_ROBOTS} robots"):
        arena_of("rooms", robots)


@pytest.mark.parametrize("mission", ["rooms", "flags-purple-red-green-blue", "stolen-flag"])
def test_the_scripted_team_does_every_task(mission):
    arena = arena_of(mission, robots=3, worlds=8)
    for _ in range(300):
        arena.step(TWISTS[scripted_choices(arena, truly_awaited(arena))])
    assert all(referee.is_in_order for referee in arena.referees)
