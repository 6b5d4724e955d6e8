import itertools
import math

import pytest

from covey.coordination.frames import Frames, alignment
from covey.core.errors import InputError
from covey.core.geometry import IDENTITY, Pose
from covey.team.frames import checked_ruling

A_FROM_B, B_FROM_C = Pose(1, 2, math.pi / 2), Pose(3, 0, math.radians(37))
WRONG = Pose(9, 9, 1)
AB = alignment("a", "b", A_FROM_B, evidence=10, overlap_m2=20)
BC = alignment("c", "b", B_FROM_C.inverse(), evidence=10, overlap_m2=20)
NONE = Frames([], [])


def test_transforms_chain_through_a_third_frame_both_ways():
    frames = Frames([AB, BC], [])
    assert frames.placements("a")["c"] == pytest.approx((1, 5, math.radians(127)))
    assert frames.placements("c")["a"] == pytest.approx((A_FROM_B @ B_FROM_C).inverse())
    assert frames.placements("d") == {"d": IDENTITY}


def test_a_loop_is_cut_at_its_least_overlap_in_any_order():
    weak = alignment("a", "c", WRONG, evidence=10, overlap_m2=5)
    for notes in itertools.permutations([AB, BC, weak]):
        assert Frames(notes, []).placements("a")["c"] == pytest.approx(A_FROM_B @ B_FROM_C)


def test_the_word_that_rests_on_more_map_revises_or_withdraws():
    revised = alignment("b", "a", WRONG, evidence=11, overlap_m2=1)
    assert Frames([revised, AB], []).placements("b")["a"] == pytest.approx(WRONG)
    withdrawn = alignment("a", "b", None, evidence=12, overlap_m2=0)
    assert "b" not in Frames([withdrawn, revised, AB], []).placements("a")


def test_a_ruling_outranks_the_robots_until_it_is_lifted():
    ruling = NONE.ruling("a", "b", WRONG)
    ruled = Frames([AB], [ruling])
    assert ruled.placements("a")["b"] == pytest.approx(WRONG)
    lifted = Frames([AB], [ruled.ruling("b", "a", None, lifted=True), ruling])
    assert lifted.placements("a")["b"] == pytest.approx(A_FROM_B)


def test_frames_that_are_ruled_apart_do_not_meet_through_a_third():
    assert set(Frames([AB, BC], [NONE.ruling("c", "a", None)]).placements("a")) == {"a", "b"}


@pytest.mark.parametrize("pose", [None, WRONG])
def test_a_ruling_that_contradicts_others_is_refused(pose):
    frames = Frames([], [NONE.ruling("a", "b", A_FROM_B), NONE.ruling("b", "c", B_FROM_C)])
    with pytest.raises(InputError, match="a and b; b and c"):
        checked_ruling(frames, "a", "c", pose, lifted=False)
    assert checked_ruling(frames, "a", "c", A_FROM_B @ B_FROM_C, lifted=False)
    assert checked_ruling(frames, "a", "b", pose, lifted=False).revision == 1
