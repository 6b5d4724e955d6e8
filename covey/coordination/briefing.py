"""What a built-in strategy may know beyond its `Outlook`: pictures, goals, the map and a VLM."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from covey.coordination.board import Board
from covey.coordination.counsel import Counsel
from covey.coordination.tactics import Tactics
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Pose
from covey.language.seeking import Seeker
from covey.mapping.floor import FloorGrid

_KEYFRAMES = 24
_KEYFRAME_M, _KEYFRAME_RAD = 0.5, math.radians(25)


class Keyframe(NamedTuple):
    frame: Frame
    pose: Pose


@dataclass(eq=False)
class Briefing:
    """It serves one mission, in one frame. The mind keeps it current."""

    name: str
    counsel: Counsel
    board: Board
    floor: FloorGrid
    perceiver: Seeker
    tactics: Tactics
    now_s: float = 0.0
    pose: Pose = IDENTITY
    frames: Sequence[Frame] = ()  # of this step
    # Of the first camera, the newest last.
    keyframes: deque[Keyframe] = field(default_factory=lambda: deque(maxlen=_KEYFRAMES))

    def see(self, frames: Sequence[Frame], pose: Pose, now_s: float) -> None:
        self.frames, self.pose, self.now_s = frames, pose, now_s
        if self.keyframes:
            moved = self.keyframes[-1].pose.inverse() @ pose
            if math.hypot(*moved.xy) < _KEYFRAME_M and abs(moved.yaw) < _KEYFRAME_RAD:
                return
        self.keyframes.extend(Keyframe(frame, pose) for frame in frames if not frame.eye)


class Briefed:
    """The base of the strategies that get a briefing."""

    needs_vlm: ClassVar[bool] = False
    briefing: Briefing
    awaits_answer = False  # as `choose` leaves it: the robot stands, and chooses on each step

    def brief(self, briefing: Briefing) -> None:
        """It is called once, before anything else."""
        self.briefing = briefing

    def follow(self) -> None:
        """It is called on each step that looks, once its frames and answers are in."""


def needs_vlm(strategy: object) -> bool:
    return isinstance(strategy, Briefed) and strategy.needs_vlm
