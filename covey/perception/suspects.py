"""The few things that are weighed in full for a goal, picked from all at a glance."""

from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.perception.association import Extents
from covey.perception.jobs import Query
from covey.perception.things import Things

_BY_DETECTOR, _BY_CHECKER = 16, 3
_LIKE_A_SURROUNDING = 0.6  # a cosine


class Glance(NamedTuple):
    """The rows of all the things that bear on one goal."""

    suspects: Ints
    landmarks: Ints  # those like something that the goal's photo shows besides its subject
    anchors: tuple["Glance", ...]

    @classmethod
    def at(cls, things: Things, query: Query) -> Self:
        looks = things.extents.embeddings
        if query.goal.kind == "photo":
            guess = 16 * (looks @ query.whole.detector)
        else:  # a thing that scores high for every word is no likelier to be this one
            guess = things.gain * (looks @ query.noun.detector) + things.bias
            guess -= 0.7 * np.log(things.score + 1e-3)
        guess += 0.5 * np.log(things.hits + 1e-3)
        checked, checker = things.checked
        chosen = np.zeros(len(things), bool)
        chosen[(-guess).argsort()[:_BY_DETECTOR]] = True
        chosen[checked[(checker @ -query.whole.checker).argsort()[:_BY_CHECKER]]] = True
        # A teammate that runs another detector has nothing that this robot's goals compare with.
        chosen &= things.gain > 0

        is_landmark = np.zeros(len(things), bool)
        for surrounding in query.surroundings:
            is_landmark |= looks @ surrounding.embedding > _LIKE_A_SURROUNDING
        anchors = tuple(cls.at(things, neighbour.query) for neighbour in query.neighbours)
        return cls(chosen.nonzero()[0], is_landmark.nonzero()[0], anchors)

    def digest(self, things: Things) -> tuple[object, ...]:
        """Equal for two moments only if nothing that bears on the goal has changed."""
        ours = (things.digests[rows].tobytes() for rows in (self.suspects, self.landmarks))
        return *ours, *(anchor.digest(things) for anchor in self.anchors)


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
    checker: Floats  # a row only for each that the checker has seen

    @classmethod
    def among(cls, things: Things, rows: Ints) -> Self:
        checked, checker = things.checked
        quality = things.check_quality[rows]
        return cls(
            rows,
            things.extents.rows(rows),
            things.gain[rows],
            things.bias[rows],
            things.score[rows],
            things.hits[rows],
            things.misses[rows],
            quality,
            checker[checked.searchsorted(rows[quality > 0])],
        )

    def checker_cosines(self, embeddings: Floats) -> Floats:
        """With one embedding or with rows of them. They are 0 for a thing that is unchecked."""
        cosines = np.zeros((len(self.rows), *embeddings.shape[:-1]), np.float32)
        cosines[self.check_quality > 0] = (embeddings @ self.checker.T).T
        return cosines
