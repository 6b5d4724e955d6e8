"""Messages and their bytes, as docs/wire.md describes them. Nothing from a peer is trusted."""

import hmac
from hashlib import blake2b
from itertools import pairwise
from typing import Annotated, NamedTuple, Self

import msgpack
import zstandard
from pydantic import AfterValidator, Field, TypeAdapter

from covey.comms.ranges import Ranges
from covey.comms.records import MAX_PAYLOAD_BYTES, Origin, Record, Stream

VERSION = 2
MAX_MESSAGE_BYTES = 640 * 1024
MAX_BATCH_PAYLOAD_BYTES = 4 * 2**20
MAX_INTENT_BYTES = 4096
MAX_INTENT_LIFE_S = 600.0
MAX_NAME_CHARS = 64
MAX_KEY_CHARS = 200
MAX_ITEMS = 512
MAX_RUNS = 256
MAX_VECTOR_RUNS = 32
MAX_BATCH_RECORDS = 256
MAX_NEIGHBOURS = 64
CREDENTIAL_BYTES = 96
SIGNATURE_BYTES = 64
_TAG_BYTES = 8  # each guess costs a message, so a short one is enough
_TAGGED = b"\x96"  # msgpack's array of six

Count = Annotated[int, Field(strict=True, ge=0, lt=2**64)]
Name = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_NAME_CHARS)]
Key = Annotated[str, Field(strict=True, max_length=MAX_KEY_CHARS)]
Blob = Annotated[bytes, Field(strict=True)]
Credential = Annotated[Blob, Field(max_length=CREDENTIAL_BYTES)]
Seconds = Annotated[float, Field(strict=True, ge=0, le=MAX_INTENT_LIFE_S)]
Edges = Annotated[
    tuple[Annotated[Count, Field(lt=2**63)], ...],
    Field(max_length=2 * MAX_RUNS, fail_fast=True),
    AfterValidator(lambda edges: Ranges(edges).edges),
]
WireOrigin = Annotated[tuple[Name, Count, Stream], AfterValidator(Origin._make)]


class MalformedError(Exception):
    """A peer's mistake. Our own mistakes are ValueErrors."""

    def __init__(self, cause: str, remedy: str = "Check what is running there.") -> None:
        super().__init__(cause)
        self.remedy = remedy


class Heartbeat(NamedTuple):
    """I am here, I hold records with this digest, and I have lately heard these robots."""

    serial: Count
    digest: Count
    hears: Annotated[tuple[Name, ...], Field(max_length=MAX_NEIGHBOURS, fail_fast=True)]
    credential: Credential = b""


class Intent(NamedTuple):
    """What a robot is about to do. It has `life_s - age_s` left to live."""

    author: Name
    incarnation: Count
    serial: Count
    age_s: Seconds
    life_s: Seconds
    payload: Annotated[Blob, Field(max_length=MAX_INTENT_BYTES)]
    seal: Annotated[Blob, Field(max_length=CREDENTIAL_BYTES + SIGNATURE_BYTES)] = b""


class Holding(NamedTuple):
    origin: WireOrigin
    covered: Edges
    digest: Count | None  # None when `covered` leaves something out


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
    entries: Annotated[
        tuple[tuple[Count, Key, Blob], ...], Field(max_length=MAX_BATCH_RECORDS, fail_fast=True)
    ]
    credential: Credential = b""  # how each record's seal begins
    signatures: Blob = b""  # how each ends, one after another

    @classmethod
    def of(cls, origin: Origin, covered: Ranges, records: list[Record]) -> Self:
        entries = tuple((each.sequence, each.key, each.compressed) for each in records)
        credential = records[0].seal[:CREDENTIAL_BYTES] if records else b""
        signatures = b"".join(each.seal[CREDENTIAL_BYTES:] for each in records)
        return cls(origin, covered.edges, entries, credential, signatures)

    def records(self) -> list[Record]:
        size = SIGNATURE_BYTES
        return [
            Record(
                *self.origin, *entry, self.credential + self.signatures[n * size : (n + 1) * size]
            )
            for n, entry in enumerate(self.entries)
        ]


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


