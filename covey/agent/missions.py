"""Reading the team's missions from its records."""

from collections.abc import Iterable
from contextlib import suppress

from covey.agent.config import Team
from covey.comms.records import Record, Stream
from covey.coordination.missions import Missions
from covey.coordination.notes import NOTES, Trial, TrialEnd, decode

TRIALS = ("trial/", "trial-end/")


def missions_in(records: Iterable[Record], team: Team) -> Missions:
    return Missions(team.mission, team.builds_on, trial_notes(records))


def trial_notes(records: Iterable[Record]) -> list[Trial | TrialEnd]:
    notes = []
    for record in records:
        name = record.key.partition("//")[2]
        if record.stream is Stream.BOARD and name.startswith(TRIALS):
            with suppress(ValueError):  # the board counts what is malformed
                note = decode(NOTES, record.payload)
                if isinstance(note, Trial | TrialEnd) and name == f"{note.note}/{note.id}":
                    notes.append(note)
    return notes
