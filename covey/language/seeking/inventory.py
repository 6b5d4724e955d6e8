"""The things that bear on a command, with the chance that each is what its words name."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.language.grounding import LabelEvidence, Layout, Matcher, is_room
from covey.language.query import Refusal, Thing
from covey.language.seeking.wants import Looks, Wants, looks_of
from covey.language.setting import Item, Setting
from covey.perception.candidates import Candidate

_LEAST_HOPE = 0.05
_ONE_OBJECT = 0.5  # of the smaller box
_LOOK_HOLDS = 0.3
_FLAT = 0.6  # depth over width


@dataclass(frozen=True)
class Entry:
    """One thing, as what one phrase names. `seen` has the chance that it is of that kind."""

    phrase: Thing
    seen: Candidate
    fit: float = 1.0  # of that kind to the phrase
    looks: dict[Looks, float] = field(default_factory=dict)  # given the kind


def entries_for(
    wants: Wants, weighed: Callable[[Goal], Sequence[Candidate]], listed: Sequence[Candidate]
) -> list[Entry]:
    """The likeliest first. `listed` stand in for "anything", and tell of rooms."""
    entries: list[Entry] = []
    for phrase in wants.things:
        found = []
        for kind, fit in wants.kinds(phrase):
            with_looks = {
                looks: {each.box: each.probability for each in weighed(looks.of(kind))}
                for looks in looks_of(phrase)
            }
            for seen in weighed(kind):
                if seen.hope >= _LEAST_HOPE:
                    looks = {n: _given(seen, each.get(seen.box)) for n, each in with_looks.items()}
                    found.append(Entry(phrase, seen, fit, looks))
        if not (phrase.name or phrase.need or is_room(phrase)):
            found = [Entry(phrase, seen) for seen in listed]
        entries += _distinct(found)
    return sorted(entries, key=lambda entry: -entry.seen.probability)


class Supposition(LabelEvidence):
    """A setting in which some entries are taken to be true, and the rest to be false."""

    def __init__(
        self,
        true: Collection[Entry],
        clues: Sequence[Candidate],
        vantage: Pose,
        guesses_fronts: bool,
    ) -> None:
        things = {each.box: each for each in (*clues, *(entry.seen for entry in true))}
        self.boxes = list(things)
        self._rows = {box: row for row, box in enumerate(things)}
        self._true = true
        items = tuple(
            Item("", each.label, box, yaw=_front(each) if guesses_fronts else None)
            for box, each in things.items()
        )
        self._layout = Layout.of(Setting(vantage, items))
        super().__init__(items)

    def matcher(self, is_description: bool) -> Matcher:
        return Matcher(self._layout, self, is_description)

    def is_a(self, name: str) -> Floats:
        return self._fits(lambda phrase: phrase.name == name)

    def suits(self, need: str) -> Floats | Refusal:
        return self._fits(lambda phrase: phrase.need == need)

    def has_look(self, word: str) -> Floats:
        """Yes or no. How sure that is goes into a candidate's probability, and not into its fit."""
        chances = np.full(len(self.boxes), np.nan)
        for entry in self._true:
            for looks, chance in entry.looks.items():
                if word in looks.words:
                    as_asked = 1 - chance if looks.negated else chance
                    holds = as_asked >= _LOOK_HOLDS or not looks.can_be_checked
                    chances[self._rows[entry.seen.box]] = holds != looks.negated
        return chances

    def _fits(self, is_meant: Callable[[Thing], bool]) -> Floats:
        fits = np.zeros(len(self.boxes))
        for entry in self._true:
            if is_meant(entry.phrase):
                fits[self._rows[entry.seen.box]] = entry.fit
        return fits


def _given(kind: Candidate, with_looks: float | None) -> float:
    return min((with_looks or 0.0) / max(kind.probability, 1e-6), 1.0)


def _distinct(entries: list[Entry]) -> list[Entry]:
    """A part of a thing, or a second sight of it, would count as another."""
    kept: list[Entry] = []
    for entry in sorted(entries, key=lambda each: -each.seen.probability * each.fit):
        if not any(_is_one(entry.seen.box, other.seen.box) for other in kept):
            kept.append(entry)
    return kept


def _is_one(one: Box, other: Box) -> bool:
    return one.grown(0.05).overlap(other.grown(0.05)) > _ONE_OBJECT


def _front(thing: Candidate) -> float | None:
    """A flat thing, such as a sofa or a screen, faces the side from which it was seen."""
    thin = int(thing.box.size[1] < thing.box.size[0])
    if thing.box.size[thin] > _FLAT * thing.box.size[1 - thin]:
        return None
    is_seen_from_below = thing.seen_from[thin] < thing.box.center[thin]
    return thin * math.pi / 2 - is_seen_from_below * math.pi
