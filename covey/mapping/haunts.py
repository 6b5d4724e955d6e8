"""Erasing people who were mapped because they stood still, or stood where nobody had yet seen.

Carving would leave their feet and head, and whatever else lies out of view or between a lidar's
rings. So each mapped figure that may be someone is watched for a while, and erased whole once the
sensors see through it. One that is taken for a person is also erased once it has been out of view
for a while, since the robot may never look that way again.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from covey.core.arrays import Floats, compiled
from covey.core.geometry import Point2
from covey.mapping.blocks import VOXEL_M, is_occupied, voxel_of
from covey.mapping.bodies import Body
from covey.mapping.figures import HEIGHTS_M, NARROWEST_M, SHORTEST_M, TOUCHING, Cloud, Figure
from covey.mapping.voxel_map import VoxelMap

_KEPT_S, _KEPT_AMONG_PEOPLE_S = 10.0, 120.0
_SUSPECT_LAPSES_S, _STANDER_LAPSES_S = 2.0, 10.0
_PERSON_RADIUS_M, _SAME_M, _STRIDE_M = 0.3, 0.4, 1.0
_NEAR_M = 1.6
_MARGIN_M = 0.1
_FEET_M = 0.1
_LEAST_TALL_M, _WIDEST_SMEAR_M = 0.5, 1.3  # a slow walker is mapped as a smear
_LEAST_RAYS = 3


@dataclass(eq=False)
class _Haunt:
    body: Body
    since_s: float
    is_sliver: bool = False  # of someone at the edge of the view, or else a pole that rays can miss
    lapses_s: float = math.inf  # how long it may go unseen, if it is taken for a person
    seen_s: float = field(init=False)

    def __post_init__(self) -> None:
        self.seen_s = self.since_s


class Haunts:
    def __init__(self, voxels: VoxelMap) -> None:
        self._voxels = voxels
        self._haunts: list[_Haunt] = []

    def note(self, figure: Figure, ground_m: float, now_s: float) -> None:
        """Watch a figure that is about to be mapped."""
        body = _around(figure.points, ground_m).grown(_MARGIN_M, _MARGIN_M)
        self._haunts.append(_Haunt(body, now_s, figure.width_m < NARROWEST_M))

    def note_person(self, at: Point2, ground_m: float, now_s: float) -> None:
        """Watch someone who stands in the map, or is about to."""
        body = Body.round(at, _PERSON_RADIUS_M, HEIGHTS_M[1], ground_m)
        self._watch_until_unseen(_Haunt(body, now_s, lapses_s=_STANDER_LAPSES_S))

    def suspect(self, near: Point2, ground_m: float, now_s: float) -> None:
        """Someone came into view here, or was lost here. A figure a stride away may be of them."""
        for body in self._standing_clear(near, ground_m):
            is_as_tall = SHORTEST_M < body.height_m < HEIGHTS_M[1]  # a wall goes on up
            if is_as_tall and math.dist(body.xy, near) < _STRIDE_M:
                self._watch_until_unseen(_Haunt(body, now_s, lapses_s=_SUSPECT_LAPSES_S))

    def search(self, near: Point2, ground_m: float, now_s: float) -> None:
        """Watch the figures that the map has near someone."""
        self._haunts += [_Haunt(body, now_s) for body in self._standing_clear(near, ground_m)]

    def lay(
        self, clouds: Sequence[Cloud], walkers: Sequence[Point2], among_people: bool, now_s: float
    ) -> None:
        haunts, self._haunts = self._haunts, []
        for haunt in haunts:
            if haunt.is_sliver and all(math.dist(haunt.body.xy, at) > _NEAR_M for at in walkers):
                is_there = has_gone = False
            else:
                is_there, has_gone = _look_at(haunt, clouds)
            haunt.seen_s = now_s if is_there else haunt.seen_s
            kept_s = _KEPT_AMONG_PEOPLE_S if among_people and not haunt.is_sliver else _KEPT_S
            if has_gone:
                self._voxels.evict(haunt.body)
            elif abs(now_s - haunt.seen_s) > haunt.lapses_s:
                self._evict_unseen(haunt.body)
                haunt.lapses_s = math.inf
                self._haunts.append(haunt)
            elif abs(now_s - haunt.since_s) < kept_s:
                self._haunts.append(haunt)

    def _watch_until_unseen(self, haunt: _Haunt) -> None:
        lapsing = (each.body.xy for each in self._haunts if math.isfinite(each.lapses_s))
        if all(math.dist(at, haunt.body.xy) > _MARGIN_M for at in lapsing):
            self._haunts.append(haunt)

    def _evict_unseen(self, body: Body) -> None:
        """With no reading to go by, nothing is erased that touches a wall or furniture."""
        for figure in self._standing_clear(body.xy, body.ground_m):
            if math.dist(figure.xy, body.xy) < _SAME_M:
                self._voxels.evict(figure)

    def _standing_clear(self, near: Point2, ground_m: float) -> Iterator[Body]:
        """The mapped figures of a person's size that touch nothing else."""
        low = voxel_of(np.array([near[0] - _NEAR_M, near[1] - _NEAR_M, ground_m + _FEET_M]))
        high = voxel_of(np.array([near[0] + _NEAR_M, near[1] + _NEAR_M, ground_m + HEIGHTS_M[1]]))
        solid = is_occupied(self._voxels.codes(low, high))
        labels, count = ndimage.label(ndimage.binary_dilation(solid.any(axis=2)), TOUCHING)
        rim = {*labels[[0, -1]].ravel().tolist(), *labels[:, [0, -1]].ravel().tolist()}
        for label in sorted(set(range(1, count + 1)) - rim):
            points = (np.argwhere(solid & (labels == label)[..., None]) + low + 0.5) * VOXEL_M
            body = _around(points, ground_m)
            is_tall = np.ptp(points[:, 2]) > _LEAST_TALL_M
            if is_tall and NARROWEST_M < 2 * body.radius_m < _WIDEST_SMEAR_M:
                yield body


