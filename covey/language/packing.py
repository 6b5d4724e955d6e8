"""Commands and plans as bytes for the radio."""

from typing import TypeVar

import msgpack
from pydantic import BaseModel

_Packed = TypeVar("_Packed", bound=BaseModel)


def pack(packed: BaseModel) -> bytes:
    """Defaults are left out, except for its format."""
    fields = packed.model_dump(include={"format"}) | packed.model_dump(exclude_defaults=True)
    return bytes(msgpack.packb(fields))


def unpack(kind: type[_Packed], encoded: bytes, most_bytes: int) -> _Packed:
    """Raises ValueError if it is malformed."""
    if len(encoded) > most_bytes:
        raise ValueError(f"a {kind.__name__.lower()} of {len(encoded)} bytes is over {most_bytes}")
    try:
        return kind.model_validate(msgpack.unpackb(encoded))
    except (TypeError, msgpack.UnpackException) as error:
        raise ValueError(f"not msgpack: {error!r}") from error
