"""What a governed body tells the mind, since it does not always do as it is told."""

from dataclasses import dataclass
from typing import NamedTuple

from covey.core.geometry import IDENTITY, Point2, Pose, Twist
from covey.core.sensors import Observation


@dataclass(frozen=True)
class Feedback:
    """Of the time since the last observation."""

    sent: Pose = IDENTITY  # the step that the commands which were really sent add up to
    driving_s: float = 0.0  # for how long they were to drive, and not just to turn
    turning_s: float = 0.0  # and for how long just to turn
    vetoed_by: Point2 | None = None  # what was in a command's way, in the odometry frame
    has_jumped: bool = False  # otherwise the odometry is sound, whoever was driving
    fault: str | None = None  # why the robot cannot work for now

    def to_check_against(self, period_s: float) -> Twist | None:
        """What the odometry should show. None if it has been checked already."""
        forward_m, _, turn_rad = self.sent
        return Twist(forward_m / period_s, turn_rad / period_s) if self.has_jumped else None


class Report(NamedTuple):
    time_s: float
    observation: Observation | None  # None while the sensors are silent, or cannot be believed
    feedback: Feedback
