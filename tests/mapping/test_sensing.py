"""Depth images into voxels, with the faults that real sensors bring."""

import numpy as np
import pytest

from covey.core.camera import Frame, Intrinsics, depth_in_metres
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.sensors import Camera
from covey.mapping.blocks import UNKNOWN, is_free, is_occupied, voxel_of
from covey.mapping.bodies import Body
from covey.mapping.masking import without
from covey.mapping.voxel_map import VoxelMap

LENS = Intrinsics(161, 121, 100.0, 100.0, 80.0, 60.0)
SHAPE = (LENS.height, LENS.width)
ORIGIN = Pose(0.01, 0.01, 0.0)


def frame(raw, pose=ORIGIN):
    rgb = np.zeros((*SHAPE, 3), np.uint8)
    return Frame(rgb, depth_in_metres(raw), LENS, Camera().world_from_camera(pose))


def wall(box_at_m=None):
    depth = np.full(SHAPE, 3.0, np.float32)
    if box_at_m:
        depth[50:70, 70:90] = box_at_m
    return frame(depth)


def mapped(*frames, author="a"):
    voxels = VoxelMap(author, range_m=5.0)
    for each in frames:
        voxels.integrate(each)
    return voxels


def code_at(voxels, *point):
    index = voxel_of(np.array(point))
    return voxels.codes(index, index + 1)[0, 0, 0]


def share(source, author, target):
    for key, payload in source.take_changes():
        target.receive(author, key, payload)


def test_millimetres_and_metres_give_the_same_voxels():
    integers = mapped(frame(np.full(SHAPE, 2000, np.uint16)))
    floats = mapped(frame(np.full(SHAPE, 2.0, np.float32)))
    assert set(integers.occupied_points()[:, 0].round(3)) == {2.025}
    assert integers.take_changes() == floats.take_changes()


@pytest.mark.parametrize("raw", [np.float32(2000), np.uint16(2)])
def test_depth_in_the_wrong_units_is_refused_with_a_message(raw):
    with pytest.raises(InputError, match=r"units.*1000 for millimetres"):
        depth_in_metres(np.full(SHAPE, raw))


@pytest.mark.parametrize(
    "raw",
    [
        np.uint16(0),
        np.uint16(65535),
        np.float32(0),
        np.float32("nan"),
        np.float32("-inf"),
        np.finfo(np.float32).max,
        np.finfo(np.float64).max,
    ],
)
def test_no_reading_changes_nothing(raw):
    voxels = mapped(wall())
    voxels.take_changes()
    for _ in range(3):
        voxels.integrate(frame(np.full(SHAPE, raw)))
    assert voxels.take_changes() == []


@pytest.mark.parametrize("raw", [np.float32("inf"), np.float32(7), np.uint16(7000)])
def test_a_reading_beyond_range_clears_up_to_the_range_and_marks_no_hit(raw):
    voxels = mapped(frame(np.full(SHAPE, raw)))
    assert len(voxels.occupied_points()) == 0
    assert is_free(code_at(voxels, 4.95, 0.0, 0.9))
    assert code_at(voxels, 5.1, 0.0, 0.9) == UNKNOWN


@pytest.mark.parametrize(
    ("pixel", "point"),
    [
        ((60, 80), (2.025, 0.025, 0.875)),
        ((60, 130), (2.025, -0.975, 0.875)),
        ((10, 80), (2.025, 0.025, 1.875)),
    ],
    ids=["centre is ahead", "right is -y", "top is up"],
)
def test_optical_axes(pixel, point):
    depth = np.zeros(SHAPE, np.float32)
    depth[pixel] = 2.0
    np.testing.assert_allclose(mapped(frame(depth)).occupied_points(), [point])


def test_the_map_is_the_same_far_from_the_origin():
    depth = np.full(SHAPE, 2.0, np.float32)
    shift = np.array([-480_000.0, 5_120_000.0, 0.0])
    near = mapped(frame(depth, Pose(0.013, 0.017, 0.0)))
    far = mapped(frame(depth, Pose(shift[0] + 0.013, shift[1] + 0.017, 0.0)))
    assert set(map(tuple, voxel_of(far.occupied_points() - shift))) == set(
        map(tuple, voxel_of(near.occupied_points()))
    )


BOX = (1.52, 0.0, 0.88)


