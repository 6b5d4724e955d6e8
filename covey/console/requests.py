"""What a page can ask for. `do` says which."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from covey.console.scene import Colouring, Layer

Json = dict[str, Any]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class AddGoal(_Request):
    do: Literal["add"]
    text: str


@dataclass(frozen=True)
class AddPhoto:
    """It comes on a connection of its own, so that a stop need not queue behind it."""

    name: str
    file: bytes = field(repr=False)


class About(_Request):
    do: Literal["cancel", "reject", "why", "camera"]
    id: str  # of a goal, a claim, a goal, a robot


class Order(_Request):
    do: Literal["stop", "resume", "home"]
    id: str | None = None  # of a robot, or all


class Send(_Request):
    do: Literal["send"]
    id: str
    to: tuple[FiniteFloat, FiniteFloat]


class Look(_Request):
    """How the scene is drawn. What is left out stays as it is."""

    do: Literal["look"]
    colouring: Colouring | None = None
    layers: dict[Layer, bool] = Field(default_factory=dict)
    cut_m: Annotated[float, Field(gt=0, le=100)] | None = None


class Fit(_Request):
    do: Literal["fit"]


class Play(_Request):
    """What is left out stays as it is."""

    do: Literal["play"]
    is_playing: bool | None = None
    time_s: FiniteFloat | None = None
    speed: Annotated[float, Field(gt=0, le=1000)] | None = None


_Written = AddGoal | About | Order | Send | Look | Fit | Play
Request = _Written | AddPhoto
REQUESTS: TypeAdapter[_Written] = TypeAdapter(Annotated[_Written, Field(discriminator="do")])