def encode(envelope: Envelope, secret: bytes | None = None) -> bytes:
    """With a team's `secret`, the message ends in a tag that only its members can make."""
    sender, incarnation, message = envelope
    fields = (VERSION, sender, incarnation, _KINDS.index(type(message)), message)
    if secret is None:
        return bytes(msgpack.packb(fields))
    untagged = bytes(msgpack.packb((*fields, bytes(_TAG_BYTES))))[:-_TAG_BYTES]
    return untagged + _tag(untagged, secret)


def decode(data: bytes, secret: bytes | None = None) -> Envelope:
    """Check all of a message but its signatures, or raise MalformedError.

    With a `secret`, its tag is checked first, so that nothing from a stranger is unpacked.
    """
    if len(data) > MAX_MESSAGE_BYTES:
        raise MalformedError(f"it has {len(data)} bytes, and the limit is {MAX_MESSAGE_BYTES}")
    try:
        if secret is not None:
            _check_tag(data, secret)
        fields = msgpack.unpackb(data, use_list=False, max_array_len=MAX_ITEMS, max_map_len=0)
        version, sender, incarnation, kind, body = _ENVELOPE.validate_python(
            fields[:-1] if is_tagged(data) else fields
        )
        if version != VERSION:
            raise ValueError(version)
        message = _BODIES[kind].validate_python(body)
    except (ValueError, MalformedError) as error:  # msgpack and pydantic both raise ValueErrors
        raise _diagnosis(data, error) from error
    if isinstance(message, Batch):
        _check_batch(message)
    elif isinstance(message, Vector) and any(
        len(held.covered) > 2 * MAX_VECTOR_RUNS for held in message.holdings
    ):
        raise MalformedError("its vector has too many runs")
    return Envelope(sender, incarnation, message)


def is_tagged(data: bytes) -> bool:
    return data.startswith(_TAGGED)


def sender_of(data: bytes) -> str | None:
    """The sender that a message of any version names, unchecked, or None."""
    return _header(data)[1]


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


def _header(data: bytes) -> tuple[int, str] | tuple[None, None]:
    """The version and the sender, which every version puts first."""
    size_bytes = 16 + 4 * MAX_NAME_CHARS
    unpacker = msgpack.Unpacker(max_buffer_size=size_bytes)
    unpacker.feed(data[:size_bytes])
    try:
        unpacker.read_array_header()
        version, sender = unpacker.unpack(), unpacker.unpack()
    except (ValueError, msgpack.UnpackException):
        return None, None
    is_sound = isinstance(version, int) and isinstance(sender, str)
    return (version, sender) if is_sound else (None, None)


def _diagnosis(data: bytes, error: Exception) -> MalformedError:
    version, _ = _header(data)
    if version not in (None, VERSION):
        return MalformedError(
            f"it has wire version {version}, and ours is {VERSION}",
            "Install the same version of covey on every robot.",
        )
    if version and isinstance(error, MalformedError):
        return error
    return MalformedError(f"it is not a covey message ({type(error).__name__})")


def _tag(untagged: bytes, secret: bytes) -> bytes:
    return blake2b(untagged, digest_size=_TAG_BYTES, key=secret).digest()


def _check_tag(data: bytes, secret: bytes) -> None:
    if not is_tagged(data):
        raise MalformedError(
            "it is not signed, and this team has keys",
            "If that is a teammate, make it keys with `covey keys add`, and set its team.keys.",
        )
    if not hmac.compare_digest(data[-_TAG_BYTES:], _tag(data[:-_TAG_BYTES], secret)):
        raise MalformedError(
            "it was made with another team's keys, or changed on its way",
            "If that is a teammate, make it keys from this team's authority.",
        )


def _check_batch(batch: Batch) -> None:
    records, covered = batch.records(), Ranges(batch.covered)
    if any(record.sequence not in covered for record in records):
        raise MalformedError("a record lies outside the range that its batch declares")
    if any(a.sequence >= b.sequence for a, b in pairwise(records)):
        raise MalformedError("its records are out of order")
    check_payloads(records, MAX_BATCH_PAYLOAD_BYTES)