@pytest.mark.parametrize("clearer", ["a", "b"], ids=["by who saw it", "by a teammate"])
def test_a_removed_box_goes_from_every_map(clearer):
    maps = {"a": mapped(*[wall(1.5)] * 20), "b": mapped(author="b")}
    share(maps["a"], "a", maps["b"])
    assert is_occupied(code_at(maps["b"], *BOX))

    maps[clearer].integrate(wall())
    assert is_occupied(code_at(maps[clearer], *BOX)), "one frame is not enough to be sure"
    maps[clearer].integrate(wall())
    share(maps["a"], "a", maps["b"])
    share(maps["b"], "b", maps["a"])
    assert all(is_free(code_at(voxels, *BOX)) for voxels in maps.values())
    assert maps["b"].points_seen_by("a")[:, 0].min() > 2.9


def test_fusion_does_not_depend_on_order_and_survives_many_revisions():
    a, b, history = mapped(), mapped(author="b"), []
    for _ in range(140):  # more revisions than a byte holds
        for author, source, target, frames in (("a", a, b, [wall(1.5)]), ("b", b, a, [wall()] * 2)):
            for each in frames:
                source.integrate(each)
            for key, payload in source.take_changes():
                target.receive(author, key, payload)
                history.append((author, key, payload))
    late = mapped(author="c")
    for record in reversed(history):
        late.receive(*record)
    assert code_at(late, *BOX) == code_at(a, *BOX) == code_at(b, *BOX) == 281


def test_a_tie_between_strangers_goes_to_occupied():
    a, b = mapped(wall(1.5)), mapped(wall(), author="b")
    share(a, "a", b)
    share(b, "b", a)
    assert is_occupied(code_at(a, *BOX))
    assert is_occupied(code_at(b, *BOX))


def test_a_thin_leg_is_not_erased_by_rays_that_pass_beside_it():
    depth = np.full(SHAPE, 3.0, np.float32)
    depth[:, 80] = 1.0
    voxels = mapped(*[frame(depth)] * 5)
    assert is_occupied(code_at(voxels, 1.02, 0.02, 0.88))


SCATTER = (2.675, 0.025, 0.875)


def scattered():
    """One reading falls just short of the wall, where no frame sees through the whole voxel."""
    depth = np.full(SHAPE, 2.7, np.float32)
    depth[60, 80] = 2.66
    return frame(depth)


def plain():
    return frame(np.full(SHAPE, 2.7, np.float32))


def test_one_far_reading_marks_a_voxel_until_three_frames_in_a_row_see_past_it():
    frames = [scattered(), plain(), plain()] * 2
    assert is_occupied(code_at(mapped(*frames), *SCATTER))
    assert is_free(code_at(mapped(*frames, plain()), *SCATTER))


def test_scatter_does_not_flicker_before_a_robot_that_stands_still():
    voxels = mapped(scattered(), *[plain()] * 3)
    voxels.take_changes()
    voxels.integrate(scattered())
    assert voxels.take_changes() == []


def test_enough_readings_mark_a_voxel_that_was_taken_for_scatter_and_keep_it():
    nearer = frame(np.full(SHAPE, 2.66, np.float32))
    voxels = mapped(scattered(), *[plain()] * 3, nearer, *[plain()] * 5)
    assert is_occupied(code_at(voxels, *SCATTER))


def test_what_a_teammate_marked_too_is_not_taken_for_scatter():
    voxels = mapped(scattered())
    share(mapped(scattered(), author="b"), "b", voxels)
    for _ in range(5):
        voxels.integrate(plain())
    assert is_occupied(code_at(voxels, *SCATTER))


def test_a_teammate_is_masked_and_the_wall_behind_it_is_not():
    teammate = Body.round((1.4, 0.0), radius_m=0.18, height_m=1.1).swept_to((1.65, 0.0))
    points = mapped(without(wall(1.5), [teammate])).occupied_points()
    assert set(points[:, 0].round(3)) == {3.025}


@pytest.mark.parametrize(
    ("key", "payload"),
    [
        ("0,0,0", b""),
        ("0,0,0", b"\x93\x01\x02\x03"),
        ("0,0,0", b"\xc1"),
        ("0,0", None),
        ("x", None),
    ],
)
def test_a_malformed_tile_is_refused(key, payload):
    good = mapped(wall()).take_changes()[0][1]
    voxels = mapped()
    with pytest.raises(ValueError):  # noqa: PT011
        voxels.receive("b", key, good if payload is None else payload)
    assert voxels.take_changed_blocks() == {}
