"""What a keyframe shows, judged from its record alone, so that teammates' keyframes count too."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats, Ints, Mask
from covey.core.camera import Frame
from covey.perception.records import DEPTH_CELLS, DEPTH_STEP_M, ViewRecord

# The share of the image's side that a thing must fill for the models to see it at its best.
_AMPLE_SIZE = 0.27
_DEPTH_SLACK_M = 0.2
_NEAREST_M = 0.05
_LATTICE = np.array(list(itertools.product((0.1, 0.5, 0.9), repeat=3)))
_SAMPLES_PER_CELL = 4


def sample_cells(frame: Frame) -> tuple[Ints, Ints]:
    """Pixel rows and columns that index an image as (rows, columns, samples) of `DEPTH_CELLS`."""
    rows, columns = (
        np.linspace(0, pixels - 1, cells * _SAMPLES_PER_CELL).astype(int).reshape(cells, -1)
        for pixels, cells in zip(frame.depth_m.shape, DEPTH_CELLS, strict=True)
    )
    return (
        np.repeat(rows, _SAMPLES_PER_CELL, axis=1)[:, None],
        np.tile(columns, _SAMPLES_PER_CELL)[None],
    )


def record_view(frame: Frame, range_m: float) -> ViewRecord:
    farthest_m = np.nan_to_num(frame.depth_m[sample_cells(frame)].clip(0, range_m)).max(axis=-1)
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

    def only(self, which: Mask) -> "Cameras":
        return Cameras(
            self.positions[which], self.rotations[which], self.lenses[which], self.depths_m[which]
        )

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Image positions, 0 to 1 across and down, and depths: (cameras, points[, 2])."""
        local = (points - self.positions[:, None]) @ self.rotations
        slopes = local[..., :2] / np.maximum(local[..., 2:], _NEAREST_M)
        return slopes * self.lenses[:, None, :2] + self.lenses[:, None, 2:], local[..., 2]

    def seen_at_m(self, points: Floats) -> Floats:
        """The depth at which each camera saw each point, or inf: (cameras, points)."""
        depth_m, in_frame, surface_m = self._look(points)
        return np.where(in_frame & (depth_m < surface_m + _DEPTH_SLACK_M), depth_m, np.inf)

    def showing(self, low: Floats, high: Floats) -> Showing:
        """How well the boxes with these corners, (boxes, 3), are shown."""
        points = (low[:, None] + _LATTICE * (high - low)[:, None]).reshape(-1, 3)
        shape = len(self.positions), len(low), len(_LATTICE)
        depth_m, in_frame, surface_m = (part.reshape(shape) for part in self._look(points))
        front_m = depth_m.min(axis=-1, keepdims=True)
        unhidden = in_frame & (front_m < surface_m + _DEPTH_SLACK_M)
        spans = np.ptp(self.project(points)[0].reshape(*shape, 2), axis=2) / np.ptp(_LATTICE)
        return Showing(
            in_frame.mean(axis=-1),
            unhidden.sum(axis=-1) / np.maximum(in_frame.sum(axis=-1), 1),
            apparent_size(spans[..., 0], spans[..., 1]),
        )

    def _look(self, points: Floats) -> tuple[Floats, Mask, Floats]:
        on_image, depth_m = self.project(points)
        across, down = on_image[..., 0], on_image[..., 1]
        in_frame = (depth_m > _NEAREST_M) & (abs(across - 0.5) < 0.5) & (abs(down - 0.5) < 0.5)
        rows = (down * in_frame * DEPTH_CELLS[0]).astype(int)
        columns = (across * in_frame * DEPTH_CELLS[1]).astype(int)
        return depth_m, in_frame, self.depths_m[np.arange(len(rows))[:, None], rows, columns]
