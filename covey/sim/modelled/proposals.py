"""The boxes that the detector would propose for a frame: around objects, on them, and astray."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from covey.core.arrays import Floats
from covey.sim.modelled.dice import Occasion
from covey.sim.modelled.glimpses import (
    Glimpse,
    Placed,
    Shot,
    conditions_of,
    frame_of,
    object_share,
)
from covey.sim.modelled.impressions import Impressions
from covey.sim.modelled.projecting import spots_of, walls_shown

MOST_OBJECT_IN_CLUTTER = 0.25  # of a box's pixels

_JITTERS_OF_A_SIZE = 40
_PLACE_M = 1.5
_HEADINGS = 8


class Proposal(NamedTuple):
    box: Floats  # in shares of the image
    reading: Floats
    crop: Callable[[], Floats]  # what the checker would make of it, which is seldom asked


def propose(
    shot: Shot, seen: Sequence[Glimpse], objects: Sequence[Placed], impressions: Impressions
) -> list[Proposal]:
    frame = _Proposer(shot, impressions)
    proposals = list(frame.clutter())
    for glimpse in seen:
        thing = objects[glimpse.object_index]
        proposals += [*frame.whole(glimpse, thing), *frame.parts(glimpse, thing)]
    return proposals


def occasion_of(shot: Shot) -> Occasion:
    """For what belongs to a place and a heading rather than to an object."""
    ahead, eye = shot.world_from_camera[:2, 2], shot.world_from_camera[:2, 3]
    heading = round(np.arctan2(ahead[1], ahead[0]) / (2 * np.pi) * _HEADINGS) % _HEADINGS
    place = tuple((eye // _PLACE_M).tolist())
    return Occasion.of(place, place, heading, view_of(shot))


def view_of(shot: Shot) -> Hashable:
    """The real models say the same of the same picture, so chance goes by the camera's pose."""
    ahead_and_eye = shot.world_from_camera[:3, 2:].ravel().tolist()
    return hash(tuple(round(metres * 1000) for metres in ahead_and_eye))


class _Proposer:
    def __init__(self, shot: Shot, impressions: Impressions) -> None:
        self._shot = shot
        self._impressions = impressions
        self._table = impressions.table
        self._view = view_of(shot)
        self._rng = impressions.dice.generator("boxes", self._view)

    def whole(self, glimpse: Glimpse, thing: Placed) -> Iterator[Proposal]:
        table, impressions = self._table, self._impressions
        character, conditions = impressions.character(thing), glimpse.conditions
        occasion = Occasion.of(thing.model_id, glimpse.object_index, glimpse.side, self._view)
        luck = impressions.dice.persistent(1, "found", occasion, table.found_persistence)
        if ndtr(luck[0]) < expit(conditions @ table.found.weights + character.found_offset):
            error = impressions.misreading(conditions, character.detector, occasion)
            yield Proposal(
                self._jittered(glimpse),
                table.detector.expected(conditions, character.detector) + error,
                partial(
                    impressions.crop, table.crop, conditions, character.checker, occasion, error
                ),
            )

    def parts(self, glimpse: Glimpse, thing: Placed) -> Iterator[Proposal]:
        """Real parts of such a thing, put where they were on it, so that they recur there."""
        parts, character = self._table.parts, self._impressions.character(thing)
        rate = math.exp(glimpse.conditions @ parts.rate.weights + character.parts_offset)
        if not (count := self._rng.poisson(rate)):
            return
        shot, rows = self._shot, character.parts
        places = parts.places.take(rows, axis=0) @ frame_of(thing).T + thing.box.center
        sizes_m = parts.sizes_m.take(rows, axis=0)
        boxes, _, is_near = spots_of(
            places, sizes_m, shot.lens, shot.world_from_camera, glimpse.box
        )
        views, luck = (
            parts.views.take(rows, axis=0).tolist(),
            self._rng.gumbel(size=len(rows)).tolist(),
        )

        def unlikeness(n: int) -> float:
            log_size, bearing_rad = views[n]
            off_size = 2 * (log_size - math.log(glimpse.size_px)) ** 2
            return float(off_size - math.cos(bearing_rad - glimpse.bearing_rad) - luck[n])

        for chosen in sorted(is_near.nonzero()[0].tolist(), key=unlikeness)[:count]:
            reading = parts.readings[rows[chosen]] + parts.host_share * character.detector[0]
            view = self._view, chosen
            occasion = Occasion.of(thing.model_id, glimpse.object_index, glimpse.side, view)
            yield self._stray(boxes[chosen], reading, character.checker, occasion)

    def clutter(self) -> Iterator[Proposal]:
        """Each metre of wall has some real boxes of its own, so that they too recur."""
        shot, clutter, dice = self._shot, self._table.clutter, self._impressions.dice
        walls = walls_shown(shot.depth_m, shot.object_index, shot.lens, shot.world_from_camera)
        sites, rows, places = [], [], []
        for (square, x, y), luck in zip(walls, self._rng.random(len(walls)).tolist(), strict=True):
            for n in range(int(clutter.rate + luck)):
                sites.append((square, n))
                rows.append(int(dice.uniform("clutter", sites[-1]) * len(clutter.readings)))
                places.append((x, y, clutter.heights_m[rows[-1]]))
        if not sites:
            return
        sizes_m = clutter.sizes_m.take(rows, axis=0)
        boxes, is_in_frame, _ = spots_of(
            np.array(places), sizes_m, shot.lens, shot.world_from_camera
        )
        no_axes = np.zeros((len(self._table.stray_crop.noise.along), 1))
        for n in is_in_frame.nonzero()[0].tolist():
            if object_share(boxes[n], shot) < MOST_OBJECT_IN_CLUTTER:
                at = Occasion.of(rows[n], sites[n], 0, self._view)
                yield self._stray(boxes[n], clutter.readings[rows[n]], no_axes, at)

    def _stray(self, box: Floats, reading: Floats, axes: Floats, at: Occasion) -> Proposal:
        # It is kept for the whole run, so it must not hold on to the shot through `self`.
        impressions, response = self._impressions, self._table.stray_crop

        def crop() -> Floats:
            return impressions.crop(response, conditions_of(box), axes, at, reading)

        return Proposal(box, reading, crop)

    def _jittered(self, glimpse: Glimpse) -> Floats:
        """Off by as much as a real box of about this size was, except where the frame ends."""
        jitters, (left, top, right, bottom) = self._table.jitters, glimpse.box.tolist()
        middle = int(jitters[:, 0].searchsorted(glimpse.size_px))
        alike = jitters[max(middle - _JITTERS_OF_A_SIZE, 0) : middle + _JITTERS_OF_A_SIZE]
        errors = alike[self._rng.integers(len(alike)), 1:].tolist()
        edges = zip(
            (left, top, right, bottom), errors, (right - left, bottom - top) * 2, strict=True
        )
        return np.array(
            [
                min(max(at + error * side, 0.0), 1.0) if 0 < at < 1 else at
                for at, error, side in edges
            ]
        )
