"""What all notes share, and their bytes."""

from typing import Annotated, Self, TypeVar

import msgpack
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from covey.core.geometry import Pose
from covey.core.names import NAME_PATTERN

Name = Annotated[str, Field(min_length=1, max_length=128)]
MissionName = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Size = Annotated[float, Field(ge=0, le=30)]
Place = tuple[Metres, Metres]
Stance = tuple[Metres, Metres, float]  # x, y, yaw

_Decoded = TypeVar("_Decoded")


class Payload(BaseModel):
    """Unknown fields are ignored, so that a later version can add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def moved(self, new_from_old: Pose) -> Self:
        """The same in another frame."""
        return self

    def _with(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


def encode(payload: Payload, briefly: bool = False) -> bytes:
    """`briefly` leaves out the fields that have their defaults."""
    return bytes(msgpack.packb(payload.model_dump(exclude_defaults=briefly)))


def decode(kind: TypeAdapter[_Decoded], encoded: bytes) -> _Decoded:
    """Raises ValueError if it is malformed."""
    try:
        return kind.validate_python(msgpack.unpackb(encoded))
    except (TypeError, msgpack.UnpackException) as error:
        raise ValueError(f"not msgpack: {error!r}") from error
