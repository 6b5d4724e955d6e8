"""`higa` on real minds, with the shipped weights and with a user's."""

import math
import subprocess
import sys

import numpy as np
import pytest

from covey.agent.loading import load_config
from covey.bench.search.contenders import read_contenders
from covey.coordination.notes import Send
from covey.coordination.search import GoalStatus
from covey.coordination.tactics import Tactics
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.models.assigner import PART, TRAINED, Network
from covey.models.shipped import SHIPPED, Weights
from tests.agent.test_duty import tell
from tests.harness import Team, rooms

CONFIG = 'name = "r0"\nstrategy = "higa"\nbody.port = 1\nsearch.higa_weights = "own.safetensors"\n'


def paths_to_a_fridge_m(strategy="higa", **settings):
    scene = rooms((-5, -1.5, 3, 1.5), things=[("refrigerator", Pose(2.5, 0, math.pi))])
    starts, goals = [Pose(0, -0.6, 0), Pose(-2, 0.6, 0)], [Goal("g0", "category", "refrigerator")]
    team = Team(scene, starts, goals, modelled=True, strategy=strategy, **settings)
    assert team.run(120, until=lambda: team.statuses["r0"].goals["g0"] is GoalStatus.FOUND)
    return [robot.path_m for robot in team.robots.values()]


def test_the_nearer_robot_fetches_a_goal_and_the_farther_does_by_contrary_weights(tmp_path):
    near_m, far_m = paths_to_a_fridge_m()
    assert near_m > far_m
    arrays = Network.read(SHIPPED / TRAINED).arrays
    contrary = Network({name: -x if "_score" in name else x for name, x in arrays.items()})
    contrary.write(path := tmp_path / "contrary.safetensors", "by hand")
    for strategy in ("higa", "higa-bc"):
        near_m, far_m = paths_to_a_fridge_m(strategy, search=Tactics(higa_weights=str(path)))
        assert near_m < far_m


@pytest.mark.parametrize("strategy", ["higa", "covey"])
def test_a_goal_is_not_left_to_a_teammate_that_is_sent_elsewhere(strategy):
    scene = rooms((-6, -1.5, 16, 1.5), things=[("refrigerator", Pose(2.5, 1, math.pi))])
    starts, goals = [Pose(0, -0.6, 0), Pose(-1.5, 0.6, 0)], [Goal("g0", "category", "refrigerator")]
    team = Team(scene, starts, goals, modelled=True, strategy=strategy)
    team.run(3)
    tell(team, "r0", Send(id="away", robots=["r0"], frame="scene", to=(15, 0)))
    assert team.run(60, until=lambda: team.statuses["r1"].goals["g0"] is not GoalStatus.SEARCHING)
    assert team.statuses["r1"].goals["g0"] is not GoalStatus.NOT_FOUND


def test_weights_are_found_beside_the_config_and_checked_at_once(tmp_path):
    config, weights = tmp_path / "r0.toml", tmp_path / "own.safetensors"
    config.write_text(CONFIG)
    with pytest.raises(InputError, match=r"r0\.toml: .*own\.safetensors does not exist"):
        load_config(config)
    Weights(PART, {"robot.weight": np.zeros(3)}, "by hand").write(weights)
    with pytest.raises(InputError, match="another version"):
        load_config(config)
    Network.untrained(np.random.default_rng(0)).write(weights, "by hand")
    assert load_config(config)[0].search.higa_weights == str(weights)


def test_the_benchmark_refuses_missing_weights_before_it_plays():
    with pytest.raises(InputError, match=r"none\.safetensors does not exist"):
        read_contenders("higa:search.higa_weights=none.safetensors")


def test_a_robot_does_not_load_torch_for_it():
    program = (
        "import sys; from covey.coordination.strategies import strategy_named; "
        "strategy_named('higa'); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
