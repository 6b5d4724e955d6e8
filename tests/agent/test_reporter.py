"""What whole minds tell an operator, and that telling it changes nothing."""

import io
import math
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from covey.agent.config import RobotConfig
from covey.agent.knowledge import run_name
from covey.agent.reporter.setup import setup_of
from covey.comms.records import Stream
from covey.coordination.notes import Rejection, Stop
from covey.coordination.search import State
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.core.sensors import Camera, Lidar
from covey.mapping.blocks import BLOCK, BLOCK_CORNERS, TILE, voxel_of
from tests.agent.test_claiming import CHAIR, TABLE, ShortSightedChecker, staged
from tests.agent.watching import Watcher, entries
from tests.harness import Team, rooms
from tests.perception.stage import ColourWorker, Prop

SMALL_ROOM = rooms((0, 0, 4, 3))
TWO_ROOMS = (0, 0, 4, 4), (4, 1.5, 4.2, 2.5), (4.2, 0, 8, 4)


def journal_of(team, name="r0"):
    return team.minds[name].radio.replica


def pursue_two_goals(is_watched):
    team = staged([CHAIR, TABLE], [Pose(0, 1, 0), Pose(0, -1, 0)], ColourWorker())
    watcher = Watcher(team) if is_watched else None
    while not team.finished:
        if watcher:
            watcher.ask(cameras=["r0", "r1"], reasons=["chair", "table"])
        team.tick()
    team.run(4)
    return team, watcher


@pytest.fixture(scope="module")
def unwatched():
    return pursue_two_goals(False)[0]


def test_being_watched_changes_nothing_that_a_robot_does_or_knows(unwatched):
    watched, watcher = pursue_two_goals(True)
    for name in watched.minds:
        assert watcher.latest(name, "camera").jpeg
        assert watcher.latest(name, "reasons/chair").candidates
        assert watcher.latest(name, "report").goals == {"chair": "found", "table": "found"}
        assert watched.robots[name].trajectory == unwatched.robots[name].trajectory
        work = Stream.BOARD, Stream.OBJECTS, Stream.VOXELS
        assert journal_of(watched, name).digest(*work) == journal_of(unwatched, name).digest(*work)
        assert watched.minds[name].radio.malformed == 0


def test_an_unwatched_team_writes_only_legs_and_setups_and_they_are_small(unwatched):
    replica = journal_of(unwatched)
    journal = replica.records(Stream.JOURNAL)
    assert {record.key.split("/")[2] for record in journal} == {"leg", "setup"}
    size_bytes = sum(len(record.compressed) for record in journal if record.author == "r0")
    assert size_bytes < 1000 + 200 * unwatched.world.time_s


