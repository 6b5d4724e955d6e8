import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Lidar, Observation
from covey.mapping.tracking import Guide, Tracker
from covey.mapping.voxel_map import VoxelMap
from covey.sim.floor import Room, assemble_plan
from covey.sim.plans import load_plan
from covey.sim.render import Renderer
from covey.sim.robots import Gait
from covey.sim.scene import Scene
from covey.sim.world import LENS, TICK_S, Robot, World
from tests.harness import SMALL_LENS, Team, rooms, world_of
from tools.measure_drift import open_doorways

HALL = rooms((0, 0, 5, 3.5), (3.2, 3.5, 5, 4.6), (-0.9, 0.4, 0, 1.5))
START = Pose(1.2, 1.0, 0.0)
AHEAD, LEFT, STILL = Twist(0.5, 0), Twist(0, math.radians(60)), Twist()
TURN = [LEFT] * 12
LAP = ([AHEAD] * 10 + [LEFT] * 3 + [AHEAD] * 6 + [LEFT] * 3) * 2


class Rover:
    """A robot that maps as it follows orders. Others in its world are people to it."""

    def __init__(self, scene=HALL, start=START, drift=0.0, people=(), lens=SMALL_LENS):
        self.robot, *self.people = robots = [
            Robot(f"r{n}", Chassis(), Camera(), pose) for n, pose in enumerate([start, *people])
        ]
        self.world = World(scene, Renderer(scene), robots, seed=0, lens=lens)
        self.odometry = self.robot.odometry
        self.odometry.drift_share = drift
        self.voxels, self.clock_s = VoxelMap("r0", Camera().range_m), 0.0
        self.error = IDENTITY  # on top of the odometry's own
        self.restart()

    def restart(self):
        self.tracker = Tracker(Chassis(), TICK_S)
        self.look(STILL)

    def drive(self, twists, fault=lambda: None, others=STILL):
        for twist in twists:
            self.move(twist, others)
            fault()
            self.look(twist)
        return self

    def move(self, twist, others=STILL):
        self.world.advance(dict.fromkeys(self.world.robots, others) | {"r0": twist})
        self.clock_s += TICK_S

    def look(self, commanded):
        frame = self.world.observe("r0").frame
        pose = self.error @ self.odometry.pose
        frame = replace(frame, world_from_camera=Camera().world_from_camera(pose))
        seen = Observation(self.clock_s, pose, (frame,))
        located = self.tracker.correct(self.tracker.follow(seen, commanded), self.voxels)
        self.pose = located.pose
        for frame in located.frames:
            assert frame.world_from_camera == pytest.approx(Camera().world_from_camera(self.pose))
            self.voxels.integrate(frame)

    def slide(self, step):
        """Move it in a way that its odometry misses."""
        self.robot.pose @= step
        reported = self.odometry.pose
        self.odometry.follow(self.robot.pose)
        self.error = self.error @ reported @ self.odometry.pose.inverse()

    def is_in_place(self, within_m=0.06):
        off_m, off_rad = self.pose.gap_to(self.robot.pose)
        return off_m < within_m and off_rad < math.radians(1)

    @property
    def stray_share(self):
        """Of the mapped walls, how much is more than 0.1 m from a real one."""
        points = self.voxels.occupied_points()
        points = shapely.points(points[(points[:, 2] > 0.2) & (points[:, 2] < 2)][::7, :2])
        return np.mean(shapely.distance(self.world.scene.plan.floor.boundary, points) > 0.1)


def test_exact_odometry_is_never_touched_even_among_people_who_walk(caplog):
    rover = Rover(people=[Pose(2.2, 1.7, 0.2), Pose(4.4, 0.5, 1.6), Pose(0.5, 3, -1)])
    for twist in TURN + LAP:
        rover.drive([twist], others=Twist(0.1, 0.1))
        assert rover.pose == pytest.approx(rover.robot.pose, abs=1e-9)
    assert not caplog.records


def test_exact_odometry_is_never_touched_among_the_ragged_walls_of_a_laser_map(public_data):
    plan = load_plan(public_data / "willow" / "willow-2010-02-18-0.10.yaml")
    rover = Rover(Scene(plan, ()), Pose(27.0, 51.0, 0.0))
    for twist in LAP * 6:
        rover.drive([twist])
        assert rover.pose == pytest.approx(rover.robot.pose, abs=1e-9)


