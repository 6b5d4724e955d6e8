"""When a robot that has stopped work may leave its team. Times are seconds since it stopped."""

from collections.abc import Iterable

from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica

_CALM_S = 1.0  # in agreement with every neighbour
_LISTEN_S = 2.0  # several heartbeats, for a teammate that has never been heard
_ABSENT_S = 6.0  # for a known teammate's link to come back
_STALLED_S = 15.0  # with a disagreement, and no record on the move
_LONGEST_S = 600.0


class Settling:
    """`stopped_s` is the replica's time at which the work stopped."""

    def __init__(self, replica: Replica, mission: str, stopped_s: float) -> None:
        self._replica = replica
        self._stopped_s = stopped_s
        # A robot's start is in its frame. An operator's notes have none.
        placed = (r for r in replica.records(Stream.BOARD) if not r.key.startswith(f"{mission}//"))
        self._teammates = {each.author for each in placed if each.key.startswith(f"{mission}/")}
        self._agreed = {replica.name}  # those that were seen to hold the same as we did
        self._neighbours: set[str] = set()
        self._digest = replica.digest()
        self._progressed_s = self._differed_s = 0.0

    @property
    def absent(self) -> list[str]:
        """The teammates that may lack some of our records, or we some of theirs."""
        return sorted(self._teammates - self._agreed)

    def is_over(self, sent: Iterable[Packet], now_s: float) -> bool:
        """Call it after each exchange, with the packets that went out."""
        replica, replica_s = self._replica, self._stopped_s + now_s
        neighbours, digest = set(replica.neighbours(replica_s)), replica.digest()
        has_news = digest != self._digest or neighbours - self._neighbours
        if has_news or any(not packet.urgent for packet in sent):
            self._progressed_s = now_s
        self._neighbours, self._digest = neighbours, digest
        self._teammates |= neighbours
        if replica.in_sync(replica_s):
            self._agreed |= neighbours
        else:
            self._differed_s = now_s

        calm_s, quiet_s = now_s - self._differed_s, now_s - self._progressed_s
        is_settled = now_s >= _LISTEN_S and calm_s >= (_ABSENT_S if self.absent else _CALM_S)
        return is_settled or quiet_s >= _STALLED_S or now_s >= _LONGEST_S
