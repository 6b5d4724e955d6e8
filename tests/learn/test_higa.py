"""`covey learn higa`: its simulator, its oracle, the command and the shipped weights."""

import itertools
import signal
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
import torch

from covey.cli.main import app
from covey.coordination.strategies.higa.assigners import REST, AtRandom
from covey.coordination.strategies.higa.learned import Learned
from covey.coordination.strategies.higa.legs import legs_in
from covey.coordination.strategies.higa.tokens import observed
from covey.core.errors import InputError
from covey.learn.higa.episodes import play
from covey.learn.higa.fitting import fit
from covey.learn.higa.gathering import gather
from covey.learn.higa.oracle import teach
from covey.learn.higa.outlook import GridOutlook
from covey.learn.higa.routes import routes_m, shared
from covey.learn.higa.samples import Samples
from covey.learn.higa.world import World, points_of
from covey.models.assigner import CLONED, PART, TRAINED, Network, Observation
from covey.models.shipped import SHIPPED, Weights

SMALL = ["learn", "higa", "--samples", "400", "--rounds", "2"]


def world(seed, robots=3, goals=4):
    return World(robots, goals, np.random.default_rng(seed))


def legs_of(world):
    outlook = GridOutlook(world, world.robots[0], 0.0, np.random.default_rng(0))
    return legs_in(outlook, outlook.peers)


def learn(folder, *options):
    app([*SMALL, "--out", str(folder), *options], standalone_mode=False)
    return (folder / TRAINED).read_bytes()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("higa")
    threads = torch.get_num_threads()
    learn(folder)
    yield folder
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def samples():
    return gather(300, None, np.random.default_rng(0)).samples


def test_the_least_driving_in_all_is_that_of_trying_every_split_and_order():
    points = np.random.default_rng(0).uniform(0, 10, (8, 2))
    gaps_m = np.linalg.norm(points[:, None] - points, axis=2)

    def route_m(robot, stops):
        ways = ((robot, *order) for order in itertools.permutations(stops))
        return min(sum(gaps_m[leg] for leg in itertools.pairwise(way)) for way in ways)

    splits = map(np.array, itertools.product(range(3), repeat=5))
    best_m = min(sum(route_m(r, 3 + np.flatnonzero(s == r)) for r in range(3)) for s in splits)
    each_m = routes_m(gaps_m[:3, 3:].copy(), gaps_m[3:, 3:].copy())
    assert reduce(shared, each_m)[-1] == pytest.approx(best_m)


def test_the_oracle_gives_a_sighting_to_the_nearer_robot_unless_that_has_driven_far_more():
    flat = world(1, robots=2, goals=1)
    flat.is_known[:], flat.known_paths = True, flat.true_paths
    (hunt,), (near, far) = flat.hunts, flat.robots
    hunt.certainty, hunt.leads = 1.0, {hunt.word_of: 1.0}
    field_m = flat.true_paths.field_m(*points_of(flat.beside[[hunt.word_of]]))
    near.at, far.at = (points_of(np.argwhere(abs(field_m - m) < 0.2))[0] for m in (3, 6))
    assigned, regrets_m = teach(flat, legs_of(flat))
    assert assigned.tolist() == [0, REST]
    assert regrets_m[0, 0] == 0 < regrets_m[1, 0]
    near.driven_m = 8.0
    assert teach(flat, legs_of(flat))[0].tolist() == [REST, 0]


def test_where_a_goal_is_hidden_sways_the_oracle_and_not_what_the_learner_sees():
    flat, seen, regrets = world(2), [], set()
    hunt = next(hunt for hunt in flat.hunts if not hunt.leads)
    hunt.certainty = 1.0
    for cell in np.argwhere(flat.flat.is_floor & ~flat.is_known)[::150]:
        flat.beside[hunt.word_of] = cell
        seen.append(observed(legs := legs_of(flat)))
        regrets.add(teach(flat, legs)[1].tobytes())
    assert len(regrets) > 1
    assert all(map(np.array_equal, seen[0], seen[-1]))


