"""What replication carries. Payloads are opaque here: this package knows nothing of maps."""

import threading
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import zstandard

from covey.comms.ranges import Ranges

MAX_PAYLOAD_BYTES = 512 * 1024
_CACHED_PAYLOAD_BYTES = 64 * 1024


class _Zstandard(threading.local):
    """Contexts cost more to make than to use, and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=9, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_zstandard = _Zstandard()


class Stream(IntEnum):
    """The kinds of record, most urgent first."""

    BOARD = 0  # goals, claims and disputes
    OBJECTS = 1
    VOXELS = 2
    JOURNAL = 3  # for operators. Robots relay and store it, and never read it


class Origin(NamedTuple):
    """One stream of one run of one robot, which numbers its records from 0."""

    author: str
    incarnation: int
    stream: Stream


@dataclass(frozen=True)
class Record:
    """The whole state of one key. It supersedes its origin's earlier records of that key."""

    author: str
    incarnation: int
    stream: Stream
    sequence: int
    key: str
    compressed: bytes = field(repr=False)
    seal: bytes = field(default=b"", repr=False, compare=False)  # with keys, proof of its author

    @property
    def origin(self) -> Origin:
        return Origin(self.author, self.incarnation, self.stream)

    @property
    def payload(self) -> bytes:
        """Decompressed on each use, so that a robot holds its team's map only once."""
        is_small = max(len(self.compressed), self.payload_bytes) <= _CACHED_PAYLOAD_BYTES
        return (_decompress_small if is_small else _decompress)(self.compressed)

    @property
    def payload_bytes(self) -> int:
        """The payload's declared length, without decompressing it."""
        return zstandard.frame_content_size(self.compressed)


class Saved(NamedTuple):
    """Some of an origin's records, and all the numbers that were accounted for by then."""

    origin: Origin
    covered: Ranges
    records: list[Record]


class Announcement(NamedTuple):
    """A teammate's intent, and how long ago it was made, leaving out its time on the air."""

    payload: bytes
    age_s: float


@dataclass(frozen=True)
class Packet:
    """A message for one direct neighbour, or for all of them when `to` is None."""

    to: str | None
    data: bytes = field(repr=False)
    urgent: bool
    charged_to: Stream = Stream.BOARD  # whose share of the budget it took


def _decompress(compressed: bytes) -> bytes:
    return _zstandard.decompressor.decompress(compressed, allow_extra_data=False)


# A payload is read to check it, and at once again to use it.
_decompress_small = lru_cache(maxsize=128)(_decompress)


def compress(payload: bytes) -> bytes:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"A payload of {len(payload)} bytes is over {MAX_PAYLOAD_BYTES}.")
    # A copy, since zstandard's own result keeps as much memory as the payload took.
    return bytes(memoryview(_zstandard.compressor.compress(payload)))
