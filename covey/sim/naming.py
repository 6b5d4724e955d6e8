"""Which objects the words of a drawn goal mean, by their labels. For commands, see `meanings`."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from covey.core.goals import thing_asked
from covey.sim.catalogue import labels, names_of
from covey.sim.scene import SceneObject

# The labels say nothing of sizes, rooms or parts, so those can rule nothing out.
_UNCHECKED = re.compile(r"\b(and|big|large|little|low|small|tall)\b| (in|that|which|with) .*")
_NEIGHBOUR = re.compile(r"\b(?:beside|by|close to|near|next to|on top of|on)\b")
_SPELLINGS = {"gray": "grey", "wood": "wooden", "knive": "knife", "shelve": "shelf"}
_NEAR_M = 1.0


def objects_meant(phrase: str, objects: Sequence[SceneObject]) -> tuple[SceneObject, ...]:
    """Those that have the name, every word of the look, and the neighbour if one is stated."""
    subject, *neighbour = _NEIGHBOUR.split(thing_asked(phrase), maxsplit=1)
    words = _words(subject)
    meant = [thing for thing in objects if _answers_to(thing, words)]
    if neighbour:
        anchors = objects_meant(neighbour[0], objects)
        meant = [thing for thing in meant if any(_is_near(thing, each) for each in anchors)]
    return tuple(meant)


def is_understood(phrase: str) -> bool:
    """Whether each thing that it names is of a kind that some flat may hold, in words of a look."""
    kinds = {_words(name) for label in labels() for name in names_of(label.category)}
    looks = {word for label in labels() for word in _words(label.look)}
    return all(
        any(words[at:] in kinds and set(words[:at]) <= looks for at in range(len(words)))
        for words in (_words(thing_asked(part)) for part in _NEIGHBOUR.split(thing_asked(phrase)))
    )


def gap_m(thing: SceneObject, other: SceneObject) -> float:
    """The distance between their boxes."""
    gaps_m = np.maximum(thing.box.low - other.box.high, other.box.low - thing.box.high)
    return float(np.linalg.norm(gaps_m.clip(min=0)))


@lru_cache(maxsize=4096)
def _words(phrase: str) -> tuple[str, ...]:
    stems = (_stem(word) for word in re.findall(r"\w+", _UNCHECKED.sub(" ", phrase)))
    return tuple(_SPELLINGS.get(stem, stem) for stem in stems)


def _stem(word: str) -> str:
    """A form that a noun shares with its plural."""
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))


def _answers_to(thing: SceneObject, words: tuple[str, ...]) -> bool:
    return any(
        words[-len(name) :] == name and set(words[: -len(name)]) <= set(_words(thing.look))
        for name in map(_words, names_of(thing.category))
    )


def _is_near(thing: SceneObject, other: SceneObject) -> bool:
    return thing is not other and gap_m(thing, other) <= _NEAR_M
