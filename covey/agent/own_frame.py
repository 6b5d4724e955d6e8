"""The frame that a robot maps in. It is never assumed to be anyone else's."""

import logging
import zlib
from typing import NamedTuple

from covey.agent.config import RobotConfig
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.trials import Mission
from covey.core.geometry import Pose
from covey.core.names import PRIVATE_MARK

_log = logging.getLogger(__name__)

_SITE = "site"  # the frame of a start pose, where the config names none


class OwnFrame(NamedTuple):
    name: str
    start_pose: Pose | None = None  # the robot's first pose in it, if not its odometry's
    must_confirm: bool = False  # its odometry may have been reset since it last mapped here


def own_frame(config: RobotConfig, replica: Replica, mission: Mission) -> OwnFrame:
    private = private_frame(replica, mission)
    if config.frame is None and config.start_pose is None:
        return private
    if config.start_pose is None:
        missions = mission.name, *mission.builds_on
        places = (f"{each}/{config.frame}/" for each in missions)
        return OwnFrame(config.frame or _SITE, must_confirm=_has_mapped(replica, *places))
    unbroken = mission.trial.follows if mission.trial and not mission.is_repositioned else ()
    if _has_mapped(replica, *(f"{each}/" for each in (mission.name, *unbroken))):
        _log.warning(
            "%s has run in the mission %r before, so it may have left its start_pose. It will "
            "find its place from the map. To use the start_pose again, put the robots on theirs "
            "and run `covey trial start --repositioned`, or begin a new team.mission.",
            config.name,
            mission.name,
        )
        return private
    return OwnFrame(config.frame or _SITE, Pose(*config.start_pose))


def declared_frame(config: RobotConfig) -> str | None:
    """The frame that the config's coordinates are in, if it names or implies one."""
    return config.frame or (_SITE if config.start_pose else None)


def private_frame(replica: Replica, mission: Mission) -> OwnFrame:
    """Odometry is void after a restart or a carry, so the frame is named for the run and trial."""
    trial_id = mission.trial.id if mission.trial else ""
    digest = zlib.crc32(replica.incarnation.to_bytes(8) + trial_id.encode())
    return OwnFrame(f"{replica.name}{PRIVATE_MARK}{digest:08x}")


def unconfirmed(frame: str, replica: Replica, mission: Mission) -> OwnFrame:
    _log.warning(
        "The saved map does not confirm the robot's pose in the frame %r, so its odometry may "
        "have been reset. It will map in a frame of its own, and align that.",
        frame,
    )
    return private_frame(replica, mission)


def _has_mapped(replica: Replica, *prefixes: str) -> bool:
    tiles = replica.records(Stream.VOXELS)
    return any(tile.author == replica.name and tile.key.startswith(prefixes) for tile in tiles)
