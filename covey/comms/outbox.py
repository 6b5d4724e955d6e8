"""What is waiting to be sent, and how many bytes may go now."""

from collections.abc import Collection
from itertools import islice

from covey.comms.ranges import NOTHING, Ranges
from covey.comms.records import Origin, Record, Stream
from covey.comms.store import Store
from covey.comms.wire import (
    MAX_BATCH_PAYLOAD_BYTES,
    MAX_BATCH_RECORDS,
    MAX_RUNS,
    SIGNATURE_BYTES,
    Batch,
)

MAX_DEBTS = 128  # origins that one neighbour is owed at a time
_BURST_S = 1.0
_VOXEL_SHARE = 0.25
JOURNAL_SHARE = 0.1
_JOURNAL_BURST_S = 0.25
_BATCH_BYTES = 16 * 1024


class Budget:
    """Two token buckets: a quarter of the rate for voxels, and the rest for everything else.

    What overflows one runs into the other, so either can have the whole rate. A message may
    overdraw its bucket, or one larger than the bucket could never go. With a bucket of their own,
    voxels neither starve nor leave a debt that a claim would have to wait out. Nor do objects:
    the board's credit is what the second bucket would hold without them. While the board is in
    debt it earns the whole rate, since a relay's heartbeats and intents can use up its share.

    The journal has a third bucket, which is filled from the second's share until it is full, and
    by what overflows both. So it costs nothing while it is idle, and its debts are its own.
    """

    def __init__(self, bytes_per_s: float) -> None:
        self._bytes_per_s = bytes_per_s
        self._voxels = bytes_per_s * _BURST_S * _VOXEL_SHARE
        self._others = bytes_per_s * _BURST_S - self._voxels
        self._board = self._others
        self._journal = bytes_per_s * _JOURNAL_BURST_S
        self._filled_s: float | None = None

    def refill(self, now_s: float) -> None:
        elapsed_s = 0.0 if self._filled_s is None else now_s - self._filled_s
        self._filled_s = now_s
        earned, burst = self._bytes_per_s * elapsed_s, self._bytes_per_s * _BURST_S
        journal_room = self._bytes_per_s * _JOURNAL_BURST_S - self._journal
        set_aside = 0.0 if self._board <= 0 else min(earned * JOURNAL_SHARE, journal_room)
        total = self._voxels + self._others + earned - set_aside
        share = earned if self._board <= 0 else earned * (1 - _VOXEL_SHARE) - set_aside
        others = self._others + share
        self._others = min(max(others, total - burst), burst * (1 - _VOXEL_SHARE))
        self._voxels = min(total - self._others, burst)
        board = max(self._board + share, self._others)
        self._board = min(board, burst * (1 - _VOXEL_SHARE))
        self._journal += min(set_aside + total - self._others - self._voxels, journal_room)

    def credit_bytes(self, stream: Stream) -> float:
        return (self._board, self._others, self._voxels, self._journal)[stream]

    def spend(self, stream: Stream, size_bytes: int) -> None:
        if stream is Stream.VOXELS:
            self._voxels -= size_bytes
        elif stream is Stream.JOURNAL:
            self._journal -= size_bytes
        else:
            self._others -= size_bytes
        if stream is Stream.BOARD:
            self._board -= size_bytes


class Outbox:
    """The sequence numbers owed to each neighbour, or to all of them under the name None.

    It holds ranges, not records. So it stays small however slow the link is, and a record that is
    superseded while it waits is never sent.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: dict[tuple[str | None, Origin], Ranges] = {}

    def __bool__(self) -> bool:
        return bool(self._owed)

    def owed(self, to: str | None, origin: Origin) -> Ranges:
        return self._owed.get((to, origin), NOTHING)

    def add(self, to: str | None, origin: Origin, ranges: Ranges) -> None:
        """What a neighbour is owed beyond the limits is dropped, and it will ask again."""
        if (ranges := ranges & self._store.covered(origin)) and not self._is_full(to, origin):
            owed = self.owed(to, origin) | ranges
            self._owed[to, origin] = owed if to is None else owed.first_runs(MAX_RUNS)

    def keep_only(self, neighbours: Collection[str]) -> None:
        for to, origin in list(self._owed):
            if to is not None and to not in neighbours:
                del self._owed[to, origin]

    def next_batch(self, stream: Stream, credit_bytes: float) -> tuple[str | None, Batch] | None:
        """Cut a batch for the debt that has waited longest, and send that one to the back."""
        turn = next(((to, origin) for to, origin in self._owed if origin.stream is stream), None)
        if turn is None:
            return None
        to, origin = turn
        owed = self._owed.pop(turn)
        covered = owed.first_runs(MAX_RUNS)
        waiting = list(islice(self._store.logs[origin].within(covered), MAX_BATCH_RECORDS + 1))
        count = _how_many_fit(waiting[:MAX_BATCH_RECORDS], min(credit_bytes, _BATCH_BYTES))
        if count < len(waiting):
            covered = covered.below(waiting[count - 1].sequence + 1)
        self.add(to, origin, owed - covered)
        return to, Batch.of(origin, covered, waiting[:count])

    def _is_full(self, to: str | None, origin: Origin) -> bool:
        if to is None or len(self._owed) < MAX_DEBTS or (to, origin) in self._owed:
            return False
        return sum(creditor == to for creditor, _ in self._owed) >= MAX_DEBTS


def _how_many_fit(records: list[Record], room_bytes: float) -> int:
    """At least one, however large."""
    payload_room_bytes = MAX_BATCH_PAYLOAD_BYTES
    for count, record in enumerate(records):
        room_bytes -= len(record.key) + len(record.compressed) + len(record.seal[-SIGNATURE_BYTES:])
        payload_room_bytes -= record.payload_bytes
        if room_bytes < 0 or payload_room_bytes < 0:
            return max(count, 1)
    return len(records)
