"""Radio faults that a simulator imposes on a real transport, and what it reads off the radio.

Both pass between the body and the radio. The mind sees neither.
"""

import random
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from covey.comms import wire
from covey.comms.ranges import Ranges
from covey.comms.records import Packet
from covey.comms.replica import Replica
from covey.comms.transport import Transport


@dataclass(frozen=True)
class Conditions:
    """What one robot fails to hear."""

    loss: float = 0.0  # the share of messages
    unheard: tuple[str, ...] = ()  # robots
    seed: int = 0  # of which messages are lost


@dataclass(frozen=True)
class Reading:
    """A radio's meters. The counts begin again with each incarnation."""

    bytes_sent: int
    dropped: int
    digest: str
    coverage: dict[str, Ranges]  # by origin

    def covers(self, other: "Reading") -> bool:
        """Whether this robot has all the other's records, or later ones in their place."""
        ours = self.coverage
        return not any(held - ours.get(key, Ranges()) for key, held in other.coverage.items())


class Interference:
    """Filters what one robot hears. Until it is told otherwise, it lets everything through."""

    def __init__(self) -> None:
        self.dropped = 0
        self.impose(Conditions())

    def impose(self, conditions: Conditions) -> None:
        self._conditions, self._chance = conditions, random.Random(conditions.seed)

    def survivors(self, messages: list[bytes]) -> list[bytes]:
        loss, unheard = self._conditions.loss, self._conditions.unheard
        if not (loss or unheard):
            return messages
        kept = [
            message
            for message in messages
            if wire.sender_of(message) not in unheard and self._chance.random() >= loss
        ]
        self.dropped += len(messages) - len(kept)
        return kept

    @asynccontextmanager
    async def around(
        self, connection: AbstractAsyncContextManager[Transport]
    ) -> AsyncIterator[Transport]:
        async with connection as transport:
            yield _Impaired(transport, self)


@dataclass(frozen=True)
class Probe:
    """A simulator's hold on one robot's radio."""

    replica: Replica
    interference: Interference

    def read(self) -> Reading:
        replica = self.replica
        return Reading(
            replica.bytes_sent,
            self.interference.dropped,
            replica.digest(),
            {"/".join(map(str, origin)): held for origin, held in replica.coverage().items()},
        )


@dataclass(frozen=True)
class _Impaired:
    transport: Transport
    interference: Interference

    def send(self, packet: Packet) -> None:
        self.transport.send(packet)

    def drain(self) -> list[bytes]:
        return self.interference.survivors(self.transport.drain())
