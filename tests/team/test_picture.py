import math
import random

import numpy as np
import pytest

from covey.agent.config import Team
from covey.comms.records import Stream
from covey.coordination.frames import Frames, alignment
from covey.coordination.intents import Bid, Progress, Stage
from covey.coordination.notes import Cancellation, Crop, Home, Rejection, Resume, Stop, Trial
from covey.core.geometry import Pose
from covey.mapping.blocks import OCCUPIED
from covey.team.picture import Picture
from tests.team.authors import Author

HERE, NEXT_TILE, FAR = (0.125, 0.125, 0.125), (2.125, 0.125, 0.125), (9.125, 0.125, 0.125)
TURNED = Pose(4.0, 0.0, math.pi / 2)


def picture_of(*batches, **options):
    picture = Picture(Team(), **options)
    for batch in batches:
        picture.learn(batch)
    return picture


def voxels(picture):
    return {tuple(point) for point in picture.map().points.round(3).tolist()}


@pytest.fixture
def r0():
    return Author("r0", "site")


@pytest.fixture
def r1():
    return Author("r1", "site")


@pytest.fixture
def operator():
    return Author("operator+1")


def test_with_no_records_it_is_empty():
    picture = picture_of()
    assert (picture.snapshot().robots, picture.snapshot().frame, voxels(picture)) == ((), "", set())


def test_only_the_pieces_that_change_are_new_and_overlap_is_marked(r0, r1):
    picture = picture_of(r0.start(), r0.map(HERE, NEXT_TILE))
    first = picture.map()
    picture.learn(r0.map(NEXT_TILE))  # written again, with no change
    assert picture.map() is first
    picture.learn(r1.map(HERE, (0.525, 0.125, 0.125)))
    second = picture.map()
    assert second.pieces[1, 0, 0] is first.pieces[1, 0, 0]
    seen_by = {robot: mask.tolist() for robot, mask in second.pieces[0, 0, 0].seen_by.items()}
    assert seen_by == {"r0": [True, False], "r1": [True, True]}
    assert len(first.points) == 2


def test_a_piece_goes_when_a_teammate_sees_through_it(r0, r1):
    picture = picture_of(r0.start(), r0.map(HERE, NEXT_TILE))
    assert voxels(picture) == {HERE, NEXT_TILE}
    picture.learn(r1.map(HERE, code=OCCUPIED + 1))
    assert list(picture.map().pieces) == [(1, 0, 0)]


def test_a_frame_shows_once_it_is_aligned_and_goes_when_that_is_revoked(r0, operator):
    r1 = Author("r1", "r1~0")
    picture = picture_of(r0.start(), r0.map(FAR), r1.start((1, 0)), r1.map(HERE), r0.goal())
    picture.learn(r1.claim("c", 0.9) + r1.report(0, frontiers=[(2, 0, 0.5)]))
    heard = r0.heard() | r1.heard((1, 0), path=[(3, 0)])
    apart, own_piece = picture.snapshot(heard), picture.map().pieces[5, 0, 0]
    stranger = apart.robots[1]
    assert (apart.frame, stranger.is_aligned, stranger.is_live) == ("site", False, True)
    assert (stranger.pose, stranger.path, stranger.trail, stranger.frontiers) == (None, (), (), ())
    assert (apart.goals[0].claim.id, apart.goals[0].claim.box, voxels(picture)) == (
        "c",
        None,
        {FAR},
    )

    picture.learn(r1.post(alignment("site", "r1~0", TURNED, 10, 5.0)))
    joined = picture.snapshot(heard)
    mate = joined.robots[1]
    places = [mate.pose.xy, *mate.trail, mate.frontiers[0].at, *mate.path]
    assert np.allclose(places, [(4, 1), (4, 1), (4, 2), (4, 3)])
    assert joined.goals[0].claim.box.xy == pytest.approx((4, 2))
    assert voxels(picture) == {FAR, (3.875, 0.125, 0.125)}

    picture.learn(operator.post(Frames([], []).ruling("site", "r1~0", None)))
    assert (picture.snapshot(heard), voxels(picture)) == (apart, {FAR})
    assert picture.map().pieces[5, 0, 0] is own_piece


