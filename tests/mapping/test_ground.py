"""Ground of every kind, as voxels that are written by hand and show all of it."""

import itertools
import math

import numpy as np
import pytest

from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.safety import Safety
from covey.core.zones import Zones
from covey.mapping.blocks import FREE, OCCUPIED, TILE, UNKNOWN, VOXEL_M
from covey.mapping.floor import Cell, FloorGrid
from covey.mapping.frontiers import Frontiers
from covey.mapping.tiles import encode_tile, name_of
from covey.mapping.voxel_map import VoxelMap
from covey.navigation.routes import Disc, find_routes

LEVEL = Chassis(height_m=0.5)
WHEELS = Chassis(height_m=0.5, slope_rad=0.15)
LEGS = Chassis(height_m=0.5, step_m=0.2, slope_rad=0.6)
WARY = Safety(must_see_floor=True)
START, END = (0.5, 0.8), (7.5, 0.8)
X, Y, Z = (np.indices((5 * TILE, TILE, 4 * TILE)) + 0.5) * VOXEL_M
Z = Z - 2 * TILE * VOXEL_M


def hall(ground_m, noise_m=0.005):
    """The voxels of a hall 8 m long, whose floor is this high, as a noisy sensor fills them in."""
    ground_m = np.broadcast_to(ground_m, X.shape)
    rng = np.random.default_rng(0)
    readings_m = ground_m[..., :1] + rng.normal(0, noise_m, (*X.shape[:2], 4))
    low_m, high_m = readings_m.min(axis=2)[..., None], readings_m.max(axis=2)[..., None]
    is_solid = (low_m <= Z + VOXEL_M / 2) & (high_m >= Z - VOXEL_M / 2)
    return np.where(is_solid, OCCUPIED, np.where(high_m < Z, FREE, UNKNOWN)).astype(np.uint16)


def mapped(codes, voxels=None, patches=range(5)):
    voxels = voxels or VoxelMap("r0", 5.0)
    for x, z in itertools.product(patches, range(4)):
        cube = codes[x * TILE : (x + 1) * TILE, :, z * TILE : (z + 1) * TILE]
        tile = cube.reshape(4, 8, 4, 8, 4, 8).transpose(0, 2, 4, 1, 3, 5).reshape(64, 512)
        if tile.any():
            voxels.receive("r1", name_of((x, 0, z - 2)), encode_tile(tile))
    return voxels


def floor_of(codes, chassis, safety=None, ground_m=0.0):
    floor = FloorGrid(chassis, safety or Safety())
    floor.update(mapped(codes), START, ground_m)
    return floor


def farthest_m(floor):
    """How far along the hall the robot's edge can get."""
    reached = np.argwhere(np.isfinite(find_routes(floor, START).cost_m))
    return floor.centres(reached)[:, 0].max() + floor.chassis.radius_m


def ramp(grade, run_m=3.0):
    return (X - 3).clip(0, run_m) * grade


def flight(riser_m, tread_m):
    return np.ceil((X - 3) / tread_m).clip(0, 5) * riser_m


@pytest.mark.parametrize(
    ("height_m", "step_m", "crosses"),
    [(0.08, 0.1, True), (0.08, 0.02, False), (0.13, 0.15, True), (0.13, 0.05, False)],
)
@pytest.mark.parametrize("width_m", [0.1, 9.0], ids=["threshold", "raised floor"])
def test_a_step_is_crossed_only_by_a_body_that_mounts_it(height_m, step_m, crosses, width_m):
    codes = hall(height_m * ((X > 3) & (width_m > X - 3)))
    reach_m = farthest_m(floor_of(codes, Chassis(step_m=step_m, slope_rad=0.15)))
    assert reach_m > 7.5 if crosses else 2.5 < reach_m < 3


@pytest.mark.parametrize("grade", [1 / 12, -1 / 12, 0.14, -0.14])
def test_a_ramp_leads_to_another_floor_for_a_body_that_climbs(grade):
    codes = hall(ramp(grade))
    floor = floor_of(codes, WHEELS, WARY)
    assert farthest_m(floor) > 7.5
    assert floor.ground_under(np.array([END]))[0] == pytest.approx(3 * grade, abs=VOXEL_M)
    assert farthest_m(floor_of(codes, LEVEL)) < 4


