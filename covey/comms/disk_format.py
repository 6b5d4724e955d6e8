"""The tables of a robot's saved state, as docs/state.md describes them.

SQLite keeps a file whole through kills and power cuts, but does not notice a flipped bit. So each
row ends in a checksum of its other columns.
"""

import json
import zlib
from typing import Any, NamedTuple

import msgpack

from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Record, Saved, Stream

FILE_NAME = "records.sqlite"
FORMAT = 1  # SQLite's user_version
APPLICATION_ID = int.from_bytes(b"covy")

Row = tuple[Any, ...]


class Table(NamedTuple):
    name: str
    identity: tuple[str, ...]  # the columns that tell rows apart
    values: tuple[str, ...]

    @property
    def create(self) -> str:
        columns = ", ".join((*self.identity, *self.values, "checksum"))
        return f"CREATE TABLE {self.name} ({columns}, UNIQUE ({', '.join(self.identity)}))"

    @property
    def upsert(self) -> str:
        """Rows keep their rowids and none is deleted, so salvage can find them by counting."""
        changed = (*self.values, "checksum")
        places = ", ".join("?" * len(self.identity + changed))
        updates = ", ".join(f"{column} = excluded.{column}" for column in changed)
        return (
            f"INSERT INTO {self.name} VALUES ({places}) "
            f"ON CONFLICT ({', '.join(self.identity)}) DO UPDATE SET {updates}"
        )


class Run(NamedTuple):
    """One run of a robot's process, as of its last save."""

    incarnation: int
    robot: str
    team: str
    mission: str
    bytes_sent: int
    messages_malformed: int
    map_digest: str
    board_digest: str


_ORIGIN = ("author", "incarnation", "stream")
RECORDS = Table("records", (*_ORIGIN, "key"), ("sequence", "compressed", "seal"))
COVERAGE = Table("coverage", _ORIGIN, ("edges",))
RUNS = Table("runs", Run._fields[:1], Run._fields[1:])
TABLES = (RECORDS, COVERAGE, RUNS)


def is_intact(row: Row) -> bool:
    return row == _checksummed(*row[:-1])


def record_row(record: Record) -> Row:
    origin = _origin_columns(record.origin)
    return _checksummed(*origin, record.key, record.sequence, record.compressed, record.seal)


def record_in(row: Row) -> Record:
    *origin, key, sequence, compressed, seal, _ = row
    return Record(*_origin_in(*origin), sequence, key, compressed, seal)


def coverage_row(origin: Origin, covered: Ranges) -> Row:
    return _checksummed(*_origin_columns(origin), json.dumps(covered.edges))


def coverage_in(row: Row) -> Saved:
    *origin, edges, _ = row
    return Saved(_origin_in(*origin), Ranges(tuple(json.loads(edges))), [])


def run_row(run: Run) -> Row:
    return _checksummed(f"{run.incarnation:x}", *run[1:])


def run_in(row: Row) -> Run:
    return Run(int(row[0], 16), *row[1:-1])


def _origin_columns(origin: Origin) -> Row:
    # In hexadecimal, since SQLite's integers have only 63 bits.
    return origin.author, f"{origin.incarnation:x}", int(origin.stream)


def _origin_in(author: str, incarnation: str, stream: int) -> Origin:
    return Origin(author, int(incarnation, 16), Stream(stream))


def _checksummed(*columns: object) -> Row:
    return *columns, zlib.crc32(msgpack.packb(columns))
