"""What the models make of each thing: the same for all the robots of an episode."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.models.catalogue import CHECKER, DETECTOR
from covey.perception.records import unit
from covey.sim.modelled.dice import Dice, Occasion
from covey.sim.modelled.glimpses import Named
from covey.sim.modelled.spaces import REST, widened
from covey.sim.modelled.table import SCALAR_WEIGHT, Rate, Response, Table, Texts, axes_of

_PERSON = "person"
_PERSON_LENGTHS = 0.3, 0.3  # these give about the real models' scores for the simulated people


class Character(NamedTuple):
    """How a furniture model strikes the models. For one that was not surveyed, it is drawn."""

    row: int
    detector: Floats  # its `axes_of`
    checker: Floats
    found_offset: float
    parts_offset: float
    parts: Ints  # its rows of `Parts`


class Impressions:
    """The detector's readings stay reduced until `unpacked`. The checker's come out finished."""

    def __init__(self, table: Table, seed: int) -> None:
        self.table = table
        self.dice = Dice(seed)
        self._reading_size = table.detector.base.shape[1]
        self._characters: dict[str, Character] = {}

    def character(self, thing: Named) -> Character:
        if thing.model_id not in self._characters:
            self._characters[thing.model_id] = self._draw_character(thing)
        return self._characters[thing.model_id]

    def misreading(self, conditions: Floats, axes: Floats, at: Occasion) -> Floats:
        return self._error(self.table.detector, conditions, axes, at)

    def crop(
        self, response: Response, conditions: Floats, axes: Floats, at: Occasion, misreading: Floats
    ) -> Floats:
        """What misled the detector tends to mislead the checker too."""
        reduced = response.expected(conditions, axes) + self._error(response, conditions, axes, at)
        return self._finished(response, reduced + self._followed(response, misreading), at)

    def vista(self, things: Sequence[Named], sizes_px: Sequence[float], at: Occasion) -> Floats:
        response, plain = self.table.vista, np.ones(1)
        signals = [self.character(thing).checker[0] for thing in things]
        axes = mixture(np.reshape(signals, (-1, response.base.shape[1])), np.array(sizes_px))[None]
        reduced = response.expected(plain, axes) + self._error(response, plain, axes, at)
        return self._finished(response, reduced, at)

    def photo(self, thing: Named, instance: Hashable, quality: Floats) -> tuple[Floats, Floats]:
        """The reading and the crop's embedding, for a row of `Photos.qualities`."""
        table, character = self.table, self.character(thing)
        strengths, scales = quality.reshape(2, 2)
        at = Occasion.of(thing.model_id, instance, 0, "photo")

        def noise(response: Response, axes: Floats) -> Floats:
            axes = np.vstack([0 * axes[0], axes[1:]])  # the strength is drawn already
            return response.noise.of(self._normals(response, at)[:-1], axes)

        misreading = scales[0] * noise(table.detector, character.detector)
        reading, crop = np.split(table.photos.base, [self._reading_size])
        crop = crop + strengths[1] * character.checker[0] + self._followed(table.crop, misreading)
        return (
            reading + strengths[0] * character.detector[0] + misreading,
            self._finished(table.crop, crop + scales[1] * noise(table.crop, character.checker), at),
        )

    def unpacked(self, readings: Floats, about: Hashable) -> tuple[Floats, Floats, Floats]:
        """The detector's embeddings, gains and biases."""
        rest = self.dice.normals(readings[..., 0].size * REST, "rest", about)
        rest = rest.reshape(*readings.shape[:-1], REST)
        log_gains, biases = readings.T[-2:] / SCALAR_WEIGHT
        reduced = self.table.kept[0] * unit(readings[..., :-2])
        return widened(reduced, DETECTOR, rest), np.exp(log_gains), biases

    def _error(self, response: Response, conditions: Floats, axes: Floats, at: Occasion) -> Floats:
        return response.error(conditions, axes, self._normals(response, at))

    def _normals(self, response: Response, at: Occasion) -> Floats:
        purpose = "detector" if response is self.table.detector else "checker"
        return self.dice.persistent(response.noise.draws + 1, purpose, at, response.persistence)

    def _followed(self, response: Response, misreading: Floats) -> Floats:
        return np.asarray(response.coupling * misreading @ self.table.checker_from_detector)

    def _finished(self, response: Response, reduced: Floats, at: Occasion) -> Floats:
        shares = response.rest_by_model, 1 - response.rest_by_model
        draws = [self.dice.normals(REST, "rest", key) for key in (at.model, at.view)]
        return widened(self.table.kept[1] * unit(reduced), CHECKER, np.sqrt(shares) @ draws)

    def _draw_character(self, thing: Named) -> Character:
        furniture = self.table.furniture
        same = np.flatnonzero(furniture.ids == thing.model_id)
        kin = np.flatnonzero(furniture.categories == thing.category)
        row = int([*same, *kin, len(furniture.ids) - 1][0])
        rng = self.dice.generator("model", thing.model_id)
        signals, look_alikes = furniture.signals[row], furniture.signals[furniture.look_alikes[row]]
        normals = rng.standard_normal(furniture.surprise.draws)
        surprises = furniture.surprise.of(normals, axes_of(signals, look_alikes))
        novelty = furniture.novelty[row] if len(same) else np.ones(2)
        if thing.category == _PERSON:
            signals, novelty = _persons_signals(self.table.texts), np.zeros(2)
        sizes = self._reading_size, len(signals) - self._reading_size
        axes = axes_of(signals + np.repeat(novelty, sizes) * surprises, look_alikes)
        detector, checker = np.split(axes, sizes[:1], axis=1)

        def offset(rate: Rate) -> float:
            return float(rng.normal(rate.offsets[row], rate.doubts[row]))

        offsets = offset(self.table.found), offset(self.table.parts.rate)
        parts = np.flatnonzero(self.table.parts.hosts == furniture.donors[row])
        return Character(row, detector, checker, *offsets, parts)


def _persons_signals(texts: Texts) -> Floats:
    """The survey saw no people, so theirs lead toward the word. They move no gain or bias."""
    row = texts.phrases.tolist().index(_PERSON)
    detector, checker = (
        length * unit(words[row] - words.mean(axis=0))
        for words, length in zip((texts.detector, texts.checker), _PERSON_LENGTHS, strict=True)
    )
    return np.concatenate([detector, (0, 0), checker])


def mixture(signals: Floats, sizes_px: Floats) -> Floats:
    """The signal of a whole view. Large things count most, and drown out small ones."""
    weights = (sizes_px / 100) ** 1.5
    return np.asarray(weights @ signals / (1 + np.linalg.norm(weights)))
