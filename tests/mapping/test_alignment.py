"""Each map is built by the production mapper from noisy depth, in a frame of its own."""

import math
import sys
from functools import cache

import numpy as np
import pytest
import shapely

from covey.bench.alignment.surveyor import Surveyor, mirrored
from covey.core.errors import CoveyError
from covey.core.geometry import IDENTITY, Box, Pose
from covey.mapping.alignment import Landmark, Survey, align, check_open3d, registration
from covey.mapping.alignment.landmarks import Matches
from covey.mapping.blocks import OCCUPIED, Layer
from covey.sim.floor import Room, assemble_plan
from covey.sim.props import prop_library
from covey.sim.render import Renderer
from covey.sim.scene import Scene

OURS, THEIRS = Pose(1.0, -2.0, 0.3), Pose(-7.3, 4.1, 0.3 + math.radians(37))
TRUTH = OURS @ THEIRS.inverse()
HERE, THERE = (2.0, 2.0), (3.2, 2.2)
ROOM = (0, 0), (5, 0), (5, 4), (0, 4)
CROOKED = (0, 0), (5, -1), (6, 3), (3, 5), (-0.5, 3.5)
LOUNGE = ("sofa", 0.5, 2.4, 0), ("dresser", 3.5, 0.3, 90), ("bookcase", 4.7, 3.0, 180)
STUDY = ("dining table", 0.7, 1.0, 0), ("bed", 3.9, 3.1, 180), ("bookcase", 2.0, 3.75, -90)


@cache
def stage(corners, furniture=()):
    plan = assemble_plan("test", [Room("room", shapely.Polygon(corners))])
    placed = [
        (prop_library().pick(name), Pose(x, y, math.radians(yaw))) for name, x, y, yaw in furniture
    ]
    scene = Scene.arranged(plan, placed)
    return scene, Renderer(scene)


@cache
def seen(staged, frame, *places, headings=range(0, 360, 30), teammate=None, drift_m=0.0):
    """What a robot maps by turning on the spot at each place. Its error grows to `drift_m`."""
    surveyor = Surveyor(*staged, frame, seed=round(abs(frame.x)))
    poses = [Pose(*place, math.radians(heading)) for place in places for heading in headings]
    for number, pose in enumerate(poses):
        error = Pose(0, 0, -pose.yaw) @ Pose(drift_m * number / len(poses), 0, pose.yaw)
        surveyor.look(pose, error, teammate)
    return surveyor.snapshot().survey()


def both(staged, **options):
    return seen(staged, OURS, HERE, **options), seen(staged, THEIRS, THERE, **options)


def assert_fits(fit, truth=TRUTH, frame=THEIRS, within_m=0.07):
    assert fit is not None
    off_m, off_rad = fit.ours_from_theirs.gap_to(truth, frame.place(THERE))
    assert off_m < within_m
    assert off_rad < math.radians(1)


@pytest.mark.parametrize("degrees", [90, 37, 180])
def test_origins_that_differ_by_any_angle_are_found(degrees):
    lounge, frame = stage(ROOM, LOUNGE), THEIRS._replace(yaw=OURS.yaw + math.radians(degrees))
    fit = align(seen(lounge, OURS, HERE), seen(lounge, frame, THERE))
    assert_fits(fit, OURS @ frame.inverse(), frame)
    assert 12 < fit.overlap_m2 < 20


def test_walls_need_not_be_at_right_angles_and_landmarks_are_optional():
    ours, theirs = both(stage(CROOKED, LOUNGE))
    assert_fits(align(Survey(ours.voxels, []), Survey(theirs.voxels, [])))


def test_the_order_in_which_records_came_makes_no_difference():
    ours, theirs = both(stage(ROOM, LOUNGE))
    backwards = Layer()
    backwards.tiles.update(reversed(theirs.voxels.tiles.items()))
    assert align(ours, Survey(backwards, theirs.landmarks[::-1])) == align(ours, theirs)


def test_drift_and_a_mapped_teammate_are_tolerated():
    lounge = stage(ROOM, LOUNGE)
    ours = seen(lounge, OURS, HERE, teammate=Pose(*THERE, 0))
    theirs = seen(lounge, THEIRS, THERE, teammate=Pose(*HERE, 0), drift_m=0.06)
    assert_fits(align(ours, theirs), within_m=0.1)


def test_a_stray_tile_far_away_is_ignored():
    ours, theirs = both(stage(ROOM, LOUNGE))
    voxels = Layer()
    voxels.tiles.update(theirs.voxels.tiles)
    voxels.tiles[10**8, -(10**8), 0][:] = OCCUPIED
    assert_fits(align(ours, Survey(voxels, theirs.landmarks)))


def test_empty_maps_fit_nothing_and_contradict_nothing():
    nothing, lounge = Survey(Layer(), []), seen(stage(ROOM, LOUNGE), OURS, HERE)
    assert align(nothing, nothing) is None
    assert align(lounge, nothing) is None
    assert align(nothing, lounge, held=TRUTH) == (TRUTH, 0)


def test_rooms_with_the_same_walls_are_told_apart_by_their_furniture():
    lounge, study = seen(stage(ROOM, LOUNGE), OURS, HERE), seen(stage(ROOM, STUDY), THEIRS, THERE)
    assert align(lounge, study) is None


@pytest.mark.parametrize(
    "corners",
    [ROOM, CROOKED, ((-20, 1), (20, 1), (20, 3), (-20, 3)), ((0, 0), (20, 0), (20, 20), (0, 20))],
    ids=["rectangle", "five walls", "corridor", "corner"],
)
def test_a_few_bare_walls_are_never_enough(corners):
    assert align(*both(stage(corners))) is None


