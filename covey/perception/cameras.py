"""What a keyframe shows, judged from its record alone, so that teammates' keyframes count too."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats, Ints, Mask, compiled
from covey.core.camera import Frame
from covey.perception.records import DEPTH_CELLS, DEPTH_STEP_M, ViewRecord

# The share of the image's side that a thing must fill for the models to see it at its best.
_AMPLE_SIZE = 0.27
_DEPTH_SLACK_M = 0.2
_NEAREST_M = 0.05
_LATTICE = np.array(list(itertools.product((0.1, 0.5, 0.9), repeat=3)))
_LATTICE_SPAN = float(np.ptp(_LATTICE))
_SAMPLES_PER_CELL = 4


@functools.cache
def cell_samples(height: int, width: int) -> Ints:
    """Indices into a flattened image, as (rows, columns, samples) of `DEPTH_CELLS`."""
    rows, columns = (
        np.linspace(0, pixels - 1, cells * _SAMPLES_PER_CELL).astype(int).reshape(cells, -1)
        for pixels, cells in zip((height, width), DEPTH_CELLS, strict=True)
    )
    pixels: Ints = rows[:, None, :, None] * width + columns[:, None]
    return pixels.reshape(*DEPTH_CELLS, -1)


def record_view(frame: Frame, range_m: float) -> ViewRecord:
    depths_m = frame.depth_m.take(cell_samples(*frame.depth_m.shape).transpose(2, 0, 1))
    farthest_m = np.fmax.reduce(depths_m, initial=0).clip(max=range_m)
    lens = frame.intrinsics
    return ViewRecord(
        position=tuple(frame.world_from_camera[:3, 3].tolist()),
        rotation_vector=tuple(
            Rotation.from_matrix(frame.world_from_camera[:3, :3]).as_rotvec().tolist()
        ),
        lens=(
            lens.fx / lens.width,
            lens.fy / lens.height,
            (lens.cx + 0.5) / lens.width,
            (lens.cy + 0.5) / lens.height,
        ),
        depth=(farthest_m / DEPTH_STEP_M).round().clip(0, 255).astype(np.uint8).tobytes(),
        embeddings={},
    )


class Showing(NamedTuple):
    """How each camera shows each box, in shares from 0 to 1: (cameras, boxes)."""

    in_frame: Floats
    unhidden: Floats
    size: Floats

    @property
    def quality(self) -> Floats:
        return (self.in_frame * self.unhidden) ** 2 * self.size


def apparent_size(width_share: Floats, height_share: Floats) -> Floats:
    """1 for a box that is large enough on the image, and less for a smaller one."""
    return np.minimum(np.sqrt(width_share * height_share) / _AMPLE_SIZE, 1.0)


@dataclass(frozen=True, eq=False)
class Cameras:
    """Several views, a row each."""

    positions: Floats
    rotations: Floats
    lenses: Floats
    depths_m: Floats

    @classmethod
    def of(cls, views: Sequence[ViewRecord]) -> Self:
        turns = np.array([view.rotation_vector for view in views]).reshape(-1, 3)
        depths = np.frombuffer(b"".join(view.depth for view in views), np.uint8)
        return cls(
            np.array([view.position for view in views]).reshape(-1, 3),
            Rotation.from_rotvec(turns).as_matrix() if views else np.empty((0, 3, 3)),
            np.array([view.lens for view in views]).reshape(-1, 4),
            depths.reshape(-1, *DEPTH_CELLS) * np.float32(DEPTH_STEP_M),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(part._columns for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def only(self, which: Mask | Ints) -> "Cameras":
        return Cameras(*(column[which] for column in self._columns))

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Image positions, 0 to 1 across and down, and depths: (cameras, points[, 2])."""
        local = (points - self.positions[:, None]) @ self.rotations
        slopes = local[..., :2] / np.maximum(local[..., 2:], _NEAREST_M)
        return slopes * self.lenses[:, None, :2] + self.lenses[:, None, 2:], local[..., 2]

    @functools.cached_property
    def sight_m(self) -> Floats:
        """How far each saw in each column of cells: (cameras, columns)."""
        return np.asarray(self.depths_m.max(axis=1))

    def nearest_seen_m(self, points: Floats, among: Mask | None = None) -> Floats:
        """The least depth at which any camera saw each point, or inf."""
        return np.asarray(self.two_nearest_seen_m(points, 1.0, among)[0])

    def two_nearest_seen_m(
        self, points: Floats, width_share: float, among: Mask | None = None
    ) -> Floats:
        """Of shape (2, points), counting only this middle share of each image's width."""
        which = np.arange(len(self.positions)) if among is None else among.nonzero()[0]
        order = points[:, 0].argsort()
        columns, least_m = np.ascontiguousarray(points[order].T, float), np.empty((2, len(points)))
        cameras = *self._columns, self._farthest_m
        least_m[:, order] = _two_nearest_seen_m(*cameras, which, columns, width_share)
        return least_m

    def showing(self, low: Floats, high: Floats) -> Showing:
        """How well the boxes with these corners, (boxes, 3), are shown."""
        in_frame, unhidden, width, height = _showing(*self._columns, low.copy(), high - low)
        return Showing(in_frame, unhidden, apparent_size(width, height))

    @functools.cached_property
    def _farthest_m(self) -> Floats:
        return np.asarray(self.depths_m.max(axis=(1, 2)))

    @property
    def _columns(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.positions, self.rotations, self.lenses, self.depths_m


@compiled
def _two_nearest_seen_m(
    positions: Floats,
    rotations: Floats,
    lenses: Floats,
    depths_m: Floats,
    farthest_m: Floats,
    which: Ints,
    points: Floats,
    width_share: float,
) -> Floats:
    """`points` is (3, n), by rising x. Projecting has a loop of its own, which compiles to SIMD."""
    count = points.shape[1]
    least_m = np.full((2, count), np.inf)
    across, down, depth_m = np.empty(count), np.empty(count), np.empty(count)
    for camera in which:
        position, rotation, lens = positions[camera], rotations[camera], lenses[camera]
        low_m, high_m = _span_in_x_m(position, rotation, lens, farthest_m[camera])
        first, end = np.searchsorted(points[0], low_m), np.searchsorted(points[0], high_m)
        xs, ys, zs = points[0, first:end], points[1, first:end], points[2, first:end]
        nearest_m, next_m = least_m[0, first:end], least_m[1, first:end]
        for n in range(len(xs)):
            across[n], down[n], depth_m[n] = project_point(
                position, rotation, lens, xs[n], ys[n], zs[n]
            )
        for n in range(len(xs)):
            counts = depth_m[n] < next_m[n] and abs(across[n] - 0.5) < width_share / 2
            if counts and _in_frame(across[n], down[n], depth_m[n]):
                row, column = _cell(across[n], down[n])
                if depth_m[n] < depths_m[camera, row, column] + _DEPTH_SLACK_M:
                    next_m[n] = max(nearest_m[n], depth_m[n])
                    nearest_m[n] = min(nearest_m[n], depth_m[n])
    return least_m


@compiled
def _span_in_x_m(
    position: Floats, rotation: Floats, lens: Floats, farthest_m: float
) -> tuple[float, float]:
    """Between which a camera can have seen anything. In a building, most points lie outside."""
    reach_m, low_m, high_m = farthest_m + 2 * _DEPTH_SLACK_M, 0.0, 0.0
    for across, down in np.ndindex(2, 2):
        right, below = (across - lens[2]) / lens[0], (down - lens[3]) / lens[1]
        corner_m = reach_m * (rotation[0, 0] * right + rotation[0, 1] * below + rotation[0, 2])
        low_m, high_m = min(low_m, corner_m), max(high_m, corner_m)
    return position[0] + low_m - _NEAREST_M, position[0] + high_m + _NEAREST_M


@compiled
def _showing(
    positions: Floats,
    rotations: Floats,
    lenses: Floats,
    depths_m: Floats,
    low: Floats,
    sides_m: Floats,
) -> Floats:
    """Each box's share in frame and unhidden, and its width and height: (4, cameras, boxes)."""
    shares = np.empty((4, len(positions), len(low)))
    surfaces_m = np.empty(len(_LATTICE))
    for camera, box in np.ndindex(len(positions), len(low)):
        position, rotation, lens = positions[camera], rotations[camera], lenses[camera]
        left, top, right, bottom, front_m = np.inf, np.inf, -np.inf, -np.inf, np.inf
        in_frame = unhidden = 0
        for n in range(len(_LATTICE)):
            x = low[box, 0] + _LATTICE[n, 0] * sides_m[box, 0]
            y = low[box, 1] + _LATTICE[n, 1] * sides_m[box, 1]
            z = low[box, 2] + _LATTICE[n, 2] * sides_m[box, 2]
            across, down, depth_m = project_point(position, rotation, lens, x, y, z)
            left, top, front_m = min(left, across), min(top, down), min(front_m, depth_m)
            right, bottom = max(right, across), max(bottom, down)
            if _in_frame(across, down, depth_m):
                row, column = _cell(across, down)
                surfaces_m[in_frame] = depths_m[camera, row, column]
                in_frame += 1
        for n in range(in_frame):
            unhidden += front_m < surfaces_m[n] + _DEPTH_SLACK_M
        shares[0, camera, box] = in_frame / len(_LATTICE)
        shares[1, camera, box] = unhidden / max(in_frame, 1)
        shares[2, camera, box] = (right - left) / _LATTICE_SPAN
        shares[3, camera, box] = (bottom - top) / _LATTICE_SPAN
    return shares


@compiled
def project_point(
    position: Floats, rotation: Floats, lens: Floats, x: float, y: float, z: float
) -> tuple[float, float, float]:
    """`Cameras.project`, for one camera and one point."""
    x, y, z = x - position[0], y - position[1], z - position[2]
    right = x * rotation[0, 0] + y * rotation[1, 0] + z * rotation[2, 0]
    down = x * rotation[0, 1] + y * rotation[1, 1] + z * rotation[2, 1]
    depth_m = x * rotation[0, 2] + y * rotation[1, 2] + z * rotation[2, 2]
    per_m = 1 / max(depth_m, _NEAREST_M)
    return right * per_m * lens[0] + lens[2], down * per_m * lens[1] + lens[3], depth_m


@compiled
def _in_frame(across: float, down: float, depth_m: float) -> bool:
    return depth_m > _NEAREST_M and abs(across - 0.5) < 0.5 and abs(down - 0.5) < 0.5


@compiled
def _cell(across: float, down: float) -> tuple[int, int]:
    return int(down * DEPTH_CELLS[0]), int(across * DEPTH_CELLS[1])
