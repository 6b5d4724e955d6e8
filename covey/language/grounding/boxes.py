"""Objects' boxes as arrays, and the directions that words give round them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import Pose
from covey.language.setting import Setting

_ROBOT_SIZE_M = 0.4
# The floor is at z = 0, unless the lowest object is too far from that for it to be so.
_LOWEST_OBJECT_M = -0.3, 2.0


@dataclass(frozen=True)
class Boxes:
    """A row for each box. A yaw that is not known is NaN."""

    centers: Floats
    sizes: Floats
    yaws: Floats

    def __len__(self) -> int:
        return len(self.yaws)

    def __getitem__(self, rows: Ints | Mask | list[int]) -> "Boxes":
        return Boxes(self.centers[rows], self.sizes[rows], self.yaws[rows])

    @property
    def xy(self) -> Floats:
        return self.centers[:, :2]

    @property
    def low(self) -> Floats:
        return self.centers - self.sizes / 2

    @property
    def high(self) -> Floats:
        return self.centers + self.sizes / 2

    @property
    def widths_m(self) -> Floats:
        """The longer side of each footprint."""
        return np.asarray(self.sizes[:, :2].max(axis=1))

    def distances_m(self, xy: Floats) -> Floats:
        """From each centre to each of the points, along the floor: (boxes, points)."""
        return np.hypot(self.xy[:, :1] - xy[:, 0], self.xy[:, 1:] - xy[:, 1])


@dataclass(frozen=True)
class Layout:
    """Where the objects and the robot are. Its rows are those of the `Evidence`."""

    boxes: Boxes
    robot: Pose
    floor_m: float = 0.0

    @classmethod
    def of(cls, setting: Setting) -> Self:
        items = setting.items
        boxes = Boxes(
            np.array([item.box.center for item in items], float).reshape(-1, 3),
            np.array([item.box.size for item in items], float).reshape(-1, 3),
            np.array([np.nan if item.yaw is None else item.yaw for item in items]),
        )
        lowest_m = float(boxes.low[:, 2].min()) if items else 0.0
        is_usual = _LOWEST_OBJECT_M[0] < lowest_m < _LOWEST_OBJECT_M[1]
        return cls(boxes, setting.robot, 0.0 if is_usual else lowest_m)

    @property
    def robot_box(self) -> Boxes:
        center = np.array([[*self.robot.xy, self.floor_m]])
        return Boxes(center, np.full((1, 3), _ROBOT_SIZE_M), np.array([self.robot.yaw]))

    def ranges_m(self, boxes: Boxes) -> Floats:
        """How far each centre is from the robot, along the floor."""
        return boxes.distances_m(np.array([self.robot.xy]))[:, 0]

    def bearings_rad(self, boxes: Boxes) -> Floats:
        """The way that the robot looks to see each. For the robot's own box, that is ahead."""
        x, y = (boxes.xy - self.robot.xy).T
        return np.where(np.hypot(x, y) > 1e-6, np.arctan2(y, x), self.robot.yaw)

    def toward_robot(self, boxes: Boxes) -> Floats:
        """A unit vector from each. From the robot's own box, it is ahead."""
        angles = self.bearings_rad(boxes) + np.pi * (self.ranges_m(boxes) > 1e-6)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def directions(self, link: str, anchors: Boxes) -> Floats:
        """The unit vector of "left of", "right of", "in front of" or "behind", for each anchor."""
        sight = self.bearings_rad(anchors)
        front = np.where(np.isnan(anchors.yaws), sight + np.pi, anchors.yaws)
        angles = {
            "left of": sight + np.pi / 2,
            "right of": sight - np.pi / 2,
            "in front of": front,
            "behind": front + np.pi,
        }[link]
        return np.column_stack([np.cos(angles), np.sin(angles)])
