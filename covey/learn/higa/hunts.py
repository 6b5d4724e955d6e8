"""What becomes of one goal in the fast simulator, at rates like the modelled perception's."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from covey.coordination.claims import CLAIM, SURE
from covey.coordination.unsearched import recognition_range_m
from covey.learn.higa.flats import Flat

_CATEGORY_SHARE = 1 / 3  # of goals, for which any instance counts
_HOPELESS_SHARE = 0.1  # of goals, which are seen and never recognised
_DOUBTFUL_SHARE = 0.45  # of claims
_AT_ONCE_SHARE = 0.45  # of true sightings, which need no examining
_LOOK_ALIKES = 2.0  # a goal, on average
_DOUBTFUL, _CERTAIN, _GLIMPSE, _LOOK_ALIKE = (CLAIM, SURE), (SURE, 1), (0.25, 0.9), (0.1, 0.5)
_RANGES = (0.8, 2.0)  # at which a thing is noticed, in those at which a robot counts on it
_LEAST_SIGHTING = 0.3
_PUT_RIGHT_SHARE = 0.2


@dataclass
class Hunt:
    """Things are the flat's rows. All luck is drawn at the start, so assigners can be paired."""

    id: str
    word_of: int  # a thing of its word
    range_m: float
    targets: list[int]
    certainty: float  # of a target that has been examined, and 0 if that never convinces
    unseen: dict[int, tuple[float, float]]  # things that catch the eye: their promise, and how near
    leads: dict[int, float] = field(default_factory=dict)
    is_claimed: bool = False

    @classmethod
    def drawn(cls, id: str, flat: Flat, thing: int, rng: np.random.Generator) -> "Hunt":
        alike = np.flatnonzero(flat.words == flat.words[thing]).tolist()
        targets = alike if rng.random() < _CATEGORY_SHARE else [thing]
        certainty = rng.uniform(*_DOUBTFUL if rng.random() < _DOUBTFUL_SHARE else _CERTAIN)
        certainty *= rng.random() >= _HOPELESS_SHARE
        promises = {
            other: rng.uniform(*_LOOK_ALIKE)
            for other in rng.integers(len(flat.words), size=rng.poisson(_LOOK_ALIKES)).tolist()
        }
        for target in targets if certainty else ():
            promises[target] = (
                certainty if rng.random() < _AT_ONCE_SHARE else rng.uniform(*_GLIMPSE)
            )
        range_m = recognition_range_m(flat.sizes_m[thing])
        unseen = {each: (p, range_m * rng.uniform(*_RANGES)) for each, p in promises.items()}
        return cls(id, thing, range_m, targets, certainty, unseen)

    @property
    def is_open(self) -> bool:
        return not self.is_claimed or self.certainty < SURE

    @property
    def doubt(self) -> float:
        if self.is_claimed or self.certainty in self.leads.values():
            return _PUT_RIGHT_SHARE * (1 - self.certainty) * (self.certainty < SURE)
        return 1.0

    @property
    def is_sighted(self) -> bool:
        """Truly, and not by a look-alike."""
        return any(thing in self.targets and self.is_sighting(thing) for thing in self.leads)

    def is_sighting(self, thing: int) -> bool:
        return self.leads[thing] >= _LEAST_SIGHTING

    def notice(self, distances_m: Mapping[int, float]) -> list[int]:
        """Take a view that holds things at these distances, and return the new leads."""
        new = [t for t, (_, near_m) in self.unseen.items() if distances_m.get(t, np.inf) < near_m]
        self.leads |= {thing: self.unseen.pop(thing)[0] for thing in new}
        return new

    def visit(self, thing: int) -> None:
        """Examine a lead, or claim it if that has been done."""
        if thing not in self.targets or not self.certainty:
            del self.leads[thing]
        elif self.leads[thing] != self.certainty:
            self.leads[thing] = self.certainty
        else:
            self.is_claimed, self.leads, self.unseen = True, {}, {}

    def needs_examining(self, thing: int) -> bool:
        return self.leads[thing] != self.certainty