@pytest.mark.parametrize("grade", [0.28, -0.28])
def test_a_steep_ramp_is_for_legs_only(grade):
    assert farthest_m(floor_of(hall(ramp(grade)), LEGS)) > 7.5
    assert farthest_m(floor_of(hall(ramp(grade)), WHEELS)) < 3.3


@pytest.mark.parametrize(("riser_m", "tread_m"), [(0.17, 0.28), (0.11, 0.3), (0.14, 0.38)])
@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
def test_stairs_are_a_barrier_though_each_riser_could_be_stepped(riser_m, tread_m, way):
    assert 2.5 < farthest_m(floor_of(hall(flight(way * riser_m, tread_m)), LEGS)) < 3


@pytest.mark.parametrize("ground_m", [-0.42, 0.42])
def test_obstacles_and_headroom_are_measured_from_the_local_ground(ground_m):
    def under_a_shelf(height_m):
        codes = hall(ramp(ground_m / 3))
        codes[(X > 7) & (abs(Z - ground_m - height_m) < VOXEL_M / 2)] = OCCUPIED
        floor = floor_of(codes, WHEELS)
        return floor.cells[floor.cell_of(END)], floor.tops[floor.cell_of(END)] * 0.05

    assert under_a_shelf(0.3) == (Cell.BLOCKED, pytest.approx(0.3, abs=0.06))
    assert under_a_shelf(0.65) == (Cell.CLEAR, 0)


def test_a_robot_that_has_climbed_far_still_has_a_floor():
    floor = floor_of(hall(2.2), WHEELS, WARY, ground_m=2.2)
    assert farthest_m(floor) > 7.5


def test_a_table_top_is_not_ground_though_the_floor_under_it_is_unseen():
    codes = hall(0.4 * (abs(X - 4) < 1))
    floor = floor_of(codes, LEGS)
    assert floor.cells[floor.cell_of((4, 0.8))] == Cell.BLOCKED
    assert floor.ground_under(np.array([(4, 0.8)]))[0] == pytest.approx(0, abs=0.051)


def test_the_foot_of_a_wall_is_no_staircase():
    """A camera that looks down sees more of a wall's height the farther away that is."""
    codes = hall(0.0)
    wall = (Y > 1.5) & (Z > 0)
    codes[wall] = np.where(Z < X / 5, OCCUPIED, UNKNOWN)[wall]
    floor = floor_of(codes, LEGS)
    assert floor.ground_under(floor.centres(np.argwhere(floor.cells))).max() < 0.25


@pytest.mark.parametrize(("chassis", "noise_m"), [(WHEELS, 0.008), (LEGS, 0.025)])
@pytest.mark.parametrize("drift_m", [0.0, 0.02, 0.09, -0.09])
def test_noise_and_drift_in_height_make_no_obstacles(chassis, noise_m, drift_m):
    floor = floor_of(hall(X / 8 * drift_m, noise_m), chassis, WARY)
    assert Cell.BLOCKED not in floor.cells


@pytest.mark.parametrize("chassis", [LEVEL, WHEELS, LEGS])
def test_a_drop_is_kept_back_from_though_its_edge_hides_the_first_of_it(chassis):
    codes = hall(0.0)
    beyond = (X > 3) & (Z < 0.05)
    codes[beyond] = np.where(Z > -0.6 * (X - 3), FREE, UNKNOWN)[beyond]
    assert 2.5 < farthest_m(floor_of(codes, chassis)) < 2.87


def test_a_stray_reading_from_under_the_floor_is_no_drop():
    codes = hall(0.0)
    codes[80, 16, : 2 * TILE + 1] = FREE
    assert Cell.BLOCKED not in floor_of(codes, LEVEL).cells


