"""What depth and contrast alone tell of a frame: what is new in it, and what has gone."""

from dataclasses import replace

import numpy as np
import pytest

from covey.core.geometry import Box
from covey.perception.cameras import Cameras, record_view
from covey.perception.keyframes import is_novel
from covey.perception.records import pack_surface
from covey.perception.vanishing import presence
from tests.perception.stage import Prop, photograph
from tests.perception.test_memory import instance, remember

RANGE_M = 5.0
CHAIR = Prop("chair", Box((2.0, 0.0, 0.5), (0.5, 0.5, 1.0)))
NO_VIEWS = Cameras.of([])


def shown_by(frame, has_surface=True):
    """The rows in place and the rows seen past, for a memory of the chair's near face."""
    face_m = np.array(
        [(-0.25, y, z) for y in (-0.15, -0.05, 0.05, 0.15) for z in (0, 0.1, 0.2, 0.3)]
    )
    record = instance("chair", CHAIR.box.center, CHAIR.box.size, [1.0])
    record = record.model_copy(update={"surface": pack_surface(face_m) if has_surface else None})
    things = remember([(("a", "object/0"), record)]).things
    return tuple(rows.tolist() for rows in presence(things, frame, RANGE_M))


def test_a_thing_is_in_place_or_seen_past():
    assert shown_by(photograph([CHAIR], 0, 0)) == ([0], [])
    assert shown_by(photograph([], 0, 0)) == ([], [0])


def test_nothing_is_said_of_a_thing_that_cannot_be_made_out():
    screen = Prop("table", Box((1.0, 0.0, 0.8), (0.1, 1.0, 1.6)))
    hidden, behind = photograph([screen], 0, 0), photograph([], 0, 0, np.pi)
    too_far, aside = photograph([], -3, 0), photograph([], 0, 0, 1.2)
    for frame in (hidden, behind, too_far, aside):
        assert shown_by(frame) == ([], [])
    assert shown_by(photograph([], 0, 0), has_surface=False) == ([], [])


@pytest.mark.parametrize("reading_m", [np.nan, 1.0])
def test_seeing_past_through_gaps_is_not_enough(reading_m):
    frame = photograph([], 0, 0)
    frame.depth_m[:, ::3] = reading_m
    assert shown_by(frame) == ([], [])


def test_detail_is_novel_until_a_view_in_reach_has_shown_it():
    frame = photograph([CHAIR], 0, 0)
    assert is_novel(frame, NO_VIEWS, RANGE_M, 0.0)
    assert not is_novel(photograph([], 0, 0), NO_VIEWS, RANGE_M, 0.0)

    same = record_view(frame, RANGE_M)
    distant = same.model_copy(update={"position": (40.0, 0.0, 1.0)})
    assert is_novel(frame, Cameras.of([distant]), RANGE_M, 0.0)
    assert not is_novel(frame, Cameras.of([distant, same]), RANGE_M, 0.0)


def test_a_frame_without_depth_is_not_novel():
    frame = photograph([CHAIR], 0, 0)
    blind = replace(frame, depth_m=np.full_like(frame.depth_m, np.nan))
    assert not is_novel(blind, NO_VIEWS, RANGE_M, 0.0)


def test_a_small_pattern_is_novel_only_if_it_stands_out_from_the_wall():
    frame = photograph([], 1, 0)
    patch = slice(40, 80), slice(140, 180)
    frame.rgb[patch][:, ::2] = 0
    assert not is_novel(frame, NO_VIEWS, RANGE_M, 0.0)
    frame.depth_m[patch][:20] -= 0.6
    frame.depth_m[patch][20:] -= 1.2
    assert is_novel(frame, NO_VIEWS, RANGE_M, 0.0)


def test_cameras_pass_over_only_the_points_that_they_cannot_have_seen():
    rng = np.random.default_rng(0)
    frames = [photograph([CHAIR], *rng.uniform(-3, 3, 3)) for _ in range(6)]
    cameras = Cameras.of([record_view(frame, RANGE_M) for frame in frames])
    points = rng.uniform((-6, -6, 0), (6, 6, 2.5), (4000, 3))
    on_image, depth_m = cameras.project(points)
    column, row = np.moveaxis(on_image.clip(0, 0.999) * (32, 24), -1, 0).astype(int)
    is_seen = (depth_m > 0.05) & (abs(on_image - 0.5) < 0.5).all(axis=-1)
    is_seen &= depth_m < cameras.depths_m[np.arange(6)[:, None], row, column] + 0.2
    expected_m = np.sort(np.where(is_seen, depth_m, np.inf), axis=0)[:2]
    assert np.isfinite(expected_m[1]).sum() > 50
    np.testing.assert_allclose(cameras.two_nearest_seen_m(points, 1.0), expected_m)
