"""What the models would make of a goal's photo: its subject, and the things around that."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.models.vocabulary import Embeddings
from covey.perception.jobs import Surrounding
from covey.perception.reading import Pictured
from covey.perception.records import unit
from covey.sim.modelled.glimpses import Named, Placed
from covey.sim.modelled.impressions import Impressions

_NEIGHBOURS = 6
# In its own flat a surrounding is more like something in memory, such as a part seen from the same
# side, than like any neighbour's typical embedding. This power matches the survey's median.
_SHARPENING = 0.35


class Stranger(NamedTuple):
    """A thing that is not in the scene."""

    model_id: str
    category: str = ""
    look: str = ""


def picture(
    thing: Named, goal_id: str, objects: Sequence[Placed], impressions: Impressions
) -> Pictured:
    """It goes as well or as badly as one of the survey's photos did."""
    index = next((index for index, one in enumerate(objects) if one is thing), None)
    instance: Hashable = goal_id if index is None else index
    rng, photos = impressions.dice.generator("photo", instance), impressions.table.photos
    like = rng.integers(len(photos.qualities))
    reading, crop = impressions.photo(thing, instance, photos.qualities[like])
    embedding, gain, _ = impressions.unpacked(reading, instance)

    near: Sequence[Named] = (
        list(_elsewhere(thing, objects, impressions, rng))
        if index is None
        else neighbours(objects[index], objects)
    )
    power = 1.0 if index is None else _SHARPENING
    surroundings: list[Surrounding] = []
    for score, rank, cosine in photos.surroundings[like]:
        if score and near:
            other = _blurred(near[int(rank) % len(near)], max(cosine, 0) ** power, impressions, rng)
            widened = impressions.unpacked(other, (instance, len(surroundings)))[0]
            surroundings.append(Surrounding(widened, float(score)))
    return Pictured(Embeddings(embedding, crop), float(gain), tuple(surroundings))


def neighbours(thing: Placed, objects: Sequence[Placed]) -> list[Placed]:
    """The nearest first."""

    def gap_m(other: Placed) -> float:
        gaps_m = np.maximum(thing.box.low - other.box.high, other.box.low - thing.box.high)
        return float(np.linalg.norm(gaps_m.clip(min=0)))

    return sorted((other for other in objects if other is not thing), key=gap_m)[:_NEIGHBOURS]


def _elsewhere(
    thing: Named, objects: Sequence[Placed], impressions: Impressions, rng: np.random.Generator
) -> Iterator[Stranger]:
    """Its neighbours in another flat: the kinds that stand by such a thing here, in any model."""
    furniture = impressions.table.furniture
    if kin := [one for one in objects if one.category == thing.category] or objects:
        for other in neighbours(kin[int(rng.integers(len(kin)))], objects):
            models = furniture.ids[furniture.categories == other.category]
            yield Stranger(str(rng.choice(models)) if len(models) else "", other.category)


def _blurred(
    thing: Named, cosine: float, impressions: Impressions, rng: np.random.Generator
) -> Floats:
    """A reading that is only so much like the thing's, and otherwise like some real stray box."""
    table = impressions.table
    own = typical_direction(impressions.character(thing).detector, table.detector.base)
    stray = rng.choice(table.parts.readings)[:-2]
    apart = unit(stray - stray @ own * own)
    return np.append(cosine * own + np.sqrt(1 - cosine**2) * apart, (0, 0))


def typical_direction(axes: Floats, base: Floats) -> Floats:
    """Of a thing's reduced detector embedding."""
    return unit((base[0] + axes[0])[:-2])
