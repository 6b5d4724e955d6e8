"""What replication needs from a network."""

from typing import Protocol

from covey.comms.records import Packet


class Transport(Protocol):
    """Carries packets to direct neighbours. It may lose, repeat or reorder them."""

    def send(self, packet: Packet) -> None:
        """Return at once, dropping the packet if the link cannot take it."""

    def drain(self) -> list[bytes]:
        """What has arrived since the last call."""
