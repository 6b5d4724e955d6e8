"""All of a run's records in one file, as docs/afterwards.md describes it.

The records are rows as in a robot's saved state, but in plain msgpack: the file is written once,
so it needs no database, and a benchmark's worker can send it as bytes.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgpack

from covey.agent.config import Team
from covey.agent.knowledge import Address
from covey.comms.disk_format import record_in, record_row
from covey.comms.disk_ledger import Ledger
from covey.comms.records import Record, Stream, compress
from covey.coordination.notes import Ruling, encode
from covey.core.errors import CoveyError, InputError
from covey.core.files import write_bytes

SUFFIX = ".covey"
FILE_NAME = f"run{SUFFIX}"
FORMAT = 1
_MAGIC = b"covey run\n"
_TEAM_FIELDS = {"name", "mission", "builds_on"}  # addresses and keys stay out of what is passed on
_REMEDY = "Copy it again, or make it again with `covey sim` or `covey collect`."


@dataclass(frozen=True)
class Archive:
    """A run's records. Only `packed()` is public: the fields have internal types."""

    team: Team  # with the mission that the run is of
    records: Sequence[Record] = field(repr=False)
    frame: str | None = None  # to show it in, rather than the one in which most robots are aligned

    def packed(self) -> bytes:
        """Of each key it keeps only the last record."""
        rows = [record_row(record) for record in Ledger.of(self.records).records()]
        team = self.team.model_dump(include=_TEAM_FIELDS)
        body = msgpack.packb({"format": FORMAT, "team": team, "frame": self.frame, "records": rows})
        return b"".join((_MAGIC, body, _checksum(body)))


def write_archive(
    folder: Path,
    team: Team,
    records: Iterable[Record],
    frame: str | None = None,
    rulings: Iterable[Ruling] = (),
) -> None:
    """`rulings` are made after the run, to join the robots' frames to `frame`."""
    archive = Archive(team, [*records, *ruling_records(team, rulings)], frame)
    try:
        write_bytes(folder / FILE_NAME, archive.packed())
    except OSError as error:
        raise CoveyError(
            f"Cannot write {folder / FILE_NAME} ({error.strerror}). Free some room on that disk, "
            "or check the folder's permissions."
        ) from None


def ruling_records(team: Team, rulings: Iterable[Ruling]) -> list[Record]:
    keyed = {Address(team.mission, "", f"{each.note}/{each.id}").key: each for each in rulings}
    return [
        Record("afterwards", 0, Stream.BOARD, sequence, key, compress(encode(ruling)))
        for sequence, (key, ruling) in enumerate(keyed.items())
    ]


def read_archive(run: Path) -> Archive:
    """From a run's folder, or from the file itself."""
    path = run / FILE_NAME if run.is_dir() else run
    packed = _read(run, path)
    body, checksum = packed[len(_MAGIC) : -4], packed[-4:]
    if checksum != _checksum(body):
        raise InputError(f"{path} is damaged or cut short. {_REMEDY}")
    try:
        stored = msgpack.unpackb(body)
        if stored["format"] > FORMAT:
            raise InputError(
                f"{path} has format {stored['format']}, and this covey reads format {FORMAT}. "
                "Upgrade covey."
            )
        records = [record_in(row) for row in stored["records"]]
        return Archive(Team.model_validate(stored["team"]), records, stored["frame"])
    except (KeyError, TypeError, ValueError, msgpack.UnpackException):
        raise InputError(f"{path} is damaged. {_REMEDY}") from None


def _read(run: Path, path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if not _MAGIC.startswith(start := file.read(len(_MAGIC))):
                raise InputError(f"{path} is not a stored run. Name a run's folder.")
            return start + file.read()
    except FileNotFoundError:
        cause = f"holds no {FILE_NAME}" if run.is_dir() else "does not exist"
        raise InputError(
            f"{run} {cause}. Name a folder that `covey sim` or `covey collect` wrote."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4) if body else b"none"
