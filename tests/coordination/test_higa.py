"""HiGA's low-level policy and assigners on an open floor, with a copy of it for each robot."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.spatial import distance

from covey.coordination.strategies import strategy_named
from covey.coordination.strategy import Peer, Prospect

NAMES = ["higa-random", "higa-rules", "higa-bc", "higa"]


@dataclass
class Floor:
    """What robot `name` is told."""

    robots: dict  # by name, its x or a `Peer`
    doubts: dict
    name: str = "a"
    sightings: tuple = ()
    pursued: tuple = ()
    long_shots: tuple = ()
    frontiers: tuple = ()
    unsearched: tuple = ()
    taken: tuple = ()
    suited: dict = field(default_factory=dict)  # by goal, the place whose room suits it
    now_s: float = 0.0

    def __post_init__(self):
        team = {
            name: each if isinstance(each, Peer) else robot(name, each)
            for name, each in self.robots.items()
        }
        itself = team.pop(self.name)
        self.at, self.driven_m, self.doing = itself.at, itself.driven_m, itself.doing
        self.peers, self.goal_count = list(team.values()), len(self.doubts)

    def odds(self, places):
        return np.array([[1 + 3 * (p == self.suited.get(g)) for p in places] for g in self.doubts])

    def is_free(self, prospect):
        return prospect not in (*self.taken, *self.pursued)

    def paths_m(self, origins, ends):
        return distance.cdist(origins, ends)


def robot(name, x, doing=None, driven_m=0.0):
    return Peer(name=name, at=(x, 0.0), driven_m=driven_m, busy=bool(doing), doing=doing)


def place(x, y=0.0, area_m2=3.0, **details):
    return Prospect(
        target=(x, y), stand=(x, y), cost_m=math.hypot(x, y), area_m2=area_m2, **details
    )


def sighting(goal_id, x, promise=0.9):
    return place(x, area_m2=0.0, promise=promise, goal_id=goal_id)


def choices(name, floor):
    return {each: strategy_named(name).choose(replace(floor, name=each)) for each in floor.robots}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("robots", "goals"), [(1, 1), (1, 4), (3, 3), (5, 2), (2, 7), (12, 10)])
def test_equal_copies_agree_on_one_robot_for_a_sighting_and_some_robot_works(name, robots, goals):
    seen = [sighting(f"g{n}", 1.7 * n - 4) for n in range(goals)]
    team = {f"r{n}": 1.1 * n - 3 for n in range(robots)}
    floor = Floor(team, {each.goal_id: 0.0 for each in seen}, "r0", sightings=seen)
    chosen = [each for each in choices(name, floor).values() if each]
    assert 0 < len(chosen) == len(set(chosen))


@pytest.mark.parametrize("name", NAMES)
def test_with_no_goals_it_maps_and_with_nothing_left_it_stops(name):
    assert choices(name, Floor({"a": 0}, {}, frontiers=[place(2)])) == {"a": place(2)}
    assert choices(name, Floor({"a": 0, "b": 1}, {"g": 1.0})) == {"a": None, "b": None}
    assert choices(name, Floor({"a": 0}, {"g": 0.0}, frontiers=[place(2)])) == {"a": None}


@pytest.mark.parametrize("name", NAMES)
def test_a_robot_searches_where_its_goal_belongs_and_off_its_teammates_bids(name):
    near, far = place(2), place(-3)
    floor = Floor({"a": 0}, {"g": 1.0}, frontiers=[near, far])
    assert choices(name, floor) == {"a": near}
    assert choices(name, replace(floor, suited={"g": far.target})) == {"a": far}
    assert choices(name, replace(floor, taken=[near])) == {"a": far}


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_up_a_far_nook_but_never_a_room(name):
    floor = Floor({"a": 0}, {"g": 1.0, "h": 1.0})
    assert choices(name, replace(floor, frontiers=[place(60, area_m2=0.3)])) == {"a": None}
    assert choices(name, replace(floor, frontiers=[place(1, area_m2=0.3)]))["a"]
    assert choices(name, replace(floor, frontiers=[place(150)]))["a"]


@pytest.mark.parametrize("name", NAMES)
def test_a_goal_is_not_left_to_idle_teammates_for_as_long_as_the_search_would_wait(name):
    seen = sighting("g", 9)
    floor = Floor({"a": 0, "b": 8, "c": 7, "d": 6}, {"g": 0.0}, sightings=[seen])
    waiting = [each for each, choice in choices(name, floor).items() if choice is None]
    assert len(waiting) == 3
    for each in waiting:
        strategy = strategy_named(name)
        later = [strategy.choose(replace(floor, name=each, now_s=s)) for s in (0.0, 2.0, 4.0)]
        assert later == [None, seen, seen]


@pytest.mark.parametrize("name", NAMES)
def test_a_sighting_that_a_teammate_holds_is_not_chosen(name):
    held, free = sighting("g", 1), sighting("h", 5)
    team = {"a": 0, "b": robot("b", 2, doing=held)}
    floor = Floor(team, {"g": 0.0, "h": 0.0}, sightings=[free], pursued=[held])
    assert strategy_named(name).choose(floor) in (free, None)


def test_rules_give_each_sighting_to_the_nearer_robot():
    left, right = sighting("g", -4), sighting("h", 5)
    floor = Floor({"a": 3, "b": -3}, {"g": 0.0, "h": 0.0}, sightings=[left, right])
    assert choices("higa-rules", floor) == {"a": right, "b": left}


def test_random_covers_the_goals_without_regard_to_distance_and_keeps_its_pairs():
    firsts = set()
    for number in range(40):
        seen = [sighting(f"{goal}{number}", x) for goal, x in zip("ghi", (1, 5, 9), strict=True)]
        floor = Floor({"a": 0, "b": 9}, {each.goal_id: 0.0 for each in seen}, sightings=seen)
        drawn = choices("higa-random", floor)
        assert None not in drawn.values()
        firsts.add(drawn["a"].target)
        strategy = strategy_named("higa-random")
        strategy.choose(floor)
        left = [each for each in seen if each != drawn["b"]] + [sighting("new", 2)]
        later = replace(floor, sightings=left, doubts={each.goal_id: 0.0 for each in left})
        assert strategy.choose(later) == drawn["a"]
    assert len(firsts) == 3
