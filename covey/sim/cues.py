"""`--event`: outside events that are raised during a simulated run, as an operator would."""

import logging
import math
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from covey.coordination.notes import PlanNote
from covey.core.errors import InputError, suggest
from covey.language.automata.automaton import is_outside

_log = logging.getLogger(__name__)

_FORM = re.compile(r"(?P<event>[^@]+)@(?P<at>\d{1,9}(\.\d*)?)")
_TIMEOUT_S = 60  # robots that share a few cores may be slow to answer


class Happening(NamedTuple):
    time_s: float
    event: str


class Cues:
    """Each is a `covey event` of its own, so the simulator stays off the team's radio."""

    def __init__(self, due: Sequence[Happening] = ()) -> None:
        self.raised: list[Happening] = []
        self._due = sorted(due)
        self._process: subprocess.Popen[str] | None = None

    @property
    def is_to_come(self) -> bool:
        return bool(self._due)

    @property
    def is_under_way(self) -> bool:
        """An operator goes by the real clock, so the world's must not race ahead meanwhile."""
        return self._process is not None

    def tick(self, now_s: float, team: Path) -> None:
        if self._process and self._process.poll() is not None:
            process, self._process, cue = self._process, None, self._due.pop(0)
            if error := process.communicate()[1].strip() * bool(process.returncode):
                _log.warning("--event %s@%g did nothing. %s", cue.event, cue.time_s, error)
            else:
                _log.info("By %g s: the event %s", now_s, cue.event)
                self.raised.append(cue)
        if not self._process and self._due and self._due[0].time_s <= now_s:
            words = "event", str(team), self._due[0].event, f"--timeout={_TIMEOUT_S}"
            self._process = subprocess.Popen(
                [sys.executable, "-m", "covey", *words],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


def read_cues(texts: Sequence[str], plans: Sequence[PlanNote], limit_s: float = math.inf) -> Cues:
    known = sorted({event for plan in plans for event in filter(is_outside, plan.automaton.events)})
    cues = []
    for text in texts:
        if not (match := _FORM.fullmatch(text.strip())):
            raise InputError(f"--event {text} cannot be read. Write it like bell@60.")
        cue = Happening(float(match["at"]), "-".join(match["event"].lower().split()))
        if cue.event not in known:
            remedy = suggest(cue.event, known) if known else "Give one that does, or leave it out."
            raise InputError(f"--event {text}: no mission waits for {cue.event!r}. {remedy}")
        if cue.time_s >= limit_s:
            raise InputError(
                f"--event {text}: the run ends at {limit_s:g} s. Raise it sooner, or add --ticks."
            )
        cues.append(cue)
    return Cues(cues)
