"""Lidar sweeps into voxels. The sweeps are cast here, against boxes, so that any shape will do."""

import math

import numpy as np
import pytest

from covey.core.camera import Frame, Intrinsics
from covey.core.geometry import Box, Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Scan
from covey.mapping.blocks import UNKNOWN, is_free, is_occupied, voxel_of
from covey.mapping.bodies import Body
from covey.mapping.casting import with_cast_depth
from covey.mapping.masking import masked
from covey.mapping.voxel_map import VoxelMap

RANGE_M = 15.0
FLOOR = Box((0, 0, -0.49), (60, 60, 1))
ROOM = FLOOR, *(Box((x, 0, 1.5), (0.1, 9, 3)) for x in (-3.06, 7.06))
ROOM += tuple(Box((2, y, 1.5), (11, 0.1, 3)) for y in (-3.06, 3.06))
CRATE = Box((2.5, 0.2, 0.4), (0.5, 0.5, 0.78))


def rings(count=16, columns=900):
    up, around = np.meshgrid(
        np.radians(np.linspace(-15, 15, count)), np.arange(columns) * math.tau / columns
    )
    return up.ravel(), around.ravel()


def scattered(rng, count=20_000):
    """As a Livox Mid-360 sweeps: from -7° to 52°, and never twice alike."""
    return np.radians(rng.uniform(-7, 52, count)), rng.uniform(0, math.tau, count)


def sweep(boxes, x=0.0, height_m=0.5, beams=None, seed=0):
    up, around = beams or rings()
    rays = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    pose, ranges_m = np.eye(4), np.full(len(rays), np.inf)
    pose[:3, 3] = x, 0.013, height_m
    for box in boxes:
        ends = (np.array([box.low, box.high])[:, None] - pose[:3, 3]) / (rays + 1e-12)
        enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
        ranges_m = np.where((enters > 0) & (enters < leaves), np.fmin(ranges_m, enters), ranges_m)
    ranges_m += np.random.default_rng(seed).normal(0, 0.015, len(rays))
    returned = np.isfinite(ranges_m)
    return Scan(rays[returned] * ranges_m[returned, None], pose)


def driven(boxes, xs, voxels=None, **details):
    voxels = voxels or VoxelMap("a", 5.0)
    for seed, x in enumerate(xs):
        voxels.integrate_scan(sweep(boxes, x, seed=seed, **details), RANGE_M)
    return voxels


def within(voxels, box, margin_m=0.08):
    points = voxels.occupied_points()
    return points[box.grown(margin_m).contains(points) & (points[:, 2] > 0.05)]


def code_at(voxels, *point):
    index = voxel_of(np.array(point))
    return voxels.codes(index, index + 1)[0, 0, 0]


def test_space_between_rings_is_free_but_not_beyond_them_or_behind_things():
    voxels = driven([*ROOM, CRATE], [0])
    assert all(is_free(code_at(voxels, 5.5, -1.5, z)) for z in np.arange(0.3, 1.8, 0.05))
    for unseen in (0.5, 0, 0.1), (1, 0, 1.5), (3.2, 0.25, 0.4), (7.5, 0, 1), (4, -1, -0.08):
        assert code_at(voxels, *unseen) == UNKNOWN
    assert len(within(voxels, Box((2, 0, 1), (9.7, 5.7, 1.9)), 0)) == len(within(voxels, CRATE))


def test_a_target_at_12_m_is_mapped_whole_and_one_beyond_the_range_is_not():
    target, far = Box((12.25, 0, 0.6), (0.5, 0.6, 1.2)), Box((0, 17, 1), (4, 1, 2))
    voxels = driven([FLOOR, target, far], [0])
    points = within(voxels, target)
    assert points[:, 0] == pytest.approx(12.0, abs=0.08)
    assert len(set(points[:, 2].round(3))) >= 16, "three rings meet it, and what is between them"
    assert len(within(voxels, far)) == 0
    assert is_free(code_at(voxels, 0, 14, 1))
    assert code_at(voxels, 0, 15.3, 1) == UNKNOWN


@pytest.mark.parametrize("xs", [[0] * 12, np.arange(0, 1, 0.08)], ids=["standing", "driving"])
def test_a_crate_that_is_taken_away_is_cleared(xs):
    voxels = driven([*ROOM, CRATE], [-1, -0.6, -0.3, 0])
    assert len(within(voxels, CRATE)) > 100
    assert len(within(driven(ROOM, xs, voxels), CRATE)) == 0


def test_a_lidar_that_never_repeats_its_beams_maps_and_clears_too():
    rng, voxels, cupboard = np.random.default_rng(0), VoxelMap("a", 5), CRATE
    for _ in range(3):
        driven([*ROOM, cupboard], [-0.5], voxels, beams=scattered(rng), height_m=0.3)
    assert len(within(voxels, cupboard)) > 100
    for _ in range(25):
        driven(ROOM, [-0.5], voxels, beams=scattered(rng), height_m=0.3)
    assert len(within(voxels, cupboard)) == 0


