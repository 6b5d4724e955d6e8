"""Reading the team's trials from its records."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

from covey.agent.config import Team
from covey.comms.records import Record, Stream
from covey.coordination.board import Board
from covey.coordination.notes import NOTES, PlanNote, Trial, TrialEnd, decode
from covey.coordination.trials import Mission, Missions
from covey.core.goals import Goal

_log = logging.getLogger(__name__)

TRIALS = ("trial/", "trial-end/")


def missions_in(records: Iterable[Record], team: Team) -> Missions:
    return Missions(team.mission, team.builds_on, trial_notes(records))


def post_goals(
    goals: Sequence[Goal | PlanNote], board: Board, mission: Mission, team: Team
) -> None:
    """A config's goals belong to the mission that it names, and to no trial that has followed."""
    if mission.name == team.mission:
        for goal in goals:
            board.post_goal(goal)
    else:
        _log.warning(
            "The team has gone on from the config's mission %r to the trial %r%s. To leave its "
            "trials behind, give every robot a new team.mission.",
            *(team.mission, mission.name, ", so the config's goals are not used" * bool(goals)),
        )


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
