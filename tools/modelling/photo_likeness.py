"""Makes a modelled photo as like the best sighting of its subject as a real one is.

Much of what sets a photo apart from its model's mean is its viewpoint, which some sighting shares.
Independent noise cannot, so a part of the photos' noise is taken away.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.perception.jobs import Detect, Detection, Embed
from covey.perception.reading import Pictured
from covey.sim.modelled.glimpses import REAL_PX, Glimpse, Shot
from covey.sim.modelled.impressions import Impressions
from covey.sim.modelled.photos import picture
from covey.sim.modelled.table import Table
from tools.modelling.houses import WHOLE, House, sort_boxes, views_of
from tools.modelling.rates import stand_in_for

_CUTS = np.linspace(0, 0.6, 13)  # of the scale of the photos' noise


class _Sightings(NamedTuple):
    """Embeddings of each object's boxes, by the object's index."""

    detector: dict[int, list[Floats]]
    checker: dict[int, list[Floats]]


def with_photos_matched(table: Table, houses: Sequence[House]) -> Table:
    real, modelled = zip(*(_sightings(house, table) for house in houses), strict=True)
    wanted = _likeness([house.photos for house in houses], real)
    tried = [
        _likeness([_photos(house, _cut(table, cut)) for house in houses], modelled) for cut in _CUTS
    ]
    return _cut(table, _CUTS[np.abs(np.array(tried) - wanted).argmin(axis=0)])


def _cut(table: Table, cuts: Floats) -> Table:
    """The poorest photos stay nearly as poor."""
    qualities = table.photos.qualities.copy()
    qualities[:, 2:] = np.sqrt((qualities[:, 2:] ** 2 - cuts**2).clip(min=0))
    return table._replace(photos=table.photos._replace(qualities=qualities))


def _photos(house: House, table: Table) -> dict[int, Pictured]:
    objects, impressions = house.tour.objects, Impressions(table, house.tour.seed)
    return {index: picture(objects[index], "", objects, impressions) for index in house.photos}


def _likeness(photos: Sequence[dict[int, Pictured]], sightings: Sequence[_Sightings]) -> Floats:
    """By each model, the median over the photos of the cosine to the likest sighting."""

    def best(model: int) -> Iterator[float]:
        for of_house, seen in zip(photos, sightings, strict=True):
            for index in of_house.keys() & seen[model].keys():
                yield np.max(seen[model][index] @ of_house[index].looks[model])

    return np.array([np.median(list(best(model))) for model in range(2)])


def _sightings(house: House, table: Table) -> tuple[_Sightings, _Sightings]:
    """Real and modelled, with the same objects checked on the same frames."""
    stand_in = stand_in_for(house.tour, table, house.tour.seed, {})
    crops = {(check.keyframe, check.box_px): check.embedding for check in house.checks}
    real, modelled = (_Sightings(defaultdict(list), defaultdict(list)) for _ in range(2))
    for number, (shot, seen) in enumerate(views_of(house.tour)):
        detected = stand_in.run(Detect(0, np.empty(0), (), number)).detections
        theirs = _wholes(house.detections[number], REAL_PX, shot, seen)
        ours = _wholes(detected, shot.object_index.shape[::-1], shot, seen)
        for index in theirs.keys() & ours.keys():
            real.detector[index].append(theirs[index].embedding)
            modelled.detector[index].append(ours[index].embedding)
            if (crop := crops.get((number, theirs[index].box_px))) is not None:
                real.checker[index].append(crop)
                job = Embed(0, np.empty(0), number, ours[index].box_px)
                modelled.checker[index].append(stand_in.run(job).embedding)
    return real, modelled


def _wholes(
    detections: Sequence[Detection], image_px: tuple[int, int], shot: Shot, seen: Sequence[Glimpse]
) -> dict[int, Detection]:
    _, kinds, hosts = sort_boxes(detections, image_px, shot, seen)
    return {seen[hosts[n]].object_index: detections[n] for n in np.flatnonzero(kinds == WHOLE)}
