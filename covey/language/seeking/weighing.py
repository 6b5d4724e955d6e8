"""How likely each thing is to be the one that a query means.

The query is matched as `covey ask` would match it, in several suppositions. In the usual one, all
that is likely is true. An answer is surer if it also holds with only the surest anchors, and less
sure if it needs doubtful ones. A doubtful thing that would change the answer is worth a look.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.core.geometry import Box, Point2, Pose
from covey.language.grounding import Matcher, NoAnswerError
from covey.language.places import PlaceBelief, locate
from covey.language.query import Clause, Place, Thing
from covey.language.seeking.inventory import LIKELY, Entry, Supposition
from covey.language.seeking.wants import Wants, is_size
from covey.perception.candidates import Candidate

# The least probability of an anchor, and what an answer that needs such anchors is then worth.
_SURE_ANCHORS = 0.7, 1.0
_LIKELY_ANCHORS = LIKELY, 0.78
_DOUBTFUL_ANCHORS = (0.2, 0.7), (0.08, 0.58)
_PLACE_WORTH = 0.95
_FITS, _WORTH_OF_FITS = (0.1, 0.3, 0.6), (0.3, 0.62, 1.0)
_UNCHECKED_LOOK = 0.8  # the worth of a look that the models do not see, if it cannot be checked
_WRONG_DETAIL = 0.6  # of a description
_DESCRIBED = 0.78  # the worth of a description's best thing, unless all its details hold
_OUTRANKED = 0.3
_MOST_TRIED = 6
_CLOSE = ("on", "in", "under", "above", "near", "with", "between")
_TIED_ODDS = 3.0  # how much likelier a thing is what it seems, for being where it was said to be
_UNSEEN_ANCHOR_HOPE = 0.3  # that a look at a thing shows what it is said to be by


class Located(NamedTuple):
    """Where a command's place may be, and the chance that its anchors are what they seem."""

    belief: PlaceBelief
    probability: float


class Disc(NamedTuple):
    center: Point2
    radius_m: float