@pytest.mark.parametrize("drift", [0.005, 0.02, 0.05])
def test_drift_that_would_wreck_the_map_is_absorbed(drift, caplog):
    rover = Rover(drift=drift).drive(TURN + LAP * 2)
    assert rover.odometry.pose.gap_to(rover.robot.pose)[1] > 5 * drift
    assert rover.is_in_place()
    assert rover.stray_share < 0.01
    assert not caplog.records


def test_a_heading_that_is_reported_late_does_no_lasting_harm():
    rover = Rover()
    for twist in TURN + [Twist(0.25, 0.25), AHEAD, Twist(0, -0.2), STILL, LEFT] * 6 + [AHEAD]:
        rover.move(twist)
        now = rover.robot.pose
        rover.error = now @ Pose(0, 0, -0.1 * twist.turn_radps) @ now.inverse()
        rover.look(twist)
    assert rover.is_in_place()


def test_a_full_size_image_serves_as_well():
    rover = Rover(drift=0.02, lens=LENS).drive(TURN[:8])
    assert rover.is_in_place(0.02)


def test_too_much_drift_is_reported_once(caplog):
    Rover(drift=0.12).drive(TURN + LAP[:20])
    assert caplog.text.count("Calibrate the base") == 1


def test_a_bare_corridor_holds_the_heading_and_leaves_the_distance_to_the_odometry():
    rover = Rover(rooms((-9, 0, 19, 1.4)), Pose(0, 0.7, 0), drift=0.02).drive([AHEAD] * 32)
    assert abs(rover.odometry.pose.y - 0.7) > 0.2
    assert rover.pose.y == pytest.approx(0.7, abs=0.03)
    assert rover.pose.x == pytest.approx(rover.odometry.pose.x, abs=0.04)


def test_the_map_pulls_back_a_drifting_robot_that_slid_along_a_wall_unseen():
    rover = Rover(start=Pose(2.2, 0.6, -math.pi / 2), drift=0.02).drive(TURN)
    rover.slide(Pose(0, 0.15, 0))
    assert rover.drive(TURN[:6]).is_in_place()


def test_wheels_that_spin_are_not_believed():
    rover = Rover(start=Pose(2.5, 1, 0)).drive(TURN)
    rover.move(STILL)
    rover.error = Pose(0.15, 0, 0)
    rover.look(Twist(0.3, 0))
    assert rover.is_in_place(0.02)


@pytest.mark.parametrize("drift", [0.0, 0.02])
@pytest.mark.parametrize("fault", ["jump", "reset"])
def test_the_frame_survives_jumps_and_resets(fault, drift, caplog):
    rover = Rover(drift=drift).drive(TURN)
    for first in range(0, 30, 6):
        rover.drive(LAP[first : first + 1], getattr(rover.odometry, fault))
        assert rover.drive(LAP[first + 1 : first + 6]).is_in_place()
    assert rover.stray_share < 0.01
    assert caplog.text.count("The odometry jumped") == 1


def test_a_pose_that_alternates_between_two_places_leaves_no_double_wall():
    rover = Rover()
    for number, twist in enumerate(TURN + LAP[:22]):
        rover.error = IDENTITY if number % 2 else Pose(0.8, 0.6, 0)
        rover.drive([twist])
    assert rover.is_in_place(0.02)
    assert rover.stray_share < 0.002


def test_a_jump_while_the_robot_is_blocked_is_not_bridged_with_the_command():
    rover = Rover(start=Pose(3, 1, 0)).drive(TURN)
    rover.move(STILL)
    rover.odometry.jump()
    rover.look(Twist(0.5, 1))
    assert rover.is_in_place(0.02)


@pytest.mark.parametrize("twist", [STILL, AHEAD, LEFT])
def test_a_reset_near_the_origin_is_noticed(twist):
    scene = rooms((-2, -1.5, 2.5, 2))
    rover = Rover(scene, Pose(-0.1, 0.05, -0.3)).drive(TURN)
    assert rover.drive([twist], rover.odometry.reset).drive(TURN[:3]).is_in_place(0.03)


