"""Whole minds finding coloured boxes, with a scripted worker in place of the models."""

import math

import numpy as np
import pytest

from covey.coordination.search import GoalStatus, State
from covey.core.geometry import Box, Pose
from covey.core.sensors import Observation
from covey.perception.jobs import Detect, Detected, Embed, Embedded
from covey.sim.world import TICK_S
from tests.harness import Team, rooms
from tests.perception.stage import LENS, ColourWorker, Prop, goal, look, photograph

CHAIR = Prop("chair", Box((2.0, 0.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((-3.0, 0.0, 0.35), (0.8, 1.0, 0.7)))


def staged(props, starts, worker, wanted=None, **settings):
    goals = [goal(prop.label) for prop in (props if wanted is None else wanted)]
    team = Team(rooms((-4, -4, 4, 4)), starts, goals, worker=worker, lens=LENS, **settings)

    def observe(name):
        pose = team.robots[name].pose
        return Observation(team.world.ticks * TICK_S, pose, (photograph(props, *pose),))

    team.world.observe = observe
    return team


def test_two_robots_at_equal_cost_from_two_goals_claim_one_each_from_close_by():
    team = staged([CHAIR, TABLE], [Pose(0, 1, 0), Pose(0, -1, 0)], ColourWorker())
    assert team.run(70, until=lambda: team.finished)
    board = team.minds["r1"].knowledge.board
    (on_chair,), (on_table,) = board.undisputed("chair"), board.undisputed("table")
    assert {on_chair.robot, on_table.robot} == {"r0", "r1"}
    for claim, prop in ((on_chair, CHAIR), (on_table, TABLE)):
        assert claim.box.xy == pytest.approx(prop.box.xy, abs=0.3)
        assert not prop.box.grown(0.18).contains([*claim.made_at.xy, 0.3])
        assert prop.box.grown(1.0).contains([*claim.made_at.xy, 0.3])
        assert abs(claim.made_at.bearing_to(prop.box.xy)) < math.radians(30)
        assert board.crop(claim)


class ShortSightedChecker(ColourWorker):
    """It takes a crop under `least_px` high for a wall."""

    def __init__(self, least_px):
        super().__init__()
        self._least_px = least_px

    def run(self, job):
        result = super().run(job)
        if isinstance(job, Embed) and len(job.image) < self._least_px:
            result.embedding[:-1] = 0.13 * look("wall").checker[:-1]
            return Embedded(job.id, result.embedding)
        return result


@pytest.mark.parametrize(
    ("least_px", "status"), [(45, GoalStatus.FOUND), (1000, GoalStatus.NOT_FOUND)]
)
def test_a_candidate_that_was_checked_from_afar_is_examined_before_it_is_given_up(least_px, status):
    stool = Prop("chair", Box((3.3, 3.0, 0.25), (0.35, 0.35, 0.5)))
    team = staged([stool], [Pose(0, 0.5, 0)], ShortSightedChecker(least_px))
    assert team.run(80, until=lambda: team.statuses["r0"].state is State.INSPECTING)
    assert team.run(150, until=lambda: team.finished)
    assert team.statuses["r0"].goals == {"chair": status}
    assert min(math.dist(pose.xy, stool.box.xy) for pose in team.robots["r0"].trajectory) < 2.2


def test_a_sure_candidate_out_of_reach_is_claimed_from_afar_once_the_search_finds_no_way():
    team = staged([CHAIR], [Pose(0, 0.5, 0)], ColourWorker())
    team.minds["r0"]._senses.framing.close_up = lambda *_: np.empty((0, 2))
    assert team.run(40, until=lambda: team.statuses["r0"].state is State.EXPLORING)
    (chair, *_) = team.minds["r0"].knowledge.perceiver.candidates(goal("chair"))
    assert chair.probability > 0.8
    assert not team.run(6, until=lambda: team.finished)
    assert team.run(200, until=lambda: team.finished)
    assert team.statuses["r0"].goals == {"chair": GoalStatus.FOUND}


def test_a_cup_that_was_too_far_off_to_detect_is_found_by_a_close_look():
    table = Prop("table", Box((3.4, 3.4, 0.35), (0.9, 0.9, 0.7)))
    cup = Prop("cup", Box((3.3, 3.3, 0.76), (0.1, 0.1, 0.12)))
    found = {}
    for strategy in ("covey", "dm3-nav"):
        team = staged(
            [cup, table], [Pose(0.4, 0.4, 0)], ShortSightedDetector(), [cup], strategy=strategy
        )
        assert team.run(200, until=lambda team=team: team.finished)
        found[strategy] = team.statuses["r0"].goals["cup"]
    assert found == {"covey": GoalStatus.FOUND, "dm3-nav": GoalStatus.NOT_FOUND}


class ShortSightedDetector(ColourWorker):
    """It overlooks a cup that is more than about 1.5 m away."""

    def run(self, job):
        result = super().run(job)
        if not isinstance(job, Detect):
            return result
        seen = (each for each in result.detections if each.box_px[3] - each.box_px[1] > 22)
        return Detected(job.id, tuple(seen))


def test_a_claim_is_made_again_when_a_better_place_to_stand_comes_to_light():
    team = staged([CHAIR], [Pose(0, 0.5, 0)], ColourWorker())
    mind = team.minds["r0"]
    assert team.run(50, until=lambda: team.finished)
    first, far_side = mind.knowledge.board.standing("chair"), np.array([[2.0, 0.8]])
    mind._senses.framing.close_up = lambda *_: far_side
    assert team.run(80, until=lambda: not team.finished)
    assert team.run(40, until=lambda: team.finished)
    (again,) = mind.knowledge.board.undisputed("chair")
    assert again.id != first.id
    assert again.made_at.xy == pytest.approx(far_side[0], abs=0.15)
