"""Each strategy on an open floor, where the right choice can be worked out by hand."""

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import distance

from covey.coordination.strategies import strategy_named
from covey.coordination.strategy import Peer, Prospect
from covey.core.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "nearest_first"


@dataclass
class OpenFloor:
    """An outlook from the origin."""

    frontiers: tuple = ()
    sightings: tuple = ()
    long_shots: tuple = ()
    unsearched: tuple = ()
    peers: tuple = ()
    taken: tuple = ()
    suited: tuple = ()  # the places whose rooms suit the goal
    doing: Prospect | None = None
    doubt: float = 1.0
    goal_count: int = 4
    now_s: float = 0.0
    driven_m: float = 0.0
    at: tuple = (0.0, 0.0)
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @property
    def doubts(self):
        return {"g0": self.doubt}

    @property
    def is_searching(self):
        return self.doubt >= 1

    def odds(self, places):
        return np.array([[3.0 if each in self.suited else 1.0 for each in places]])

    def is_free(self, prospect):
        return prospect not in self.taken

    def paths_m(self, origins, ends):
        return distance.cdist(origins, ends)


def place(x, y=0.0, area_m2=3.0, **details):
    return Prospect(
        target=(x, y), stand=(x, y), cost_m=math.hypot(x, y), area_m2=area_m2, **details
    )


def sighting(x, promise=0.9):
    return place(x, area_m2=0.0, promise=promise, goal_id="g0")


def peer(x, busy=False, driven_m=0.0):
    return Peer(name="peer", at=(x, 0.0), driven_m=driven_m, busy=busy, doing=None)


def choice(name, **outlook):
    return strategy_named(name).choose(OpenFloor(**outlook))


@pytest.mark.parametrize("name", ["random", "vlfm", "ego-swarm", "dm3-nav"])
def test_a_rival_follows_sightings_then_frontiers_then_long_shots(name):
    seen, edge, unlikely = sighting(9), place(3), sighting(1, 0.1)
    assert choice(name, sightings=[seen], frontiers=[edge], long_shots=[unlikely]) == seen
    assert choice(name, frontiers=[edge], long_shots=[unlikely]) == edge
    assert choice(name, long_shots=[unlikely]) == unlikely
    assert choice(name) is None
    assert choice(name, frontiers=[edge], long_shots=[unlikely], doubt=0.1) is None


def test_random_draws_any_frontier_and_keeps_to_it_as_it_recedes():
    strategy, outlook = strategy_named("random"), OpenFloor([place(-4), place(4), place(9)])
    assert {strategy.choose(outlook) for _ in range(30)} == set(outlook.frontiers)
    outlook.doing = place(3.5)
    assert {strategy.choose(outlook) for _ in range(30)} == {place(4)}


def test_vlfm_passes_a_near_frontier_for_one_that_resembles_the_goal():
    near, far = place(2, promise=0.1), place(-4, promise=0.95)
    assert choice("vlfm", frontiers=[near, far]) == far
    assert choice("vlfm", frontiers=[place(2), place(-4)]) == place(2)


def test_ego_swarm_scores_as_published():
    outlook = OpenFloor([place(5, area_m2=4), place(-5, area_m2=2)], peers=[peer(3)])
    expected = [math.exp(-1) + 0.6 * math.tanh(0.5), 0.5 * math.exp(-1) + 0.6 * math.tanh(2)]
    assert strategy_named("ego-swarm").score(outlook) == pytest.approx(expected)


def test_dm3_nav_scores_as_published():
    strategy, frontiers = strategy_named("dm3-nav"), [place(2), place(-3)]
    assert strategy.score(OpenFloor(frontiers)) == pytest.approx([1 / 3, 1 / 4])
    with_peer = strategy.score(OpenFloor(frontiers, peers=[peer(3)]))
    e = strategy.epsilon_m
    assert with_peer == pytest.approx([(1 + e) / (2 + e), (6 + e) / (3 + e)])


def test_covey_leaves_a_sighting_to_a_nearer_teammate_but_not_for_ever():
    strategy, outlook = strategy_named("covey"), OpenFloor(sightings=[sighting(6)], peers=[peer(7)])
    assert strategy.choose(outlook) is None
    for outlook.now_s in (2.5, 3.0):
        assert strategy.choose(outlook) == sighting(6)


def test_covey_stops_exploring_once_every_goal_is_in_sight():
    assert choice("covey", frontiers=[place(1)], doubt=0.0) is None


def test_covey_looks_in_a_near_nook_and_a_far_room_but_not_in_a_far_nook():
    assert choice("covey", frontiers=[place(1, area_m2=0.3)]) is not None
    assert choice("covey", frontiers=[place(150, area_m2=3.0)]) is not None
    assert choice("covey", frontiers=[place(30, area_m2=0.3)]) is None


def test_covey_goes_further_for_its_only_goal_than_for_one_of_many():
    nook = place(4, area_m2=0.5)
    assert choice("covey", frontiers=[nook], goal_count=1) == nook
    assert choice("covey", frontiers=[nook], goal_count=5) is None


def test_covey_does_not_forget_a_far_room_among_many_near_nooks():
    angles = np.linspace(0, math.tau, 30, endpoint=False)
    nooks = [place(9 * math.cos(angle), 9 * math.sin(angle), area_m2=0.3) for angle in angles]
    assert choice("covey", unsearched=nooks) is None
    assert choice("covey", frontiers=[place(90)], unsearched=nooks) is not None


def test_covey_runs_out_of_patience_though_the_clock_steps_back():
    strategy, outlook = strategy_named("covey"), OpenFloor(sightings=[sighting(6)], peers=[peer(7)])
    outlook.now_s = 1000.0
    assert strategy.choose(outlook) is None
    outlook.now_s = 2.0
    assert strategy.choose(outlook) == sighting(6)


def test_covey_takes_a_close_look_on_its_way():
    shelf = place(1, area_m2=1.0)
    assert choice("covey", frontiers=[place(5)], unsearched=[shelf]) == shelf


def test_covey_passes_a_near_room_for_one_that_suits_the_goal():
    near, far = place(2), place(-3)
    assert choice("covey", frontiers=[near, far]) == near
    assert choice("covey", frontiers=[near, far], suited=[far.target]) == far


def install(folder, monkeypatch, name, target):
    """What pip leaves for a package that has this entry point."""
    (info := folder / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[covey.strategies]\n{name} = {target}\n")
    monkeypatch.syspath_prepend(folder)


def test_the_example_is_found_through_its_entry_point(tmp_path, monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(tmp_path, monkeypatch, *project["entry-points"]["covey.strategies"].popitem())
    monkeypatch.syspath_prepend(EXAMPLE)
    frontiers = [place(1), place(-2), place(3)]
    assert choice("nearest-first", frontiers=frontiers, taken=[place(1)]) == place(-2)
    with pytest.raises(InputError, match="nearest-first"):
        strategy_named("nearest-frist")


@pytest.mark.parametrize("target", ["no_such_module:Mine", "math:nothing", "pathlib:Path"])
def test_a_broken_entry_point_is_named(tmp_path, monkeypatch, target):
    install(tmp_path, monkeypatch, "mine", target)
    with pytest.raises(InputError, match=f"'mine' cannot be made from {target}"):
        strategy_named("mine")
