"""Scores labels against a need, by what the things that they name are for."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from covey.core.arrays import Floats
from covey.language.needs.knowledge import Knowledge
from covey.language.query import Refusal
from covey.models.sentences import SentenceEncoder

# All of these are cosines, or differences of cosines.
_MIN_FIT = 0.27
_MAX_SHORTFALL = 0.15  # below the kind that would suit best, were it at hand
_MIN_KINSHIP = 0.6
_MIN_RESEMBLANCE = 0.75
_NAME_SHARE = 0.15
_LABELS_KEPT = 4096


class _Label(NamedTuple):
    words: str
    embedding: Floats
    kind: int
    kinship: float


class Needs:
    """The model is loaded by the first question, so an instance costs nothing until then."""

    def __init__(self) -> None:
        self._label = lru_cache(_LABELS_KEPT)(self._read_label)

    def suit(self, need: str, labels: Iterable[str]) -> dict[str, float] | Refusal:
        """The labels that meet the need, best first, with scores between 0 and 1."""
        said = self._encoder.embed([need])[0]
        fits = self._knowledge.fits(said)
        if fits.max() < max(_MIN_FIT, self._knowledge.idleness(said)):
            return Refusal(reason="That names no thing, place or need to go to.")
        scores = {label: self._score(self._label(label), said, fits) for label in labels}
        if suited := _best_first(scores, max(_MIN_FIT, fits.max() - _MAX_SHORTFALL)):
            return suited
        wanted = self._knowledge.titles[fits.argmax()]
        return Refusal(reason=f"Nothing known here meets that need. It calls for: {wanted}.")

    def resemble(self, noun: str, labels: Iterable[str]) -> dict[str, float]:
        """The labels that may be another word for the noun, best first. Often there is none."""
        asked = self._label(noun).embedding
        scores = {label: float(self._label(label).embedding @ asked) for label in labels}
        return _best_first(scores, _MIN_RESEMBLANCE)

    def _score(self, label: _Label, said: Floats, fits: Floats) -> float:
        by_name = float(label.embedding @ said)
        if label.kinship < _MIN_KINSHIP:
            return by_name
        return (1 - _NAME_SHARE) * float(fits[label.kind]) + _NAME_SHARE * by_name

    def _read_label(self, label: str) -> _Label:
        words = " ".join(re.findall(r"[^\W_]+", label.lower()))
        embedding = self._encoder.embed([words])[0]
        likeness = self._knowledge.names @ embedding
        kind = list(self._knowledge.kind_of.values())[likeness.argmax()]
        return _Label(words, embedding, kind, float(likeness.max()))

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return SentenceEncoder()

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge(self._encoder)


def _best_first(scores: dict[str, float], least: float) -> dict[str, float]:
    ranked = sorted(scores, key=lambda label: (-scores[label], label))
    return {label: min(scores[label], 1.0) for label in ranked if scores[label] >= least}
