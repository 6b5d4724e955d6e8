"""Round robots among thin walls, for many worlds at once. Arrays go by world, then by robot."""

import math

import numpy as np

from covey.core.arrays import Floats, Mask, compiled, inlined
from covey.models.arena.senses import CHASSIS, LIDAR_M, PERIOD_S, RAYS

RADIUS_M = CHASSIS.radius_m

_ACCEL_MPS2, _TURN_ACCEL_RADPS2 = CHASSIS.max_accel_mps2, CHASSIS.max_turn_accel_radps2
_REACTION_S, _GAP_M = 0.35, 0.08  # as in the governor's last check
_PATH_POINTS = 4


@inlined
def after(
    x: float, y: float, yaw: float, forward_mps: float, turn_radps: float, duration_s: float
) -> tuple[float, float, float]:
    """As `Pose.after`."""
    half = turn_radps * duration_s / 2
    chord_m = forward_mps * duration_s * (math.sin(half) / half if half else 1.0)
    return x + chord_m * math.cos(yaw + half), y + chord_m * math.sin(yaw + half), yaw + 2 * half


@inlined
def to_wall_m(x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> float:
    """Every wall runs along an axis."""
    east = max(min(x0, x1) - x, x - max(x0, x1), 0.0)
    north = max(min(y0, y1) - y, y - max(y0, y1), 0.0)
    return math.sqrt(east * east + north * north)


@compiled
def clearance_m(
    x: float, y: float, robot: int, poses: Floats, walls: Floats, is_solid: Mask
) -> float:
    """From the robot's edge to the nearest wall or teammate, if it stood here."""
    nearest_m = np.inf
    for w in range(len(walls)):
        if is_solid[w]:
            range_m = to_wall_m(x, y, walls[w, 0], walls[w, 1], walls[w, 2], walls[w, 3])
            nearest_m = min(nearest_m, range_m)
    for other in range(len(poses)):
        if other != robot:
            range_m = math.sqrt((poses[other, 0] - x) ** 2 + (poses[other, 1] - y) ** 2)
            nearest_m = min(nearest_m, range_m - RADIUS_M)
    return nearest_m - RADIUS_M


@compiled
def safe_shares(poses: Floats, twists: Floats, walls: Floats, is_solid: Mask) -> Floats:
    """The governor's last check: 1, 0.5 or 0.25 of each twist, or 0 if none can stop in time."""
    shares = np.zeros(poses.shape[:2])
    for world, robot in np.ndindex(shares.shape):
        for share in (1.0, 0.5, 0.25):
            forward, turn = share * twists[world, robot, 0], share * twists[world, robot, 1]
            if _can_stop(robot, forward, turn, poses[world], walls[world], is_solid[world]):
                shares[world, robot] = share
                break
    return shares


@compiled
def _can_stop(
    robot: int, forward_mps: float, turn_radps: float, poses: Floats, walls: Floats, is_solid: Mask
) -> bool:
    if forward_mps == 0:
        return True
    braking_s = max(abs(forward_mps) / _ACCEL_MPS2, abs(turn_radps) / _TURN_ACCEL_RADPS2)
    step_s = (_REACTION_S + braking_s / 2) / _PATH_POINTS
    x, y, yaw = poses[robot, 0], poses[robot, 1], poses[robot, 2]
    for _ in range(_PATH_POINTS):
        x, y, yaw = after(x, y, yaw, forward_mps, turn_radps, step_s)
        if clearance_m(x, y, robot, poses, walls, is_solid) < 0:
            return False
    x, y, _ = after(x, y, yaw, math.copysign(_GAP_M, forward_mps), 0.0, 1.0)
    return clearance_m(x, y, robot, poses, walls, is_solid) >= 0


@compiled
def driven(poses: Floats, twists: Floats) -> Floats:
    """Where a period would take each robot, were nothing in the way."""
    ends = np.empty_like(poses)
    for world, robot in np.ndindex(poses.shape[:2]):
        x, y, yaw = poses[world, robot]
        forward_mps, turn_radps = twists[world, robot]
        ends[world, robot] = after(x, y, yaw, forward_mps, turn_radps, PERIOD_S)
    return ends


@compiled
def move(poses: Floats, ends: Floats, walls: Floats, is_solid: Mask) -> Mask:
    """Put each robot at its end, or only turn it if it would collide there. Says which did."""
    collided = np.zeros(poses.shape[:2], np.bool_)
    for world, robot in np.ndindex(collided.shape):
        x, y, yaw = ends[world, robot]
        # The slack is for ends in float32, which move a robot that stands still.
        if clearance_m(x, y, robot, poses[world], walls[world], is_solid[world]) < -1e-5:
            collided[world, robot] = True
        else:
            poses[world, robot, 0], poses[world, robot, 1] = x, y
        poses[world, robot, 2] = (yaw + np.pi) % (2 * np.pi) - np.pi
    return collided


@inlined
def ray_to_circle_m(east: float, north: float, cos: float, sin: float, radius_m: float) -> float:
    """The centre is `east` and `north` of the ray's start. From inside, only outward is free."""
    along = east * cos + north * sin
    half_chord_m2 = radius_m**2 - (east * east + north * north - along * along)
    if along <= 0 or half_chord_m2 <= 0:
        return np.inf
    return max(along - math.sqrt(half_chord_m2), 0.0)


@inlined
def ray_to_wall_m(x0: float, y0: float, x1: float, y1: float, cos: float, sin: float) -> float:
    """The wall's ends are measured from the ray's start."""
    crossing = cos * (y1 - y0) - sin * (x1 - x0)
    range_m, share = (x0 * y1 - y0 * x1) / crossing, (x0 * sin - y0 * cos) / crossing
    return range_m if range_m >= 0 and 0 <= share <= 1 else np.inf


@compiled
def lidar_m(
    poses: Floats, walls: Floats, is_solid: Mask, rays: int = RAYS, reach_m: float = LIDAR_M
) -> Floats:
    ranges_m = np.full((*poses.shape[:2], rays), reach_m, np.float32)
    for world, robot in np.ndindex(poses.shape[:2]):
        x, y, yaw = poses[world, robot]
        bearings = yaw + np.arange(rays) * (2 * np.pi / rays)
        cos, sin, found_m = np.cos(bearings), np.sin(bearings), ranges_m[world, robot]
        for w in range(walls.shape[1]):
            x0, y0, x1, y1 = walls[world, w]
            if is_solid[world, w] and to_wall_m(x, y, x0, y0, x1, y1) < reach_m:
                for ray in range(rays):
                    hit_m = ray_to_wall_m(x0 - x, y0 - y, x1 - x, y1 - y, cos[ray], sin[ray])
                    found_m[ray] = min(found_m[ray], hit_m)
        for other in range(poses.shape[1]):
            east, north = poses[world, other, 0] - x, poses[world, other, 1] - y
            for ray in range(rays if other != robot else 0):
                hit_m = ray_to_circle_m(east, north, cos[ray], sin[ray], RADIUS_M)
                found_m[ray] = min(found_m[ray], hit_m)
    return ranges_m
