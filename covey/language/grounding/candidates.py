"""The objects that a phrase may still mean."""

from dataclasses import dataclass, replace

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.core.errors import CoveyError

_TIE = 0.97  # weights this close to the best are equal to it


class NoAnswerError(CoveyError):
    """Nothing fits the phrase. The message says at which of its words."""


@dataclass(frozen=True)
class Candidates:
    rows: Ints
    kinds: Floats  # the chance that each is the thing named
    merits: Floats  # how well each fits the details, from 0 to 1
    is_checked: Mask  # every detail was checked, and holds

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: Mask | Ints) -> "Candidates":
        return Candidates(
            self.rows[kept], self.kinds[kept], self.merits[kept], self.is_checked[kept]
        )

    def weighed(self, factors: Floats, is_checked: Mask | bool = True) -> "Candidates":
        return replace(self, merits=self.merits * factors, is_checked=self.is_checked & is_checked)

    def preferring(self, is_better: Mask) -> "Candidates":
        """Only the better ones, if there are any."""
        return self[is_better] if is_better.any() else self

    @property
    def weights(self) -> Floats:
        """How likely each is to be the one meant, with the likeliest at 1.

        The power lets an exact label that fits the details at all beat a narrower one.
        """
        weights = self.merits * (self.kinds / self.kinds.max()) ** 6
        return np.asarray(weights / weights.max())

    @property
    def leaders(self) -> "Candidates":
        """The best, and those that fit as well."""
        return self[self.weights >= _TIE]
