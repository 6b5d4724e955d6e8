"""Whole minds that are sent to places, with modelled perception."""

import math

import numpy as np
import pytest

from covey.coordination.notes import Claim, Dispute, encode
from covey.coordination.places import arrival, short_m
from covey.coordination.search import GoalStatus
from covey.core.geometry import Box, Pose
from covey.language.places import Aim
from covey.language.understanding import understand
from tests.agent.directing import Operator
from tests.harness import Team, rooms

ROOM = (0, 0, 6, 4)
# A wall 0.2 m thick at x = 3, with a door at its top end.
TWO_ROOMS = (0, 0, 2.9, 4), (3.1, 0, 6, 4), (2.8, 3, 3.2, 3.9)


def told(sentence, scene, starts, robot=None, **settings):
    goal = understand(sentence, robot).goal("g0", sentence)
    return Team(scene, starts, [goal], modelled=True, **settings)


def finish(team, by="r0"):
    """The claim that stands once the run has ended by itself."""
    team.run(6)
    assert team.run(300, until=lambda: team.finished)
    assert team.collisions == 0
    return team.minds[by].knowledge.board.standing("g0")


def with_sofa(*floor, at=(0.5, 2, 0)):
    return rooms(*floor, things=[("sofa", Pose(*at))])


def test_the_nearer_robot_goes_and_a_teammate_takes_over_when_it_is_killed():
    scene, starts = with_sofa(ROOM), [Pose(5.4, 3.4, 3), Pose(5, 1, 3)]
    team = told("1.2 m in front of the sofa", scene, starts, faults=["kill:pursuer@1"])
    claim = finish(team)
    assert (team.schedule.dead, claim.robot) == ({"r1"}, "r0")
    x, y = scene.objects[0].box.xy
    assert claim.box.xy == pytest.approx((x + 1.2, y), abs=0.3)
    assert arrival(claim) == "reached by r0"
    assert team.is_at("r0", claim.box.xy)
    assert team.statuses["r0"].goals == {"g0": GoalStatus.FOUND}


def test_the_front_of_a_thing_is_away_from_its_wall_though_the_vantage_is_behind_it():
    scene = with_sofa(*TWO_ROOMS, at=(3.6, 1.3, 0))
    claim = finish(told("stand in front of the sofa", scene, [Pose(1, 1.3, 0)]))
    sofa = scene.objects[0].box  # from the door, only its end is detected
    assert claim.made_at.x == pytest.approx(sofa.high[0] + 0.5, abs=0.45)
    assert sofa.low[1] < claim.made_at.y < sofa.high[1]


def test_a_place_in_furniture_is_claimed_from_beside_it_and_a_rejection_leads_to_the_next():
    tables = [("dining table", Pose(x, 2, math.pi / 2)) for x in (1.6, 4.6)]
    team = told("1 m above the table", scene := rooms(ROOM, things=tables), [Pose(3, 0.5, 2)])
    first = finish(team)
    Operator(team).reject(first)
    claims = sorted((first, finish(team)), key=lambda claim: claim.center)
    for claim, table in zip(claims, scene.objects, strict=True):
        assert claim.center == pytest.approx((*table.box.xy, table.box.center[2] + 1), abs=0.35)
        assert 0.4 < short_m(claim) < 1.1
        assert arrival(claim).endswith(f"{short_m(claim):.1f} m short")


@pytest.mark.parametrize(
    ("ahead_m", "end_x"),
    [(2.2, 2.65), (4, 5.0), (5.5, 5.75)],
    ids=["just behind a wall", "in a room not yet seen", "out of doors"],
)
def test_it_ends_as_near_as_it_can(ahead_m, end_x):
    team = told(f"go forward {ahead_m} m", rooms(*TWO_ROOMS), [Pose(1, 1, 0)])
    claim = finish(team)
    assert claim.box.xy == pytest.approx((1 + ahead_m, 1), abs=0.01)
    assert claim.made_at.xy == pytest.approx((end_x, 1), abs=0.3)
    assert claim.made_at.yaw == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize(
    ("named", "frames", "mover"), [("r1", None, "r1"), (None, ["one", "other"], "r0")]
)
def test_a_step_from_a_robot_is_for_that_robot_alone(named, frames, mover):
    starts = {"r0": Pose(1, 1, 0), "r1": Pose(5, 2.2, math.pi)}
    team = told("2 m ahead of you", rooms(ROOM), list(starts.values()), named, frames=frames)
    assert finish(team).robot == mover
    assert team.is_at(mover, starts[mover].place((2, 0)))
    assert [name for name, robot in team.robots.items() if robot.path_m] == [mover]


def test_a_dead_robots_misplaced_claim_is_made_anew_and_one_with_no_anchor_is_withdrawn():
    team = told("1.2 m in front of the sofa", with_sofa(ROOM), [Pose(3, 2, 3)])
    first, mind = finish(team), team.minds["r0"]
    stale = first.model_copy(update={"id": "dead.1", "center": (4.0, 3.0, 0.4)})
    mind.knowledge.board.post(Dispute(id=first.id, reason="to make way"))
    mind.knowledge.board.receive("dead", "claim/dead.1", encode(stale))
    team.run(30, until=lambda: mind.knowledge.board.standing("g0") != stale)
    assert finish(team).box.xy == pytest.approx(first.box.xy, abs=0.3)

    mind.knowledge.perceiver.place = lambda goal: None
    assert finish(team) is None
    assert len(mind.knowledge.board.notes(Claim)) == 3


def test_a_lone_robot_that_knows_the_anchor_never_says_that_the_place_is_not_found():
    team = told("sofa", with_sofa(ROOM), [Pose(3, 2, 3)])
    team.assign([])
    assert team.run(300, until=lambda: team.finished)
    for metres in 2, 3, 4:
        team.assign([understand(said := f"{metres} m in front of the sofa").goal(said, said)])
        while (status := team.statuses["r0"].goals.get(said)) is not GoalStatus.FOUND:
            assert status is not GoalStatus.NOT_FOUND
            assert team.world.ticks < 400
            team.run(1)


def test_any_point_of_a_ring_will_do():
    ring = Aim((0.0, 0.0, 1.0), Box((0, 0, 1), (1, 1, 2)), radius_m=2)
    assert ring.misses_m(np.array([[0, 2], [-2, 0], [0.5, 0]])).tolist() == [0, 0, 1.5]
    assert ring.point_near((0, -5)) == pytest.approx((0, -2, 1))
