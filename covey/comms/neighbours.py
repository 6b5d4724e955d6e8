"""What a robot knows of the teammates that it hears directly."""

import math
from dataclasses import dataclass, field

from covey.comms.ranges import Ranges
from covey.comms.records import Origin
from covey.comms.wire import Heartbeat, Vector


@dataclass(frozen=True)
class Offer:
    """A neighbour's version vector, and when it came."""

    covered: dict[Origin, Ranges]
    digests: dict[Origin, int]
    received_s: float


@dataclass
class Neighbour:
    """Times are on our clock."""

    name: str
    incarnation: int
    heard_s: float
    agreed_s: float = -math.inf  # when its digest last equalled ours
    heartbeat: Heartbeat | None = None
    vector_sent_s: float = -math.inf
    vectors_sent: int = 0
    fresh_offer: Offer | None = None  # may name records that are still on their way to us
    offered: dict[Origin, Ranges] = field(default_factory=dict)
    unanswered_pulls: int = 0

    def shows(self, digest: int) -> bool:
        return self.heartbeat is not None and self.heartbeat.digest == digest

    def hears(self, name: str) -> bool:
        return self.heartbeat is not None and name in self.heartbeat.hears

    def note_heartbeat(self, heartbeat: Heartbeat) -> None:
        if self.heartbeat is None or heartbeat.serial > self.heartbeat.serial:
            self.heartbeat = heartbeat

    def note_vector(self, vector: Vector, now_s: float) -> None:
        if self.fresh_offer is None:
            self.fresh_offer = Offer(
                {Origin(*held.origin): Ranges(held.covered) for held in vector.holdings},
                {Origin(*held.origin): held.digest for held in vector.holdings},
                now_s,
            )
