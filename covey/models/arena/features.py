"""What a robot senses and hears, put in its own frame for the network."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.models.arena.senses import (
    CHASSIS,
    HALF_SIDE_M,
    LIDAR_M,
    RAYS,
    SIGHT_M,
    Message,
    Senses,
)

PLACE_WIDTH = 9
NODE_WIDTH = PLACE_WIDTH + 4
OWN_WIDTH = RAYS + PLACE_WIDTH + 6

_NEAR_M = 0.5


class Features(NamedTuple):
    """The graph's first node is the robot itself."""

    own: Floats  # OWN_WIDTH
    awaited: Floats  # for each event, how sure the robot's GRU is that the mission waits for it
    things: Floats  # (things + own goal, PLACE_WIDTH)
    nodes: Floats  # (nodes, NODE_WIDTH). One that was not heard is all zeros.
    sightings: Floats  # (nodes, things, PLACE_WIDTH)


def features_of(senses: Senses, awaited: Floats, heard: Message) -> Features:
    """`heard` has one more axis than `senses`, of neighbours. A pose of NaN is no message."""
    pose = senses.pose
    axis = pose.ndim - 1
    nodes = Message(
        *(
            np.concatenate([np.expand_dims(mine, axis), theirs], axis)
            for mine, theirs in zip(senses.message(), heard, strict=True)
        )
    )
    sightings = places(nodes.things, pose[..., None, None, :])
    goal = places(senses.goal, pose)
    x, y, yaw = np.moveaxis(pose, -1, 0)
    body = [x / HALF_SIDE_M, y / HALF_SIDE_M, np.cos(yaw), np.sin(yaw)]
    body += [senses.speed_mps / CHASSIS.max_speed_mps, senses.has_flag]
    closeness = (1 - senses.ranges_m / LIDAR_M) ** 3  # steepest where it matters
    centre = places(np.zeros_like(senses.goal), pose)
    turned = nodes.pose[..., 2] - yaw[..., None]
    motion = [np.cos(turned), np.sin(turned), nodes.speed_mps / CHASSIS.max_speed_mps]
    where = places(nodes.pose[..., :2], pose[..., None, :])
    how = np.where(where[..., :1] > 0, np.stack([*motion, nodes.has_flag], -1), 0)
    features = Features(
        own=np.concatenate([2 * closeness, centre, np.stack(body, -1)], -1),
        awaited=awaited,
        things=np.concatenate([sightings[..., 0, :, :], goal[..., None, :]], -2),
        nodes=np.concatenate([where, how], -1),
        sightings=sightings,
    )
    return Features(*(np.asarray(each, np.float32) for each in features))


def places(xy: Floats, pose: Floats) -> Floats:
    """Whether each is known, its bearing and range from `pose`, its nearness, and where it is."""
    is_known = ~np.isnan(xy[..., 0])
    x, y = np.where(is_known, xy[..., 0], 0), np.where(is_known, xy[..., 1], 0)
    east, north = x - pose[..., 0], y - pose[..., 1]
    cos, sin = np.cos(pose[..., 2]), np.sin(pose[..., 2])
    range_m = np.sqrt(east**2 + north**2 + 1e-8)
    ahead, left = (east * cos + north * sin) / range_m, (north * cos - east * sin) / range_m
    near = 3 * np.exp(-range_m / _NEAR_M)
    columns = [ahead, left, range_m / SIGHT_M, near, near * ahead, near * left]
    columns += [x / HALF_SIDE_M, y / HALF_SIDE_M]
    return np.stack([is_known, *(each * is_known for each in columns)], -1)