def test_it_moves_to_the_frame_of_most_robots_unless_one_is_given():
    a, b, c = (Author(name, f"{name}~0") for name in "abc")
    records = [*a.start(), *b.start(), *c.start(), *a.map(HERE), *b.map(FAR)]
    picture, fixed = picture_of(records), picture_of(records, frame="a~0")
    assert (picture.snapshot().frame, voxels(picture)) == ("a~0", {HERE})
    for each in (picture, fixed):
        each.learn(c.post(alignment("b~0", "c~0", TURNED, 10, 5.0)))
    assert (picture.snapshot().frame, voxels(picture)) == ("b~0", {FAR})
    assert (fixed.snapshot().frame, voxels(fixed)) == ("a~0", {HERE})


def test_a_restarted_robot_is_one_robot_although_its_clock_began_again(r0):
    again = Author("r0", "site")
    before = r0.start() + r0.leg(90, (1, 0), driven_m=1) + r0.report(90, troubles=["hot"])
    after = again.start((1, 0), restarts=1) + again.leg(5, (1, 2), driven_m=2)
    picture = picture_of(after, before)
    for heard in ({}, again.heard((1, 2), driven_m=2, time_s=6)):
        (robot,) = picture.snapshot(heard).robots
        assert (robot.pose.xy, robot.driven_m, robot.troubles) == ((1, 2), 3, ())
        assert list(dict.fromkeys(robot.trail)) == [(0, 0), (1, 0), (1, 2)]


def test_a_silent_robot_stays_where_it_was_last_known_with_no_plans(r0):
    report = r0.report(3, why="looking", frontiers=[(5, 0, 1)], sent_bytes_per_s=9, battery=0.5)
    picture, bid = picture_of(r0.start(), r0.goal(), report), Bid(**TARGET, goal_id="g")
    said = {"at": (2, 0), "time_s": 3, "path": [(3, 0)], "bid": bid}
    live = picture.snapshot(r0.heard(**said))
    assert (live.goals[0].robots, live.goals[0].why) == (("r0",), "r0: looking")
    assert (live.robots[0].sent_bytes_per_s, live.robots[0].target) == (9, (5, 0))

    silent = picture.snapshot(r0.heard(age_s=30, **said))
    (robot,) = silent.robots
    assert (robot.is_live, robot.link_age_s, robot.pose.xy, robot.battery) == (
        False,
        30,
        (2, 0),
        0.5,
    )
    assert (robot.path, robot.frontiers, robot.sent_bytes_per_s) == ((), (), None)
    assert (silent.goals[0].robots, silent.goals[0].why) == ((), "No robot is heard.")

    picture.learn(r0.leg(20, (7, 0), why="further"))  # a teammate has brought it
    (robot,) = picture.snapshot(r0.heard(age_s=30, **said)).robots
    assert (robot.pose.xy, robot.why) == ((7, 0), "further")


TARGET = {"target": (5, 0), "stand": (4, 0), "cost_m": 4}
PAUSED, SILENT = {"paused": "stopped"}, {"age_s": 60}


@pytest.mark.parametrize(
    ("probability", "said", "second", "status"),
    [
        (None, (None, None), {}, "searching"),  # they had finished before they heard of it
        (None, ("not found", None), {}, "searching"),
        (None, ("not found", "searching"), {}, "searching"),
        (None, ("not found", "not found"), {}, "not found"),
        (None, ("not found", "searching"), PAUSED, "not found"),
        (None, ("not found", "searching"), SILENT, "not found"),
        (None, ("searching", "not found"), SILENT, "searching"),
        (None, ("found", "found"), {}, "searching"),  # the claim has been rejected since
        (0.6, ("not found", "not found"), {}, "claimed"),
        (0.6, ("found", "claimed"), {}, "claimed"),
        (0.6, ("found", "found"), {}, "found"),
        (0.9, ("claimed", "claimed"), {}, "claimed"),  # a rival leads it
        (0.9, ("found", "searching"), {}, "found"),
    ],
)
def test_a_goals_status_is_the_word_of_the_robots_at_work(
    r0, r1, probability, said, second, status
):
    picture = picture_of(r0.goal(), r0.claim("c", probability) if probability else [])
    for robot, word in zip((r0, r1), said, strict=True):
        picture.learn(robot.report(1, {"earlier": "not found"} | ({"g": word} if word else {})))
    heard = r0.heard(state="finished") | r1.heard(state="finished", **second)
    assert [goal.status for goal in picture.goals(heard)] == [status]


def test_a_dead_robots_word_does_not_end_a_search_that_is_only_stopped(r0, r1):
    reports = r0.report(9, {"g": "searching"}) + r1.report(1, {"g": "not found"})
    (goal,) = picture_of(r0.goal(), reports).goals(r0.heard(**PAUSED) | r1.heard(**SILENT))
    assert (goal.status, goal.why) == ("searching", "No robot is at work (stopped).")


