"""Whole minds that run missions of several steps, among coloured boxes."""

import math
from dataclasses import replace

from covey.coordination.claims import GONE
from covey.coordination.notes import Claim, Dispute, PlanNote
from covey.coordination.plans import PlanStatus
from covey.coordination.search import State
from covey.core.geometry import Box, Pose
from covey.language.automata.sentences import parse_plan
from covey.perception.jobs import Detect, Embed
from covey.sim.ending import Ending, state_of
from tests.agent.directing import Operator
from tests.agent.test_claiming import staged
from tests.perception.stage import ColourWorker, Prop, look

CHAIR = Prop("chair", Box((3.0, 0.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((-3.0, 0.0, 0.35), (0.8, 1.0, 0.7)))
STARTS = [Pose(0, 1, 0), Pose(0, -1, 0)]


def given(sentence, props=(CHAIR, TABLE), starts=STARTS, worker=None, **settings):
    team = staged(props, starts, worker or ColourWorker(), wanted=(), **settings)
    team.assign([PlanNote(id="m", text=sentence, plan=parse_plan(sentence).encode())])
    return team


def come_to_rest(team):
    """As a simulated run would end."""
    ending = Ending(400)
    team.run(8)
    while not (
        why := ending.after_tick(map(state_of, team.statuses.values()), team.schedule.is_under_way)
    ):
        team.tick()
    assert why == "finished"
    (status,) = {each.plans["m"] for each in team.statuses.values()}
    return status


def board(team, name="r0"):
    return team.minds[name].knowledge.board


def events(team):
    runs = (board(team, name).plans[0] for name in team.statuses)
    (history,) = {tuple(each.event for each in run.history) for run in runs}
    return list(history)


def is_home(team, name):
    robot = team.robots[name]
    return math.dist(robot.pose.xy, robot.trajectory[0].xy) < 0.5


def test_things_are_visited_in_their_turn_and_all_stay_home_afterwards():
    worker = ColourWorker()
    team = given("find the table, then the chair, then everyone go home", worker=worker)
    assert team.run(60, until=lambda: board(team).standing("m.table"))
    assert board(team).goals[0].id == "m.table"
    last_look = [job for job in worker.jobs if isinstance(job, Detect)][-1]
    assert {query.goal.id for query in last_look.queries} == {"m.table", "m.chair"}
    assert {claim.goal_id for claim in board(team).notes(Claim)} == {"m.table"}

    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert events(team) == ["done:table", "done:chair", "done:home"]
    team.run(10)
    assert is_home(team, "r0")
    assert is_home(team, "r1")
    assert team.collisions == 0


def test_a_dead_robot_is_not_waited_for_and_a_restarted_one_goes_on():
    faults = ["kill:r1@3", "restart:r0@12"]
    team = given("find the table, then the chair, then everyone go home", faults=faults)
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert events(team) == ["done:table", "done:chair", "done:home"]
    assert is_home(team, "r0")


def test_a_robot_that_was_cut_off_from_the_end_still_goes_home():
    team = given("find the chair, then everyone go home", faults=["partition:r0/r1@1-45"])
    team.send("r1", (-2.5, -2.5))
    assert team.run(88, until=lambda: team.statuses["r0"].plans["m"] is PlanStatus.COMPLETE)
    assert not is_home(team, "r1")
    del team.minds["r1"].search.step
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert is_home(team, "r1")


def test_a_step_is_done_again_when_its_thing_is_moved_or_its_claim_is_rejected():
    props = [CHAIR]
    team = given("find the chair, then wait for the bell", props, STARTS[:1])
    assert come_to_rest(team) is PlanStatus.WAITING

    props[:] = [Prop("chair", Box((-3.0, 3.0, 0.45), (0.5, 0.5, 0.9)))]
    assert team.run(20, until=lambda: "undone:chair" in events(team))
    assert come_to_rest(team) is PlanStatus.WAITING
    assert events(team) == ["done:chair", "undone:chair", "done:chair"]
    claim = board(team).standing("m.chair.2")
    assert math.dist(claim.box.xy, (-3, 3)) < 0.3

    Operator(team).reject(claim)
    assert come_to_rest(team) is PlanStatus.BLOCKED
    assert [goal.id for goal in board(team).goals] == ["m.chair.3"]
    assert not board(team).undisputed("m.chair.3")


def test_a_thing_that_one_side_saw_go_is_not_held_up_by_the_other_sides_claim():
    team = given("find the chair, then wait for the bell", [CHAIR], STARTS[:1])
    assert come_to_rest(team) is PlanStatus.WAITING
    theirs = board(team).standing("m.chair").model_copy(update={"id": "theirs", "robot": "r1"})
    board(team).post(theirs)
    board(team).post(Dispute(id=theirs.id, reason=GONE))
    assert team.run(2, until=lambda: events(team) == ["done:chair", "undone:chair"])


def test_the_team_stands_until_the_bell_and_a_mission_ends_with_its_trial():
    team = given("wait for the bell, then find the chair", starts=STARTS[:1])
    assert come_to_rest(team) is PlanStatus.WAITING
    assert team.robots["r0"].path_m == 0

    board(team).post(board(team).plans[0].event("bell"))
    assert team.run(20, until=lambda: team.statuses["r0"].state is State.INSPECTING)
    Operator(team).start("next")
    team.run(3)
    assert team.statuses["r0"].plans == {}
    assert board(team).goals == []


def test_home_is_the_last_resort_of_an_either_or():
    team = given("either find the table or go home", [CHAIR], STARTS[:1])
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert events(team) == ["done:home"]
    assert team.robots["r0"].path_m > 1
    assert is_home(team, "r0")


class Squinting(ColourWorker):
    """It is never sure of a chair."""

    def run(self, job):
        result = super().run(job)
        if isinstance(job, Embed) and result.embedding @ look("chair").checker > 0:
            return replace(result, embedding=result.embedding + 0.175 * look("sofa").checker)
        return result


def test_the_best_guess_is_taken_only_where_a_mission_cannot_go_on_without_it():
    team = given("find the chair, then everyone go home", [CHAIR], STARTS[:1], Squinting())
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert board(team).presumed == {"m.chair"}
    assert math.dist(board(team).standing("m.chair").box.xy, CHAIR.box.xy) < 0.3

    team = given("either find the chair or go home", [CHAIR], STARTS[:1], Squinting())
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert events(team) == ["done:home"]


def test_a_robot_whose_home_is_taken_does_not_hold_the_mission_up():
    props = [CHAIR]
    team = given("find the chair, then everyone go home", props, [Pose(-2, 0, 0)])
    assert team.run(60, until=lambda: board(team).standing("m.chair"))
    props.append(Prop("table", Box((-2.0, 0.0, 0.35), (2.4, 2.4, 0.7))))
    # It circles the table in and out of the 2 m, and all its time within them counts.
    assert team.run(140, until=lambda: "done:home" in events(team))
    assert not is_home(team, "r0")


def test_a_robot_that_is_home_first_makes_way_and_goes_back():
    walls = [Prop("table", Box((-2.5, side * 2.2, 0.35), (2.8, 3.5, 0.7))) for side in (-1, 1)]
    starts = [Pose(-1.4, 0, 0), Pose(-3.5, 0, 0)]  # in one narrow lane
    team = given("wait for the bell, then everyone go home", walls, starts)
    team.send("r0", (0.5, 1.5))
    team.send("r1", (3.0, -2.0))
    team.run(70)
    assert not any(is_home(team, name) for name in ("r0", "r1"))
    for mind in team.minds.values():
        del mind.search.step
    board(team).post(board(team).plans[0].event("bell"))
    assert come_to_rest(team) is PlanStatus.COMPLETE
    assert is_home(team, "r0")
    assert is_home(team, "r1")
