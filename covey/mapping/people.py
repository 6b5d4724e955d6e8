"""Following people from their shape and motion alone, so that any depth sensor will do.

A figure of a person's size that appears in space seen free is kept out of the map. If it stays
put it is a thing, and is mapped after all. If it moves it is a person, and whatever was mapped of
it while it stood still is erased.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import distance

from covey.core.geometry import Point2
from covey.mapping.blocks import is_occupied, voxel_of
from covey.mapping.bodies import Body
from covey.mapping.figures import HEIGHTS_M, NARROWEST_M, WIDEST_M, Cloud, Figure, figures_in
from covey.mapping.haunts import Haunts
from covey.mapping.voxel_map import VoxelMap

_RADIUS_M, _MASK_RADIUS_M = 0.2, 0.3
_BEHIND_SURFACE_M = 0.12  # a person's centre, from the side that shows
_WALKING_MPS = 0.15, 2.0
_GATE_M, _WIDEST_GATE_M = 0.4, 1.6
_STILL_M, _WALKED_M = 0.2, 0.5
_STRIDE_S = 0.35  # the least time over which a velocity is measured
_AHEAD_S = 0.5, 1.0, 1.5

# How long a figure stands before it is mapped, and how long it is remembered.
_THING_SETTLES_S, _PERSON_SETTLES_S = 2.0, 10.0
_WALKER_KEPT_S, _STANDER_KEPT_S, _MAPPED_KEPT_S = 3.0, 10.0, 120.0
_COASTS_S = 1.0
_ABOUT_S = 120.0  # for this long after a walker, whatever appears is likelier to be a person
_SWERVE_MPS, _STROLL_MPS = 0.5, 1.0  # out of view: off a known course, and with none known
_BRISK_MPS = 0.5  # more than a thing seems to move as more of it comes into view
_SEARCH_EVERY_M = 1.0


@dataclass(eq=False)
class _Track:
    at: Point2
    seen_s: float
    radius_m: float = _MASK_RADIUS_M
    height_m: float = 0.0
    velocity: Point2 = 0.0, 0.0
    is_wide: bool = False  # as a person is, and a pole that the last scan missed is not
    has_walked: bool = False
    has_pace: bool = False  # whether its velocity has been measured
    is_mapped: bool = False
    is_traced: bool = False  # back to the figure in the map that it may have stepped out of
    searched_at: Point2 | None = None  # for what was mapped of it
    first_at: Point2 = field(init=False)
    _stride: tuple[Point2, float] = field(init=False)
    _still: tuple[Point2, float] = field(init=False)

    def __post_init__(self) -> None:
        self.first_at = self.at
        self._stride = self._still = self.at, self.seen_s

    def place(self, time_s: float, ahead_s: float = 0.0) -> Point2:
        gone_s = min(max(time_s - self.seen_s, -_COASTS_S), _COASTS_S) + ahead_s
        return self.at[0] + self.velocity[0] * gone_s, self.at[1] + self.velocity[1] * gone_s

    def strayed_m(self, time_s: float) -> float:
        """How far from its `place` it may have walked unseen."""
        speed_mps = _SWERVE_MPS * any(self.velocity) if self.has_pace else _STROLL_MPS
        return speed_mps * abs(time_s - self.seen_s)

    def gate_m(self, figure: Figure, time_s: float) -> float:
        """How far from where it is expected a figure may be, and still be this one."""
        if self.is_mapped or figure.width_m > WIDEST_M:
            return 0.0
        if not figure.has_appeared:  # it may as well be a thing that has just come into view
            return _GATE_M * (figure.is_tall and self.has_walked)
        strayed_m = _WALKING_MPS[1] * abs(time_s - self.seen_s) * figure.is_tall
        return min(_GATE_M + strayed_m, _WIDEST_GATE_M)

    def see(self, figure: Figure, cloud: Cloud, ground_m: float, among_people: bool) -> None:
        if abs(cloud.taken_s - self.seen_s) > _COASTS_S:  # nobody saw it stand meanwhile
            self._still = self._still[0], self._still[1] + cloud.taken_s - self.seen_s
        self.at, self.seen_s = _centre_of(figure, cloud), cloud.taken_s
        reach_m = np.hypot(*(figure.points[:, :2] - self.at).T).max()
        self.radius_m = max(_MASK_RADIUS_M, float(reach_m))
        self.height_m = max(self.height_m, float(figure.points[:, 2].max()) - ground_m)
        self.is_wide |= figure.width_m >= NARROWEST_M
        self.has_walked |= math.dist(self.at, self.first_at) > _WALKED_M
        if abs(elapsed_s := self.seen_s - self._stride[1]) >= _STRIDE_S:
            x, y = (np.subtract(self.at, self._stride[0]) / elapsed_s).tolist()
            is_walking = _WALKING_MPS[0] < math.hypot(x, y) < 2 * _WALKING_MPS[1]
            self.velocity = (x, y) if is_walking else (0.0, 0.0)
            self._stride, self.has_pace = (self.at, self.seen_s), True
        if math.dist(self.at, self._still[0]) > _STILL_M:
            self._still = self.at, self.seen_s
        is_person = self.has_walked or (among_people and self.is_wide)
        settles_s = _PERSON_SETTLES_S if is_person else _THING_SETTLES_S
        self.is_mapped = abs(self.seen_s - self._still[1]) >= settles_s


class People:
    def __init__(self, voxels: VoxelMap) -> None:
        self._voxels = voxels
        self._tracks: list[_Track] = []
        self._haunts = Haunts(voxels)
        self._ground_m = 0.0
        self._latest_s = 0.0  # when the oldest of the latest readings was taken
        self._walker_seen_s = -math.inf

    def watch(self, clouds: Sequence[Cloud], ground_m: float, now_s: float) -> None:
        """Take readings that are about to be mapped."""
        self._ground_m = ground_m
        self._latest_s = min((cloud.taken_s for cloud in clouds), default=self._latest_s)
        self._tracks = [track for track in self._tracks if self._is_remembered(track, now_s)]
        for cloud in clouds:
            self._follow(cloud)
        self._lay_ghosts(clouds, now_s)

    def note_named(self, places: Sequence[Point2], now_s: float) -> None:
        """Take the places of mapped figures that the detector calls people."""
        for place in places if self._are_about else ():
            self._haunts.note_person(place, self._ground_m, now_s)

    def places(self, now_s: float) -> list[Point2]:
        """Where each person's centre is, and is about to be."""
        return [
            track.place(now_s, ahead_s)
            for track in self._tracks
            if track.has_walked or (track.is_wide and not track.is_mapped)
            for ahead_s in (0.0, *_AHEAD_S * any(track.velocity))
        ]

    def whereabouts(self, now_s: float) -> list[Body]:
        """Everywhere that each one's centre may be. It grows while a walker is out of view."""
        lost = self._lost()
        return [
            Body.round(track.place(now_s), track.strayed_m(now_s) * (track in lost), track.height_m)
            for track in self._tracks
            if track in lost or (track.is_wide and track in self._in_sight(now_s))
        ]

    def masks(self, time_s: float) -> list[Body]:
        """What a reading of this moment must be mapped without."""
        return [
            Body.round(track.place(time_s), track.radius_m, HEIGHTS_M[1], self._ground_m)
            for track in self._in_sight(time_s)
        ]

    def shapes(self, time_s: float) -> list[Body]:
        """The likeliest shapes of those who are not in the map."""
        return [
            Body.round(track.place(time_s), _RADIUS_M, track.height_m, self._ground_m)
            for track in self._in_sight(time_s)
        ]

    @property
    def _are_about(self) -> bool:
        return abs(self._latest_s - self._walker_seen_s) < _ABOUT_S

    def _lost(self) -> list[_Track]:
        """Those whom the last few seconds' readings showed, but not the latest."""
        people = (track for track in self._tracks if track.is_wide and not track.is_mapped)
        return [track for track in people if 0 < self._latest_s - track.seen_s < _WALKER_KEPT_S]

    def _in_sight(self, time_s: float) -> list[_Track]:
        return [t for t in self._tracks if not t.is_mapped and abs(time_s - t.seen_s) <= _COASTS_S]

    def _follow(self, cloud: Cloud) -> None:
        tracks, time_s = self._tracks, cloud.taken_s
        found = figures_in(cloud, self._voxels, self._ground_m)
        figures = [part for figure in found for part in self._parted(figure, time_s)]
        centres = [_centre_of(figure, cloud) for figure in figures] if tracks else []
        pairs = [
            (off_m, t, f)
            for t, track in enumerate(tracks)
            for f, figure in enumerate(figures)
            if (off_m := math.dist(track.place(time_s), centres[f])) < track.gate_m(figure, time_s)
        ]
        matches: dict[int, int] = {}
        for _, t, f in sorted(pairs):
            if t not in matches and f not in matches.values():
                matches[t] = f
                self._see(tracks[t], figures[f], cloud)
        for figure in figures:
            if not figure.is_tall or figure.width_m > WIDEST_M or self._is_known(figure, time_s):
                continue
            if figure.has_appeared:
                tracks.append(_Track(_centre_of(figure, cloud), time_s))
                self._see(tracks[-1], figure, cloud)
            else:
                self._haunts.note(figure, self._ground_m, time_s)

    def _see(self, track: _Track, figure: Figure, cloud: Cloud) -> None:
        track.see(figure, cloud, self._ground_m, self._are_about)
        if track.is_wide and (track.has_walked or math.hypot(*track.velocity) > _BRISK_MPS):
            self._walker_seen_s = self._latest_s
        if track.is_mapped and track.has_walked:
            self._haunts.note_person(track.at, self._ground_m, track.seen_s)

    def _is_known(self, figure: Figure, time_s: float) -> bool:
        fresh = (track for track in self._tracks if abs(time_s - track.seen_s) <= _COASTS_S)
        return any(math.dist(figure.xy, track.place(time_s)) < track.radius_m for track in fresh)

    def _parted(self, figure: Figure, time_s: float) -> list[Figure]:
        """People who pass each other make one figure."""
        if len(self._tracks) < 2 or not WIDEST_M < figure.width_m < 2 * WIDEST_M:
            return [figure]
        places = [track.place(time_s) for track in self._in_sight(time_s) if track.has_walked]
        places = [place for place in places if math.dist(place, figure.xy) < WIDEST_M]
        if len(places) < 2:
            return [figure]
        owners = distance.cdist(figure.points[:, :2], places).argmin(axis=1)
        return [figure.part(owners == owner) for owner in np.unique(owners)]

    def _is_remembered(self, track: _Track, now_s: float) -> bool:
        unseen_s = abs(now_s - track.seen_s)
        if not track.is_mapped:
            return unseen_s < (_WALKER_KEPT_S if any(track.velocity) else _STANDER_KEPT_S)
        middle = np.array([*track.at, self._ground_m + track.height_m / 2])
        reach = np.array([_MASK_RADIUS_M, _MASK_RADIUS_M, track.height_m / 4])
        there = self._voxels.codes(voxel_of(middle - reach), voxel_of(middle + reach) + 1)
        return track.has_walked and unseen_s < _MAPPED_KEPT_S and bool(is_occupied(there).any())

    def _lay_ghosts(self, clouds: Sequence[Cloud], now_s: float) -> None:
        in_sight = self._in_sight(now_s)
        for track in in_sight:
            if not track.searched_at or math.dist(track.searched_at, track.at) > _SEARCH_EVERY_M:
                track.searched_at = track.at
                self._haunts.search(track.at, self._ground_m, now_s)
        if self._are_about:
            new = [t for t in self._tracks if t.is_wide and not t.is_traced]
            for track in new:
                track.is_traced = True
            for place in [t.first_at for t in new] + [t.place(now_s) for t in self._lost()]:
                self._haunts.suspect(place, self._ground_m, now_s)
        walkers = [track.at for track in in_sight if track.is_wide]
        self._haunts.lay(clouds, walkers, self._are_about, now_s)


def _centre_of(figure: Figure, cloud: Cloud) -> Point2:
    away = np.subtract(figure.xy, cloud.origin[:2])
    x, y = (figure.xy + away * _BEHIND_SURFACE_M / max(np.hypot(*away), 1e-6)).tolist()
    return x, y
