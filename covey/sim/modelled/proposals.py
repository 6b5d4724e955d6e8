"""The boxes that the detector would propose for a frame: around objects, on them, and astray."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from covey.core.arrays import Floats
from covey.core.geometry import transform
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

MOST_OBJECT_IN_CLUTTER = 0.25  # of a box's pixels

_JITTERS_OF_A_SIZE = 40
_NEAREST_M = 0.15
_PLACE_M = 1.5
_HEADINGS = 8
_WALL_STRIDE_PX = 8
_WALL_HEIGHTS_M = 0.1, 2.2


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
    millimetres = (shot.world_from_camera[:3, 2:] * 1000).round().astype(int)
    return hash(tuple(millimetres.ravel().tolist()))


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
        rate = np.exp(glimpse.conditions @ parts.rate.weights + character.parts_offset)
        if not (count := self._rng.poisson(rate)):
            return
        rows = np.flatnonzero(parts.hosts == self._table.furniture.donors[character.row])
        places = parts.places[rows] @ frame_of(thing).T + thing.box.center
        centres, sides = self._projected(places, parts.sizes_m[rows])
        log_sizes, bearings_rad = parts.views[rows].T
        likeness = np.cos(bearings_rad - glimpse.bearing_rad)
        likeness -= 2 * (log_sizes - np.log(glimpse.size_px)) ** 2
        reach = np.abs(centres - centres.clip(glimpse.box[:2], glimpse.box[2:]))
        boxes = _boxes(centres, sides)
        order = np.argsort(-likeness - self._rng.gumbel(size=len(rows)))
        for chosen in order[(reach < sides / 4).all(axis=1)[order]][:count]:
            reading = parts.readings[rows[chosen]] + parts.host_share * character.detector[0]
            view = self._view, int(chosen)
            occasion = Occasion.of(thing.model_id, glimpse.object_index, glimpse.side, view)
            yield self._stray(boxes[chosen], reading, character.checker, occasion)

    def clutter(self) -> Iterator[Proposal]:
        """Each metre of wall has some real boxes of its own, so that they too recur."""
        clutter, dice = self._table.clutter, self._impressions.dice
        cells, middles = self._walls()
        counts = (clutter.rate + self._rng.random(len(cells))).astype(int)
        sites = [(cell, n) for cell, count in zip(cells, counts, strict=True) for n in range(count)]
        rows = [int(dice.uniform("clutter", site) * len(clutter.readings)) for site in sites]
        places = np.column_stack([middles.repeat(counts, axis=0), clutter.heights_m[rows]])
        centres, sides = self._projected(places, clutter.sizes_m[rows])
        boxes = _boxes(centres, sides)
        no_axes = np.zeros((len(self._table.stray_crop.noise.along), 1))
        for n in np.flatnonzero((boxes[:, 2:] - boxes[:, :2] > sides / 2).all(axis=1)):
            if object_share(boxes[n], self._shot) < MOST_OBJECT_IN_CLUTTER:
                at = Occasion.of(rows[n], sites[n], 0, self._view)
                yield self._stray(boxes[n], clutter.readings[rows[n]], no_axes, at)

    def _walls(self) -> tuple[list[complex], Floats]:
        """The square metres of the plan where wall shows, and the middle of what shows in each."""
        shot, every = self._shot, np.s_[::_WALL_STRIDE_PX, ::_WALL_STRIDE_PX]
        bare = (shot.object_index[every] < 0) & np.isfinite(shot.depth_m[every])
        local = shot.lens.rays(_WALL_STRIDE_PX)[bare] * shot.depth_m[every][bare, None]
        points = transform(shot.world_from_camera, local)
        xy = points[(points[:, 2] > _WALL_HEIGHTS_M[0]) & (points[:, 2] < _WALL_HEIGHTS_M[1]), :2]
        cells, numbers = np.unique(xy.astype(float) // 1 @ (1, 1j), return_inverse=True)
        members = numbers == np.arange(len(cells))[:, None]
        return cells.tolist(), members @ xy / members.sum(axis=1, keepdims=True)

    def _stray(self, box: Floats, reading: Floats, axes: Floats, at: Occasion) -> Proposal:
        def crop() -> Floats:
            response = self._table.stray_crop
            return self._impressions.crop(response, conditions_of(box), axes, at, reading)

        return Proposal(box, reading, crop)

    def _jittered(self, glimpse: Glimpse) -> Floats:
        """Off by as much as a real box of about this size was, except where the frame ends."""
        jitters, box = self._table.jitters, glimpse.box
        middle = np.searchsorted(jitters[:, 0], glimpse.size_px)
        alike = jitters[max(middle - _JITTERS_OF_A_SIZE, 0) : middle + _JITTERS_OF_A_SIZE]
        errors = alike[self._rng.integers(len(alike)), 1:] * np.tile(box[2:] - box[:2], 2)
        return np.asarray((box + errors * ((box > 0) & (box < 1))).clip(0, 1))

    def _projected(self, places: Floats, sizes_m: Floats) -> tuple[Floats, Floats]:
        lens, world_from_camera = self._shot.lens, self._shot.world_from_camera
        local = (places - world_from_camera[:3, 3]) @ world_from_camera[:3, :3]
        per_m = (lens.fx / lens.width, lens.fy / lens.height) / local[:, 2:].clip(min=_NEAREST_M)
        return local[:, :2] * per_m + 0.5, sizes_m * per_m


def _boxes(centres: Floats, sides: Floats) -> Floats:
    return np.concatenate([centres - sides / 2, centres + sides / 2], axis=1).clip(0, 1)
