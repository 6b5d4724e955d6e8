"""Rooms, as the things in them tell: where a stove and a fridge stand is a kitchen."""

import numpy as np

from covey.core.arrays import Floats
from covey.language.grounding.boxes import Boxes, Layout
from covey.language.grounding.evidence import Evidence
from covey.language.grounding.relations import HOLDS, gaps_m, inside

_FADING_M = 0.8  # a clue's weight falls by e over this distance
_NO_CLUE = 0.004  # the weight of doubt, which equals that of a sure clue 4.4 m away
_UNTOLD = 0.3  # the chance where nothing tells, which ranks and does not exclude
_ROOM_REACH_M = 3.5
_LEAST_ROOM_M = 1.5


def in_room(room: str, subjects: Boxes, layout: Layout, evidence: Evidence) -> Floats:
    """The chance that each is in such a room."""
    if len(listed := _listed(room, layout, evidence)):
        return np.asarray(inside(subjects, listed).max(axis=1))
    chances = evidence.tells_of(room)
    is_clue = ~np.isnan(chances)
    clues, chances = layout.boxes[is_clue], chances[is_clue]
    weights = np.exp(-gaps_m(subjects, clues) / _FADING_M)
    # What a thing says of its own room counts for less, since "the bedroom's TV" may be meant.
    weights[subjects.distances_m(clues.xy) == 0] = 0.05
    # A clue that suits three kinds of room speaks faintly for each, and not against them.
    spoken_for, against = weights @ chances, weights @ (chances == 0)
    return np.asarray((spoken_for + _UNTOLD * _NO_CLUE) / (spoken_for + against + _NO_CLUE))


def rooms(room: str, layout: Layout, evidence: Evidence) -> tuple[Boxes, Floats]:
    """Each room of this kind, centred on the things that tell of it, and how sure it is."""
    if len(listed := _listed(room, layout, evidence)):
        return listed, np.ones(len(listed))
    chances = np.nan_to_num(evidence.tells_of(room))
    clues, chances = layout.boxes[chances > 0], chances[chances > 0] ** 2
    # A room grows from a thing that belongs there most: a stove, if there is one, and not a bowl.
    is_seed = chances >= 0.9 * chances.max(initial=0)
    is_close = clues.distances_m(clues.xy) < _ROOM_REACH_M
    centers, sizes, strengths = [], [], []
    while chances[is_seed].any():
        seed = np.argmax((is_close @ chances) * (is_seed & (chances > 0)))
        weights = chances * is_close[seed]
        centers.append(np.average(clues.centers, axis=0, weights=weights))
        members = clues[weights > 0]
        sizes.append(members.high.max(axis=0) - members.low.min(axis=0))
        strengths.append(weights.sum())
        chances = chances - weights
    found = Boxes(
        np.reshape(centers, (-1, 3)), np.reshape(sizes, (-1, 3)), np.full(len(sizes), np.nan)
    )
    sureness = np.array(strengths) / (np.array(strengths) + HOLDS)
    return found[sureness >= HOLDS], sureness[sureness >= HOLDS]


def _listed(room: str, layout: Layout, evidence: Evidence) -> Boxes:
    is_named = evidence.is_room(room) >= HOLDS
    return layout.boxes[is_named & (layout.boxes.sizes[:, :2].min(axis=1) >= _LEAST_ROOM_M)]
