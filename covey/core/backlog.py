"""Changes that wait to be shared, so that a key which keeps changing is sent only now and then."""

from typing import Generic, TypeVar

_Key = TypeVar("_Key")


class Backlog(Generic[_Key]):
    """Time is counted in rounds of sharing, so it needs no clock."""

    def __init__(self) -> None:
        self._rounds_left: dict[_Key, int] = {}

    def add(self, key: _Key, wait_rounds: int) -> None:
        """A further change can bring a key's turn forward, but never puts it off."""
        self._rounds_left[key] = min(self._rounds_left.get(key, wait_rounds), wait_rounds)

    def take(self, only_due: bool) -> list[_Key]:
        """End a round."""
        waiting = self._rounds_left
        self._rounds_left = {key: n - 1 for key, n in waiting.items() if n and only_due}
        return [key for key in waiting if key not in self._rounds_left]
