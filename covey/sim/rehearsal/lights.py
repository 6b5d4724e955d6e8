"""What an agent says that it is doing, read from its log."""

import json
import math
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from covey.agent.decision import Status
from covey.core.vlm import Tally

_STATUS = TypeAdapter(Status)


class Light:
    def __init__(self, log: Path) -> None:
        self._log = log
        self._read_to = 0
        self._status: Status | None = None
        self._tally: Tally | None = None
        self.clock_zero_s = math.inf  # the date at which the agent's own clock read 0

    def read(self) -> Status | None:
        """None until the agent has first thought."""
        with self._log.open("rb") as file:
            file.seek(self._read_to)
            *lines, _unfinished = file.read().split(b"\n")
        for line in lines:
            self._read_to += len(line) + 1
            entry = json.loads(line) if line.startswith(b"{") else {}
            if entry.get("event") == "vlm":
                self._tally = Tally(**entry["vlm"])
            elif entry.get("event") == "status":
                self._status = _STATUS.validate_python(entry["status"])
                logged_s = datetime.fromisoformat(entry["time"]).timestamp()
                self.clock_zero_s = min(self.clock_zero_s, logged_s - entry["time_s"])
        return self._status and replace(self._status, vlm=self._tally)
