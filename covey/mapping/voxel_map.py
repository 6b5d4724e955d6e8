"""The team's voxel map as one robot holds it: its own layer, and the fusion of everyone's."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.backlog import Backlog
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Point2, Pose
from covey.core.sensors import Scan
from covey.mapping.blocks import (
    ALL_BLOCKS,
    TILE,
    TILE_SHAPE,
    VOXEL_M,
    BlockSet,
    Codes,
    TileKey,
    dense,
    is_occupied,
    mark_occupied,
    occupied_voxels,
    raise_to,
)
from covey.mapping.bodies import Body
from covey.mapping.ghosts import GHOST_MARGIN_M, evict_tile, hearsay, vacate_tile
from covey.mapping.integration import update_tiles, vouch_for
from covey.mapping.panorama import panorama_of
from covey.mapping.pool import Pool
from covey.mapping.region import Region, region_of
from covey.mapping.resampling import resampled
from covey.mapping.scan_hits import hits_of, tiles_swept
from covey.mapping.scan_integration import sweep_tile
from covey.mapping.tiles import decode_tile, encode_tile, key_of, name_of
from covey.mapping.view import Counts, count_hits, tiles_in_sight, view_of

MAX_TILES = 16_384  # 14,000 m² of a building. Only teammates' tiles are refused.
# The tiles that stay uncompressed: where a whole team is at work, and where one robot is.
_TEAM_TILES, _OWN_TILES, _TEAMMATE_TILES = 192, 128, 32
_PACKED_SHAPE = TILE_SHAPE[0], TILE_SHAPE[1] // 8
_TILE_M = TILE * VOXEL_M

# The rounds of sharing that a tile waits for more changes.
_WAIT_FOR_NEWS, _WAIT_FOR_DETAIL, _WAIT_FOR_THE_REST = 1, 4, 8
_NEWS_BLOCKS = 12  # of a tile's 64


class VoxelMap:
    def __init__(self, author: str, range_m: float) -> None:
        self._author = author
        self._range_m = range_m
        self._own = Pool(np.uint16, _OWN_TILES)
        self._fused = Pool(np.uint16, _TEAM_TILES)  # the maximum of the layers, kept up to date
        self._doubts = Pool(np.uint8, _OWN_TILES)  # how near each obstacle is to being erased
        self._seen_by: defaultdict[str, Pool[np.uint8]] = defaultdict(
            partial(Pool, np.uint8, _TEAMMATE_TILES, _PACKED_SHAPE)
        )
        self._unshared: Backlog[TileKey] = Backlog()
        self._unread: dict[TileKey, BlockSet] = {}
        self._unsurveyed: set[TileKey] = set()

    @property
    def size_bytes(self) -> int:
        """The memory that the voxels take."""
        layers_bytes = self._fused.size_bytes + self._own.size_bytes + self._doubts.size_bytes
        return layers_bytes + sum(pool.size_bytes for pool in self._seen_by.values())

    def integrate(self, frame: Frame, range_m: float | None = None) -> None:
        view = view_of(frame, range_m or self._range_m)
        depth_m = np.ascontiguousarray(frame.depth_m, np.float32)
        hits = count_hits(view, depth_m)
        tiles, blocks = tiles_in_sight(view, depth_m, hits)
        keys: list[TileKey] = list(map(tuple, tiles.tolist()))
        if not keys:
            return
        slots, held = self._open(keys)
        changes = update_tiles(view, depth_m, hits, tiles, blocks, slots, held)
        for key, (fused, own) in zip(keys, changes.tolist(), strict=True):
            self._note_changes(key, fused, own)

    def integrate_scan(self, scan: Scan, range_m: float, ground_m: float = 0.0) -> None:
        sweep, limits = panorama_of(scan), (float(range_m), float(ground_m))
        hits = hits_of(sweep, *limits)
        swept = tiles_swept(sweep, hits, limits[0])
        slots, (fused, own, doubts) = self._open([key for key, _ in swept])
        for (key, blocks), (i, j, k) in zip(swept, slots.T.tolist(), strict=True):
            held = fused[i], own[j], doubts[k]
            self._note_changes(key, *sweep_tile(sweep, hits, *limits, key, blocks, held))

    def vacate(self, centre: Point2, radius_m: float, height_m: float) -> None:
        """`vacate_body`, for a round robot on a level floor."""
        self.vacate_body(Body.round(centre, radius_m, height_m))

    def vacate_body(self, body: Body) -> None:
        """Mark free the space that the robot's own body fills, which its sensors cannot see."""
        self.erase_ghost(body)
        self._clear(body, vacate_tile)

    def erase_ghost(self, body: Body) -> None:
        """If teammates mapped an obstacle where the robot's body is or was, erase all of it."""
        if any(hearsay(*held, False) for _, held in self._tiles_under(body)):
            self._clear(body.grown(GHOST_MARGIN_M, VOXEL_M), partial(hearsay, erase=True))

    def evict(self, body: Body) -> None:
        """Erase what was mapped of someone who has since walked off."""
        self._clear(body, evict_tile)

    def take_changes(self, only_due: bool = False) -> list[tuple[str, bytes]]:
        """The tiles of this robot's own layer that have changed since they were last taken."""
        keys = self._unshared.take(only_due)
        return sorted((name_of(key), encode_tile(self._own[key])) for key in keys)

    def receive(
        self, author: str, key: str, payload: bytes, ours_from_theirs: Pose | None = IDENTITY
    ) -> None:
        """Take a tile of `author`'s layer, if it can be placed. Raises ValueError if malformed."""
        theirs = key_of(key), *decode_tile(payload)
        for tile, blocks, codes in resampled(*theirs, ours_from_theirs) if ours_from_theirs else ():
            if len(self._fused) >= MAX_TILES and tile not in self._fused:
                raise ValueError(f"the map is full, at {MAX_TILES} tiles")
            mark_occupied(self._seen_by[author].tile_to_write(tile), blocks, codes)
            if tile in self._doubts:
                vouch_for(self._doubts.tile_to_write(tile), blocks, codes)
            self._note_changes(tile, raise_to(self._fused.tile_to_write(tile), blocks, codes))

    def forget_teammates(self) -> None:
        """Keep only the own layer. A maximum cannot be undone, so a frame that moves needs this."""
        self._unread = dict.fromkeys(self._fused, np.uint64(ALL_BLOCKS))
        self._seen_by.clear()
        self._fused = Pool(np.uint16, _TEAM_TILES)
        for key, tile in self._own.items():
            self._fused.tile_to_write(key)[:] = tile

    def take_changed_blocks(self) -> dict[TileKey, BlockSet]:
        """The blocks of the fused map that changed since the last call."""
        changed, self._unread = self._unread, {}
        return changed

    def take_own_surfaces(self) -> dict[TileKey, int]:
        """The blocks that hold an occupied voxel, of each own tile changed since the last call."""
        keys, self._unsurveyed = sorted(self._unsurveyed), set()
        held = (is_occupied(self._own[key]).any(axis=1) for key in keys)
        bits = (np.packbits(blocks, bitorder="little").tobytes() for blocks in held)
        return {key: int.from_bytes(each, "little") for key, each in zip(keys, bits, strict=True)}

    def tile(self, key: TileKey) -> Codes:
        """A tile of the fused map, to be read only, and at once."""
        return self._fused.tile_or_blank(key)

    def codes(self, low: Ints, high: Ints) -> Codes:
        """The fused voxels from index `low` up to, but not including, `high`."""
        return dense(self._fused, low, high)

    def region(self, low_m: Floats, high_m: Floats) -> Region:
        """The fused tiles between these corners, to be read before the map next changes."""
        return region_of(self._fused, low_m, high_m)

    def occupied_points(self) -> Floats:
        return (occupied_voxels(self._fused) + 0.5) * VOXEL_M

    def points_seen_by(self, author: str) -> Floats:
        """The centres of the voxels that `author` saw occupied, and that still are."""
        seen, own = self._seen_by[author], self._own if author == self._author else {}
        found: list[Ints] = [np.empty((0, 3), np.int64)]
        for key in dict.fromkeys([*seen, *own]):  # one at a time, since most are compressed
            bits = np.unpackbits(seen.tile_or_blank(key), axis=1, bitorder="little")
            saw = is_occupied(own[key]) if key in own else bits
            found.append(occupied_voxels({key: self.tile(key) * saw}))
        return (np.concatenate(found) + 0.5) * VOXEL_M

    def _open(self, keys: list[TileKey]) -> tuple[Ints, tuple[Codes, Codes, Counts]]:
        """The arrays that a sensor writes to, and a row for each with these tiles' slots."""
        pools = self._fused, self._own, self._doubts
        slots = np.array([pool.slots_to_write(keys) for pool in pools], np.int64)
        return slots, (self._fused.array, self._own.array, self._doubts.array)

    def _clear(self, body: Body, clear_tile: Callable[[Codes, Codes, Body], BlockSet]) -> None:
        for key, held in self._tiles_under(body):
            changed = clear_tile(*held)
            self._note_changes(key, changed, changed)

    def _tiles_under(self, body: Body) -> Iterator[tuple[TileKey, tuple[Codes, Codes, Body]]]:
        """Each tile that a body meets: its key, fused and own codes, and the body within it."""
        xs, ys = (_tiles_between(at_m - body.reach_m, at_m + body.reach_m) for at_m in body.xy)
        zs = _tiles_between(body.ground_m, body.ground_m + body.height_m)
        for key in itertools.product(xs, ys, zs):
            x, y, z = (each * _TILE_M for each in key)
            within = body._replace(x=body.x - x, y=body.y - y, ground_m=body.ground_m - z)
            yield key, (self._fused.tile_to_write(key), self._own.tile_to_write(key), within)

    def _note_changes(self, key: TileKey, fused: BlockSet, own: BlockSet = 0) -> None:
        if fused:
            self._unread[key] = self._unread.get(key, 0) | fused
        if own:
            self._unsurveyed.add(key)
            self._unshared.add(key, _wait_rounds(key, fused))


def _wait_rounds(key: TileKey, fused: BlockSet) -> int:
    """Teammates plan on the tiles that stand on the floor, and need only what is new to them."""
    if key[2] != 0 or not fused:
        return _WAIT_FOR_THE_REST
    return _WAIT_FOR_NEWS if int(fused).bit_count() >= _NEWS_BLOCKS else _WAIT_FOR_DETAIL


def _tiles_between(low_m: float, high_m: float) -> range:
    return range(math.floor(low_m / _TILE_M), math.floor(high_m / _TILE_M) + 1)
