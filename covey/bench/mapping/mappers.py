"""The mappers that are compared. Each starts from an empty map, with 5 cm voxels."""

import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Protocol

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.sensors import Scan
from covey.mapping.alignment import check_open3d
from covey.mapping.blocks import BLOCK, VOXEL_M
from covey.mapping.voxel_map import VoxelMap

Reading = Frame | Scan
Step = Callable[[], object]

# The fastest of blocks of 8 and 16, and of bands of 2, 4 and 8. Open3D's defaults are 16 and 8.
_OPEN3D_BLOCK, _OPEN3D_BAND_VOXELS = BLOCK, 2.0
_OPEN3D_ROOM_BLOCKS = 10_000  # set aside beforehand, so that no frame pays for a larger table
_OPEN3D_VOXEL_BYTES = 8


class Mapper(Protocol):
    def step(self, reading: Reading) -> Step:
        """Put the reading in the mapper's own form, which is not timed, and return what is."""

    def size_bytes(self) -> int:
        """Of the finished map."""


class Covey:
    def __init__(self, range_m: float) -> None:
        self.voxels, self._range_m = VoxelMap("r0", range_m), range_m

    def step(self, reading: Reading) -> Step:
        return partial(self._integrate, reading)

    def size_bytes(self) -> int:
        return self.voxels.size_bytes

    def _integrate(self, reading: Reading) -> None:
        if isinstance(reading, Scan):
            self.voxels.integrate_scan(reading, self._range_m)
        else:
            self.voxels.integrate(reading)
        self.voxels.take_changed_blocks()


class OctoMap:
    """Discretised and lazy: one ray to each voxel that is hit, and no upkeep of inner nodes."""

    def __init__(self, range_m: float) -> None:
        import pyoctomap

        self._tree, self._range_m = pyoctomap.OcTree(VOXEL_M), range_m

    def step(self, reading: Reading) -> Step:
        points, origin = _rays(reading, self._range_m)
        return partial(self._tree.insertPointCloud, points, origin, lazy_eval=True, discretize=True)

    def size_bytes(self) -> int:
        self.file()
        return int(self._tree.memoryUsage())

    def file(self) -> bytes:
        """In OctoMap's binary format. Writing it prunes the tree."""
        self._tree.updateInnerOccupancy()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "map.bt"
            self._tree.writeBinary(str(path))
            return path.read_bytes()


class Open3D:
    """Distances to the surface within a thin band around it: no colour, and no free space."""

    def __init__(self, range_m: float) -> None:
        check_open3d()  # which also keeps it to one thread
        open3d = import_module("open3d")  # untyped, since its stubs refuse calls that work
        self._open3d, self._range_m = open3d, range_m
        self._grid = open3d.t.geometry.VoxelBlockGrid(
            attr_names=("tsdf", "weight"),
            attr_dtypes=(open3d.core.float32,) * 2,
            attr_channels=(1, 1),
            voxel_size=VOXEL_M,
            block_resolution=_OPEN3D_BLOCK,
            block_count=_OPEN3D_ROOM_BLOCKS,
        )

    def step(self, reading: Reading) -> Step:
        assert isinstance(reading, Frame), "it takes only depth images"
        lens, tensor = reading.intrinsics, self._open3d.core.Tensor
        depth_m = np.nan_to_num(reading.depth_m.astype(np.float32), nan=0.0, posinf=0.0)
        pinhole = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], np.float64)
        return partial(
            self._integrate,
            self._open3d.t.geometry.Image(tensor(depth_m)),
            tensor(pinhole),
            tensor(np.linalg.inv(reading.world_from_camera.astype(np.float64))),
        )

    def size_bytes(self) -> int:
        return int(self._grid.hashmap().size()) * _OPEN3D_BLOCK**3 * _OPEN3D_VOXEL_BYTES

    def _integrate(self, *view: object) -> None:
        limits = 1.0, self._range_m, _OPEN3D_BAND_VOXELS
        blocks = self._grid.compute_unique_block_coordinates(*view, *limits)
        self._grid.integrate(blocks, *view, *limits)


def _rays(reading: Reading, range_m: float) -> tuple[Floats, Floats]:
    """The ends that are within range, and their origin. covey also carves along the others."""
    if isinstance(reading, Scan):
        ends = reading.in_world()[np.linalg.norm(reading.points, axis=1) <= range_m]
        return ends.astype(np.float64), reading.world_from_lidar[:3, 3].astype(np.float64)
    ends = reading.points()[reading.depth_m <= range_m]
    return ends.astype(np.float64), reading.world_from_camera[:3, 3].astype(np.float64)
