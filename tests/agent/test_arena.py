"""The learned team's minds, with the shipped weights, in the arena's bodies and in one process."""

import math
from dataclasses import replace

import numpy as np
import pytest

from covey.agent.arena.inputs import senses_of
from covey.agent.arena.mind import ArenaMind
from covey.agent.arena.skill import check_start, load_skill
from covey.agent.config import ArenaTask, BodyAddress, RobotConfig
from covey.agent.loading import load_config
from covey.comms.interference import Interference
from covey.comms.replica import Replica
from covey.coordination.notes import Home, Resume, Stop
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import Pose, Twist
from covey.language.learned.missions import EVENTS, MISSIONS
from covey.language.learned.tracker import PART, WEIGHTS_FILE, Tracker, Understanding
from covey.models.arena.senses import CHASSIS, PERIOD_S
from covey.models.shipped import SHIPPED, Weights
from covey.sim.arena.live.bodies import WORLD, ArenaBodies, schedule_of
from covey.sim.arena.live.run import ArenaOptions, ArenaRun
from covey.sim.arena.world import LIMIT_TICKS
from covey.sim.faults import read_faults
from covey.sim.meters import Meters
from tests.agent.test_duty import order

RED_BLUE = "flags-red-blue"


def task_of(mission):
    embedding = Tracker.load().embedding_of(mission.name).tolist()
    return ArenaTask(task=mission.task, sentence=mission.said, embedding=embedding)


def line_up(bodies, *xs_m):
    """Across the arena, facing east, and far from all things."""
    bodies.arena.things[WORLD] = (0.0, 2.5)
    for number, (robot, x_m) in enumerate(zip(bodies.robots.values(), xs_m, strict=True)):
        bodies.arena.poses[WORLD, number] = robot.pose = Pose(x_m, 0.0, 0.0)
    bodies.advance({})


class Team:
    """What a robot sends on one tick is heard on the next, by those that its radio reaches."""

    def __init__(self, mission, robots=3, seed=0, faults=(), tracker=None):
        self.bodies = ArenaBodies(MISSIONS[mission], robots, seed)
        self.referee = self.bodies.arena.referees[WORLD]
        self.schedule = schedule_of(read_faults(faults, robots, in_arena=True), self.bodies, seed)
        self.task = task_of(MISSIONS[mission]).model_copy(update={"tracker": tracker})
        self.minds, self.inboxes, self.decisions = {}, {}, {}
        self.is_pinned = False  # no command reaches the wheels
        for number, name in enumerate(self.bodies.robots):
            self.start(name, Replica(name, number + 1))

    def start(self, name, replica):
        config = RobotConfig(name=name, body=BodyAddress(port=1), chassis=CHASSIS, arena=self.task)
        rig = self.bodies.rig(name)
        self.minds[name] = ArenaMind(config, load_skill(self.task), replica, rig, PERIOD_S)
        self.inboxes[name] = []

    def pin(self, *xs_m):
        self.is_pinned = True
        line_up(self.bodies, *xs_m)

    def tick(self, **sensed):
        """`sensed` has an event for each robot that is to sense one which is not there."""
        self.schedule.strike({})
        for name in self.schedule.dead & self.minds.keys():
            del self.minds[name], self.decisions[name]
        for name, mind in self.minds.items():
            radio, seen = Interference(), self.bodies.observe(name)
            radio.impose(self.schedule.conditions(name))
            if name in sensed:
                seen = replace(seen, markers=replace(seen.markers, events=(sensed[name],)))
            heard, self.inboxes[name] = radio.survivors(self.inboxes[name]), []
            self.decisions[name] = mind.step(seen, heard)
        for sender, decision in self.decisions.items():
            for name in self.minds.keys() - {sender}:
                self.inboxes[name] += [p.data for p in decision.packets if p.to in (None, name)]
        twists = {name: decision.twist for name, decision in self.decisions.items()}
        self.bodies.advance({} if self.is_pinned else twists)

    def run(self, ticks, until=lambda: False):
        return any(self.tick() or until() for _ in range(ticks))

    @property
    def beliefs(self):
        return [mind._tracking.belief.state for mind in self.minds.values()]

    @property
    def states(self):
        return [each.status.paused or each.status.state for each in self.decisions.values()]


@pytest.mark.parametrize(
    ("mission", "faults"),
    [("rooms", ["displace:r1@10"]), ("flags-purple-red", ["loss:0.3"]), ("stolen-flag", [])],
)
def test_a_team_does_its_mission_in_order_and_knows_it(mission, faults):
    team = Team(mission, faults=faults)
    assert team.run(LIMIT_TICKS, until=lambda: team.states == ["finished"] * 3)
    assert team.referee.is_in_order
    assert team.minds["r0"]._tracking.events == tuple(deed.event for deed in team.referee.deeds)
    assert [decision.twist for decision in team.decisions.values()] == [Twist()] * 3


