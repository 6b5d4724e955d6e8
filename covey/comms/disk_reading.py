"""Reading saved state, or as much of it as damage has left. It never changes the file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from covey.comms import disk_format as rows
from covey.comms.disk_format import APPLICATION_ID, FORMAT, TABLES, Row, Run, Table
from covey.comms.disk_ledger import Ledger
from covey.core.errors import InputError

_LAST_CONCEIVABLE_FORMAT = 100  # a higher number is a damaged one
_LONGEST_GAP_ROWS = 20_000
# Sharing the file takes an index on disk. The other ways make no files, so a full disk allows them.
_BESIDE_A_WRITER, _ALONE, _WITHOUT_A_LOG = "mode=ro", "mode=ro&vfs=unix-none", "immutable=1"
_DAMAGE_CODES = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,  # a table or a column is gone
    sqlite3.SQLITE_TOOBIG,
    sqlite3.SQLITE_CONSTRAINT,
)
# SQLite's messages quote the file, so Python may fail to decode even those.
ERRORS = (sqlite3.Error, UnicodeDecodeError)


@dataclass(frozen=True)
class Contents:
    ledger: Ledger = field(default_factory=Ledger)
    runs: list[Run] = field(default_factory=list)  # the latest last
    is_damaged: bool = False


def read_state(path: Path) -> Contents:
    """Empty if there is no file. It is one consistent save, even while a robot writes the next.

    Raises InputError for a newer format, and OSError if the file is out of reach.
    """
    if not path.exists():
        return Contents()
    if log_of(path).exists():
        with suppress(sqlite3.Error):
            return _read(path, _BESIDE_A_WRITER)
    try:
        return _read(path, _ALONE if log_of(path).exists() else _WITHOUT_A_LOG)
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def log_of(path: Path) -> Path:
    """SQLite's write-ahead log, which holds the latest saves."""
    return path.with_name(f"{path.name}-wal")


def means_damage(error: Exception) -> bool:
    """Whether the file is at fault, rather than the disk's room or the folder's rights."""
    code: int = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    return code & 0xFF in _DAMAGE_CODES or code == sqlite3.SQLITE_IOERR_READ


def _open(path: Path, access: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True)
    if access == _ALONE:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")  # the index is then kept in memory
    return database


def _read(path: Path, access: str) -> Contents:
    with closing(_open(path, access)) as database:
        try:
            database.execute("BEGIN")
            if _is_ours(database, path) and (contents := _read_whole(database)):
                return contents
        except ERRORS as error:
            if not means_damage(error):
                raise
    with closing(_open(path, access)) as database:
        # Without this, SQLite opens no file that is cut short. Our access is still read-only.
        database.execute("PRAGMA writable_schema = ON")
        records = map(rows.record_in, _salvage(database, rows.RECORDS))
        runs = map(rows.run_in, _salvage(database, rows.RUNS))
        # The saved coverage would vouch for records that are lost, and nobody would resend them.
        return Contents(Ledger.of(records), list(runs), is_damaged=True)


def _is_ours(database: sqlite3.Connection, path: Path) -> bool:
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        return False
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if FORMAT < version <= _LAST_CONCEIVABLE_FORMAT:
        raise InputError(
            f"{path} has format {version}, and this covey reads format {FORMAT}. Upgrade covey, or "
            "set `state` in the config to another folder to start afresh."
        )
    schema = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")}
    return version == FORMAT and schema >= {table.create for table in TABLES}


def _read_whole(database: sqlite3.Connection) -> Contents | None:
    """None if anything is amiss."""
    if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        return None
    records, coverage, runs = (
        database.execute(f"SELECT * FROM {table.name} ORDER BY rowid").fetchall()
        for table in TABLES
    )
    if not all(map(rows.is_intact, records + coverage + runs)):
        return None
    ledger = Ledger.of(map(rows.record_in, records))
    ledger.add(map(rows.coverage_in, coverage))
    return Contents(ledger, [rows.run_in(row) for row in runs])


def _salvage(database: sqlite3.Connection, table: Table) -> Iterator[Row]:
    """Ask for the rows one by one, since a scan would end at the first bad page."""
    query, last_found = f"SELECT * FROM {table.name} WHERE rowid = ?", 0
    for rowid in count(1):
        if rowid - last_found > _LONGEST_GAP_ROWS:
            return
        try:
            row = database.execute(query, (rowid,)).fetchone()
        except ERRORS:
            continue
        if row and rows.is_intact(row):
            last_found = rowid
            yield row
