"""The team policy, as one robot runs it."""

import numpy as np
import pytest
import torch

from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, TASKS
from covey.models.arena.features import features_of
from covey.models.arena.policy import Policy, file_name
from covey.models.arena.senses import LIDAR_M, RAYS, THINGS, TWISTS, Message, Senses
from covey.models.shipped import SHIPPED, Weights

NOWHERE = (np.nan, np.nan)


def senses_at(pose, **things):
    places = [things.get(name, NOWHERE) for name in THINGS["flags"]]
    parts = pose, 0.5, 0.0, [LIDAR_M] * RAYS, places, (0, -2.5)
    return Senses(*(np.array(part, np.float32) for part in parts))


def awaiting(event):
    return np.array([each == event for each in EVENTS], np.float32)


def chances(senses, event, messages):
    heard = Message(*map(np.stack, zip(*messages, strict=True)))
    features = map(torch.from_numpy, features_of(senses, awaiting(event), heard))
    return Policy.load("flags", EVENTS).network(*features).softmax(-1).detach().numpy()


def crowd(count):
    poses = np.random.default_rng(0).uniform(-2, 2, (count, 3))
    return [senses_at(pose, red=(2, 2)).message() for pose in poses]


def mean_turn_radps(senses, event, messages=()):
    policy, rng = Policy.load("flags", EVENTS), np.random.default_rng(0)
    return np.mean([policy.act(senses, awaiting(event), messages, rng)[1] for _ in range(20)])


def test_the_order_of_neighbours_does_not_matter():
    own, messages = senses_at((-2, -2, 1)), crowd(4)
    assert chances(own, "red", messages) == pytest.approx(
        chances(own, "red", messages[::-1]), abs=1e-5
    )


def test_a_teammate_that_is_not_heard_counts_for_nothing():
    own, messages = senses_at((-2, -2, 1)), crowd(2)
    lost = Message(*(np.full_like(part, np.nan) for part in messages[0]))
    assert chances(own, "red", [lost, *messages, lost]) == pytest.approx(
        chances(own, "red", messages), abs=1e-5
    )


@pytest.mark.parametrize("neighbours", [0, 1, 7, 30])
def test_one_policy_serves_any_number_of_neighbours(neighbours):
    own, rng = senses_at((-2, -2, 1)), np.random.default_rng(0)
    twist = Policy.load("flags", EVENTS).act(own, awaiting("red"), crowd(neighbours), rng)
    assert list(twist) in TWISTS.tolist()


def test_it_turns_to_the_flag_that_its_gru_awaits():
    own = senses_at((0, 0, 0), red=(0.5, 2), blue=(0.5, -2))
    assert mean_turn_radps(own, "red") > 1
    assert mean_turn_radps(own, "blue") < -1


def test_it_turns_to_a_flag_that_only_a_neighbour_sees():
    own = senses_at((-2, 0, 0))
    left, right = ([senses_at((0.5, 0, 0), red=(1, y)).message()] for y in (2.4, -2.4))
    assert mean_turn_radps(own, "red", left) > 0.5
    assert mean_turn_radps(own, "red", right) < -0.5


@pytest.mark.parametrize("task", TASKS)
def test_the_shipped_weights_are_small_and_went_through_mappo(task):
    weights = Weights.read(path := SHIPPED / file_name(task), "arena")
    assert weights.command.startswith(f"covey learn arena {task} ")
    assert weights.details["mappo_frames"] > 0
    assert path.stat().st_size < 500_000


def test_weights_for_another_task_or_network_are_refused(tmp_path):
    with pytest.raises(InputError, match="is for the task flags"):
        Policy.load("rooms", EVENTS, SHIPPED / file_name("flags"))
    Policy("rooms", EVENTS[1:]).write(tmp_path / file_name("rooms"), "", {})
    with pytest.raises(InputError, match="is for another network"):
        Policy.load("rooms", EVENTS, tmp_path)
    with pytest.raises(InputError, match=r"no policy for the task flags\. Name only rooms"):
        Policy.load("flags", EVENTS, tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        Policy.load("flags", EVENTS, tmp_path / file_name("flags"))
