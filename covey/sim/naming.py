"""Which objects a phrase truly means, by their labels. Robots have no such thing."""

import re
from collections.abc import Sequence

import numpy as np

from covey.core.goals import thing_asked
from covey.sim.catalogue import names_of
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


def unique_description(thing: SceneObject, objects: Sequence[SceneObject]) -> str | None:
    """A phrase like "the green chair", if no other chair is even partly green."""
    rivals = (other for other in objects_meant(thing.category, objects) if other is not thing)
    look = set(_words(thing.look))
    if not look or any(look & set(_words(rival.look)) for rival in rivals):
        return None
    return f"the {thing.look} {thing.category}"


def _words(phrase: str) -> list[str]:
    stems = (_stem(word) for word in re.findall(r"\w+", _UNCHECKED.sub(" ", phrase)))
    return [_SPELLINGS.get(stem, stem) for stem in stems]


def _stem(word: str) -> str:
    """A form that a noun shares with its plural."""
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))


def _answers_to(thing: SceneObject, words: list[str]) -> bool:
    return any(
        words[-len(name) :] == name and set(words[: -len(name)]) <= set(_words(thing.look))
        for name in map(_words, names_of(thing.category))
    )


def _is_near(thing: SceneObject, other: SceneObject) -> bool:
    gaps_m = np.maximum(thing.box.low - other.box.high, other.box.low - thing.box.high)
    return thing is not other and bool(np.linalg.norm(gaps_m.clip(min=0)) <= _NEAR_M)