def test_a_robot_computes_in_numpy_what_training_does_in_torch(samples):
    network = Network.untrained(np.random.default_rng(0))
    twin = Network({name: torch.tensor(x) for name, x in network.arrays.items()}, torch)
    for group in samples.groups:
        batch = twin.scores_m(Observation(*(torch.tensor(x).float() for x in group.seen)))
        last = network.scores_m(Observation(*(x[-1].astype(np.float32) for x in group.seen)))
        assert last == pytest.approx(batch[-1].numpy(), abs=1e-5)


def test_the_order_of_robots_and_goals_does_not_matter():
    network, seen = Network.untrained(np.random.default_rng(0)), observed(legs_of(world(3)))
    robots, goals = [2, 0, 1], [1, 3, 0, 2]
    tokens = [*robots, *(3 + goal for goal in goals), *range(7, len(seen.links))]
    links, pairs = seen.links[np.ix_(tokens, tokens)], seen.pairs[np.ix_(robots, goals)]
    mixed = Observation(seen.robots[robots], seen.goals[goals], seen.places, links, pairs)
    expected = network.scores_m(seen)[np.ix_(robots, [*goals, -1])]
    assert network.scores_m(mixed) == pytest.approx(expected, abs=1e-5)
    assert network.scores_m(seen._replace(places=0 * seen.places)) != pytest.approx(
        network.scores_m(seen), abs=1e-5
    )


def test_fitting_brings_the_scores_near_the_regrets(samples):
    rng, errors_m = np.random.default_rng(0), []
    fit(Network.untrained(rng), samples, 10, rng, lambda _, error_m: errors_m.append(error_m))
    assert errors_m[-1] < 0.75 * errors_m[0]


def test_the_command_makes_the_samples_asked_for_and_each_round_learns(trained):
    assert [len(Samples.read(path)) for path in sorted(trained.glob("*.npz"))] == [400, 100, 100]
    stages = [CLONED, "dagger-1.safetensors", "dagger-2.safetensors", TRAINED]
    cloned, first, second, last = ((trained / name).read_bytes() for name in stages)
    assert cloned != first != second == last
    command = "covey learn higa --samples 400 --rounds 2 --seed 0"
    assert Weights.read(trained / TRAINED, PART).command == command


def test_after_ctrl_c_it_goes_on_to_the_very_same_weights(trained, tmp_path):
    command = [sys.executable, "-m", "covey", *SMALL, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("DAgger 1/2: 100/100 samples" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    (tmp_path / "dagger-2.safetensors").unlink(missing_ok=True)  # if it outran the signal
    kept = {path: path.stat().st_mtime_ns for path in [*tmp_path.glob("*.npz"), tmp_path / CLONED]}
    assert learn(tmp_path) == (trained / TRAINED).read_bytes()
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


def test_another_seed_gives_other_weights_and_needs_another_folder(trained, tmp_path):
    with pytest.raises(InputError, match="--seed was 0 and is now 1"):
        learn(trained, "--seed", "1")
    learn(tmp_path, "--seed", "1", "--rounds", "0")
    ours, theirs = (Network.read(folder / CLONED).arrays for folder in (trained, tmp_path))
    assert not any(np.array_equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize("size", [0, 10, 5000])
def test_damaged_samples_are_named(trained, tmp_path, size):
    path = tmp_path / "cut.npz"
    path.write_bytes(min(trained.glob("*.npz")).read_bytes()[:size])
    with pytest.raises(InputError, match=r"cut\.npz cannot be read.*Delete that file"):
        Samples.read(path)


@pytest.mark.parametrize("name", [CLONED, TRAINED])
def test_the_shipped_weights_are_small_and_made_by_the_defaults(name):
    command = "covey learn higa --samples 100000 --rounds 3 --seed 0"
    assert Weights.read(SHIPPED / name, PART).command == command
    assert (SHIPPED / name).stat().st_size < 5e6


def test_the_shipped_weights_drive_less_than_chance_or_an_untrained_network():
    def mean_spl(assigner):
        return np.mean([play(world(100 + seed), assigner) for seed in range(12)])

    shipped = mean_spl(lambda: Learned(Network.read(SHIPPED / TRAINED)))
    assert shipped > 1.15 * mean_spl(AtRandom)
    assert shipped > 1.15 * mean_spl(lambda: Learned(Network.untrained(np.random.default_rng(0))))
