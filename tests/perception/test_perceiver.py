import gc
import math

import numpy as np
import pytest

from covey.core.geometry import Box
from covey.core.goals import decode_jpeg
from covey.perception.jobs import Detect, Detected, Embed
from covey.perception.perceiver import Perceiver
from covey.perception.things import Things
from tests.perception.stage import ColourWorker, Prop, goal, photograph, pixels_of
from tests.scripted import BlindWorker

CHAIR = Prop("chair", Box((2.0, 0.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((3.5, 2.0, 0.35), (1.0, 1.2, 0.7)))
CUP = Prop("cup", Box((3.3, 2.0, 0.8), (0.15, 0.15, 0.2)))


class Robot:
    def __init__(self, name, *goals, props=(CHAIR,), **options):
        self.name, self.props = name, props
        self.perceiver, self.worker = Perceiver(name, range_m=5.0, **options), ColourWorker()
        self.want(*goals)

    def want(self, *goals):
        self.worker.finish(self.perceiver, self.perceiver.want([goal(text) for text in goals]))

    def look(self, x, y, yaw=0.0, **options):
        """Whether the frame became a keyframe."""
        jobs = self.perceiver.see(photograph(self.props, x, y, yaw), **options)
        self.worker.finish(self.perceiver, jobs)
        return bool(jobs)

    def tell(self, other):
        for key, payload in self.perceiver.take_changes():
            other.receive(self.name, key, payload)

    def best(self, text):
        return self.perceiver.candidates(goal(text))[0]


def test_an_object_is_placed_checked_and_cropped():
    robot = Robot("a", "chair", "canoe")
    robot.look(0, -1, 0.4, force=True)
    robot.look(0, 1, -0.4, force=True)
    [chair] = robot.perceiver.candidates(goal("chair"))
    assert (chair.label, chair.checked) == ("chair", True)
    assert chair.probability > 0.8
    assert chair.box.low == pytest.approx(CHAIR.box.low, abs=0.08)
    assert chair.box.high[1:] == pytest.approx(CHAIR.box.high[1:], abs=0.08)
    assert CHAIR.box.center[0] < chair.box.high[0] < CHAIR.box.high[0]  # its back was never seen
    assert chair.seen_from in {(0, -1), (0, 1)}
    assert robot.perceiver.candidates(goal("canoe")) == []
    assert pixels_of("chair", decode_jpeg(robot.perceiver.crop(chair.box))).mean() > 0.4
    assert robot.perceiver.crop(TABLE.box) is None
    assert not robot.perceiver.busy


def test_a_goal_keeps_no_outdated_copy_of_all_the_evidence():
    """Or each goal of a long day would hold megabytes."""

    def copies():
        gc.collect()
        return sum(type(each) is Things for each in gc.get_objects())

    before = copies()
    robot = Robot("a", "chair", "table", props=(CHAIR, TABLE))
    for y in (-1, 0, 1):
        robot.look(0, y, force=True)
    robot.want("table")
    robot.look(0, 2, force=True)
    assert robot.best("table").label == "table"
    assert copies() - before == 1
    assert robot.best("chair").label == "chair"


def test_a_small_thing_leaves_out_the_table_under_it_and_the_wall_behind():
    robot = Robot("a", "cup", props=(TABLE, CUP))
    robot.look(2.2, 1.4, 0.5, force=True)
    assert robot.best("cup").box.center == pytest.approx(CUP.box.center, abs=0.04)
    assert robot.best("cup").box.size == pytest.approx(CUP.box.size, abs=0.05)


def test_views_that_cut_the_object_off_do_not_count_against_it():
    robot = Robot("a", "chair")
    robot.look(0, 0, force=True)
    before = robot.best("chair")
    for yaw in (0.0, 0.6, -0.6):
        robot.look(1.45, 0, yaw, force=True)
    assert robot.best("chair").probability >= before.probability
    assert robot.best("chair").box.size[2] == pytest.approx(before.box.size[2], abs=0.05)


class Overlooking(ColourWorker):
    def run(self, job):
        return Detected(job.id, ()) if isinstance(job, Detect) else super().run(job)


def test_a_thing_that_is_no_longer_detected_fades():
    robot = Robot("a", "chair")
    robot.look(0, 0, force=True)
    before = robot.best("chair").probability
    robot.worker = Overlooking()
    for y in (-0.2, 0.0, 0.2, 0.4):
        robot.look(0, y, force=True)
    assert robot.best("chair").probability < before
    assert robot.perceiver.objects() == []


def test_a_teammates_thing_is_gone_once_its_place_is_seen_empty_and_not_while_it_is_hidden():
    screen = Prop("table", Box((1.0, 0, 1.0), (0.1, 3.0, 2.0)))
    seer, passer = Robot("a", "chair"), Robot("b", "chair", props=(screen,))
    seer.look(0, 0, force=True)
    seer.tell(passer.perceiver)
    passer.look(0, 0, force=True)
    assert passer.perceiver.candidates(goal("chair"))
    passer.props = ()
    assert passer.look(0, 0)
    passer.tell(seer.perceiver)
    for robot in (seer, passer):
        (loss,) = robot.perceiver.losses(goal("chair"))
        assert loss.was.box.xy == pytest.approx(CHAIR.box.xy, abs=0.3)
        assert not robot.perceiver.candidates(goal("chair"))


def test_a_robot_with_lesser_evidence_gives_its_crop_only_when_any_will_do():
    near, far = Robot("a", "chair"), Robot("b", "chair")
    for y in (-0.5, 0, 0.5):
        near.look(0, y, force=True)
    far.look(-2, 0, force=True)
    near.tell(far.perceiver)
    box = far.best("chair").box
    assert far.perceiver.crop(box) is None
    assert far.perceiver.crop(box, only_best=False)


def test_inference_is_not_spent_on_bare_walls_or_on_what_the_team_has_seen():
    first, second = Robot("a"), Robot("b")
    assert not first.look(0, 0, math.pi)
    assert first.look(0.3, 0)
    assert not first.look(0.35, 0.05)
    first.tell(second.perceiver)
    assert not second.look(0.3, 0.1)
    assert second.look(3.7, 0, math.pi)  # the far side is new


def test_a_pending_job_covers_its_view_and_jobs_in_flight_are_bounded():
    perceiver = Perceiver("a", 5.0)
    frame = photograph([CHAIR], 0.3, 0)
    assert perceiver.see(frame)
    assert perceiver.busy
    assert not perceiver.see(frame)
    ring = [Prop("chair", Box((x, y, 0.45), (0.5, 0.5, 0.9))) for x in (-1, 2) for y in (-3, -1, 3)]
    frames = [photograph(ring, prop.box.xy[0] + 1.7, prop.box.xy[1], math.pi) for prop in ring]
    assert sum(isinstance(job, Detect) for each in frames for job in perceiver.see(each)) == 1


def test_the_focus_takes_a_keyframe_only_when_it_is_shown_markedly_better():
    robot = Robot("a", props=(TABLE, CUP))
    robot.look(1.5, 2, force=True)
    assert not robot.look(1.6, 2, focus=CUP.box)
    assert not robot.look(2.5, 2)
    assert not robot.look(2.5, 2, math.pi, focus=CUP.box)
    assert robot.look(2.5, 2, focus=CUP.box)


def test_teammates_agree_and_count_one_thing_once():
    first, second = Robot("a", "chair"), Robot("b", "chair")
    first.look(0, -1, 0.4, force=True)
    second.look(0, 1, -0.4, force=True)
    first.tell(second.perceiver)
    second.tell(first.perceiver)
    assert len(first.perceiver.candidates(goal("chair"))) == 1
    assert first.best("chair") == second.best("chair")
    assert first.perceiver.objects() == second.perceiver.objects()
    assert first.perceiver.take_changes() == []


def test_a_late_goal_is_matched_against_what_a_teammate_saw_and_checked_by_its_author():
    seer, late = Robot("a"), Robot("b")
    seer.look(0, 0, force=True)
    seer.tell(late.perceiver)
    assert [known.label for known in late.perceiver.objects()] == ["chair"]
    late.want("chair")
    assert not late.best("chair").checked
    seer.want("chair")
    seer.tell(late.perceiver)
    assert late.best("chair").checked


def test_two_ends_of_one_thing_merge_and_teammates_forget_the_lost_half():
    long_table = Prop("table", Box((3.0, 0.0, 0.35), (0.6, 3.0, 0.7)))
    robot, listener = Robot("a", props=(long_table,)), Perceiver("b", 5.0)
    robot.look(1.5, 1.6, force=True)
    robot.look(1.5, -1.6, force=True)
    robot.tell(listener)
    robot.look(-0.5, 0, force=True)
    changes = robot.perceiver.take_changes()
    assert [payload for _, payload in changes].count(b"\xc0") == 1
    for key, payload in changes:
        listener.receive("a", key, payload)
    [table] = listener.objects()
    assert table.box.size[1] == pytest.approx(3.0, abs=0.2)


def test_promise_is_high_toward_the_view_that_suggests_the_goal():
    robot = Robot("a", "chair", props=(CHAIR,))
    ahead_behind_aside = np.array([[3.5, 1.0], [-3.5, 0.0], [0.0, 3.5]])
    assert robot.perceiver.promise(ahead_behind_aside, [goal("chair")]).tolist() == [0.5] * 3
    robot.look(0, 0, force=True)
    robot.look(0, 0, math.pi, force=True)
    ahead, behind, aside = robot.perceiver.promise(ahead_behind_aside, [goal("chair")])
    assert ahead > 0.65
    assert behind < 0.35
    assert aside == 0.5


def test_a_blind_worker_leaves_nothing_pending_and_goals_are_read_once():
    perceiver, worker = Perceiver("a", 5.0, floor_z=None), BlindWorker()
    jobs = perceiver.want([goal("chair")]) + perceiver.see(photograph([CHAIR], 0, 0), force=True)
    assert any(isinstance(job, Detect) for job in jobs)
    perceiver.accept(*map(worker.run, jobs))
    assert perceiver.checks() == []
    assert not perceiver.busy
    assert perceiver.want([goal("chair")]) == []
    assert perceiver.candidates(goal("chair")) == perceiver.objects() == []


@pytest.mark.parametrize("reading", [np.nan, np.inf])
def test_a_frame_without_surfaces_places_nothing(reading):
    perceiver, frame = Perceiver("a", 5.0), photograph([CHAIR], 0, 0)
    frame.depth_m[:] = reading
    assert not perceiver.see(frame)
    ColourWorker().finish(perceiver, perceiver.see(frame, force=True))
    assert perceiver.objects() == []


def test_the_single_frame_check_believes_only_its_own_detector_and_checks_no_crop():
    seer, hearer = (Robot(name, "chair", "canoe", single_frame=True) for name in "ab")
    seer.look(0, 0, force=True)
    seer.look(0, 0.5, force=True)
    seer.tell(hearer.perceiver)
    [chair] = seer.perceiver.candidates(goal("chair"))
    assert chair.checked
    assert chair.probability >= 0.8
    assert CHAIR.box.grown(0.05).contains(np.array(chair.box.center))
    assert seer.perceiver.candidates(goal("canoe")) == []
    assert hearer.perceiver.candidates(goal("chair")) == []
    assert not any(isinstance(job, Embed) and job.box_px for job in seer.worker.jobs)
