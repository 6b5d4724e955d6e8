"""The team's map in pieces, of which only those that change are worked out again."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.agent.knowledge import Address
from covey.comms.records import Origin, Record
from covey.core.geometry import Pose
from covey.mapping.blocks import (
    BLOCK,
    BLOCK_CORNERS,
    TILE,
    TILE_SHAPE,
    VOXEL_M,
    VOXEL_OFFSETS,
    Codes,
    Layer,
    TileKey,
    is_occupied,
)
from covey.mapping.resampling import resampled
from covey.mapping.tiles import decode_tile, key_of
from covey.team.snapshot import MapPiece, TeamMap

_log = logging.getLogger(__name__)
_SAME_M = 1e-6  # rounding differs with the order of a chain of frames
_PACKED_SHAPE = TILE_SHAPE[0], TILE_SHAPE[1] // 8


class Layout(NamedTuple):
    """Which tiles count, and where they lie."""

    missions: Collection[str]
    placements: Mapping[str, Pose]  # the map's frame from each that is aligned with it


class Mosaic:
    def __init__(self) -> None:
        self._records: dict[tuple[Origin, str], Record] = {}
        self._layout = Layout((), {})
        self._fused = Layer()
        self._seen_by: defaultdict[TileKey, dict[str, NDArray[np.uint8]]] = defaultdict(dict)
        self._map = TeamMap(VOXEL_M, {})

    @property
    def tiles(self) -> Mapping[TileKey, Codes]:
        """The fused voxels, free ones too, to be read only."""
        return self._fused.tiles

    def updated(self, records: Iterable[Record], layout: Layout) -> TeamMap:
        """With these new tiles. If nothing has changed, it is the same map as the last time."""
        news = {(record.origin, record.key): record for record in records}
        self._records |= news
        before, self._layout, stale = self._layout, layout, set[TileKey]()
        if not _extends(layout, before):  # fusion takes a maximum, which cannot be undone
            stale, news = {*self._fused.tiles}, self._records
            self._fused = Layer()
            self._seen_by.clear()
        elif added := layout.placements.keys() - before.placements.keys():
            news |= {at: each for at, each in self._records.items() if _frame_of(each) in added}
        for record in news.values():
            stale.update(self._fuse(record))

        old = self._map.pieces
        fresh = {key: self._piece(key) for key in sorted(stale)}
        if changed := {key: new for key, new in fresh.items() if not _same(new, old.get(key))}:
            pieces = {key: piece for key, piece in {**old, **changed}.items() if piece}
            self._map = TeamMap(VOXEL_M, pieces)
        return self._map

    def _fuse(self, record: Record) -> list[TileKey]:
        """The tiles of the map that it falls in."""
        try:
            mission, frame, name = Address.of(record.key)
            if mission not in self._layout.missions or frame not in self._layout.placements:
                return []
            theirs = key_of(name), *decode_tile(record.payload)
        except ValueError as error:
            _log.debug("Left out %r from %r: %s", record.key, record.author, error)
            return []
        parts = list(resampled(*theirs, self._layout.placements[frame]))
        for key, blocks, codes in parts:
            tile, seen_by = self._fused.tiles[key], self._seen_by[key]
            tile[blocks] = np.maximum(tile[blocks], codes)
            seen = seen_by.setdefault(record.author, np.zeros(_PACKED_SHAPE, np.uint8))
            seen[blocks] |= np.packbits(is_occupied(codes), axis=1)
        return [key for key, _, _ in parts]

    def _piece(self, key: TileKey) -> MapPiece | None:
        tile = self._fused.tiles.get(key)
        if tile is None or not len(occupied := np.flatnonzero(is_occupied(tile))):
            return None
        blocks, voxels = np.divmod(occupied, BLOCK**3)
        indices = np.multiply(key, TILE) + BLOCK_CORNERS[blocks] + VOXEL_OFFSETS[voxels]
        masks = (
            (robot, np.unpackbits(bits)[occupied].view(bool))
            for robot, bits in sorted(self._seen_by[key].items())
        )
        return MapPiece((indices + 0.5) * VOXEL_M, {who: mask for who, mask in masks if mask.any()})


def _frame_of(record: Record) -> str:
    return record.key.partition("/")[2].partition("/")[0]


def _extends(layout: Layout, before: Layout) -> bool:
    """Whether every tile that counted still does, and lies where it did."""
    return layout.missions == before.missions and all(
        frame in layout.placements and max(pose.gap_to(layout.placements[frame])) < _SAME_M
        for frame, pose in before.placements.items()
    )


def _same(one: MapPiece | None, other: MapPiece | None) -> bool:
    if one is None or other is None:
        return one is other
    return (
        np.array_equal(one.points, other.points)
        and one.seen_by.keys() == other.seen_by.keys()
        and all(np.array_equal(mask, other.seen_by[who]) for who, mask in one.seen_by.items())
    )
