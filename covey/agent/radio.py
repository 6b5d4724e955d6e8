"""The mind's side of the conversation with its team: records in, records and intents out."""

import math
from collections.abc import Iterable

from covey.agent.knowledge import Knowledge
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica
from covey.coordination.notes import INTENTS, Bid, Intent, decode, encode

_INTENT_LIFE_S = 3.0
# A tile changes with nearly every frame, so its rewrites are gathered in rounds.
_SHARE_EVERY_S = {Stream.BOARD: 0.0, Stream.OBJECTS: 0.95, Stream.VOXELS: 1.95}


class Radio:
    def __init__(self, replica: Replica, knowledge: Knowledge) -> None:
        self.replica = replica
        self._knowledge = knowledge
        self._shared_s = dict.fromkeys(Stream, -math.inf)
        self._bad_intents: dict[str, bytes] = {}
        self._bad_intent_count = 0

    @property
    def malformed(self) -> int:
        return self.replica.malformed + self._knowledge.malformed + self._bad_intent_count

    def listen(self, messages: Iterable[bytes], now_s: float) -> None:
        for message in messages:
            self._knowledge.learn(self.replica.receive(message, now_s))

    def teammates(self, now_s: float) -> dict[str, tuple[Intent, float]]:
        """The live intents that can be put in this robot's frame, each with its age in seconds."""
        return {
            name: (intent.moved(ours_from_theirs), age_s)
            for name, (intent, age_s) in self._live(now_s).items()
            if (ours_from_theirs := self._knowledge.placements.get(intent.frame))
        }

    def bids(self, now_s: float) -> dict[str, Bid]:
        """A bid for a goal counts from any frame, since only its cost is compared."""
        bids = {}
        for name, (intent, _) in self._live(now_s).items():
            ours_from_theirs = self._knowledge.placements.get(intent.frame)
            if intent.bid and (ours_from_theirs or intent.bid.goal_id):
                bids[name] = intent.bid.moved(ours_from_theirs) if ours_from_theirs else intent.bid
        return bids

    def _live(self, now_s: float) -> dict[str, tuple[Intent, float]]:
        live = {}
        for name, (payload, age_s) in self.replica.intents(now_s).items():
            try:
                live[name] = decode(INTENTS, payload), age_s
            except ValueError:
                self._bad_intent_count += self._bad_intents.get(name) != payload
                self._bad_intents[name] = payload
        return live

    def speak(self, intent: Intent, now_s: float) -> list[Packet]:
        self.replica.announce(encode(intent), _INTENT_LIFE_S, now_s)
        for stream, period_s in _SHARE_EVERY_S.items():
            if abs(now_s - self._shared_s[stream]) >= period_s:
                self._shared_s[stream] = now_s
                self.write_changes(stream, only_due=True)
        return self.replica.poll(now_s)

    def write_changes(self, *streams: Stream, only_due: bool = False) -> None:
        for stream in streams:
            for key, payload in self._knowledge.take_changes(stream, only_due):
                self._knowledge.keep(self.replica.write(stream, key, payload))
