"""A robot's pen: where its entries are filed."""

from covey.agent.knowledge import Address
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.comms.wire import MAX_KEY_CHARS
from covey.coordination.notes import encode
from covey.coordination.reports import Entry


class Journal:
    def __init__(self, replica: Replica, mission: str, frame: str) -> None:
        self.replica = replica
        self.mission = mission
        self._frame = frame

    def write(self, name: str, entry: Entry) -> None:
        # A goal's id may be too long for a key. The entry has all of it.
        key = Address(self.mission, self._frame, name).key[:MAX_KEY_CHARS]
        self.replica.write(Stream.JOURNAL, key, encode(entry))

    def count(self, kind: str) -> int:
        """How many such entries this process has written in this mission, in any frame."""
        replica = self.replica
        own = replica.name, replica.incarnation, Stream.JOURNAL
        addresses = (Address.of(r.key) for r in replica.records(Stream.JOURNAL) if r.origin == own)
        return sum(a.mission == self.mission and a.name.startswith(f"{kind}/") for a in addresses)
