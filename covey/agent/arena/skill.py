"""The learned parts that a config's `[arena]` table asks for."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey.agent.config import ArenaTask
from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, Mission
from covey.language.learned.tracker import Tracker, Understanding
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
        check_start(tracker, understood := tracker.understand(given.sentence, given.task))
        return Skill(tracker, policy, given.sentence, understood.embedding)
    embedding = np.array(given.embedding, np.float32)
    is_sound = embedding.shape == tracker.embedding_of(next(iter(tracker.missions))).shape
    if not is_sound or _mission_of(embedding, tracker).task != given.task:
        raise InputError(
            f"arena.embedding is of no mission of the task {given.task}, for these weights. "
            "Remove it, and the robot reads arena.sentence itself."
        )
    return Skill(tracker, policy, given.sentence, embedding)


def check_start(tracker: Tracker, understood: Understanding) -> None:
    """A GRU that was trained too briefly sets out on another mission than the one that was read."""
    meant, believed = understood.mission.name, _mission_of(understood.embedding, tracker).name
    if believed != meant:
        raise InputError(
            f"The GRU takes the mission {meant} for {believed}. If the weights are your own, train "
            "them with more --gru-steps. Or else reword the sentence."
        )


def _mission_of(embedding: Floats, tracker: Tracker) -> Mission:
    return tracker.belief(tracker.start(embedding)).mission
