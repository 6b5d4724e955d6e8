"""Records as the bytes of a file."""

import math
from collections.abc import Iterable
from dataclasses import astuple
from typing import Annotated

import msgpack
from pydantic import Field, TypeAdapter

from covey.comms.records import Record, Stream
from covey.comms.wire import Blob, Count, Key, MalformedError, Name, check_payloads
from covey.core.errors import InputError

_MAGIC = "covey records"
_FORMAT = 1
_ROWS: TypeAdapter[list[tuple[str, int, Stream, int, str, bytes]]] = TypeAdapter(
    Annotated[list[tuple[Name, Count, Stream, Count, Key, Blob]], Field(fail_fast=True)]
)


def dump_records(records: Iterable[Record]) -> bytes:
    return bytes(msgpack.packb((_MAGIC, _FORMAT, [astuple(record) for record in records])))


def load_records(data: bytes) -> list[Record]:
    """Raises InputError for anything but the whole output of `dump_records`."""
    try:
        magic, version, rows = msgpack.unpackb(data)
        if magic != _MAGIC:
            raise MalformedError("it is another kind of file")
        if version != _FORMAT:
            raise InputError(
                f"The saved records have format {version!r}, and this covey reads {_FORMAT}. "
                "Open them with the version that wrote them."
            )
        records = [Record(*row) for row in _ROWS.validate_python(rows)]
        check_payloads(records, math.inf)
    except (MalformedError, TypeError, ValueError) as error:
        raise InputError(
            "The saved records are damaged or cut short. Use a teammate's copy."
        ) from error
    return records