def _around(points: Floats, ground_m: float) -> Body:
    low, high = points.min(axis=0), points.max(axis=0)
    x, y, _ = ((low + high) / 2).tolist()
    radius_m = np.hypot(points[:, 0] - x, points[:, 1] - y).max() + VOXEL_M / 2
    return Body.round((x, y), radius_m, high[2] + VOXEL_M - ground_m, ground_m)


def _look_at(haunt: _Haunt, clouds: Sequence[Cloud]) -> tuple[bool, bool]:
    """Whether it is seen to be there, and whether it is seen to have gone."""
    left = right = 0
    for cloud in clouds:
        for ends in filter(len, (cloud.points, cloud.open_to)):
            is_there, to_the_left, to_the_right = _tally_rays(haunt.body, ends, cloud.origin)
            if is_there:
                return True, False
            left, right = left + to_the_left, right + to_the_right
    return False, (left + right if haunt.is_sliver else min(left, right)) >= _LEAST_RAYS


@compiled
def _tally_rays(body: Body, points: Floats, origin: Floats) -> tuple[bool, int, int]:
    """Whether any ray ends on a round body, or else how many pass through each half of it."""
    away_m = max(math.hypot(body.x - origin[0], body.y - origin[1]), VOXEL_M)
    cos, sin, left, right = (body.x - origin[0]) / away_m, (body.y - origin[1]) / away_m, 0, 0
    lowest_m, highest_m = body.ground_m + _FEET_M, body.ground_m + body.height_m
    for n in range(len(points)):
        dx, dy, z = points[n, 0] - origin[0], points[n, 1] - origin[1], points[n, 2]
        ahead_m, aside_m = cos * dx + sin * dy, cos * dy - sin * dx
        if (ahead_m - away_m) ** 2 + aside_m**2 < (body.radius_m + VOXEL_M) ** 2:
            if lowest_m < z < highest_m:
                return True, 0, 0
        elif ahead_m > away_m and abs(aside_m) * away_m < body.radius_m * ahead_m:
            is_level = lowest_m < origin[2] + (z - origin[2]) * away_m / ahead_m < highest_m
            left += is_level and aside_m > 0
            right += is_level and aside_m < 0
    return False, left, right