def test_a_team_finishes_without_a_robot_that_is_killed():
    team = Team("flags-red", robots=2, faults=["kill:r1@2"])
    assert team.run(LIMIT_TICKS, until=lambda: team.states == ["finished"])
    assert team.referee.is_in_order
    arena = team.bodies.arena
    assert math.dist(arena.poses[WORLD, 1, :2], arena.goals[WORLD, 1]) > 0.5


@pytest.mark.parametrize(("stay", "ended"), [(False, "finished"), (True, None)])
def test_a_run_does_not_wait_for_a_robot_that_cannot_hear_of_its_end(tmp_path, stay, ended):
    team = Team("stolen-flag", robots=2)
    team.pin(-2.1, 2.1)
    options = ArenaOptions.model_construct(stay=stay)
    run = ArenaRun(options, team.bodies, Meters(team.schedule), tmp_path, 0.0, None)

    def tick(**sensed):
        team.tick(**sensed)
        run.statuses = {name: each.status for name, each in team.decisions.items()}
        run.note_statuses({})
        return run.ended

    assert not any(tick(r0=event) for event in ["flag"] * 5 + ["home"] * 36)
    assert team.states == ["finished", "working"]
    assert [tick() for _ in range(8)][-1] == ended


def test_a_gru_that_knows_more_events_than_the_policy_drives_it_alike(tmp_path):
    weights = Weights.read(SHIPPED / WEIGHTS_FILE, PART)
    ring = {"source": "flag", "event": "bell", "target": "home"}
    weights.details["missions"][-1]["table"]["transitions"].append(ring)
    arrays = dict(weights.arrays)
    for name, axis in (("cell.weight_ih", 1), ("awaited.weight", 0), ("awaited.bias", 0)):
        array = arrays[f"gru.{name}"]
        arrays[f"gru.{name}"] = np.insert(array, array.shape[axis], 0, axis)
    replace(weights, arrays=arrays).write(tmp_path / WEIGHTS_FILE)
    assert Tracker.load(tmp_path).events == (*EVENTS, "bell")

    own, shipped = (Team(RED_BLUE, robots=1, tracker=each) for each in (str(tmp_path), None))
    own.run(16), shipped.run(16)
    assert own.bodies.robots["r0"].path_m > 0.2
    assert own.bodies.robots["r0"].pose == pytest.approx(shipped.bodies.robots["r0"].pose)


def test_one_robots_event_advances_all_and_an_early_one_nobody():
    team = Team(RED_BLUE)
    team.pin(-2.5, 0, 2.5)  # r1 must pass it on
    team.run(8)
    team.tick(r0="blue")
    assert not team.run(4, until=lambda: team.beliefs != ["red"] * 3)
    team.tick(r0="red")
    assert team.beliefs == ["blue", "red", "red"]
    assert team.run(3, until=lambda: team.beliefs == ["blue"] * 3)


def test_nothing_is_heard_beyond_the_radios_range():
    team = Team(RED_BLUE, robots=2)
    team.pin(-2.1, 2.1)
    team.tick(r0="red")
    team.run(12)
    assert team.beliefs == ["blue", "red"]
    team.pin(-1.9, 1.9)
    assert team.run(12, until=lambda: team.beliefs == ["blue"] * 2)


def test_the_sides_of_a_partition_agree_again_and_count_an_event_once():
    team = Team("stolen-flag", faults=["partition:r0/r1,r2@0-5", "loss:0.3@5-60"])
    team.pin(-1, 0, 1)
    team.tick(r0="flag", r1="flag")
    team.tick(r0="stolen")
    team.run(16)
    assert team.beliefs == ["flag", "home", "home"]
    assert team.run(40, until=lambda: team.beliefs == ["flag"] * 3)
    trackings = [mind._tracking for mind in team.minds.values()]
    assert [each.events for each in trackings] == [("flag", "stolen")] * 3
    assert trackings[0].awaited == trackings[1].awaited == trackings[2].awaited


def test_a_restarted_robot_keeps_its_place_in_the_mission_and_its_stop():
    team = Team(RED_BLUE, robots=1)
    team.pin(0)
    team.inboxes["r0"] += order(Stop(id="halt"))
    team.tick(r0="red")
    replica = Replica("r0", 99)
    replica.restore(team.minds["r0"].radio.replica.take_unsaved())
    team.start("r0", replica)
    team.run(8)
    assert (team.beliefs, team.states) == (["blue"], ["stopped"])


