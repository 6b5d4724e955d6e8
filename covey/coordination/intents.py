"""What a robot says of itself on every step. Unlike a note it is no record, and soon expires."""

from enum import StrEnum
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, PlainSerializer

from covey.coordination.notes import Metres, Name, Payload, Place, Size
from covey.core.geometry import Point2, Pose
from covey.navigation.priority import Priority


def _packed(path: tuple[Point2, ...]) -> list[int]:
    """As steps in centimetres, most of which take a byte. Every robot hears every path."""
    places_cm = np.rint(100 * np.reshape(path, (-1, 2))).astype(np.int64)
    return list(np.diff(places_cm, axis=0, prepend=0).ravel().tolist())


def _unpacked(path: object) -> object:
    if isinstance(path, list) and all(type(step) is int for step in path):
        return (np.array(path, float).reshape(-1, 2).cumsum(axis=0) / 100).tolist()
    return path


_Path = Annotated[
    tuple[Place, ...], Field(max_length=64), BeforeValidator(_unpacked), PlainSerializer(_packed)
]


class Stage(StrEnum):
    """How an errand stands."""

    HELD = "held"  # by a stop or a fault, or it must first go back to its start
    UNDER_WAY = "under way"
    ARRIVED = "arrived"
    NO_WAY = "no way"  # it is as near as it can get, and keeps trying
    NOT_ALIGNED = "not aligned"  # it cannot tell where the place is
    FORBIDDEN = "forbidden"  # by its zones, so it stays where it is


class Progress(Payload):
    errand_id: Name
    stage: Stage
    left_m: Annotated[float, Field(ge=0)] | None = None  # in a straight line

    def __str__(self) -> str:
        """For an operator."""
        left = "" if self.left_m is None else f"{self.left_m:.1f} m"
        return {
            Stage.HELD: "will go when it may move",
            Stage.UNDER_WAY: f"on its way, {left} off",
            Stage.ARRIVED: "arrived, and stays until it is resumed",
            Stage.NO_WAY: f"knows no way there, and waits {left} off",
            Stage.NOT_ALIGNED: "cannot tell where that is until its frame is aligned",
            Stage.FORBIDDEN: "will not go, since its zones forbid that place",
        }[self.stage]


class Bid(Payload):
    """The work that a robot has taken on: a place to search, or a candidate for `goal_id`."""

    target: Place
    stand: Place
    cost_m: Annotated[float, Field(ge=0)]
    goal_id: Name | None = None

    def moved(self, new_from_old: Pose) -> Self:
        place = new_from_old.place
        return self._with(target=place(self.target), stand=place(self.stand))


class Intent(Payload):
    """Where a robot is and what it is about."""

    frame: Name
    at: Place
    heading_for: Place
    radius_m: Size
    height_m: Size
    speed_mps: Size
    driven_m: Annotated[float, Field(ge=0, le=1e9)] = 0.0
    priority: Priority = Priority.IDLE
    path: _Path = ()
    bid: Bid | None = None
    ground_m: Metres = 0.0  # the height of the floor under it
    paused: Name | None = None  # why it stands still, and will not give way
    heeds: Annotated[tuple[Name, ...], Field(max_length=16)] = ()  # operators' latest orders, by id
    recalling: Annotated[tuple[Name, ...], Field(max_length=16)] = ()  # goals with crops to check
    state: Name | None = None
    # The rest is for operators.
    yaw: float = 0.0
    time_s: float = 0.0  # on its own clock
    returning: Name | None = None  # why it goes back to its start
    mission: Name | None = None
    errand: Progress | None = None

    def moved(self, new_from_old: Pose) -> Self:
        place = new_from_old.place
        return self._with(
            at=place(self.at),
            heading_for=place(self.heading_for),
            path=tuple(map(place, self.path)),
            bid=self.bid and self.bid.moved(new_from_old),
            yaw=(new_from_old @ Pose(0.0, 0.0, self.yaw)).yaw,
        )
