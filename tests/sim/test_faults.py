"""Reading `--fault`, and the faults of a team in lockstep."""

import math

import pytest

from covey.coordination.search import State
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.sim.ending import Ending
from covey.sim.faults import Kind, read_faults
from tests.harness import Team, rooms


def team_under(*faults, xs=(1, 3, 5), width_m=6):
    """Robots that stand still in a corridor, once they have looked around, until they are sent."""
    team = Team(rooms((0, 0, width_m, 2)), [Pose(x, 1, 0) for x in xs], faults=faults)
    for name in team.minds:
        team.send(name, None)
    return team


def authors_known_to(team, name):
    return {record.author for record in team.minds[name].radio.replica.records()}


def test_faults_are_read_and_put_in_order_of_time():
    texts = ["restart:r1@30", "kill:r1@20.5", "partition:r0/r1,r2@10-60", "drift:r1:0.02"]
    drift, partition, kill, _ = read_faults(texts, 4)
    assert (drift.robots, drift.amount, drift.end_s) == (["r1"], 0.02, math.inf)
    assert (kill.kind, kill.robots, kill.start_s) == (Kind.KILL, ["r1"], 20.5)
    assert (partition.start_s, partition.end_s) == (10, 60)
    assert [partition.parts("r1", f"r{n}") for n in range(4)] == [True, False, False, False]


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ("kil:r1@20", "Did you mean 'kill'"),
        ("kill:r3@20", "no robot 'r3'. Choose from: r0, r1, r2"),
        ("jump:pursuer@20", "no robot 'pursuer'"),
        ("kill:r1", "like kill:r1@20"),
        ("kill:r1@-3", "like kill:r1@20"),
        ("kill:r1@nan", "like kill:r1@20"),
        ("kill:r1@250", "never come"),
        ("freeze:r1@20", "like freeze:r1@20-40"),
        ("freeze:r1@40-20", "must end after it starts"),
        ("partition:r0,r1@10-60", "like partition:r0/r1,r2@10-60"),
        ("partition:r0/r1,r0@10-60", "r0 is named twice"),
        ("partition:r0//r1", "no robot ''"),
        ("loss:30", "from 0 to 1"),
        ("drift:r1:-0.1", "from 0 to 1"),
        ("range:0", "more than 0"),
        ("loss:0.1 loss:0.1", "given twice"),
        ("jump:r1@30 kill:r1@20", "dead by then, from kill:r1@20"),
        ("freeze:r1@10-30 restart:r1@20", "still frozen"),
    ],
)
def test_a_bad_fault_is_refused_with_its_remedy(faults, message):
    with pytest.raises(InputError, match=rf"^--fault \S+: .*{message}"):
        read_faults(faults.split(), robots=3, limit_s=250)


def test_a_robot_carries_records_between_two_that_never_meet():
    team = team_under("range:2.5", xs=(0.5, 2, 6.5), width_m=7)
    team.run(16)
    assert authors_known_to(team, "r2") == {"r2"}
    team.send("r1", (5, 1))
    assert team.run(40, until=lambda: "r0" in authors_known_to(team, "r2"))
    assert [goal.id for goal in team.minds["r2"].knowledge.board.goals] == ["g0"]
    assert "r2" not in authors_known_to(team, "r0")


def test_a_robot_that_is_restarted_alone_has_what_it_held():
    team = team_under("kill:r1@4", "restart:r1@6", "partition:r0/r1@4-8", xs=(1, 3))
    team.run(8)
    before, pose = team.minds["r1"].radio.replica, team.robots["r1"].pose
    team.run(4)
    assert (team.robots["r1"].pose, list(team.statuses)) == (pose, ["r0"])
    team.run(1)
    after = team.minds["r1"].radio.replica
    assert after.incarnation != before.incarnation
    assert set(after.records()) >= set(before.records()) != set()
    assert team.run(40, until=lambda: not team.meters.is_unsettled)
    _, partition, restart = team.meters.aftermaths
    assert 0 < partition.caught_up_after_s <= 5
    assert restart.caught_up_after_s > 2  # the partition outlasted it by that much
    assert team.bytes_sent["r1"] == before.bytes_sent + after.bytes_sent


def test_goals_go_to_the_first_robot_that_is_switched_on():
    team = team_under("kill:r0@0", "freeze:r1@1-2")
    team.run(3)
    assert team.stepped == ["r2"]
    assert list(team.statuses["r2"].goals) == ["g0"]


def test_loss_is_seeded_and_counted():
    teams = [team_under(fault, xs=(1, 3)) for fault in ("loss:0.5", "loss:0.5", "loss:0")]
    for team in teams:
        team.run(6)
    lossy, again, sound = (team.meters.traffic for team in teams)
    assert lossy == again
    assert lossy["r0"].messages_dropped > sound["r0"].messages_dropped == 0


def test_odometry_is_spoilt_on_time():
    team = team_under("drift:0.02", "drift:r0:0.1@0-0.5", "jump:r1@0.5", "odom-reset:r2@0.5")
    r0, r1, r2 = team.robots.values()
    team.run(1)
    assert [robot.odometry.drift_share for robot in (r0, r1, r2)] == [0.1, 0.02, 0.02]
    assert (r1.odometry.pose, r2.odometry.pose) == (r1.pose, r2.pose)
    team.run(1)
    assert r0.odometry.drift_share == 0.02
    assert math.dist(r1.odometry.pose.xy, r1.pose.xy) > 0.5
    assert r2.odometry.pose == pytest.approx((0, 0, 0), abs=1e-6)


def test_a_run_waits_for_its_faults_but_not_beyond_its_time_limit():
    team, ending = team_under("kill:r1@1", "partition:r0/r1", "jump:r0@4", xs=(1, 3)), Ending(99)
    ended = None
    while not ended:
        team.tick()
        ended = ending.after_tick([State.FINISHED], team.schedule.is_to_come)
    assert ended == "finished"
    assert team.meters.aftermaths[-1].struck_s == 4
    assert not team.meters.is_unsettled  # a fault with no end is not waited for
    assert Ending(1).after_tick([], awaits_faults=True) == "out of time"
