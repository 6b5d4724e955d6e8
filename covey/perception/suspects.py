"""The few things that are weighed in full for a goal, picked from all at a glance."""

from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.perception import hearsay
from covey.perception.association import Extents
from covey.perception.jobs import Query
from covey.perception.things import Looks, Things

_BY_DETECTOR, _BY_HEARSAY, _BY_CHECKER = 16, 12, 3
_LIKE_A_SURROUNDING = 0.6  # a cosine


class Glance(NamedTuple):
    """The rows of all the things that bear on one goal."""

    suspects: Ints
    landmarks: Ints  # those like something that the goal's photo shows besides its subject
    anchors: tuple["Glance", ...]
    looks: Looks  # of all things, to the goal's detector

    @classmethod
    def at(cls, things: Things, query: Query) -> Self:
        looks = things.looks(query.detector)
        embeddings, gain, bias, share = looks
        if query.goal.kind == "photo" and query.sees_looks:
            guess = 16 * (embeddings @ query.whole.detector)
        else:  # a thing that scores high for every word is no likelier to be this one
            guess = gain * (embeddings @ query.noun.detector) + bias
            guess -= 0.7 * things.log_score
        guess += 0.5 * things.log_hits
        checked, checker = things.checked
        chosen = np.zeros(len(things), bool)
        (readable,), (heard,) = (gain > 0).nonzero(), (share < 1).nonzero()
        _choose(chosen, readable, guess[readable].astype(float), _BY_DETECTOR)
        _choose(chosen, checked, (checker @ query.whole.checker).astype(float), _BY_CHECKER)
        if len(heard):
            guess = hearsay.leads(things, heard, query) + np.log(things.strength[heard] + 1e-3)
            _choose(chosen, heard, guess, _BY_HEARSAY)

        is_landmark = np.zeros(len(things), bool)
        for surrounding in query.surroundings:
            is_landmark |= embeddings @ surrounding.embedding > _LIKE_A_SURROUNDING
        anchors = tuple(cls.at(things, neighbour.query) for neighbour in query.neighbours)
        return cls(chosen.nonzero()[0], is_landmark.nonzero()[0], anchors, looks)

    def digest(self, things: Things) -> tuple[object, ...]:
        """Equal for two moments only if nothing that bears on the goal has changed."""
        ours = (things.digests[rows].tobytes() for rows in (self.suspects, self.landmarks))
        return *ours, *(anchor.digest(things) for anchor in self.anchors)


class Landmarks(NamedTuple):
    """The things that are like something that a goal's photo shows besides its subject."""

    rows: Ints  # among all things
    extents: Extents

    @classmethod
    def among(cls, things: Things, glance: Glance) -> Self:
        return cls(glance.landmarks, _extents_of(things, glance.landmarks, glance.looks))


class Suspects(NamedTuple):
    """What is known of some things, a row each."""

    rows: Ints  # among all things
    extents: Extents
    gain: Floats
    bias: Floats
    score: Floats
    hits: Floats
    misses: Floats
    check_quality: Floats
    checked: Ints  # which of these rows the checker has seen
    checker: Floats  # a row for each of those
    share: Floats  # of the evidence that is by the goal's own detector
    hearsay_lead: Floats  # what the rest says

    @classmethod
    def among(cls, things: Things, glance: Glance, query: Query) -> Self:
        rows, looks = glance.suspects, glance.looks
        seen = looks.share[rows]
        share = seen / (hearsay.WORTH + (1 - hearsay.WORTH) * seen)
        all_checked, checker = things.checked
        quality = things.check_quality[rows]
        (checked,) = quality.nonzero()
        return cls(
            rows,
            _extents_of(things, rows, looks),
            looks.gain[rows],
            looks.bias[rows],
            things.score[rows],
            things.hits[rows],
            things.misses[rows],
            quality,
            checked,
            checker.take(all_checked.searchsorted(rows[checked]), axis=0),
            share,
            hearsay.leads(things, rows, query) if (share < 1).any() else np.zeros(len(rows)),
        )

    def checker_cosines(self, embeddings: Floats) -> Floats:
        """With one embedding or with rows of them. They are 0 for a thing that is unchecked."""
        cosines = np.zeros((len(self.rows), *embeddings.shape[:-1]), np.float32)
        cosines[self.checked] = (embeddings @ self.checker.T).T
        return cosines


def _extents_of(things: Things, rows: Ints, looks: Looks) -> Extents:
    return Extents(things.extents.low, things.extents.high, looks.embeddings).rows(rows)


@compiled
def _choose(chosen: Mask, rows: Ints, guesses: Floats, count: int) -> None:
    """Mark so many of `rows`, by the highest of their `guesses`."""
    left = guesses.copy()
    for _ in range(min(count, len(rows))):
        best = 0
        for n in range(len(left)):
            if left[n] > left[best]:
                best = n
        chosen[rows[best]], left[best] = True, -np.inf