def test_the_policy_hears_only_fresh_messages_of_its_own_neighbours(monkeypatch):
    team = Team(RED_BLUE, faults=["partition:r0/r1,r2@3-9"])
    team.pin(-2.5, 0, 2.5)
    heard_xs_m = []

    def act(senses, awaited, messages, rng):
        heard_xs_m[:] = [float(message.pose[0]) for message in messages]
        return Twist()

    monkeypatch.setattr(team.minds["r0"]._policy, "act", act)
    team.run(10)
    assert team.minds["r0"].radio.live(team.schedule.now_s).keys() == {"r1", "r2"}
    assert heard_xs_m == [0]
    team.run(4)
    assert heard_xs_m == []


def test_a_stop_halts_the_robot_that_it_names_until_it_is_resumed():
    team = Team(RED_BLUE, robots=2)
    robot = team.bodies.robots["r1"]
    assert team.run(40, until=lambda: team.decisions["r1"].twist.forward_mps > 0)
    heeded = team.minds["r1"].heed(order(Stop(id="halt", robots=["r1"])), team.decisions["r1"])
    assert (heeded.twist, heeded.status.paused) == (Twist(), "stopped")
    pose = robot.pose
    assert not team.run(8, until=lambda: robot.pose.gap_to(pose) > (1e-9, 1e-9))
    assert team.states == ["working", "stopped"]
    team.inboxes["r1"] += order(Resume(id="go", clears=["halt"]), incarnation=2)
    assert team.run(20, until=lambda: math.dist(robot.pose.xy, pose.xy) > 0.1)


def test_a_robot_that_is_sent_home_stands_and_says_that_it_knows_no_way():
    team = Team(RED_BLUE, robots=1)
    team.run(8)
    team.inboxes["r0"] += order(Home(id="back"))
    team.tick()
    decision = team.decisions["r0"]
    assert (decision.twist, decision.status.errand.stage) == (Twist(), "no way")


def test_the_governor_keeps_a_reckless_robot_off_a_wall_and_halts_a_silent_one():
    bodies = ArenaBodies(MISSIONS[RED_BLUE], 2, 0)
    line_up(bodies, 2, -2)
    bodies.advance({"r1": Twist(0.5, 0)})
    for _ in range(16):
        bodies.advance({"r0": Twist(5, 0)})
    reckless, silent = bodies.robots.values()
    assert (2.6 < reckless.pose.x < 2.8, reckless.collisions) == (True, 0)
    assert -2 < silent.pose.x < -1.8


def test_a_robots_senses_are_those_that_the_policy_was_trained_on():
    bodies = ArenaBodies(MISSIONS["rooms"], 3, 1)
    seen = bodies.observe("r2")
    senses = senses_of("rooms", seen.pose, seen.scans[0], seen.markers)
    assert np.isnan(senses.things).any()  # or nothing is out of sight
    for found, trained_on in zip(senses, bodies.arena.senses().of(WORLD, 2), strict=True):
        np.testing.assert_allclose(found, trained_on, atol=1e-4)


def test_what_cannot_work_is_refused():
    with pytest.raises(InputError, match="no mission of the task rooms"):
        load_skill(task_of(MISSIONS[RED_BLUE]).model_copy(update={"task": "rooms"}))
    with pytest.raises(InputError, match="no mission of the task rooms"):
        load_skill(ArenaTask(task="rooms", sentence="go", embedding=[1.0]))
    tracker = Tracker.load()
    with pytest.raises(InputError, match="takes the mission rooms for stolen-flag"):
        check_start(
            tracker, Understanding(MISSIONS["rooms"], 1, tracker.embedding_of("stolen-flag"))
        )
    team = Team("rooms", robots=1)
    with pytest.raises(CoveyError, match="sends no markers"):
        team.minds["r0"].step(replace(team.bodies.observe("r0"), markers=None), [])


@pytest.mark.parametrize(
    "table", ['[[goals]]\nfind = "sofa"', '[safety]\non_isolation = "return"', 'kind = "ros2"']
)
def test_a_config_is_refused_if_the_learned_mind_would_ignore_part_of_it(tmp_path, table):
    path = tmp_path / "r0.toml"
    path.write_text(
        f'name = "r0"\n[arena]\ntask = "rooms"\nsentence = "go"\n[body]\nport = 9\n{table}'
    )
    with pytest.raises(InputError, match=r"with \[arena\] cannot follow"):
        load_config(path)
