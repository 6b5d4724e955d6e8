"""What a robot of the fast simulator is told. It is an `Outlook`, so real strategies run on it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import distance

from covey.coordination.allocation import may_take
from covey.coordination.strategy import Peer, Prospect
from covey.coordination.tasks import bid_for
from covey.core.arrays import Floats, Ints
from covey.core.geometry import Point2
from covey.learn.higa.flats import CELL_M
from covey.learn.higa.hunts import Hunt
from covey.learn.higa.sight import frontiers_of, stands_for
from covey.learn.higa.world import Errand, Robot, World, points_of
from covey.models.vocabulary import ROOM_SHARES

# How far from its target a robot stands.
_FRONTIER_OFF_M, _SPOT_OFF_M, _EXAMINE_OFF_M, _CLAIM_OFF_M = 1.6, 1.2, 1.3, 0.6
_TURNING_M = 0.6
_FLOOR_PER_TOP = 1.8
_LEAST_SPOT_M2 = 0.15
_BEST_HIT = 0.7  # the chance that one near view is enough, as a robot reckons
_CLUE_STRENGTH, _CLUE_RANGE_M, _CLUE_FADE_M, _NO_CLUE_STRENGTH = 0.3, 4.0, 1.5, 0.5


class GridOutlook:
    def __init__(self, world: World, robot: Robot, now_s: float, rng: np.random.Generator) -> None:
        self.name, self.at, self.driven_m = robot.name, robot.at, robot.driven_m
        self.now_s, self.rng = now_s, rng
        self.goal_count = len(world.hunts)
        self.doing: Prospect | None = robot.doing
        self.peers = [
            Peer(name=r.name, at=r.at, driven_m=r.driven_m, busy=bool(r.doing), doing=r.doing)
            for r in world.robots
            if r is not robot
        ]
        self._world = world
        self._field_m = world.known_paths.field_m(robot.at)
        self._hunts = [hunt for hunt in world.hunts if hunt.is_open]
        self._announced = bid_for(robot.doing) if robot.doing else None
        self._bids = {peer.name: bid_for(peer.doing) for peer in self.peers if peer.doing}
        self.doubts = {hunt.id: hunt.doubt for hunt in self._hunts}
        self.doubt = sum(self.doubts.values())
        self.is_searching = max(self.doubts.values(), default=0.0) >= 1
        self.sightings: list[Errand] = []
        self.long_shots: list[Errand] = []
        self.pursued: list[Errand] = []
        for hunt in self._hunts:
            self._list_lead(hunt)

    @cached_property
    def frontiers(self) -> list[Errand]:
        cells, areas_m2 = frontiers_of(self._world.is_known, self._world.flat.is_floor)
        kept = np.isfinite(self._field_m[tuple(cells.T)])
        return self._looks_at(cells[kept], _FRONTIER_OFF_M, areas_m2[kept], [None] * kept.sum())

    @cached_property
    def unsearched(self) -> list[Errand]:
        world, doubts = self._world, np.array(list(self.doubts.values()))
        ranges_m = np.array([hunt.range_m for hunt in self._hunts])
        hits = _BEST_HIT * (1.5 - world.nearest_views_m[..., None] / ranges_m).clip(0, 1)
        missed = ((1 - hits).prod(axis=0) - (1 - _BEST_HIT) ** 2) @ (doubts / doubts.sum())
        areas_m2 = _FLOOR_PER_TOP * world.flat.tops_m2 * missed * ~world.is_looked_at
        is_mapped = world.is_known[tuple(world.flat.cells.T)]
        is_mapped &= np.isfinite(self._field_m[tuple(world.beside.T)])
        things = np.flatnonzero(is_mapped & (areas_m2 >= _LEAST_SPOT_M2))
        return self._looks_at(world.beside[things], _SPOT_OFF_M, areas_m2[things], things.tolist())

    def is_free(self, prospect: Prospect) -> bool:
        return not self._bids or may_take(self.name, bid_for(prospect), self._announced, self._bids)

    def odds(self, places: Sequence[Point2]) -> Floats:
        flat, cells = self._world.flat, np.rint(np.reshape(places, (-1, 2)) / CELL_M).astype(int)
        clues = np.flatnonzero(self._world.nearest_views_m[0] < _CLUE_RANGE_M)
        is_near = flat.room_of[tuple(cells.T)][:, None] == flat.room_of[tuple(flat.cells[clues].T)]
        gaps_m = distance.cdist(cells, flat.cells[clues]) * CELL_M
        weights = is_near * _CLUE_STRENGTH * np.exp(-gaps_m / _CLUE_FADE_M)
        rooms = flat.rooms
        affinities = (rooms[[hunt.word_of for hunt in self._hunts]] / ROOM_SHARES) @ rooms[clues].T
        return np.asarray(
            (affinities @ weights.T + _NO_CLUE_STRENGTH) / (weights.sum(axis=1) + _NO_CLUE_STRENGTH)
        )

    def paths_m(self, origins: Sequence[Point2], ends: Sequence[Point2]) -> Floats:
        return self._world.known_paths.between_m(origins, ends)

    def _list_lead(self, hunt: Hunt) -> None:
        beside = self._world.beside
        in_reach = [
            thing for thing in hunt.leads if np.isfinite(self._field_m[tuple(beside[thing])])
        ]
        if not in_reach:
            return
        thing = max(
            in_reach,
            key=lambda t: (
                not hunt.needs_examining(t),
                hunt.leads[t],
                -self._field_m[tuple(beside[t])],
            ),
        )
        off_m = _EXAMINE_OFF_M if hunt.needs_examining(thing) else _CLAIM_OFF_M
        (lead,) = self._looks_at(beside[[thing]], off_m, np.zeros(1), [thing], hunt)
        if hunt.is_sighting(thing):
            (self.sightings if self.is_free(lead) else self.pursued).append(lead)
        elif self.is_free(lead):
            self.long_shots.append(lead)

    def _looks_at(
        self,
        cells: Ints,
        off_m: float,
        areas_m2: Floats,
        things: Sequence[int | None],
        hunt: Hunt | None = None,
    ) -> list[Errand]:
        stands = stands_for(self._field_m, self._world.flat.is_wall, cells, off_m)
        costs_m = self._field_m[tuple(stands.T)] + _TURNING_M
        rows = points_of(cells), points_of(stands), costs_m.tolist(), areas_m2.tolist(), things
        return [
            Errand(
                target=target,
                stand=stand,
                cost_m=cost_m,
                area_m2=area_m2,
                thing=thing,
                goal_id=hunt.id if hunt else None,
                promise=hunt.leads[thing] if hunt and thing is not None else 0.5,
            )
            for target, stand, cost_m, area_m2, thing in zip(*rows, strict=True)
        ]
