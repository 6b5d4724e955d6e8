"""Gathering the left, front and right views: at once if the cameras allow, or else by turning."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from covey.core.camera import Frame
from covey.core.geometry import Pose, Twist, wrap_angle
from covey.core.sensors import Eye
from covey.language.programs.images.panorama import HALF_SPAN_RAD

_SIDE_RAD = math.pi / 2
_STRIDE = 0.6  # of the field of view, from one frame to the next
_WELL_IN_VIEW = 0.35  # of the field of view, from its middle
_NEAR_ENOUGH_RAD = math.radians(7)
_SETTLE_S = 0.5  # the time in which it means to close the gap to a heading


class _Shot(NamedTuple):
    heading: float  # the robot's
    eye: int


class Sweep:
    """`yaw` is the heading that counts as the front."""

    def __init__(self, eyes: Sequence[Eye], yaw: float, turn_radps: float, period_s: float) -> None:
        self._eyes, self._turn_radps, self._period_s = eyes, turn_radps, period_s
        self._shots = [_Shot(yaw + turn, eye) for turn, eye in _shots_for(eyes)]

    @property
    def is_over(self) -> bool:
        return not self._shots

    def take(self, frames: Sequence[Frame]) -> list[Frame]:
        """Those that it needs."""
        taken = []
        for frame in frames:
            x, y = frame.world_from_camera[:2, 2].tolist()
            heading = math.atan2(y, x) - self._eyes[frame.eye].camera.yaw_rad
            for shot in self._shots:
                if (
                    shot.eye == frame.eye
                    and abs(wrap_angle(shot.heading - heading)) < _NEAR_ENOUGH_RAD
                ):
                    self._shots.remove(shot)
                    taken.append(frame)
                    break
        return taken

    def twist(self, pose: Pose) -> Twist:
        gap_rad = wrap_angle(self._shots[0].heading - pose.yaw)
        rate_radps = min(abs(gap_rad) / max(self._period_s, _SETTLE_S), self._turn_radps)
        return Twist(
            0.0, math.copysign(rate_radps, gap_rad) * (abs(gap_rad) > _NEAR_ENOUGH_RAD / 2)
        )


def _shots_for(eyes: Sequence[Eye]) -> list[tuple[float, int]]:
    def is_seen(bearing: float) -> bool:
        return any(
            abs(wrap_angle(camera.yaw_rad - bearing)) < _WELL_IN_VIEW * lens.horizontal_fov_rad
            for camera, lens in eyes
        )

    if all(map(is_seen, (_SIDE_RAD, 0, -_SIDE_RAD))):
        ahead = (abs(wrap_angle(eye.camera.yaw_rad)) <= HALF_SPAN_RAD for eye in eyes)
        return [(0.0, number) for number, is_ahead in enumerate(ahead) if is_ahead]
    count = math.ceil(_SIDE_RAD / (_STRIDE * eyes[0].lens.horizontal_fov_rad))
    steps = *range(count + 1), *range(-1, -count - 1, -1)
    return [(step * _SIDE_RAD / count, 0) for step in steps]
