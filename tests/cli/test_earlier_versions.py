"""What covey 0.1.0 wrote still opens, with the same content. See tests/fixtures/README.md."""

import io
import json
import re
import shutil
import signal
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import trimesh
from PIL import Image

from covey.agent.config import Team
from covey.agent.knowledge import Knowledge
from covey.agent.loading import load_config
from covey.agent.logbook import load_logbook
from covey.cli.main import app
from covey.comms import disk_format
from covey.comms.disk_ledger import Ledger
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.console.playback import open_run
from covey.core.geometry import Pose
from covey.deploy import run_folder
from covey.sim.plans import load_plan
from covey.team.archive import read_archive
from tests.cli.test_agent_state import PATIENCE_S, Body

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-0.1.0"
VOXELS, RECORDS = 26_132, 237
TOILET = (2.373, 0.351, 0.417)
STATUSES = {"g0": "found", "g1": "searching", "m0.sink": "searching"}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "run")


def command(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def test_the_newest_fixture_has_the_formats_that_this_version_writes(run):
    """If not, add a folder from this version, and keep the tests of the old one."""
    with closing(sqlite3.connect(run / "r0" / disk_format.FILE_NAME)) as state:
        assert state.execute("PRAGMA user_version").fetchone() == (disk_format.FORMAT,)
        tables = {sql for (sql,) in state.execute("SELECT sql FROM sqlite_master") if sql}
    assert tables == {table.create for table in disk_format.TABLES}
    assert read_archive(run).packed() == (run / "run.covey").read_bytes()
    for name in ("result.json", "objects.json"):
        assert json.loads((run / name).read_text())["format"] == run_folder.FORMAT


def test_a_robot_s_config(run):
    config, goals = load_config(run / "r0.toml")
    assert (config.name, config.frame, config.team.mission) == ("r0", "scene", "sim")
    assert [(goal.id, goal.text) for goal in goals] == [
        ("g0", "toilet"),
        ("g1", "canoe"),
        ("m0", "find the sink, then wait for the bell"),
    ]


def test_a_saved_state_holds_the_map_and_the_claim(run):
    summary, records = load_logbook(run / "r0")
    assert (len(records), summary.bytes_sent) == (RECORDS, 120_551)
    knowledge = Knowledge("reader", Team(mission="sim"), "scene", 5.0)
    knowledge.learn(records)
    assert len(knowledge.voxels.occupied_points()) == VOXELS
    assert knowledge.board.standing("g0").id == "r1.7c2011708398a51e.1"


def test_an_agent_starts_again_from_a_saved_state(covey, run):
    _, saved = load_logbook(run / "r0")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        # With no radio, no goals and nothing to see, all that it knows is from the state.
        config = (run / "r0.toml").read_text().partition("[[goals]]")[0]
        config = re.sub(r"port = \d+", f"port = {server.getsockname()[1]}", config)
        (run / "r0.toml").write_text(re.sub(r"listen = \[[^]]*\]", "", config))
        body = Body(server, run)
        body.props, body.pose = [], Pose(1.8, 1.9, 1.44)
        agent = covey("agent", run / "r0.toml")

        def terminate():
            agent.send_signal(signal.SIGTERM)
            agent.wait(PATIENCE_S)

        status = body.drive(lambda status: status.goals, terminate)

    assert status.goals.keys() == STATUSES.keys()
    assert status.goals["g0"] in ("claimed", "found")  # by whether it has weighed the claim yet
    assert not re.search("Traceback|damaged|malformed", agent.stderr.read())
    summary, records = load_logbook(run / "r0")
    assert set(saved) < set(records)
    # The agent took the digest from its memory, so it held the old map there too.
    replica = Replica("reader", 0)
    replica.restore(Ledger.of(records).batches())
    assert summary.map_digest == replica.digest(Stream.VOXELS, Stream.OBJECTS)


def test_ask(covey, run):
    printed, _ = covey("ask", run, "the toilet").communicate()
    assert printed == "toilet  ->  o2 (toilet) at 2.37, 0.35, 0.42\n"


def test_export(run, tmp_path):
    command("export", run, "--out", tmp_path / "maps")
    cloud = trimesh.load(tmp_path / "maps" / "map.ply")
    assert len(cloud.vertices) == VOXELS
    assert cloud.bounds.ravel() == pytest.approx([-0.025, -0.025, -0.025, 3.625, 3.025, 2.525])
    floor = load_plan(tmp_path / "maps" / "map.yaml").floor
    assert 3 < floor.area < 3.6 * 3
    assert floor.bounds[0] < 1.8 < floor.bounds[2]


def test_collect_makes_a_run_of_the_state(run, tmp_path):
    command("collect", run / "r0", "--out", tmp_path / "collected")
    assert read_archive(tmp_path / "collected").team.mission == "sim"
    assert len(open_run(tmp_path / "collected").map().points) == VOXELS
    with Image.open(tmp_path / "collected" / "overview.png") as picture:
        assert picture.info["Title"] == "sim, not scored, with modelled perception"


def test_playback(run):
    played = open_run(run)
    end = played.snapshot()
    assert (played.duration_s, len(played.map().points)) == (19.5, VOXELS)
    assert {goal.id: goal.status for goal in end.goals} == STATUSES
    assert [plan.understood for plan in end.plans] == ["sink, then wait for bell"]
    result = json.loads((run / "result.json").read_text())
    for robot, told in zip(end.robots, result["robots"], strict=True):
        assert robot.pose.xy == pytest.approx(told["trajectory"][-1][:2], abs=0.01)
    claim = end.goals[0].claim
    assert (claim.robot, claim.box.center) == ("r1", pytest.approx(TOILET, abs=1e-3))
    assert Image.open(io.BytesIO(claim.crop)).format == "JPEG"
    [toilet] = [thing for thing in end.objects if thing.label == "toilet"]
    assert toilet.box.center == pytest.approx(TOILET, abs=0.02)

    played.seek(1)
    assert 0 < len(played.map().points) < VOXELS / 2
    assert played.snapshot().goals[0].status == "searching"
