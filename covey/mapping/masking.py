"""Keeping teammates out of the map, by blanking the depth readings that fall on them."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, compiled
from covey.core.camera import Frame
from covey.core.geometry import Point2

_MARGIN_M = 0.06
_MARGIN_PER_M2 = 0.006  # four standard deviations of depth noise, over the depth squared
_FLOOR_M = 0.02


class Sweep(NamedTuple):
    """An upright cylinder that stands somewhere on the line from `start` to `end`."""

    start: Point2
    end: Point2
    radius_m: float
    height_m: float


def without(frame: Frame, bodies: Sequence[Sweep]) -> Frame:
    if not bodies:
        return frame
    lens, depth_m = frame.intrinsics, frame.depth_m.astype(np.float32)
    _blank(
        depth_m,
        (np.arange(lens.width) - lens.cx) / lens.fx,
        (np.arange(lens.height) - lens.cy) / lens.fy,
        np.ascontiguousarray(frame.world_from_camera, np.float64),
        np.array([(*body.start, *body.end, body.radius_m, body.height_m) for body in bodies]),
    )
    return dataclasses.replace(frame, depth_m=depth_m)


@compiled
def _blank(depth_m: Floats, rights: Floats, downs: Floats, pose: Floats, bodies: Floats) -> None:
    for x0, y0, x1, y1, radius_m, height_m in bodies:
        dx, dy = x1 - x0, y1 - y0
        per_length2 = 1 / max(dx * dx + dy * dy, 1e-9)
        for v, down in enumerate(downs):
            for u, right in enumerate(rights):
                depth = depth_m[v, u]
                x = pose[0, 3] + depth * (pose[0, 0] * right + pose[0, 1] * down + pose[0, 2]) - x0
                y = pose[1, 3] + depth * (pose[1, 0] * right + pose[1, 1] * down + pose[1, 2]) - y0
                z = pose[2, 3] + depth * (pose[2, 0] * right + pose[2, 1] * down + pose[2, 2])
                along = min(max((x * dx + y * dy) * per_length2, 0.0), 1.0)
                reach_m = radius_m + _MARGIN_M + _MARGIN_PER_M2 * depth * depth
                near = (x - along * dx) ** 2 + (y - along * dy) ** 2 < reach_m**2
                if near and _FLOOR_M < z < height_m + _MARGIN_M:
                    depth_m[v, u] = np.nan
