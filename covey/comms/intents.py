"""The newest intent of each robot, aged on this robot's own clock."""

from typing import NamedTuple

from covey.comms.records import Announcement
from covey.comms.wire import Intent

# An expired intent is remembered for this long, so that a late repeat cannot revive it.
_REMEMBERED_S = 60.0
MAX_INTENTS = 256


class _Heard(NamedTuple):
    intent: Intent
    made_s: float


class Intents:
    def __init__(self) -> None:
        self._newest: dict[tuple[str, int], _Heard] = {}
        self._unsent: dict[tuple[str | None, str], _Heard] = {}

    def accept(self, intent: Intent, pass_to: list[str | None], now_s: float) -> None:
        """Keep `intent` and queue it for `pass_to`, unless it is a repeat or out of date."""
        known = self._newest.get((intent.author, intent.incarnation))
        if known and known.intent.serial >= intent.serial:
            return
        if not known and len(self._newest) >= MAX_INTENTS:
            self._forget_oldest()
        heard = _Heard(intent, now_s - intent.age_s)
        self._newest[intent.author, intent.incarnation] = heard
        self._unsent.update({(to, intent.author): heard for to in pass_to})

    def live(self, now_s: float) -> dict[str, Announcement]:
        # Incarnations have no order, so of two under one name the younger intent counts.
        by_age = sorted(self._newest.values(), key=lambda heard: heard.made_s)
        youngest = {heard.intent.author: heard for heard in by_age}
        return {
            author: Announcement(intent.payload, now_s - made_s)
            for author, (intent, made_s) in sorted(youngest.items())
            if now_s - made_s < intent.life_s
        }

    def unsent_bytes(self, neighbours: int) -> int:
        return sum(
            (len(intent.payload) + len(intent.seal)) * (1 if to else neighbours)
            for (to, _), (intent, _) in self._unsent.items()
        )

    def take_unsent(self, now_s: float, own_only: bool = False) -> list[tuple[str | None, Intent]]:
        """Each with its present age. One of no life goes too: it withdraws the one before."""
        due = [(to, author) for to, author in self._unsent if to is None or not own_only]
        unsent = {slot: self._unsent.pop(slot) for slot in due}
        return [
            (to, intent._replace(age_s=min(now_s - made_s, intent.life_s)))
            for (to, _), (intent, made_s) in unsent.items()
        ]

    def forget_old(self, now_s: float) -> None:
        for source, (intent, made_s) in list(self._newest.items()):
            if now_s - made_s > intent.life_s + _REMEMBERED_S:
                del self._newest[source]

    def _forget_oldest(self) -> None:
        oldest = min(self._newest, key=lambda source: self._newest[source].made_s)
        del self._newest[oldest]
        self._unsent = {
            slot: heard for slot, heard in self._unsent.items() if heard.intent[:2] != oldest
        }
