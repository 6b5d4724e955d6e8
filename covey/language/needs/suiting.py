"""Scores labels against a need, by what the things that they name are for."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.language.lexicon import name_fit, plain_name
from covey.language.needs.knowledge import KIND_OF, KINDS, Knowledge
from covey.language.query import Refusal, Suited
from covey.models.sentences import SentenceEncoder

# All of these are cosines, or differences of cosines.
_MIN_FIT = 0.32
_SURE_FIT = 0.47  # under it, a thing must be nearly as good as the best kind that there is
_PLAIN_FIT = 0.5
_MAX_SHORTFALL = 0.12
_MIN_KINSHIP = 0.65
_MIN_RESEMBLANCE = 0.85  # a sofa and an armchair are at 0.74
_MENTION_COST = 0.06
_ENQUIRY_COST = 0.35
_WISH_GAIN = 0.15
_STRANGER_GAIN = 0.08  # a bare name is never as close to a need as a purpose is
_NAME_SHARE = 0.1
_SUBSTITUTE_SHORTFALL = 0.035  # a team takes the first that it finds, so each must be near the best
_MOST_REMEDIES = 5

_NAMES = {name: row for row, name in enumerate(KIND_OF)}
# Asks about the world or the robot, unless the speaker comes into it.
_ENQUIRY = re.compile(
    r"^(who|why|when|how (does|do|did|many)|what (s|is|are|was|were) (the|an?|your)(?! time)"
    r"|explain|describe|define|translate|tell me about|(do|are|were) you)\b"
)
_SPEAKER = re.compile(r"\b(i|im|my|we|our|us|here|this|these|(some|any)(thing|where)|to|for)\b")
_WISH = re.compile(r"\b(need|want|wanna|gotta|must|(have|has|like|time) to|where can)s?\b")
_LEAD_IN = re.compile(
    r"\b((need|want|have|got|like|love|time|something|somewhere|place) to|wanna|gotta"
    r"|(where|how) (can|could|do|should) (i|we)|something (i|we|that|which) can)\s+(?=\w)",
    re.IGNORECASE,
)


class _Label(NamedTuple):
    words: str
    embedding: Floats
    kind: int | None


class Needs:
    """The model is loaded by the first question of a process, so an instance costs nothing."""

    def suit(self, need: str, labels: Iterable[str]) -> dict[str, float] | Refusal:
        """The labels that meet the need, best first, with scores between 0 and 1."""
        words, knowledge = _words(need), _knowledge()
        wanted = _embed_need(need)
        fits = knowledge.fits(wanted)
        scores = {label: _score(_read(label), words, wanted, fits) for label in labels}
        best = max([fits.max(), *scores.values()])
        if best + _earnestness(words) < max(_MIN_FIT, knowledge.idleness(wanted)):
            return Refusal(reason="That names no thing, place or need to go to.")
        if suited := _best_first(scores, max(_MIN_FIT, min(_SURE_FIT, best - _MAX_SHORTFALL))):
            return suited
        guess = f" Perhaps this would: {KINDS[fits.argmax()][0]}." if best >= _SURE_FIT else ""
        return Refusal(reason=f"None of the known objects meets that need.{guess}")

    def remedies(self, need: str) -> tuple[Suited, ...] | Refusal:
        """The few kinds of thing to look for, when it is not yet known what is at hand."""
        scores = self.suit(need, (names[0] for names in KINDS))
        if isinstance(scores, Refusal):
            return scores
        best = max(scores.values())
        return tuple(
            Suited(name=plain_name(name), fit=round(score / best, 2))
            for name, score in list(scores.items())[:_MOST_REMEDIES]
            if score >= best - _SUBSTITUTE_SHORTFALL
        )

    def is_surely_met(self, need: str) -> bool:
        """Whether some kind of thing is plainly for it, as a bed is for "I need a nap"."""
        return float(_knowledge().fits(_embed_need(need)).max()) >= _PLAIN_FIT

    def resemble(self, noun: str, labels: Iterable[str]) -> dict[str, float]:
        """The labels that may be another word for the noun, best first. Often there is none."""
        asked = _read(noun).embedding
        scores = {label: float(_read(label).embedding @ asked) for label in labels}
        return _best_first(scores, _MIN_RESEMBLANCE)


def _embed_need(need: str) -> Floats:
    """Halfway between the sentence and what is left without "I need to", as purposes are put."""
    lead = _LEAD_IN.search(need)
    wanted: Floats = _encoder().embed([need, need[lead.end() :]] if lead else [need]).sum(axis=0)
    return wanted / float(np.linalg.norm(wanted))


def _earnestness(words: str) -> float:
    """What the form of a sentence says about its being a need, whatever its subject."""
    if _WISH.search(words):
        return _WISH_GAIN
    return -_ENQUIRY_COST if _ENQUIRY.search(words) and not _SPEAKER.search(words) else 0


def _score(label: _Label, words: str, wanted: Floats, fits: Floats) -> float:
    score = float(label.embedding @ wanted)
    if label.kind is None:
        score += _STRANGER_GAIN
    else:
        score = (1 - _NAME_SHARE) * float(fits[label.kind]) + _NAME_SHARE * score
    return score - _MENTION_COST * _has_the_trouble(label, words)


def _has_the_trouble(label: _Label, words: str) -> bool:
    """In "my phone is dead" and "the printer caught fire", the thing named is no remedy."""
    names = [label.words, *(KINDS[label.kind] if label.kind is not None else ())]
    return bool(re.search(rf"(\b(my|our)|^(the|this|that)) ({'|'.join(names)})s?\b", words))


@lru_cache(maxsize=4096)
def _read(label: str) -> _Label:
    words, names = _words(label), _knowledge().names
    if words in _NAMES:
        return _Label(words, names[_NAMES[words]], KIND_OF[words])
    embedding = _encoder().embed([words])[0]
    kinship = names @ embedding
    nearest = list(_NAMES)[kinship.argmax()] if kinship.max() >= _MIN_KINSHIP else ""
    return _Label(words, embedding, KIND_OF.get(_known_name(words) or nearest))


def _known_name(words: str) -> str | None:
    """A synonym that has an entry, or else the last words, as a "piano stool" is a stool."""
    split = words.split()
    endings = (" ".join(split[start:]) for start in range(len(split)))
    same = (name for ending in endings for name in _NAMES if name_fit(name, ending) == 1)
    return next(same, None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _best_first(scores: dict[str, float], least: float) -> dict[str, float]:
    ranked = sorted(scores, key=lambda label: (-scores[label], label))
    return {label: min(scores[label], 1.0) for label in ranked if scores[label] >= least}


_encoder = cache(SentenceEncoder)
_knowledge = cache(Knowledge)