@dataclass(frozen=True)
class Weighing:
    wants: Wants
    entries: Sequence[Entry]
    clues: Sequence[Candidate]  # to rooms
    vantage: Pose

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The likeliest first. An anchor that is worth a look has no probability, only hope."""
        found = {each.box: each for each in (*self._anchors_to_examine(), *self._subjects())}
        return sorted(found.values(), key=lambda each: (-each.probability, -each.hope))

    @cached_property
    def located(self) -> Located | None:
        return next(self.locations(), None)

    def locations(self) -> Iterator[Located]:
        """The surest first."""
        target = self.wants.query.target
        if self.wants.subject:
            return
        if isinstance(target, Thing):
            target = Place(clauses=(Clause(link="near", anchors=(target,)),))
        for least, worth in (_SURE_ANCHORS, _LIKELY_ANCHORS, _DOUBTFUL_ANCHORS[0]):
            # Listed objects are unchecked, so a room that only they tell of is doubtful.
            clues = self.clues if least < LIKELY or self.wants.is_in_room else ()
            supposition = Supposition(self._true_from(least), clues, self.vantage)
            try:
                belief = locate(target, supposition.matcher(is_description=False))
            except NoAnswerError:
                continue
            yield Located(belief, worth * (_PLACE_WORTH if self.wants.things else 1.0))

    @cached_property
    def contested(self) -> Disc | None:
        """Where a thing that has not been seen yet would be a better answer."""
        subject = self.wants.subject
        compared = list(filter(_is_compared, self.wants.things))
        if subject and self.wants.query.is_description:
            is_plain = any(worth > _DESCRIBED for worth in self._usual.values())
            return None if is_plain else Disc(self.vantage.xy, math.inf)
        if not compared:
            return None
        if subject and compared == [subject] and self._usual and (disc := self._nearer(subject)):
            return disc
        return Disc(self.vantage.xy, math.inf)

    @cached_property
    def _usual(self) -> dict[Box, float]:
        return self._answers(self._true_from(LIKELY))

    @cached_property
    def _worths(self) -> dict[Box, float]:
        """Of each likely subject that is an answer in any of the suppositions."""
        surest = self._answers_from(_SURE_ANCHORS[0])
        worths = {
            box: max(_LIKELY_ANCHORS[1] * worth, min(worth, surest.get(box, 0.0)))
            for box, worth in self._usual.items()
        }
        for least, share in _DOUBTFUL_ANCHORS:
            share *= _OUTRANKED if max(worths.values(), default=0) > _DESCRIBED else 1
            for box, worth in self._answers_from(least).items():
                worths.setdefault(box, share * worth)
        return worths

    def _subjects(self) -> list[Candidate]:
        subjects = [entry for entry in self.entries if entry.phrase == self.wants.subject]
        worths, usual = dict(self._worths), self._true_from(LIKELY)
        for entry in _most_hopeful(subjects):
            worths[entry.seen.box] = self._answers([*usual, entry]).get(entry.seen.box, 0.0)
        needs_anchor = len(self.wants.things) > 1 and not self._usual
        least_hoped = _UNSEEN_ANCHOR_HOPE if needs_anchor else 0.0
        return [
            self._candidate(entry, worths.get(entry.seen.box, 0.0), least_hoped)
            for entry in subjects
        ]

    def _candidate(self, entry: Entry, worth: float, least_hoped: float) -> Candidate:
        seen, looks = entry.seen, self._worth_of_looks(entry)
        if worth >= _DESCRIBED and _is_tied(entry.phrase):
            now, hope = (with_odds(each, _TIED_ODDS) for each in (seen.probability, seen.hope))
            seen = replace(seen, probability=now, hope=hope)
        hoped_looks = looks if seen.checked else math.sqrt(looks)
        return replace(
            seen,
            probability=seen.probability * looks * worth * entry.fit,
            hope=seen.hope * hoped_looks * max(worth, least_hoped) * entry.fit,
            at_most=seen.at_most * worth,
        )

    def _worth_of_looks(self, entry: Entry) -> float:
        worth = 1.0
        for looks, chance in entry.looks.items():
            least = 0.0 if looks.can_be_checked else _UNCHECKED_LOOK
            least = max(least, _WRONG_DETAIL + 0.25) if self.wants.query.is_description else least
            worth *= least + (1 - least) * (1 - chance if looks.negated else chance)
        return worth

    def _anchors_to_examine(self) -> list[Candidate]:
        usual, doubtful = self._true_from(LIKELY), _most_hopeful(self._anchors)
        if self.wants.subject is None:
            is_wanting = not self.located or self.located.probability < _PLACE_WORTH
            doubtful = _most_hopeful(self._anchors, _SURE_ANCHORS[0]) if is_wanting else []
        elif self._usual:
            doubtful = [
                entry
                for entry in doubtful
                if self._answers([*usual, entry]).keys() != self._usual.keys()
            ]
        else:  # its subject may be too small to show from afar
            doubtful = [*doubtful, *(entry for entry in self._anchors if entry in usual)]
        return [
            replace(entry.seen, probability=0.0, at_most=0.0, hope=self._hope_at(entry))
            for entry in doubtful
        ]

    def _hope_at(self, anchor: Entry) -> float:
        is_likely = self.wants.subject and anchor.seen.probability >= LIKELY
        return anchor.seen.hope * (_UNSEEN_ANCHOR_HOPE if is_likely else 1.0)

    @cached_property
    def _anchors(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.phrase != self.wants.subject]

    def _true_from(self, least_for_anchors: float) -> list[Entry]:
        subject = self.wants.subject
        return [
            entry
            for entry in self.entries
            if (
                entry.seen.probability >= LIKELY
                if entry.phrase == subject
                else entry.seen.probability * entry.fit >= least_for_anchors
            )
        ]

    def _answers_from(self, least_for_anchors: float) -> dict[Box, float]:
        true = self._true_from(least_for_anchors)
        return self._usual if true == self._true_from(LIKELY) else self._answers(true)

    def _matcher(self, true: list[Entry]) -> tuple[Matcher, list[Box]]:
        supposition = Supposition(true, self.clues, self.vantage, guesses_fronts=True)
        return supposition.matcher(self.wants.query.is_description), supposition.boxes

    def _answers(self, true: list[Entry]) -> dict[Box, float]:
        """From 0 to 1, how well each fits. A loose fit is worth too little to end the search."""
        if not (subject := self.wants.subject):
            return {}
        matcher, boxes = self._matcher(true)
        try:
            found = matcher.candidates(subject)
        except NoAnswerError:
            return {}
        ranks = found.merits / found.merits.max()
        if self.wants.query.is_description:
            worths = ranks * (1.0 if found.merits.max() >= _FITS[-1] else _DESCRIBED)
        else:
            worths = np.sqrt(ranks) * np.interp(found.merits, _FITS, _WORTH_OF_FITS)
        return dict(zip((boxes[row] for row in found.rows), worths.tolist(), strict=True))

    def _nearer(self, subject: Thing) -> Disc | None:
        """For "the nearest", it is enough to have seen all that is nearer."""
        pick = subject.pick
        if not pick or pick.by != "distance" or pick.rank < 1 or any(map(is_size, subject.looks)):
            return None
        anchors = self._matcher(self._true_from(LIKELY))[0].anchors(pick.anchor).boxes
        apart_m = anchors.distances_m(np.array([next(iter(self._usual)).xy]))[:, 0]
        x, y = anchors.xy[apart_m.argmin()].tolist()
        return Disc((x, y), float(apart_m.min()))


def _is_compared(thing: Thing) -> bool:
    return thing.pick is not None or any(map(is_size, thing.looks))


def _is_tied(thing: Thing) -> bool:
    """Whether it is said to be at something, as few things happen to be."""
    return any(r.link in _CLOSE and r.anchors and not r.negated for r in thing.relations)


def with_odds(probability: float, times: float) -> float:
    return times * probability / (1 + (times - 1) * probability)


def _most_hopeful(entries: Sequence[Entry], under: float = LIKELY) -> list[Entry]:
    doubtful = (entry for entry in entries if entry.seen.probability < under)
    return sorted(doubtful, key=lambda entry: -entry.seen.hope)[:_MOST_TRIED]
