"""Whole minds in bodies of several shapes, on ground that is not flat, among zones and people."""

import math

import numpy as np
import pytest
import shapely

from covey.coordination.search import State
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.safety import Safety
from covey.core.sensors import Camera, Lidar
from covey.core.zones import Zones
from covey.mapping.floor import Cell
from covey.sim.people import Person
from covey.sim.robots import Gait
from covey.sim.terrain import drop, level, ramp, stairs, threshold
from tests.harness import Team, rooms

LOW_EYE = Camera(height_m=0.35, forward_m=0.28)
DOG = Chassis(length_m=0.7, width_m=0.31, height_m=0.4, step_m=0.15, slope_rad=0.5), LOW_EYE, Gait()
CART = Chassis(length_m=0.61, width_m=0.58, height_m=0.5, slope_rad=0.15), LOW_EYE
BIG_DOG = (
    Chassis(length_m=1.1, width_m=0.5, height_m=0.7, step_m=0.2, slope_rad=0.5),
    Camera(height_m=0.6, forward_m=0.45, pitch_rad=0.3),
)
ROUND = Chassis(), Camera()
BODIES = {"dog": DOG, "cart": CART, "big dog": BIG_DOG, "round": ROUND}
WARY = Safety(must_see_floor=True)
START = Pose(1.5, 1.5, 0.3)


def hall(*terrain):
    return rooms((0, 0, 12, 3), terrain=terrain)


def two_rooms(door_m):
    return rooms((0, 0, 4, 4), (4, 2 - door_m / 2, 4.15, 2 + door_m / 2), (4.15, -2, 8, 6))


def explored(scene, body, start=START, ticks=250, **settings):
    team = Team(scene, [start], builds=[body], **settings)
    assert team.run(ticks, until=lambda: team.finished)
    assert team.collisions == 0
    assert not team.robots["r0"].has_fallen
    return team


def farthest_m(team):
    return max(pose.x for pose in team.robots["r0"].trajectory)


def seen_share(team):
    floor, outline = team.minds["r0"].floor, team.world.scene.plan.floor
    seen = floor.centres(np.argwhere(floor.cells != Cell.UNSEEN))
    return shapely.contains_xy(outline, seen).sum() * 0.05**2 / outline.area


@pytest.mark.parametrize(("name", "door_m"), [("dog", 0.6), ("cart", 0.8), ("big dog", 0.8)])
def test_a_rectangle_lines_up_for_a_door_narrower_than_its_corners(name, door_m):
    assert door_m < 2 * BODIES[name][0].radius_m
    team = explored(two_rooms(door_m), BODIES[name], safety=WARY)
    assert farthest_m(team) > 4.2
    assert seen_share(team) > 0.95


def test_a_door_narrower_than_the_body_is_not_work():
    assert farthest_m(explored(two_rooms(0.5), CART)) < 4


def test_a_rectangle_backs_out_of_a_dead_end_too_narrow_to_turn_in():
    team = Team(rooms((0, 0, 3, 3), (3, 1.2, 5.5, 1.8)), [START], builds=[DOG])
    for errand in ((4.8, 1.5), (1.0, 1.0)):
        team.send("r0", errand)
        assert team.run(70, until=lambda errand=errand: team.is_at("r0", errand))
    assert team.collisions == 0


@pytest.mark.parametrize(
    ("scene", "start"),
    [
        (two_rooms(0.8), Pose(1, 0.27, 0)),
        (rooms((0, 1.1, 5, 1.85), (5, 0, 9, 4)), Pose(1.5, 1.5, 0)),
    ],
    ids=["beside a wall", "in a passage"],
)
def test_a_rectangle_with_no_room_to_look_around_drives_out_first(scene, start):
    assert seen_share(explored(scene, DOG, start, safety=WARY)) > 0.9


def test_rectangles_head_on_in_a_corridor_for_one():
    scene = rooms((-3, -1.5, 0, 1.5), (0, -0.35, 4, 0.35), (4, -1.5, 7, 1.5))
    starts = [Pose(-1.5, 0, 0), Pose(5.5, 0, math.pi)]
    team = Team(scene, starts, builds=[DOG, DOG])
    for errands in ([(1.0, 0.0), (3.0, 0.0)], [(5.5, 0.0), (-1.5, 0.0)]):
        ends = dict(zip(team.minds, errands, strict=True))
        for name, end in ends.items():
            team.send(name, end)
        assert team.run(170, until=lambda ends=ends: all(team.is_at(*e) for e in ends.items()))
    assert team.collisions == 0


def test_a_threshold_stops_wheels_and_not_legs():
    scene = hall(threshold((4, 0, 4.15, 3), 0.08))
    assert farthest_m(explored(scene, DOG, safety=WARY)) > 5
    assert farthest_m(explored(scene, CART, safety=WARY)) < 4


@pytest.mark.parametrize(("name", "height_m"), [("cart", 0.35), ("cart", -0.35), ("dog", -0.6)])
def test_a_ramp_is_followed_to_another_floor(name, height_m):
    scene = hall(ramp((3, 0, 6, 3), 0, height_m), level((6, 0, 12, 3), height_m))
    team = explored(scene, BODIES[name], safety=WARY)
    assert farthest_m(team) > 6
    assert seen_share(team) > 0.95


