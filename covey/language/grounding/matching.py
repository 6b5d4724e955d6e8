"""Narrows all objects down to those that a noun phrase means."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats
from covey.language import lexicon
from covey.language.grounding import links, orders, reasons, rooms
from covey.language.grounding.boxes import Boxes, Layout
from covey.language.grounding.candidates import Candidates, NoAnswerError
from covey.language.grounding.evidence import BUILDING_PARTS, Evidence
from covey.language.grounding.links import Fits, Group
from covey.language.grounding.relations import HOLDS, WILL_DO
from covey.language.query import Look, Pick, Refusal, Relation, Thing

_UNCHECKED = 0.4  # the merit of a look that cannot be checked, against 1 for one that is there
_WRONG_DETAIL = 0.3  # what a description's detail leaves of the merit when it does not hold
_WRONG_SIZE = 0.75  # who describes "a little table" has seldom compared it with the others
_RIVAL = 0.85  # chances this close to the best are of one sort, and are ordered together


@dataclass(frozen=True)
class Matcher:
    """In a command, evidence against an object excludes it. In a description it only ranks it."""

    layout: Layout
    evidence: Evidence
    is_description: bool = False

    def best(self, thing: Thing) -> int:
        """The row of the object that is meant. Of several that fit equally, the nearest."""
        found = self.candidates(thing).leaders
        return int(found.rows[self.layout.ranges_m(self._boxes(found)).argmin()])

    def candidates(self, thing: Thing) -> Candidates:
        """All that fit, and never none: it raises `NoAnswerError` with the reason."""
        found, words = self._named(thing), reasons.noun(thing)
        kin = self._group(found)
        sizes = [look for look in thing.looks if self._is_relative(look, found)]
        for look in thing.looks:
            if look not in sizes:
                found = self._with_look(found, look, words)
                words = reasons.with_look(look, words, bool(found.is_checked.all()))
        found = self._placed(found, thing, kin, words)
        for look in sizes:
            found = self._of_size(found, look)
        if thing.pick is None:
            return found
        if not self.is_description:
            return self._picked(found, thing.pick, words)
        with suppress(NoAnswerError):
            is_picked = np.isin(found.rows, self._picked(found, thing.pick, words).rows)
            found = found.weighed(np.where(is_picked, 1.0, 2 * _WRONG_DETAIL))
        return found

    def anchors(self, thing: Thing | None) -> Group:
        """What an anchor may be: objects, rooms, or for None the robot."""
        if thing is None:
            return links.robot_group(self.layout)
        if thing.room and is_room(thing):
            boxes, sureness = rooms.rooms(thing.room, self.layout, self.evidence)
            if not len(boxes):
                raise NoAnswerError(f"no object shows where the {reasons.room(thing.room)} is")
            return Group(-2 - np.arange(len(boxes)), boxes, sureness / sureness.max())
        return self._group(self.candidates(thing))._replace(
            is_anything=thing.name is None and thing.need is None
        )

    def _named(self, thing: Thing) -> Candidates:
        count = len(self.layout.boxes)
        kinds = self.evidence.is_a(thing.name) if thing.name else np.full(count, not thing.need)
        if count and thing.need and not (kinds >= HOLDS).any():
            suited = self.evidence.suits(thing.need)
            if isinstance(suited, Refusal):
                raise NoAnswerError(suited.reason)
            kinds = suited / max(suited.max(), 1e-9)
        everything = Candidates(np.arange(count), 1.0 * kinds, np.ones(count), np.ones(count, bool))
        if not len(found := everything[kinds >= HOLDS]):
            raise NoAnswerError(reasons.there_are(0, reasons.noun(thing)))
        # A plain "table" may be the coffee table, but only if nothing is called so.
        return found.preferring(found.kinds > HOLDS)

    def _is_relative(self, look: Look, found: Candidates) -> bool:
        """A size is judged from the boxes, unless an attribute states it."""
        is_size = lexicon.LOOKS.get(look.word) in orders.SIZE_WORDS
        return is_size and not (self.evidence.has_look(look.word)[found.rows] >= HOLDS).any()

    def _with_look(self, found: Candidates, look: Look, words: str) -> Candidates:
        chances = self.evidence.has_look(look.word)[found.rows]
        chances = 1 - chances if look.negated else chances
        is_unknown = np.isnan(chances)
        chances = np.where(is_unknown, _UNCHECKED, chances)
        if self.is_description:
            return found.weighed(_softened(chances))
        is_kept = is_unknown | (chances >= HOLDS)
        if not is_kept.any():
            raise NoAnswerError(reasons.none_is(len(found), words, look.word, look.negated))
        return found.weighed(chances, ~is_unknown)[is_kept]

    def _placed(self, found: Candidates, thing: Thing, kin: Group, words: str) -> Candidates:
        """Those in the room and the relations. A loose fit will do only when none is better."""
        details = [
            (self._fits(relation, found, kin), reasons.related(relation), relation.negated)
            for relation in thing.relations
        ]
        if thing.room:
            chances = rooms.in_room(thing.room, self._boxes(found), self.layout, self.evidence)
            details.append((Fits(chances, chances), f"in the {reasons.room(thing.room)}", False))
        is_kept, is_sure = np.ones((2, len(found)), bool)
        met = ""
        for fits, detail, negated in details:
            if self.is_description:
                found = found.weighed(_softened(fits.weighed))
                continue
            passes = is_kept & (fits.plain >= (HOLDS if negated else WILL_DO))
            if not passes.any():
                count = int(is_kept.sum())
                raise NoAnswerError(reasons.none_is(count, words, detail, negated, met))
            found = found.weighed(np.maximum(fits.weighed, 1e-3))
            is_kept, is_sure = passes, is_sure & (fits.plain >= HOLDS)
            met += f"{met and ' and'} {'not ' * negated}{detail}"
        return found[is_kept].preferring(is_sure[is_kept])

    def _fits(self, relation: Relation, found: Candidates, kin: Group) -> Fits:
        """`kin` are all of the subject's name. They compete for anchors, whatever their looks."""
        try:
            fits = self._affirmed(relation, kin)
        except NoAnswerError:
            # With no lamp anywhere, every table is without one.
            if not (self.is_description or relation.negated):
                raise
            fits = Fits(np.zeros(len(kin.rows)), np.zeros(len(kin.rows)))
        plain, weighed = (each[np.searchsorted(kin.rows, found.rows)] for each in fits)
        return Fits(1 - plain, 1 - plain) if relation.negated else Fits(plain, weighed)

    def _affirmed(self, relation: Relation, subjects: Group) -> Fits:
        name = relation.anchors[0].name if relation.anchors else None
        if name in BUILDING_PARTS and not (self.evidence.is_a(name) > HOLDS).any():
            implied = links.to_building(relation, subjects, self.layout)
            return Fits(implied, implied)
        anchors = []
        for anchor in relation.anchors or (None,):
            try:
                anchors.append(self.anchors(anchor))
            except NoAnswerError:
                if not relation.either or (not anchors and anchor is relation.anchors[-1]):
                    raise
        fits = links.fits(relation, subjects, anchors, self.layout)
        if self.is_description and relation.link not in ("far from", "is") and not relation.negated:
            # People recall what was close by better than how it stood.
            close = links.fits(Relation(link="near"), subjects, anchors, self.layout)
            return Fits(fits.plain, np.maximum(fits.weighed, 0.6 * close.weighed))
        return fits

    def _of_size(self, found: Candidates, look: Look) -> Candidates:
        if not self.is_description:
            found = _comparable(found, 2)
        fits = orders.size_fits(lexicon.LOOKS[look.word], self._boxes(found))
        fits = np.nan_to_num(1 - fits if look.negated else fits, nan=1.0)
        if self.is_description:
            return found.weighed(_WRONG_SIZE + (1 - _WRONG_SIZE) * fits)
        return found.weighed(np.maximum(fits, 1e-3)).preferring(fits >= HOLDS)

    def _picked(self, found: Candidates, pick: Pick, words: str) -> Candidates:
        needed = abs(pick.rank) or 3
        found = _comparable(found, needed)
        if self.is_description:
            found = found[found.merits >= _RIVAL * found.merits.max()]
        values = self._measured(found, pick, words).round(6)
        found, values = found[np.isfinite(values)], values[np.isfinite(values)]
        if len(found) < needed and (pick.rank or len(found) != 1):
            raise NoAnswerError(reasons.too_few(len(found), words, pick))
        ordered = np.sort(values)
        if pick.rank:
            wanted = ordered[[pick.rank - (pick.rank > 0)]]
        else:
            wanted = ordered[[(len(found) - 1) // 2, len(found) // 2]]
        return found[np.isin(values, wanted)]

    def _measured(self, found: Candidates, pick: Pick, words: str) -> Floats:
        """Infinite for one that has no place in the order."""
        boxes = self._boxes(found)
        if pick.by == "left to right":
            return (orders.rightwards if pick.rank else orders.along_row)(boxes, self.layout)
        if pick.by == "count":
            counted = pick.anchor or Thing()
            relation = Relation(link=pick.link, anchors=(counted,), reversed=pick.reversed)
            counts = links.counts(relation, self._group(found), self.anchors(counted), self.layout)
            if pick.rank < 0 and not counts.any():
                raise NoAnswerError(reasons.none_is(len(found), words, reasons.related(relation)))
            return 1.0 * counts
        if pick.by != "distance":
            return orders.measured(pick.by, boxes)
        if pick.anchor is None:
            return self.layout.ranges_m(boxes)
        anchors = self.anchors(pick.anchor)
        is_usable = (found.rows[:, None] != anchors.rows) & (anchors.weights >= _RIVAL)
        apart_m = np.where(is_usable, orders.distances_m(boxes, anchors.boxes), np.inf)
        return np.asarray(apart_m.min(axis=1))

    def _boxes(self, found: Candidates) -> Boxes:
        return self.layout.boxes[found.rows]

    def _group(self, found: Candidates) -> Group:
        return Group(found.rows, self._boxes(found), found.weights)


def is_room(thing: Thing) -> bool:
    """Whether it is the room itself, and not something in it."""
    return thing.room is not None and thing == Thing(room=thing.room)


def _comparable(found: Candidates, needed: int) -> Candidates:
    """Those that people would put in order: all chairs, and stools only if need be."""
    found = found.preferring(found.is_checked)
    is_plain = found.kinds >= _RIVAL * found.kinds.max()
    return found[is_plain] if is_plain.sum() >= needed else found


def _softened(fits: Floats) -> Floats:
    return _WRONG_DETAIL + (1 - _WRONG_DETAIL) * fits
