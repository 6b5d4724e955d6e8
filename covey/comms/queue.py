"""A bounded queue between a transport's threads and the event loop."""

import threading
from collections import deque

from covey.comms.records import Packet

_QUEUE_BYTES = 16 * 2**20
_BYTES_PER_ENTRY = 256  # Python's own overhead, which bounds a queue of tiny messages too


class PacketQueue:
    """Packets between threads. Urgent ones leave first; when it is full, the oldest bulk goes."""

    def __init__(self) -> None:
        self.dropped = 0
        self._urgent: deque[Packet] = deque()
        self._bulk: deque[Packet] = deque()
        self._size_bytes = 0
        self._is_closed = False
        self._changed = threading.Condition()

    def put(self, packet: Packet) -> None:
        with self._changed:
            (self._urgent if packet.urgent else self._bulk).append(packet)
            self._size_bytes += len(packet.data) + _BYTES_PER_ENTRY
            while self._size_bytes > _QUEUE_BYTES:
                self._pop(self._bulk or self._urgent)
                self.dropped += 1
            self._changed.notify()

    def take_all(self) -> list[Packet]:
        with self._changed:
            count = len(self._urgent) + len(self._bulk)
            return [self._pop(self._urgent or self._bulk) for _ in range(count)]

    def take_one(self) -> Packet | None:
        with self._changed:
            return self._pop(self._urgent or self._bulk) if self._size_bytes else None

    def wait_for_one(self) -> Packet | None:
        """None once the queue is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._size_bytes or self._is_closed)
            return self.take_one()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _pop(self, lane: deque[Packet]) -> Packet:
        packet = lane.popleft()
        self._size_bytes -= len(packet.data) + _BYTES_PER_ENTRY
        return packet
