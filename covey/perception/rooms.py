"""Where things belong: a toaster is likelier beside a stove than beside a bed."""

from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats
from covey.models.vocabulary import FOUND_IN, ROOM_SHARES, WORDS
from covey.perception.things import Things

_OUT_OF_PLACE = 0.04  # how much less likely a thing is in a room where it does not belong
_LEAST_STRENGTH = 0.08

_ROW_OF = {word: row for row, word in enumerate(WORDS) if not FOUND_IN[row].all()}
_weights = (FOUND_IN + _OUT_OF_PLACE) * ROOM_SHARES
ROOMS_OF_WORDS: Floats = _weights / _weights.sum(axis=1, keepdims=True)


class Clues(NamedTuple):
    """The things that tell what kind of room they are in, a row each."""

    xy: Floats
    radii_m: Floats
    strengths: Floats
    rooms: Floats  # the chance of each kind

    @classmethod
    def among(cls, things: Things) -> Self:
        strengths = things.strength
        labels = {
            row: label
            for row in np.flatnonzero(strengths > _LEAST_STRENGTH).tolist()
            if (label := things.leader(row).label) in _ROW_OF
        }
        rows = list(labels)
        low, high = things.extents.low[rows, :2], things.extents.high[rows, :2]
        rooms = ROOMS_OF_WORDS[[_ROW_OF[label] for label in labels.values()]]
        return cls((low + high) / 2, (high - low).max(axis=1) / 2, strengths[rows], rooms)

    def affinities(self, rooms: Floats) -> Floats:
        """How many times likelier than usual a thing of these rooms is, in each clue's room."""
        return np.asarray(self.rooms @ (rooms / ROOM_SHARES))


def shared_rooms(*each: Floats) -> Floats:
    """The rooms of a thing that stands with others, given the rooms of each alone."""
    weights = ROOM_SHARES * np.prod(np.array(each) / ROOM_SHARES, axis=0)
    return np.asarray(weights / weights.sum())
