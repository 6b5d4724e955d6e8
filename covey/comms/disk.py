"""A robot's state folder: one SQLite file, and one writer at a time. Every call here may block."""

import fcntl
import logging
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from covey.comms import disk_format as rows
from covey.comms.disk_format import APPLICATION_ID, FILE_NAME, FORMAT, TABLES, Run
from covey.comms.disk_ledger import Ledger
from covey.comms.disk_reading import ERRORS, Contents, log_of, means_damage, read_state
from covey.comms.records import Record
from covey.core.errors import InputError

_log = logging.getLogger(__name__)


class Disk:
    """It remembers all that it is given, so a later save makes up for a failed one or a lost file.

    The records in its memory are the replica's own objects, and not copies.
    """

    def __init__(self, folder: Path, team: str) -> None:
        self.path = folder / FILE_NAME
        self._team = team
        self._held = Ledger()
        self._unwritten = Ledger()
        self._runs: dict[int, Run] = {}
        self._is_loaded = False
        self._flaw: str | None = None  # why the file is to be set aside, and made anew
        self._folder_fd: int | None = None
        self._database: sqlite3.Connection | None = None

    def load(self) -> Contents:
        """Take the folder for this process, and read it.

        Raises InputError if it is in use, another team's or too new, and OSError if out of reach.
        """
        self._lock()
        found = read_state(self.path)
        if stranger := next((run.team for run in found.runs if run.team != self._team), None):
            raise InputError(
                f"{self.path} belongs to the team {stranger!r}, and team.name is {self._team!r}. "
                "Correct team.name, or set `state` in the config to another folder."
            )
        self._held.add(found.ledger.batches())
        self._runs = {run.incarnation: run for run in found.runs} | self._runs
        self._is_loaded = True
        if found.is_damaged:
            self._note_damage()
        return found

    def keep_only(self, records: Iterable[Record]) -> None:
        """Start a new file with these of the loaded records, and keep the old one beside it."""
        self._held = Ledger.of(records)
        self._flaw = self._flaw or "refused"

    def save(self, news: Ledger, run: Run) -> None:
        """All or nothing, and proof against a power cut once it returns. Raises as `load` does."""
        batches = news.batches()
        self._held.add(batches)
        self._unwritten.add(batches)
        self._runs[run.incarnation] = run
        try:
            self._write(run)
        except ERRORS as error:
            self._disconnect()  # which also gives back the room that the log took
            raise OSError(str(error)) from error
        self._unwritten = Ledger()

    def close(self) -> None:
        self._disconnect()
        self._unlock()

    def _write(self, run: Run) -> None:
        if not self._is_loaded:
            self.load()
        if self.path.exists() and not self._flaw:
            try:
                self._database = self._database or _connect(self.path)
                self._commit(self._database, self._unwritten, [run])
                return
            except ERRORS as error:
                if not (means_damage(error) or self._is_falsely_read_only(error)):
                    raise
                self._note_damage()
        self._write_anew()

    def _commit(self, database: sqlite3.Connection, ledger: Ledger, runs: Iterable[Run]) -> None:
        coverage = [rows.coverage_row(each, self._held.covered[each]) for each in ledger.covered]
        with database:
            database.executemany(rows.RECORDS.upsert, map(rows.record_row, ledger.records()))
            database.executemany(rows.COVERAGE.upsert, coverage)
            database.executemany(rows.RUNS.upsert, map(rows.run_row, runs))

    def _write_anew(self) -> None:
        """The old file stays in place until the new one is whole."""
        self._disconnect()
        folder_fd = self._lock()
        partial = self.path.with_name(f".{FILE_NAME}.partial")
        _remove(partial)
        try:
            with closing(sqlite3.connect(partial)) as database:
                database.execute("PRAGMA journal_mode = OFF")
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
                for table in TABLES:
                    database.execute(table.create)
                self._commit(database, self._held, self._runs.values())
                database.execute("PRAGMA journal_mode = WAL")
            self._set_aside()
            partial.replace(self.path)
        finally:
            _remove(partial)
        os.fsync(folder_fd)
        self._flaw = None

    def _set_aside(self) -> None:
        if self.path.exists():
            names = (self.path.with_stem(f"{self._flaw}-{number}") for number in count(1))
            aside = next(name for name in names if not name.exists())
            with suppress(FileNotFoundError):
                log_of(self.path).replace(log_of(aside))
            self.path.replace(aside)
            _log.info("The %s file is kept as %s.", self._flaw, aside)
        _remove(self.path)  # an old log must never be replayed into a new file

    def _is_falsely_read_only(self, error: Exception) -> bool:
        """One damaged byte of the header would otherwise stop all saving for good."""
        is_refused = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY
        return is_refused and os.access(self.path, os.W_OK)

    def _note_damage(self) -> None:
        self._flaw = "damaged"
        _log.warning(
            "%s is damaged. The robot carries on with %d sound records, and will get any others "
            "from its teammates. If this happens again, replace the disk.",
            self.path,
            len(self._held.records()),
        )

    def _lock(self) -> int:
        """A lock on the folder itself needs no room on the disk, and ends with its process."""
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True)
        if self._folder_fd is None or not os.path.samestat(
            os.fstat(self._folder_fd), folder.stat()
        ):
            self._unlock()
            self._folder_fd = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._folder_fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another agent is using the state folder {folder}. Stop it, or set `state` in "
                "the config to a folder of this robot's own."
            ) from None
        return self._folder_fd

    def _unlock(self) -> None:
        if self._folder_fd is not None:
            os.close(self._folder_fd)
            self._folder_fd = None

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)
    database.execute("PRAGMA synchronous = FULL")
    return database


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
