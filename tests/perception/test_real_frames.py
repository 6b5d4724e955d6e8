"""The real models, on five real Kinect frames of a dining room."""

import numpy as np
import pytest
from PIL import Image as Pillow
from scipy.spatial.transform import Rotation

from covey.core.camera import Frame, Intrinsics, depth_in_metres
from covey.core.goals import Goal, encode_jpeg
from covey.perception.perceiver import Perceiver
from covey.perception.worker import Worker

pytestmark = pytest.mark.models

LENS = Intrinsics(640, 480, 518, 519, 325.5, 253.5)
# The floor's plane in the recording's frame, from a RANSAC fit.
UP, FLOOR_M = (-0.0986, -0.9476, -0.3037), -1.387
TABLE_PX, ARMCHAIR_PX = (300, 550), (200, 150)  # row and column in the first frame


@pytest.fixture(scope="module")
def frames(public_data):
    folder = public_data / "home-rgbd"
    upright = np.eye(4)
    upright[:3, :3] = Rotation.align_vectors([0, 0, 1], UP)[0].as_matrix()
    upright[2, 3] = -FLOOR_M
    frames = []
    for number, row in enumerate(np.loadtxt(folder / "groundtruth.txt"), start=1):
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = Rotation.from_quat(row[4:]).as_matrix(), row[1:4]
        rgb = np.array(Pillow.open(folder / "rgb" / f"{number}.png").convert("RGB"))
        depth_m = depth_in_metres(np.array(Pillow.open(folder / "depth" / f"{number}.png")))
        frames.append(Frame(rgb, depth_m, LENS, upright @ pose))
    return frames


@pytest.fixture(scope="module")
def candidates(frames):
    goals = [Goal(text, "category", text) for text in ("chair", "dining table", "canoe", "toilet")]
    goals += [
        Goal("photo", "photo", "armchair.jpg", encode_jpeg(frames[0].rgb[120:310, 70:260], 512)),
        Goal("sliver", "photo", "sliver.jpg", encode_jpeg(frames[0].rgb[:1], 512)),
        Goal("broken", "photo", "broken.jpg", encode_jpeg(frames[0].rgb, 512)[:300]),
        Goal("huge", "photo", "huge.jpg", encode_jpeg(np.zeros((8, 5000, 3), np.uint8), 5000)),
        Goal("wordless", "description", " \udcff."),
    ]
    perceiver, worker = Perceiver("r0", range_m=5.0), Worker(threads=1)
    jobs = perceiver.want(goals)
    jobs += [job for frame in frames for job in perceiver.see(frame, force=True)]
    while jobs := jobs + perceiver.checks():
        perceiver.accept(worker.run(jobs.pop(0)))
    return {goal.id: perceiver.candidates(goal) for goal in goals}


@pytest.mark.parametrize("goal", ["chair", "dining table"])
def test_what_is_there_can_be_claimed(candidates, goal):
    assert candidates[goal][0].checked
    assert candidates[goal][0].probability > 0.5


def test_the_table_is_where_the_first_frame_shows_it(candidates, frames):
    assert candidates["dining table"][0].box.grown(0.15).contains(frames[0].points()[TABLE_PX])


def test_a_photo_picks_out_its_own_chair_among_several(candidates, frames):
    assert candidates["photo"][0].box.grown(0.15).contains(frames[0].points()[ARMCHAIR_PX])


@pytest.mark.parametrize("goal", ["canoe", "toilet", "sliver"])
def test_what_is_not_there_is_not_worth_driving_to(candidates, goal):
    assert all(candidate.probability < 0.3 for candidate in candidates[goal])


@pytest.mark.parametrize("goal", ["broken", "huge", "wordless"])
def test_a_goal_that_cannot_be_read_matches_nothing(candidates, goal):
    assert candidates[goal] == []


def test_a_second_real_detector_finds_the_table_and_its_teammate_agrees(frames):
    """OWL-ViT's weights again, but through transformers, squeezed square, and for scores alone."""
    table, late = Goal("g0", "category", "dining table"), Goal("g1", "category", "wingback")
    workers = {"a": Worker(1), "b": Worker(1, detector="google/owlvit-base-patch32")}
    robots = {name: Perceiver(name, range_m=5.0) for name in workers}

    def finish(name, jobs):
        while jobs := jobs + robots[name].checks():
            robots[name].accept(workers[name].run(jobs.pop(0)))

    finish("a", robots["a"].want([table]))
    finish("b", robots["b"].want([table]) + robots["b"].see(frames[0], force=True))
    finish("b", robots["b"].want([table, late]))
    assert robots["b"].candidates(late)[0].box.grown(0.15).contains(frames[0].points()[ARMCHAIR_PX])
    for change in robots["b"].take_changes():
        robots["a"].receive("b", *change)
    for robot in robots.values():
        best = robot.candidates(table)[0]
        assert best.checked
        assert best.probability > 0.5
        assert best.box.grown(0.15).contains(frames[0].points()[TABLE_PX])

    finish("a", robots["a"].see(frames[0], force=True))
    assert sum(each.probability > 0.5 for each in robots["a"].candidates(table)) == 1
