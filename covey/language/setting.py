"""What a sentence is evaluated against: objects in one frame, and the robot's view of them."""

from dataclasses import dataclass

from covey.core.geometry import Box, Pose


@dataclass(frozen=True)
class Item:
    """An object of `objects.json`. `yaw` is the way that it faces."""

    id: str
    label: str
    box: Box
    attributes: tuple[str, ...] = ()
    yaw: float | None = None


@dataclass(frozen=True)
class Setting:
    robot: Pose
    items: tuple[Item, ...]
