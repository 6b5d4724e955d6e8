"""Scores labels against a need, by what the things that they name are for."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from covey.core.arrays import Floats
from covey.language.lexicon import name_fit, plain_name
from covey.language.needs import forms
from covey.language.needs.forms import words_of
from covey.language.needs.knowledge import KIND_OF, KINDS, Knowledge, is_in_purposes
from covey.language.query import Refusal, Suited
from covey.models.sentences import SentenceEncoder

# All of these are cosines, or differences of cosines.
_MIN_FIT = 0.25
_SURE_FIT = 0.44  # under it, a thing must be nearly as good as the best kind that there is
_PLAIN_FIT = 0.5
_WORDED_FIT = 0.35  # is as plain, if a purpose has the very word
_MAX_SHORTFALL = 0.14
_MIN_KINSHIP = 0.65
_MIN_RESEMBLANCE = 0.85  # a sofa and an armchair are at 0.74
_MENTION_COST = 0.06
_ENQUIRY_COST = 0.35
_WISH_GAIN = 0.15
_STRANGER_GAIN = 0.04  # a guess is never as close to a need as a purpose is
_NAME_SHARE = 0.1
_SUBSTITUTE_SHORTFALL = 0.07
_MIN_LIKENESS = 0.6

_MIN_NEEDINESS = -0.3
_MIN_GENERAL_NEEDINESS = 0.1
_MOST_REMEDIES = 5

_NAMES = {name: row for row, name in enumerate(KIND_OF)}


class _Label(NamedTuple):
    words: str
    embedding: Floats
    focused: Floats
    kind: int | None
    guess: Floats | None  # at what it is for, unless it has an entry under this very name


class Needs:
    """The model is loaded by the first question of a process, so an instance costs nothing."""

    def suit(self, need: str, labels: Iterable[str]) -> dict[str, float] | Refusal:
        """The labels that meet the need, best first, with scores between 0 and 1."""
        words, (plain, wanted) = words_of(need), _embed_need(need)
        fits = _knowledge().fits(wanted)
        scores = {label: _score(_read(label), words, wanted, fits) for label in labels}
        best = max([fits.max(), *scores.values()])
        if not _is_need(words, plain, wanted, best):
            return Refusal(reason="That names no thing, place or need to go to.")
        if suited := _best_first(scores, max(_MIN_FIT, min(_SURE_FIT, best - _MAX_SHORTFALL))):
            return suited
        guess = f" Perhaps this would: {KINDS[fits.argmax()][0]}." if best >= _SURE_FIT else ""
        return Refusal(reason=f"None of the known objects meets that need.{guess}")

    def remedies(self, need: str) -> tuple[Suited, ...] | Refusal:
        """The few kinds of thing to look for, when it is not yet known what is at hand.

        A team takes the first that it finds, so each must serve in the way that the best does.
        """
        scores = self.suit(need, (names[0] for names in KINDS))
        if isinstance(scores, Refusal):
            return scores
        first, best = next(iter(scores.items()))
        likeness = _knowledge().likeness(KIND_OF[first], _embed_need(need)[1])
        return tuple(
            Suited(name=plain_name(name), fit=round(score / best, 2))
            for name, score in scores.items()
            if score >= best - _SUBSTITUTE_SHORTFALL and likeness[KIND_OF[name]] >= _MIN_LIKENESS
        )[:_MOST_REMEDIES]

    def is_surely_met(self, need: str) -> bool:
        """Whether some kind of thing is plainly for it, as a bed is for "I need a nap"."""
        fits = _knowledge().fits(_embed_need(need)[1])
        noun = words_of(need).rpartition(" ")[2]
        least = _WORDED_FIT if is_in_purposes(noun, int(fits.argmax())) else _PLAIN_FIT
        return float(fits.max()) >= least

    def resemble(self, noun: str, labels: Iterable[str]) -> dict[str, float]:
        """The labels that may be another word for the noun, best first. Often there is none."""
        asked = _read(noun).embedding
        scores = {label: float(_read(label).embedding @ asked) for label in labels}
        return _best_first(scores, _MIN_RESEMBLANCE)


@lru_cache(maxsize=16)
def _embed_need(need: str) -> tuple[Floats, Floats]:
    """The sentence as it is, and focused on what is wanted."""
    rows = _encoder().embed([need, *filter(None, [forms.without_lead_in(need)])])
    return rows[0], _knowledge().focused(rows.sum(axis=0))


def _is_need(words: str, plain: Floats, wanted: Floats, best_fit: float) -> bool:
    if forms.is_denial(words):
        return False
    idleness = max(_MIN_FIT, _knowledge().idleness(wanted))
    if forms.is_wish(words):
        return best_fit + _WISH_GAIN >= idleness
    least = _MIN_GENERAL_NEEDINESS if forms.is_general(words) else _MIN_NEEDINESS
    neediness = _knowledge().neediness(plain)
    gain = -_ENQUIRY_COST if forms.is_enquiry(words) else _WISH_GAIN * max(neediness, 0)
    return neediness >= least and best_fit + gain >= idleness


def _score(label: _Label, words: str, wanted: Floats, fits: Floats) -> float:
    """A surfboard is akin to a skateboard, but it has uses of its own too."""
    scores = [] if label.guess is None else [float(label.guess @ wanted) + _STRANGER_GAIN]
    if label.kind is not None:
        by_name = float(label.focused @ wanted)
        scores.append((1 - _NAME_SHARE) * float(fits[label.kind]) + _NAME_SHARE * by_name)
    return max(scores) - _MENTION_COST * _has_the_trouble(label, words)


def _has_the_trouble(label: _Label, words: str) -> bool:
    """In "my phone is dead" and "the printer caught fire", the thing named is no remedy."""
    names = [label.words, *(KINDS[label.kind] if label.kind is not None else ())]
    return bool(re.search(rf"(\b(my|our)|^(the|this|that)) ({'|'.join(names)})s?\b", words))


@lru_cache(maxsize=4096)
def _read(label: str) -> _Label:
    words, knowledge = words_of(label), _knowledge()
    if words in _NAMES:
        embedding = knowledge.names[_NAMES[words]]
        return _Label(words, embedding, knowledge.focused(embedding), KIND_OF[words], None)
    embedding = _encoder().embed([words])[0]
    kinship = knowledge.names @ embedding
    nearest = list(_NAMES)[kinship.argmax()] if kinship.max() >= _MIN_KINSHIP else ""
    kind, name = KIND_OF.get(_known_name(words) or nearest), knowledge.focused(embedding)
    return _Label(words, embedding, name, kind, knowledge.guess_gist(name))


def _known_name(words: str) -> str | None:
    """A synonym that has an entry, or else the last words, as a "piano stool" is a stool."""
    split = words.split()
    endings = (" ".join(split[start:]) for start in range(len(split)))
    same = (name for ending in endings for name in _NAMES if name_fit(name, ending) == 1)
    return next(same, None)


def _best_first(scores: dict[str, float], least: float) -> dict[str, float]:
    ranked = sorted(scores, key=lambda label: (-scores[label], label))
    return {label: min(scores[label], 1.0) for label in ranked if scores[label] >= least}


_encoder = cache(SentenceEncoder)
_knowledge = cache(Knowledge)
