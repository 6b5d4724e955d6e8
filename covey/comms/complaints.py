"""Warnings about peers, each given once, since their cause comes again with every message."""

import logging

from covey.comms.records import Origin
from covey.comms.wire import MAX_NEIGHBOURS, MalformedError

_log = logging.getLogger(__name__)

_MAX_SUBJECTS = 16  # of each kind, so that made-up names can fill neither memory nor the log


class Complaints:
    def __init__(self) -> None:
        self._made: dict[str, set[str | None]] = {}

    def refused(self, sender: str | None, error: MalformedError) -> None:
        source = "an unknown sender" if sender is None else repr(sender)
        self._make(
            error.remedy, sender, f"Refused a message from {source}: {error}. {error.remedy}"
        )

    def alone(self, for_s: float) -> None:
        self._make(
            "alone",
            None,
            f"No teammate has been heard for {for_s:.0f} s. If one is on and in range, check that "
            "both have the same team.name, keys from the same `covey keys init`, and the right "
            "addresses. A link with the wrong keys is refused in silence.",
        )

    def twins(self, name: str) -> None:
        self._make(
            "twins",
            name,
            f"Two robots are running as {name!r}, so their teammates confuse them. Stop one, or "
            "give it a name of its own.",
        )

    def crowded(self, name: str) -> None:
        self._make(
            "crowded",
            None,
            f"This robot has {MAX_NEIGHBOURS} neighbours, and ignores any more, such as {name!r}. "
            "Link fewer robots directly: they relay for each other.",
        )

    def full(self, origin: Origin) -> None:
        stream = origin.stream.name.lower()
        self._make(
            f"full of {stream}",
            origin.author,
            f"There is no room for more records ({stream}) from {origin.author!r}, so they are "
            "refused. To start afresh, stop the team and move each robot's state folder away.",
        )

    def _make(self, kind: str, about: str | None, text: str) -> None:
        subjects = self._made.setdefault(kind, set())
        if about not in subjects and len(subjects) < _MAX_SUBJECTS:
            subjects.add(about)
            _log.warning("%s", text)
