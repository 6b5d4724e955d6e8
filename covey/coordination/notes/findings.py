"""Notes on what robots have seen and done: claims, looks, starts and obstacles."""

from typing import Annotated, Literal, Self

from pydantic import Field

from covey.coordination.notes.payload import Metres, Name, Payload, Place, Size, Stance
from covey.core.geometry import Box, Pose


class Claim(Payload):
    """`robot` stood at `pose`, and holds the thing in the box to be the goal."""

    note: Literal["claim"] = "claim"
    id: Name
    goal_id: Name
    robot: Name
    pose: Stance
    time_s: float  # on its own clock, for whoever scores the run
    center: tuple[Metres, Metres, Metres]
    size: tuple[Size, Size, Size]
    probability: Annotated[float, Field(ge=0, le=1)]
    by_vlm: bool = False  # it rests on a VLM's word, so the detector's evidence does not bear on it

    @property
    def box(self) -> Box:
        return Box(self.center, self.size)

    @property
    def made_at(self) -> Pose:
        return Pose(*self.pose)

    def moved(self, new_from_old: Pose) -> Self:
        box = self.box.moved(new_from_old)
        return self._with(pose=new_from_old @ self.made_at, center=box.center, size=box.size)


class Dispute(Payload):
    """The claim no longer stands. A robot withdraws its own claim by disputing it."""

    note: Literal["dispute"] = "dispute"
    id: Name  # the claim's
    reason: Annotated[str, Field(max_length=200)]


class Rejection(Payload):
    """An operator's dispute: the thing claimed is not the goal, and is not to be claimed again."""

    note: Literal["rejection"] = "rejection"
    id: Name  # the claim's


class Crop(Payload):
    """The picture that a claim rests on, as a JPEG."""

    note: Literal["crop"] = "crop"
    id: Name  # the claim's
    jpeg: bytes


class Build(Payload):
    """What a robot's body can do, for teammates that share work with it."""

    width_m: Size
    step_m: Size
    slope_rad: Size
    has_camera: bool
    has_lidar: bool


class Look(Payload):
    """A robot looked at a place, or at a candidate for `goal_id`, and gained nothing."""

    note: Literal["look"] = "look"
    id: Name
    stand: Place
    at: Place
    goal_id: Name | None = None
    robot: Name | None = None  # what one body could not see, another may
    epoch: Annotated[int, Field(ge=0)] = 0  # see perception.records.GoneRecord

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(stand=new_from_old.place(self.stand), at=new_from_old.place(self.at))


class Start(Payload):
    """A robot started here, so nothing hides under its camera's view, which falls by `slope`."""

    note: Literal["start"] = "start"
    id: Name
    pose: Stance
    time_s: float  # on its own clock, for whoever scores the run
    camera_height_m: Size
    slope: Annotated[float, Field(ge=-1e3, le=1e3)]
    robot: Name | None = None
    build: Build | None = None
    mission: Name | None = None
    restarts: Annotated[int, Field(ge=0)] = 0  # of this robot in that mission, before this start

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(pose=new_from_old @ Pose(*self.pose))


class Obstacle(Payload):
    """A robot ran into something that it could not see. A life of 0 withdraws it."""

    note: Literal["obstacle"] = "obstacle"
    id: Name
    at: Place
    life_s: Annotated[float, Field(ge=0)]  # from when each reader first reads it

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(at=new_from_old.place(self.at))
