"""The policy's inputs, from the body's readings and from the neighbours' intents."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter

from covey.comms.records import Announcement
from covey.coordination.intents import Intent
from covey.coordination.notes import Name, Place, decode
from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose
from covey.core.sensors import Markers, Scan
from covey.models.arena.senses import (
    LIDAR_M,
    PERIOD_S,
    RADIO_RANGE_M,
    RAYS,
    THINGS,
    Message,
    Senses,
)

_FRESH_S = 1.5 * PERIOD_S  # so that one message may be late or lost


class ArenaIntent(Intent):
    """With `at` and `yaw`, these are the robot's node in its neighbours' graphs."""

    forward_mps: Annotated[float, Field(ge=-30, le=30)]
    has_flag: bool
    in_sight: dict[Name, Place]


_INTENTS = TypeAdapter(ArenaIntent)


def senses_of(task: str, pose: Pose, scan: Scan, markers: Markers) -> Senses:
    own = _message(task, pose, markers.forward_mps, markers.has_flag, markers.in_sight)
    return Senses(**own._asdict(), ranges_m=_ranges_m(pose, scan), goal=_floats(markers.own_goal))


def messages_of(
    task: str, pose: Pose, frame: str, heard: Mapping[str, Announcement]
) -> Iterator[Message]:
    """Only of neighbours, as in training. The radio also brings intents that were relayed."""
    for payload, age_s in heard.values():
        with suppress(ValueError):  # an operator's, say
            said = decode(_INTENTS, payload)
            is_near = said.frame == frame and math.dist(said.at, pose.xy) <= RADIO_RANGE_M
            if is_near and age_s <= _FRESH_S:
                theirs = Pose(*said.at, said.yaw)
                yield _message(task, theirs, said.forward_mps, said.has_flag, said.in_sight)


def _ranges_m(pose: Pose, scan: Scan) -> Floats:
    """Each of the policy's rays takes the return that lies most nearly along it."""
    east, north = (scan.in_world()[:, :2] - pose.xy).T
    bearings = (np.arctan2(north, east) - pose.yaw) / math.tau * RAYS  # counted in rays
    rays = np.round(bearings)
    best_first = np.argsort(np.abs(bearings - rays))
    met, first = np.unique(rays[best_first].astype(int) % RAYS, return_index=True)
    ranges_m = np.full(RAYS, LIDAR_M, np.float32)
    ranges_m[met] = np.minimum(np.hypot(east, north)[best_first[first]], LIDAR_M)
    return ranges_m


def _message(
    task: str, pose: Pose, forward_mps: float, has_flag: bool, in_sight: Mapping[str, Point2]
) -> Message:
    things = [in_sight.get(name, (math.nan, math.nan)) for name in THINGS[task]]
    return Message(*map(_floats, (pose, forward_mps, has_flag, things)))


def _floats(values: object) -> Floats:
    return np.array(values, np.float32)
