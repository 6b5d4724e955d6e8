"""Plays the learned, the scripted and the random policy on the same episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console
from rich.progress import track

from covey.bench.arena.episodes import Reading, read_episodes
from covey.bench.arena.play import (
    PLAIN,
    Condition,
    Ending,
    Episode,
    Outcome,
    Played,
    at_random,
    learned,
    play,
    scripted,
)
from covey.bench.arena.score import Score
from covey.bench.automata.wordings import SPLITS, read_wordings
from covey.language.learned.tracker import Tracker
from covey.models.arena.policy import Policy
from covey.sim.arena.seeds import Purpose

DISPLACED = Condition("one displaced", 3, is_displaced=True)
CONDITIONS = (
    PLAIN,
    DISPLACED,
    Condition("2 robots", 2),
    Condition("5 robots", 5),
    Condition("8 robots", 8),  # more than it is trained with
    Condition("no messages", 3, has_radio=False),
)


class Row(NamedTuple):
    task: str
    condition: Condition
    scores: dict[str, Score]  # by policy
    played: Played  # by the learned one


@dataclass(frozen=True)
class Summary:
    split: Purpose
    seed: int
    rows: Sequence[Row]


def run_benchmark(
    policies: Sequence[Policy], tracker: Tracker, episodes: int, split: Purpose, seed: int
) -> Summary:
    """There is a policy for each task to be played."""
    wordings, console, rows = read_wordings(SPLITS[split]), Console(stderr=True), []
    for policy in policies:
        drawn, readings = read_episodes(policy.task, episodes, split, seed, tracker, wordings)
        for condition in track(CONDITIONS, policy.task, console=console):
            played = play(drawn, condition, learned(policy), tracker)
            outcomes = {
                "learned": list(map(charged, played.outcomes, drawn, readings)),
                "scripted": play(drawn, condition, scripted, tracker).outcomes,
                "random": play(drawn, condition, at_random, tracker).outcomes,
            }
            scores = {name: Score.of(each) for name, each in outcomes.items()}
            rows.append(Row(policy.task, condition, scores, played))
    return Summary(split, seed, rows)


def charged(outcome: Outcome, episode: Episode, reading: Reading) -> Outcome:
    """A sentence that is refused or misread fails its episode, however the robots then fare."""
    if reading is None:
        return Outcome(Ending.UNREAD, ticks=0, collisions=0)  # that team would never have moved
    is_read = reading.mission.name == episode.mission.name
    return outcome if is_read else outcome._replace(ending=Ending.UNREAD)
