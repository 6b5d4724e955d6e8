"""What a robot leaves on disk when it stops: the records that it holds, and a summary."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from covey.agent.radio import Radio
from covey.comms.archive import dump_records, load_records
from covey.comms.records import Record, Stream
from covey.core.files import write_bytes, write_json

_FORMAT = 1
_RECORDS, _SUMMARY = "records.msgpack", "summary.json"


@dataclass(frozen=True)
class Summary:
    bytes_sent: int = 0
    messages_malformed: int = 0
    map_digest: str | None = None
    board_digest: str | None = None


def save_logbook(radio: Radio, folder: Path) -> None:
    radio.write_changes(*Stream)
    replica = radio.replica
    summary = Summary(
        replica.bytes_sent,
        radio.malformed,
        replica.digest(Stream.VOXELS, Stream.OBJECTS),
        replica.digest(Stream.BOARD),
    )
    write_bytes(folder / _RECORDS, dump_records(replica.records()))
    write_json(folder / _SUMMARY, {"format": _FORMAT, **asdict(summary)})


def load_logbook(folder: Path) -> tuple[Summary, list[Record]]:
    """Empty for a robot that died before it could write one."""
    if not (folder / _SUMMARY).exists():
        return Summary(), []
    fields = json.loads((folder / _SUMMARY).read_text())
    del fields["format"]
    return Summary(**fields), load_records((folder / _RECORDS).read_bytes())
