"""Idle tiles are compressed, which must change nothing but the memory that a map takes."""

import tracemalloc

import numpy as np

from covey.core.camera import Frame, Intrinsics
from covey.core.geometry import Pose
from covey.core.sensors import Camera, Scan
from covey.mapping import voxel_map
from covey.mapping.blocks import TILE
from covey.mapping.pool import Pool
from covey.mapping.region import code_at
from covey.mapping.voxel_map import VoxelMap

LENS = Intrinsics(80, 60, 50.0, 50.0, 40.0, 30.0)
TILE_BYTES = 2 * TILE**3


def filled(capacity, tiles):
    pool = Pool(np.uint16, capacity)
    for x in range(tiles):
        pool.tile_to_write((x, 0, 0))[x] = x + 1
    return pool


def test_a_pool_keeps_its_size_and_every_tile():
    tracemalloc.start()
    pool = filled(4, 60)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 4 * TILE_BYTES < pool.size_bytes < peak_bytes < 8 * TILE_BYTES
    assert [int(tile.sum()) for tile in pool.values()] == [512 * (x + 1) for x in range(60)]
    assert not pool.tile_or_blank((-1, 0, 0)).any()
    assert not pool.tile_to_write((-1, 0, 0)).any(), "a slot that is used again starts blank"


def test_slots_that_are_in_use_are_never_taken_away():
    pool = filled(4, 60)
    first = pool.slots_to_read([(0, 0, 0), (1, 0, 0), (99, 0, 0)])
    second = pool.slots_to_read((x, 0, 0) for x in range(2, 9))
    assert pool.array[first + second].max(axis=(1, 2)).tolist() == [1, 2, 0, *range(3, 10)]
    assert len(pool) == 60


def out_and_back():
    """Two robots pass along a corridor and back, by when what they saw has moved."""
    rng, ours, theirs = np.random.default_rng(0), VoxelMap("a", 3.0), VoxelMap("b", 3.0)
    rgb = np.zeros((LENS.height, LENS.width, 3), np.uint8)
    for x in [*range(0, 40, 4), *range(36, -1, -4)] * 2:
        for voxels, y in ((ours, 0.0), (theirs, 0.5)):
            depth_m = np.full(rgb.shape[:2], rng.uniform(1, 3), np.float32)
            voxels.integrate(Frame(rgb, depth_m, LENS, Camera().world_from_camera(Pose(x, y, 0))))
        returns = rng.uniform(-2, 2, (2000, 3)).astype(np.float32)
        ours.integrate_scan(Scan(returns, Pose(x, 0, 0).matrix()), 3.0)
        ours.vacate((x, 0.0), 0.2, 1.0)
        for name, payload in theirs.take_changes():
            ours.receive("b", name, payload)
    low, high = np.array([-64, -64, -64]), np.array([864, 64, 64])
    region = ours.region(np.array([0.0, 0, 0]), np.array([9.0, 1, 1]))
    shown = [[code_at(region, x, 3, 17) for x in range(180)], ours.codes(low, high)]
    shown += [ours.points_seen_by("a"), ours.points_seen_by("b")]
    size_bytes = ours.size_bytes
    ours.forget_teammates()
    return [*shown, ours.codes(low, high)], ours.take_changes(), size_bytes


def test_a_map_is_the_same_however_few_of_its_tiles_stay_uncompressed(monkeypatch):
    roomy, roomy_tiles, roomy_bytes = out_and_back()
    for name in ("_TEAM_TILES", "_OWN_TILES", "_TEAMMATE_TILES"):
        monkeypatch.setattr(voxel_map, name, 2)
    tight, tight_tiles, tight_bytes = out_and_back()
    for one, other in zip(roomy, tight, strict=True):
        assert np.any(one)
        np.testing.assert_array_equal(one, other)
    assert roomy_tiles == tight_tiles
    assert tight_bytes < roomy_bytes / 2
