"""What robots tell each other about the search. Each note is the payload of one record."""

from typing import Annotated, Literal, TypeVar

import msgpack
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from covey.core.geometry import Box, Pose
from covey.core.goals import MAX_TEXT_CHARS, Goal, GoalKind
from covey.navigation.traffic import Priority

Name = Annotated[str, Field(min_length=1, max_length=128)]
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Size = Annotated[float, Field(ge=0, le=30)]
Place = tuple[Metres, Metres]


class Payload(BaseModel):
    """Unknown fields are ignored, so that a later version can add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class GoalNote(Payload):
    note: Literal["goal"] = "goal"
    id: Name
    kind: GoalKind
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)]
    photo: bytes | None = None
    category: Name | None = None

    @property
    def goal(self) -> Goal:
        return Goal(self.id, self.kind, self.text, self.photo, self.category)


class Cancellation(Payload):
    """The goal is no longer wanted."""

    note: Literal["cancellation"] = "cancellation"
    id: Name  # the goal's


class Claim(Payload):
    """`robot` stood at `pose`, and holds the thing in the box to be the goal."""

    note: Literal["claim"] = "claim"
    id: Name
    goal_id: Name
    robot: Name
    pose: tuple[Metres, Metres, float]
    center: tuple[Metres, Metres, Metres]
    size: tuple[Size, Size, Size]
    probability: Annotated[float, Field(ge=0, le=1)]

    @property
    def box(self) -> Box:
        return Box(self.center, self.size)

    @property
    def made_at(self) -> Pose:
        return Pose(*self.pose)


class Dispute(Payload):
    """The claim no longer stands. A robot withdraws its own claim by disputing it."""

    note: Literal["dispute"] = "dispute"
    id: Name  # the claim's
    reason: Annotated[str, Field(max_length=200)]


class Crop(Payload):
    """The picture that a claim rests on, as a JPEG."""

    note: Literal["crop"] = "crop"
    id: Name  # the claim's
    jpeg: bytes


class Look(Payload):
    """A robot looked at a place, or at a candidate for `goal_id`, and gained nothing."""

    note: Literal["look"] = "look"
    id: Name
    stand: Place
    at: Place
    goal_id: Name | None = None


class BlindSpot(Payload):
    """A robot started here, so nothing hides under its camera's view, which falls by `slope`."""

    note: Literal["blind spot"] = "blind spot"
    id: Name
    at: Place
    camera_height_m: Size
    slope: float


Note = GoalNote | Cancellation | Claim | Dispute | Crop | Look | BlindSpot


class Bid(Payload):
    """The work that a robot has taken on: a place to search, or a candidate for `goal_id`."""

    target: Place
    stand: Place
    cost_m: Annotated[float, Field(ge=0)]
    goal_id: Name | None = None


class Intent(Payload):
    """Where a robot is and what it is about. It is announced on every step, and soon expires."""

    frame: Name
    at: Place
    heading_for: Place
    radius_m: Size
    height_m: Size
    speed_mps: Size
    driven_m: Annotated[float, Field(ge=0, le=1e9)] = 0.0
    priority: Priority = Priority.IDLE
    path: Annotated[tuple[Place, ...], Field(max_length=64)] = ()
    bid: Bid | None = None


_Decoded = TypeVar("_Decoded")
NOTES: TypeAdapter[Note] = TypeAdapter(Annotated[Note, Field(discriminator="note")])
INTENTS = TypeAdapter(Intent)


def encode(payload: Payload) -> bytes:
    return bytes(msgpack.packb(payload.model_dump()))


def decode(kind: TypeAdapter[_Decoded], encoded: bytes) -> _Decoded:
    """Raises ValueError if it is malformed."""
    try:
        return kind.validate_python(msgpack.unpackb(encoded))
    except (TypeError, msgpack.UnpackException) as error:
        raise ValueError(f"not msgpack: {error!r}") from error
