"""`covey learn arena` and `covey bench arena`."""

import json

import pytest
from PIL import Image

from covey.cli.learn_arena import Task
from covey.language.learned.missions import EVENTS, TASKS
from covey.models.arena.policy import Policy, file_name


def test_the_commands_know_every_task():
    assert tuple(Task) == TASKS


def test_a_short_training_gives_weights_that_mappo_has_changed(covey, tmp_path):
    options = "--imitation", 1, "--mappo", 2, "--worlds", 2, "--out", "trained"
    process = covey("learn", "arena", "stolen-flag", *options)
    printed, progress = process.communicate(timeout=900)
    assert process.returncode == 0, progress
    assert printed.strip().endswith(file_name("stolen-flag"))
    assert "MAPPO round 2 of 2" in progress
    before, after = (
        Policy.load("stolen-flag", EVENTS, tmp_path / folder).network.graph.attention
        for folder in ("trained/before-mappo", "trained")
    )
    assert (before != after).any()


@pytest.mark.models
def test_the_benchmark_reads_sentences_and_scores_three_policies(covey, tmp_path):
    options = "--episodes", 6, "--split", "tuning", "--json", "a.json", "--picture", "new/a.png"
    process = covey("bench", "arena", "flags", *options)
    table, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    assert "| flags | one displaced |" in table
    rows = json.loads((tmp_path / "a.json").read_text())["arena"]
    done = {row["policy"]: row["endings"]["in order"] for row in rows[:3]}
    assert min(done["learned"], done["scripted"]) >= 5
    assert done["random"] == 0
    assert Image.open(tmp_path / "new/a.png").format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("learn arena --imitation 0 --mappo 0", "trains nothing"),
        ("learn arena --imitation 0 --mappo 1", "trains nothing"),
        ("bench arena --picture mine.png", "is not a new .png file"),
        ("bench arena --json mine.png", "is not this benchmark's summary"),
    ],
)
def test_bad_input_is_refused_before_the_work(covey, tmp_path, arguments, cause):
    (tmp_path / "mine.png").write_text("mine")
    process = covey(*arguments.split())
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 2
    assert cause in errors
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
