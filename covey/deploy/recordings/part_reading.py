"""One MCAP file of an agent's, which may have been cut short by a kill or a power cut."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk
from zstandard import ZstdError

from covey.deploy.recordings.agent_layout import LIBRARY
from covey.deploy.ros.messages import Message, decode

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # an opcode, and the length of what follows
_HEADER = b"".join(struct.pack("<I", len(word)) + word.encode() for word in ("ros2", LIBRARY))
_OPENING = _MAGIC + _RECORD.pack(Opcode.HEADER, len(_HEADER)) + _HEADER
_DAMAGE = (ValueError, EOFError, OverflowError, MemoryError, struct.error, ZstdError)


def is_part(path: Path) -> bool:
    if path.suffix.lower() != ".mcap" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


class Place(NamedTuple):
    """Where a message is."""

    path: Path
    chunk_offset: int
    record: int  # its place in the chunk
    kind: str

    def read(self) -> Message:
        with self.path.open("rb") as file:
            file.seek(self.chunk_offset)
            message = breakup_chunk(records.Chunk.read(ReadDataStream(file)))[self.record]
        assert isinstance(message, records.Message)
        return decode(self.kind, message.data)


class Entry(NamedTuple):
    place: Place
    cdr: bytes

    def decoded(self) -> Message:
        return decode(self.place.kind, self.cdr)


class Part:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_whole = False  # known once it has been read through

    def __iter__(self) -> Iterator[dict[str, Entry]]:
        """Each observation's messages by topic, up to the first damage."""
        kinds: dict[int, str] = {}
        channels: dict[int, records.Channel] = {}
        with self.path.open("rb") as file:
            for offset, chunk in self._chunks(file):
                entries = {}
                for number, record in enumerate(chunk):
                    if isinstance(record, records.Schema):
                        kinds[record.id] = record.name
                    elif isinstance(record, records.Channel):
                        channels[record.id] = record
                    elif isinstance(record, records.Message):
                        channel = channels[record.channel_id]
                        place = Place(self.path, offset, number, kinds[channel.schema_id])
                        entries[channel.topic] = Entry(place, record.data)
                yield entries

    def _chunks(self, file: BinaryIO) -> Iterator[tuple[int, list[records.McapRecord]]]:
        size, offset = file.seek(0, io.SEEK_END), len(_OPENING)
        while offset + _RECORD.size <= size:
            file.seek(offset)
            opcode, length = _RECORD.unpack(file.read(_RECORD.size))
            start, offset = file.tell(), file.tell() + length
            if opcode not in (Opcode.CHUNK, Opcode.MESSAGE_INDEX) or offset > size:
                self.is_whole = opcode == Opcode.DATA_END
                return
            if opcode == Opcode.CHUNK:
                try:
                    chunk = records.Chunk.read(ReadDataStream(io.BytesIO(file.read(length))))
                    held = breakup_chunk(chunk, validate_crc=True)
                except _DAMAGE:
                    return
                if not held:  # the zeros that a power cut can leave
                    return
                yield start, held