def test_legs_give_the_path_the_map_and_when_things_became_known(unwatched):
    mind, robot = unwatched.minds["r0"], unwatched.robots["r0"]
    legs = entries(journal_of(unwatched, "r1"), "r0", "leg/")
    assert [leg.number for leg in legs] == list(range(len(legs)))
    moments = [moment for leg in legs for moment in leg.moments]
    times_s = [moment.time_s for moment in moments]
    assert times_s == sorted(set(times_s))
    for tick, pose in enumerate(robot.trajectory):
        played = [np.interp(tick / 2, times_s, [m.pose[axis] for m in moments]) for axis in (0, 1)]
        assert math.dist(played, pose.xy) < 0.2
    assert (moments[-1].state, moments[-1].why) == ("finished", "Every goal is found.")
    assert any((moment.why or "").startswith("Going to claim") for moment in moments)

    mapped = [
        (*(np.multiply(tile, TILE) + BLOCK_CORNERS[block]) // BLOCK,)
        for leg in legs
        for *tile, blocks in leg.mapped
        for block in range(64)
        if blocks >> block & 1
    ]
    seen = (
        voxel_of(
            mind.knowledge.voxels.points_seen_by(run_name("r0", mind.radio.replica.incarnation))
        )
        // BLOCK
    )
    assert len(mapped) == len(set(mapped))
    assert set(map(tuple, seen)) <= set(mapped)

    learnt = {name: time_s for leg in legs for time_s, name in leg.learnt}
    assert len(learnt) == sum(len(leg.learnt) for leg in legs)
    for claim in map(mind.knowledge.board.standing, ("chair", "table")):
        assert learnt[f"claim/{claim.id}"] == claim.time_s + 0.5 * (claim.robot != "r0")
    assert learnt["goal/chair"] < learnt["object/0"]
    statuses = [status for leg in legs for _, goal_id, status in leg.goals if goal_id == "chair"]
    assert (statuses[0], statuses[-1]) == ("searching", "found")


def test_an_idle_robot_writes_nothing_until_it_ends_and_then_says_for_how_long_it_stood():
    team = Team(SMALL_ROOM, [Pose(2, 1.5, 0)])
    assert team.run(200, until=lambda: team.finished)
    team.run(20)
    replica, before = journal_of(team), journal_of(team).digest(Stream.JOURNAL)
    team.run(120)
    assert replica.digest(Stream.JOURNAL) == before
    count = len(entries(replica, "r0", "leg/"))
    for _ in range(3):
        team.minds["r0"].settle((), team.world.time_s)
    (last,) = entries(replica, "r0", "leg/")[count:]
    assert last.moments[-1].time_s == team.world.time_s - 0.5


def test_a_stop_is_in_a_leg_at_once_and_reports_end_when_the_operator_has_gone():
    team = Team(rooms(*TWO_ROOMS), [Pose(1, 2, 0)], safety={"isolated_after_s": 2.0})
    watcher = Watcher(team)
    assert team.run(60, until=lambda: team.robots["r0"].path_m > 0.5)
    report = watcher.report("r0")
    assert report.why == 'Exploring unseen space, to find "canoe".'
    assert (report.neighbours, report.troubles) == ((), ())
    assert report.sent_bytes_per_s > 100

    watcher.post(Stop(id="stop"))
    assert team.run(3, until=lambda: team.statuses["r0"].paused)
    assert entries(journal_of(team), "r0", "leg/")[-1].moments[-1].why == "Stopped by an operator."
    team.run(4)
    times_s = set()
    for _ in range(20):
        team.tick()
        times_s.add(watcher.latest("r0", "report").time_s)
    assert 2 <= len(times_s) <= 3

    watcher.inquiry = None
    team.run(12)
    before = journal_of(team).digest(Stream.JOURNAL)
    team.run(20)
    assert journal_of(team).digest(Stream.JOURNAL) == before


def test_an_operator_is_no_company():
    safety = {"on_isolation": "stop", "isolated_after_s": 2.0}
    starts = [Pose(1, 1, 0), Pose(3, 2, 0)]
    team = Team(SMALL_ROOM, starts, faults=["kill:r1@3"], safety=safety)
    watcher = Watcher(team, hears=["r0"])
    team.run(2)
    assert watcher.report("r0").neighbours == ("r1",)
    assert team.run(30, until=lambda: team.statuses["r0"].paused)
    (trouble,) = watcher.report("r0").troubles
    assert trouble.startswith("Isolated. It goes on when it hears a teammate")


def test_reports_keep_coming_from_a_robot_that_only_a_teammate_hears():
    team = Team(SMALL_ROOM, [Pose(1, 1, 0), Pose(3, 2, 0)])
    watcher = Watcher(team, hears=["r0"])
    team.run(6)
    for _ in range(3):
        assert team.world.time_s - watcher.report("r1").time_s <= 1.5


@pytest.mark.parametrize("strategy", ["covey", "random", "vlfm", "ego-swarm", "dm3-nav"])
def test_frontiers_have_the_strategys_own_scores(strategy):
    hall = rooms((0, 0, 14, 2), (5, -7, 7, 9))
    team = Team(hall, [Pose(6, 1, 0)], strategy=strategy)
    assert team.run(60, until=lambda: team.statuses["r0"].state is State.EXPLORING)
    search = team.minds["r0"].search
    scores = {each.target: score for each, score in search._strategy.scores.items()}
    shown = dict(search.appraisal.frontiers())
    assert len(shown) >= 3
    highest = max(scores[target] for target in shown)
    assert shown == pytest.approx({target: scores[target] / highest for target in shown})
    x, y, score = Watcher(team).report("r0").frontiers[0]
    assert score == 1
    assert ((x, y), 1) in [
        (pytest.approx(at, abs=0.01), s) for at, s in search.appraisal.frontiers()
    ]


def test_troubles_name_a_silent_sensor_slow_models_strangers_and_bad_messages():
    builds = [(Camera(), Lidar()), (Camera(),)]
    team = Team(SMALL_ROOM, [Pose(1, 1, 0), Pose(3, 2, 0)], builds=builds, frames=["a", "b"])
    watcher, observe, mind = Watcher(team), team.world.observe, team.minds["r0"]
    team.world.observe = lambda name: replace(observe(name), scans=(), battery=0.5)
    step = mind.step
    mind.step = lambda sensed, heard, *_, **__: step(sensed, [*heard, b"junk"])
    team.minds["r1"]._aligner.comparisons = lambda now_s: []
    team.run(14)
    report = watcher.report("r0")
    assert report.battery == 0.5
    beginnings = "No reading from lidar 0", "Slow inference", "Not aligned with r1", "Dropping"
    assert len(report.troubles) == len(beginnings)
    assert all(map(str.startswith, report.troubles, beginnings))


def shows(view, colour, mark):
    """Whether the middle of the mark has about this colour."""
    picture = Image.open(io.BytesIO(view.jpeg))
    middle = np.reshape(mark.box, (2, 2)).mean(axis=0) * picture.size
    return math.dist(picture.getpixel(tuple(middle.astype(int))), colour) < 70


def test_a_camera_shows_fresh_detections_and_later_the_objects_that_it_knows():
    team = staged([CHAIR, TABLE], [Pose(0, 0, 0)], ColourWorker(), wanted=[CHAIR])
    watcher = Watcher(team)
    team.run(3)
    (mark,) = (view := watcher.camera("r0")).marks
    assert (mark.label, mark.score) == ("chair", 0.6)
    assert shows(view, (210, 0, 0), mark)
    assert len(view.jpeg) < 12_000

    assert team.run(70, until=lambda: team.finished)
    team.run(10)
    (mark,) = (view := watcher.camera("r0")).marks
    assert (mark.label, mark.score, view.age_s) == ("chair", None, 0)
    assert shows(view, (210, 0, 0), mark)

    before = watcher.latest("r0", "camera")
    team.run(6)
    assert watcher.latest("r0", "camera") == before


def test_several_cameras_make_one_picture_and_none_makes_none():
    builds = [(Camera(), Camera(yaw_rad=2.0), Camera(yaw_rad=-2.0)), (Lidar(),)]
    team = Team(SMALL_ROOM, [Pose(1, 1, 0), Pose(3, 2, 0)], builds=builds)
    watcher = Watcher(team)
    assert Image.open(io.BytesIO(watcher.camera("r0").jpeg)).size == (320, 240)
    assert watcher.camera("r1").jpeg is None
    assert watcher.reasons("r1", "g0") == ()


def verdicts(watcher, robot="r0", goal_id="chair"):
    return [each.verdict for each in watcher.reasons(robot, goal_id)]


def test_a_candidate_is_pursued_then_claimed_and_its_rival_outranked():
    other = Prop("chair", Box((-3.0, 2.0, 0.45), (0.5, 0.5, 0.9)))
    team = staged([CHAIR, other], [Pose(0, 0, 0)], ColourWorker(), wanted=[CHAIR])
    watcher = Watcher(team)
    assert team.run(60, until=lambda: team.statuses["r0"].state is State.INSPECTING)
    assert sorted(verdicts(watcher)) == ["pending", "pursued"]
    assert team.run(70, until=lambda: team.finished)
    by_verdict = {each.verdict: each for each in watcher.reasons("r0", "chair")}
    assert by_verdict.keys() == {"claimed", "outranked"}
    assert by_verdict["claimed"].center[:2] == pytest.approx(CHAIR.box.xy, abs=0.3)
    assert all(len(each.crop) < 5000 for each in by_verdict.values())

    watcher.post(Rejection(id=team.minds["r0"].knowledge.board.standing("chair").id))
    team.run(3)
    assert team.run(90, until=lambda: team.finished)
    now = {each.verdict: each.center for each in watcher.reasons("r0", "chair")}
    assert now.keys() == {"rejected", "claimed"}
    assert now["rejected"][:2] == pytest.approx(CHAIR.box.xy, abs=0.3)


def test_a_neighbour_that_reaches_into_the_claimed_box_is_not_called_claimed():
    stool = Prop("table", Box((1.8, 0.25, 0.3), (0.3, 0.3, 0.6)))
    team = staged([CHAIR, stool], [Pose(0, 0, 0)], ColourWorker(), wanted=[CHAIR])
    watcher = Watcher(team)
    assert team.run(70, until=lambda: team.finished)
    said = {each.label: each.verdict for each in watcher.reasons("r0", "chair")}
    assert said["chair"] == "claimed"
    assert said["table"] != "claimed"


@pytest.mark.parametrize(
    ("thing", "reason"),
    [
        (CHAIR, "the second model saw its crop"),
        (Prop("chair", Box((3.3, 3.0, 0.25), (0.35, 0.35, 0.5))), "went to look"),
    ],
)
def test_a_candidate_that_fails_its_check_says_whether_it_was_visited(thing, reason):
    team = staged([thing], [Pose(0, 0.5, 0)], ShortSightedChecker(1000))
    assert team.run(200, until=lambda: team.finished)
    (failed,) = Watcher(team).reasons("r0", "chair")
    assert (failed.verdict, failed.checked) == ("failed check", True)
    assert reason in failed.reason


def test_a_candidate_that_is_out_of_reach_says_so():
    team = staged([CHAIR], [Pose(0, 0.5, 0)], ColourWorker())
    team.minds["r0"]._senses.framing.close_up = lambda *_: np.empty((0, 2))
    assert team.run(40, until=lambda: team.statuses["r0"].state is State.EXPLORING)
    assert verdicts(Watcher(team)) == ["out of reach"]


def test_a_thing_that_was_taken_away_is_gone():
    props = [CHAIR]
    team = staged(props, [Pose(0, 0.5, 0)], ColourWorker())
    assert team.run(60, until=lambda: team.statuses["r0"].state is State.INSPECTING)
    props.clear()
    assert team.run(60, until=lambda: team.statuses["r0"].state is State.EXPLORING)
    assert verdicts(Watcher(team)) == ["gone"]


def test_a_goal_of_the_longest_id_and_text_fits_every_entry():
    goal = Goal("g" * 128, "description", "the long " * 20 + "canoe")
    settings = {"team": {"mission": "m" * 32}}
    team = Team(SMALL_ROOM, [Pose(2, 1.5, 0)], [goal], frames=["f" * 32], **settings)
    watcher = Watcher(team)
    watcher.ask(reasons=[goal.id, "no such goal"])
    assert team.run(200, until=lambda: team.finished)
    assert [each.goal_id for each in entries(watcher.replica, "r0", "reasons/")] == [goal.id]
    assert 'has not found "the long the long' in watcher.report("r0").why


def test_a_setup_has_the_config_and_versions_but_no_secret():
    body = {
        "kind": "theirs",
        "password": "hunter2",
        "cloud": [
            {"API_Token": "hunter2", "url": "https://me:hunter2@example.org/a?token=hunter2"}
        ],
        "login": "me:hunter2@robot",
        "speed": 0.4,
    }
    connect = ["tls/10.0.0.2:7447#connect_private_key_base64=hunter2==;iface=wlan0"]
    setup = setup_of(RobotConfig(name="a", body=body, team={"connect": connect}))
    assert "hunter2" not in setup.config
    config = tomllib.loads(setup.config)
    assert (config["name"], config["body"]["speed"]) == ("a", 0.4)
    assert config["body"]["cloud"][0]["url"] == "https://WITHHELD@example.org/a?token=WITHHELD"
    assert config["team"]["connect"][0].endswith("=WITHHELD;iface=wlan0")
    assert {"covey", "python", "eclipse-zenoh"} <= setup.versions.keys()
