"""What a map costs to share over one link, beside a plain list of the voxels that changed."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from covey.agent.knowledge import Address, run_name
from covey.comms import wire
from covey.comms.records import Origin, Packet, Stream
from covey.comms.replica import Replica
from covey.core.names import SIM_MISSION
from covey.mapping.blocks import TILE_SHAPE, is_free, is_occupied
from covey.mapping.tiles import decode_tile
from covey.mapping.view import Counts
from covey.mapping.voxel_map import VoxelMap
from covey.sim.world import TICK_S

LISTED_VOXEL_BYTES = 13  # three 32-bit coordinates and a state

_ROBOT, _INCARNATION = "r0", 2**64 - 1  # as long on the wire as a random one


def _unknown_tile() -> Counts:
    return np.zeros(TILE_SHAPE, np.uint8)


@dataclass
class Traffic:
    """Both figures are read from the packets, so a change counts only once it has been sent.

    A voxel that changes and changes back between two sendings is not counted, which favours a list.
    """

    sent_bytes: int = 0
    changed_voxels: int = 0
    _states: defaultdict[tuple[str, str], Counts] = field(
        default_factory=lambda: defaultdict(_unknown_tile), repr=False
    )

    @property
    def listed_bytes(self) -> int:
        return self.changed_voxels * LISTED_VOXEL_BYTES

    def note(self, packets: Iterable[Packet]) -> None:
        for packet in packets:
            batch = wire.decode(packet.data).message
            if isinstance(batch, wire.Batch) and Origin(*batch.origin).stream is Stream.VOXELS:
                self.sent_bytes += len(packet.data)
                for record in batch.records():
                    self._note_tile(self._states[record.author, record.key], record.payload)

    def _note_tile(self, states: Counts, payload: bytes) -> None:
        blocks, codes = decode_tile(payload)
        now = is_free(codes) + 2 * is_occupied(codes).astype(np.uint8)
        self.changed_voxels += int(np.count_nonzero(now != states[blocks]))
        states[blocks] = now


def sent_at_once(maps: Iterable[VoxelMap]) -> Traffic:
    """For one map at each stage of its growth. No change waits for the next, as an agent's do."""
    replica, traffic = Replica(_ROBOT, _INCARNATION), Traffic()
    frame, clock_s = run_name(_ROBOT, _INCARNATION), itertools.count(0, TICK_S)
    for voxels in maps:
        for name, payload in voxels.take_changes():
            replica.write(Stream.VOXELS, Address(SIM_MISSION, frame, name).key, payload)
        while not replica.in_sync(now_s := next(clock_s)):
            traffic.note(replica.poll(now_s))
    return traffic