@pytest.mark.parametrize("height_m", [0.85, -0.85])
def test_stairs_are_left_alone(height_m):
    scene = hall(stairs((4, 0, 5.5, 3), 0, height_m), level((5.5, 0, 12, 3), height_m))
    team = explored(scene, BIG_DOG)
    team.send("r0", (8.0, 1.5))
    team.run(20)
    assert farthest_m(team) < 3.6


@pytest.mark.parametrize("name", ["round", "dog"])
def test_a_hole_is_driven_round(name):
    team = explored(hall(drop((4, 0, 6, 1.9))), BODIES[name], Pose(1.5, 1, 0))
    assert farthest_m(team) > 6
    trail = shapely.LineString([pose.xy for pose in team.robots["r0"].trajectory])
    assert trail.distance(shapely.box(4, 0, 6, 1.9)) > 0.28


@pytest.mark.parametrize(
    "body",
    [
        ROUND,
        (Chassis(), Camera(height_m=0.3)),
        (Chassis(), Camera(pitch_rad=0.4)),
        (Chassis(height_m=0.45), Lidar()),
        DOG,
    ],
    ids=["high camera", "low camera", "pitched camera", "lidar", "gait"],
)
def test_a_flat_is_explored_on_seen_floor_alone(body):
    doors = (4, 2.6, 4.15, 3.45), (5.35, 0, 5.5, 0.85)
    scene = rooms((0, 0, 4, 4), (4.15, -2, 5.35, 4), (5.5, -1, 9, 3), *doors)
    assert seen_share(explored(scene, body, safety=WARY)) > 0.95


def corners(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


@pytest.mark.parametrize("name", ["round", "dog"])
def test_the_whole_body_keeps_to_its_zones_and_finishes(name):
    zones = Zones(keep_in=[corners(0.0, -1.0, 10.0, 4.0)], keep_out=[corners(3.0, 0.0, 4.0, 1.8)])
    team = explored(rooms((0, 0, 20, 3)), BODIES[name], safety=Safety(zones=zones))
    places = np.array(team.robots["r0"].trajectory)[:, :2]
    assert farthest_m(team) > 4.5
    assert zones.clearance_m(places).min() > BODIES[name][0].radius_m


@pytest.mark.parametrize("name", ["round", "dog"])
def test_a_robot_that_starts_in_a_forbidden_place_only_leaves_it(name):
    zones = Zones(keep_out=[corners(-1.0, -1.0, 2.5, 4.0)])
    team = explored(rooms((0, 0, 5, 3)), BODIES[name], safety=Safety(zones=zones))
    clearances_m = zones.clearance_m(np.array(team.robots["r0"].trajectory)[:, :2])
    radius_m = BODIES[name][0].radius_m
    assert np.diff(clearances_m.clip(max=radius_m)).min() > -0.01
    assert clearances_m[-1] > radius_m


def told_of(team, *people):
    """Tell the pilot where people stand, so that only its part is tested."""
    pilot = team.minds["r0"]._way.pilot
    routes = type(pilot).routes
    pilot.routes = lambda *given: routes(pilot, *given[:-1], given[-1]._replace(people=people))


@pytest.mark.parametrize("name", ["round", "dog"])
def test_a_person_is_passed_widely_or_waited_for(name):
    team, radius_m = Team(hall(), [START], builds=[BODIES[name]]), BODIES[name][0].radius_m
    team.send("r0", (5.8, 1.5))
    told_of(team, (3.8, 0.7), (3.8, 2.3))
    assert not team.run(30, until=lambda: farthest_m(team) > 3.8)
    told_of(team, (3.8, 1.0))
    assert team.run(40, until=lambda: team.is_at("r0", (5.8, 1.5)))
    trail = shapely.LineString([pose.xy for pose in team.robots["r0"].trajectory])
    assert trail.distance(shapely.Point(3.8, 1.0)) > 0.25 + 0.5 + radius_m


@pytest.mark.parametrize("name", ["round", "dog"])
def test_an_idle_robot_moves_away_from_a_person_who_comes_close(name):
    team = Team(hall(), [START], builds=[BODIES[name]])
    team.send("r0", None)
    team.run(16)
    told_of(team, (0.8, 1.5))
    team.run(12)
    assert math.dist(team.robots["r0"].pose.xy, (0.8, 1.5)) > 0.75 + BODIES[name][0].radius_m


def test_a_person_in_the_only_door_is_waited_for():
    team = Team(two_rooms(0.8), [START], builds=[DOG])
    team.run(16)
    told_of(team, (4.1, 2.0))
    assert team.run(80, until=lambda: team.statuses["r0"].state is State.STUCK)
    told_of(team)
    assert team.run(150, until=lambda: team.finished)
    assert seen_share(team) > 0.95


@pytest.mark.parametrize("speed_mps", [0.6, 0.8])
def test_the_path_of_someone_who_paces_to_and_fro_is_crossed(speed_mps):
    walker = Person([(3.5, 0.6), (3.5, 4.4)], speed_mps)
    team = Team(rooms((0, 0, 7, 5)), [Pose(0.8, 1.5, 0)], builds=[(Lidar(),)], people=[walker])
    team.send("r0", (6.0, 2.5))
    assert team.run(80, until=lambda: team.is_at("r0", (6.0, 2.5)))
    assert team.robots["r0"].nearest_person_m >= 0.5
