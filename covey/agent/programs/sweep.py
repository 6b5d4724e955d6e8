"""Gathering views to the sides, or all round: at once if the cameras allow, or else by turning."""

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
_PILOTED_RAD = math.radians(15)  # the pilot stops turning within 12°
_SETTLE_S = 0.5  # the time in which it means to close the gap to a heading


class _Shot(NamedTuple):
    heading: float  # the robot's
    eye: int


class Shots:
    """The frames that are yet to be taken, each within `within_rad` of its heading."""

    def __init__(self, eyes: Sequence[Eye], shots: list[_Shot], within_rad: float) -> None:
        self._eyes, self._shots, self._within_rad = eyes, shots, within_rad

    @staticmethod
    def all_round(eyes: Sequence[Eye], yaw: float) -> "Shots":
        """For a robot that the pilot turns, as is `toward`."""
        if all(_is_seen(eyes, bearing, 0.5) for bearing in map(math.radians, range(0, 360, 5))):
            return Shots(eyes, [_Shot(yaw, eye) for eye in range(len(eyes))], _PILOTED_RAD)
        stride_rad = max(eyes[0].lens.horizontal_fov_rad - _PILOTED_RAD, 2 * _PILOTED_RAD)
        count = math.ceil(math.tau / stride_rad)
        shots = [_Shot(yaw + step * math.tau / count, 0) for step in range(count)]
        return Shots(eyes, shots, _PILOTED_RAD)

    @staticmethod
    def toward(eyes: Sequence[Eye], heading: float) -> "Shots":
        return Shots(eyes, [_Shot(heading - eyes[0].camera.yaw_rad, 0)], _PILOTED_RAD)

    @property
    def is_over(self) -> bool:
        return not self._shots

    @property
    def heading(self) -> float:
        """The robot's, for the next."""
        return self._shots[0].heading

    def take(self, frames: Sequence[Frame]) -> list[Frame]:
        """Those that it needs."""
        taken = []
        for frame in frames:
            x, y = frame.world_from_camera[:2, 2].tolist()
            heading = math.atan2(y, x) - self._eyes[frame.eye].camera.yaw_rad
            for shot in self._shots:
                is_near = abs(wrap_angle(shot.heading - heading)) < self._within_rad
                if shot.eye == frame.eye and is_near:
                    self._shots.remove(shot)
                    taken.append(frame)
                    break
        return taken


class Sweep(Shots):
    """Left, front and right. `yaw` is the heading that counts as the front."""

    def __init__(self, eyes: Sequence[Eye], yaw: float, turn_radps: float, period_s: float) -> None:
        shots = [_Shot(yaw + turn, eye) for turn, eye in _shots_for(eyes)]
        super().__init__(eyes, shots, _NEAR_ENOUGH_RAD)
        self._turn_radps, self._period_s = turn_radps, period_s

    def twist(self, pose: Pose) -> Twist:
        gap_rad = wrap_angle(self.heading - pose.yaw)
        rate_radps = min(abs(gap_rad) / max(self._period_s, _SETTLE_S), self._turn_radps)
        return Twist(
            0.0, math.copysign(rate_radps, gap_rad) * (abs(gap_rad) > _NEAR_ENOUGH_RAD / 2)
        )


def _is_seen(eyes: Sequence[Eye], bearing: float, within_fovs: float) -> bool:
    return any(
        abs(wrap_angle(camera.yaw_rad - bearing)) < within_fovs * lens.horizontal_fov_rad
        for camera, lens in eyes
    )


def _shots_for(eyes: Sequence[Eye]) -> list[tuple[float, int]]:
    if all(_is_seen(eyes, bearing, _WELL_IN_VIEW) for bearing in (_SIDE_RAD, 0, -_SIDE_RAD)):
        ahead = (abs(wrap_angle(eye.camera.yaw_rad)) <= HALF_SPAN_RAD for eye in eyes)
        return [(0.0, number) for number, is_ahead in enumerate(ahead) if is_ahead]
    count = math.ceil(_SIDE_RAD / (_STRIDE * eyes[0].lens.horizontal_fov_rad))
    steps = *range(count + 1), *range(-1, -count - 1, -1)
    return [(step * _SIDE_RAD / count, 0) for step in steps]
