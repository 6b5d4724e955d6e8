"""Draws a task's episodes. Each is the same however many are drawn."""

from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice

import numpy as np

from covey.bench.arena.play import Episode
from covey.bench.automata.wordings import NONE, Wording
from covey.language.learned.missions import MISSIONS
from covey.language.learned.tracker import NotUnderstoodError, Tracker, Understanding
from covey.sim.arena.seeds import Purpose, seed_for

Reading = Understanding | None  # None if the sentence was refused


def draw_episodes(
    task: str, count: int, purpose: Purpose, seed: int, tracker: Tracker
) -> list[Episode]:
    """The GRU is told the mission, so no sentence is read."""
    missions = [mission for mission in MISSIONS.values() if mission.task == task]
    rng = np.random.default_rng(seed_for(purpose, seed))
    drawn = (missions[rng.integers(len(missions))] for _ in range(count))
    return [
        Episode(mission, tracker.embedding_of(mission.name), seed_for(purpose, seed, number))
        for number, mission in enumerate(drawn)
    ]


def read_episodes(
    task: str,
    count: int,
    purpose: Purpose,
    seed: int,
    tracker: Tracker,
    wordings: Sequence[Wording],
) -> tuple[list[Episode], list[Reading]]:
    """The task's wordings take turns, and the tracker reads each sentence as a robot would."""

    @cache
    def read(sentence: str) -> Reading:
        try:
            return tracker.understand(sentence, task)
        except NotUnderstoodError:
            return None

    rng = np.random.default_rng(seed_for(purpose, seed))
    ours = [w for w in wordings if w[0].label != NONE and MISSIONS[w[0].label].task == task]
    episodes, readings = [], []
    for number, place in enumerate(islice(cycle(rng.permutation(len(ours))), count)):
        label, sentence = ours[place][rng.integers(len(ours[place]))]
        reading = read(sentence)
        embedding = reading.embedding if reading else np.zeros_like(tracker.embedding_of(label))
        episodes.append(Episode(MISSIONS[label], embedding, seed_for(purpose, seed, number)))
        readings.append(reading)
    return episodes, readings
