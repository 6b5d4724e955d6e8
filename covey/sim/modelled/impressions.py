"""What the models make of each thing: the same for all the robots of an episode."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.sim.modelled.dice import Dice, Occasion
from covey.sim.modelled.glimpses import SIDES, Named
from covey.sim.modelled.table import Rate, Response, Table


class Character(NamedTuple):
    """How a furniture model strikes the models. For one that was not surveyed, it is drawn."""

    row: int
    detector: Floats
    checker: Floats
    found_offset: float
    parts_offset: float


class Impressions:
    """Embeddings here are in the table's reduced spaces."""

    def __init__(self, table: Table, seed: int) -> None:
        self.table = table
        self.dice = Dice(seed)
        self._reading_size = table.detector.base.shape[1]
        self._characters: dict[str, Character] = {}

    def character(self, thing: Named) -> Character:
        if thing.model_id not in self._characters:
            self._characters[thing.model_id] = self._draw_character(thing)
        return self._characters[thing.model_id]

    def error(
        self, response: Response, conditions: Floats, signal: Floats, occasion: Occasion
    ) -> Floats:
        return response.error(conditions, signal, self._normals(response, occasion))

    def crop(
        self,
        response: Response,
        conditions: Floats,
        signal: Floats,
        occasion: Occasion,
        misreading: Floats,
    ) -> Floats:
        """What misled the detector, by `misreading`, tends to mislead the checker too."""
        return (
            response.expected(conditions, signal)
            + response.coupling * misreading @ self.table.checker_from_detector
            + self.error(response, conditions, signal, occasion)
        )

    def vista(self, signals: Sequence[Floats], sizes_px: Sequence[float], at: Occasion) -> Floats:
        response, plain = self.table.vista, np.ones(1)
        signal = mixture(np.reshape(signals, (-1, response.base.shape[1])), np.array(sizes_px))
        return response.expected(plain, signal) + self.error(response, plain, signal, at)

    def photo(self, thing: Named, instance: Hashable) -> tuple[Floats, Floats]:
        """The reading and the crop's embedding, as good or as poor as some real photo's were."""
        table, character = self.table, self.character(thing)
        rng = self.dice.generator("photo", instance)
        strengths, scales = rng.choice(table.photos.qualities).reshape(2, 2)
        occasion = Occasion.of(thing.model_id, instance, int(rng.integers(SIDES)), "photo")
        misreading, blur = (
            scale * response.noise.of(self._normals(response, occasion), np.zeros(1))
            for scale, response in zip(scales, (table.detector, table.crop), strict=True)
        )
        reading, crop = np.split(table.photos.base, [self._reading_size])
        followed = table.crop.coupling * misreading @ table.checker_from_detector
        return (
            reading + strengths[0] * character.detector + misreading,
            crop + strengths[1] * character.checker + followed + blur,
        )

    def _normals(self, response: Response, occasion: Occasion) -> Floats:
        purpose = "detector" if response is self.table.detector else "checker"
        return self.dice.persistent(response.noise.draws, purpose, occasion, response.persistence)

    def _draw_character(self, thing: Named) -> Character:
        furniture = self.table.furniture
        same = np.flatnonzero(furniture.ids == thing.model_id)
        kin = np.flatnonzero(furniture.categories == thing.category)
        row = int([*same, *kin, len(furniture.ids) - 1][0])
        rng = self.dice.generator("model", thing.model_id)
        signals = furniture.signals[row]
        surprises = furniture.surprise.of(rng.standard_normal(furniture.surprise.draws), signals)
        novelty = furniture.novelty[row] if len(same) else np.ones(2)
        sizes = self._reading_size, len(signals) - self._reading_size
        detector, checker = np.split(signals + np.repeat(novelty, sizes) * surprises, sizes[:1])

        def offset(rate: Rate) -> float:
            return rng.normal(rate.offsets[row], rate.doubts[row])

        return Character(
            row, detector, checker, offset(self.table.found), offset(self.table.parts.rate)
        )


def mixture(signals: Floats, sizes_px: Floats) -> Floats:
    """The signal of a whole view. Large things count most, and drown out small ones."""
    weights = (sizes_px / 100) ** 1.5
    return np.asarray(weights @ signals / (1 + np.linalg.norm(weights)))
