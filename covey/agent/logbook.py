"""What a robot keeps on disk as it goes: the records that it holds, and a summary of each run.

The robot only hands its news over. A thread does the writing, so a slow disk holds nothing up.
"""

import logging
import math
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from covey.agent.config import Team
from covey.comms.disk import Disk
from covey.comms.disk_format import FILE_NAME, Run
from covey.comms.disk_ledger import Ledger
from covey.comms.disk_reading import read_state
from covey.comms.records import Record, Stream
from covey.comms.replica import Replica
from covey.core.errors import InputError

_log = logging.getLogger(__name__)

_SAVE_EVERY_S = 0.5
_IDLE_EVERY_S = 5.0  # while only the counters change, or nothing can be written
_REPORT_EVERY_S = 600.0  # a disk that is nearly full fails and recovers by turns
_CLOSE_S = 2.0


@dataclass(frozen=True)
class Summary:
    """The counts are of all the robot's runs in its latest mission."""

    bytes_sent: int = 0
    messages_malformed: int = 0
    map_digest: str | None = None
    board_digest: str | None = None


def load_logbook(folder: Path) -> tuple[Summary, list[Record]]:
    """As of the robot's last save, whether it stopped, was killed or still runs. Empty if none."""
    found = read_state(folder / FILE_NAME)
    if found.is_damaged:
        _log.warning("%s is damaged, so some records may be missing.", folder / FILE_NAME)
    if not found.runs:
        return Summary(), found.ledger.records()
    last = found.runs[-1]
    runs = [run for run in found.runs if (run.robot, run.mission) == (last.robot, last.mission)]
    summary = Summary(
        sum(run.bytes_sent for run in runs),
        sum(run.messages_malformed for run in runs),
        last.map_digest,
        last.board_digest,
    )
    return summary, found.ledger.records()


class Logbook:
    def __init__(self, folder: Path, team: Team, replica: Replica) -> None:
        self._disk = Disk(folder, team.name)
        self._team = team
        self._replica = replica
        self._writer = threading.Thread(target=self._keep_saving, name="logbook", daemon=True)
        self._is_failing = self._owes_good_news = False
        self._reported_s = -math.inf
        self._close_by_s: float | None = None
        # What the two threads share.
        self._changed = threading.Condition()
        self._news = Ledger()
        self._run: Run | None = None
        self._is_awaited = self._is_ended = False
        self._saves_begun = self._saves_ended = 0

    def open(self) -> None:
        """Fill the replica from the folder. Raises InputError if this robot may not use it."""
        try:
            self._restore()
        except OSError as error:
            self._note_failure(error)
        except BaseException:
            self._disk.close()
            raise
        self._writer.start()

    def close(self) -> None:
        """Save what has been noted, unless the disk has stalled."""
        if self._close_by_s is None:
            self._close_by_s = time.monotonic() + _CLOSE_S
            self._end()
        if self._writer.is_alive():
            self._writer.join(max(self._close_by_s - time.monotonic(), 0))
        if self._writer.is_alive() or (self._is_failing and self._run):
            _log.warning("Stopped before the latest records were saved in %s.", self._disk.path)

    def note(self, malformed: int = 0, mission: str | None = None) -> list[Record]:
        """Between steps: take what is new in the replica, to be saved soon, and return it."""
        replica, unsaved = self._replica, self._replica.take_unsaved()
        run = Run(
            replica.incarnation,
            replica.name,
            self._team.name,
            mission or self._team.mission,
            replica.bytes_sent,
            malformed,
            replica.digest(Stream.VOXELS, Stream.OBJECTS),
            replica.digest(Stream.BOARD),
        )
        with self._changed:
            self._news.add(unsaved)
            self._run = run
        return [record for batch in unsaved for record in batch.records]

    def flush(self, within_s: float) -> None:
        """Wait until what has been noted is saved, or has failed to be, or the time is up."""
        with self._changed:
            awaited, self._is_awaited = self._saves_begun + 1, True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._saves_ended >= awaited, within_s)

    def end_after(self, last_note: "Future[None]") -> None:
        """Start closing now, so that the wait for the disk overlaps the robot's other farewells."""
        self._close_by_s = time.monotonic() + _CLOSE_S
        last_note.add_done_callback(lambda _: self._end())

    def _end(self) -> None:
        with self._changed:
            self._is_ended = True
            self._changed.notify_all()

    def _restore(self) -> None:
        ledger = self._disk.load().ledger
        self._replica.restore(ledger.batches())
        accepted = self._replica.records()
        if refused := len(ledger.records()) - len(accepted):
            self._disk.keep_only(accepted)
            _log.warning(
                "%d records in %s are not signed with this team's keys, so they are left out. If "
                "team.keys is wrong, correct it and put back the file that is kept aside.",
                refused,
                self._disk.path,
            )
        if accepted:
            _log.info("Restored %d records from %s.", len(accepted), self._disk.path)
        held = {record.key.partition("/")[0] for record in accepted}
        for mission in sorted(set(self._team.builds_on) - held):
            _log.warning(
                "team.builds_on names %r, of which %s has nothing (its missions: %s). Check the "
                "spelling, unless a teammate holds that mission.",
                mission,
                self._disk.path,
                ", ".join(sorted(held)) or "none",
            )

    def _keep_saving(self) -> None:
        with closing(self._disk):
            saved_s, is_last = -math.inf, False
            while not is_last:
                with self._changed:
                    self._changed.wait_for(self._is_urgent, _SAVE_EVERY_S)
                    is_idle = self._is_failing or not self._news
                    is_due = not is_idle or time.monotonic() - saved_s >= _IDLE_EVERY_S
                    if not (is_due or self._is_urgent()):
                        continue
                    news, run, is_last = self._news, self._run, self._is_ended
                    self._news, self._is_awaited = Ledger(), False
                    self._saves_begun += 1
                if run:
                    self._save(news, run)
                    saved_s = time.monotonic()
                with self._changed:
                    self._saves_ended += 1
                    self._changed.notify_all()

    def _is_urgent(self) -> bool:
        return self._is_awaited or self._is_ended

    def _save(self, news: Ledger, run: Run) -> None:
        try:
            self._disk.save(news, run)
        except (OSError, InputError) as error:  # a folder that was out of reach may prove another's
            self._note_failure(error)
            return
        if self._owes_good_news:
            _log.info("%s can be written again, and is up to date.", self._disk.path)
        self._is_failing = self._owes_good_news = False

    def _note_failure(self, error: Exception) -> None:
        if not self._is_failing and time.monotonic() - self._reported_s >= _REPORT_EVERY_S:
            self._reported_s, self._owes_good_news = time.monotonic(), True
            _log.warning(
                "Cannot keep records in %s (%s). The robot carries on, and saves them when it can. "
                "Free some room on that disk, or check the folder's permissions.",
                self._disk.path,
                getattr(error, "strerror", None) or error,
            )
        self._is_failing = True
