import math

import numpy as np
import pytest
from scipy import ndimage

from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.mapping.floor import MAX_SLACK_M, Cell, FloorGrid
from covey.mapping.frontiers import Frontiers
from covey.mapping.voxel_map import VoxelMap
from covey.sim.props import prop_library
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.world import Robot, World
from tests.harness import SMALL_LENS, rooms

TABLE = (3.5, 2.0)


@pytest.fixture(scope="module")
def frames():
    plan = rooms((0, 0, 5, 4), (5, 1.5, 14, 2.5)).plan
    scene = Scene.arranged(plan, [(prop_library().of("dining table")[0], Pose(*TABLE, 0.0))])
    robot = Robot("r0", Chassis(), Camera(height_m=0.4), Pose(1, 2, 0))
    world = World(scene, Renderer(scene), [robot], seed=0, lens=SMALL_LENS)
    seen = []
    for x, y in ((1.0, 2.0), (2.0, 0.6), (5.3, 2.0)):
        for step in range(8):
            robot.pose = Pose(x, y, step * math.tau / 8)
            seen.append(world.observe("r0").frame)
    return seen


def survey(frames, chassis, every_frame):
    voxels, floor, frontiers = VoxelMap("r0", 5.0), FloorGrid(chassis), Frontiers()
    for frame in frames:
        voxels.integrate(frame)
        if every_frame or frame is frames[-1]:
            frontiers.update(floor, floor.update(voxels, (1.0, 2.0)))
    return floor, frontiers


def test_updating_after_each_frame_gives_what_one_update_at_the_end_does(frames):
    (stepwise, found), (at_once, expected) = (survey(frames, Chassis(), f) for f in (True, False))
    np.testing.assert_array_equal(stepwise.cells, at_once.cells)
    np.testing.assert_allclose(stepwise.slack_m, at_once.slack_m, atol=1e-6)
    assert found.points == expected.points
    assert any(x > 9 for x, _ in found.points), "the corridor's far end is unseen"


@pytest.mark.parametrize("radius_m", [0.1, 1.0])
def test_slack_is_the_exact_distance_to_obstacles_and_unseen_floor(frames, radius_m):
    floor, _ = survey(frames, Chassis(radius_m=radius_m), every_frame=True)
    to_obstacle_m = ndimage.distance_transform_edt(floor.cells != Cell.BLOCKED, 0.05) - 0.045
    to_unseen_m = ndimage.distance_transform_edt(floor.cells >= Cell.GLIMPSED, 0.05)
    expected_m = (np.minimum(to_obstacle_m, to_unseen_m) - radius_m).clip(max=MAX_SLACK_M)
    np.testing.assert_allclose(floor.slack_m, expected_m, atol=1e-6)


def test_a_low_robot_fits_under_a_table_that_blocks_a_tall_one(frames):
    low, _ = survey(frames, Chassis(height_m=0.45), every_frame=False)
    tall, _ = survey(frames, Chassis(height_m=1.0), every_frame=False)
    assert low.slack_m[low.cell_of(TABLE)] > 0
    assert tall.cells[tall.cell_of(TABLE)] == Cell.BLOCKED


def test_a_wide_robot_does_not_fit_a_corridor_that_a_narrow_one_does(frames):
    narrow, _ = survey(frames, Chassis(radius_m=0.18), every_frame=False)
    wide, _ = survey(frames, Chassis(radius_m=0.52), every_frame=False)
    assert narrow.slack_m[narrow.cell_of((7.0, 2.0))] == pytest.approx(0.5 - 0.18 - 0.045, abs=0.06)
    assert wide.slack_m[wide.cell_of((7.0, 2.0))] < 0


def test_a_hurried_update_leaves_the_far_parts_of_a_building_for_the_next():
    voxels, floor = VoxelMap("r0", 5.0), FloorGrid(Chassis())
    voxels.vacate((40, 40), 0.3, 1.0)
    floor.update(voxels, (1, 1))
    near, far = (3, 1), (30, 30)
    for place in (near, far):
        voxels.vacate(place, 0.3, 1.0)

    def is_seen(place):
        return floor.cells[floor.cell_of(place)] != Cell.UNSEEN

    floor.update(voxels, (1, 1), hurried=True)
    assert (is_seen(near), is_seen(far)) == (True, False)
    floor.update(voxels, (1, 1))
    assert is_seen(far)
