import json
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from covey.core.geometry import Box, transform
from covey.core.goals import Goal
from covey.deploy.recordings import open_recording
from covey.deploy.replay import Finding, survey
from covey.deploy.replay_files import write_survey
from covey.perception.perceiver import Candidate
from tests.deploy.room import PINHOLE, ROOM, TABLE, tilted_world, write_tum
from tests.scripted import BlindWorker

# Runs the command, and fails if it got as far as importing the models.
WITHOUT_MODELS = """
import sys
from covey.cli.main import main
try:
    main()
finally:
    assert "covey.perception.worker" not in sys.modules
"""


def replay(*arguments, how=("-m", "covey")):
    command = [sys.executable, *how, "replay", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_map_is_in_the_recordings_own_frame(tmp_path):
    world_from_room = tilted_world(1)
    source = write_tum(tmp_path / "walk $1$", world_from_room=world_from_room)
    goals = [Goal("g0", "category", r"canoe $\x$")]
    write_survey(tmp_path, survey(open_recording(source, PINHOLE), goals, BlindWorker()), source)

    points = transform(np.linalg.inv(world_from_room), trimesh.load(tmp_path / "map.ply").vertices)
    on_room, on_table = (
        box.grown(0.05).contains(points) & ~box.grown(-0.05).contains(points)
        for box in (ROOM, TABLE)
    )
    assert (on_room | on_table).all()
    assert on_room.sum() > 4000
    assert on_table.sum() > 1000
    [goal] = json.loads((tmp_path / "result.json").read_text())["goals"]
    assert (goal["found"], goal["claim"]) == (False, None)
    assert json.loads((tmp_path / "objects.json").read_text())["objects"] == []
    assert Image.open(tmp_path / "overview.png").width == 1600


def test_a_recording_with_nothing_in_range_gives_an_empty_map(tmp_path):
    source = write_tum(tmp_path / "walk")
    far = open_recording(source, PINHOLE, 1000)
    write_survey(tmp_path, survey(far, [], BlindWorker(), range_m=1.0), source)
    assert b"element vertex 0\n" in (tmp_path / "map.ply").read_bytes()


@pytest.mark.parametrize(
    ("probability", "checked", "claimed"),
    [(0.5, True, True), (0.49, True, False), (1, False, False)],
)
def test_a_claim_needs_a_check_and_even_odds(probability, checked, claimed):
    best = Candidate(Box((0, 0, 0), (1, 1, 1)), probability, probability, checked, "chair", (0, 0))
    assert (Finding(Goal("g0", "category", "chair"), best, None).claim is best) == claimed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--intrinsics", "518,519"], "four numbers"),
        (["--depth-scale", "1"], "median depth"),
        (["--goal", "missing.jpg"], "missing.jpg does not exist"),
        (["--range", "nan"], "--range"),
    ],
)
def test_bad_input_is_refused_before_any_model_loads(tmp_path, options, message):
    source = write_tum(tmp_path / "walk")
    done = replay(source, *options, "--out", tmp_path / "run", how=("-c", WITHOUT_MODELS))
    assert done.returncode == 2, done.stderr
    assert message in done.stderr
    assert not (tmp_path / "run").exists()


def test_another_runs_folder_is_left_alone(tmp_path):
    (tmp_path / "result.json").write_text("precious")
    done = replay(write_tum(tmp_path / "walk"), "--out", tmp_path, how=("-c", WITHOUT_MODELS))
    assert done.returncode == 2, done.stderr
    assert "another run" in done.stderr
    assert (tmp_path / "result.json").read_text() == "precious"


@pytest.mark.models
def test_a_real_dining_room(public_data, tmp_path):
    done = replay(
        public_data / "home-rgbd",
        *("--intrinsics", "518,519,325.5,253.5", "--depth-scale", 1000, "--out", tmp_path),
        *("--goal", "chair", "--goal", "dining table", "--goal", "toilet"),
        *("--goal", "1 m above the dining table"),
    )
    assert done.returncode == 0, done.stderr
    chair, table, toilet, place = json.loads((tmp_path / "result.json").read_text())["goals"]
    first = next(iter(open_recording(public_data / "home-rgbd", (518, 519, 325.5, 253.5), 1000)))

    def distance_m(goal, *pixels):
        """To the nearest of some model-labelled pixels of the first frame."""
        places = np.array([first.points()[row, column] for column, row in pixels])
        return np.nanmin(np.linalg.norm(places - goal["claim"]["object"], axis=1))

    assert distance_m(chair, (160, 200), (205, 218), (270, 252), (430, 310), (560, 183)) < 0.5
    assert distance_m(table, (420, 265)) < 0.7
    assert toilet["claim"] is None
    assert place["understood"] == "place: 1 m above: dining table"
    lift_m = np.subtract(place["claim"]["object"], table["claim"]["object"])
    assert np.linalg.norm(lift_m) == pytest.approx(1, abs=0.25)
    assert lift_m @ first.world_from_camera[:3, 1] < -0.7  # a camera's y points down
    objects = json.loads((tmp_path / "objects.json").read_text())["objects"]
    for goal in (chair, table):
        assert (goal["text"], goal["claim"]["object"]) in [
            (o["label"], o["center"]) for o in objects
        ]
