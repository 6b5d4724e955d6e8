"""Messages and their bytes, as docs/wire.md describes them. Nothing from a peer is trusted."""

from itertools import pairwise
from typing import Annotated, NamedTuple

import msgpack
import zstandard
from pydantic import AfterValidator, Field, TypeAdapter

from covey.comms.ranges import Ranges
from covey.comms.records import MAX_PAYLOAD_BYTES, Origin, Record, Stream

VERSION = 1
MAX_MESSAGE_BYTES = 640 * 1024
MAX_BATCH_PAYLOAD_BYTES = 4 * 2**20
MAX_INTENT_BYTES = 4096
MAX_INTENT_LIFE_S = 600.0
MAX_NAME_CHARS = 64
MAX_KEY_CHARS = 200
MAX_ITEMS = 4096
MAX_RUNS = 256

Count = Annotated[int, Field(strict=True, ge=0, lt=2**64)]
Name = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_NAME_CHARS)]
Key = Annotated[str, Field(strict=True, max_length=MAX_KEY_CHARS)]
Blob = Annotated[bytes, Field(strict=True)]
Seconds = Annotated[float, Field(strict=True, ge=0, le=MAX_INTENT_LIFE_S)]
Edges = Annotated[
    tuple[Annotated[Count, Field(lt=2**63)], ...],
    Field(max_length=2 * MAX_RUNS, fail_fast=True),
    AfterValidator(lambda edges: Ranges(edges).edges),
]
WireOrigin = Annotated[tuple[Name, Count, Stream], AfterValidator(Origin._make)]


class MalformedError(Exception):
    """A peer's mistake. Our own mistakes are ValueErrors."""


class Heartbeat(NamedTuple):
    """I am here, I hold records with this digest, and I have lately heard these robots."""

    serial: Count
    digest: Count
    hears: Annotated[tuple[Name, ...], Field(fail_fast=True)]


class Intent(NamedTuple):
    """What a robot is about to do. It has `life_s - age_s` left to live."""

    author: Name
    incarnation: Count
    serial: Count
    age_s: Seconds
    life_s: Seconds
    payload: Annotated[Blob, Field(max_length=MAX_INTENT_BYTES)]


class Holding(NamedTuple):
    origin: WireOrigin
    covered: Edges
    digest: Count


class Vector(NamedTuple):
    """These are the sequence numbers that I can account for."""

    holdings: Annotated[tuple[Holding, ...], Field(fail_fast=True)]


class Pull(NamedTuple):
    """Send me these."""

    origin: WireOrigin
    wanted: Edges


class Batch(NamedTuple):
    """Every number in `covered` is either one of these records, or has been superseded."""

    origin: WireOrigin
    covered: Edges
    entries: Annotated[tuple[tuple[Count, Key, Blob], ...], Field(fail_fast=True)]

    def records(self) -> list[Record]:
        return [Record(*self.origin, *entry) for entry in self.entries]


Message = Heartbeat | Intent | Vector | Pull | Batch

# A message's kind on the wire is its place in this list.
_KINDS = (Heartbeat, Intent, Vector, Pull, Batch)
_BODIES: list[TypeAdapter[Message]] = [TypeAdapter(kind) for kind in _KINDS]
_Kind = Annotated[Count, Field(lt=len(_KINDS))]
_ENVELOPE: TypeAdapter[tuple[int, str, int, int, object]] = TypeAdapter(
    tuple[Count, Name, Count, _Kind, object]
)


class Envelope(NamedTuple):
    """A message and the neighbour that it came from, which need not be its author."""

    sender: str
    incarnation: int
    message: Message


def encode(envelope: Envelope) -> bytes:
    sender, incarnation, message = envelope
    kind = _KINDS.index(type(message))
    return bytes(msgpack.packb((VERSION, sender, incarnation, kind, message)))


def decode(data: bytes) -> Envelope:
    """Check all of a message, down to its payloads, or raise MalformedError."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise MalformedError(f"it has {len(data)} bytes, and the limit is {MAX_MESSAGE_BYTES}")
    try:
        fields = msgpack.unpackb(data, use_list=False, max_array_len=MAX_ITEMS, max_map_len=0)
        match fields:
            case (int(version), *_) if version != VERSION:
                raise MalformedError(f"it has wire version {version}, and ours is {VERSION}")
        _, sender, incarnation, kind, body = _ENVELOPE.validate_python(fields)
        message = _BODIES[kind].validate_python(body)
    except ValueError as error:  # both msgpack's errors and pydantic's
        raise MalformedError(f"it is not a covey message ({type(error).__name__})") from error
    if isinstance(message, Batch):
        _check_batch(message)
    return Envelope(sender, incarnation, message)


def sender_of(data: bytes) -> object:
    """The sender that a message names, unchecked, or None."""
    unpacker = msgpack.Unpacker()
    unpacker.feed(data[: 16 + 4 * MAX_NAME_CHARS])
    try:
        unpacker.read_array_header()
        unpacker.skip()
        return unpacker.unpack()
    except (ValueError, msgpack.UnpackException):
        return None


def check_payloads(records: list[Record], limit_bytes: float) -> None:
    """Raise MalformedError unless every payload decompresses, and all fit in `limit_bytes`."""
    try:
        # Declared sizes come first, so that a bomb costs no more than reading its header.
        sizes = [record.payload_bytes for record in records]
        if sum(sizes) > limit_bytes or not all(0 <= size <= MAX_PAYLOAD_BYTES for size in sizes):
            raise MalformedError("its payloads are too large, or do not declare their size")
        if sizes != [len(record.payload) for record in records]:
            raise MalformedError("a payload is not of its declared size")
    except zstandard.ZstdError as error:
        raise MalformedError(f"a payload is damaged ({error})") from error


def _check_batch(batch: Batch) -> None:
    records, covered = batch.records(), Ranges(batch.covered)
    if any(record.sequence not in covered for record in records):
        raise MalformedError("a record lies outside the range that its batch declares")
    if any(a.sequence >= b.sequence for a, b in pairwise(records)):
        raise MalformedError("its records are out of order")
    check_payloads(records, MAX_BATCH_PAYLOAD_BYTES)
