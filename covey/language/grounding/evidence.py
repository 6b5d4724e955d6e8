"""What is known of each object besides its box. Labels can supply it, and so can a detector."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.errors import CoveyError
from covey.language import lexicon
from covey.language.query import Refusal
from covey.language.setting import Item

BUILDING_PARTS = ("floor", "ground", "wall", "ceiling", "corner", "room")  # seldom listed

_Value = TypeVar("_Value")

_SYNONYM_CHANCE = 0.96  # where there are cups and mugs, "the mug" is one of those called so
_NAMESAKE_CHANCE = 0.9  # an office chair is more plainly a chair than a stool is
_ROOM_SYNONYMS = {"office": "study", "lounge": "living", "hallway": "hall", "corridor": "hall"}


class Evidence(Protocol):
    """Each method gives a chance for each object. From a half up, it counts as being so."""

    def is_a(self, name: str) -> Floats: ...

    def has_look(self, word: str) -> Floats:
        """NaN where it cannot be checked."""

    def suits(self, need: str) -> Floats | Refusal: ...

    def is_room(self, room: str) -> Floats:
        """Some mappers list rooms among their objects."""

    def tells_of(self, room: str) -> Floats:
        """The chance that such an object's room is of this kind. NaN if it could be anywhere."""


class Meanings(Protocol):
    """A model of words, as `Needs` is. Each method scores the labels that fit."""

    def suit(self, need: str, labels: Iterable[str]) -> Mapping[str, float] | Refusal: ...

    def resemble(self, noun: str, labels: Iterable[str]) -> Mapping[str, float]: ...


class LabelEvidence:
    """Takes labels and attributes at their word.

    It asks `meanings` only about needs, and about nouns that the lexicon does not know.
    """

    def __init__(self, items: Sequence[Item], meanings: Meanings | None = None) -> None:
        self._meanings = meanings
        self._names = lru_cache(256)(self._name_chances)
        self._labels, self._label_rows = _distinct([item.label for item in items])
        # A label's first words tell of its looks too: "red chair".
        told = [(*item.attributes, *item.label.split()[:-1]) for item in items]
        self._attributes, self._attribute_rows = _distinct(told)

    @property
    def labels(self) -> Sequence[str]:
        return self._labels

    def is_a(self, name: str) -> Floats:
        return self._by_label(self._names(name))

    def has_look(self, word: str) -> Floats:
        fits = [lexicon.look_fit(word, attributes) for attributes in self._attributes]
        return np.array(fits, float)[self._attribute_rows]

    def suits(self, need: str) -> Floats | Refusal:
        if self._meanings is None:
            return Refusal(reason="it names no object, and there is no model for needs")
        scores = self._meanings.suit(need, self._labels)
        if isinstance(scores, Refusal):
            return scores
        return self._by_label([scores.get(label, 0.0) for label in self._labels])

    def is_room(self, room: str) -> Floats:
        return self._by_label([room_kind(label) == room_kind(room) for label in self._labels])

    def tells_of(self, room: str) -> Floats:
        kind = room_kind(room)
        # A kitchen sink tells of a kitchen, and a dining table of a dining room.
        usual = [
            (kind,) if label.startswith(f"{kind} ") else lexicon.rooms_of(label)
            for label in self._labels
        ]
        return self._by_label([(kind in one) / len(set(one)) if one else np.nan for one in usual])

    def _name_chances(self, name: str) -> list[float]:
        chances = [name_chance(name, label) for label in self._labels]
        is_known = name in lexicon.THING_NAMES or name in BUILDING_PARTS
        if self._meanings is None or is_known or any(chances) or not chances:
            return chances
        try:
            alike = self._meanings.resemble(name, self._labels)
        except CoveyError:  # without the model, the word is as unknown as it was
            return chances
        return [alike.get(label, 0.0) for label in self._labels]

    def _by_label(self, chances: Sequence[float]) -> Floats:
        return np.array(chances, float)[self._label_rows]


def name_chance(name: str, label: str) -> float:
    fit, asked, plain = lexicon.name_fit(name, label), *map(lexicon.plain_name, (name, label))
    if fit == 1:
        return 1.0 if plain == asked else _SYNONYM_CHANCE
    return _NAMESAKE_CHANCE if fit > 0.5 and plain.endswith(asked) else fit


def room_kind(room: str) -> str:
    kind = re.sub(r"[ _](room|area)$", "", room.lower())
    return _ROOM_SYNONYMS.get(kind, kind)


def _distinct(values: Sequence[_Value]) -> tuple[list[_Value], Ints]:
    """Each value once, and where in that list each of the given ones is."""
    rows = {value: row for row, value in enumerate(dict.fromkeys(values))}
    return list(rows), np.array([rows[value] for value in values], int)
