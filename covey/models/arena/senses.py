"""The arena's robot: its body, what it senses, and what it tells its neighbours.

Places are in the arena's frame, whose origin is its centre. The arrays are shaped as for one
robot, and may have axes of worlds and robots in front.
"""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.robot import Chassis

CHASSIS = Chassis(max_turn_radps=1.5, max_turn_accel_radps2=6.0)
PERIOD_S = 0.25
HALF_SIDE_M = 3.0
RADIO_RANGE_M = 4.0
SIGHT_M = 3.5
LIDAR_M = 2.0
RAYS = 24
AWAITED = 0.5  # a robot acts on an event that its GRU gives a greater chance of being awaited

THINGS = {
    "rooms": ("switch-1", "switch-2", "switch-3", "door-1", "door-2", "door-3"),
    "flags": ("red", "green", "blue", "purple", "switch"),
    "stolen-flag": ("flag", "home"),
}

# What a policy chooses from. With a choice, it cannot average "left" and "right" into "ahead".
SPEEDS_MPS = (0.0, CHASSIS.max_speed_mps / 2, CHASSIS.max_speed_mps)
TURNS_RADPS = tuple(share * CHASSIS.max_turn_radps for share in (-1.0, -0.4, 0.0, 0.4, 1.0))
TWISTS = np.array([(speed, turn) for speed in SPEEDS_MPS for turn in TURNS_RADPS], np.float32)


class Message(NamedTuple):
    """The hearer encodes it, so it does not depend on the weights."""

    pose: Floats
    speed_mps: Floats
    has_flag: Floats
    things: Floats


class Senses(NamedTuple):
    """Nothing here says which thing is wanted next."""

    pose: Floats  # x, y, yaw
    speed_mps: Floats
    has_flag: Floats  # 0 or 1
    ranges_m: Floats  # to walls, shut doors and robots, anticlockwise from straight ahead
    things: Floats  # x and y of each of the task's THINGS, or NaN for one that is out of sight
    goal: Floats  # x and y of its own pad

    def message(self) -> Message:
        return Message(self.pose, self.speed_mps, self.has_flag, self.things)

    def of(self, world: int, robot: int) -> "Senses":
        return Senses(*(np.asarray(each[world, robot]) for each in self))
