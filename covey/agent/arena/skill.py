"""The learned parts that a config's `[arena]` table asks for."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey.agent.config import ArenaTask
from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, MISSIONS, Mission, events_of
from covey.language.learned.tracker import Tracker
from covey.models.arena.policy import Policy


class Skill(NamedTuple):
    tracker: Tracker
    policy: Policy
    sentence: str
    embedding: Floats  # of that


def load_skill(given: ArenaTask) -> Skill:
    """It loads a language model only for a sentence that comes without its embedding."""
    tracker = Tracker.load(Path(given.tracker) if given.tracker else None)
    policy = Policy.load(given.task, EVENTS, Path(given.policy) if given.policy else None)
    if given.embedding is None:
        embedding = tracker.understand(given.sentence, given.task).embedding
    else:
        embedding = np.array(given.embedding, np.float32)
    is_sound = embedding.shape == tracker.embedding_of(next(iter(tracker.missions))).shape
    if not is_sound or (mission := _mission_of(embedding, tracker)).task != given.task:
        raise InputError(
            f"arena.embedding is of no mission of the task {given.task}, for these weights. "
            "Remove it, and the robot reads arena.sentence itself."
        )
    check_events(mission)
    return Skill(tracker, policy, given.sentence, embedding)


def check_events(mission: Mission) -> None:
    """A user's tracker may know missions that wait for what never happens in their arena."""
    possible = events_of(each for each in MISSIONS.values() if each.task == mission.task)
    if unknown := [event for event in events_of([mission]) if event not in possible]:
        raise InputError(
            f"The mission {mission.name} waits for {unknown[0]!r}, which never happens in the "
            f"arena {mission.task}. Give one whose events are among: {', '.join(possible)}."
        )


def _mission_of(embedding: Floats, tracker: Tracker) -> Mission:
    return tracker.belief(tracker.start(embedding)).mission
