"""Keeping robots and people out of the map, by masking the readings that fall on them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covey.core.arrays import Floats, Mask, compiled
from covey.core.camera import Frame
from covey.core.sensors import Scan
from covey.mapping.bodies import Body, outside_m

MARGIN_M = 0.06
_MARGIN_PER_M2 = 0.006  # four standard deviations of depth noise, over the depth squared
_LIDAR_MARGIN_M = 0.09
_FLOOR_M = 0.02


def without(frame: Frame, bodies: Sequence[Body]) -> Frame:
    """The frame with no depth where it shows these bodies."""
    reaches = [(body, far_m) for body in bodies if (far_m := _shows_within_m(body, frame)) > 0]
    nearest_m = np.fmin.reduce(frame.depth_m, axis=None) if reaches else math.inf
    if not (reaches := [(body, far_m) for body, far_m in reaches if nearest_m < far_m]):
        return frame
    lens, depth_m = frame.intrinsics, frame.depth_m.astype(np.float32)
    rights = (np.arange(lens.width) - lens.cx) / lens.fx
    downs = (np.arange(lens.height) - lens.cy) / lens.fy
    pose = np.ascontiguousarray(frame.world_from_camera, np.float64)
    for body, far_m in reaches:
        _blank(depth_m, rights, downs, pose, body, far_m)
    return replace(frame, depth_m=depth_m)


def masked(scan: Scan, bodies: Sequence[Body]) -> Scan:
    """The scan with its returns from these bodies marked. They still hide what is behind."""
    if not bodies:
        return scan
    marks = on_bodies(scan.in_world(), bodies)
    return replace(scan, masked=marks if scan.masked is None else marks | scan.masked)


def on_bodies(points: Floats, bodies: Sequence[Body]) -> Mask:
    """Which of a lidar's returns, in the world, may be from one of the bodies."""
    marks = np.zeros(len(points), np.bool_)
    for body in bodies:
        _mark(np.ascontiguousarray(points, np.float32), body, marks)
    return marks


def _shows_within_m(body: Body, frame: Frame) -> float:
    """The far depth of a ball around the body and its margin, or 0 if that is beside the view."""
    (xr, _, xa, x), (yr, _, ya, y), (zr, _, za, z), _ = frame.world_from_camera.tolist()
    x, y, z = body.x - x, body.y - y, body.ground_m + body.height_m / 2 - z
    right, ahead = xr * x + yr * y + zr * z, xa * x + ya * y + za * z
    ball_m = math.hypot(body.reach_m, body.height_m / 2)
    ball_m += 2 * MARGIN_M + _MARGIN_PER_M2 * (math.hypot(x, y, z) + 2 * ball_m) ** 2
    lens = frame.intrinsics
    slope = max(lens.cx, lens.width - lens.cx) / lens.fx
    in_view = abs(right) - slope * ahead < ball_m * math.hypot(1, slope)
    return float(ahead + ball_m) if in_view else 0.0


@compiled
def _blank(
    depth_m: Floats, rights: Floats, downs: Floats, pose: Floats, body: Body, far_m: float
) -> None:
    (xr, xd, xa, eye_x), (yr, yd, ya, eye_y), (zr, zd, za, eye_z) = pose[0], pose[1], pose[2]
    for v, down in enumerate(downs):
        row_m, is_near = depth_m[v], False
        for u in range(len(row_m)):
            is_near |= row_m[u] < far_m
        for u in range(len(row_m) * is_near):  # without branches, so that it compiles to SIMD
            depth, right = row_m[u], rights[u]
            x = eye_x + depth * (xr * right + xd * down + xa)
            y = eye_y + depth * (yr * right + yd * down + ya)
            z = eye_z + depth * (zr * right + zd * down + za) - body.ground_m
            near = outside_m(body, x, y) < MARGIN_M + _MARGIN_PER_M2 * depth * depth
            on_body = near & (z > _FLOOR_M) & (z < body.height_m + MARGIN_M) & (depth < far_m)
            row_m[u] = np.float32(np.nan) if on_body else depth


@compiled
def _mark(points: Floats, body: Body, marks: Mask) -> None:
    for n in range(len(marks)):
        z = points[n, 2] - body.ground_m
        near = outside_m(body, points[n, 0], points[n, 1]) < _LIDAR_MARGIN_M
        marks[n] |= near & (z > _FLOOR_M) & (z < body.height_m + MARGIN_M)