@pytest.mark.parametrize(
    "thin",
    [
        Box((3, 0.3, 0.6), (0.02, 0.02, 1.2)),
        Box((3, 0, 0.735), (0.8, 1.2, 0.03)),
        Box((3, 0, 0.31), (0.8, 1.2, 0.02)),
        Box((3, 0, 0.07), (0.4, 0.4, 0.12)),
    ],
    ids=["a pole", "a table top", "a low shelf", "a low box"],
)
def test_rings_that_miss_a_thin_thing_do_not_erase_it(thin):
    def footprint():
        return {(x, y) for x, y, _ in within(voxels, thin, 0.03).round(3).tolist()}

    voxels = driven([*ROOM, thin], np.arange(-1, 2.1, 0.1))
    seen = footprint()
    driven([*ROOM, thin], np.repeat(np.arange(1.5, -2.5, -0.37), 4), voxels)
    assert seen
    assert len(seen & footprint()) >= 0.9 * len(seen)


def test_the_floor_is_not_erased_by_rings_that_skim_it():
    def floor():
        points = voxels.occupied_points()
        is_clear_of_walls = Box((2, 0, 0), (9.6, 5.6, 0.1)).contains(points)
        return set(map(tuple, points[is_clear_of_walls].round(3).tolist()))

    voxels = driven(ROOM, [0, 2, 4])
    seen = floor()
    driven(ROOM, np.repeat([-2, -1, 1, 3], 6), voxels)
    assert len(seen) > 10_000
    assert seen <= floor()


def test_a_masked_body_is_not_mapped_and_still_hides_what_is_behind_it():
    voxels = VoxelMap("a", 5.0)
    scan = masked(sweep([*ROOM, CRATE]), [Body.round(CRATE.xy, 0.36, 0.8)])
    voxels.integrate_scan(scan, RANGE_M)
    assert len(within(voxels, CRATE)) == 0
    assert code_at(voxels, 3.2, 0.25, 0.4) == UNKNOWN


@pytest.mark.parametrize(
    "points", [[], [(0, 0, 0)], [(np.nan, 1, 1), (np.inf, 0, 0)], [(1e9, 0, 0), (0, 0, -1e9)]]
)
def test_a_sweep_of_nothing_usable_marks_nothing(points):
    voxels = VoxelMap("a", 5.0)
    with np.errstate(invalid="ignore"):
        voxels.integrate_scan(Scan(np.reshape(points, (-1, 3)).astype(float), np.eye(4)), RANGE_M)
    assert len(voxels.occupied_points()) == 0


def test_rays_cast_into_the_map_give_a_plain_camera_its_depth():
    lens, camera = Intrinsics.from_fov(320, 240, math.radians(79)), Camera(height_m=0.5)
    blank = np.zeros((240, 320, 3), np.uint8), np.full((240, 320), np.nan, np.float32)
    frame = Frame(*blank, lens, camera.world_from_camera(Pose(0, 0, 0)))
    person, teammate = Body.round((3, -1), 0.2, 1.7), Body.round((3, 1.5), 0.2, 1.0)
    cast = with_cast_depth(frame, driven([*ROOM, CRATE], [0]), RANGE_M, 0.0, [person], [teammate])

    def depth_toward(x, y, z):
        u, v = lens.cx - lens.fx * y / x, lens.cy + lens.fy * (0.5 - z) / x
        return cast.depth_m[round(v), round(u)]

    assert depth_toward(2.25, 0.2, 0.4) == pytest.approx(2.25, abs=0.06)
    assert depth_toward(7, -1, 1.0) == pytest.approx(7.0, abs=0.06)
    assert depth_toward(1.2, -0.5, 0) == pytest.approx(1.2, abs=0.06), "the floor under the rings"
    assert depth_toward(3, -1, 1.0) == pytest.approx(2.8, abs=0.05)
    assert np.isnan(depth_toward(3, 1.5, 0.5))
    assert np.isnan(depth_toward(3, 0, 2.0)), "above the rings, anything may be in the way"


def test_a_rectangle_vacates_its_own_footprint_and_leaves_the_step_under_it():
    dog = Chassis(length_m=0.7, width_m=0.3, height_m=0.4, step_m=0.1)
    sill, post = Box((2.52, 0, 0.04), (0.1, 2, 0.08)), Box((2.5, 0.3, 0.3), (0.1, 0.1, 0.6))
    voxels = driven([FLOOR, sill, post], np.arange(0, 1, 0.05))
    before = voxels.occupied_points()
    voxels.vacate_body(Body.of(dog, Pose(2.5, 0, 0)))
    assert len(within(voxels, sill)) > 20
    assert np.array_equal(voxels.occupied_points(), before)

    voxels = VoxelMap("a", 5.0)
    voxels.vacate_body(Body.of(dog, Pose(0, 0, math.pi / 2), ground_m=-1.0))
    assert is_free(code_at(voxels, 0.1, 0.3, -0.8))
    assert code_at(voxels, 0.3, 0.1, -0.8) == code_at(voxels, 0, 0, 0.2) == UNKNOWN


def test_sweeps_do_not_erase_a_thin_far_thing_that_a_camera_keeps_seeing():
    depth = np.full((480, 640), 4.9, np.float32)
    depth[240, 320] = 3.02
    rgb, lens = np.zeros((480, 640, 3), np.uint8), Intrinsics(640, 480, 525.0, 525.0, 320.0, 240.0)
    one_reading = Frame(rgb, depth, lens, Camera().world_from_camera(Pose(0.01, 0.01, 0)))
    voxels = VoxelMap("a", 5.0)
    for _ in range(16):
        voxels.integrate(one_reading)
        driven(ROOM, [0], voxels)
        assert is_occupied(code_at(voxels, 3.025, 0.025, 0.875))
