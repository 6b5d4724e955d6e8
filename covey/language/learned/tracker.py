"""Reads a sentence as one of the missions that were learned, and follows it through events."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import expit, softmax

from covey.core.arrays import Floats, Ints
from covey.core.errors import InputError, suggest
from covey.core.text import tidied
from covey.language.learned.mentions import Mentions
from covey.language.learned.missions import COLOURS, Mission, events_of
from covey.language.learned.refusals import FLAG_COLOURS, OTHER_COLOURS, REASONS
from covey.language.learned.words import MAX_WORDS, mended, words_in
from covey.models.gru import Gru, Reader
from covey.models.shipped import SHIPPED, Weights

if TYPE_CHECKING:
    from covey.models.sentences import SentenceEncoder

PART = "automata"
WEIGHTS_FILE = f"{PART}.safetensors"
WORD_WIDTH = 768
_MIN_CONFIDENCE = 0.5
_MIN_LEAD = 1.5  # times the next mission's probability
_SHARPNESS = 4  # so that the GRU follows the mission that the user is shown, and not a blend
_OTHER_TASK_ODDS = 0.05  # so that a sentence that fits two tasks is read as the one at hand


class Learned(BaseModel):
    """What a weights file holds beside its arrays."""

    format: Literal[2] = 2
    missions: tuple[Mission, ...] = Field(min_length=1)
    words: tuple[str, ...]  # of the training's sentences, the commonest first


class Understanding(NamedTuple):
    mission: Mission
    confidence: float
    embedding: Floats

    def __str__(self) -> str:
        return f"{self.mission.said} ({self.confidence:.0%} sure)"


class Belief(NamedTuple):
    mission: Mission
    state: str
    confidence: float

    @property
    def is_final(self) -> bool:
        return self.mission.automaton.states[self.state].is_final


class NotUnderstoodError(InputError):
    """The sentence is none of the missions."""

    def __init__(self, sentence: str, reason: str, missions: Sequence[Mission]) -> None:
        tasks = {each.task: each for each in reversed(missions)}
        examples = [*tasks.values()][::-1] if len(tasks) > 1 else [missions[0], missions[-1]]
        listed = " or ".join(dict.fromkeys(repr(each.said) for each in examples))
        super().__init__(f"{tidied(sentence)[:80]!r} is refused: {reason}. Try {listed}.")
        self.reason = reason


class Tracker:
    """It keeps no state: the caller holds the sentence's embedding and the GRU's hidden state."""

    def __init__(self, arrays: Mapping[str, Floats], learned: Learned) -> None:
        self.missions = {mission.name: mission for mission in learned.missions}
        self.events = events_of(learned.missions)
        self.gru = Gru(_under("gru.", arrays))
        self.width = self.gru.width
        self._reader = Reader(_under("reader.", arrays))
        self._learned = learned
        self._state_counts = np.array([len(each.table.states) for each in learned.missions])
        said = {word for mission in learned.missions for word in words_in(mission.said)}
        self._unknown_colours = OTHER_COLOURS - said
        self._word_vectors: dict[str, Floats] = {}

    @classmethod
    def load(cls, path: Path | None = None) -> "Tracker":
        """The shipped weights, or those that `covey learn automata` wrote: its file or folder."""
        path = path or SHIPPED
        path = path / WEIGHTS_FILE if path.is_dir() else path
        weights = Weights.read(path, PART)
        try:
            tracker = cls(weights.arrays, Learned.model_validate(weights.details))
            tracker._try_out()
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"The weights file {path} does not fit this covey's networks. Train anew with "
                f"`covey learn {PART}`."
            ) from None
        return tracker

    @property
    def digest(self) -> str:
        """Of the GRU alone, for a policy that was trained on its states."""
        arrays = (array.tobytes() for _, array in sorted(self.gru.arrays.items()))
        return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]

    def understand(self, sentence: str, task: str | None = None) -> Understanding:
        """Loads MPNet. Raises NotUnderstoodError rather than guess, or give another task's."""
        missions = self._learned.missions
        if task is not None and task not in (tasks := {each.task for each in missions}):
            raise InputError(f"The weights know no task {task!r}. {suggest(task, tasks)}")
        fits = np.array([task in (None, each.task) for each in missions])

        def refusal(reason: str) -> NotUnderstoodError:
            return NotUnderstoodError(sentence, reason, list(compress(missions, fits)))

        words = words_in(sentence)
        if not 0 < len(words) <= MAX_WORDS:
            raise refusal(f"it has over {MAX_WORDS} words" if words else "it has no words")
        words = [self._spelt(word) for word in words]
        shares, objections = np.split(softmax(self._scores(words).astype(float)), [len(missions)])
        weighed = shares * np.where(fits, 1, _OTHER_TASK_ODDS)
        shares = weighed * shares.sum() / weighed.sum()
        best, reason = missions[shares.argmax()], list(REASONS)[objections.argmax()]
        is_objected = objections.sum() > shares.max()
        colour = next((word for word in words if word in self._unknown_colours), None)
        if colour and not (is_objected and reason == "unrelated"):
            raise refusal(f"nothing in the missions is {colour}. {FLAG_COLOURS}")
        if is_objected:
            raise refusal(REASONS[reason])
        if not fits[shares.argmax()]:
            raise refusal(f"it reads as a mission of the task {best.task}, not of {task}")
        if shares.max() < max(_MIN_CONFIDENCE, _MIN_LEAD * np.sort(shares)[:-1].max(initial=0)):
            raise refusal(f"it may mean {best.said!r}, but that is only {shares.max():.0%} sure")
        sharpened = fits * shares**_SHARPNESS
        embedding = self.gru.embedding((sharpened / sharpened.sum()).astype(np.float32))
        return Understanding(best, float(shares.max()), embedding)

    def embedding_of(self, mission: str) -> Floats:
        """That of a sentence which leaves no doubt."""
        return self.gru.embedding(_one_hot(mission, self.missions, "mission"))

    def start(self, embedding: Floats) -> Floats:
        return self.gru.start(embedding)

    def after(self, embedding: Floats, hidden: Floats, event: str) -> Floats:
        return self.gru.step(embedding, hidden, _one_hot(event, self.events, "event"))

    def replayed(self, embedding: Floats, events: Iterable[str]) -> Floats:
        hidden = self.start(embedding)
        for event in events:
            hidden = self.after(embedding, hidden, event)
        return hidden

    def awaited(self, hidden: Floats) -> Floats:
        """For each of `events`, the probability that it would change the state."""
        return np.asarray(expit(self.gru.awaited_scores(hidden)))

    def belief(self, hidden: Floats) -> Belief:
        missions, states, confidences = self.decoded(hidden[None])
        mission = self._learned.missions[missions[0]]
        return Belief(mission, mission.table.states[states[0]].name, float(confidences[0]))

    def decoded(self, hidden: Floats) -> tuple[Ints, Ints, Floats]:
        """For each row, its mission's place, its state's, and the confidence in both."""
        missions = softmax(self.gru.mission_scores(hidden), axis=1)
        scores = self.gru.state_scores(hidden)
        exists = np.arange(scores.shape[1]) < self._state_counts[missions.argmax(axis=1), None]
        states = softmax(np.where(exists, scores, -np.inf), axis=1)
        confidences = missions.max(axis=1) * states.max(axis=1)
        return missions.argmax(axis=1), states.argmax(axis=1), confidences

    def _scores(self, words: list[str]) -> Floats:
        mentions, labels = Mentions(words), [*self.missions, *REASONS]
        scores = self._reader.scores(self._vectors(words), mentions.numbers)
        return scores[[labels.index(mentions.renamed(label)) for label in labels]]

    def _spelt(self, word: str) -> str:
        known = self._learned.words
        return word if word in known or _encoder().is_common(word) else mended(word, known)

    def _vectors(self, words: list[str]) -> Floats:
        for word in set(words) - self._word_vectors.keys():
            self._word_vectors[word] = _encoder().embed([word])[0]  # alone, so always the same
        return np.array([self._word_vectors[word] for word in words])

    def _try_out(self) -> None:
        """Raises if an array is missing or of the wrong shape, or an automaton is unsound."""
        for name, mission in self.missions.items():
            hidden = self.replayed(self.embedding_of(name), mission.shortest_run[:1])
        self.belief(hidden)
        self.awaited(hidden).reshape(len(self.events))
        scores = self._reader.scores(np.zeros((1, WORD_WIDTH), np.float32), [len(COLOURS)])
        scores.reshape(len(self.missions) + len(REASONS))


@cache
def _encoder() -> "SentenceEncoder":
    from covey.models.sentences import SentenceEncoder  # a robot that is given embeddings skips it

    return SentenceEncoder()


def _under(prefix: str, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    return {
        name.removeprefix(prefix): array.astype(np.float32)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }


def _one_hot(name: str, names: Iterable[str], what: str) -> Floats:
    bits = np.array([name == each for each in names], np.float32)
    if not bits.any():
        raise InputError(f"The weights know no {what} {name!r}. {suggest(name, names)}")
    return bits
