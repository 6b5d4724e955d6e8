"""Whether stored records came from modelled perception, which whatever shows them must say."""

from collections.abc import Iterable
from contextlib import suppress

from covey.comms.records import Record, Stream
from covey.coordination.notes import decode
from covey.coordination.reports import ENTRIES, Setup
from covey.core.documents import parse_toml
from covey.core.names import SIM_MISSION


def was_modelled(records: Iterable[Record]) -> bool:
    """A simulated body runs a robot's perception only if that is modelled."""
    for record in records:
        if record.stream is Stream.JOURNAL and record.key.endswith("/setup"):
            with suppress(ValueError):
                if isinstance(setup := decode(ENTRIES, record.payload), Setup):
                    match parse_toml(setup.config):
                        case {"team": {"mission": mission}, "perception": {"device": "body"}}:
                            return bool(mission == SIM_MISSION)
    return False
