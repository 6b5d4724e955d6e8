"""Radio faults that a simulator imposes on a real transport, link by link."""

import random
from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from covey.comms import wire
from covey.comms.records import Packet
from covey.comms.transport import Transport


class Interference:
    """What one robot fails to hear. Until it is told otherwise, that is nothing."""

    def __init__(self, seed: int | None = None) -> None:
        self.loss = 0.0
        self.unheard: Collection[str] = ()
        self.dropped = 0
        self._random = random.Random(seed)

    def survivors(self, messages: list[bytes]) -> list[bytes]:
        if not (self.loss or self.unheard):
            return messages
        kept = [
            message
            for message in messages
            if wire.sender_of(message) not in self.unheard and self._random.random() >= self.loss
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
class _Impaired:
    transport: Transport
    interference: Interference

    def send(self, packet: Packet) -> None:
        self.transport.send(packet)

    def drain(self) -> list[bytes]:
        return self.interference.survivors(self.transport.drain())
