"""Real minds leave a run, and what is played is compared with what went on."""

import io
import math
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from covey.console.gif import render_gif
from covey.console.playback import is_run, open_run
from covey.console.scene.palette import FOUND, Palette
from covey.coordination.notes import Rejection
from covey.core.errors import InputError
from covey.core.geometry import Box, Pose
from covey.deploy.run_folder import write_objects, write_ply
from covey.mapping.blocks import VOXEL_M
from covey.team.archive import read_archive
from covey.team.picture import Picture
from tests.agent.directing import Operator
from tests.agent.test_claiming import CHAIR, TABLE, staged
from tests.console.stored_runs import store, with_clocks
from tests.harness import Team, rooms
from tests.perception.stage import ColourWorker

CLOCKS_S = {"r0": 86_400.0, "r1": 12.0, "r2": 4000.0}
RESTART_S, KILL_S = 6, 9


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """r1 reboots and r2 dies. The chair is found and rejected, and r0 is stopped for a while."""
    starts = [Pose(0, 1, 0), Pose(0, -1, 0), Pose(-1, 2.5, 0)]
    faults = [f"restart:r1@{RESTART_S}", f"kill:r2@{KILL_S}"]
    team = staged([CHAIR, TABLE], starts, ColourWorker(), faults=faults)
    first_r1 = team.minds["r1"]
    with_clocks(
        team,
        lambda name, time_s: (
            time_s
            + (-RESTART_S if name == "r1" and team.minds[name] != first_r1 else CLOCKS_S[name])
        ),
    )
    operator, board, when = Operator(team), team.minds["r0"].knowledge.board, {}

    def note(event):
        when[event] = team.world.time_s

    assert team.run(120, until=lambda: board.standing("chair"))
    note("claimed")
    team.run(8)
    operator._give(lambda *_: Rejection(id=board.standing("chair").id))
    note("rejected")
    team.run(8)
    operator.stop("r0")
    note("stopped")
    team.run(10)
    operator.resume()
    note("resumed")
    team.run(8)
    folder = store(team, tmp_path_factory.mktemp("story"))
    return SimpleNamespace(team=team, folder=folder, run=open_run(folder), **when)


def at(run, time_s):
    run.seek(time_s)
    return run.snapshot()


def robot(snapshot, name):
    return next((each for each in snapshot.robots if each.name == name), None)


def chair(snapshot):
    return next(goal for goal in snapshot.goals if goal.id == "chair")


def test_robots_are_where_they_were_whatever_their_clocks_said(story):
    world = story.team.world
    assert story.run.duration_s == pytest.approx(world.time_s, abs=1.1)
    assert min(world.robots[name].path_m for name in ("r0", "r1")) > 1
    for time_s in np.random.default_rng(0).uniform(0, story.run.duration_s, 40):
        for name in ("r0", "r1"):
            shown = robot(at(story.run, time_s), name)
            assert math.dist(shown.pose.xy, world.pose_at(name, time_s).xy) < 0.35
            assert shown.is_live
            assert shown.trail[-1] == shown.pose.xy
    last = robot(at(story.run, math.inf), "r1")
    assert last.trail[0] == pytest.approx((0, -1))
    assert last.driven_m == pytest.approx(world.robots["r1"].path_m, abs=0.6)


def test_a_dead_robot_falls_silent_where_it_last_wrote(story):
    assert robot(at(story.run, KILL_S - 4), "r2").is_live
    dead = robot(at(story.run, KILL_S + 6), "r2")
    assert not dead.is_live
    assert dead.pose == robot(at(story.run, math.inf), "r2").pose


def test_claims_rejections_and_orders_come_and_go_when_they_did(story):
    run = story.run
    assert chair(at(run, story.claimed - 2)).claim is None
    claim = chair(at(run, story.claimed + 1)).claim
    assert claim.crop
    assert claim.box.xy == pytest.approx(CHAIR.box.xy, abs=0.3)
    assert chair(at(run, story.rejected - 1)).rejected == ()
    after = chair(at(run, story.rejected + 1))
    assert (after.claim, after.rejected) == (None, (claim,))

    assert at(run, story.stopped - 1).orders == at(run, story.resumed + 1).orders == ()
    stopped = at(run, story.stopped + 1)
    assert [(order.kind, order.acknowledged) for order in stopped.orders] == [("stop", ("r0",))]
    assert (robot(stopped, "r0").paused, robot(stopped, "r1").paused) == ("stopped", None)


def test_the_map_and_objects_grow_to_the_final_ones_and_shrink_again(story):
    run, archive = story.run, read_archive(story.folder)
    picture = Picture(archive.team)
    picture.learn(archive.records)

    def sizes(times_s):
        return [(len(at(run, time_s).objects), len(run.map().points)) for time_s in times_s]

    times_s = [0, 2, 4, 8, 15, math.inf]
    forwards = sizes(times_s)
    assert forwards == sizes(times_s[::-1])[::-1] == sorted(forwards)
    assert forwards[0] == (0, 0)
    assert 0 < forwards[1][1] < forwards[2][1] < forwards[-1][1] == len(picture.map().points)
    assert at(run, story.claimed).objects
    assert set(at(run, math.inf).objects) == set(picture.snapshot().objects)

    run.seek(2)  # all have only begun to turn, from facing east
    before = run.map()
    assert np.median(before.points[:, 0]) > 1
    run.seek(2.01)
    assert all(piece is before.pieces[key] for key, piece in run.map().pieces.items())


