"""What a robot knows of its team's work: the map, objects and board, as views of records."""

import logging
from collections.abc import Iterable, Iterator
from typing import Protocol

from covey.comms.records import Record, Stream
from covey.coordination.board import Board
from covey.coordination.tactics import Tactics
from covey.mapping.voxel_map import VoxelMap
from covey.perception.perceiver import Perceiver

_log = logging.getLogger(__name__)
_USUAL = Tactics()


class _View(Protocol):
    def take_changes(self) -> list[tuple[str, bytes]]: ...

    def receive(self, author: str, key: str, payload: bytes) -> None: ...


class Knowledge:
    """A record's key is `mission/frame/name`.

    Records of another mission or frame are relayed like any other, but kept out of the views, since
    their coordinates mean nothing here. Goals have no coordinates, and so an empty frame.
    """

    def __init__(
        self, name: str, mission: str, frame: str, range_m: float, tactics: Tactics = _USUAL
    ) -> None:
        self._mission = mission
        self._frame = frame
        self._heeded = set(Stream) if tactics.shared_map else {Stream.BOARD}
        self.voxels = VoxelMap(name, range_m)
        self.perceiver = Perceiver(name, range_m, single_frame=tactics.check == "single-frame")
        self.board = Board(name)
        self.malformed = 0
        self._views: dict[Stream, _View] = {
            Stream.BOARD: self.board,
            Stream.OBJECTS: self.perceiver,
            Stream.VOXELS: self.voxels,
        }

    def learn(self, records: Iterable[Record]) -> None:
        for record in records:
            try:
                mission, frame, name = record.key.split("/", 2)
                is_here = mission == self._mission and frame == self._frame_of(name)
                if is_here and record.stream in self._heeded:
                    self._views[record.stream].receive(record.author, name, record.payload)
            except ValueError as error:
                self.malformed += 1
                _log.warning("Dropped %r from %r: %.200s", record.key, record.author, error)

    def take_changes(self, stream: Stream) -> Iterator[tuple[str, bytes]]:
        """The key and payload of each of this robot's own records that needs writing."""
        for name, payload in self._views[stream].take_changes():
            yield f"{self._mission}/{self._frame_of(name)}/{name}", payload

    def _frame_of(self, name: str) -> str:
        return "" if name.startswith(("goal/", "cancellation/")) else self._frame
