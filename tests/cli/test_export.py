import json
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh
import yaml
from PIL import Image

from covey.cli.main import app
from covey.console.playback import open_run
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.deploy.run_folder import write_ply
from covey.sim.plans import load_plan
from covey.sim.terrain import drop, level, ramp
from tests.console.stored_runs import store
from tests.harness import Team, rooms
from tests.live_team import running_team

MODELLED_RUN = Path(__file__).parents[1] / "fixtures" / "run-0.1.0"
FREE, OCCUPIED, UNKNOWN = 0, 100, -1
ELL = (-7, 2, -2, 5), (-4, 5, -2, 8)  # no mirror or turn leaves it the same


def export(*arguments):
    app(["export", *map(str, arguments)], standalone_mode=False)


class Loaded:
    """By the rules of Nav2's map_io, in trinary mode."""

    def __init__(self, path):
        self.told = told = yaml.safe_load(path.read_text())
        assert (told["mode"], told["negate"], told["origin"][2]) == ("trinary", 0, 0)
        occupancy = 1 - np.array(Image.open(path.parent / told["image"]))[::-1] / 255
        rules = [occupancy > told["occupied_thresh"], occupancy < told["free_thresh"]]
        self.cells = np.select(rules, [OCCUPIED, FREE], UNKNOWN)

    def at(self, *point):
        x, y = (np.subtract(point, self.told["origin"][:2]) // self.told["resolution"]).astype(int)
        return self.cells[y, x]

    def places(self, kind):
        cells = np.argwhere(self.cells == kind)[:, ::-1]
        return shapely.points((cells + 0.5) * self.told["resolution"] + self.told["origin"][:2])


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """An L-shaped room, with a vase that hangs from 0.6 m up."""
    scene = rooms(*ELL, things=[("vase", Pose(-5.5, 4.4, 0), 0.6)])
    team = Team(scene, [Pose(-6, 3, 0), Pose(-3, 6.5, 0)])
    team.run(36)
    return store(team, tmp_path_factory.mktemp("run")), scene.plan.floor


def test_walls_land_where_they_are_and_the_simulator_reads_the_map_back(mapped, tmp_path):
    run, floor = mapped
    path = tmp_path / "new folder" / "lab: 2 #é.yaml"
    export(run, "--ros-map", path, "--ply", tmp_path / "lab.ply")
    ros = Loaded(path)
    assert path.with_suffix(".pgm").read_bytes().startswith(b"P5")
    assert (ros.at(-4, 3), ros.at(-6, 3), ros.at(-6, 7)) == (FREE, FREE, UNKNOWN)
    walls = ros.places(OCCUPIED)
    walls = walls[shapely.distance(walls, shapely.Point(-5.5, 4.4)) > 0.3]
    assert np.median(shapely.distance(walls, floor.boundary)) < 0.04
    assert shapely.distance(walls, floor.boundary).max() < 0.2
    along = shapely.line_interpolate_point(floor.exterior, np.linspace(0, 1, 200), normalized=True)
    assert (shapely.distance(along, shapely.multipoints(walls)) < 0.08).mean() > 0.9
    assert shapely.distance(ros.places(FREE), floor).max() < 0.1

    read_back = load_plan(path).floor
    assert (read_back & floor).area / (read_back | floor).area > 0.85
    points = trimesh.load(tmp_path / "lab.ply").vertices
    assert len(points) == len(open_run(run).map().points)


def test_only_what_is_under_the_height_is_an_obstacle(mapped, tmp_path):
    for height, is_obstacle in (((), True), (("--height", 0.5), False)):
        export(mapped[0], "--out", tmp_path, "--force", *height)
        walls = Loaded(tmp_path / "map.yaml").places(OCCUPIED)
        assert (shapely.distance(walls, shapely.Point(-5.5, 4.4)).min() < 0.2) == is_obstacle


def test_a_ramp_and_the_floor_above_it_are_free_and_a_drop_is_not(tmp_path):
    terrain = [ramp((2, 0, 4, 3), 0, 0.3), level((4, 0, 7, 3), 0.3), drop((0, 0, 0.8, 3))]
    climber = Chassis(slope_rad=0.25, step_m=0.05), Camera(pitch_rad=0.4)
    team = Team(rooms((0, 0, 7, 3), terrain=terrain), [Pose(1.7, 1.5, 0)], builds=[climber])
    team.run(16)
    team.send("r0", (5, 1.5))
    assert team.run(60, until=lambda: team.is_at("r0", (5, 1.5)))
    export(store(team, tmp_path), "--out", tmp_path)
    ros = Loaded(tmp_path / "map.yaml")
    assert [ros.at(x, 2.2) for x in (3.5, 4.5, 6)] == [FREE] * 3
    assert ros.at(0.4, 1.5) != FREE
    assert OCCUPIED in [ros.at(x, 1.5) for x in np.arange(0.4, 1, 0.05)]


def test_a_floor_that_is_not_at_zero_is_found_where_the_robot_says(tmp_path):
    team = Team(rooms((0, 0, 5, 4)), [Pose(1, 2, 0)], builds=[(Chassis(step_m=0.05), Camera())])
    team.world._woke_at_m["r0"] = 1.4  # as when the odometry begins at a sensor on a mast
    team.run(20)
    export(store(team, tmp_path), "--out", tmp_path)
    ros = Loaded(tmp_path / "map.yaml")
    assert trimesh.load(tmp_path / "map.ply").vertices[:, 2].min() == pytest.approx(-1.4, abs=0.15)
    assert ros.at(3.5, 2) == FREE
    assert OCCUPIED in (ros.at(4.97, 2), ros.at(5.03, 2))


def test_a_recordings_map_is_free_where_its_floor_was_seen(tmp_path):
    floor = np.argwhere(np.ones((40, 40, 1))) * 0.05 + (0.025, 0.025, 2.025)
    write_ply(tmp_path / "map.ply", np.vstack([floor, [(1.51, 0.51, 2.5), (0.51, 1.51, 4.4)]]))
    export(tmp_path, "--ros-map", tmp_path / "map.yaml")
    ros = Loaded(tmp_path / "map.yaml")
    assert [ros.at(1.51, 0.51), ros.at(0.51, 1.51), ros.at(2.2, 1)] == [OCCUPIED, FREE, UNKNOWN]
    with pytest.raises(InputError, match="no history"):
        export(tmp_path, "--gif", tmp_path / "run.gif")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ply", "kept.pgm"], "exists.*--force"),
        (["--ros-map", "kept.yaml"], r"kept\.pgm exists"),
        (["--ros-map", "map.pgm"], r"must end in \.yaml"),
        (["--ply", "a", "--gif", "a"], "two things"),
        (["--gif", "."], "is a folder"),
        (["--out", "kept.pgm"], "is a file"),
        (["--height", "nan"], "--height nan"),
        (["--gif", "a.gif", "--from", 500], "not before the end"),
        (["--gif", "a.gif", "--to", 0], "not after --from"),
        (["--ply", "a.ply", "--to", 5], "are for --gif"),
    ],
)
def test_bad_options_write_nothing(mapped, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.pgm").write_text("edited")
    with pytest.raises(InputError, match=message):
        export(mapped[0], *options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["edited"]


def test_a_gif_is_labelled_only_if_perception_was_modelled(mapped, tmp_path):
    for run, is_labelled in ((MODELLED_RUN / "run.covey", True), (mapped[0], False)):
        export(run, "--gif", tmp_path / "run.gif", "--to", 0.2, "--force")
        with Image.open(tmp_path / "run.gif") as film:
            darkest, lightest = film.convert("L").crop((800, 10, 950, 26)).getextrema()
        assert (lightest - darkest > 100) == is_labelled


@pytest.mark.parametrize("has_state", [True, False])
def test_a_killed_simulations_folder_is_to_be_collected(tmp_path, has_state):
    if has_state:
        shutil.copytree(MODELLED_RUN / "r0", tmp_path / "r0")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        endpoint = f"tcp/127.0.0.1:{unanswered.getsockname()[1]}"
        (tmp_path / "team.toml").write_text(f'[team]\nconnect = ["{endpoint}"]\n')
        with pytest.raises(CoveyError, match=r"No robot .* answered") as refusal:
            export(tmp_path, "--timeout", 0.5)
    assert (f"`covey collect {tmp_path}`" in str(refusal.value)) == has_state


def test_a_live_team_and_then_its_folder_are_exported_in_the_scenes_frame(covey, tmp_path):
    with running_team(tmp_path, robots=1, goals=["toilet"]) as team:
        team.wait_for("found")
        output, errors = covey("export", team.folder, "--json", "--timeout", 120).communicate()
        team.end()
    assert json.loads(output)["frame"] == "scene", errors
    export(team.folder, "--out", tmp_path / "after")
    flat = shapely.box(0, 0, 7.6, 4)
    for path in (tmp_path / json.loads(output)["files"][1], tmp_path / "after/map.yaml"):
        free = Loaded(path).places(FREE)
        assert len(free) * 0.05**2 > 5
        assert shapely.distance(free, flat).max() < 0.1
