"""NavCon's API on a stitched room of coloured boxes, and the way from a box to the map."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from covey.core.geometry import Box
from covey.language.programs.images import prompt
from covey.language.programs.images.panorama import PX_PER_RAD, WIDTH, Panorama
from covey.language.programs.images.patches import Choice
from covey.language.programs.images.placing import Edge, place
from covey.language.programs.images.program import ImageProgram
from covey.language.programs.objects import Declined
from covey.language.programs.sandbox import ProgramError
from covey.mapping.casting import cast
from covey.mapping.voxel_map import VoxelMap
from covey.perception.jobs import ReadGoals
from tests.perception.stage import ColourWorker, Prop, photograph, pixels_of

YAW = 2.5  # so that the panorama spans the jump from pi to -pi
RANGE_M = 5.0
USUAL_CHAIR_M = 0.5, 0.9


def prop_at(label, bearing_deg, range_m, size):
    angle = YAW + math.radians(bearing_deg)
    return Prop(
        label, Box((range_m * math.cos(angle), range_m * math.sin(angle), size[2] / 2), size)
    )


TABLE = prop_at("table", 0, 1.6, (1.4, 1.4, 0.7))  # wider than any one frame's share
CHAIRS = [prop_at("chair", 95, 2.0, (0.5, 0.5, 0.9)), prop_at("chair", -100, 3.0, (0.5, 0.5, 0.9))]
BEHIND = prop_at("canoe", 180, 2.0, (0.5, 0.5, 0.5))


class Worker(ColourWorker):
    def run(self, job):
        if isinstance(job, ReadGoals):  # it knows no other words
            goals = (replace(g, category="wall") if g.text == "object" else g for g in job.goals)
            job = ReadGoals(job.id, tuple(replace(g, text=g.category or g.text) for g in goals))
            read = super().run(job)
            named = (replace(q, goal=replace(q.goal, text=q.goal.id[2:])) for q in read.queries)
            return replace(read, queries=tuple(named))
        return super().run(job)


@pytest.fixture(scope="module")
def frames():
    turns = np.radians([0, 45, 90, -45, -90])
    return [photograph([TABLE, *CHAIRS, BEHIND], 0, 0, YAW + turn) for turn in turns]


def outcome_of(source, frames):
    program, worker = ImageProgram("g", source, itertools.count().__next__), Worker()
    for frame in frames:
        program.see(frame)
    program.stitch(YAW)
    while program.outcome is None:
        program.learn(map(worker.run, program.take_jobs()))
        program.accept(program.next_run().run())
    return program.outcome


def value_of(expression, frames):
    source = f"""
def execute_command(image):
    whole = ImagePatch(image)
    chairs = sorted(whole.find("chairs"), key=lambda one: one.left)
    left, right, table = chairs[0], chairs[1], whole.find("table")[0]
    return {{"function": "None", "error": repr({expression})}}
