"""How well a place suits a goal, going by the things that are in sight from it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import distance

from covey.core.arrays import Floats, Ints
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import FloorGrid
from covey.navigation.sightlines import in_sight
from covey.perception.rooms import Clues

_FADE_M = 1.5
_NO_CLUE_STRENGTH = 0.5  # what the clues must outweigh


def room_odds(
    floor: FloorGrid, at_eye_level: Ints, clues: Clues, rooms: Sequence[Floats], places: Floats
) -> Floats:
    """For goals that belong in these `rooms`, of shape (goals, places). 1 is no idea."""
    gaps_m = (distance.cdist(places, clues.xy) - clues.radii_m).clip(min=0)
    is_seen = in_sight(
        at_eye_level, floor.cells_of(places), floor.cells_of(clues.xy), clues.radii_m / VOXEL_M
    )
    weights = is_seen * clues.strengths * np.exp(-gaps_m / _FADE_M)
    affinities = np.reshape([clues.affinities(each) for each in rooms], (len(rooms), len(clues.xy)))
    return np.asarray(
        (affinities @ weights.T + _NO_CLUE_STRENGTH) / (weights.sum(axis=1) + _NO_CLUE_STRENGTH)
    )
