"""The two ways that `covey stop` takes: a file for the robot on this computer, and the radio."""

import os
import secrets
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from covey.agent.stop_file import StopFile, robot_here

if TYPE_CHECKING:
    from covey.team.orders import Answer
    from covey.team.visit import Visit

_ROLL_CALL_S = 1.0


class Stopping:
    """Both ways carry one id, so they are one stop."""

    def __init__(self, config: Path, robots: tuple[str, ...]) -> None:
        self._config, self._robots, self._id = config, robots, secrets.token_hex(4)
        here = robot_here(config)
        self.own_robot = here[0] if here else None
        self._file = StopFile(here[1], self._id, robots) if here else None
        self._is_left = False
        self.given = threading.Event()

    def give(self) -> None:
        self._is_left = bool(self._file and self._file.leave())
        self.given.set()

    def give_on_enter(self) -> None:
        def wait() -> None:
            with suppress(OSError):  # input that fails has ended
                os.read(0, 4096)  # not sys.stdin, whose lock would hold up the exit
            self.give()

        threading.Thread(target=wait, name="trigger", daemon=True).start()

    def is_taken_here(self, within_s: float) -> bool:
        return bool(self._is_left and self._file and self._file.is_taken(within_s))

    async def announce(self, keys: Path | None, timeout_s: float) -> "tuple[Visit, list[Answer]]":
        """Send it to the team as soon as it is given."""
        from covey.coordination.notes import Stop
        from covey.team.operator import visiting

        order = Stop(id=self._id, robots=self._robots)
        is_given = self.given.is_set()
        async with visiting(self._config, keys, timeout_s, order if is_given else None) as visit:
            from covey.team.orders import acknowledgements

            if not is_given:
                await self._stand_by(visit)
                visit.tell(order)
            return visit, await acknowledgements(visit, order)

    async def _stand_by(self, visit: "Visit") -> None:
        shown: list[str] = []

        def has_news() -> bool:
            return self.given.is_set() or sorted(visit.intents()) != shown

        await visit.until(has_news, _ROLL_CALL_S)
        while not self.given.is_set():
            shown = sorted(visit.intents())
            say_armed(", ".join(shown) or "NOBODY")
            while not await visit.until(has_news):
                pass


def say_armed(in_reach: str) -> None:
    print(f"Armed. In reach: {in_reach}. Press Enter to stop.", file=sys.stderr, flush=True)