"""
    outcome = outcome_of(source, frames)
    return outcome.reason if isinstance(outcome, Declined) else outcome


def test_the_views_are_stitched_with_left_on_the_left_and_y_upward(frames):
    panorama = Panorama(frames, YAW)
    rows, columns = np.nonzero(pixels_of("chair", panorama.image))
    bearings_deg = np.degrees((WIDTH / 2 - columns) / PX_PER_RAD)
    assert np.median(bearings_deg[columns < WIDTH / 2]) == pytest.approx(95, abs=1)
    assert np.median(bearings_deg[columns > WIDTH / 2]) == pytest.approx(-100, abs=1)
    assert not pixels_of("canoe", panorama.image).any()

    source = "def execute_command(image):\n    return ImagePatch(image).find('table')[0]"
    rows, columns = np.nonzero(pixels_of("table", panorama.image))
    height = len(panorama.image)
    outline = columns.min(), height - rows.max(), columns.max(), height - rows.min()
    assert outcome_of(source, frames).rect == pytest.approx(outline, abs=25)


def test_the_whole_api(frames):
    expected = {
        "len(chairs), len(whole.find('table'))": (2, 1),
        "whole.exists('canoe'), whole.exists('chair')": (False, True),
        "round(left.compute_depth()), round(right.compute_depth())": (2, 3),
        "left.lower < right.lower < left.upper": True,
        "left.width == left.right - left.left, left.height > right.height": (True, True),
        "whole.crop(0, 0, whole.width / 2, whole.height).find('chair')[0] is left": True,
        "ImagePatch(image, 0, 0, 10, 10).exists('chair')": False,
        "left.overlaps_with(0, 0, 700, 999), right.overlaps_with(0, 0, 700, 999)": (True, False),
        "distance(left, right) == right.left - left.right, distance(left, left)": (True, -1.0),
        "table.best_text_match(['chair', 'table', 'cup'])": "table",
        "whole.crop(left.left, 0, left.right, 999).best_text_match(['cup', 'chair'])": "chair",
        "best_image_match([left, table], ['table']) is table": True,
        "best_image_match([table, left], ['chair'], return_index=True)": 1,
        "left.simple_query('What is this?'), whole.simple_query('Is there a cup?')": (
            "chair",
            "no",
        ),
        "coerce_to_numeric(whole.simple_query('How many chairs are there?'))": 2,
        "bool_to_yesno(chairs), coerce_to_numeric('about 2.5 m')": ("yes", 2.5),
    }
    expression = "[" + ", ".join(f"({each})" for each in expected) + "]"
    assert value_of(expression, frames) == repr(list(expected.values()))


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("left.simple_query('Who made it?')", "no model for that question"),
        ("whole.simple_query('Is there a chair by the table?')", "no model for that question"),
        ("left.llm_query('What is soft?')", "the robot has no LLM"),
        ("whole.crop(9, 0, 1, 5)", "that crop is empty"),
        ("whole.crop(0, 0, float('nan'), 5)", "expected pixel coordinates"),
        ("[whole.crop(0, 0, n, 9).simple_query() for n in range(1, 999)]", "64 patches at most"),
        ("[whole.find(f'{n} chair') for n in range(999)]", "32 texts at most"),
        ("left.region", "AttributeError"),
    ],
)
def test_what_the_robot_cannot_answer_fails_clearly(frames, expression, error):
    outcome = value_of(expression, frames)
    assert isinstance(outcome, ProgramError)
    assert error in str(outcome)


def test_a_pixel_stands_for_the_thing_that_was_found_there(frames):
    source = prompt.EXAMPLES["I need to wash my hands"].replace("sink", "chair")
    choice = outcome_of(source, frames)
    assert choice.rect.centre[0] == pytest.approx(WIDTH / 2 - math.radians(95) * PX_PER_RAD, abs=9)
    assert choice.rect.area > 5000
    outside = outcome_of(
        "def execute_command(image):\n    return navigate_to_object(-5, 9)", frames
    )
    assert "outside the image" in str(outside)


def test_the_manual_has_the_reference_that_the_llm_is_given():
    manual = (Path(__file__).parents[2] / "docs" / "image-programs.md").read_text()
    assert "".join(prompt.REFERENCE.split()) in "".join(manual.split())


class View:
    """From the room's west end. The box is round the chair, and only the map has its depth."""

    def __init__(self, *props, x=-3.5):
        self.props, self.voxels = props, VoxelMap("r0", RANGE_M)
        frame = self.look_from(x)
        rows, columns = np.nonzero(pixels_of("chair", frame.rgb))
        self.panorama = Panorama([replace(frame, depth_m=frame.depth_m * np.nan)], 0.0)
        box_px = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        self.rect = self.panorama.rect_of(0, box_px)
        self.eye = frame.world_from_camera[:3, 3]

    def look_from(self, x):
        frame = photograph(self.props, x, 0)
        for _ in range(3):
            self.voxels.integrate(frame)
        return frame

    def placed(self, usual_size_m=None):
        return place(self.panorama, Choice(self.rect, usual_size_m), self.voxels, 0.0, RANGE_M)

    def middle_ray_m(self):
        rays = self.panorama.rays(*self.rect.grid(1))
        return cast(self.voxels, self.eye, rays, 30.0, 0.0).item()


def chair_at(x):
    return Prop("chair", Box((x, 0, 0.6), (0.5, 0.7, 1.2)))


NEARER = {
    "a post across its middle": Box((-2, 0, 1.2), (0.1, 0.1, 2.4)),
    "a shelf's board across its middle": Box((-2, 0, 0.75), (0.1, 2.0, 0.12)),
    "a small thing wholly inside it": Box((-2, 0, 0.75), (0.1, 0.12, 0.12)),
}


@pytest.mark.parametrize("nearer", NEARER)
def test_a_nearer_thing_that_the_rays_clip_is_not_taken_for_it(nearer):
    view = View(chair_at(0.5), Prop("table", NEARER[nearer]))
    assert view.middle_ray_m() < 2
    assert chair_at(0.5).box.contains(view.placed().center)


def test_a_thing_that_is_mostly_hidden_is_still_found():
    """The table hides all but its top and one side."""
    view = View(chair_at(0.5), Prop("table", Box((-1.5, 0.6, 0.47), (0.4, 1.4, 0.94))))
    assert view.middle_ray_m() < 2.5
    assert chair_at(0.5).box.contains(view.placed().center)


@pytest.mark.parametrize("x", [-0.5, 1.5])  # the wall is beyond the map, or in it
def test_rays_that_pass_through_a_thin_thing_do_not_count(x):
    legs = [Box((x + 2, y, 0.5), (0.08, 0.08, 1.0)) for y in (-0.35, 0.35)]
    parts = [*legs, Box((x + 2, 0, 1.0), (0.08, 0.78, 0.08))]
    view = View(*(Prop("chair", part) for part in parts), x=x - 1.5 * (x < 0))
    assert not 0 < view.middle_ray_m() < 2.3 + 1.5 * (x < 0)
    assert view.placed().xy == pytest.approx((x + 2, 0), abs=0.2)


@pytest.mark.parametrize("nearer", [None, *NEARER])
def test_a_thing_beyond_the_map_leads_to_its_edge_and_is_found_from_there(nearer):
    view = View(chair_at(3.5), *([Prop("table", NEARER[nearer])] if nearer else []))
    edge = view.placed(USUAL_CHAIR_M)
    assert isinstance(edge, Edge)
    assert edge.point == pytest.approx((-3.5 + RANGE_M, 0), abs=0.8)
    view.look_from(-0.5)
    assert chair_at(3.5).box.contains(view.placed(USUAL_CHAIR_M).center)