@pytest.mark.parametrize(("gap_m", "is_bridged"), [(0.25, True), (0.5, False)])
def test_unseen_floor_is_driven_on_only_if_allowed_or_narrow(gap_m, is_bridged):
    codes = hall(0.0)
    codes[(X > 3) & (gap_m > X - 3) & (Z < 0.1)] = UNKNOWN
    assert farthest_m(floor_of(codes, WHEELS)) > 7.5
    assert (farthest_m(floor_of(codes, WHEELS, WARY)) > 3.05) == is_bridged


@pytest.mark.parametrize("clear_radius_m", [1.0, 2.5])
def test_unseen_floor_is_trusted_as_far_as_the_clear_radius(clear_radius_m):
    codes = hall(0.0)
    codes[Z < 0.1] = UNKNOWN
    floor = FloorGrid(WHEELS, Safety(must_see_floor=True, clear_radius_m=clear_radius_m))
    floor.trust_blind_spot(START, 0.5, 0.2)
    floor.update(mapped(codes), START)
    assert farthest_m(floor) == pytest.approx(START[0] + clear_radius_m, abs=0.06)


def test_zones_and_their_frontiers_move_with_their_frame():
    zones = Zones(keep_in=[[(-1.0, -1.0), (3.0, -1.0), (3.0, 3.0), (-1.0, 3.0)]])
    voxels, floor, frontiers = mapped(hall(0.0)), FloorGrid(LEVEL, Safety(zones=zones)), Frontiers()
    for ours_from_zones, edge_m in ((Pose(0, 0, 0), 3), (Pose(3, 2, math.pi), 4)):
        floor.place_zones(ours_from_zones)
        frontiers.update(floor, floor.update(voxels, START))
        assert edge_m - 0.1 < farthest_m(floor) <= edge_m
        assert edge_m - 1 < max(x for x, _ in frontiers.points) < edge_m


def test_a_wall_is_no_way_out_from_beside_a_person():
    codes = hall(0.0)
    codes[(abs(X - 3) < 0.05) & (Z > 0)] = OCCUPIED
    routes = find_routes(floor_of(codes, LEVEL), (2.6, 0.8), people=[Disc((2.2, 0.8), 1.0)])
    assert routes.is_intruding
    assert math.isinf(routes.cost_to(END))


@pytest.mark.parametrize(
    ("ground_m", "chassis"),
    [
        (ramp(0.14), WHEELS),
        (ramp(-0.28), LEGS),
        (flight(-0.17, 0.28), LEGS),
        (flight(-0.17, 0.28), LEVEL),
        (0.13 * (X > 3), LEGS),
    ],
    ids=["ramp up", "ramp down", "stairs", "stairs on wheels", "raised floor"],
)
@pytest.mark.parametrize("order", [(1, 2, 3, 4), (4, 3, 2, 1)], ids=["outward", "far end first"])
def test_a_survey_by_districts_comes_to_that_of_the_whole(monkeypatch, ground_m, chassis, order):
    """With the far end first, a raised floor is mapped before the way up to it."""
    codes = hall(ground_m)
    whole = floor_of(codes, chassis, WARY)
    monkeypatch.setattr("covey.mapping.floor.MOST_AT_ONCE_CELLS", 0)
    monkeypatch.setattr("covey.mapping.districts._REACH_PATCHES", 0)
    floor, voxels = FloorGrid(chassis, WARY), VoxelMap("r0", 5.0)
    for x in (0, *order):
        floor.update(mapped(codes, voxels, [x]), START)
    for _ in range(8):
        floor.update(voxels, START)
    assert floor.first == whole.first
    assert farthest_m(floor) == farthest_m(whole)
    width = len(whole.cells)  # a large grid grows with room to spare
    np.testing.assert_array_equal(floor.cells[:width], whole.cells)
    assert (floor.cells[width:] == Cell.UNSEEN).all()
    is_clear = whole.cells == Cell.CLEAR
    places = floor.centres(np.argwhere(is_clear))
    np.testing.assert_allclose(floor.ground_under(places), whole.ground_under(places), atol=0.051)
