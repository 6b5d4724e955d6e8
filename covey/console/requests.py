"""What a page can ask for. `do` says which."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from covey.console.scene import Colouring, Layer

Json = dict[str, Any]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Say(_Request):
    do: Literal["say"]
    text: str
    robot: str | None = None  # whose left and right


@dataclass(frozen=True)
class Upload:
    """A photo or a recording. It has its own connection, so that no stop queues behind it."""

    name: str
    file: bytes = field(repr=False)
    robot: str | None = None


class Event(_Request):
    do: Literal["event"]
    id: str  # of a mission
    name: str


class About(_Request):
    do: Literal["cancel", "reject", "why", "camera", "abandon"]
    id: str  # of a goal, a claim, a goal, a robot, a mission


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


_Written = Say | Event | About | Order | Send | Look | Fit | Play
Request = _Written | Upload
REQUESTS: TypeAdapter[_Written] = TypeAdapter(Annotated[_Written, Field(discriminator="do")])