def test_legs_overtake_the_report_that_an_earlier_console_had_asked_for(r0):
    picture = picture_of(r0.goal(), r0.leg(9, (0, 0), goals=[("g", "not found")]))
    picture.learn(r0.report(2, {"g": "searching"}))
    assert picture.goals()[0].status == "not found"


def test_a_rejected_claim_is_kept_with_its_crop_and_a_cancelled_goal_is_listed(r0, operator):
    picture = picture_of(r0.goal(), r0.claim("c", 0.9), r0.post(Crop(id="c", jpeg=b"picture")))
    (found,) = picture.goals()
    assert (found.status, found.claim.crop) == ("found", b"picture")
    picture.learn(operator.post(Rejection(id="c")))
    (goal,) = picture.goals()
    assert (goal.status, goal.claim, goal.rejected) == ("searching", None, (found.claim,))
    picture.learn(operator.post(Cancellation(id="g")))
    assert [(goal.status, goal.is_settled) for goal in picture.goals()] == [("cancelled", True)]


def test_an_order_shows_who_has_it_and_who_may_still_be_moving(r0, r1, operator):
    def orders(heard):
        shown = picture.snapshot(heard).orders
        return [(each.kind, each.acknowledged, each.unacknowledged) for each in shown]

    own_stop = r0.post(Stop(id="own", robots=("r0",), cause="low battery"))
    picture = picture_of(r0.start(), r1.start(), own_stop, operator.post(Stop(id="s")))
    assert orders(r0.heard()) == [("stop", (), ("r0", "r1"))]
    assert orders(r0.heard(heeds=["s"])) == [("stop", ("r0",), ("r1",))]
    picture.learn(r1.leg(1, (0, 0), learnt=["stop/s"]))
    assert orders(r0.heard(heeds=["later"])) == [("stop", ("r0", "r1"), ())]
    picture.learn(operator.post(Resume(id="go", robots=("r0",), clears=("s",))))
    picture.learn(operator.post(Home(id="h", robots=("r0",))))
    blocked = r0.heard(errand=Progress(errand_id="h", stage=Stage.NO_WAY, left_m=2))
    assert orders(blocked) == [("stop", ("r1",), ()), ("home", ("r0",), ())]
    assert "no way" in picture.snapshot(blocked).orders[1].progress["r0"]


@pytest.mark.parametrize("builds_on", [(), ("default",)])
def test_a_trial_clears_the_picture_but_for_the_map_that_it_builds_on(r0, operator, builds_on):
    records = r0.start() + r0.goal() + r0.map(HERE) + r0.leg(5, (3, 0))
    picture = picture_of(records)
    old = picture.snapshot(), voxels(picture)
    r0.mission = "next"
    news = r0.start((3, 0)) + r0.map(FAR)
    picture.learn(news)  # before the trial itself is heard of
    assert (picture.snapshot(), voxels(picture)) == old
    trial = operator.post(Trial(id="t", mission="next", follows=["default"], builds_on=builds_on))
    picture.learn(trial)
    now = picture.snapshot()
    assert (now.trial, now.goals, now.robots[0].trail) == ("next", (), ((3, 0),))
    assert voxels(picture) == ({FAR, HERE} if builds_on else {FAR})
    past = picture_of(records, news, trial, mission="default")
    assert (past.snapshot(), voxels(past)) == old


def test_order_repeats_superseded_and_malformed_records_change_nothing(r0, operator):
    r1 = Author("r1", "r1~0")
    records = r0.start() + r0.leg(1, (1, 0)) + r0.leg(2, (2, 0)) + r0.goal() + r0.map(HERE)
    records += r0.report(1, why="old") + r0.report(2, why="new") + r0.claim("c", 0.6)
    records += r0.claim("c", 0.9) + r1.start() + r1.map(FAR) + operator.post(Stop(id="s"))
    records += r1.post(alignment("site", "r1~0", TURNED, 10, 5.0))
    expected = picture_of(records)
    for stream, name in zip(Stream, ("start/x", "object/1", "7,7,7", "leg/9"), strict=True):
        records += r0.write(stream, name, b"\xc1")
    for seed in range(5):
        picture = picture_of()
        for record in random.Random(seed).sample(records * 2, 2 * len(records)):
            picture.learn([record])
            picture.snapshot(), picture.map()
        assert (picture.snapshot(), voxels(picture)) == (expected.snapshot(), voxels(expected))
