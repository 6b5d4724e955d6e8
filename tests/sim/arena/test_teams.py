"""What the robots of a batch of worlds hear and know."""

import numpy as np
import pytest

from covey.language.learned.missions import EVENTS, MISSIONS
from covey.language.learned.tracker import Tracker
from covey.sim.arena.teams import Teams
from covey.sim.arena.world import Arena


def chain(told="flags-red-blue"):
    """Robot 0 is on the red flag. Robot 1 is in range of both others, and they only of it."""
    arena, tracker = Arena([MISSIONS["flags-red-blue"]], 3, [0]), Tracker.load()
    arena.poses[0] = (-2.5, 0, 0), (0, 0, 0), (2.5, 0, 0)
    arena.things[0] = [(-2.5, 0), (-2, 2), (0, 2), (2, 2), (0, -2)]
    return arena, Teams(arena, tracker, [tracker.embedding_of(told)])


def awaited_after_tick(arena, teams):
    teams.sense()
    arena.step(np.zeros_like(arena.twists))
    teams.follow()
    return [EVENTS[column] for _, column in np.argwhere(teams.awaited[0])]


def test_an_event_spreads_by_one_hop_a_tick():
    arena, teams = chain()
    assert [awaited_after_tick(arena, teams) for _ in range(3)] == [
        ["blue", "red", "red"],
        ["blue", "blue", "red"],
        ["blue", "blue", "blue"],
    ]


def test_a_robot_hears_what_those_in_range_said_a_tick_ago():
    arena, teams = chain()
    assert not teams.sense().nodes[0, :, 1:].any()
    awaited_after_tick(arena, teams)
    heard = teams.sense()
    assert heard.nodes[0, :, 1:, 0].sum(-1).tolist() == [1, 2, 1]
    assert not heard.things[0, 2, 0].any()  # red is out of its sight
    assert heard.sightings[0, 2, 1:, 0, 0].tolist() == [0, 1]


def test_without_radio_neither_events_nor_messages_arrive():
    arena, teams = chain()
    teams.has_radio[:] = False
    for _ in range(3):
        assert awaited_after_tick(arena, teams) == ["blue", "red", "red"]
    assert not teams.sense().nodes[0, :, 1:].any()


def test_the_robots_follow_their_gru_and_not_the_referee():
    arena, teams = chain(told="flags-green")
    assert awaited_after_tick(arena, teams) == ["green"] * 3
    assert arena.referees[0].state == "blue"
    assert teams.sense().awaited[0, :, EVENTS.index("green")] == pytest.approx(1, abs=0.05)
