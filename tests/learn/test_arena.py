"""The training of the arena's policy, on a few worlds."""

import numpy as np
import pytest
import torch

from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, TASKS
from covey.language.learned.tracker import Tracker
from covey.learn.arena import mappo, training
from covey.learn.arena.critic import Critic
from covey.learn.arena.practice import Practice, check_tracker
from covey.learn.arena.rewards import Stakes
from covey.learn.arena.training import Course, train
from covey.models.arena.policy import Policy
from covey.models.arena.senses import TWISTS
from covey.sim.arena.scripted import truly_awaited


def practice_of(task, robots=3, worlds=4):
    return Practice(task, Tracker.load(), robots, worlds, np.random.default_rng(0))


def test_vmas_drives_the_robots_as_the_benchmark_does():
    in_vmas, plain = practice_of("rooms"), practice_of("rooms")
    environment, rng = mappo.environment(in_vmas), np.random.default_rng(0)
    state = environment.reset()
    for world, mission in enumerate(in_vmas.arena.missions):
        for practice in (in_vmas, plain):
            practice.arena.reset(world, mission, world)
    starts = plain.arena.poses.copy()
    in_vmas.end_tick = lambda: np.zeros(4, bool)  # which would displace a robot
    environment.scenario.place_agents()
    for _ in range(20):
        twists = TWISTS[rng.integers(5, len(TWISTS), size=(4, 3))]
        environment.step(state.set(("agents", "action"), torch.from_numpy(twists)))
        plain.arena.step(twists)
    assert in_vmas.arena.poses == pytest.approx(plain.arena.poses, abs=1e-3)
    assert np.abs(plain.arena.poses - starts)[..., :2].max() > 0.5


def test_a_foul_costs_the_team_and_its_robot_most():
    arena = practice_of("flags", worlds=1).arena
    stakes = Stakes(arena, truly_awaited(arena))
    arena.things[0, arena.names.index("switch")] = arena.poses[0, 1, :2]
    arena.step(np.zeros_like(arena.twists))
    bystander, culprit, _ = stakes.rewards()[0]
    assert culprit < bystander < -1


def test_a_robots_value_depends_on_its_teammates_in_any_order():
    torch.manual_seed(0)
    critic = Critic()
    team = torch.rand(4, critic.robot[0].in_features)
    assert torch.allclose(critic(team)[0], critic(team[[0, 3, 1, 2]])[0], atol=1e-6)
    assert not torch.allclose(critic(team)[0], critic(team[:2])[0], atol=1e-4)


def test_mappo_alone_teaches_a_new_policy_to_earn_more(monkeypatch):
    monkeypatch.setattr(mappo, "_ROLLOUTS", 4)
    torch.manual_seed(0)
    networks = Policy("flags", EVENTS).network, Critic()
    optimiser = torch.optim.Adam([{"params": each.parameters()} for each in networks], lr=2e-3)
    learner = mappo.Mappo(*networks)
    rewards = [learner.improve(optimiser, [practice_of("flags", 2, 32)]) for _ in range(2)]
    assert rewards[1] > rewards[0] + 0.003


def test_a_gru_that_cannot_follow_the_missions_is_refused_before_the_work(tmp_path):
    tracker = Tracker.load()
    for task in TASKS:
        check_tracker(tracker, task)
    tracker.after = lambda embedding, hidden, event: hidden
    with pytest.raises(InputError, match="loses track of the mission rooms after switch-1"):
        train(["rooms"], Course(0, 1, 0, 1), tracker, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_with_no_mappo_there_is_one_set_of_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "TEAM_SIZES", (2,))
    written = train(["stolen-flag"], Course(0, 1, 0, 1), Tracker.load(), tmp_path)
    assert list(tmp_path.glob("**/*.safetensors")) == written


def test_a_training_that_is_resumed_gives_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(mappo, "_ROLLOUTS", 1)
    monkeypatch.setattr(training, "TEAM_SIZES", (2,))
    course, tracker = Course(seed=1, imitation=1, mappo=2, worlds=2), Tracker.load()
    [whole] = train(["flags"], course, tracker, tmp_path / "whole")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(mappo.Mappo, "improve", interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(["flags"], course, tracker, tmp_path / "cut")
    monkeypatch.setattr(training, "imitate", interrupt)
    [resumed] = train(["flags"], course, tracker, tmp_path / "cut")
    assert resumed.read_bytes() == whole.read_bytes()

    with pytest.raises(InputError, match="--seed was 1 and is now 2"):
        train(["flags"], Course(2, 1, 2, 2), tracker, tmp_path / "cut")
    (tmp_path / "cut/flags.pt").write_bytes(b"torn")
    with pytest.raises(InputError, match="is damaged"):
        train(["flags"], course, tracker, tmp_path / "cut")
