"""When a robot that has stopped work may leave its team. Times are seconds since it stopped."""

from collections.abc import Iterable

from covey.comms.keys import member_of
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica

_CALM_S = 1.0  # in agreement with every neighbour
_LISTEN_S = 2.0  # several heartbeats, for a teammate that has never been heard
_ABSENT_S = 6.0  # for a known teammate's link to come back
_STALLED_S = 15.0  # with a disagreement, and no record on the move
_LONGEST_S = 600.0
# The journal is no sign of progress: a teammate that is watched never stops writing it.
_BULK = Stream.OBJECTS, Stream.VOXELS
_WORK = Stream.BOARD, *_BULK


class Settling:
    """`stopped_s` is the replica's time at which the work stopped."""

    def __init__(self, replica: Replica, mission: str, stopped_s: float) -> None:
        self._replica = replica
        self._stopped_s = stopped_s
        addressed = ((each.author, each.key.split("/")) for each in replica.records(Stream.BOARD))
        self._teammates = {by for by, key in addressed if key[:1] + key[2:3] == [mission, "start"]}
        self._agreed = {replica.name}  # those that were seen to hold the same as we did
        self._neighbours: set[str] = set()
        self._digest = replica.digest(*_WORK)
        self._progressed_s = self._differed_s = 0.0

    @property
    def absent(self) -> list[str]:
        """The teammates that may lack some of our records, or we some of theirs."""
        return sorted(self._teammates - self._agreed)

    def is_over(self, sent: Iterable[Packet], now_s: float) -> bool:
        """Call it after each exchange, with the packets that went out."""
        replica, replica_s = self._replica, self._stopped_s + now_s
        heard, digest = set(replica.neighbours(replica_s)), replica.digest(*_WORK)
        neighbours = {name for name in heard if member_of(name) == name}  # and so no console
        has_news = digest != self._digest or neighbours - self._neighbours
        if has_news or any(packet.charged_to in _BULK for packet in sent):
            self._progressed_s = now_s
        self._neighbours, self._digest = neighbours, digest
        self._teammates |= neighbours
        if replica.in_sync(replica_s, but_for=heard - neighbours):
            self._agreed |= neighbours
        else:
            self._differed_s = now_s

        calm_s, quiet_s = now_s - self._differed_s, now_s - self._progressed_s
        is_settled = now_s >= _LISTEN_S and calm_s >= (_ABSENT_S if self.absent else _CALM_S)
        return is_settled or quiet_s >= _STALLED_S or now_s >= _LONGEST_S
