"""The frame that a robot maps in. It is never assumed to be anyone else's."""

import logging
import zlib

from covey.agent.config import RobotConfig
from covey.comms.replica import Replica
from covey.core.geometry import Pose

_log = logging.getLogger(__name__)

_SITE = "site"  # the frame of a start pose, where the config names none


def own_frame(config: RobotConfig, replica: Replica) -> tuple[str, Pose | None]:
    """The frame's name, and the robot's first pose in it if that is not its odometry's."""
    # Odometry may have been reset since any earlier run, so each run has a frame of its own.
    private = f"{config.name}~{zlib.crc32(replica.incarnation.to_bytes(8)):08x}"
    if config.start_pose is None:
        return config.frame or private, None
    mission = f"{config.team.mission}/"
    if any(r.author == config.name and r.key.startswith(mission) for r in replica.records()):
        _log.warning(
            "%s has run in the mission %r before, so it may have left its start_pose. It will "
            "find its place from the map. To use the start_pose again, begin a new team.mission.",
            config.name,
            config.team.mission,
        )
        return private, None
    return config.frame or _SITE, Pose(*config.start_pose)