@pytest.mark.parametrize("gap_s", [20.0, 1e9, -TICK_S, -1e9])
@pytest.mark.parametrize("is_reset", [False, True])
def test_gaps_and_clock_steps_are_not_taken_for_driving(gap_s, is_reset, caplog):
    rover = Rover().drive(TURN[:2] + LAP[:2])
    rover.clock_s += gap_s
    rover.drive([AHEAD], rover.odometry.reset if is_reset else lambda: None)
    assert rover.is_in_place(0.01)
    assert bool(caplog.records) == is_reset


def test_a_localiser_that_finds_itself_after_the_robot_was_carried_is_believed():
    rover = Rover().drive(TURN + LAP[:14])
    rover.robot.pose = Pose(1.5, 2.4, -2.0)
    assert rover.drive([STILL]).is_in_place(0.01)


def test_a_robot_that_is_carried_with_no_localiser_says_that_it_is_lost(caplog):
    rover = Rover().drive(TURN + LAP[:14])
    rover.slide(Pose(0.6, 1.8, 2.5))
    rover.odometry.jump()
    rover.drive([STILL])
    assert "does not fit the map" in caplog.text


@pytest.mark.parametrize("drift", [0.0, 0.004, 0.04])
def test_a_restart_finds_its_place_in_the_saved_map_before_it_adds_to_it(drift):
    rover = Rover(drift=drift).drive(TURN + LAP + LAP[:18])
    rover.restart()
    assert rover.drive(TURN[:10]).is_in_place(0.1 if drift else 1e-9)
    assert rover.stray_share < 0.01
    assert rover.tracker.is_confirmed


def test_a_restart_far_from_its_place_says_so(caplog):
    rover = Rover().drive(TURN + LAP[:14])
    rover.odometry.reset()
    rover.restart()
    rover.drive(TURN)
    assert "does not fit the map" in caplog.text
    assert rover.tracker.is_confirmed is False


def test_a_drifting_team_explores_a_flat_and_its_doors_stay_open():
    outlines = (0, 0, 3.5, 3), (3.62, 0, 6.5, 3), (0, 3.12, 3.5, 5.5)
    doors = shapely.box(3.5, 1.9, 3.62, 2.65), shapely.box(0.5, 3, 1.25, 3.12)
    plan = assemble_plan("flat", [Room("room", shapely.box(*o)) for o in outlines], doors=doors)
    team = Team(Scene(plan), [Pose(1.5, 1, 0), Pose(2.5, 1.5, 2)])
    for robot in team.robots.values():
        robot.odometry.drift_share = 0.02
    assert team.run(250, until=lambda: team.finished)
    assert team.collisions == 0
    for mind in team.minds.values():
        assert open_doorways(plan, mind.floor) == {0, 1}


def walked(sensor, drift, lag_s=0.02):
    """How far out a body on legs ends, having walked in short steps as it does in real time."""
    chassis = Chassis(length_m=0.65, width_m=0.34, height_m=0.4)
    world = world_of(rooms((0, 0, 9, 7)), [START], [(chassis, sensor, Gait(lag_s=lag_s))])
    robot, voxels = world.robots["r0"], VoxelMap("r0", 5.0)
    robot.odometry.drift_share = drift
    tracker = Tracker(chassis, TICK_S, guide=Guide(0, isinstance(sensor, Lidar)))
    for twist in TURN + LAP * 2:
        for _ in range(2):
            world.advance({"r0": twist}, TICK_S / 2)
            located = tracker.correct(tracker.follow(world.observe("r0"), None), voxels)
    assert robot.collisions == 0
    return located.pose.gap_to(robot.pose)


DOG_CAMERA = Camera(height_m=0.45, forward_m=0.33, pitch_rad=0.15)
CHIN_LIDAR = Lidar(
    height_m=0.27, forward_m=0.33, pitch_rad=-0.26, lowest_rad=-1.57, highest_rad=0.0
)


@pytest.mark.parametrize(("sensor", "lag_s"), [(DOG_CAMERA, 0.02), (CHIN_LIDAR, 0.03)])
def test_a_gait_is_not_taken_for_drift(sensor, lag_s):
    assert walked(sensor, 0.0, lag_s) == pytest.approx((0, 0), abs=1e-9)


def test_drift_is_absorbed_despite_a_gait():
    off_m, off_rad = walked(DOG_CAMERA, 0.02)
    assert off_m < 0.15
    assert off_rad < math.radians(3)
