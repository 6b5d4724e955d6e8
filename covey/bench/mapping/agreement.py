"""How far our voxels agree with OctoMap's, voxel for voxel."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from covey.core.arrays import Ints
from covey.mapping.blocks import FREE, OCCUPIED, TILE, is_free, voxel_of
from covey.mapping.voxel_map import VoxelMap

_OCTREE_VOXELS = 2**16  # along a side, with the origin in the middle
_HAS_CHILDREN = 3  # a leaf's two bits are 1 if it is free and 2 if occupied, as our codes are


@dataclass(frozen=True)
class Agreement:
    """Shares of OctoMap's voxels, but for the precision. Each is None if it is of nothing."""

    occupied_recall: float | None
    occupied_recall_within_a_voxel: float | None
    occupied_precision: float | None
    free_recall: float | None

    @classmethod
    def of(cls, ours: VoxelMap, octree_file: bytes) -> Self:
        theirs, occupied = read_octree(octree_file), voxel_of(ours.occupied_points())
        apart, _ = KDTree(occupied).query(theirs[OCCUPIED], p=np.inf, distance_upper_bound=2)
        return cls(
            _share(int(np.sum(apart == 0)), len(theirs[OCCUPIED])),
            _share(int(np.sum(apart <= 1)), len(theirs[OCCUPIED])),
            _share(int(np.sum(apart == 0)), len(occupied)),
            _share(_count_free(ours, theirs[FREE]), len(theirs[FREE])),
        )


def read_octree(file: bytes) -> dict[int, Ints]:
    """The FREE and the OCCUPIED voxels of OctoMap's binary format.

    pyoctomap 1.2's own `extractPointCloud` puts them half a voxel off, on the borders of voxels.
    """
    nodes = iter(np.frombuffer(file.partition(b"\ndata\n")[2], "<u2").tolist())
    corners: defaultdict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)

    def descend(x: int, y: int, z: int, side: int) -> None:
        children, half = next(nodes, 0), side // 2
        for n in range(8):
            corner = x + half * (n & 1), y + half * (n >> 1 & 1), z + half * (n >> 2)
            if (state := children >> 2 * n & 3) == _HAS_CHILDREN:
                descend(*corner, half)
            elif state:
                corners[state, half].append(corner)

    descend(*(-_OCTREE_VOXELS // 2,) * 3, _OCTREE_VOXELS)
    found = {state: [np.empty((0, 3), np.int64)] for state in (FREE, OCCUPIED)}
    for (state, side), leaves in corners.items():
        within = np.argwhere(np.ones((side,) * 3, np.bool_))
        found[state].append((np.array(leaves)[:, None] + within).reshape(-1, 3))
    return {state: np.concatenate(voxels) for state, voxels in found.items()}


def _count_free(ours: VoxelMap, voxels: Ints) -> int:
    """A tile at a time, since one box around a long recording could fill the memory."""
    tiles = voxels // TILE @ [_OCTREE_VOXELS**2, _OCTREE_VOXELS, 1]
    order, count = tiles.argsort(), 0
    for group in filter(len, np.split(voxels[order], np.flatnonzero(np.diff(tiles[order])) + 1)):
        low = group[0] // TILE * TILE
        count += int(is_free(ours.codes(low, low + TILE)[tuple((group - low).T)]).sum())
    return count


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
