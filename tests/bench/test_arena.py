"""The arena benchmark's episodes and figures. The GRU is told each mission, so none is read."""

import numpy as np
import pytest

from covey.bench.arena.benchmark import CONDITIONS, DISPLACED, charged
from covey.bench.arena.episodes import draw_episodes
from covey.bench.arena.play import PLAIN, Ending, Episode, Outcome, at_random, learned, play
from covey.bench.arena.score import Score
from covey.language.learned.missions import EVENTS, MISSIONS, TASKS
from covey.language.learned.tracker import Tracker, Understanding
from covey.models.arena.policy import Policy
from covey.sim.arena.seeds import seed_for


@pytest.fixture(scope="module")
def tracker():
    return Tracker.load()


def played(episodes, tracker, condition=PLAIN):
    policy = Policy.load(episodes[0].mission.task, EVENTS)
    return play(episodes, condition, learned(policy), tracker)


@pytest.mark.parametrize("task", TASKS)
def test_the_shipped_policy_meets_its_target_and_a_random_one_does_not(task, tracker):
    episodes = draw_episodes(task, 14, "tuning", 77, tracker)
    for condition in CONDITIONS:
        assert Score.of(played(episodes, tracker, condition).outcomes).share >= 0.85, condition
    assert Score.of(play(episodes, PLAIN, at_random, tracker).outcomes).share <= 0.15


def test_a_team_that_is_told_the_flags_the_wrong_way_round_fails(tracker):
    mission, told = MISSIONS["flags-red-blue"], tracker.embedding_of("flags-blue-red")
    outcomes = played([Episode(mission, told, (seed,)) for seed in range(6)], tracker).outcomes
    assert {outcome.ending for outcome in outcomes} == {Ending.FOUL}


def test_one_robot_is_displaced_once_and_before_the_end(tracker):
    outcomes, _, tracks = played(
        draw_episodes("flags", 4, "tuning", 0, tracker), tracker, DISPLACED
    )
    for world, outcome in enumerate(outcomes):
        steps_m = np.linalg.norm(np.diff(tracks[: outcome.ticks, world, :, :2], axis=0), axis=-1)
        assert (steps_m > 0.13).sum() == 1


def test_an_episode_does_not_depend_on_how_many_are_played(tracker):
    few, more = (draw_episodes("flags", count, "tuning", 0, tracker) for count in (2, 4))
    ours, theirs = (play(each, PLAIN, at_random, tracker) for each in (few, more))
    assert ours.outcomes == theirs.outcomes[:2]
    assert (ours.tracks[5] == theirs.tracks[5, :2]).all()


def test_no_two_purposes_or_seeds_share_an_episode():
    purposes = "training", "tuning", "reporting"
    seeds = [seed_for(each, seed, n) for each in purposes for seed in range(4) for n in range(4)]
    seeds += [seed_for("training", number) for number in range(4)]
    assert len({np.random.default_rng(seed).random() for seed in seeds}) == len(seeds)


def test_a_sentence_that_is_refused_or_misread_fails_its_episode():
    red, blue = (Understanding(MISSIONS[name], 1.0, None) for name in ("flags-red", "flags-blue"))
    done, episode = Outcome(Ending.IN_ORDER, 40, 0), Episode(red.mission, None, (0,))
    endings = [charged(done, episode, reading).ending for reading in (red, blue, None)]
    assert endings == [Ending.IN_ORDER, Ending.UNREAD, Ending.UNREAD]
    bumpy = done._replace(collisions=2)
    assert [charged(bumpy, episode, each).collisions for each in (blue, None)] == [2, 0]


def test_the_time_is_of_the_episodes_that_ended_in_order():
    done = [Outcome(Ending.IN_ORDER, ticks, 0) for ticks in (40, 80)]
    score = Score.of([*done, Outcome(Ending.FOUL, 4, 1), Outcome(Ending.TIMEOUT, 480, 2)])
    assert (score.share, score.mean_s, score.collisions) == (0.5, 15.0, 3)
    assert score.interval == pytest.approx((0.15, 0.85), abs=0.001)