def test_look_alike_rooms_along_a_corridor_are_refused():
    corners = [(4.2 * number, y) for number in range(8) for y in (0, -5.9)]
    rooms = [Room("room", shapely.box(x, y, x + 4, y + 4)) for x, y in corners]
    doors = [shapely.box(x + 0.6, y, x + 1.5, y + 0.2) for x, _ in corners for y in (-0.2, -1.9)]
    corridor = Room("corridor", shapely.box(0, -1.7, 33.4, -0.2))
    scene = Scene(assemble_plan("hotel", [corridor, *rooms], doors=doors))
    ours, theirs = (
        seen((scene, Renderer(scene)), frame, (x + 2, 2), (x + 1.05, 0.6), (x + 1.05, -0.9))
        for frame, x in ((OURS, 8.4), (THEIRS, 21.0))
    )
    assert align(ours, theirs) is None


def test_bare_walls_are_enough_where_there_are_many():
    radii_m = np.resize([4.2, 2.6], 36) + np.random.default_rng(1).uniform(-0.6, 0.6, 36)
    star = complex(*HERE) + 0.5 + radii_m * np.exp(1j * np.linspace(0, math.tau, 37)[:-1])
    assert_fits(align(*both(stage(tuple(zip(star.real, star.imag, strict=True))))))


def test_two_robots_that_map_each_other_in_a_bare_room_are_not_swapped():
    bare, there = stage(ROOM), (3.0, 2.0)
    ours = seen(bare, OURS, HERE, teammate=Pose(*there, 0))
    assert align(ours, seen(bare, THEIRS, there, teammate=Pose(*HERE, 0))) is None


def test_a_symmetric_room_is_refused_until_one_thing_breaks_the_symmetry():
    half = ("sofa", 0.5, 2.4, 0), ("dresser", 3.5, 0.3, 90)
    symmetric = (*half, *((name, 5 - x, 4 - y, yaw + 180) for name, x, y, yaw in half))
    assert align(*both(stage(ROOM, symmetric))) is None
    assert_fits(align(*both(stage(ROOM, (*symmetric, ("refrigerator", 1.6, 0.4, 90))))))


def test_the_two_faces_of_a_wall_are_not_taken_for_one():
    # Two rooms on either side of a thin wall, which join far out of sight.
    halves = stage(((0, 0), (5, 0), (5, 9), (2.56, 9), (2.56, 0.2), (2.46, 0.2), (2.46, 9), (0, 9)))
    assert align(seen(halves, OURS, (1.2, 6.0)), seen(halves, THEIRS, (3.8, 6.0))) is None


def test_a_mirrored_flat_is_refused():
    ours, theirs = both(stage(ROOM, LOUNGE))
    assert align(ours, mirrored(theirs)) is None


def test_a_mirrored_flat_is_refused_where_all_that_both_have_seen_is_symmetric():
    symmetric = ("sofa", 0.5, 2.0, 0), ("dresser", 1.8, 0.3, 90), ("dresser", 1.8, 3.7, -90)
    flat = stage(ROOM, (*symmetric, ("bookcase", 4.7, 3.0, 180)))
    ours, theirs = (
        seen(flat, frame, (3.6, 2.0), headings=range(150, 240, 30)) for frame in (OURS, THEIRS)
    )
    assert align(ours, mirrored(theirs)) is None


def test_a_held_transform_is_refined():
    held = TRUTH @ THEIRS @ Pose(0.12, -0.08, math.radians(2)) @ THEIRS.inverse()
    assert_fits(align(*both(stage(ROOM, LOUNGE)), held=held))


def test_a_held_transform_is_kept_where_the_maps_say_too_little():
    assert align(*both(stage(ROOM)), held=TRUTH).ours_from_theirs == TRUTH


def test_a_held_transform_is_kept_when_a_map_has_drifted():
    lounge = stage(ROOM, LOUNGE)
    drifted = seen(lounge, THEIRS, THERE, HERE, drift_m=0.25)
    assert_fits(align(seen(lounge, OURS, HERE), drifted, held=TRUTH), within_m=0.25)


def test_a_held_transform_that_the_maps_contradict_is_withdrawn():
    lounge, study = seen(stage(ROOM, LOUNGE), OURS, HERE), seen(stage(ROOM, STUDY), THEIRS, THERE)
    assert align(lounge, study, held=TRUTH) is None


@pytest.mark.parametrize("error", [Pose(5, 4, math.pi), Pose(0.8, 0, 0), Pose(50, 0, 0)])
def test_a_wrong_held_transform_gives_way_to_the_right_one(error):
    assert_fits(align(*both(stage(ROOM, LOUNGE)), held=OURS @ error @ THEIRS.inverse()))


def test_landmarks_propose_the_transform_though_most_labels_are_wrong():
    rng = np.random.default_rng(0)
    things = rng.uniform(0, 10, (40, 2))

    def noticed(frame):
        labels = np.where(rng.random(40) < 0.4, np.arange(40) % 20, rng.integers(20, size=40))
        places = things + rng.normal(0, 0.05, things.shape)
        return [
            Landmark(str(label), Box((*frame.place(place), 0.5), (1, 1, 1)))
            for label, place in zip(labels, places, strict=True)
        ]

    best, *_ = Matches.between(noticed(IDENTITY), noticed(THEIRS)).proposals()
    off_m, off_rad = best.gap_to(THEIRS.inverse(), THEIRS.place((5, 5)))
    assert off_m < 0.15
    assert off_rad < math.radians(2)


def test_the_system_libraries_are_named_if_open3d_cannot_load(monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    registration._open3d.cache_clear()
    with pytest.raises(CoveyError, match="libusb"):
        check_open3d()
