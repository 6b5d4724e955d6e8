"""The map as it grew. Only the final voxels are kept, so each shows once a robot saw its block."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.coordination.reports import Leg
from covey.core.arrays import Floats, Ints
from covey.core.geometry import Pose, transform
from covey.mapping.blocks import BLOCK, BLOCK_CORNERS, TILE, TILE_BLOCKS, VOXEL_M, TileKey, voxel_of
from covey.team.snapshot import MapPiece, TeamMap

_AHEAD_RAD = math.radians(45)


@dataclass
class Sightings:
    """When a robot first saw a surface in each block of one of its frames."""

    own_from_shown: Pose
    _tiles: dict[TileKey, Floats] = field(default_factory=dict)

    def note(self, tile: TileKey, blocks: Ints, times_s: Floats | float) -> None:
        noted_s = self._tiles.setdefault(tile, np.full(len(BLOCK_CORNERS), np.inf))
        noted_s[blocks] = np.minimum(noted_s[blocks], times_s)

    def follow(self, leg: Leg) -> None:
        """Within the leg, a block is taken to be seen when the robot first faces it."""
        if not leg.moments:
            return
        times_s = np.array([moment.time_s for moment in leg.moments])
        x_m, y_m, yaws = np.array([moment.pose for moment in leg.moments]).T
        for x, y, z, bits in leg.mapped:
            blocks = np.array([n for n in range(len(BLOCK_CORNERS)) if bits >> n & 1], int)
            at = (np.multiply((x, y, z), TILE) + BLOCK_CORNERS[blocks] + BLOCK / 2) * VOXEL_M
            bearings = np.arctan2(at[:, 1:2] - y_m, at[:, :1] - x_m)
            is_faced = np.cos(bearings - yaws) > math.cos(_AHEAD_RAD)
            is_faced[:, -1] = True
            self.note((x, y, z), blocks, times_s[is_faced.argmax(axis=1)])

    def times_s(self, points: Floats) -> Floats:
        """Infinite where it saw nothing."""
        tiles, within = np.divmod(voxel_of(transform(self.own_from_shown.matrix(), points)), TILE)
        blocks = np.ravel_multi_index(tuple(within.T // BLOCK), (TILE_BLOCKS,) * 3)
        times_s, low = np.full(len(points), np.inf), tiles.min(axis=0)
        for step in np.ndindex(*(tiles.max(axis=0) - low + 1)):
            x, y, z = (low + step).tolist()
            if (x, y, z) in self._tiles:
                is_inside = (tiles == (x, y, z)).all(axis=1)
                times_s[is_inside] = self._tiles[x, y, z][blocks[is_inside]]
        return times_s


class Growth:
    """`sightings` and `last_s` are by robot. What no leg tells of shows at the robot's `last_s`."""

    def __init__(
        self,
        final: TeamMap,
        sightings: Mapping[str, Sequence[Sightings]],
        last_s: Mapping[str, float],
    ) -> None:
        self._voxel_m = final.voxel_m
        self._pieces = {
            key: _GrowingPiece(piece, sightings, last_s)
            for key, piece in final.pieces.items()
            if len(piece.points)
        }

    def at(self, time_s: float) -> TeamMap:
        pieces = {key: piece for key, each in self._pieces.items() if (piece := each.at(time_s))}
        return TeamMap(self._voxel_m, pieces)


class _GrowingPiece:
    def __init__(
        self,
        final: MapPiece,
        sightings: Mapping[str, Sequence[Sightings]],
        last_s: Mapping[str, float],
    ) -> None:
        seen_s = {}
        for robot, is_seen in final.seen_by.items():
            told_s = [each.times_s(final.points) for each in sightings.get(robot, ())]
            times_s = np.min([np.full(len(is_seen), last_s.get(robot, 0.0)), *told_s], axis=0)
            seen_s[robot] = np.where(is_seen, times_s, np.inf)
        changes_s = np.unique([*seen_s.values()])
        self._final = final
        self._changes_s: Floats = changes_s[np.isfinite(changes_s)]
        # For each voxel, the number of the change that shows it, which takes less room than a time.
        small = np.min_scalar_type(len(self._changes_s))
        self._shown_by = {
            robot: self._changes_s.searchsorted(times_s).astype(small)
            for robot, times_s in seen_s.items()
        }
        self._last = len(self._changes_s), final

    def at(self, time_s: float) -> MapPiece | None:
        changes = int(self._changes_s.searchsorted(time_s, "right"))
        if changes == len(self._changes_s):
            return self._final
        if changes and changes != self._last[0]:
            seen_by = {robot: shown_by < changes for robot, shown_by in self._shown_by.items()}
            is_seen = np.any([*seen_by.values()], axis=0)
            seen_by = {robot: mask[is_seen] for robot, mask in seen_by.items() if mask.any()}
            self._last = changes, MapPiece(self._final.points[is_seen], seen_by)
        return self._last[1] if changes else None
