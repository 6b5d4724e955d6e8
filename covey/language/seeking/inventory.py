"""The things that bear on a command, with the chance that each is what its words name."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.language.grounding import LabelEvidence, Layout, Matcher
from covey.language.query import Refusal, Thing
from covey.language.seeking.wants import Kind, Looks, Wants, is_anything, looks_of
from covey.language.setting import Item, Setting
from covey.perception.candidates import Candidate

LIKELY = 0.4

Weighed = Callable[[Goal], Sequence[Candidate]]

_LEAST_HOPE = 0.05
_STANDS_OUT, _MOST_GAINED = 2.0, 0.7
_LARGE_M = 1.2
_USUAL_DEPTH, _MOST_ADDED_DEPTH_M, _ON_THE_FLOOR_M = 0.7, 0.55, 0.25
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


def entries_for(wants: Wants, weighed: Weighed, listed: Sequence[Candidate]) -> list[Entry]:
    """The likeliest first. `listed` stand in for "anything"."""
    entries: list[Entry] = []
    for phrase in wants.things:
        if is_anything(phrase):
            entries += [Entry(phrase, seen) for seen in listed]
        else:
            found = [e for kind in wants.kinds(phrase) for e in _of_kind(phrase, kind, weighed)]
            entries += _among_their_kind(_distinct(found))
    return sorted(entries, key=lambda entry: -entry.seen.probability)


class Supposition(LabelEvidence):
    """A setting in which some entries are taken to be true, and the rest to be false."""

    def __init__(
        self,
        true: Collection[Entry],
        clues: Sequence[Candidate],
        vantage: Pose,
        guesses_fronts: bool = False,
    ) -> None:
        things = {each.box: each for each in (*clues, *(entry.seen for entry in true))}
        self.boxes = list(things)
        self._rows = {box: row for row, box in enumerate(things)}
        self._true = true
        items = tuple(
            Item("", each.label, _completed(each), yaw=_front(each) if guesses_fronts else None)
            for each in things.values()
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


def _of_kind(phrase: Thing, kind: Kind, weighed: Weighed) -> Iterator[Entry]:
    with_looks = {
        looks: {each.box: each.probability for each in weighed(looks.of(kind.goal))}
        for looks in looks_of(phrase)
    }
    for seen in weighed(kind.goal):
        if seen.hope >= _LEAST_HOPE:
            chances = {looks: each.get(seen.box, 0.0) for looks, each in with_looks.items()}
            # The models may know a black lamp better by both words than by its noun.
            best = max([seen.probability, *(p for n, p in chances.items() if not n.negated)])
            seen = replace(seen, probability=best, hope=max(seen.hope, best))
            given = {looks: min(each / best, 1.0) for looks, each in chances.items()}
            yield Entry(phrase, seen, kind.fit, given)


def _among_their_kind(entries: list[Entry]) -> list[Entry]:
    """A bed that is only partly purple gains, if it is far more so than the other beds."""
    likely = [entry for entry in entries if entry.seen.probability >= LIKELY]
    for looks in likely[0].looks if len(likely) > 1 else ():
        *_, second, first = sorted(likely, key=lambda entry: entry.looks[looks])
        if (
            not looks.negated
            and (chance := first.looks[looks]) >= _STANDS_OUT * second.looks[looks]
        ):
            first.looks[looks] = max(chance, min(_STANDS_OUT * chance, _MOST_GAINED))
    return entries


def _distinct(entries: list[Entry]) -> list[Entry]:
    """A part of a thing, or a second sight of it, would count as another."""
    kept: list[Entry] = []
    for entry in sorted(entries, key=lambda each: -each.seen.probability * each.fit):
        if not any(_is_one(entry.seen.box, other.seen.box) for other in kept):
            kept.append(entry)
    return kept


def _is_one(one: Box, other: Box) -> bool:
    is_large = min(max(one.size[:2]), max(other.size[:2])) > _LARGE_M  # and so seen in parts
    return one.grown(0.05).overlap(other.grown(0.05)) > _ONE_OBJECT / (1 + is_large)


def _completed(thing: Candidate) -> Box:
    """A box covers only the sides that were seen. A thing on the floor is seldom that shallow."""
    center, size = list(thing.box.center), list(thing.box.size)
    thin = int(size[1] < size[0])
    depth_m = min(_USUAL_DEPTH * size[1 - thin], size[2], _MOST_ADDED_DEPTH_M)
    if thing.box.low[2] < _ON_THE_FLOOR_M and size[thin] < depth_m:
        center[thin] += (
            math.copysign(depth_m - size[thin], center[thin] - thing.seen_from[thin]) / 2
        )
        size[thin] = depth_m
    return Box((center[0], center[1], center[2]), (size[0], size[1], size[2]))


def _front(thing: Candidate) -> float | None:
    """A flat thing, such as a sofa or a screen, faces the side from which it was seen."""
    thin = int(thing.box.size[1] < thing.box.size[0])
    if thing.box.size[thin] > _FLAT * thing.box.size[1 - thin]:
        return None
    is_seen_from_below = thing.seen_from[thin] < thing.box.center[thin]
    return thin * math.pi / 2 - is_seen_from_below * math.pi
