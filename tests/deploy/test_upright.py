import math
from dataclasses import replace

import numpy as np
import pytest

from covey.core.geometry import Pose
from covey.deploy.recordings import open_recording
from covey.deploy.upright import estimate_upright
from tests.deploy.room import camera, render, tilted_world, walk

VIEWS = {
    "a walk": [walk(time_s) for time_s in (0, 1, 2)],
    "one frame": [walk(0)],
    "steeply down": [camera(-0.5, y, 0.2, 1.7, pitch_deg=55) for y in (-1, 0, 1)],
    "a low robot": [camera(0, 0, yaw, 0.3, pitch_deg=0) for yaw in (0.6, 2.4, 4.0)],
    "a sliver of floor": [camera(0.3, 0, 3.8, 1.3, pitch_deg=3)],
}


def upright_from_room(views, world_from_room):
    frames = [render(view, world_from_room, noisy=True) for view in views]
    return estimate_upright(frames) @ world_from_room


def tilt_deg(moved):
    return math.degrees(math.acos(min(moved[2, 2], 1)))


@pytest.mark.parametrize("views", VIEWS)
@pytest.mark.parametrize("seed", range(3))
def test_any_world_is_stood_upright_on_its_floor_and_squared_to_its_walls(views, seed):
    moved = upright_from_room(VIEWS[views], tilted_world(seed))
    assert tilt_deg(moved) < 1
    assert moved[2, 3] == pytest.approx(0, abs=0.04)
    assert abs(math.remainder(math.atan2(moved[1, 0], moved[0, 0]), math.pi / 2)) < 0.05
    np.testing.assert_allclose(moved[:3, :3] @ moved[:3, :3].T, np.eye(3), atol=1e-9)
    assert np.linalg.det(moved) == pytest.approx(1)


def test_walls_alone_give_up_and_the_floor_goes_at_the_lowest_thing_seen():
    view = camera(-0.5, -0.5, 3.9, 1.5, pitch_deg=-5)
    lowest_m = render(view).points()[..., 2].min()
    moved = upright_from_room([view], tilted_world(0))
    assert lowest_m > 0.5
    assert tilt_deg(moved) < 1
    assert lowest_m + moved[2, 3] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("view", [walk(0), camera(1.2, 0.2, 0, 1.2, pitch_deg=65)])
def test_an_aligned_world_is_left_as_it_is_even_if_only_a_table_is_seen(view):
    np.testing.assert_array_equal(estimate_upright([render(view, noisy=True)]), np.eye(4))


def test_a_gravity_aligned_world_is_only_turned_and_lifted():
    world_from_room = Pose(3, -2, 0.5).matrix()
    world_from_room[2, 3] = -0.4
    moved = upright_from_room(VIEWS["a walk"], world_from_room)
    assert moved[2, :3].tolist() == [0, 0, 1]
    assert moved[2, 3] == pytest.approx(0, abs=0.01)
    assert moved[1, 0] == pytest.approx(0, abs=0.01)


def test_with_no_depth_the_camera_decides():
    world_from_room = tilted_world(0)
    frame = render(walk(0), world_from_room)
    blind = replace(frame, depth_m=np.full_like(frame.depth_m, np.nan))
    assert tilt_deg(estimate_upright([blind]) @ world_from_room) < 1


def test_real_frames_agree_one_by_one_on_up_and_on_the_floor(public_data):
    frames = list(open_recording(public_data / "home-rgbd", (518, 519, 325.5, 253.5), 1000))
    together = estimate_upright(frames)
    for frame in frames:
        alone = estimate_upright([frame])
        assert tilt_deg(alone @ np.linalg.inv(together)) < 1.5
        assert alone[2, 3] == pytest.approx(together[2, 3], abs=0.05)
        assert 1.3 < (together @ frame.world_from_camera)[2, 3] < 1.45  # held in a hand
