"""Keeping teammates out of the map, by blanking the depth readings that fall on them."""

import dataclasses
import math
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
    bodies = [body for body in bodies if _may_show(body, frame)]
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


def _may_show(body: Sweep, frame: Frame) -> bool:
    """False if a ball around the body lies wholly to the left or to the right of the view."""
    (x0, y0), (x1, y1), lens = body.start, body.end, frame.intrinsics
    middle = (x0 + x1) / 2, (y0 + y1) / 2, body.height_m / 2
    pose = frame.world_from_camera
    right, down, ahead = ((middle - pose[:3, 3]) @ pose[:3, :3]).tolist()
    ball_m = math.hypot(body.radius_m + math.dist(body.start, body.end) / 2, body.height_m / 2)
    ball_m += 2 * _MARGIN_M + _MARGIN_PER_M2 * (math.hypot(right, down, ahead) + 2 * ball_m) ** 2
    slope = max(lens.cx, lens.width - lens.cx) / lens.fx
    return bool(abs(right) - slope * ahead < ball_m * math.hypot(1, slope))


@compiled
def _blank(depth_m: Floats, rights: Floats, downs: Floats, pose: Floats, bodies: Floats) -> None:
    (xr, xd, xa, eye_x), (yr, yd, ya, eye_y), (zr, zd, za, eye_z) = pose[0], pose[1], pose[2]
    for x0, y0, x1, y1, radius_m, height_m in bodies:
        dx, dy = x1 - x0, y1 - y0
        per_length2 = 1 / max(dx * dx + dy * dy, 1e-9)
        for v, down in enumerate(downs):
            row_m = depth_m[v]
            for u in range(len(row_m)):  # without branches, so that it compiles to SIMD
                depth, right = row_m[u], rights[u]
                x = eye_x + depth * (xr * right + xd * down + xa) - x0
                y = eye_y + depth * (yr * right + yd * down + ya) - y0
                z = eye_z + depth * (zr * right + zd * down + za)
                along = min(max((x * dx + y * dy) * per_length2, 0.0), 1.0)
                reach_m = radius_m + _MARGIN_M + _MARGIN_PER_M2 * depth * depth
                near = (x - along * dx) ** 2 + (y - along * dy) ** 2 < reach_m**2
                on_body = near & (z > _FLOOR_M) & (z < height_m + _MARGIN_M)
                row_m[u] = np.float32(np.nan) if on_body else depth
