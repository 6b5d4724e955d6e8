"""The team's voxel map as one robot holds it: a layer for each author, and their fusion."""

import itertools
from collections.abc import Iterable

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.camera import Frame
from covey.core.geometry import Point2
from covey.mapping.blocks import (
    BLOCK,
    LAST_CODE,
    VOXEL_M,
    BlockKey,
    Blocks,
    Codes,
    as_keys,
    is_free,
    is_occupied,
    voxel_of,
)
from covey.mapping.integration import count_hits, update_voxels, view_of
from covey.mapping.tiles import decode_tile, encode_tile, tile_of


class VoxelMap:
    """With `sparse`, one reading marks a voxel, for recordings that show each surface once."""

    def __init__(self, author: str, range_m: float, sparse: bool = False) -> None:
        self._range_m = range_m
        self._sparse = sparse
        self._own = Blocks()
        self._layers = {author: self._own}
        self._fused = Blocks()  # the maximum of the layers, kept up to date as they change
        self._doubts = Blocks(np.uint8)  # frames in a row that saw through an occupied voxel
        self._unshared: set[BlockKey] = set()
        self._unread: set[BlockKey] = set()

    def integrate(self, frame: Frame) -> None:
        view = view_of(frame, self._range_m)
        hits = np.zeros((*view.block_counts, BLOCK, BLOCK, BLOCK), np.uint8)
        depth_m = np.ascontiguousarray(frame.depth_m, np.float32)
        blocks = count_hits(view, depth_m, hits)
        keys = as_keys(blocks + view.first_block)
        fused, own, doubts = (
            store.allocate(keys) for store in (self._fused, self._own, self._doubts)
        )
        fused_changed, own_changed = update_voxels(
            view,
            depth_m,
            hits,
            blocks,
            (self._fused.values, fused),
            (self._own.values, own),
            (self._doubts.values, doubts),
            self._sparse,
        )
        self._note_changes(keys, fused_changed, own_changed)

    def vacate(self, centre: Point2, radius_m: float, height_m: float) -> None:
        """Mark free the space that the robot's own body fills, which its camera cannot see."""
        low = voxel_of(np.array([*np.subtract(centre, radius_m), 0.0])) // BLOCK
        high = voxel_of(np.array([*np.add(centre, radius_m), height_m])) // BLOCK
        blocks = np.indices(tuple(high + 1 - low)).reshape(3, -1).T + low
        within = np.moveaxis(np.indices((BLOCK, BLOCK, BLOCK)), 0, -1)
        points = (blocks[:, None, None, None] * BLOCK + within + 0.5) * VOXEL_M
        keys = as_keys(blocks)
        codes = self._fused.values[self._fused.find(keys)]
        # A voxel at the body's edge may also hold part of a real obstacle, which must stay.
        reach_m = np.where(is_occupied(codes), radius_m - VOXEL_M, radius_m)
        inside = np.linalg.norm(points[..., :2] - centre, axis=-1) < reach_m
        inside &= (points[..., 2] > VOXEL_M) & (points[..., 2] < height_m)
        freed = np.where(inside & ~is_free(codes) & (codes < LAST_CODE), codes + 1, 0)
        self._note_changes(keys, self._fused.raise_to(keys, freed), self._own.raise_to(keys, freed))

    def take_changes(self) -> list[tuple[str, bytes]]:
        """The tiles of this robot's own layer that changed since the last call."""
        tiles = sorted({tile_of(block) for block in self._unshared})
        self._unshared.clear()
        return [(tile, encode_tile(self._own, tile)) for tile in tiles]

    def receive(self, author: str, key: str, payload: bytes) -> None:
        """Take a tile of `author`'s layer. Raises ValueError if it is malformed."""
        keys, codes = decode_tile(key, payload)
        self._layers.setdefault(author, Blocks()).raise_to(keys, codes)
        self._unread.update(itertools.compress(keys, self._fused.raise_to(keys, codes)))

    def take_changed_blocks(self) -> set[BlockKey]:
        """The blocks of the fused map that changed since the last call."""
        changed, self._unread = self._unread, set()
        return changed

    def codes(self, low: Ints, high: Ints) -> Codes:
        """The fused voxels from index `low` up to, but not including, `high`."""
        return self._fused.dense(low, high)

    def occupied_points(self) -> Floats:
        return (self._fused.occupied_voxels() + 0.5) * VOXEL_M

    def points_seen_by(self, author: str) -> Floats:
        """The centres of the voxels that `author` saw occupied, and that still are."""
        voxels = self._layers.get(author, Blocks()).occupied_voxels()
        slots = self._fused.find(as_keys(voxels // BLOCK))
        standing = is_occupied(self._fused.values[(slots, *(voxels % BLOCK).T)])
        points: Floats = (voxels[standing] + 0.5) * VOXEL_M
        return points

    def _note_changes(
        self, keys: list[BlockKey], fused: Iterable[object], own: Iterable[object]
    ) -> None:
        self._unread.update(itertools.compress(keys, fused))
        self._unshared.update(itertools.compress(keys, own))