def test_a_gif_shows_the_map_growing_and_the_claim(story):
    film = Image.open(io.BytesIO(render_gif(story.run, 0, story.claimed + 1, length_s=1)))

    def pixels_like(frame, colour):
        film.seek(frame)
        return (abs(np.asarray(film.convert("RGB"), int) - colour).max(axis=-1) < 30).sum()

    last, blue = film.n_frames - 1, Palette().of("r0")
    cover, first = 0, 1
    assert 6 < film.n_frames <= 12
    assert pixels_like(last, blue) > pixels_like(first, blue) > 0
    assert pixels_like(cover, FOUND) == pixels_like(last, FOUND) > 200 > pixels_like(first, FOUND)


def test_a_robot_that_was_aligned_late_is_placed_from_the_start(tmp_path):
    team = Team(rooms((0, 0, 6, 4)), [Pose(1, 1, 0), Pose(4, 3, 2)], frames=["hall", "own"])
    team.robots["r1"].odometry.reset()
    team.run(8)
    store(team, tmp_path, frame="hall")
    assert robot(open_run(tmp_path).snapshot(), "r1").pose is None

    Operator(team)._give(lambda known, _: known.board.frames.ruling("hall", "own", Pose(4, 3, 2)))
    team.run(4)
    run = open_run(store(team, tmp_path, frame="hall"))
    assert not robot(run.snapshot(), "r1").troubles
    early = robot(at(run, 2), "r1")
    assert early.pose.xy == pytest.approx((4, 3), abs=0.05)
    assert "not yet aligned" in early.troubles[0]
    assert any("r1" in piece.seen_by for piece in run.map().pieces.values())


def test_a_trial_begins_with_the_map_that_it_keeps_and_a_late_robot_joins_late(tmp_path):
    starts = [Pose(1, 1, 0), Pose(4, 3, 2)]
    team = Team(rooms((0, 0, 6, 4)), starts, faults=["partition:r0/r1@7-14"])
    with_clocks(team, lambda name, time_s: time_s + CLOCKS_S[name])
    team.run(16)
    Operator(team).start("second", keep_map=True)
    team.run(24)
    run = open_run(store(team, tmp_path, "second", ("default",)))
    assert run.duration_s == pytest.approx(12, abs=1.1)
    assert [each.name for each in at(run, 0).robots] == ["r0"]
    assert len(run.map().points) > 10_000
    assert robot(at(run, 5), "r1") is None
    assert robot(at(run, 10), "r1").is_live
    assert open_run(store(team, tmp_path)).snapshot().trial == "default"


def test_a_folder_with_only_a_map_and_objects_opens_as_a_still(tmp_path):
    floor = np.argwhere(np.ones((40, 40, 1))) * VOXEL_M + (0.025, 0.025, -1.175)
    write_ply(tmp_path / "map.ply", floor)
    write_objects(tmp_path / "objects.json", Pose(1, 1, 0), [("mug", Box((1, 1, 0), (1, 2, 3)))])
    run = open_run(tmp_path)
    assert (is_run(tmp_path), run.duration_s, len(run.map().points)) == (True, 0, 1600)
    assert run.snapshot().robots[0].ground_m == pytest.approx(-1.2)
    assert run.snapshot().objects[0].label == "mug"

    y_is_up = "[[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]"
    (tmp_path / "result.json").write_text(f'{{"format": 1, "upright_from_world": {y_is_up}}}')
    assert open_run(tmp_path).snapshot().objects[0].box == Box((1, 0, 1), (1, 3, 2))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("map.ply", "ply\nformat bin", "not a whole PLY"),
        ("objects.json", '{"objects": [{"id": "o1"}]}', r"objects\.0\.label"),
        ("objects.json", '{"format": 2}', "Upgrade"),
        ("run.covey", "", "damaged"),
    ],
)
def test_a_damaged_folder_is_explained(tmp_path, name, content, message):
    write_ply(tmp_path / "map.ply", np.zeros((1, 3)))
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        open_run(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("typo", "does not exist"),
        ("x" * 300, "cannot be read"),
        ("r0", "covey collect .*r0"),
        (".", "robots' state"),
        ("summary.json", "is not a run"),
        ("runs/covey/e0000.json", "run the benchmark again"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_a_run_is_explained(tmp_path, name, message):
    for file in ("r0/records.sqlite", "summary.json", "runs/covey/e0000.json"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    assert is_run(tmp_path / name)
    with pytest.raises(InputError, match=message):
        open_run(tmp_path / name)
